import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Clients that write, count and scan in every region of a table until told to stop, and remember
 * what was acknowledged. The client's own retries are all the help that they get.
 */
final class Workload implements AutoCloseable {
    /** Each round writes under every one of these, so a round reaches every region. */
    private static final List<String> PREFIXES = List.of("a", "h", "p", "w");

    private static final String VALUE = "f:a=1 f:b=2";

    private final Table table;
    private final MeteredClient counting;
    private final Table counters;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Client> clients;
    private final Set<String> written = new ConcurrentSkipListSet<>();
    private final Map<String, Long> counted = new ConcurrentHashMap<>();
    private volatile boolean stopping;

    private interface Step {
        void take(String prefix, long round) throws Exception;
    }

    private record Client(AtomicLong rounds, Future<?> outcome) {}

    Workload(Table table) throws IOException {
        this.table = table;
        counting = new MeteredClient(table.getConfiguration());
        counters = counting.table(table.getName());
        clients =
                Stream.<Step>of(this::put, this::batch, this::count, this::scan)
                        .map(this::start)
                        .toList();
    }

    private Client start(Step step) {
        AtomicLong rounds = new AtomicLong();
        return new Client(
                rounds,
                threads.submit(
                        () -> {
                            for (; !stopping; rounds.incrementAndGet()) {
                                for (String prefix : PREFIXES) {
                                    step.take(prefix, rounds.get());
                                }
                            }
                            return null;
                        }));
    }

    private void put(String prefix, long round) throws IOException {
        String row = prefix + "-put-" + round;
        table.put(Checks.put(row, VALUE.split(" ")));
        written.add(row);
    }

    private void batch(String prefix, long round) throws IOException {
        List<String> rows = PREFIXES.stream().map(p -> p + "-batch-" + round + prefix).toList();
        table.put(rows.stream().map(row -> Checks.put(row, VALUE.split(" "))).toList());
        written.addAll(rows);
    }

    /** Each call counts once, and only an attempt whose outcome is unknown may count besides. */
    private void count(String prefix, long round) throws IOException {
        long unknownBefore = counting.unknownOutcomes();
        long value = counters.incrementColumnValue(Checks.bytes(prefix), Checks.G, Checks.Q, 1);
        long unknown = counting.unknownOutcomes() - unknownBefore;
        long step = value - counted.getOrDefault(prefix, 0L);
        assertTrue(
                1 <= step && step <= 1 + unknown,
                "counter %s went by %d, with %d unknown outcomes".formatted(prefix, step, unknown));
        counted.put(prefix, value);
    }

    /** A zombie may serve stale reads, so a scan is held only to order, and to whole rows. */
    private void scan(String prefix, long round) throws IOException {
        boolean reversed = round % 2 == 1;
        Scan scan =
                new Scan()
                        .addFamily(Checks.F)
                        .withStartRow(Checks.bytes(prefix))
                        .setReversed(reversed)
                        .setCaching(20)
                        .setLimit(200);
        String previous = null;
        for (Result result : Checks.results(table, scan)) {
            String row = Checks.text(result.getRow());
            assertEquals(VALUE, Checks.values(result), row);
            if (previous != null) {
                assertEquals(
                        reversed ? -1 : 1,
                        Integer.signum(row.compareTo(previous)),
                        row + " after " + previous);
            }
            previous = row;
        }
    }

    /** Waits until every client has done a few more rounds, or throws what stopped one. */
    void awaitProgress() throws Exception {
        for (Client client : clients) {
            long goal = client.rounds().get() + 3;
            Checks.waitUntil(
                    "client " + clients.indexOf(client) + " goes on",
                    () -> {
                        if (client.outcome().isDone()) {
                            client.outcome().get();
                        }
                        return client.rounds().get() >= goal;
                    });
        }
    }

    /** Stops the clients, and checks that {@code view} holds exactly what was acknowledged. */
    void verify(Table view) throws Exception {
        stopping = true;
        for (Client client : clients) {
            client.outcome().get();
        }
        Set<String> missing = new TreeSet<>(written);
        for (Result result : Checks.results(view, new Scan().addFamily(Checks.F))) {
            String row = Checks.text(result.getRow());
            assertTrue(missing.remove(row), row + " is repeated, or was never written");
            assertEquals(VALUE, Checks.values(result), row);
        }
        assertEquals(Set.of(), missing, "acknowledged, and lost");
        for (String prefix : PREFIXES) {
            Result counter = view.get(new Get(Checks.bytes(prefix)));
            assertEquals(counted.get(prefix), Bytes.toLong(counter.value()), "counter " + prefix);
        }
    }

    @Override
    public void close() throws IOException {
        stopping = true;
        threads.shutdownNow();
        counting.close();
    }
}
