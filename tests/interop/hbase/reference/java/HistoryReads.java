import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.metrics.ScanMetrics;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.KeyOnlyFilter;
import org.apache.hadoop.hbase.filter.PrefixFilter;
import org.apache.hadoop.hbase.io.TimeRange;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The steps of a history that read. */
final class HistoryReads {
    private final History history;
    private final HistoryDice dice;

    HistoryReads(History history) {
        this.history = history;
        dice = history.dice;
    }

    void any() throws IOException, InterruptedException {
        StringBuilder text = new StringBuilder();
        Scan scan = cells(text);
        if (dice.oneIn(2)) {
            get(scan, text);
        } else {
            scan(scan, text);
        }
    }

    /** All that is stored, and all that is visible. */
    void everything(Table table) throws InterruptedException {
        history.step(
                "stored", () -> Checks.results(table, new Scan().setRaw(true).readAllVersions()));
        history.step("visible", () -> Checks.results(table, new Scan().readAllVersions()));
    }

    /** Chooses among a row's cells. */
    private Scan cells(StringBuilder text) throws IOException {
        Scan scan = new Scan().readVersions(dice.pick(List.of(1, 2, 9)));
        text.append(" versions ").append(scan.getMaxVersions());
        for (int left = dice.oneIn(2) ? 0 : 1 + dice.below(3); left > 0; left--) {
            byte[] family = dice.family();
            byte[] qualifier = dice.oneIn(3) ? null : dice.qualifier();
            text.append(" ").append(Checks.text(family)).append(":").append(Checks.text(qualifier));
            scan = qualifier == null ? scan.addFamily(family) : scan.addColumn(family, qualifier);
        }
        if (dice.oneIn(3)) {
            TimeRange range = dice.range();
            scan.setTimeRange(range.getMin(), range.getMax());
            text.append(" in ").append(dice.show(range));
        }
        if (dice.oneIn(10)) {
            TimeRange range = dice.range();
            scan.setColumnFamilyTimeRange(Checks.G, range.getMin(), range.getMax());
            text.append(" g in ").append(dice.show(range));
        }
        if (dice.oneIn(4)) {
            Filter filter = dice.filter();
            // Asked for columns of a file, HBase makes up keys, on which a PrefixFilter fails.
            scan.setFilter(
                    filter instanceof PrefixFilter && namesColumns(scan)
                            ? new KeyOnlyFilter()
                            : filter);
            text.append(" ").append(show(scan.getFilter()));
        } else if (dice.oneIn(8)) {
            scan.setRowOffsetPerColumnFamily(dice.below(3))
                    .setMaxResultsPerColumnFamily(dice.below(4) - 1);
            text.append(
                    " offset %d limit %d"
                            .formatted(
                                    scan.getRowOffsetPerColumnFamily(),
                                    scan.getMaxResultsPerColumnFamily()));
        }
        return scan;
    }

    static String show(Filter filter) {
        return filter.toString().replaceAll("@\\w+|org\\.apache[a-z.]*", "");
    }

    private void get(Scan cells, StringBuilder text) throws IOException, InterruptedException {
        Get get =
                new Get(dice.row())
                        .readVersions(cells.getMaxVersions())
                        .setFilter(cells.getFilter());
        get.getFamilyMap().putAll(cells.getFamilyMap());
        get.setTimeRange(cells.getTimeRange().getMin(), cells.getTimeRange().getMax());
        cells.getColumnFamilyTimeRange()
                .forEach(
                        (family, range) ->
                                get.setColumnFamilyTimeRange(
                                        family, range.getMin(), range.getMax()));
        get.setRowOffsetPerColumnFamily(cells.getRowOffsetPerColumnFamily());
        get.setMaxResultsPerColumnFamily(cells.getMaxResultsPerColumnFamily());
        get.setCheckExistenceOnly(dice.oneIn(10));
        history.step("get " + Checks.text(get.getRow()) + text, () -> history.table.get(get));
    }

    private void scan(Scan scan, StringBuilder text) throws InterruptedException {
        scan.setRaw(dice.oneIn(4)).setReversed(dice.oneIn(4)).setScanMetricsEnabled(dice.oneIn(2));
        scan.setLoadColumnFamiliesOnDemand(!scan.isReversed());
        if (dice.oneIn(3)) {
            scan.withStartRow(dice.row(), dice.oneIn(2));
        }
        if (dice.oneIn(3)) {
            scan.withStopRow(dice.row(), dice.oneIn(2));
        }
        if (dice.oneIn(4)) {
            scan.setLimit(1 + dice.below(3));
        }
        if (dice.oneIn(4)) {
            scan.setCaching(1 + dice.below(2));
        }
        // With both a limit and a batch, HBase can end a scan within its last row.
        if (dice.oneIn(5) && !scan.hasFilter() && scan.getLimit() < 0) {
            scan.setBatch(1 + dice.below(3));
        }
        int size = 1 + dice.below(300);
        if (dice.oneIn(2) && history.areSizesExact && !scan.hasFilter()) {
            // With both a limit and partial results, HBase can return fewer rows than the limit.
            scan.setMaxResultSize(size)
                    .setAllowPartialResults(dice.oneIn(2) && scan.getLimit() < 0);
        }
        String request =
                "scan%s%s %s%s..%s%s limit %d caching %d batch %d size %d%s%s"
                        .formatted(
                                scan.isRaw() ? " raw" : "",
                                scan.isReversed() ? " reverse" : "",
                                scan.includeStartRow() ? "[" : "(",
                                Checks.text(scan.getStartRow()),
                                Checks.text(scan.getStopRow()),
                                scan.includeStopRow() ? "]" : ")",
                                scan.getLimit(),
                                scan.getCaching(),
                                scan.getBatch(),
                                scan.getMaxResultSize(),
                                scan.getAllowPartialResults() ? " partial" : "",
                                text);
        history.step(request, () -> run(scan));
    }

    private List<Object> run(Scan scan) throws IOException {
        List<Object> results = new ArrayList<>();
        try (ResultScanner scanner = history.table.getScanner(scan)) {
            for (Result result = scanner.next(); result != null; result = scanner.next()) {
                results.add(result);
            }
            if (scan.isScanMetricsEnabled() && areCountsComparable(scan)) {
                ScanMetrics metrics = scanner.getScanMetrics();
                results.add(
                        "scanned "
                                + metrics.countOfRowsScanned
                                + " filtered "
                                + metrics.countOfRowsFiltered);
            }
        }
        return results;
    }

    /**
     * HBase's counts depend on how it has got to a row. It leaves out whole files and memstores by
     * their timestamps, and counts the keys that it makes up for files. It also counts the rest of
     * a row that it has cut as a filtered row, if none of that rest is visible.
     */
    private boolean areCountsComparable(Scan scan) {
        return history.areSizesExact
                && scan.getTimeRange().isAllTime()
                && scan.getColumnFamilyTimeRange().isEmpty()
                && scan.getBatch() < 0
                && scan.getMaxResultSize() < 0;
    }

    private static boolean namesColumns(Scan scan) {
        return scan.getFamilyMap().values().stream().anyMatch(Objects::nonNull);
    }
}
