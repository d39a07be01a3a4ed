package minicluster.testkit;

import com.google.gson.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A cursor in the cluster's log of events, for one thread. The methods that narrow it return it.
 *
 * <pre>{@code
 * Events loads = cluster.events().ofKind(EventKind.TABLET_LOADED).table("users");
 * server.kill();
 * Node successor = loads.next().node();
 * }</pre>
 */
public final class Events {
    private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);

    private final Control control;
    private long cursor;
    private List<String> kinds = Collections.emptyList();
    private Node node;
    private String table;

    private Events(Control control, long cursor) {
        this.control = control;
        this.cursor = cursor;
    }

    static Events fromNow(Control control) {
        return new Events(control, control.send("events").get("next").getAsLong());
    }

    /** Moves back over this many events, or to the oldest that the log still has. */
    Events back(int count) {
        cursor = Math.max(0, cursor - count);
        cursor += fetch(Duration.ZERO).get("missed").getAsLong();
        return this;
    }

    /** Leaves out the events of other kinds. */
    public Events ofKind(EventKind... wanted) {
        kinds = Stream.of(wanted).map(EventKind::wireName).collect(Collectors.toList());
        return this;
    }

    /** Leaves out the events of other nodes. */
    public Events on(Node wanted) {
        node = wanted;
        return this;
    }

    /**
     * Leaves out the events that are not about a tablet of this table, which need not exist yet.
     */
    public Events table(String name) {
        table = name;
        return this;
    }

    /** Waits for the next event, and throws if none comes within 30 seconds. */
    public Event next() {
        return poll(DEFAULT_TIMEOUT)
                .orElseThrow(
                        () ->
                                new MiniClusterException(
                                        "TimedOut",
                                        "waited "
                                                + DEFAULT_TIMEOUT.getSeconds()
                                                + " s for "
                                                + this));
    }

    /** Waits for the next event, for at most the timeout. */
    public Optional<Event> poll(Duration timeout) {
        Optional<Event> first = read(timeout).stream().findFirst();
        first.ifPresent(event -> cursor = event.index() + 1);
        return first;
    }

    /** Returns the events up to now, without waiting. */
    public List<Event> drain() {
        List<Event> all = new ArrayList<>();
        long end = fromNow(control).cursor;
        while (cursor < end) {
            all.addAll(read(Duration.ZERO));
        }
        return all;
    }

    @Override
    public String toString() {
        return "an event"
                + (kinds.isEmpty() ? "" : " of the kinds " + kinds)
                + (node == null ? "" : " on " + node)
                + (table == null ? "" : " about " + table);
    }

    private List<Event> read(Duration timeout) {
        JsonObject reply = fetch(timeout);
        cursor = reply.get("next").getAsLong();
        long missed = reply.get("missed").getAsLong();
        if (missed > 0) {
            throw new MiniClusterException(
                    "InvalidState",
                    missed + " events have left the log unread; raise --event-capacity");
        }
        return Arrays.asList(control.read(reply.get("events"), Event[].class));
    }

    private JsonObject fetch(Duration timeout) {
        return control.send(
                "events", "from", cursor, "kinds", kinds, "node", node, "table", table, "wait_ms",
                timeout);
    }
}
