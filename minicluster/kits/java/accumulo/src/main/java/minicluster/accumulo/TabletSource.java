package minicluster.accumulo;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.accumulo.core.data.ByteSequence;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Range;
import org.apache.accumulo.core.data.Value;
import org.apache.accumulo.core.iterators.IteratorEnvironment;
import org.apache.accumulo.core.iterators.SortedKeyValueIterator;

/**
 * The bottom of a stack: the entries of the job's tablet, fetched from its server. Each fetch says
 * in full where it starts, so a copy needs nothing from the server. Fetches grow from a seek on, so
 * that neither a skipping iterator nor a long scan wastes much.
 */
final class TabletSource implements SortedKeyValueIterator<Key, Value> {
    private static final int FIRST_FETCH = 16;
    private static final int LARGEST_FETCH = 4096;
    private static final AtomicLong SEEKS = new AtomicLong();

    private final Link.Server server;
    private final Deque<Map.Entry<Key, Value>> fetched = new ArrayDeque<>();

    /** It lets the server go on from its latest read, if that was for the same seek. */
    private long seek;

    private List<ByteSequence> families;
    private boolean isInclusive;

    /** The next fetch is of this range, after so many entries that have its start key. */
    private Range rest;

    private long ties;
    private int fetchSize;
    private boolean hasMore;

    TabletSource(Link.Server server) {
        this.server = server;
    }

    @Override
    public void init(
            SortedKeyValueIterator<Key, Value> source,
            Map<String, String> options,
            IteratorEnvironment environment) {
        throw new UnsupportedOperationException("a tablet's entries have no source");
    }

    @Override
    public void seek(Range range, Collection<ByteSequence> families, boolean isInclusive)
            throws IOException {
        this.families = List.copyOf(families);
        this.isInclusive = isInclusive;
        seek = SEEKS.incrementAndGet();
        rest = range;
        ties = 0;
        fetchSize = FIRST_FETCH;
        fetched.clear();
        fetch();
    }

    @Override
    public boolean hasTop() {
        if (rest == null) {
            throw new IllegalStateException("never been seeked");
        }
        return !fetched.isEmpty();
    }

    @Override
    public Key getTopKey() {
        return hasTop() ? fetched.getFirst().getKey() : null;
    }

    @Override
    public Value getTopValue() {
        return hasTop() ? fetched.getFirst().getValue() : null;
    }

    @Override
    public void next() throws IOException {
        if (!hasTop()) {
            throw new IllegalStateException("Called next() when there is no top");
        }
        fetched.removeFirst();
        if (fetched.isEmpty() && hasMore) {
            fetchSize = Math.min(4 * fetchSize, LARGEST_FETCH);
            fetch();
        }
    }

    @Override
    public SortedKeyValueIterator<Key, Value> deepCopy(IteratorEnvironment environment) {
        return new TabletSource(server);
    }

    private void fetch() throws IOException {
        Outgoing read = new Outgoing(Outgoing.Kind.READ).number(seek).range(rest);
        read.list(families, Outgoing::bytes).flag(isInclusive).number(ties).count(fetchSize);
        Incoming answer = server.ask(read);
        fetched.addAll(answer.list(Incoming::entry));
        hasMore = answer.flag();
        if (hasMore) {
            Key last = new Key(fetched.getLast().getKey());
            long earlier = last.equals(rest.getStartKey()) ? ties : 0;
            ties = earlier + fetched.stream().filter(it -> it.getKey().equals(last)).count();
            rest = new Range(last, true, rest.getEndKey(), rest.isEndKeyInclusive());
        }
    }
}
