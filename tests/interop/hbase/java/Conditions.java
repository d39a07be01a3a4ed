import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.apache.hadoop.hbase.io.TimeRange;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Check-and-mutate. */
class Conditions extends Rows {
    private static CheckAndMutate.Builder on(byte[] row) {
        return CheckAndMutate.newBuilder(row);
    }

    /** Whether a put under the condition applied. The reply and the row have to agree. */
    private boolean passes(UnaryOperator<CheckAndMutate.Builder> condition, String... cells)
            throws IOException {
        byte[] row = rowWith(cells);
        CheckAndMutate call = condition.apply(on(row)).build(put(row, "g:mark=1"));
        boolean success = table.checkAndMutate(call).isSuccess();
        assertEquals(success, table.exists(new Get(row).addColumn(G, bytes("mark"))));
        return success;
    }

    @ParameterizedTest
    @CsvSource({
        "LESS, 4",
        "LESS_OR_EQUAL, 4 5",
        "EQUAL, 5",
        "NOT_EQUAL, 4 6",
        "GREATER_OR_EQUAL, 5 6",
        "GREATER, 6"
    })
    void theSuppliedValueIsTheLeftOperand(CompareOperator operator, String expected)
            throws IOException {
        List<String> passing = new ArrayList<>();
        for (String supplied : List.of("4", "5", "6")) {
            if (passes(row -> row.ifMatches(F, Q, operator, bytes(supplied)), "f:q=5")) {
                passing.add(supplied);
            }
        }
        assertEquals(expected, String.join(" ", passing));
    }

    @Test
    void anAbsentColumnMatchesNoValue() throws IOException {
        assertFalse(passes(row -> row.ifEquals(F, Q, bytes("5"))));
        assertFalse(passes(row -> row.ifMatches(F, Q, CompareOperator.NOT_EQUAL, bytes("5"))));
    }

    @Test
    void anEmptyValueCountsAsAbsent() throws IOException {
        assertTrue(passes(row -> row.ifNotExists(F, Q)));
        assertTrue(passes(row -> row.ifNotExists(F, Q), "f:q="));
        assertFalse(passes(row -> row.ifNotExists(F, Q), "f:q=x"));
    }

    @Test
    void unequalToNothingMeansPresent() throws IOException {
        UnaryOperator<CheckAndMutate.Builder> present =
                row -> row.ifMatches(F, Q, CompareOperator.NOT_EQUAL, new byte[0]);
        assertTrue(passes(present, "f:q=x"));
        assertFalse(passes(present, "f:q="));
        assertFalse(passes(present));
    }

    @Test
    void onlyTheNewestVersionInTheTimeRangeCounts() throws IOException {
        String[] cells = {"f:q@1=old", "f:q@5=new"};
        assertFalse(passes(row -> row.ifEquals(F, Q, bytes("old")), cells));
        assertTrue(
                passes(
                        row -> row.ifEquals(F, Q, bytes("old")).timeRange(TimeRange.until(5)),
                        cells));
    }

    @Test
    void aFilterPassesIfItLeavesAnyCell() throws IOException {
        Filter both =
                new FilterList(
                        new SingleColumnValueFilter(
                                F, bytes("a"), CompareOperator.EQUAL, bytes("1")),
                        new SingleColumnValueFilter(
                                F, bytes("b"), CompareOperator.GREATER, bytes("1")));
        assertTrue(passes(row -> row.ifMatches(both), "f:a=1", "f:b=2"));
        assertFalse(passes(row -> row.ifMatches(both), "f:a=1", "f:b=0"));
        assertFalse(passes(row -> row.ifMatches(both)));
        assertFalse(
                passes(
                        row -> row.ifMatches(both).timeRange(TimeRange.from(5)),
                        "f:a@1=1",
                        "f:b@1=2"));
    }

    @Test
    void aConditionGuardsADelete() throws IOException {
        byte[] row = rowWith("f:q=1");
        table.checkAndMutate(on(row).ifEquals(F, Q, bytes("2")).build(new Delete(row)));
        assertEquals("f:q=1", valuesOf(row));
        table.checkAndMutate(on(row).ifEquals(F, Q, bytes("1")).build(new Delete(row)));
        assertEquals("", valuesOf(row));
    }

    @Test
    void aConditionGuardsAnIncrementOrAnAppend() throws IOException {
        byte[] row = rowWith();
        CheckAndMutate increment =
                on(row).ifNotExists(F, Q).build(new Increment(row).addColumn(F, Q, 3));
        assertEquals(3, Bytes.toLong(table.checkAndMutate(increment).getResult().value()));
        assertFalse(table.checkAndMutate(increment).isSuccess());

        CheckAndMutate append =
                on(row).ifNotExists(G, Q).build(new Append(row).addColumn(G, Q, bytes("x")));
        assertEquals("g:q=x", values(table.checkAndMutate(append).getResult()));
        assertFalse(table.checkAndMutate(append).isSuccess());
        assertEquals("f:q=" + text(Bytes.toBytes(3L)) + " g:q=x", valuesOf(row));
    }

    @Test
    void aConditionGuardsARowTransaction() throws IOException {
        byte[] row = rowWith("f:q=1");
        RowMutations changes =
                RowMutations.of(
                        List.of(
                                new Delete(row).addColumns(F, Q),
                                put(row, "g:a=2"),
                                new Append(row).addColumn(G, Q, bytes("x"))));
        CheckAndMutate call = on(row).ifEquals(F, Q, bytes("1")).build(changes);
        CheckAndMutateResult first = table.checkAndMutate(call);
        assertTrue(first.isSuccess());
        assertEquals("g:q=x", values(first.getResult()));
        assertFalse(table.checkAndMutate(call).isSuccess());
        assertEquals("g:a=2 g:q=x", valuesOf(row));
    }

    @Test
    void eachConditionOfABatchStandsAlone() throws IOException {
        byte[] taken = rowWith("f:q=theirs");
        byte[] free = rowWith();
        byte[] elsewhere = bytes("a" + freshName());
        RowMutations changes =
                RowMutations.of(List.of(put(elsewhere, "f:q=mine"), put(elsewhere, "g:q=too")));
        List<CheckAndMutateResult> results =
                table.checkAndMutate(
                        List.of(
                                on(taken).ifNotExists(F, Q).build(put(taken, "f:q=mine")),
                                on(elsewhere).ifNotExists(F, Q).build(changes),
                                on(free).ifNotExists(F, Q).build(put(free, "f:q=also mine"))));
        assertEquals(
                List.of(false, true, true),
                results.stream().map(CheckAndMutateResult::isSuccess).toList());
        assertEquals("f:q=theirs", valuesOf(taken));
        assertEquals("f:q=mine g:q=too", valuesOf(elsewhere));
        assertEquals("f:q=also mine", valuesOf(free));
    }

    @Test
    void oneOfManyRivalsWins() throws IOException {
        byte[] row = rowWith();
        List<Integer> winners =
                IntStream.range(0, 50)
                        .parallel()
                        .filter(
                                rival -> {
                                    try {
                                        return table.checkAndMutate(
                                                        on(row).ifNotExists(F, Q)
                                                                .build(put(row, "f:q=" + rival)))
                                                .isSuccess();
                                    } catch (IOException failure) {
                                        throw new UncheckedIOException(failure);
                                    }
                                })
                        .boxed()
                        .toList();
        assertEquals(1, winners.size());
        assertEquals("f:q=" + winners.get(0), valuesOf(row));
    }
}
