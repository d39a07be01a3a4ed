package org.apache.hadoop.hbase;

import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;

/** Polls until a condition holds. */
public final class Waiter {
    /** A system property or configuration key with a factor for all timeouts. */
    public static final String HBASE_TEST_WAIT_FOR_RATIO = "hbase.test.wait.for.ratio";

    static final long INTERVAL_MS = 10;

    private Waiter() {}

    /** A condition. */
    public interface Predicate<E extends Exception> {
        boolean evaluate() throws E;
    }

    /** A condition that can say why it does not hold. */
    public interface ExplainingPredicate<E extends Exception> extends Predicate<E> {
        String explainFailure() throws E;
    }

    public static float getWaitForRatio(Configuration conf) {
        String ratio = System.getProperty(HBASE_TEST_WAIT_FOR_RATIO);
        return ratio != null
                ? Float.parseFloat(ratio)
                : conf.getFloat(HBASE_TEST_WAIT_FOR_RATIO, 1);
    }

    public static void sleep(Configuration conf, long millis) {
        try {
            Thread.sleep((long) (millis * getWaitForRatio(conf)));
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    public static <E extends Exception> long waitFor(
            Configuration conf, long timeout, Predicate<E> predicate) {
        return waitFor(conf, timeout, INTERVAL_MS, predicate);
    }

    public static <E extends Exception> long waitFor(
            Configuration conf, long timeout, long interval, Predicate<E> predicate) {
        return waitFor(conf, timeout, interval, true, predicate);
    }

    /**
     * Returns how many milliseconds it has waited. On a timeout it throws an {@link
     * AssertionError}, or else returns -1. An interrupt ends the wait.
     */
    public static <E extends Exception> long waitFor(
            Configuration conf,
            long timeout,
            long interval,
            boolean failIfTimeout,
            Predicate<E> predicate) {
        long start = System.nanoTime();
        long limit = (long) (timeout * (double) getWaitForRatio(conf));
        try {
            while (!predicate.evaluate()) {
                long left = limit - millisSince(start);
                if (left > 0) {
                    Thread.sleep(Math.min(interval, left));
                } else if (failIfTimeout) {
                    throw new AssertionError(
                            "the condition did not hold within "
                                    + limit
                                    + " ms."
                                    + getExplanation(predicate));
                } else {
                    return -1;
                }
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        } catch (Exception failure) {
            throw new RuntimeException(failure);
        }
        return millisSince(start);
    }

    /** What an explaining predicate has to say, after a space. */
    public static String getExplanation(Predicate<?> predicate) {
        try {
            return predicate instanceof ExplainingPredicate
                    ? " " + ((ExplainingPredicate<?>) predicate).explainFailure()
                    : "";
        } catch (Exception failure) {
            return " " + failure;
        }
    }

    private static long millisSince(long nanos) {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - nanos);
    }
}
