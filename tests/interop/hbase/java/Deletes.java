import static org.junit.jupiter.api.Assertions.assertEquals;

import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** The four kinds of delete marker, and deletes of whole rows. */
class Deletes extends Rows {
    private static final byte[] A = bytes("a");

    private byte[] fullRow() throws IOException {
        return rowWith("f:a@1=", "f:a@2=", "f:a@3=", "f:b@2=", "g:a@2=");
    }

    private String after(UnaryOperator<Delete> narrow) throws IOException {
        byte[] row = fullRow();
        table.delete(narrow.apply(new Delete(row)));
        return versionsOf(row).replace("=", "");
    }

    @Test
    void aRow() throws IOException {
        assertEquals("", after(delete -> delete));
    }

    @Test
    void aRowUpToATimestamp() throws IOException {
        assertEquals("f:a@3", after(delete -> delete.setTimestamp(2)));
    }

    @Test
    void aFamily() throws IOException {
        assertEquals("g:a@2", after(delete -> delete.addFamily(F)));
    }

    @Test
    void aFamilyUpToATimestamp() throws IOException {
        assertEquals("f:a@3 g:a@2", after(delete -> delete.addFamily(F, 2)));
    }

    @Test
    void oneVersionOfAFamily() throws IOException {
        assertEquals("f:a@3 f:a@1 g:a@2", after(delete -> delete.addFamilyVersion(F, 2)));
    }

    @Test
    void aColumn() throws IOException {
        assertEquals("f:b@2 g:a@2", after(delete -> delete.addColumns(F, A)));
    }

    @Test
    void aColumnUpToATimestamp() throws IOException {
        assertEquals("f:a@3 f:b@2 g:a@2", after(delete -> delete.addColumns(F, A, 2)));
    }

    @Test
    void oneVersionOfAColumn() throws IOException {
        assertEquals("f:a@3 f:a@1 f:b@2 g:a@2", after(delete -> delete.addColumn(F, A, 2)));
    }

    @Test
    void theNewestVersionOfAColumn() throws IOException {
        assertEquals("f:a@2 f:a@1 f:b@2 g:a@2", after(delete -> delete.addColumn(F, A)));
    }

    @Test
    void theNewestVersionTwiceOver() throws IOException {
        assertEquals("f:a@1 f:b@2 g:a@2", after(delete -> delete.addColumn(F, A).addColumn(F, A)));
    }

    @Test
    void theNewestVersionOfAnAbsentColumn() throws IOException {
        assertEquals("f:a@3 f:a@2 f:a@1 f:b@2 g:a@2", after(delete -> delete.addColumn(F, Q)));
    }

    @Test
    void severalKindsAtOnce() throws IOException {
        assertEquals(
                "f:a@2",
                after(
                        d ->
                                d.addFamily(F, 1)
                                        .addColumn(F, A, 3)
                                        .addColumns(F, bytes("b"))
                                        .addFamily(G)));
    }

    @Test
    void theColumnWithAnEmptyQualifierIsNotItsFamily() throws IOException {
        byte[] row = rowWith("f:@1=x", "f:a@1=y");
        table.delete(new Delete(row).addColumns(F, new byte[0]));
        assertEquals("f:a=y", valuesOf(row));
    }

    @Test
    void aDeleteAtTheServersTimeSparesTheFuture() throws IOException {
        long tomorrow = System.currentTimeMillis() + Duration.ofDays(1).toMillis();
        byte[] row = rowWith("f:a=now", "f:b@" + tomorrow + "=later");
        table.delete(new Delete(row));
        assertEquals("f:b=later", valuesOf(row));
    }

    @Test
    void aMarkerHidesLaterPutsThatItCovers() throws IOException {
        byte[] row = rowWith();
        table.delete(new Delete(row).addColumns(F, A, 5).addFamilyVersion(G, 5));
        table.put(put(row, "f:a@5=hidden", "f:a@6=seen", "g:a@5=hidden", "g:a@4=seen"));
        assertEquals("f:a@6=seen g:a@4=seen", versionsOf(row));
    }

    @Test
    void aMarkerHidesCellsFromATimeRangeThatEndsBeforeIt() throws IOException {
        byte[] row = rowWith("f:a@1=x");
        table.delete(new Delete(row).addColumns(F, A, 9));
        assertEquals("", values(table.get(new Get(row).setTimeRange(0, 5))));
    }

    @Test
    void aListOfDeletesSpansRegions() throws IOException {
        Table own = createTable("m");
        own.put(List.of(put("a", "f:q=1"), put("b", "f:q=1"), put("z", "f:q=1")));
        own.delete(new ArrayList<>(List.of(new Delete(bytes("a")), new Delete(bytes("z")))));
        assertEquals("b", rows(own, new Scan()));
    }

    @Test
    void markersInOneFileHideCellsInAnother() throws IOException {
        Table own = createTable();
        own.put(put("r", "f:a@1=", "f:a@2=", "f:b@1=", "f:b@3=", "g:a@1=", "g:a@2=", "g:a@3="));
        admin.flush(own.getName());
        own.delete(
                new Delete(bytes("r"))
                        .addFamily(G, 1)
                        .addFamilyVersion(G, 3)
                        .addColumn(F, A)
                        .addColumns(F, bytes("b"), 2));
        admin.flush(own.getName());
        for (boolean reversed : List.of(false, true)) {
            Scan all = new Scan().readAllVersions().setReversed(reversed);
            assertEquals("f:a@1= f:b@3= g:a@2=", versions(results(own, all).get(0)));
        }
    }

    @Test
    void theNewestVersionIsDeletedEvenIfItComesInTheSameCall() throws Exception {
        byte[] row = rowWith();
        table.mutateRow(
                RowMutations.of(List.of(put(row, "f:a=1"), new Delete(row).addColumn(F, A))));
        assertEquals("", valuesOf(row));

        byte[] other = rowWith();
        try (BufferedMutator mutator = connection.getBufferedMutator(table.getName())) {
            mutator.mutate(List.of(put(other, "f:a=1"), new Delete(other).addColumn(F, A)));
        }
        assertEquals("", valuesOf(other));
    }

    @Test
    void aFlushDropsTheSurplusVersionThatADeleteWouldUncover() throws IOException {
        Table single = createTable(describe(family(F).build()).build());
        for (String row : List.of("flushed", "not flushed")) {
            single.put(List.of(put(row, "f:a@1=old"), put(row, "f:a@2=new")));
            if (row.equals("flushed")) {
                admin.flush(single.getName());
            }
            single.delete(new Delete(bytes(row)).addColumn(F, A));
        }
        assertEquals("not flushed", rows(single, new Scan()));
    }

    @Test
    void aPutCanHoldATombstone() throws IOException {
        byte[] row = rowWith("f:a@1=1", "f:b@1=2", "f:c@1=3");
        table.put(new Put(row).add(new KeyValue(row, F, A, 1, KeyValue.Type.DeleteColumn)));
        table.put(
                List.of(
                        new Put(row)
                                .add(
                                        new KeyValue(
                                                row,
                                                F,
                                                bytes("b"),
                                                1,
                                                KeyValue.Type.DeleteColumn))));
        assertEquals("f:c=3", valuesOf(row));
    }
}
