package minicluster.testkit;

import java.time.Duration;

/** Arms a trap for a kind of request. */
public final class CallTrapBuilder extends TrapBuilder<CallTrapBuilder> {
    CallTrapBuilder(Control control, Call call) {
        super(control, "call", call.toString());
    }

    /** Takes only requests from this node, or from {@link Party#HBASE_CLIENTS}. */
    public CallTrapBuilder from(Party caller) {
        return with("from", caller);
    }

    /** Takes only requests to ZooKeeper for a path that starts like this. */
    public CallTrapBuilder pathPrefix(String prefix) {
        return with("path_prefix", prefix);
    }

    /** Loses the request. Its sender waits until it times out. */
    public Trap loseRequest() {
        return arm("lose-request");
    }

    /** Lets the request apply, and loses its reply. */
    public Trap loseReply() {
        return arm("lose-reply");
    }

    /** Holds the request until the trap is released. */
    public Trap holdRequest() {
        return arm("hold-request");
    }

    /** Lets the request apply, and holds its reply until the trap is released. */
    public Trap holdReply() {
        return arm("hold-reply");
    }

    /** Holds the request for this long. */
    public Trap delay(Duration delay) {
        return arm("delay", "delay_ms", delay);
    }

    /** Refuses the request at once. An HBase client's connection closes. */
    public Trap fail() {
        return arm("fail");
    }
}
