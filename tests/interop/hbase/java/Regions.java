import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.apache.hadoop.hbase.ClusterMetrics;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.RegionMetrics;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.exceptions.MergeRegionException;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Flushing, compacting, splitting, merging and moving regions, and the cluster's metrics. */
class Regions extends Checks {
    private static final String ROWS = "a f k p u z";

    private Table tableWithRows(String... splits) throws IOException {
        Table table = createTable(splits);
        table.put(Stream.of(ROWS.split(" ")).map(row -> put(row, "f:q=1")).toList());
        return table;
    }

    private List<String> starts(Table table) throws IOException {
        return admin.getRegions(table.getName()).stream()
                .map(region -> text(region.getStartKey()))
                .toList();
    }

    private static HRegionLocation locate(Table table, String row) throws IOException {
        return table.getRegionLocator().getRegionLocation(bytes(row), true);
    }

    /** How many files the first region has. */
    private int files(Table table) throws IOException {
        HRegionLocation first = locate(table, "");
        return admin.getRegionMetrics(first.getServerName(), table.getName()).stream()
                .filter(
                        region ->
                                Arrays.equals(
                                        region.getRegionName(), first.getRegion().getRegionName()))
                .mapToInt(RegionMetrics::getStoreFileCount)
                .sum();
    }

    @Test
    void eachFlushWritesAFileAndAMajorCompactionJoinsThem() throws Exception {
        Table table = tableWithRows();
        assertEquals(0, files(table));
        admin.flush(table.getName());
        assertEquals(1, files(table));
        table.delete(new Delete(bytes("a")).addFamily(F));
        admin.flushRegion(locate(table, "").getRegion().getRegionName());
        assertEquals(2, files(table));

        admin.majorCompact(table.getName());
        waitUntil("one file is left", () -> files(table) == 1);
        waitUntil(
                "no compaction runs",
                () -> admin.getCompactionState(table.getName()) == CompactionState.NONE);
        admin.compact(table.getName());
        assertEquals("f k p u z", rows(table, new Scan()));
    }

    @Test
    void aMajorCompactionEndsAMarkersHoldOnLaterPuts() throws Exception {
        Table table = tableWithRows();
        table.delete(new Delete(bytes("r")).addColumns(F, Q, 5));
        admin.flush(table.getName());
        admin.majorCompactRegion(locate(table, "").getRegion().getRegionName());
        waitUntil(
                "a backdated put is seen",
                () -> {
                    table.put(put("r", "f:q@1=1"));
                    return table.exists(new Get(bytes("r")));
                });
    }

    @Test
    void aSplitIsFollowedByAClientThatKnewTheParent() throws Exception {
        Table table = tableWithRows();
        try (ResultScanner scanner = table.getScanner(new Scan().setCaching(1))) {
            assertEquals("a", text(scanner.next().getRow()));
            admin.split(table.getName(), bytes("m"));
            waitUntil("the region has split", () -> starts(table).equals(List.of("", "m")));
            assertEquals("f k p u z", rows(List.of(scanner.next(10))));
        }
        table.put(List.of(put("b", "f:q=1"), put("y", "f:q=1")));
        assertEquals("a b f k p u y z", rows(table, new Scan()));
    }

    @Test
    void aSplitWithoutAPointFindsOne() throws Exception {
        Table table = createTable();
        String filler = "f:q=" + "x".repeat(1000);
        table.put(IntStream.range(1000, 2000).mapToObj(row -> put("r" + row, filler)).toList());
        admin.flush(table.getName());
        admin.splitRegionAsync(locate(table, "").getRegion().getRegionName()).get();
        List<String> starts = starts(table);
        assertEquals(2, starts.size());
        assertTrue(starts.get(1).matches("r1[1-8].*"), starts::toString);
        assertEquals(1000, results(table, new Scan()).size());
    }

    @Test
    void aSplitAtARegionsStartIsRefused() throws IOException {
        byte[] region = locate(tableWithRows("m"), "m").getRegion().getRegionName();
        assertThrows(IOException.class, () -> admin.splitRegionAsync(region, bytes("m")));
    }

    private void merge(Table table, String... rows) throws Exception {
        byte[][] regions = new byte[rows.length][];
        for (int i = 0; i < rows.length; i++) {
            regions[i] = locate(table, rows[i]).getRegion().getEncodedNameAsBytes();
        }
        admin.mergeRegionsAsync(regions, false).get();
    }

