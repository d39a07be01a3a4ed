package minicluster.testkit;

import com.google.gson.annotations.SerializedName;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A node at one moment. */
public final class NodeStatus {
    @SerializedName("id")
    private Node node;

    private int incarnation;
    private NodeState state;
    private boolean hasLock;
    private boolean isZombie;
    private boolean isHaltSuppressed;
    private int openScanners;
    private List<String> serving;
    private Map<String, String> serverNames;

    private NodeStatus() {}

    /** The node. */
    public Node node() {
        return node;
    }

    /** A number that rises with each restart. */
    public int incarnation() {
        return incarnation;
    }

    /** Whether it is running. */
    public NodeState state() {
        return state;
    }

    /** Whether it holds its lock. Of the managers, only the active one does. */
    public boolean hasLock() {
        return hasLock;
    }

    /** Whether it is running although it has lost its lock. */
    public boolean isZombie() {
        return isZombie;
    }

    /** Whether it would go on without its lock. */
    public boolean isHaltSuppressed() {
        return isHaltSuppressed;
    }

    /** How many scanners it has open. */
    public int openScanners() {
        return openScanners;
    }

    /** The tablets that it believes it hosts, like {@code users[m..]}. */
    public List<String> serving() {
        return serving;
    }

    /** The {@code host,port,startcode} by which HBase's clients know it. */
    public Optional<String> hbaseServerName() {
        return Optional.ofNullable(serverNames.get("hbase"));
    }

    /** Its {@code host:port} for HBase's clients. */
    Optional<String> hbaseAddress() {
        return hbaseServerName()
                .map(name -> name.split(","))
                .map(
                        parts ->
                                (parts[0].contains(":") ? "[" + parts[0] + "]" : parts[0])
                                        + ":"
                                        + parts[1]);
    }

    @Override
    public String toString() {
        return node + " " + state;
    }
}
