import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.metrics.ScanMetrics;
import org.apache.hadoop.hbase.filter.BinaryComparator;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.PrefixFilter;
import org.apache.hadoop.hbase.filter.RowFilter;
import org.apache.hadoop.hbase.filter.ValueFilter;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Which rows and cells a scan returns, and in what pieces. */
class Scans extends Checks {
    private static final String ROW = "f:a=1 f:b=2 f:c=3 g:a=4 g:b=5";

    /** Rows a to h, in regions that start at c, e, ee (an empty one) and f. */
    private Table table;

    @BeforeAll
    void createSharedTable() throws IOException {
        table = createTable("c", "e", "ee", "f");
        table.put(
                Stream.of("a b c d e f g h".split(" "))
                        .map(row -> put(row, ROW.split(" ")))
                        .toList());
    }

    private static Scan only(String row) {
        return new Scan().withStartRow(bytes(row)).withStopRow(bytes(row), true);
    }

    private List<String> pieces(Scan scan) throws IOException {
        return results(table, scan).stream().map(Checks::values).toList();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "[,)     | a b c d e f g h",
                "[b,g)   | b c d e f",
                "(b,g]   | c d e f g",
                "[c,f)   | c d e",
                "(c,f]   | d e f",
                "[bb,dd) | c d",
                "[g,)    | g h",
                "[,c]    | a b c",
                "[d,d]   | d",
                "(d,d]   | ''",
                "[ee,f)  | ''",
                "[x,)    | ''"
            })
    void forward(String range, String expected) throws IOException {
        assertEquals(expected, rows(table, over(range)));
        assertEquals(expected, rows(table, over(range).setCaching(1)));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "[,)     | h g f e d c b a",
                "[g,b)   | g f e d c",
                "(g,b]   | f e d c b",
                "[f,c)   | f e d",
                "(f,c]   | e d c",
                "[dd,bb) | d c",
                "[b,)    | b a",
                "[,f]    | h g f",
                "[d,d]   | d",
                "[ef,e)  | ''",
                "[0,)    | ''"
            })
    void reversed(String range, String expected) throws IOException {
        assertEquals(expected, rows(table, over(range).setReversed(true)));
        assertEquals(expected, rows(table, over(range).setReversed(true).setCaching(1)));
    }

    /** A scan of an interval like {@code [start,stop)}, where an empty bound is none. */
    private static Scan over(String range) {
        String[] bounds = range.substring(1, range.length() - 1).split(",", -1);
        return new Scan()
                .withStartRow(bytes(bounds[0]), range.startsWith("["))
                .withStopRow(bytes(bounds[1]), range.endsWith("]"));
    }

    @Test
    void reversalLeavesTheColumnsInOrder() throws IOException {
        assertEquals(List.of(ROW), pieces(only("d").setReversed(true)));
    }

    @Test
    void rowsSortAsUnsignedBytes() throws IOException {
        Table own = createTable("\\x80");
        String keys = "\\x00 a a\\x00 a\\xFF b \\x7F \\x80 \\xFF \\xFF\\xFF";
        own.put(Stream.of(keys.split(" ")).map(row -> put(row, "f:q=1")).toList());
        assertEquals(keys, rows(own, new Scan()));
        assertEquals(
                "a a\\x00 a\\xFF", rows(own, new Scan().setStartStopRowForPrefixScan(bytes("a"))));
        assertEquals(
                "\\xFF\\xFF \\xFF \\x80 \\x7F",
                rows(own, new Scan().setReversed(true).setLimit(4)));
    }

    @Test
    void aLimitCountsRowsAcrossRegions() throws IOException {
        assertEquals("a b c", rows(table, new Scan().setLimit(3)));
        assertEquals("a b", rows(table, new Scan().setLimit(2).setCaching(1)));
        assertEquals("h g f e", rows(table, new Scan().setLimit(4).setReversed(true)));
        assertEquals("d", rows(table, new Scan().withStartRow(bytes("cc")).setOneRowLimit()));
    }

    @Test
    void aLimitCountsRowsAndNotTheirPieces() throws IOException {
        assertEquals("f f g g", rows(table, over("[f,)").setLimit(2).setBatch(3)));
        assertEquals(List.of(ROW, ROW, ROW), pieces(new Scan().setLimit(3).setMaxResultSize(1)));
    }

    @Test
    void columnsAreChosen() throws IOException {
        assertEquals(
                List.of("f:b=2 g:a=4 g:b=5"),
                pieces(only("a").addColumn(F, bytes("b")).addFamily(G)));
        assertEquals("", rows(table, new Scan().addColumn(F, Q)));
    }

    @Test
    void versionsAndTimeRangesApplyToEachRow() throws IOException {
        Table own = createTable();
        own.put(
                List.of(
                        put("a", "f:q@1=", "f:q@2=", "f:q@3=", "g:q@1="),
                        put("b", "f:q@9="),
                        put("c", "g:q@2=")));
        Scan scan = new Scan().readVersions(2).setTimeRange(1, 9).setColumnFamilyTimeRange(G, 2, 3);
        assertEquals(
                List.of("f:q@3= f:q@2=", "g:q@2="),
                results(own, scan).stream().map(Checks::versions).toList());
    }

    @Test
    void offsetAndLimitCountCellsInEachFamilyOfEachRow() throws IOException {
        Scan scan = over("[a,c)").setRowOffsetPerColumnFamily(1).setMaxResultsPerColumnFamily(1);
        assertEquals(List.of("f:b=2 g:b=5", "f:b=2 g:b=5"), pieces(scan));
    }

    @Test
    void aBatchSizeCutsEachRow() throws IOException {
        List<String> cut = List.of("f:a=1 f:b=2", "f:c=3 g:a=4", "g:b=5");
        assertEquals(cut, pieces(only("a").setBatch(2)));
        assertEquals(cut, pieces(only("a").setBatch(2).setCaching(1)));
        assertEquals(cut, pieces(only("a").setBatch(2).setMaxResultSize(1)));
        assertEquals("c c b b", rows(table, over("[c,a)").setReversed(true).setBatch(4)));
    }

    @Test
    void aSizeLimitCutsARowIntoPartialResults() throws IOException {
        List<Result> parts =
                results(table, only("a").setMaxResultSize(1).setAllowPartialResults(true));
        assertEquals(List.of(ROW.split(" ")), parts.stream().map(Checks::values).toList());
        assertTrue(parts.subList(0, 4).stream().allMatch(Result::mayHaveMoreCellsInRow));
    }

    @Test
    void theClientJoinsPartialResultsUnlessAskedNotTo() throws IOException {
        assertEquals(Collections.nCopies(8, ROW), pieces(new Scan().setMaxResultSize(1)));
        assertEquals(
                Collections.nCopies(8, ROW),
                pieces(new Scan().setMaxResultSize(1).setReversed(true)));
    }

    @Test
    void aRowCutIntoPiecesIsStillReadAtOneMoment() throws IOException {
        Table own = createTable();
        own.put(put("r", "f:a@1=old", "f:b@1=old", "g:c@1=old"));
        try (ResultScanner scanner = own.getScanner(new Scan().setBatch(1).setCaching(1))) {
            assertEquals("f:a=old", values(scanner.next()));
            own.put(put("r", "f:a@2=new", "f:b@2=new", "g:c@2=new"));
            assertEquals("f:b=old", values(scanner.next()));
            assertEquals("g:c=old", values(scanner.next()));
        }
    }

    /** No clock is needed: HBase ends a call after so many bytes, and minicluster so many rows. */
    @Test
    void heartbeatsCarryACursorThroughRowsThatAFilterDrops() throws IOException {
        Table own = createTable();
        own.put(IntStream.range(10_000, 22_000).mapToObj(row -> put("r" + row, "f:q=1")).toList());
        own.put(put("z", "f:q=wanted"));
        admin.flush(own.getName());
        Scan scan =
                new Scan()
                        .setFilter(
                                new ValueFilter(
                                        CompareOperator.EQUAL,
                                        new BinaryComparator(bytes("wanted"))))
                        .setMaxResultSize(100_000);
        assertEquals("z", rows(own, new Scan(scan)));

        List<Result> results = results(own, scan.setNeedCursorResult(true));
        assertEquals("z", rows(results.stream().filter(result -> !result.isCursor()).toList()));
        List<String> cursors =
                results.stream()
                        .filter(Result::isCursor)
                        .map(r -> text(r.getCursor().getRow()))
                        .toList();
        assertNotEquals(List.of(), cursors);
        assertEquals(cursors.stream().sorted().distinct().toList(), cursors);
    }

    @Test
    void metricsCountRegionsAndRows() throws IOException {
        Filter notB = new RowFilter(CompareOperator.NOT_EQUAL, new BinaryComparator(bytes("b")));
        try (ResultScanner scanner =
                table.getScanner(new Scan().setFilter(notB).setScanMetricsEnabled(true))) {
            assertEquals("a c d e f g h", rows(List.of(scanner.next(100))));
            ScanMetrics metrics = scanner.getScanMetrics();
            assertEquals(5, metrics.countOfRegions.get());
            assertEquals(8, metrics.countOfRowsScanned.get());
            assertEquals(1, metrics.countOfRowsFiltered.get());
        }
    }

    @Test
    void hintsChangeNothing() throws IOException {
        for (Scan.ReadType type : Scan.ReadType.values()) {
            Scan scan =
                    over("[b,e)")
                            .setReadType(type)
                            .setCacheBlocks(false)
                            .setLoadColumnFamiliesOnDemand(true);
            assertEquals("b c d", rows(table, scan));
        }
        assertEquals("b c d", rows(table, over("[b,e)").setAsyncPrefetch(true)));
    }

    @Test
    void aStartAfterTheStopIsAnEmptyRange() throws IOException {
        assertEquals("", rows(table, over("[g,b)")));
        assertEquals("", rows(table, over("[b,a)")));
        assertEquals("", rows(table, over("[b,g)").setReversed(true)));
    }

    @Test
    void theRowAtWhichAFilterEndsTheScanIsNotCountedAsScanned() throws IOException {
        Table two = createTable();
        two.put(List.of(put("a", "f:q=1"), put("b", "f:q=1")));
        Scan scan = new Scan().setFilter(new PrefixFilter(bytes("a"))).setScanMetricsEnabled(true);
        try (ResultScanner scanner = two.getScanner(scan)) {
            assertEquals(1, scanner.next(9).length);
            assertEquals(1, scanner.getScanMetrics().countOfRowsScanned.get());
        }
    }

    @Test
    void queryMetricsCountTheBlocksThatWereRead() throws IOException {
        Table flushed = createTable();
        flushed.put(put("a", "f:q=1"));
        Get get = new Get(bytes("a"));
        get.setQueryMetricsEnabled(true);
        assertEquals(0, flushed.get(get).getMetrics().getBlockBytesScanned());
        admin.flush(flushed.getName());
        assertNotEquals(0, flushed.get(get).getMetrics().getBlockBytesScanned());
        assertNotEquals(0, flushed.get(List.of(get, get))[0].getMetrics().getBlockBytesScanned());
        Scan scan = new Scan();
        scan.setQueryMetricsEnabled(true);
        assertNotEquals(0, results(flushed, scan).get(0).getMetrics().getBlockBytesScanned());
    }
}
