package minicluster.accumulo;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import minicluster.testkit.Breakpoint;
import minicluster.testkit.EventKind;
import minicluster.testkit.Events;
import minicluster.testkit.Trap;
import org.apache.accumulo.core.client.AccumuloException;
import org.apache.accumulo.core.client.ConditionalWriter;
import org.apache.accumulo.core.client.IteratorSetting;
import org.apache.accumulo.core.client.admin.CompactionConfig;
import org.apache.accumulo.core.client.admin.NewTableConfiguration;
import org.apache.accumulo.core.data.ByteSequence;
import org.apache.accumulo.core.data.Condition;
import org.apache.accumulo.core.data.ConditionalMutation;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Range;
import org.apache.accumulo.core.data.Value;
import org.apache.accumulo.core.iterators.Filter;
import org.apache.accumulo.core.iterators.IteratorUtil.IteratorScope;
import org.apache.accumulo.core.iterators.WrappingIterator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Iterators that fail, hang or loop, and faults that strike while they run. */
public class IteratorsTest extends ClusterTest {
    private static final AtomicInteger RUNS = new AtomicInteger();
    private static final CountDownLatch ENTERED = new CountDownLatch(1);
    private static final CountDownLatch INTERRUPTED = new CountDownLatch(1);

    public static final class Marking extends WrappingIterator {
        @Override
        public Value getTopValue() {
            return new Value(super.getTopValue() + "!");
        }
    }

    public static final class Hanging extends Filter {
        @Override
        public boolean accept(Key key, Value value) {
            ENTERED.countDown();
            assertThrows(InterruptedException.class, () -> Thread.sleep(Long.MAX_VALUE));
            INTERRUPTED.countDown();
            return false;
        }
    }

    /** It takes longer than one attempt at a request may. */
    public static final class FailingLate extends Filter {
        @Override
        public boolean accept(Key key, Value value) {
            RUNS.incrementAndGet();
            try {
                Thread.sleep(1500);
            } catch (InterruptedException interruption) {
                Thread.currentThread().interrupt();
            }
            throw new IllegalStateException();
        }
    }

    public static final class Looping extends WrappingIterator {
        @Override
        public void seek(Range range, Collection<ByteSequence> families, boolean isInclusive)
                throws IOException {
            while (true) {
                super.seek(range, families, isInclusive);
            }
        }
    }

    @BeforeEach
    void fill() throws Exception {
        tables.create(TABLE, new NewTableConfiguration().withSplits(points("m")));
        put("a", "1");
        put("z", "2");
    }

    private Future<?> compactWith(Class<?> iterator) {
        IteratorSetting setting = new IteratorSetting(30, "own", iterator.getName());
        return inBackground(
                () -> {
                    tables.compact(TABLE, new CompactionConfig().setIterators(List.of(setting)));
                    return null;
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"the manager dies", "the server dies", "the tablet splits"})
    void aCompactionRunsItsIteratorsOnceThoughAfterItsLastCommit(String trouble) throws Exception {
        Future<?> compaction;
        try (Trap committed =
                faults.at(Breakpoint.AFTER_COMPACTION_COMMIT).table(TABLE).skip(1).hold()) {
            compaction = compactWith(Marking.class);
            committed.reached();
            if (trouble.contains("splits")) {
                tables.addSplits(TABLE, points("x"));
            } else {
                (trouble.contains("manager") ? faults.activeManager() : committed.reached()).kill();
            }
        }
        compaction.get();
        assertEquals(List.of("a=1!", "z=2!"), scan());
    }

    @Test
    void aCompactionThatFailsLateIsNotRunAgain() throws Exception {
        RUNS.set(0);
        assertThrows(ExecutionException.class, compactWith(FailingLate.class)::get);
        assertEquals(1, RUNS.get());
    }

    @Test
    void toCancelACompactionInterruptsItsIterator() throws Exception {
        Future<?> compaction = compactWith(Hanging.class);
        ENTERED.await();
        tables.cancelCompaction(TABLE);
        Throwable failure = assertThrows(ExecutionException.class, compaction::get).getCause();
        assertEquals("Compaction canceled", failure.getMessage());
        INTERRUPTED.await();
        assertEquals(List.of("a=1", "z=2"), scan());
    }

    @Test
    void aFlushGivesUpOnAnIteratorThatLoops() throws Exception {
        Events failures = faults.events().ofKind(EventKind.FLUSH_ITERATOR_FAILED);
        tables.attachIterator(
                TABLE, new IteratorSetting(30, Looping.class), EnumSet.of(IteratorScope.minc));
        tables.flush(TABLE, null, points("b").first(), true);
        assertEquals(1, failures.drain().size());
        tables.removeIterator(TABLE, "Looping", EnumSet.of(IteratorScope.minc));
        assertEquals(List.of("a=1", "z=2"), scan());
    }

    @Test
    void aConditionThatThrowsIsNeverBlamedOnAMutationThatHasBeenWritten() throws Exception {
        IteratorSetting missing = new IteratorSetting(30, "missing", "no.such.Iterator");
        ConditionalMutation fine = new ConditionalMutation("a", new Condition("f", "none"));
        ConditionalMutation broken =
                new ConditionalMutation("a", new Condition("f", "q").setIterators(missing));
        fine.put("f", "q", "fine");
        broken.put("f", "q", "broken");
        boolean isAccepted = false;
        int errors = 0;
        try (ConditionalWriter writer = client.createConditionalWriter(TABLE)) {
            for (var results = writer.write(List.of(fine, broken).iterator());
                    results.hasNext(); ) {
                try {
                    isAccepted |= results.next().getStatus() == ConditionalWriter.Status.ACCEPTED;
                } catch (AccumuloException failure) {
                    errors++;
                }
            }
        }
        assertEquals(isAccepted ? 1 : 2, errors);
        assertEquals(isAccepted ? "a=fine" : "a=1", scan().get(0));
    }
}
