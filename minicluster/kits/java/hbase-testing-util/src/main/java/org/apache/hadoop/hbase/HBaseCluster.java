package org.apache.hadoop.hbase;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import minicluster.hbase.Deployment;
import minicluster.hbase.Server;
import minicluster.hbase.Unsupported;
import minicluster.testkit.Node;
import minicluster.testkit.NodeState;
import minicluster.testkit.NodeStatus;
import org.apache.hadoop.conf.Configurable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.RegionInfo;

/** A cluster's servers and masters, by name. A wait throws if its timeout runs out. */
public abstract class HBaseCluster implements Closeable, Configurable {
    final Deployment deployment;
    protected Configuration conf;

    /** Every server and master that has been seen alive, and not yet been waited on. */
    private final List<Server> known = new ArrayList<>();

    private final Map<Integer, Node> askedFor = new ConcurrentHashMap<>();
    private Connection connection;

    HBaseCluster(Configuration conf, Deployment deployment) {
        this.conf = conf;
        this.deployment = deployment;
        servers();
    }

    @Override
    public Configuration getConf() {
        return conf;
    }

    @Override
    public void setConf(Configuration conf) {
        this.conf = conf;
    }

    public boolean isDistributedCluster() {
        return false;
    }

    /** Returns null if no master is active. */
    public ClusterMetrics getClusterMetrics() throws IOException {
        return activeMaster().isPresent() ? admin().getClusterMetrics() : null;
    }

    /** Starts a region server on a free port, whichever is asked for. */
    public void startRegionServer(String host, int port) throws IOException {
        askedFor.put(port, deployment.cluster().addTabletServer());
    }

    /** Flushes its regions, and ends it. */
    public void stopRegionServer(ServerName name) throws IOException {
        named(name).stop("stopped");
    }

    public void killRegionServer(ServerName name) throws IOException {
        named(name).abort("killed");
    }

    public boolean isKilledRS(ServerName name) {
        return servers().stream()
                .anyMatch(server -> server.getServerName().equals(name) && server.isAborted());
    }

    public void suspendRegionServer(ServerName name) throws IOException {
        named(name).node().pause();
    }

    public void resumeRegionServer(ServerName name) throws IOException {
        named(name).node().resume();
    }

    /** The port is one that a server has, or one that was asked for when it was started. */
    public void waitForRegionServerToStart(String host, int port, long timeout) throws IOException {
        Predicate<Server> isMeant =
                server ->
                        server.getServerName().getPort() == port
                                || server.node().equals(askedFor.get(port));
        require(
                timeout,
                host + ":" + port + " to start",
                () -> regionServers().stream().filter(isMeant).anyMatch(Server::isOnline));
    }

    public void waitForRegionServerToStop(ServerName name, long timeout) throws IOException {
        Server server = named(name);
        require(timeout, name + " to stop", server::isStopped);
        forget(server);
    }

    public void waitForRegionServerToSuspend(ServerName name, long timeout) throws IOException {
        require(
                timeout,
                name + " to be suspended",
                () -> named(name).node().status().state() == NodeState.PAUSED);
    }

    public void waitForRegionServerToResume(ServerName name, long timeout) throws IOException {
        require(
                timeout,
                name + " to resume",
                () -> named(name).node().status().state() != NodeState.PAUSED);
    }

    /** Starts a master on a free port, whichever is asked for. */
    public void startMaster(String host, int port) throws IOException {
        addMaster();
    }

    public void stopMaster(ServerName name) throws IOException {
        named(name).stopMaster();
    }

    public void killMaster(ServerName name) throws IOException {
        named(name).abort("killed");
    }

    public void waitForMasterToStop(ServerName name, long timeout) throws IOException {
        waitForRegionServerToStop(name, timeout);
    }

    public boolean waitForActiveAndReadyMaster() throws IOException {
        return waitForActiveAndReadyMaster(Long.MAX_VALUE);
    }

    /** Returns false after the timeout, or as soon as no master is alive. */
    public boolean waitForActiveAndReadyMaster(long timeout) throws IOException {
        Waiter.waitFor(
                conf,
                timeout,
                Waiter.INTERVAL_MS,
                false,
                () -> activeMaster().isPresent() || masters().stream().noneMatch(Server::isOnline));
        return activeMaster().isPresent();
    }

