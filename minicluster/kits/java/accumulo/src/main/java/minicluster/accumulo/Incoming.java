package minicluster.accumulo;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Range;
import org.apache.accumulo.core.data.Value;

/** A message from the server. Its fields are read in order. */
final class Incoming {
    /** They are numbered from 1. */
    enum Kind {
        OPEN,
        SEEK,
        NEXT,
        END,
        CHECK_CLASS,
        CHECK_CONSTRAINTS,
        OPEN_FILES,
        REMOVE_FILES,
        WRITE_FILE,
        ANSWER
    }

    final Kind kind;
    private final ByteBuffer fields;

    private Incoming(ByteBuffer message) {
        kind = Kind.values()[message.get() - 1];
        fields = message;
    }

    static Incoming read(DataInputStream input) throws IOException {
        byte[] message = new byte[input.readInt()];
        input.readFully(message);
        return new Incoming(ByteBuffer.wrap(message));
    }

    byte code() {
        return fields.get();
    }

    boolean flag() {
        return fields.get() != 0;
    }

    int count() {
        return fields.getInt();
    }

    long number() {
        return fields.getLong();
    }

    byte[] bytes() {
        byte[] bytes = new byte[count()];
        fields.get(bytes);
        return bytes;
    }

    String string() {
        return new String(bytes(), UTF_8);
    }

    /** Returns null for a field that is absent. */
    <T> T optional(Function<Incoming, T> read) {
        return flag() ? read.apply(this) : null;
    }

    <T> List<T> list(Function<Incoming, T> read) {
        List<T> list = new ArrayList<>();
        for (int left = count(); left > 0; left--) {
            list.add(read.apply(this));
        }
        return list;
    }

    Map<String, String> properties() {
        Map<String, String> properties = new HashMap<>();
        for (int left = count(); left > 0; left--) {
            properties.put(string(), string());
        }
        return properties;
    }

    Key key() {
        return new Key(bytes(), bytes(), bytes(), bytes(), number(), flag(), /* copy= */ false);
    }

    Map.Entry<Key, Value> entry() {
        return Map.entry(key(), new Value(bytes(), /* copy= */ false));
    }

    Range range() {
        return new Range(optional(Incoming::key), flag(), optional(Incoming::key), flag());
    }
}
