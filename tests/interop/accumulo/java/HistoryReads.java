import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.accumulo.core.client.BatchScanner;
import org.apache.accumulo.core.client.IsolatedScanner;
import org.apache.accumulo.core.client.IteratorSetting;
import org.apache.accumulo.core.client.Scanner;
import org.apache.accumulo.core.client.ScannerBase;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Range;
import org.apache.accumulo.core.data.Value;
import org.apache.accumulo.core.iterators.FirstEntryInRowIterator;
import org.apache.accumulo.core.iterators.SortedKeyIterator;
import org.apache.accumulo.core.iterators.SortedKeyValueIterator;
import org.apache.accumulo.core.iterators.user.ColumnSliceFilter;
import org.apache.accumulo.core.iterators.user.RegExFilter;
import org.apache.accumulo.core.iterators.user.RowFilter;
import org.apache.accumulo.core.iterators.user.SummingCombiner;
import org.apache.accumulo.core.iterators.user.VersioningIterator;
import org.apache.accumulo.core.iterators.user.WholeRowIterator;
import org.apache.accumulo.core.security.Authorizations;
import org.apache.hadoop.io.Text;

/** The steps of a history that read. */
public final class HistoryReads {
    /** It reads each row twice, through a copy of its source. */
    public static final class HasThree extends RowFilter {
        @Override
        public boolean acceptRow(SortedKeyValueIterator<Key, Value> row)
                throws java.io.IOException {
            while (row.hasTop() && !row.getTopValue().toString().equals("3")) {
                row.next();
            }
            return row.hasTop();
        }
    }

    private final History history;

    HistoryReads(History history) {
        this.history = history;
    }

    void everything() throws Exception {
        history.ask(
                "everything",
                () -> {
                    try (Scanner scanner = history.root.createScanner(history.table)) {
                        return scanner.stream().map(history::show).toList();
                    }
                });
    }

    void step() throws Exception {
        switch (history.random.nextInt(10)) {
            case 0 -> everything();
            case 1 -> maxRow();
            case 2, 3, 4 -> batchScan();
            default -> scan();
        }
    }

    private void scan() throws Exception {
        Authorizations labels = history.labels();
        try (Scanner plain = history.root.createScanner(history.table, labels)) {
            boolean isIsolated = history.oneIn(5);
            Scanner scanner = isIsolated ? new IsolatedScanner(plain) : plain;
            scanner.setRange(history.range());
            scanner.setBatchSize(history.pick(1, 2, 5, 1000));
            List<String> options = new ArrayList<>();
            boolean hasWholeRows = configure(scanner, options);
            String what =
                    "scan "
                            + scanner.getRange()
                            + " by "
                            + scanner.getBatchSize()
                            + " with "
                            + labels
                            + " "
                            + options;
            history.ask(
                    what + (isIsolated ? " isolated" : ""),
                    () -> show(scanner.stream(), hasWholeRows));
        }
    }

    private void batchScan() throws Exception {
        Authorizations labels = history.labels();
        try (BatchScanner scanner = history.root.createBatchScanner(history.table, labels)) {
            List<Range> ranges =
                    Stream.generate(history::range).limit(history.pick(1, 2, 4)).toList();
            scanner.setRanges(ranges);
            List<String> options = new ArrayList<>();
            boolean hasWholeRows = configure(scanner, options);
            history.ask(
                    "batch scan " + ranges + " with " + labels + " " + options,
                    () -> show(scanner.stream().sorted(Map.Entry.comparingByKey()), hasWholeRows));
        }
    }

    private void maxRow() throws Exception {
        Text[] rows = history.bounds();
        Authorizations labels = history.labels();
        history.ask(
                "the last row in " + Arrays.toString(rows) + " with " + labels,
                () ->
                        history.root
                                .tableOperations()
                                .getMaxRow(history.table, labels, rows[0], true, rows[1], true));
    }

    /** Returns whether each entry will be a whole row. */
    private boolean configure(ScannerBase scanner, List<String> options) {
        for (int left = history.pick(0, 0, 0, 1, 2); left > 0; left--) {
            String family = history.family();
            if (history.oneIn(2)) {
                scanner.fetchColumnFamily(family);
                options.add("family " + family);
            } else {
                scanner.fetchColumn(family, "p");
                options.add("column " + family + ":p");
            }
        }
        List<IteratorSetting> iterators = new ArrayList<>();
        for (int place = history.pick(0, 0, 1, 1, 2); place > 0; place--) {
            iterators.add(iterator(history.pick(15, 30) + place));
        }
        boolean hasWholeRows = history.oneIn(5);
        if (hasWholeRows) {
            iterators.add(new IteratorSetting(100, WholeRowIterator.class));
        }
        iterators.forEach(scanner::addScanIterator);
        iterators.forEach(it -> options.add(it.toString()));
        return hasWholeRows;
    }

    private IteratorSetting iterator(int priority) {
        List<IteratorSetting> choices =
                new ArrayList<>(
                        List.of(
                                setting(
                                        priority,
                                        VersioningIterator.class,
                                        Map.of("maxVersions", "1")),
                                setting(priority, SortedKeyIterator.class, Map.of()),
                                setting(
                                        priority,
                                        ColumnSliceFilter.class,
                                        Map.of("startBound", "p", "endBound", "q")),
                                setting(
                                        priority,
                                        FirstEntryInRowIterator.class,
                                        Map.of("scansBeforeSeek", "1"))));
        // Below the versioning iterator, these show the versions that a flush has dropped or not.
        if (priority > 20 || history.isWild) {
            choices.add(setting(priority, HasThree.class, Map.of()));
            choices.add(setting(priority, RegExFilter.class, Map.of("valueRegex", "[12]")));
            choices.add(
                    setting(
                            priority,
                            SummingCombiner.class,
                            Map.of("all", "true", "type", "STRING")));
        }
        return choices.get(history.random.nextInt(choices.size()));
    }

    private static IteratorSetting setting(
            int priority, Class<?> iterator, Map<String, String> options) {
        return new IteratorSetting(
                priority, "at" + priority, iterator.getName(), new TreeMap<>(options));
    }

    private List<String> show(Stream<Map.Entry<Key, Value>> entries, boolean hasWholeRows)
            throws Exception {
        List<String> shown = new ArrayList<>();
        for (Map.Entry<Key, Value> entry : entries.toList()) {
            Map<Key, Value> cells =
                    hasWholeRows
                            ? WholeRowIterator.decodeRow(entry.getKey(), entry.getValue())
                            : Map.ofEntries(entry);
            shown.add(
                    cells.entrySet().stream()
                            .map(history::show)
                            .collect(Collectors.joining(" & ")));
        }
        return shown;
    }
}
