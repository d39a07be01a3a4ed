package minicluster.testkit;

import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * A seeded schedule of faults that is being carried out. At its end the cluster is {@linkplain
 * MiniCluster#healAll healed}, which removes the test's own traps too.
 *
 * <pre>{@code
 * try (Nemesis nemesis = cluster.nemesis(7, Duration.ofSeconds(10))) {
 *     while (nemesis.isRunning()) {
 *         // work
 *     }
 * }
 * }</pre>
 */
public final class Nemesis implements AutoCloseable {
    private static final Duration TIME_TO_STOP = Duration.ofMillis(100);

    private final Control control;
    private final Events unread;
    private final List<Event> faults = new ArrayList<>();
    private final FutureTask<?> reply;

    Nemesis(Control control, long seed, Duration duration) {
        this.control = control;
        unread = Events.fromNow(control).ofKind(EventKind.FAULT_INJECTED);
        BigInteger unsigned = new BigInteger(Long.toUnsignedString(seed));
        reply =
                Child.inBackground(
                        "minicluster's nemesis",
                        () -> control.send("nemesis", "seed", unsigned, "duration_ms", duration));
    }

    /** Whether its time has yet to run out, or the cluster to be healed. */
    public boolean isRunning() {
        return !reply.isDone();
    }

    /** The faults that have struck so far. */
    public synchronized List<Event> faults() {
        faults.addAll(unread.drain());
        return new ArrayList<>(faults);
    }

    /** Stops it if it is still running, and returns when the cluster is healed. */
    @Override
    public void close() {
        // The command that starts it may still be on its way, and would outlast a single healing.
        for (boolean hasEnded = endsWithin(Duration.ZERO);
                !hasEnded;
                hasEnded = endsWithin(TIME_TO_STOP)) {
            control.send("heal-all");
        }
    }

    private boolean endsWithin(Duration time) {
        try {
            reply.get(time.toMillis(), TimeUnit.MILLISECONDS);
            return true;
        } catch (TimeoutException stillRunning) {
            return false;
        } catch (ExecutionException failure) {
            throw (RuntimeException) failure.getCause();
        } catch (InterruptedException failure) {
            throw MiniClusterException.unavailable("could not wait for the nemesis", failure);
        }
    }
}
