package minicluster.testkit;

import com.google.gson.JsonObject;
import java.time.Duration;

/**
 * A fault that waits for a <em>pass</em>: a node that reaches a breakpoint, a request, or a call to
 * the filesystem. Each pass that it takes is a <em>hit</em>. Closing it lets go of what it holds.
 */
public final class Trap implements AutoCloseable {
    private final Control control;
    private final long id;
    private final String description;

    Trap(Control control, JsonObject status) {
        this.control = control;
        id = status.get("trap").getAsLong();
        description = status.get("description").getAsString();
    }

    /** Waits for the first hit, and returns its node. For a request, that is the caller. */
    public Node reached() {
        return control.find("await-trap", "trap", id);
    }

    /** Waits until it has this many hits, for at most the timeout. */
    public void awaitHits(int hits, Duration timeout) {
        control.send("await-trap", "trap", id, "hits", hits, "timeout_ms", timeout);
    }

    /** How many hits it has had. */
    public int hits() {
        return status().get("hits").getAsInt();
    }

    /** Whether it holds nothing, and will take no more passes. */
    public boolean isUsedUp() {
        return status().get("is_used_up").getAsBoolean();
    }

    /** Lets go of what it holds now. If it has passes left to take, it stays armed. */
    public void release() {
        control.send("release-trap", "trap", id);
    }

    /** Releases and removes it, unless it has been removed already. */
    @Override
    public void close() {
        try {
            control.send("remove-trap", "trap", id);
        } catch (MiniClusterException failure) {
            if (!failure.kind().equals("InvalidInput")) {
                throw failure;
            }
        }
    }

    @Override
    public String toString() {
        return description;
    }

    private JsonObject status() {
        return control.send("await-trap", "trap", id, "hits", 0);
    }
}
