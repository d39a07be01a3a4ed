package minicluster.testkit;

import com.google.gson.annotations.SerializedName;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** The whole cluster at one moment. */
public final class Status {
    private List<NodeStatus> nodes;
    private List<Table> tables;
    private List<Tablet> tablets;
    private List<Log> logs;
    private List<Link> links;
    private List<Transaction> transactions;
    private List<String> problems;

    @SerializedName("is_zookeeper_paused")
    private boolean isZooKeeperPaused;

    @SerializedName("clock_frozen_at_ms")
    private Instant clockFrozenAt;

    private Status() {}

    /** Every node, alive or not. */
    public List<NodeStatus> nodes() {
        return nodes;
    }

    /** The tables. */
    public List<Table> tables() {
        return tables;
    }

    /** The tablets, as the metadata has them. */
    public List<Tablet> tablets() {
        return tablets;
    }

    /** The servers' write-ahead logs. */
    public List<Log> logs() {
        return logs;
    }

    /** The links that are cut or slow. */
    public List<Link> links() {
        return links;
    }

    /** The table operations that are under way. */
    public List<Transaction> transactions() {
        return transactions;
    }

    /** What could not be found out, and why. */
    public List<String> problems() {
        return problems;
    }

    /** Whether ZooKeeper is paused. */
    public boolean isZooKeeperPaused() {
        return isZooKeeperPaused;
    }

    /** The time of the {@link DataClock}, if that is frozen. */
    public Optional<Instant> clockFrozenAt() {
        return Optional.ofNullable(clockFrozenAt);
    }

    static Status of(Control control) {
        return control.read(control.send("status"), Status.class);
    }

    /** A table. */
    public static final class Table {
        private long id;
        private String name;
        private boolean isEnabled;

        private Table() {}

        /** Its id, which a rename does not change. */
        public long id() {
            return id;
        }

        /** Its name. */
        public String name() {
            return name;
        }

        /** Whether it is enabled. */
        public boolean isEnabled() {
            return isEnabled;
        }
    }

    /** A range of rows, which HBase calls a region. */
    public static final class Tablet {
        private String table;
        private String rows;
        private Node server;
        private int files;
        private List<String> logs;

        private Tablet() {}

        /** Its table's name. */
        public String table() {
            return table;
        }

        /** Its range, like {@code [m..]}. */
        public String rows() {
            return rows;
        }

        /** Its host. */
        public Optional<Node> server() {
            return Optional.ofNullable(server);
        }

        /** How many sorted files it has. */
        public int files() {
            return files;
        }

        /** The logs that it has yet to replay. */
        public List<String> logs() {
            return logs;
        }
    }

    /** A write-ahead log. */
    public static final class Log {
        private String path;
        private long size;
        private boolean isLeased;

        private Log() {}

        /** Its path in the cluster's filesystem. */
        public String path() {
            return path;
        }

        /** Its length in bytes. */
        public long size() {
            return size;
        }

        /** Whether its writer can still append to it. */
        public boolean isLeased() {
            return isLeased;
        }
    }

    /** One direction between two parties. */
    public static final class Link {
        private String from;
        private String to;

        @SerializedName("delay_ms")
        private Duration delay;

        private Link() {}

        /** The sender's id. */
        public String from() {
            return from;
        }

        /** The receiver's id. */
        public String to() {
            return to;
        }

        /** Its delay. It has none if it is cut. */
        public Optional<Duration> delay() {
            return Optional.ofNullable(delay);
        }
    }

    /** A table operation. */
    public static final class Transaction {
        private long id;
        private String operation;
        private Step step;
        private boolean isUndoing;

        private Transaction() {}

        /** Its id. */
        public long id() {
            return id;
        }

        /** What it does. */
        public String operation() {
            return operation;
        }

        /** The step that it is at. */
        public Step step() {
            return step;
        }

        /** Whether it has failed, and is going backwards. */
        public boolean isUndoing() {
            return isUndoing;
        }
    }
}