    @Test
    void neighboursMerge() throws Exception {
        Table table = tableWithRows("e", "j", "o");
        merge(table, "a", "e", "j");
        assertEquals(List.of("", "o"), starts(table));
        assertEquals(ROWS, rows(table, new Scan()));
    }

    @Test
    void regionsApartDoNotMerge() throws IOException {
        Table table = tableWithRows("e", "j");
        assertThrows(MergeRegionException.class, () -> merge(table, "a", "j"));
        assertEquals(List.of("", "e", "j"), starts(table));
    }

    @Test
    void aMovedRegionKeepsItsNameAndIsFollowed() throws Exception {
        Table table = tableWithRows();
        HRegionLocation before = locate(table, "");
        ServerName target =
                admin.getRegionServers().stream()
                        .filter(server -> !server.equals(before.getServerName()))
                        .findFirst()
                        .orElseThrow();
        admin.move(before.getRegion().getEncodedNameAsBytes(), target);
        assertEquals(ROWS, rows(table, new Scan()));

        HRegionLocation after = locate(table, "");
        assertEquals(target, after.getServerName());
        assertEquals(before.getRegion().getEncodedName(), after.getRegion().getEncodedName());
        assertTrue(after.getSeqNum() > before.getSeqNum());
    }

    @Test
    void aMoveWithoutATargetFindsOne() throws Exception {
        Table table = tableWithRows();
        HRegionLocation before = locate(table, "");
        waitUntil(
                "the region is elsewhere",
                () -> {
                    admin.move(before.getRegion().getEncodedNameAsBytes());
                    return !locate(table, "").getServerName().equals(before.getServerName());
                });
        assertEquals(ROWS, rows(table, new Scan()));
    }

    @Test
    void clientsKeepGoingThroughAMergeAMoveAndASplit() throws Exception {
        Table table = createTable("h", "p");
        try (Workload workload = new Workload(table)) {
            workload.awaitProgress();
            merge(table, "a", "h");
            workload.awaitProgress();
            admin.move(locate(table, "a").getRegion().getEncodedNameAsBytes());
            workload.awaitProgress();
            admin.split(table.getName(), bytes("w"));
            waitUntil("the region has split", () -> starts(table).equals(List.of("", "p", "w")));
            workload.awaitProgress();
            workload.verify(table);
        }
    }

    @Test
    void theClustersMetricsNameItsServersAndRegions() throws Exception {
        HRegionLocation location = locate(tableWithRows(), "");
        ClusterMetrics metrics = admin.getClusterMetrics();
        assertEquals(connection.getClusterId(), metrics.getClusterId());
        assertTrue(metrics.getHBaseVersion().startsWith("2."), metrics::getHBaseVersion);
        assertEquals(admin.getMaster(), metrics.getMasterName());
        assertEquals(3, metrics.getLiveServerMetrics().size());
        assertEquals(Set.copyOf(admin.getRegionServers()), metrics.getLiveServerMetrics().keySet());
        assertEquals(List.of(), metrics.getDeadServerNames());
        waitUntil(
                "its server reports the region",
                () ->
                        admin.getClusterMetrics()
                                .getLiveServerMetrics()
                                .get(location.getServerName())
                                .getRegionMetrics()
                                .containsKey(location.getRegion().getRegionName()));
    }

    @Test
    void aScannerThatIsReopenedAfterAMoveKeepsItsView() throws Exception {
        Table table = tableWithRows();
        try (ResultScanner scanner = table.getScanner(new Scan().setCaching(1))) {
            assertEquals("a", text(scanner.next().getRow()));
            table.put(put("b", "f:q=late"));
            table.delete(new Delete(bytes("k")));
            moveAway(table, "a");
            assertEquals("f k p u z", rows(List.of(scanner.next(10))));
        }
    }

    @Test
    void aRegionOfOneBlockIsSplitOnlyAtARowThatIsNamed() throws Exception {
        Table table = tableWithRows();
        byte[] region = locate(table, "a").getRegion().getRegionName();
        assertThrows(DoNotRetryIOException.class, () -> admin.splitRegionAsync(region).get());
        assertEquals(List.of(""), starts(table));
    }
}
