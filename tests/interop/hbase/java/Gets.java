import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.Consistency;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Puts, and the ways to choose what a get returns. */
class Gets extends Rows {
    @Test
    void cellsComeBackSortedByFamilyAndQualifier() throws IOException {
        assertEquals("f:a=3 f:b=2 g:a=1", valuesOf(rowWith("g:a=1", "f:b=2", "f:a=3")));
    }

    @Test
    void anAbsentRowIsAnEmptyResult() throws IOException {
        assertTrue(table.get(new Get(rowWith())).isEmpty());
    }

    @Test
    void keysAndValuesAreAnyBytes() throws IOException {
        byte[] row = bytes("\\x00,\\xFF");
        table.put(put(row, "f:\\xFF=\\x00\\x80", "f:=", "f:\\x00=x"));
        assertEquals("f:= f:\\x00=x f:\\xFF=\\x00\\x80", valuesOf(row));
    }

    @Test
    void theLongestRowHoldsALargeValue() throws IOException {
        byte[] row = bytes("r".repeat(Short.MAX_VALUE - 100));
        byte[] value = new byte[5 << 20];
        ThreadLocalRandom.current().nextBytes(value);
        table.put(new Put(row).addColumn(F, Q, value));
        assertArrayEquals(value, table.get(new Get(row)).value());
    }

    @Test
    void theServerStampsAPutWithItsClock() throws IOException {
        long before = System.currentTimeMillis();
        Cell[] cells = table.get(new Get(rowWith("f:a=1", "g:b=2"))).rawCells();
        assertTrue(before <= cells[0].getTimestamp());
        assertTrue(cells[0].getTimestamp() <= System.currentTimeMillis());
        assertEquals(cells[0].getTimestamp(), cells[1].getTimestamp());
    }

    @Test
    void aPutCanStampAllItsCells() throws IOException {
        byte[] row = rowWith();
        table.put(new Put(row, 7).addColumn(F, Q, bytes("1")).addColumn(G, Q, 0, bytes("2")));
        assertEquals("f:q@7=1 g:q@0=2", versionsOf(row));
    }

    @Test
    void theHighestTimestampWinsAndThenTheLastWrite() throws IOException {
        byte[] row = rowWith("f:q@5=first");
        table.put(put(row, "f:q@5=second"));
        table.put(put(row, "f:q@4=older"));
        assertEquals("f:q=second", valuesOf(row));
        assertEquals("f:q@5=second f:q@4=older", versionsOf(row));
    }

    @ParameterizedTest
    @EnumSource(Durability.class)
    void everyDurabilityIsAccepted(Durability durability) throws IOException {
        byte[] row = rowWith();
        table.put(put(row, "f:q=1").setDurability(durability));
        assertEquals("f:q=1", valuesOf(row));
    }

    @Test
    void familiesAndColumnsAreChosen() throws IOException {
        byte[] row = rowWith("f:=0", "f:a=1", "f:q=2", "g:a=3", "g:q=4");
        assertEquals("g:a=3 g:q=4", values(table.get(new Get(row).addFamily(G))));
        assertEquals("f:=0", values(table.get(new Get(row).addColumn(F, null))));
        Get mixed = new Get(row).addColumn(F, Q).addColumn(F, bytes("absent")).addFamily(G);
        assertEquals("f:q=2 g:a=3 g:q=4", values(table.get(mixed)));
    }

    @Test
    void existenceFollowsTheChosenColumns() throws IOException {
        byte[] row = rowWith("f:q=1");
        assertTrue(table.exists(new Get(row)));
        assertFalse(table.exists(new Get(row).addFamily(G)));
        List<Get> gets = List.of(new Get(rowWith()), new Get(row));
        assertArrayEquals(new boolean[] {false, true}, table.exists(gets));
    }

