package minicluster.accumulo;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import minicluster.testkit.Breakpoint;
import minicluster.testkit.Call;
import minicluster.testkit.Node;
import minicluster.testkit.Step;
import minicluster.testkit.Trap;
import org.apache.accumulo.core.client.Accumulo;
import org.apache.accumulo.core.client.BatchScanner;
import org.apache.accumulo.core.client.BatchWriter;
import org.apache.accumulo.core.client.ConditionalWriter;
import org.apache.accumulo.core.client.Scanner;
import org.apache.accumulo.core.client.ScannerBase.ConsistencyLevel;
import org.apache.accumulo.core.client.admin.NewTableConfiguration;
import org.apache.accumulo.core.client.admin.TimeType;
import org.apache.accumulo.core.client.rfile.RFile;
import org.apache.accumulo.core.client.rfile.RFileWriter;
import org.apache.accumulo.core.data.Condition;
import org.apache.accumulo.core.data.ConditionalMutation;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Mutation;
import org.apache.accumulo.core.data.Range;
import org.apache.accumulo.core.data.Value;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Accumulo's own client, through faults. */
class FaultsTest extends ClusterTest {
    /** Successive numbers fall in different tablets. */
    private static String row(int number) {
        return number % 10 + "-" + number;
    }

    @Test
    void nothingAcknowledgedIsLostThroughAKillAZombieASplitAndAFailover() throws Exception {
        tables.create(TABLE, new NewTableConfiguration().withSplits(points("3", "6")));
        AtomicInteger acknowledged = new AtomicInteger();
        AtomicInteger checked = new AtomicInteger();
        AtomicBoolean isOver = new AtomicBoolean();
        Future<?> writing =
                inBackground(
                        () -> {
                            try (BatchWriter writer = client.createBatchWriter(TABLE)) {
                                for (int next = 0; !isOver.get(); acknowledged.set(next)) {
                                    for (int end = next + 10; next < end; next++) {
                                        writer.addMutation(
                                                new Mutation(row(next))
                                                        .at()
                                                        .family("f")
                                                        .qualifier("q")
                                                        .put("" + next));
                                    }
                                    writer.flush();
                                }
                            }
                            return null;
                        });
        Future<?> scanning =
                inBackground(
                        () -> {
                            while (!isOver.get()) {
                                int count = acknowledged.get();
                                assertHasFirst(count);
                                checked.set(count);
                            }
                            return null;
                        });
        List<Callable<?>> troubles =
                List.of(
                        () -> {
                            faults.serverFor(TABLE, "0").kill();
                            return faults.addTabletServer();
                        },
                        () -> {
                            faults.serverFor(TABLE, "5").makeZombie();
                            return faults.addTabletServer();
                        },
                        () -> {
                            tables.addSplits(TABLE, points("1", "8"));
                            return null;
                        },
                        () -> {
                            faults.activeManager().kill();
                            faults.metadataServer().kill();
                            return faults.activeManager();
                        });
        for (Callable<?> trouble : troubles) {
            trouble.call();
            int goal = acknowledged.get() + 100;
            while (checked.get() < goal && !writing.isDone() && !scanning.isDone()) {
                Thread.sleep(5);
            }
        }
        isOver.set(true);
        writing.get();
        scanning.get();
        assertHasFirst(acknowledged.get());
        assertEquals(acknowledged.get(), scan().size());
        assertEquals(points("1", "3", "6", "8"), new TreeSet<>(tables.listSplits(TABLE)));
    }

    /** Both kinds of scanner return each of these rows, and no row twice. */
    private void assertHasFirst(int count) throws Exception {
        Scanner scanner = client.createScanner(TABLE);
        scanner.setBatchSize(50);
        BatchScanner batchScanner = client.createBatchScanner(TABLE);
        batchScanner.setRanges(List.of(new Range()));
        for (List<String> found : List.of(read(scanner), read(batchScanner))) {
            Set<String> distinct = Set.copyOf(found);
            assertEquals(found.size(), distinct.size());
            IntStream.range(0, count)
                    .forEach(it -> assertTrue(distinct.contains(row(it) + "=" + it), row(it)));
        }
    }

