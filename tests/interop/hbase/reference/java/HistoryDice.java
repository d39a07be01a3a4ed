import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.filter.BinaryComparator;
import org.apache.hadoop.hbase.filter.ColumnPrefixFilter;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FirstKeyOnlyFilter;
import org.apache.hadoop.hbase.filter.InclusiveStopFilter;
import org.apache.hadoop.hbase.filter.PrefixFilter;
import org.apache.hadoop.hbase.filter.RowFilter;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.apache.hadoop.hbase.filter.ValueFilter;
import org.apache.hadoop.hbase.io.TimeRange;
import org.apache.hadoop.hbase.util.Bytes;

import java.util.List;
import java.util.Random;

/**
 * A history's random choices. There are few of each thing, so that steps meet each other's cells.
 */
final class HistoryDice {
    static final List<String> ROWS = List.of("a", "b", "c", "d", "e");
    static final long MINUTE = 60_000;

    /**
     * A family's time to live, if it has one. It lies between the old timestamps and the recent
     * ones.
     */
    static final int TTL_SECONDS = 3 * 3600;

    private final Random random;
    private final long start = System.currentTimeMillis();
    private final long old = start - 300 * MINUTE;
    private final long recent = start - 60 * MINUTE;
    private final long future = start + 300 * MINUTE;

    HistoryDice(long seed) {
        // Nearby seeds would begin with nearly the same numbers.
        random = new Random(new Random(seed).nextLong() * 0x9e3779b97f4a7c15L);
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    boolean oneIn(int chances) {
        return below(chances) == 0;
    }

    <T> T pick(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    byte[] row() {
        return Checks.bytes(ROWS.get(Math.min(below(ROWS.size()), below(ROWS.size() + 2))));
    }

    /** A table has {@code h} only at times. */
    byte[] family() {
        return Checks.bytes(oneIn(25) ? "h" : oneIn(3) ? "g" : "f");
    }

    byte[] qualifier() {
        return Checks.bytes(pick(List.of("p", "p", "q", "n")));
    }

    /** The column {@code n} mostly holds counters. */
    byte[] value(byte[] qualifier) {
        if (qualifier[0] == 'n' && !oneIn(12)) {
            return Bytes.toBytes((long) below(4));
        }
        return Checks.bytes(
                oneIn(60)
                        ? "x".repeat(pick(List.of(2000, 2000, 4000)))
                        : pick(List.of("", "u", "v", "w", "longer-value")));
    }

    long chosenTime() {
        return pick(List.of(old, old, recent, recent, recent, recent, future)) + 1 + below(3);
    }

    /**
     * A tombstone in the future would hide all that the rest of the history writes, so it is rare.
     */
    long deleteTime() {
        long time = time();
        return time >= future && !oneIn(8) ? time() : time;
    }

    /** A chosen time, or the server's. */
    long time() {
        return oneIn(2) ? HConstants.LATEST_TIMESTAMP : chosenTime();
    }

    /**
     * One that expires all but the newest cells, one that expires the old, and one that expires
     * none.
     */
    long cellTtl() {
        return pick(List.of(50 * MINUTE, 200 * MINUTE, 900 * MINUTE));
    }

    TimeRange range() {
        long from = oneIn(2) ? 0 : chosenTime();
        long to = oneIn(5) ? HConstants.LATEST_TIMESTAMP : chosenTime();
        return TimeRange.between(Math.min(from, to), Math.max(from, to));
    }

    /** Returns null for a time that a server has assigned. */
    String nameOf(long timestamp) {
        if (timestamp == HConstants.LATEST_TIMESTAMP) {
            return "now";
        } else if (timestamp >= future) {
            return "future" + (timestamp - future);
        } else if (timestamp >= start) {
            return null;
        }
        return timestamp >= recent
                ? "recent" + (timestamp - recent)
                : timestamp >= old ? "old" + (timestamp - old) : "0";
    }

    String show(TimeRange range) {
        return nameOf(range.getMin()) + ".." + nameOf(range.getMax());
    }

    /** Filters have a differential test of their own. These few meet tombstones and counts. */
    Filter filter() {
        byte[] qualifier = qualifier();
        return switch (below(7)) {
            case 0 -> new PrefixFilter(row());
            case 1 -> new FirstKeyOnlyFilter();
            case 2 -> new ColumnPrefixFilter(qualifier);
            case 3 ->
                    new ValueFilter(
                            CompareOperator.NOT_EQUAL, new BinaryComparator(Checks.bytes("u")));
            case 4 -> new InclusiveStopFilter(row());
            case 5 -> new RowFilter(CompareOperator.NOT_EQUAL, new BinaryComparator(row()));
            default ->
                    new SingleColumnValueFilter(
                            Checks.F, qualifier, CompareOperator.GREATER, Checks.bytes("u"));
        };
    }
}
