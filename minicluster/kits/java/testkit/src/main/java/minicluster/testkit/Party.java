package minicluster.testkit;

/** An end of a link in the cluster's network. */
public class Party {
    /** All of HBase's clients together. */
    public static final Party HBASE_CLIENTS = new Party("client-1");

    /** The cluster's ZooKeeper. */
    public static final Party ZOOKEEPER = new Party("zookeeper");

    /** Every other party. */
    public static final Party EVERYONE = new Party("everyone");

    private final String id;

    Party(String id) {
        this.id = id;
    }

    /** Its name, such as {@code tserver-0}. */
    public final String id() {
        return id;
    }

    @Override
    public final boolean equals(Object other) {
        return other instanceof Party && id.equals(((Party) other).id);
    }

    @Override
    public final int hashCode() {
        return id.hashCode();
    }

    @Override
    public final String toString() {
        return id;
    }
}