    @ParameterizedTest
    @EnumSource(
            names = {
                "CHECK_FILES",
                "CHOOSE_TIME",
                "COPY_FILES",
                "LOAD_FILES",
                "REFRESH_TABLETS",
                "REMOVE_MARKERS"
            })
    void aBulkImportLoadsEachCellOnceThoughItsManagerIsKilledAfter(Step step) throws Exception {
        // Without the versioning iterator, a second copy would show.
        tables.create(
                TABLE,
                new NewTableConfiguration().withoutDefaultIterators().withSplits(points("3", "6")));
        File input = new File(directory, "input");
        List<String> expected = new ArrayList<>();
        try (RFileWriter file = RFile.newWriter().to(input + "/cells.rf").build()) {
            for (int number = 0; number < 10; number++) {
                file.append(new Key(row(number), "f", "q", 7), new Value("" + number));
                expected.add(row(number) + "=" + number);
            }
        }
        Future<?> loading;
        try (Trap between = faults.at(Breakpoint.afterStep(step)).hold()) {
            loading =
                    inBackground(
                            () -> {
                                tables.importDirectory(input.toString())
                                        .to(TABLE)
                                        .tableTime(true)
                                        .load();
                                return null;
                            });
            Node manager = between.reached();
            manager.kill();
            assertNotEquals(manager, faults.activeManager());
        }
        loading.get();
        assertEquals(expected, scan());
        assertEquals(List.of(), List.of(input.list()));
    }

    @Test
    void aTableIsCreatedOnceThoughTheReplyIsLostWithItsManager() throws Exception {
        Future<?> creating;
        try (Trap reply = faults.intercept(Call.ADMIN).holdReply()) {
            creating =
                    inBackground(
                            () -> {
                                tables.create(TABLE);
                                return null;
                            });
            reply.reached();
            faults.activeManager().kill();
        }
        creating.get();
        put("a", "1");
        assertEquals(List.of("a=1"), scan());
    }

    @Test
    void aConditionalWriteIsUnknownIfItsServerDiesBeforeTheReply() throws Exception {
        tables.create(TABLE);
        ConditionalMutation mutation = new ConditionalMutation("a", new Condition("f", "q"));
        mutation.put("f", "q", "mine");
        try (Trap synced = faults.at(Breakpoint.AFTER_LOG_SYNC).table(TABLE).kill();
                ConditionalWriter writer = client.createConditionalWriter(TABLE)) {
            assertEquals(ConditionalWriter.Status.UNKNOWN, writer.write(mutation).getStatus());
            assertEquals(1, synced.hits());
        }
        assertEquals(List.of("a=mine"), scan());
    }

    @Test
    void aClientWithAShortTimeoutGetsPastAPausedServer() throws Exception {
        Properties properties = accumulo.getClientProperties();
        properties.setProperty("general.rpc.timeout", "1s");
        client.close();
        client = Accumulo.newClient().from(properties).build();
        client.tableOperations().create(TABLE);
        put("a", "1");
        faults.serverFor(TABLE, "a").pause();
        put("b", "2");
        assertEquals(List.of("a=1", "b=2"), scan());
    }

    @Test
    void aTrapTakesTheAdministrationOfOneTable() throws Exception {
        tables.create(TABLE);
        tables.create("other");
        try (Trap ours = faults.intercept(Call.ADMIN).table(TABLE).always().observe()) {
            for (String table : List.of(TABLE, "other")) {
                tables.setProperty(table, "table.custom.a", "b");
                tables.flush(table, null, null, true);
                tables.merge(table, null, null);
                tables.offline(table);
            }
            assertEquals(4, ours.hits());
        }
    }

    @Test
    void aFlushOutlastsAFailureOfTheDisk() throws Exception {
        tables.create(TABLE);
        put("a", "1");
        try (Trap failure = faults.at(Breakpoint.BEFORE_FLUSH_WRITE).table(TABLE).fail()) {
            tables.flush(TABLE, null, null, true);
            assertEquals(1, failure.hits());
        }
    }

    @Test
    void logicalTimeGoesOnAfterARecovery() throws Exception {
        tables.create(TABLE, new NewTableConfiguration().setTimeType(TimeType.LOGICAL));
        put("a", "1");
        tables.flush(TABLE, null, null, true);
        put("b", "2");
        faults.serverFor(TABLE, "a").kill();
        put("c", "3");
        try (Scanner scanner = client.createScanner(TABLE)) {
            assertEquals(
                    List.of(1L, 2L, 3L),
                    scanner.stream()
                            .map(it -> it.getKey().getTimestamp())
                            .collect(Collectors.toList()));
        }
    }

    @Test
    void anEventualScanGoesToAScanServerAndSeesOnlyFiles() throws Exception {
        tables.create(TABLE);
        put("a", "flushed");
        tables.flush(TABLE, null, null, true);
        put("b", "in memory");
        try (Trap asked = faults.intercept(Call.SCAN).on(faults.node("sserver-0")).observe()) {
            Scanner scanner = client.createScanner(TABLE);
            scanner.setConsistencyLevel(ConsistencyLevel.EVENTUAL);
            assertEquals(List.of("a=flushed"), read(scanner));
            assertEquals(1, asked.hits());
        }
    }
}
