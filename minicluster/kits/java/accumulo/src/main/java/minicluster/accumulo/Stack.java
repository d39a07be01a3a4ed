package minicluster.accumulo;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.accumulo.core.data.ArrayByteSequence;
import org.apache.accumulo.core.data.ByteSequence;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Range;
import org.apache.accumulo.core.data.Value;
import org.apache.accumulo.core.iterators.SortedKeyValueIterator;
import org.apache.accumulo.core.iterators.YieldCallback;

/** The iterators of one job, driven with the calls that a tablet server makes, in its order. */
final class Stack {
    private final Link.Server server;
    private final Classes classes;
    private final Environment environment;

    /** Each class with its options, from the bottom up. */
    private final List<Map.Entry<String, Map<String, String>>> settings;

    private final YieldCallback<Key> yielding = new YieldCallback<>();
    private SortedKeyValueIterator<Key, Value> top;
    private Range range;

    /** It loads no class yet, because this request gets no reply that could report a failure. */
    Stack(Incoming open, Link.Server server, Classes classes) {
        this.server = server;
        this.classes = classes;
        environment = new Environment(open, new Plugins(server, classes));
        settings = open.list(it -> Map.entry(it.string(), it.properties()));
    }

    boolean isScan() {
        return environment.isScan();
    }

    Outgoing seek(Incoming request) throws IOException, ReflectiveOperationException {
        range = request.range();
        Set<ByteSequence> families =
                new HashSet<>(request.list(it -> new ArrayByteSequence(it.bytes())));
        boolean isInclusive = request.flag();
        Batch batch = new Batch(request);
        if (top == null) {
            top = build();
            if (batch.mayYield) {
                top.enableYielding(yielding);
            }
        }
        top.seek(range, families, isInclusive);
        return fill(batch);
    }

    Outgoing next(Incoming request) throws IOException {
        Batch batch = new Batch(request);
        top.next();
        return fill(batch);
    }

    private SortedKeyValueIterator<Key, Value> build()
            throws IOException, ReflectiveOperationException {
        SortedKeyValueIterator<Key, Value> source = new TabletSource(server);
        for (Map.Entry<String, Map<String, String>> setting : settings) {
            @SuppressWarnings("unchecked")
            SortedKeyValueIterator<Key, Value> iterator =
                    classes.instantiate(setting.getKey(), SortedKeyValueIterator.class);
            iterator.init(source, setting.getValue(), environment);
            source = iterator;
        }
        return source;
    }

    private Outgoing fill(Batch batch) throws IOException {
        while (top.hasTop()) {
            if (yielding.hasYielded()) {
                throw new IOException("an iterator has yielded, and still has a top entry");
            }
            batch.add(top.getTopKey(), top.getTopValue());
            if (batch.isFull()) {
                break;
            }
            top.next();
        }
        if (!yielding.hasYielded()) {
            return batch.reply();
        }
        Key position = yielding.getPositionAndReset();
        if (!range.contains(position) || !batch.endsBefore(position)) {
            throw new IOException(
                    "an iterator has yielded at "
                            + position
                            + ", which is not ahead of it in "
                            + range);
        }
        return batch.replyYielding(position);
    }
}