    @Test
    void versionsAreCountedForEachColumn() throws IOException {
        byte[] row = rowWith("f:a@1=x", "f:a@2=y", "f:a@3=z", "f:b@1=w");
        assertEquals("f:a@3=z f:b@1=w", versions(table.get(new Get(row))));
        assertEquals("f:a@3=z f:a@2=y f:b@1=w", versions(table.get(new Get(row).readVersions(2))));
    }

    @Test
    void aFamilyCapsItsVersionsAtOneByDefault() throws IOException {
        Table capped =
                createTable(
                        describe(family(F).build(), family(G).setMaxVersions(2).build()).build());
        capped.put(put("r", "f:q@1=a", "f:q@2=b", "g:q@1=a", "g:q@2=b", "g:q@3=c"));
        Result all = capped.get(new Get(bytes("r")).readAllVersions());
        assertEquals("f:q@2=b g:q@3=c g:q@2=b", versions(all));
    }

    @Test
    void aTimeRangeIncludesItsStartAndNotItsEnd() throws IOException {
        byte[] row = rowWith("f:q@1=a", "f:q@2=b", "f:q@3=c", "f:q@4=d");
        assertEquals("f:q@3=c", versions(table.get(new Get(row).setTimeRange(2, 4))));
        Get all = new Get(row).readAllVersions();
        assertEquals("f:q@3=c f:q@2=b", versions(table.get(all.setTimeRange(2, 4))));
        assertEquals("f:q@1=a", versions(table.get(all.setTimestamp(1))));
        assertEquals("", versions(table.get(all.setTimeRange(2, 2))));
    }

    @Test
    void aFamilysTimeRangeReplacesTheGeneralOne() throws IOException {
        byte[] row = rowWith("f:q@1=a", "f:q@5=b", "g:q@1=c", "g:q@5=d");
        Get get = new Get(row).readAllVersions().setTimeRange(4, 9);
        assertEquals("f:q@5=b g:q@1=c", versions(table.get(get.setColumnFamilyTimeRange(G, 0, 2))));
    }

    @Test
    void offsetAndLimitCountCellsInEachFamily() throws IOException {
        byte[] row = rowWith("f:a=1", "f:b=2", "f:c=3", "f:d=4", "g:a=5", "g:b=6");
        Get get = new Get(row).setMaxResultsPerColumnFamily(2);
        assertEquals("f:a=1 f:b=2 g:a=5 g:b=6", values(table.get(get)));
        assertEquals("f:b=2 f:c=3 g:b=6", values(table.get(get.setRowOffsetPerColumnFamily(1))));
    }

    @Test
    void hintsChangeNothing() throws IOException {
        Get get =
                new Get(rowWith("f:q=1"))
                        .setCacheBlocks(false)
                        .setConsistency(Consistency.TIMELINE)
                        .setId("traced")
                        .setAttribute("mine", bytes("anything"))
                        .setPriority(HConstants.HIGH_QOS);
        Result result = table.get(get);
        assertEquals("f:q=1", values(result));
        assertFalse(result.isStale());
    }

    @Test
    void aTimeRangeReachesPastTheFamilysVersionsUntilAMajorCompaction() throws Exception {
        Table capped = createTable(describe(family(F).build()).build());
        capped.put(put("r", "f:q@1=old", "f:q@2=new"));
        Get past = new Get(bytes("r")).setTimestamp(1);
        assertEquals("f:q=old", values(capped.get(past)));
        admin.flush(capped.getName());
        admin.majorCompact(capped.getName());
        waitUntil("the surplus version is gone", () -> !capped.exists(past));
    }

    @Test
    void offsetAndLimitCountVersionsToo() throws IOException {
        Get get = new Get(rowWith("f:a@1=", "f:a@2=", "f:b@1=", "f:b@2=")).readAllVersions();
        get.setRowOffsetPerColumnFamily(1).setMaxResultsPerColumnFamily(2);
        assertEquals("f:a@1= f:b@2=", versions(table.get(get)));
    }
}
