import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.BufferedMutatorParams;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.Test;

/** Batches, whose actions succeed or fail one by one, and row transactions, whose don't. */
class Batches extends Rows {
    @Test
    void eachKindOfActionGetsItsOwnResult() throws Exception {
        byte[] written = bytes("a" + freshName());
        byte[] deleted = rowWith("f:q=1");
        byte[] changed = rowWith("f:q=1");
        byte[] claimed = rowWith();
        List<Row> actions =
                List.of(
                        new Get(rowWith("f:q=read")),
                        put(written, "f:q=put"),
                        new Increment(rowWith()).addColumn(F, Q, 4),
                        new Delete(deleted),
                        new Append(rowWith("f:q=a")).addColumn(F, Q, bytes("b")),
                        new Get(rowWith()),
                        RowMutations.of(
                                List.of(new Delete(changed).addFamily(F), put(changed, "g:q=2"))),
                        CheckAndMutate.newBuilder(claimed)
                                .ifNotExists(F, Q)
                                .build(put(claimed, "f:q=3")));
        Object[] results = new Object[actions.size()];
        table.batch(actions, results);

        assertEquals("f:q=read", values((Result) results[0]));
        assertEquals("f:q=put", valuesOf(written));
        assertEquals(4, Bytes.toLong(((Result) results[2]).value()));
        assertEquals("", valuesOf(deleted));
        assertEquals("f:q=ab", values((Result) results[4]));
        assertTrue(((Result) results[5]).isEmpty());
        assertEquals("g:q=2", valuesOf(changed));
        assertTrue(((CheckAndMutateResult) results[7]).isSuccess());
        assertEquals("f:q=3", valuesOf(claimed));
    }

    @Test
    void getsAnswerInTheOrderAsked() throws IOException {
        Table own = createTable("h", "p");
        List<String> keys = List.of("z", "a", "k", "b", "y");
        own.put(keys.stream().map(key -> put(key, "f:q=" + key)).toList());
        Result[] results = own.get(keys.stream().map(key -> new Get(bytes(key))).toList());
        assertEquals(keys, Stream.of(results).map(result -> text(result.value())).toList());
    }

    @Test
    void aBadActionFailsAlone() throws IOException {
        byte[] before = rowWith();
        byte[] after = rowWith();
        List<Row> actions =
                List.of(
                        put(before, "f:q=1"),
                        put(rowWith(), "absent:q=2"),
                        new Get(before).addFamily(bytes("absent")),
                        put(after, "f:q=3"));
        Object[] results = new Object[actions.size()];
        RetriesExhaustedWithDetailsException failure =
                assertThrows(
                        RetriesExhaustedWithDetailsException.class,
                        () -> table.batch(actions, results));
        assertEquals(2, failure.getNumExceptions());
        assertInstanceOf(NoSuchColumnFamilyException.class, results[1]);
        assertInstanceOf(NoSuchColumnFamilyException.class, results[2]);
        assertEquals("f:q=1", valuesOf(before));
        assertEquals("f:q=3", valuesOf(after));
    }

    @Test
    void incrementsOfOneCounterInOneBatchAllCount() throws Exception {
        byte[] row = rowWith();
        List<Increment> actions =
                Stream.of(1, 10, 100).map(n -> new Increment(row).addColumn(F, Q, n)).toList();
        table.batch(actions, new Object[actions.size()]);
        assertEquals(111, Bytes.toLong(table.get(new Get(row)).value()));
    }

    @Test
    void aBufferedMutatorDeliversEverything() throws IOException {
        Table own = createTable("3", "6");
        BufferedMutatorParams small =
                new BufferedMutatorParams(own.getName()).writeBufferSize(100_000);
        List<String> keys = IntStream.range(1000, 9000).mapToObj(String::valueOf).toList();
        try (BufferedMutator mutator = connection.getBufferedMutator(small)) {
            for (String key : keys) {
                mutator.mutate(put(key, "f:q=1"));
            }
        }
        assertEquals(String.join(" ", keys), rows(own, new Scan()));
    }

    @Test
    void aRowTransactionReturnsWhatItCountedAndAppended() throws IOException {
        byte[] row = rowWith("f:gone=1", "g:q=a");
        Result result =
                table.mutateRow(
                        RowMutations.of(
                                List.of(
                                        put(row, "f:new=2"),
                                        new Delete(row).addColumns(F, bytes("gone")),
                                        new Increment(row).addColumn(F, Q, 7),
                                        new Append(row).addColumn(G, Q, bytes("b")))));
        String returned = "f:q=" + text(Bytes.toBytes(7L)) + " g:q=ab";
        assertEquals(returned, values(result));
        assertEquals("f:new=2 " + returned, valuesOf(row));
    }

    @Test
    void aRowTransactionWithABadPartChangesNothing() throws IOException {
        byte[] row = rowWith("f:q=text");
        for (Mutation bad :
                List.of(put(row, "absent:q=1"), new Increment(row).addColumn(F, Q, 1))) {
            RowMutations changes = RowMutations.of(List.of(put(row, "g:q=1"), bad));
            assertThrows(IOException.class, () -> table.mutateRow(changes));
            assertEquals("f:q=text", valuesOf(row));
        }
    }

    @Test
    void aReaderNeverSeesHalfARowTransaction() throws Exception {
        byte[] row = rowWith("f:q=0", "g:q=0");
        CompletableFuture<Void> writer =
                CompletableFuture.runAsync(
                        () -> {
                            try {
                                for (int n = 1; n <= 100; n++) {
                                    table.mutateRow(
                                            RowMutations.of(
                                                    List.of(
                                                            put(row, "f:q=" + n),
                                                            put(row, "g:q=" + n))));
                                }
                            } catch (IOException failure) {
                                throw new UncheckedIOException(failure);
                            }
                        });
        do {
            Result result = table.get(new Get(row));
            assertEquals(text(result.getValue(F, Q)), text(result.getValue(G, Q)));
        } while (!writer.isDone());
        writer.get();
        assertEquals("f:q=100 g:q=100", valuesOf(row));
    }

    @Test
    void theLastOfSeveralPutsToAColumnWins() throws IOException {
        byte[] row = rowWith();
        table.put(
                List.of(put(row, "f:q=1"), put(row, "f:q=3"), put(row, "f:q=2", "g:q=2", "g:q=1")));
        assertEquals("f:q=2 g:q=1", valuesOf(row));
    }

    @Test
    void aBadCounterFailsAlone() throws IOException {
        byte[] good = rowWith();
        List<Increment> actions =
                Stream.of(rowWith("f:q=text"), good)
                        .map(row -> new Increment(row).addColumn(F, Q, 1))
                        .toList();
        Object[] results = new Object[2];
        assertThrows(
                RetriesExhaustedWithDetailsException.class, () -> table.batch(actions, results));
        assertInstanceOf(DoNotRetryIOException.class, results[0]);
        assertEquals(1, Bytes.toLong(table.get(new Get(good)).value()));
    }

    @Test
    void aRowTransactionHasOneTimestampSoItsDeleteHidesItsPut() throws IOException {
        byte[] row = rowWith("f:q=1");
        table.mutateRow(RowMutations.of(List.of(new Delete(row), put(row, "f:q=2"))));
        assertEquals("", valuesOf(row));
    }
}
