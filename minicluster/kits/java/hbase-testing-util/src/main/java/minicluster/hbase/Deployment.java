package minicluster.hbase;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import minicluster.testkit.MiniCluster;
import minicluster.testkit.MiniClusterBuilder;
import minicluster.testkit.MiniClusterException;
import minicluster.testkit.Node;
import minicluster.testkit.NodeStatus;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HConstants;

/**
 * The minicluster process behind one {@code HBaseTestingUtility}.
 *
 * <p>HBase starts and stops its ZooKeeper and its servers separately. Here one process has both. It
 * runs for as long as ZooKeeper is to, and HBase is down while all its managers and servers are
 * dead.
 */
public final class Deployment {
    private final Configuration conf;
    private MiniCluster cluster;
    private List<String> flags;
    private boolean hasRunHBase;
    private volatile boolean isRunning = true;

    private Deployment(Configuration conf) {
        this.conf = conf;
    }

    /** Starts ZooKeeper alone. Port 0 stands for a free one. */
    public static Deployment ofZooKeeper(Configuration conf, int port) throws IOException {
        Deployment deployment = new Deployment(conf);
        deployment.launch(port, 1, 1);
        deployment.stopHBase();
        return deployment;
    }

    /** Starts ZooKeeper and HBase. */
    public static Deployment ofHBase(Configuration conf, int port, int masters, int servers)
            throws IOException {
        Deployment deployment = new Deployment(conf);
        deployment.launch(port, masters, servers);
        deployment.hasRunHBase = true;
        return deployment;
    }

    /** The test kit's handle. */
    public MiniCluster cluster() {
        return cluster;
    }

    public boolean isRunning() {
        return isRunning;
    }

    /** Ends the process. */
    public void stop() {
        isRunning = false;
        cluster.close();
    }

    /** Starts HBase beside the running ZooKeeper, with the tables that it had. */
    public void startHBase(int masters, int servers) throws IOException {
        List<String> changed = Settings.flags(conf);
        if (changed.equals(flags)) {
            revive(Node::isTabletServer, servers, cluster::addTabletServer);
            revive(Node::isManager, masters, cluster::addManager);
            cluster.settle();
            publishAddresses();
        } else if (hasRunHBase) {
            changed.removeAll(flags);
            throw new IOException(
                    "minicluster cannot change its settings while it keeps its tables: "
                            + changed
                            + Settings.describe(conf));
        } else {
            // A process takes its settings when it starts, and this one has no tables to lose.
            int port = cluster.zooKeeper().port();
            cluster.close();
            launch(port, masters, servers);
        }
        hasRunHBase = true;
    }

    /** Kills every node, managers first so that none sets about a recovery. Their logs stay. */
    public void stopHBase() {
        List<NodeStatus> nodes = new ArrayList<>(cluster.status().nodes());
        nodes.sort(Comparator.comparing(node -> !node.node().isManager()));
        nodes.stream().filter(node -> node.state().isAlive()).forEach(node -> node.node().kill());
    }

    /** Tells the configuration where ZooKeeper and the masters are now. */
    public void publishAddresses() {
        String zooKeeper = cluster.zooKeeper().address();
        conf.set(HConstants.ZOOKEEPER_QUORUM, zooKeeper.substring(0, zooKeeper.lastIndexOf(':')));
        conf.setInt(HConstants.ZOOKEEPER_CLIENT_PORT, cluster.zooKeeper().port());
        conf.set(
                HConstants.MASTER_ADDRS_KEY,
                cluster.clientProperties().get(HConstants.MASTER_ADDRS_KEY));
    }

    private void launch(int port, int masters, int servers) throws IOException {
        flags = Settings.flags(conf);
        MiniClusterBuilder builder = MiniCluster.builder().managers(masters).tabletServers(servers);
        try {
            cluster =
                    builder.flags("--scan-servers=0", "--zk-port=" + port)
                            .flags(flags.toArray(new String[0]))
                            .start();
        } catch (MiniClusterException failure) {
            throw new IOException(failure.getMessage() + Settings.describe(conf), failure);
        }
        publishAddresses();
    }

    private void revive(Predicate<Node> isOfKind, int count, Supplier<Node> add) {
        List<Node> dead =
                cluster.status().nodes().stream()
                        .map(NodeStatus::node)
                        .filter(isOfKind)
                        .collect(Collectors.toList());
        dead.stream().limit(count).forEach(Node::restart);
        IntStream.range(dead.size(), count).forEach(any -> add.get());
    }
}
