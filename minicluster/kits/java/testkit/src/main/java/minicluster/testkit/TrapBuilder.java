package minicluster.testkit;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Says which passes a {@link Trap} takes. By default that is the next one, whatever its node and
 * table. The method that names an action arms the trap.
 *
 * @param <B> the builder's own type
 */
public abstract class TrapBuilder<B extends TrapBuilder<B>> {
    private final Control control;
    private final List<Object> fields = new ArrayList<>();

    TrapBuilder(Control control, String field, String value) {
        this.control = control;
        Collections.addAll(fields, field, value);
    }

    /** Takes only passes on this node. For a request, that is the node that is called. */
    public B on(Node node) {
        return with("on", node);
    }

    /**
     * Takes only passes that are about this table, which must exist. Without this, a trap also
     * takes the cluster's own writes to its metadata.
     */
    public B table(String name) {
        return with("table", name);
    }

    /**
     * Takes only requests that get or change this row, and only the passes of the breakpoints
     * around a log's append and sync that write it.
     */
    public B row(byte[] row) {
        return with("row", row.clone());
    }

    /** Like {@link #row(byte[])}, for a row whose key is text. */
    public B row(String row) {
        return row(row.getBytes(StandardCharsets.UTF_8));
    }

    /** Lets this many passes through first. */
    public B skip(int passes) {
        return with("skip", passes);
    }

    /** Takes this many passes. */
    public B times(int passes) {
        return with("times", passes);
    }

    /** Takes every pass, until the trap is closed. */
    public B always() {
        return with("always", true);
    }

    /** Changes nothing, and only counts the pass. Another trap can take the same pass. */
    public Trap observe() {
        return arm("observe");
    }

    @SuppressWarnings("unchecked")
    B with(String field, Object value) {
        Collections.addAll(fields, field, value);
        return (B) this;
    }

    Trap arm(String action, Object... more) {
        List<Object> all = new ArrayList<>(fields);
        Collections.addAll(all, "action", action);
        Collections.addAll(all, more);
        return new Trap(control, control.send("arm-trap", all.toArray()));
    }
}
