package minicluster.accumulo;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.accumulo.core.data.ByteSequence;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Range;
import org.apache.accumulo.core.data.Value;
import org.apache.hadoop.io.Text;

/** A message to the server. It starts with its length. */
final class Outgoing {
    /** They are numbered from 1. */
    enum Kind {
        DONE,
        FAILED,
        READ,
        DESCRIBE
    }

    private ByteBuffer buffer = ByteBuffer.allocate(256).putInt(0);

    Outgoing(Kind kind) {
        code(kind.ordinal() + 1);
    }

    void write(OutputStream output) throws IOException {
        buffer.putInt(0, buffer.position() - Integer.BYTES);
        output.write(buffer.array(), 0, buffer.position());
    }

    Outgoing code(int code) {
        room(1).put((byte) code);
        return this;
    }

    Outgoing flag(boolean flag) {
        return code(flag ? 1 : 0);
    }

    Outgoing count(int count) {
        room(Integer.BYTES).putInt(count);
        return this;
    }

    Outgoing number(long number) {
        room(Long.BYTES).putLong(number);
        return this;
    }

    Outgoing bytes(byte[] bytes) {
        count(bytes.length).room(bytes.length).put(bytes);
        return this;
    }

    Outgoing bytes(ByteSequence bytes) {
        return bytes(bytes.toArray());
    }

    Outgoing string(String text) {
        return bytes(text.getBytes(UTF_8));
    }

    <T> Outgoing list(Collection<T> elements, BiConsumer<Outgoing, T> write) {
        count(elements.size());
        elements.forEach(element -> write.accept(this, element));
        return this;
    }

    /** It may be null. */
    Outgoing row(Text row) {
        return row == null ? flag(false) : flag(true).bytes(row.copyBytes());
    }

    Outgoing key(Key key) {
        bytes(key.getRowData()).bytes(key.getColumnFamilyData());
        bytes(key.getColumnQualifierData()).bytes(key.getColumnVisibilityData());
        return number(key.getTimestamp()).flag(key.isDeleted());
    }

    Outgoing entry(Map.Entry<Key, Value> entry) {
        return key(entry.getKey()).bytes(entry.getValue().get());
    }

    Outgoing range(Range range) {
        bound(range.getStartKey(), range.isStartKeyInclusive());
        return bound(range.getEndKey(), range.isEndKeyInclusive());
    }

    private Outgoing bound(Key key, boolean isInclusive) {
        return (key == null ? flag(false) : flag(true).key(key)).flag(isInclusive);
    }

    private ByteBuffer room(int bytes) {
        if (buffer.remaining() < bytes) {
            buffer = ByteBuffer.allocate(2 * buffer.position() + bytes).put(buffer.flip());
        }
        return buffer;
    }
}
