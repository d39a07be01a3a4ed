package minicluster.hbase;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import minicluster.testkit.EventKind;
import minicluster.testkit.Events;
import minicluster.testkit.MiniClusterException;
import minicluster.testkit.Node;
import minicluster.testkit.NodeState;
import minicluster.testkit.NodeStatus;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.master.HMaster;
import org.apache.hadoop.hbase.regionserver.HRegionServer;
import org.apache.hadoop.hbase.util.JVMClusterUtil.MasterThread;
import org.apache.hadoop.hbase.util.JVMClusterUtil.RegionServerThread;

/**
 * A manager or a tablet server, from its start to its death. The methods with HBase's names are
 * those that its {@link Facade} has.
 */
public final class Server {
    private static final Duration LONGEST_POLL = Duration.ofSeconds(10);

    private final Deployment deployment;
    private final Configuration conf;
    private final Node node;
    private final ServerName name;
    private final Consumer<ServerName> flush;
    private volatile boolean isAborted;
    private Thread thread;

    /** An orderly stop begins with a call of {@code flush}. */
    public Server(
            Deployment deployment,
            Configuration conf,
            NodeStatus status,
            Consumer<ServerName> flush) {
        this.deployment = deployment;
        this.conf = conf;
        this.flush = flush;
        node = status.node();
        name = nameOf(status);
    }

    public static ServerName nameOf(NodeStatus status) {
        return status.hbaseServerName().map(ServerName::valueOf).orElse(null);
    }

    public Node node() {
        return node;
    }

    /** A thread that lives for as long as this server does, as HBase's own would. */
    public synchronized Thread thread(int index) {
        if (thread == null) {
            thread =
                    node.isManager()
                            ? new MasterThread(Facade.of(HMaster.class, this), index)
                            : new RegionServerThread(Facade.of(HRegionServer.class, this), index);
            thread.setDaemon(true);
            if (isOnline()) {
                thread.start();
            }
        }
        return thread;
    }

    /** The body of that thread. */
    public void run() {
        try {
            Events stops = deployment.cluster().events().ofKind(EventKind.STOPPED).on(node);
            while (isOnline()) {
                stops.poll(LONGEST_POLL);
            }
        } catch (MiniClusterException ended) {
            // The cluster has ended, or else this thread has been interrupted and is still marked
            // so.
        }
    }

    public ServerName getServerName() {
        return name;
    }

    public Configuration getConfiguration() {
        return conf;
    }

    public boolean isOnline() {
        return status().isPresent();
    }

    public boolean isStopped() {
        return !isOnline();
    }

    public boolean isStopping() {
        return isStopped();
    }

    public boolean isAborted() {
        return isAborted;
    }

    public boolean isActiveMaster() {
        return status().filter(NodeStatus::hasLock).isPresent();
    }

    public boolean isInitialized() {
        return isActiveMaster();
    }

    public int getNumberOfOnlineRegions() {
        return status().map(status -> status.serving().size()).orElse(0);
    }

    /**
     * There is nothing to wait for, since a server is online when the call that starts it returns.
     */
    public void waitForServerOnline() {}

    public void stop(String reason) {
        if (node.isTabletServer()
                && status().filter(it -> it.state() == NodeState.RUNNING && it.hasLock())
                        .isPresent()) {
            flush.accept(name);
        }
        kill();
    }

    public void stopMaster() {
        kill();
    }

    public void abort(String reason) {
        isAborted = true;
        kill();
    }

    public void abort(String reason, Throwable cause) {
        abort(reason);
    }

    @Override
    public String toString() {
        return name.toString();
    }

    private void kill() {
        if (isOnline()) {
            node.kill();
        }
    }

    /**
     * It has none once it has died, even if its node has been restarted, or once its cluster has
     * ended.
     */
    private Optional<NodeStatus> status() {
        if (!deployment.isRunning()) {
            return Optional.empty();
        }
        return Optional.of(node.status())
                .filter(status -> status.state().isAlive() && name.equals(nameOf(status)));
    }
}
