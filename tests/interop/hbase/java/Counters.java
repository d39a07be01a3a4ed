import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.Test;

/** Increments and appends. {@link Calls} has their nonces. */
class Counters extends Rows {
    @Test
    void aCounterStartsAtZeroAndGoesBothWays() throws IOException {
        byte[] row = rowWith();
        assertEquals(5, table.incrementColumnValue(row, F, Q, 5));
        assertEquals(-2, table.incrementColumnValue(row, F, Q, -7));
        assertEquals(-2, table.incrementColumnValue(row, F, Q, 0));
        assertArrayEquals(Bytes.toBytes(-2L), table.get(new Get(row)).value());
    }

    @Test
    void aCounterWrapsAround() throws IOException {
        byte[] row = rowWith();
        table.incrementColumnValue(row, F, Q, Long.MAX_VALUE);
        assertEquals(Long.MIN_VALUE, table.incrementColumnValue(row, F, Q, 1));
    }

    @Test
    void anIncrementReturnsItsColumnsAsStored() throws IOException {
        byte[] row = rowWith("f:other=x");
        Result result = table.increment(new Increment(row).addColumn(G, Q, 2).addColumn(F, Q, 1));
        assertEquals(1, Bytes.toLong(result.getValue(F, Q)));
        assertEquals(2, Bytes.toLong(result.getValue(G, Q)));
        Result stored = table.get(new Get(row).addColumn(F, Q).addColumn(G, Q));
        assertEquals(versions(stored), versions(result));
    }

    @Test
    void aValueThatIsNotEightBytesFailsTheWholeIncrement() throws IOException {
        byte[] row = rowWith("g:q=text");
        Increment increment = new Increment(row).addColumn(F, Q, 1).addColumn(G, Q, 1);
        assertThrows(DoNotRetryIOException.class, () -> table.increment(increment));
        assertEquals("g:q=text", valuesOf(row));
    }

    @Test
    void aDeletedCounterStartsAgain() throws IOException {
        byte[] row = rowWith();
        table.put(new Put(row).addColumn(F, Q, 1, Bytes.toBytes(40L)));
        table.delete(new Delete(row, 2));
        assertEquals(1, table.incrementColumnValue(row, F, Q, 1));
    }

    @Test
    void aTimeRangeChoosesTheVersionToBuildOn() throws IOException {
        byte[] row = rowWith("g:q@1=old", "g:q@5=new");
        table.put(new Put(row).addColumn(F, Q, 5, Bytes.toBytes(40L)));
        Increment increment = new Increment(row).addColumn(F, Q, 1).setTimeRange(0, 5);
        assertEquals(1, Bytes.toLong(table.increment(increment).value()));
        Append append = new Append(row).addColumn(G, Q, bytes("er")).setTimeRange(0, 5);
        assertEquals("g:q=older", values(table.append(append)));
    }

    @Test
    void concurrentIncrementsEachSeeAnotherValue() {
        byte[] row = bytes(freshName());
        Set<Long> seen =
                IntStream.range(0, 200)
                        .parallel()
                        .mapToObj(
                                i -> {
                                    try {
                                        return table.incrementColumnValue(row, F, Q, 1);
                                    } catch (IOException failure) {
                                        throw new UncheckedIOException(failure);
                                    }
                                })
                        .collect(Collectors.toSet());
        assertEquals(LongStream.rangeClosed(1, 200).boxed().collect(Collectors.toSet()), seen);
    }

    @Test
    void anAppendExtendsOrCreatesEachColumn() throws IOException {
        byte[] row = rowWith("f:q=ab", "f:other=x");
        Append append = new Append(row).addColumn(F, Q, bytes("cd")).addColumn(G, Q, bytes("new"));
        assertEquals("f:q=abcd g:q=new", values(table.append(append)));
        assertEquals("f:other=x f:q=abcd g:q=new", valuesOf(row));
    }

    @Test
    void theNewVersionFollowsOneFromTheFuture() throws IOException {
        long tomorrow = System.currentTimeMillis() + Duration.ofDays(1).toMillis();
        byte[] row = rowWith("f:q@" + tomorrow + "=a");
        table.append(new Append(row).addColumn(F, Q, bytes("b")));
        assertEquals("f:q@%d=ab f:q@%d=a".formatted(tomorrow + 1, tomorrow), versionsOf(row));
    }

    @Test
    void resultsCanBeDeclined() throws IOException {
        byte[] row = rowWith();
        Append append = new Append(row).addColumn(G, Q, bytes("x")).setReturnResults(false);
        assertTrue(table.append(append).isEmpty());
        Increment increment = new Increment(row).addColumn(F, Q, 3).setReturnResults(false);
        assertTrue(table.increment(increment).isEmpty());
        assertEquals("f:q=" + text(Bytes.toBytes(3L)) + " g:q=x", valuesOf(row));
    }

    @Test
    void anIncrementByZeroCreatesACounter() throws IOException {
        byte[] row = rowWith();
        assertEquals(0, table.incrementColumnValue(row, F, Q, 0));
        assertArrayEquals(new byte[8], table.get(new Get(row)).value());
    }

    @Test
    void eachIncrementIsAVersion() throws IOException {
        byte[] row = rowWith();
        for (int i = 0; i < 3; i++) {
            table.incrementColumnValue(row, F, Q, 1);
        }
        List<Cell> cells = table.get(new Get(row).readAllVersions()).listCells();
        assertEquals(
                List.of(3L, 2L, 1L),
                cells.stream().map(cell -> Bytes.toLong(CellUtil.cloneValue(cell))).toList());
    }
}