    public ServerName getServerHoldingMeta() throws IOException {
        return Server.nameOf(deployment.cluster().metadataServer().status());
    }

    /** Returns null if no server has the region. */
    public ServerName getServerHoldingRegion(TableName table, byte[] region) throws IOException {
        for (Server server : regionServers()) {
            if (regionsOf(server).stream()
                    .anyMatch(it -> Arrays.equals(it.getRegionName(), region))) {
                return server.getServerName();
            }
        }
        return null;
    }

    /** Ends all masters and servers. */
    public void shutdown() throws IOException {
        deployment.stopHBase();
    }

    /** Returns at once, since a shutdown takes no time. */
    public void waitUntilShutDown() {}

    @Override
    public synchronized void close() throws IOException {
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }

    public <T> T startDataNode(Object... arguments) throws IOException {
        throw Unsupported.hdfs("startDataNode");
    }

    public <T> T killDataNode(Object... arguments) throws IOException {
        throw Unsupported.hdfs("killDataNode");
    }

    public <T> T stopDataNode(Object... arguments) throws IOException {
        throw Unsupported.hdfs("stopDataNode");
    }

    public <T> T startNameNode(Object... arguments) throws IOException {
        throw Unsupported.hdfs("startNameNode");
    }

    public <T> T killNameNode(Object... arguments) throws IOException {
        throw Unsupported.hdfs("killNameNode");
    }

    public <T> T stopNameNode(Object... arguments) throws IOException {
        throw Unsupported.hdfs("stopNameNode");
    }

    public <T> T startZkNode(Object... arguments) throws IOException {
        throw Unsupported.needs("startZkNode", "a ZooKeeper of several servers");
    }

    public <T> T killZkNode(Object... arguments) throws IOException {
        throw Unsupported.needs("killZkNode", "a ZooKeeper of several servers");
    }

    public <T> T stopZkNode(Object... arguments) throws IOException {
        throw Unsupported.needs("stopZkNode", "a ZooKeeper of several servers");
    }

    /** It has a connection of its own, which goes by ZooKeeper and so outlasts every master. */
    synchronized Admin admin() throws IOException {
        if (connection == null) {
            Configuration own = new Configuration(conf);
            own.unset(HConstants.CLIENT_CONNECTION_REGISTRY_IMPL_CONF_KEY);
            connection = ConnectionFactory.createConnection(own);
        }
        return connection.getAdmin();
    }

    List<RegionInfo> regionsOf(Server server) throws IOException {
        return server.isOnline()
                ? admin().getRegions(server.getServerName())
                : Collections.emptyList();
    }

    Node addMaster() {
        Node added = deployment.cluster().addManager();
        deployment.publishAddresses();
        return added;
    }

    List<Server> regionServers() {
        return servers().stream()
                .filter(server -> server.node().isTabletServer())
                .collect(Collectors.toList());
    }

    List<Server> masters() {
        return servers().stream()
                .filter(server -> server.node().isManager())
                .collect(Collectors.toList());
    }

    Optional<Server> activeMaster() {
        return masters().stream().filter(Server::isActiveMaster).findAny();
    }

    Server named(ServerName name) {
        return servers().stream()
                .filter(server -> server.getServerName().equals(name))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("there is no server " + name));
    }

    synchronized void forget(Server server) {
        known.remove(server);
    }

    /** It looks for new ones each time, since the test kit can start and restart nodes too. */
    private synchronized List<Server> servers() {
        for (NodeStatus node : deployment.cluster().status().nodes()) {
            ServerName name = Server.nameOf(node);
            if (name != null
                    && node.state().isAlive()
                    && known.stream().noneMatch(it -> it.getServerName().equals(name))) {
                known.add(new Server(deployment, conf, node, this::flush));
            }
        }
        return new ArrayList<>(known);
    }

    private void flush(ServerName server) {
        try {
            admin().flushRegionServer(server);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private void require(long timeout, String what, Waiter.Predicate<IOException> condition)
            throws IOException {
        if (Waiter.waitFor(conf, timeout, Waiter.INTERVAL_MS, false, condition) < 0) {
            throw new IOException("waited " + timeout + " ms for " + what);
        }
    }
}
