package org.apache.hadoop.hbase.testing;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import minicluster.hbase.Server;
import minicluster.hbase.Unsupported;
import minicluster.testkit.MiniCluster;
import minicluster.testkit.NodeStatus;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseTestingUtility;
import org.apache.hadoop.hbase.MiniHBaseCluster;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.client.RegionInfo;

/** A {@link TestingHBaseCluster} that hands each call to an {@link HBaseTestingUtility}. */
final class UtilityCluster implements TestingHBaseCluster {
    private final TestingHBaseClusterOption option;
    private final HBaseTestingUtility utility;

    UtilityCluster(TestingHBaseClusterOption option) {
        this.option = option;
        utility = new HBaseTestingUtility(option.conf());
    }

    @Override
    public Configuration getConf() {
        return utility.getConfiguration();
    }

    @Override
    public void start() throws Exception {
        utility.startMiniCluster(option.shape());
    }

    @Override
    public void stop() throws Exception {
        require(isClusterRunning(), "the cluster is not running");
        utility.shutdownMiniCluster();
    }

    @Override
    public boolean isClusterRunning() {
        return utility.getZkCluster() != null;
    }

    @Override
    public void startHBaseCluster() throws Exception {
        require(isClusterRunning(), "the cluster is not running");
        utility.startMiniHBaseCluster(option.shape());
    }

    @Override
    public void stopHBaseCluster() throws Exception {
        require(isHBaseClusterRunning(), "HBase is not running");
        utility.shutdownMiniHBaseCluster();
    }

    @Override
    public boolean isHBaseClusterRunning() {
        return utility.getMiniHBaseCluster() != null;
    }

    @Override
    public void startMaster() throws Exception {
        hbase().startMaster();
    }

    @Override
    public void startMaster(String host, int port) throws Exception {
        startMaster();
    }

    @Override
    public CompletableFuture<Void> stopMaster(ServerName name) throws Exception {
        hbase().stopMaster(name);
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public void startRegionServer() throws Exception {
        hbase().startRegionServer();
    }

    @Override
    public void startRegionServer(String host, int port) throws Exception {
        startRegionServer();
    }

    @Override
    public CompletableFuture<Void> stopRegionServer(ServerName name) throws Exception {
        hbase().stopRegionServer(name);
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public Optional<ServerName> getActiveMasterAddress() {
        return alive(it -> it.node().isManager() && it.hasLock()).stream().findAny();
    }

    @Override
    public List<ServerName> getBackupMasterAddresses() {
        return alive(it -> it.node().isManager() && !it.hasLock());
    }

    @Override
    public List<ServerName> getRegionServerAddresses() {
        return alive(it -> it.node().isTabletServer());
    }

    @Override
    public <T> Optional<T> getRegion(RegionInfo region) {
        throw Unsupported.internals("getRegion");
    }

    @Override
    public <T> Optional<T> getOnlineRegionsInterface(ServerName name) {
        throw Unsupported.internals("getOnlineRegionsInterface");
    }

    @Override
    public MiniCluster getTestKit() {
        return utility.getTestKit();
    }

    private List<ServerName> alive(Predicate<NodeStatus> isWanted) {
        return getTestKit().status().nodes().stream()
                .filter(isWanted.and(node -> node.state().isAlive()))
                .map(Server::nameOf)
                .collect(Collectors.toList());
    }

    private MiniHBaseCluster hbase() {
        require(isHBaseClusterRunning(), "HBase is not running");
        return utility.getMiniHBaseCluster();
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalStateException(otherwise);
        }
    }
}
