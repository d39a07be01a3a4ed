package minicluster.accumulo;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import minicluster.testkit.MiniCluster;
import org.apache.accumulo.core.client.Accumulo;
import org.apache.accumulo.core.client.AccumuloClient;
import org.apache.accumulo.core.client.BatchWriter;
import org.apache.accumulo.core.client.IteratorSetting;
import org.apache.accumulo.core.client.Scanner;
import org.apache.accumulo.core.client.admin.CompactionConfig;
import org.apache.accumulo.core.client.admin.NewTableConfiguration;
import org.apache.accumulo.core.client.admin.TableOperations;
import org.apache.accumulo.core.data.ByteSequence;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Mutation;
import org.apache.accumulo.core.data.Range;
import org.apache.accumulo.core.data.Value;
import org.apache.accumulo.core.iterators.Filter;
import org.apache.accumulo.core.iterators.SortedKeyValueIterator;
import org.apache.accumulo.core.iterators.WrappingIterator;
import org.apache.accumulo.core.iterators.user.SummingCombiner;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;

/** A host that is absent, dies, hangs or misbehaves costs no data. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public class IteratorHostTest {
    private static final IteratorSetting SUM =
            new IteratorSetting(10, SummingCombiner.class, Map.of("all", "true", "type", "STRING"));

    private static CountDownLatch entered;

    private MiniCluster cluster;
    private AccumuloClient client;
    private TableOperations tables;

    public static final class Hanging extends Filter {
        @Override
        public boolean accept(Key key, Value value) {
            entered.countDown();
            try {
                Thread.sleep(Long.MAX_VALUE);
            } catch (InterruptedException closed) {
                Thread.currentThread().interrupt();
            }
            return false;
        }
    }

    public static final class Backwards extends WrappingIterator {
        @Override
        public Key getTopKey() {
            return new Key(super.getTopKey().getRow().toString().equals("a") ? "z" : "a");
        }
    }

    /** It takes a copy of its source along, so no read goes on from the server's latest. */
    public static final class ReadingTwice extends WrappingIterator {
        private SortedKeyValueIterator<Key, Value> copy;

        @Override
        public void seek(Range range, Collection<ByteSequence> families, boolean isInclusive)
                throws IOException {
            super.seek(range, families, isInclusive);
            copy = getSource().deepCopy(null);
            copy.seek(range, families, isInclusive);
        }

        @Override
        public void next() throws IOException {
            super.next();
            copy.next();
            assertEquals(hasTop(), copy.hasTop());
        }
    }

    @BeforeEach
    void start() {
        entered = new CountDownLatch(1);
        cluster = MiniCluster.builder().flags("--iterator-port=0").start();
        client = Accumulo.newClient().from(cluster.accumuloProperties()).build();
        tables = client.tableOperations();
    }

    @AfterEach
    void stop() {
        client.close();
        cluster.close();
    }

    private void putOnes(String... rows) throws Exception {
        try (BatchWriter writer = client.createBatchWriter("t")) {
            for (String row : rows) {
                writer.addMutation(new Mutation(row).at().family("f").qualifier("q").put("1"));
            }
        }
    }

    private List<String> scan() throws Exception {
        return ClusterTest.read(client.createScanner("t"));
    }

    private static void assertFailsWith(String text, Executable call) {
        Throwable failure = assertThrows(Exception.class, call);
        String causes =
                Stream.iterate(failure, it -> it != null, Throwable::getCause)
                        .map(Throwable::toString)
                        .collect(Collectors.joining("\n"));
        assertTrue(causes.contains(text), causes);
    }

    @Test
    void withoutAHostOnlyTheCallsThatNeedOneFail() throws Exception {
        tables.create("t");
        putOnes("a", "a");
        tables.compact("t", null, null, true, true);
        assertEquals(List.of("a=1"), scan());

        tables.attachIterator("t", SUM);
        putOnes("a", "a");
        String needs = "SummingCombiner needs Java, and no iterator host is attached";
        assertFailsWith(needs, this::scan);
        assertFailsWith(needs, () -> tables.flush("t", null, null, true));
        assertFailsWith(needs, () -> tables.compact("t", null, null, false, true));

        // Neither a recovery nor the flush of an unload may drop what the combiner has yet to see.
        cluster.serverFor("t", "a").kill();
        cluster.settle();
        tables.offline("t", true);
        tables.online("t", true);
        IteratorHost host = IteratorHost.attach(cluster.iteratorAddress());
        try (host) {
            assertEquals(List.of("a=3"), scan());
        }
    }

    @Test
    void aHostThatHangsAndThenDiesFailsItsCompactionAndHoldsUpNoRecovery() throws Exception {
        tables.create("t");
        putOnes("a", "b");
        IteratorHost host = IteratorHost.attach(cluster.iteratorAddress());
        CompactionConfig hanging =
                new CompactionConfig()
                        .setIterators(List.of(new IteratorSetting(30, Hanging.class)));
        FutureTask<?> compaction =
                new FutureTask<>(
                        () -> {
                            tables.compact("t", hanging);
                            return null;
                        });
        new Thread(compaction).start();
        entered.await();
        putOnes("c");
        cluster.serverFor("t", "a").kill();
        assertEquals(List.of("a=1", "b=1", "c=1"), scan());

        host.close();
        assertFailsWith("Hanging", compaction::get);
        assertEquals(List.of("a=1", "b=1", "c=1"), scan());
    }

    @Test
    void aCompactionWhoseOutputIsOutOfOrderChangesNothing() throws Exception {
        tables.create("t");
        putOnes("a", "b");
        IteratorHost host = IteratorHost.attach(cluster.iteratorAddress());
        try (host) {
            CompactionConfig backwards =
                    new CompactionConfig()
                            .setIterators(List.of(new IteratorSetting(30, Backwards.class)));
            assertFailsWith("order", () -> tables.compact("t", backwards));
        }
        assertEquals(List.of("a=1", "b=1"), scan());
    }

    @Test
    void everyOneOfManyEqualKeysReachesAnIteratorOnce() throws Exception {
        tables.create("t", new NewTableConfiguration().withoutDefaultIterators());
        Mutation ties = new Mutation("a");
        for (int left = 10_000; left > 0; left--) {
            ties.put("f", "q", 5, "1");
        }
        try (BatchWriter writer = client.createBatchWriter("t")) {
            writer.addMutation(ties);
        }
        IteratorHost host = IteratorHost.attach(cluster.iteratorAddress());
        try (host) {
            Scanner scanner = client.createScanner("t");
            scanner.addScanIterator(new IteratorSetting(5, ReadingTwice.class));
            scanner.addScanIterator(SUM);
            assertEquals(List.of("a=10000"), ClusterTest.read(scanner));
        }
    }

    @Test
    void aWrongAddressIsNamed() {
        assertThrows(IllegalArgumentException.class, () -> IteratorHost.attach("nowhere"));
        String zooKeeper = cluster.zooKeeper().address();
        String failure =
                assertThrows(IOException.class, () -> IteratorHost.attach(zooKeeper)).getMessage();
        assertTrue(failure.contains(zooKeeper), failure);
    }
}
