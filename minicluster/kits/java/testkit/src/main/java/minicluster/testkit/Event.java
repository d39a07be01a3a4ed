package minicluster.testkit;

import java.time.Duration;
import java.util.Locale;
import java.util.Optional;

/** Something that has happened on a node. Each kind has only some of the optional fields. */
public final class Event {
    private long index;
    private double at;
    private Node node;
    private EventKind kind;
    private String detail;
    private Tablet tablet;
    private Node server;
    private Integer replayed;
    private Integer files;
    private Boolean isFull;
    private NodeState state;
    private String lock;
    private String detectedBy;
    private String breakpoint;
    private String call;
    private DiskOp op;
    private String path;
    private String hook;
    private String fault;
    private String target;
    private Long transaction;
    private String operation;
    private Step step;
    private Failure error;

    private Event() {}

    /** Its position in the cluster's log. */
    public long index() {
        return index;
    }

    /** The node on which it happened. */
    public Node node() {
        return node;
    }

    /** What happened. */
    public EventKind kind() {
        return kind;
    }

    /** The tablet that it is about. */
    public Optional<Tablet> tablet() {
        return Optional.ofNullable(tablet);
    }

    /** The server that has joined, was lost, or was assigned a tablet. */
    public Optional<Node> server() {
        return Optional.ofNullable(server);
    }

    /** How many log records a load has replayed. */
    public Optional<Integer> replayed() {
        return Optional.ofNullable(replayed);
    }

    /** How many files a compaction has read. */
    public Optional<Integer> files() {
        return Optional.ofNullable(files);
    }

    /** Whether a compaction has read all the tablet's files. */
    public Optional<Boolean> isFull() {
        return Optional.ofNullable(isFull);
    }

    /** How a node has stopped. */
    public Optional<NodeState> state() {
        return Optional.ofNullable(state);
    }

    /** The path of a node's lock. */
    public Optional<String> lock() {
        return Optional.ofNullable(lock);
    }

    /** Whether a {@code watch} or a {@code check} has shown a lock to be lost. */
    public Optional<String> detectedBy() {
        return Optional.ofNullable(detectedBy);
    }

    /** The name of the breakpoint that was hit. */
    public Optional<String> breakpoint() {
        return Optional.ofNullable(breakpoint);
    }

    /** The kind of request that was intercepted. */
    public Optional<String> call() {
        return Optional.ofNullable(call);
    }

    /** The call to the filesystem that was intercepted. */
    public Optional<DiskOp> op() {
        return Optional.ofNullable(op);
    }

    /** The file or the znode that it is about. */
    public Optional<String> path() {
        return Optional.ofNullable(path);
    }

    /** The fault that a test has asked for. */
    public Optional<String> hook() {
        return Optional.ofNullable(hook);
    }

    /** The kind of fault that the nemesis has caused. */
    public Optional<String> fault() {
        return Optional.ofNullable(fault);
    }

    /** What the nemesis has struck. */
    public Optional<String> target() {
        return Optional.ofNullable(target);
    }

    /** The id of a table operation's transaction. */
    public Optional<Long> transaction() {
        return Optional.ofNullable(transaction);
    }

    /** What that transaction does. */
    public Optional<String> operation() {
        return Optional.ofNullable(operation);
    }

    /** Its step. */
    public Optional<Step> step() {
        return Optional.ofNullable(step);
    }

    /** What has gone wrong. */
    public Optional<Failure> error() {
        return Optional.ofNullable(error);
    }

    /** How long after the cluster's start it happened. */
    public Duration at() {
        return Duration.ofMillis(Math.round(at * 1000));
    }

    @Override
    public String toString() {
        return String.format(Locale.ROOT, "%8.3fs %-10s %s %s", at, node, kind.wireName(), detail);
    }

    /** A range of rows, which HBase calls a region. */
    public static final class Tablet {
        private String table;
        private long tableId;
        private byte[] start;
        private byte[] end;

        private Tablet() {}

        /** Its table's name, unless that has been deleted. */
        public Optional<String> table() {
            return Optional.ofNullable(table);
        }

        /** Its table's id. */
        public long tableId() {
            return tableId;
        }

        /** Its first row. */
        public byte[] start() {
            return start;
        }

        /** The row after its last, or no bytes if it has no end. */
        public byte[] end() {
            return end;
        }
    }

    /** An error of the cluster's. */
    public static final class Failure {
        private String kind;
        private String message;

        private Failure() {}

        /** Its kind, such as {@code Storage}. */
        public String kind() {
            return kind;
        }

        /** What it says. */
        public String message() {
            return message;
        }

        @Override
        public String toString() {
            return message;
        }
    }
}
