package minicluster.accumulo;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Value;

/** The entries of one reply. It ends with the entry that reaches any of the server's limits. */
final class Batch {
    /** What a tablet server reckons an entry to take in memory, besides its bytes. */
    private static final int ENTRY_OVERHEAD = 288;

    private static final int EXHAUSTED = 0;
    private static final int FULL = 1;
    private static final int YIELDED = 2;

    final boolean mayYield;
    private final int maxEntries;
    private final int maxMemory;
    private final long deadline;
    private final List<Map.Entry<Key, Value>> entries = new ArrayList<>();
    private long memory;
    private boolean isFull;

    Batch(Incoming limits) {
        maxEntries = limits.count();
        maxMemory = limits.count();
        deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(limits.count());
        mayYield = limits.flag();
    }

    boolean isFull() {
        return isFull;
    }

    /** It takes copies, since an iterator may reuse its key and value. */
    void add(Key key, Value value) {
        entries.add(Map.entry(new Key(key), new Value(value)));
        memory += key.getSize() + value.getSize() + ENTRY_OVERHEAD;
        isFull =
                entries.size() >= maxEntries
                        || memory >= maxMemory
                        || System.nanoTime() - deadline >= 0;
    }

    boolean endsBefore(Key key) {
        return entries.isEmpty() || entries.get(entries.size() - 1).getKey().compareTo(key) < 0;
    }

    Outgoing reply() {
        return withEntries().code(isFull ? FULL : EXHAUSTED);
    }

    Outgoing replyYielding(Key position) {
        return withEntries().code(YIELDED).key(position);
    }

    private Outgoing withEntries() {
        return new Outgoing(Outgoing.Kind.DONE).list(entries, Outgoing::entry);
    }
}
