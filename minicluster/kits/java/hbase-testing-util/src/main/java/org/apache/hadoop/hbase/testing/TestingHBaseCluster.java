package org.apache.hadoop.hbase.testing;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import minicluster.testkit.MiniCluster;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.client.RegionInfo;

/** HBase's smaller interface to a test cluster, on a minicluster in a child process. */
public interface TestingHBaseCluster {
    /** A cluster that has not been started yet. */
    static TestingHBaseCluster create(TestingHBaseClusterOption option) {
        return new UtilityCluster(option);
    }

    /** The configuration by which clients find it, once it has started. */
    Configuration getConf();

    /** Starts ZooKeeper and HBase. */
    void start() throws Exception;

    /** Stops both, and deletes their data. */
    void stop() throws Exception;

    /** Whether it has been started and not stopped. */
    boolean isClusterRunning();

    /** Starts HBase again, with the tables that it had. */
    void startHBaseCluster() throws Exception;

    /** Stops HBase, and leaves ZooKeeper running. */
    void stopHBaseCluster() throws Exception;

    /** Whether HBase is running too. */
    boolean isHBaseClusterRunning();

    /** Starts another master. */
    void startMaster() throws Exception;

    /** Starts another master on a free port, whichever is asked for. */
    void startMaster(String host, int port) throws Exception;

    /** Stops a master. */
    CompletableFuture<Void> stopMaster(ServerName name) throws Exception;

    /** Starts another region server. */
    void startRegionServer() throws Exception;

    /** Starts another region server on a free port, whichever is asked for. */
    void startRegionServer(String host, int port) throws Exception;

    /** Stops a region server. */
    CompletableFuture<Void> stopRegionServer(ServerName name) throws Exception;

    /** The active master, if there is one. */
    Optional<ServerName> getActiveMasterAddress();

    /** The other masters that are alive. */
    List<ServerName> getBackupMasterAddresses();

    /** The region servers that are alive. */
    List<ServerName> getRegionServerAddresses();

    /** Throws, since it needs a server's internals. */
    <T> Optional<T> getRegion(RegionInfo region);

    /** Throws, since it needs a server's internals. */
    <T> Optional<T> getOnlineRegionsInterface(ServerName name);

    /**
     * The test kit's handle, by which a test can cause faults. HBase's own interface does not have
     * this.
     */
    MiniCluster getTestKit();
}
