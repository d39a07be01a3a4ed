import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;

/**
 * Fills a table at random, and reads it through random filter trees. Prints one line for each read, which
 * depends only on the seed and on the server's answer. The arguments are the seed and the number of reads.
 */
final class FiltersTranscript extends Checks {
    private final Random random;
    private final boolean isSplit;
    private final boolean isFlushed;
    private Table table;

    private FiltersTranscript(long seed) {
        random = new Random(seed);
        isSplit = (seed & 1) != 0;
        isFlushed = (seed & 2) != 0;
    }

    public static void main(String[] arguments) throws IOException {
        FiltersTranscript transcript = new FiltersTranscript(Long.parseLong(arguments[0]));
        transcript.connect();
        try {
            transcript.fill();
            for (int left = Integer.parseInt(arguments[1]); left > 0; left--) {
                System.out.println(transcript.read());
            }
        } finally {
            transcript.disconnect();
        }
    }

    /** A filter that fails in HBase is taken for a passing fault, and would be tried for long. */
    @Override
    Configuration configuration() {
        Configuration conf = super.configuration();
        conf.setInt("hbase.client.retries.number", 2);
        return conf;
    }

    private <T> T pick(List<T> choices) {
        return FiltersTrees.pick(random, choices);
    }

    private boolean oneIn(int chances) {
        return random.nextInt(chances) == 0;
    }

    private void fill() throws IOException {
        var descriptor = describe();
        for (String name : FiltersTrees.FAMILIES) {
            descriptor.setColumnFamily(family(bytes(name)).setMaxVersions(4).build());
        }
        table = isSplit ? createTable(descriptor.build(), "dd") : createTable(descriptor.build());
        for (int row = 0; row < 20; row++) {
            // Few families each, so that the stores have different rows.
            List<String> families = List.of(pick(FiltersTrees.FAMILIES), pick(FiltersTrees.FAMILIES));
            Put put = new Put(bytes(FiltersTrees.rowKey(random)));
            for (int left = 1 + random.nextInt(12); left > 0; left--) {
                byte[] qualifier = bytes(pick(FiltersTrees.QUALIFIERS));
                byte[] value = bytes(pick(FiltersTrees.VALUES));
                // Whether HBase steps over the older versions of an empty qualifier depends on its files.
                int timestamp = qualifier.length == 0 ? 2 : 1 + random.nextInt(4);
                put.addColumn(bytes(pick(families)), qualifier, timestamp, value);
            }
            table.put(put);
        }
        if (isFlushed) {
            admin.flush(table.getName());
        }
    }

    private String read() throws IOException {
        boolean isGet = oneIn(5);
        boolean isReversed = !isGet && oneIn(3);
        FiltersTrees.Tree tree = FiltersTrees.next(random, isReversed);
        Scan scan = new Scan().setFilter(tree.filter()).readVersions(pick(List.of(1, 2, 9)));
        if (isReversed) {
            scan.setReversed(true).setLoadColumnFamiliesOnDemand(false);
        }
        if (isGet || oneIn(4)) {
            scan.withStartRow(bytes(FiltersTrees.rowKey(random)));
        }
        // In HBase, these two can be stopped at a row that has none of the cells asked for.
        if (oneIn(3) && !tree.text().matches(".*(WhileMatch|ColumnCountGet).*")) {
            narrow(scan);
        }
        String columns = scan.getFamilyMap().entrySet().stream()
                .map(family -> text(family.getKey())
                        + (family.getValue() == null ? "" : family.getValue().stream().map(Checks::text).toList()))
                .collect(Collectors.joining(","));
        String request = "%s from '%s' columns '%s' times %d-%d versions %d %s".formatted(
                isGet ? "get" : isReversed ? "reverse" : "scan", text(scan.getStartRow()), columns,
                scan.getTimeRange().getMin(), Math.min(scan.getTimeRange().getMax(), 9), scan.getMaxVersions(),
                tree.text());
        return request + "=> " + answer(scan, isGet);
    }

    private void narrow(Scan scan) throws IOException {
        // Asked for columns of a file, HBase makes up keys, on which a PrefixFilter fails.
        switch (random.nextInt(isFlushed ? 2 : 3)) {
            case 0 -> scan.addFamily(bytes(pick(FiltersTrees.FAMILIES))).addFamily(bytes(pick(FiltersTrees.FAMILIES)));
            case 1 -> scan.setTimeRange(1 + random.nextInt(2), 3 + random.nextInt(2));
            default -> {
                for (int left = 6; left > 0; left--) {
                    scan.addColumn(bytes(pick(FiltersTrees.FAMILIES)), bytes(pick(FiltersTrees.QUALIFIERS)));
                }
            }
        }
    }

    private String answer(Scan scan, boolean isGet) {
        try {
            List<Result> results = isGet ? List.of(table.get(asGet(scan))) : results(table, scan);
            return results.stream()
                    .map(row -> text(row.getRow()) + " " + versions(row))
                    .collect(Collectors.joining("; "));
        } catch (IOException failure) {
            return failure.toString().contains("NullPointerException")
                    ? "NullPointerException"
                    : failure.toString().lines().findFirst().orElseThrow();
        }
    }

    private static Get asGet(Scan scan) throws IOException {
        Get get = new Get(scan.getStartRow()).setFilter(scan.getFilter()).readVersions(scan.getMaxVersions());
        get.getFamilyMap().putAll(scan.getFamilyMap());
        return get.setTimeRange(scan.getTimeRange().getMin(), scan.getTimeRange().getMax());
    }
}
