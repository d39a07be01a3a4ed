package minicluster.testkit;

/** A step of a protocol, at which a {@linkplain MiniCluster#at trap} can take a node. */
public final class Breakpoint {
    /**
     * A manager, server or user's node has created its entry in ZooKeeper, and is about to ask for
     * the lock beneath it.
     */
    public static final Breakpoint BEFORE_LOCK = new Breakpoint("before-lock");

    /** The manager has found a server's entry old and without a lock, and is about to delete it. */
    public static final Breakpoint BEFORE_ENTRY_DELETE = new Breakpoint("before-entry-delete");

    /**
     * A node's watch has told it that its lock is gone, and it is about to halt. Failing this loses
     * the news until the node's next periodic check.
     */
    public static final Breakpoint BEFORE_HALT = new Breakpoint("before-halt");

    /** A server has created a log file, and is about to publish its marker in ZooKeeper. */
    public static final Breakpoint BEFORE_LOG_MARKER = new Breakpoint("before-log-marker");

    /** A server is about to append a write to its log. */
    public static final Breakpoint BEFORE_LOG_APPEND = new Breakpoint("before-log-append");

    /** A write is appended and not yet synced. */
    public static final Breakpoint BEFORE_LOG_SYNC = new Breakpoint("before-log-sync");

    /** A write is durable, and is neither in the memtable nor acknowledged. */
    public static final Breakpoint AFTER_LOG_SYNC = new Breakpoint("after-log-sync");

    /** A flush has set its memtable aside, and is about to write the file. */
    public static final Breakpoint BEFORE_FLUSH_WRITE = new Breakpoint("before-flush-write");

    /** A flush has written its file, which the metadata does not yet list. */
    public static final Breakpoint BEFORE_FLUSH_COMMIT = new Breakpoint("before-flush-commit");

    /** The metadata lists a flush's file, and the server still reads from the memtable. */
    public static final Breakpoint AFTER_FLUSH_COMMIT = new Breakpoint("after-flush-commit");

    /** A compaction has chosen its files, and is about to merge them. */
    public static final Breakpoint BEFORE_COMPACTION_WRITE =
            new Breakpoint("before-compaction-write");

    /** A compaction has written its file, which the metadata does not yet list. */
    public static final Breakpoint BEFORE_COMPACTION_COMMIT =
            new Breakpoint("before-compaction-commit");

    /** The metadata lists a compaction's file, and the server still reads from the old ones. */
    public static final Breakpoint AFTER_COMPACTION_COMMIT =
            new Breakpoint("after-compaction-commit");

    /** A refresh has read a tablet's row, and is about to show its files to readers. */
    public static final Breakpoint BEFORE_REFRESH_INSTALL =
            new Breakpoint("before-refresh-install");

    /** A scan has taken its view of a tablet, and is about to read a batch from it. */
    public static final Breakpoint BEFORE_SCAN_READ = new Breakpoint("before-scan-read");

    /** A scan server has read a tablet's row, and is about to pin its files. */
    public static final Breakpoint BEFORE_PIN = new Breakpoint("before-pin");

    /** The manager has found files or logs that nothing needs, and is about to delete them. */
    public static final Breakpoint BEFORE_COLLECT = new Breakpoint("before-collect");

    /** The manager is about to have a dead server's log closed. */
    public static final Breakpoint BEFORE_LOG_CLOSE = new Breakpoint("before-log-close");

    /** The manager has closed a dead server's logs, and is about to attach them to a tablet. */
    public static final Breakpoint BEFORE_LOG_ATTACH = new Breakpoint("before-log-attach");

    /** The manager has recorded a tablet's future location, and is about to ask for the load. */
    public static final Breakpoint BEFORE_LOAD_REQUEST = new Breakpoint("before-load-request");

    /** A loading server is about to replay a dead server's logs. */
    public static final Breakpoint BEFORE_REPLAY = new Breakpoint("before-replay");

    /**
     * A loading server has written what it replayed to a file, and is about to record that file and
     * itself as the tablet's host.
     */
    public static final Breakpoint BEFORE_LOAD_COMMIT = new Breakpoint("before-load-commit");

    /**
     * The metadata names a server as host, which is not yet serving. Failing this has no effect.
     */
    public static final Breakpoint AFTER_LOAD_COMMIT = new Breakpoint("after-load-commit");

    /** An unloading server has flushed, and is about to give the tablet up. */
    public static final Breakpoint BEFORE_UNLOAD_COMMIT = new Breakpoint("before-unload-commit");

    /** A node has read a tablet's metadata row, and is about to change it. */
    public static final Breakpoint BEFORE_METADATA_UPDATE =
            new Breakpoint("before-metadata-update");

    private final String name;

    private Breakpoint(String name) {
        this.name = name;
    }

    /** The manager is about to run this step of a table operation. */
    public static Breakpoint beforeStep(Step step) {
        return new Breakpoint("before-step:" + Control.kebabCase(step));
    }

    /** The manager has run this step, and has not yet recorded that. */
    public static Breakpoint afterStep(Step step) {
        return new Breakpoint("after-step:" + Control.kebabCase(step));
    }

    /** The manager is about to undo this step. */
    public static Breakpoint beforeUndo(Step step) {
        return new Breakpoint("before-undo:" + Control.kebabCase(step));
    }

    @Override
    public String toString() {
        return name;
    }
}
