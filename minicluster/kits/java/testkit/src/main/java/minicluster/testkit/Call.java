package minicluster.testkit;

/**
 * A kind of request, which a {@linkplain MiniCluster#intercept trap} can take. Those of HBase's
 * clients are {@link #GET}, {@link #SCAN}, {@link #WRITE}, {@link #FLUSH}, {@link #COMPACT} and
 * {@link #ADMIN}. All their mutations are writes, and all their scanners' calls are scans.
 */
public final class Call {
    /** Reads one row or cell. */
    public static final Call GET = new Call("get");

    /**
     * Opens a scanner, and reads its first batch. Metadata lookups are scans of the metadata table.
     */
    public static final Call SCAN = new Call("scan");

    /** Reads the next batch of a Rust client's scanner. HBase's clients do that with a scan. */
    public static final Call NEXT_BATCH = new Call("next-batch");

    /** Renews a scanner's lease. */
    public static final Call RENEW_SCANNER = new Call("renew-scanner");

    /** Closes a scanner that is not exhausted. */
    public static final Call CLOSE_SCANNER = new Call("close-scanner");

    /** Applies mutations. */
    public static final Call WRITE = new Call("write");

    /** A change to the metadata table, or a conditional write of the Rust client's. */
    public static final Call CONDITIONAL_WRITE = new Call("conditional-write");

    /** An increment or an append of the Rust client's. Those of HBase's clients are writes. */
    public static final Call UPDATE = new Call("update");

    /** Flushes a tablet. */
    public static final Call FLUSH = new Call("flush");

    /** Compacts a tablet. */
    public static final Call COMPACT = new Call("compact");

    /** The manager has a server read a tablet's files and settings again. */
    public static final Call REFRESH = new Call("refresh");

    /** Asks a server which tablets it serves. */
    public static final Call STATUS = new Call("status");

    /** Checks that a server answers. */
    public static final Call PING = new Call("ping");

    /** The manager asks a server which files it is reading or writing. */
    public static final Call PINS = new Call("pins");

    /** The manager has a server load a tablet. */
    public static final Call LOAD = new Call("load");

    /** The manager has a server unload a tablet. */
    public static final Call UNLOAD = new Call("unload");

    /** The manager has a server without tablets exit. */
    public static final Call STOP = new Call("stop");

    /** A client asks the manager for a table operation, or a server for a split. */
    public static final Call ADMIN = new Call("admin");

    /** A server tells the manager that there are files to collect. */
    public static final Call COLLECT = new Call("collect");

    private final String name;

    private Call(String name) {
        this.name = name;
    }

    /** A request of one of the cluster's own nodes to ZooKeeper. */
    public static Call zooKeeper(ZooKeeperOp operation) {
        return new Call("zookeeper:" + Control.kebabCase(operation));
    }

    @Override
    public String toString() {
        return name;
    }
}
