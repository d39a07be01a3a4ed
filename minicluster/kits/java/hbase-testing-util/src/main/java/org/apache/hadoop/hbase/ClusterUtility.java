package org.apache.hadoop.hbase;

import java.io.IOException;
import java.util.List;
import minicluster.hbase.Deployment;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.HBaseAdmin;

/** The part of {@link HBaseTestingUtility} that starts and stops HBase, and connects to it. */
abstract class ClusterUtility extends HBaseZKTestingUtility {
    private volatile MiniHBaseCluster hbase;
    private Connection connection;
    private Admin admin;

    ClusterUtility(Configuration conf) {
        super(conf);
    }

    /**
     * Starts ZooKeeper, unless it is running, and HBase. What the option says of HDFS has no
     * effect.
     */
    public MiniHBaseCluster startMiniCluster(StartMiniClusterOption option) throws Exception {
        return startMiniHBaseCluster(option);
    }

    public MiniHBaseCluster startMiniCluster() throws Exception {
        return startMiniCluster(StartMiniClusterOption.builder().build());
    }

    public MiniHBaseCluster startMiniCluster(int servers) throws Exception {
        return startMiniCluster(StartMiniClusterOption.builder().numRegionServers(servers).build());
    }

    public MiniHBaseCluster startMiniCluster(boolean createWalDir) throws Exception {
        return startMiniCluster(StartMiniClusterOption.builder().build());
    }

    public MiniHBaseCluster startMiniCluster(int servers, boolean createRootDir) throws Exception {
        return startMiniCluster(StartMiniClusterOption.builder().numRegionServers(servers).build());
    }

    public MiniHBaseCluster startMiniCluster(
            int servers, boolean createRootDir, boolean createWalDir) throws Exception {
        return startMiniCluster(StartMiniClusterOption.builder().numRegionServers(servers).build());
    }

    public MiniHBaseCluster startMiniCluster(int masters, int servers) throws Exception {
        return startMiniCluster(
                StartMiniClusterOption.builder()
                        .numMasters(masters)
                        .numRegionServers(servers)
                        .build());
    }

    public MiniHBaseCluster startMiniCluster(int masters, int servers, boolean createRootDir)
            throws Exception {
        return startMiniCluster(
                StartMiniClusterOption.builder()
                        .numMasters(masters)
                        .numRegionServers(servers)
                        .build());
    }

    public MiniHBaseCluster startMiniCluster(int masters, int servers, int dataNodes)
            throws Exception {
        return startMiniCluster(
                StartMiniClusterOption.builder()
                        .numMasters(masters)
                        .numRegionServers(servers)
                        .build());
    }

    public MiniHBaseCluster startMiniCluster(int masters, int servers, String[] hosts)
            throws Exception {
        return startMiniCluster(
                StartMiniClusterOption.builder()
                        .numMasters(masters)
                        .numRegionServers(servers)
                        .build());
    }

    public MiniHBaseCluster startMiniCluster(
            int masters, int servers, String[] hosts, boolean createRootDir) throws Exception {
        return startMiniCluster(
                StartMiniClusterOption.builder()
                        .numMasters(masters)
                        .numRegionServers(servers)
                        .build());
    }

    public MiniHBaseCluster startMiniCluster(
            int masters, int servers, String[] hosts, Class<?> masterClass, Class<?> serverClass)
            throws Exception {
        return startMiniCluster(
                StartMiniClusterOption.builder()
                        .numMasters(masters)
                        .numRegionServers(servers)
                        .masterClass(masterClass)
                        .rsClass(serverClass)
                        .build());
    }

    public MiniHBaseCluster startMiniCluster(
            int masters,
            int servers,
            int dataNodes,
            String[] hosts,
            Class<?> masterClass,
            Class<?> serverClass)
            throws Exception {
        return startMiniCluster(
                StartMiniClusterOption.builder()
                        .numMasters(masters)
                        .numRegionServers(servers)
                        .masterClass(masterClass)
                        .rsClass(serverClass)
                        .build());
    }

    /** Starts HBase. After {@link #shutdownMiniHBaseCluster} it has the tables that it had then. */
    public synchronized MiniHBaseCluster startMiniHBaseCluster(StartMiniClusterOption option)
            throws IOException, InterruptedException {
        if (hbase != null) {
            throw new IllegalStateException("the cluster is running already");
        }
        option.requireSupported();
        if (deployment == null) {
            deployment =
                    Deployment.ofHBase(
                            conf,
                            chosenPort(),
                            option.getNumMasters(),
                            option.getNumRegionServers());
        } else {
            deployment.startHBase(option.getNumMasters(), option.getNumRegionServers());
        }
        hbase = new MiniHBaseCluster(conf, deployment);
        return hbase;
    }

    public MiniHBaseCluster startMiniHBaseCluster() throws IOException, InterruptedException {
        return startMiniHBaseCluster(StartMiniClusterOption.builder().build());
    }

    public MiniHBaseCluster startMiniHBaseCluster(int masters, int servers)
            throws IOException, InterruptedException {
        return startMiniHBaseCluster(
                StartMiniClusterOption.builder()
                        .numMasters(masters)
                        .numRegionServers(servers)
                        .build());
    }

    public MiniHBaseCluster startMiniHBaseCluster(int masters, int servers, List<Integer> ports)
            throws IOException, InterruptedException {
        return startMiniHBaseCluster(
                StartMiniClusterOption.builder()
                        .numMasters(masters)
                        .numRegionServers(servers)
                        .rsPorts(ports)
                        .build());
    }

    /** Starts HBase again with its tables, after stopping it if it is running. */
    public void restartHBaseCluster(StartMiniClusterOption option)
            throws IOException, InterruptedException {
        shutdownMiniHBaseCluster();
        startMiniHBaseCluster(option);
    }

    public void restartHBaseCluster(int servers) throws IOException, InterruptedException {
        restartHBaseCluster(StartMiniClusterOption.builder().numRegionServers(servers).build());
    }

    public void restartHBaseCluster(int servers, List<Integer> ports)
            throws IOException, InterruptedException {
        restartHBaseCluster(
                StartMiniClusterOption.builder().numRegionServers(servers).rsPorts(ports).build());
    }

    /** Stops HBase and ZooKeeper, and deletes their data and the test directory. */
    public void shutdownMiniCluster() throws IOException {
        try {
            shutdownMiniHBaseCluster();
        } finally {
            shutdownMiniZKCluster();
        }
        cleanupTestDir();
    }

    @Override
    public synchronized void shutdownMiniZKCluster() throws IOException {
        try {
            detach();
        } finally {
            super.shutdownMiniZKCluster();
        }
    }

    /** Stops HBase. ZooKeeper goes on, and the tables are kept for the next start. */
    public synchronized void shutdownMiniHBaseCluster() throws IOException {
        if (hbase != null) {
            hbase.shutdown();
        }
        detach();
    }

    public void killMiniHBaseCluster() throws IOException {
        shutdownMiniHBaseCluster();
    }

    /** Returns null unless HBase is running. */
    public MiniHBaseCluster getMiniHBaseCluster() {
        return hbase;
    }

    public MiniHBaseCluster getHBaseCluster() {
        return hbase;
    }

    public HBaseCluster getHBaseClusterInterface() {
        return hbase;
    }

    /** A shared connection, which the utility closes. */
    public synchronized Connection getConnection() throws IOException {
        if (connection == null) {
            connection = ConnectionFactory.createConnection(conf);
        }
        return connection;
    }

    /** A shared admin, which the utility closes. */
    public synchronized Admin getAdmin() throws IOException {
        if (admin == null) {
            admin = getConnection().getAdmin();
        }
        return admin;
    }

    public HBaseAdmin getHBaseAdmin() throws IOException {
        return (HBaseAdmin) getAdmin();
    }

    /** Closes the shared connection. The next use opens another. */
    public synchronized void closeConnection() throws IOException {
        Connection open = connection;
        connection = null;
        admin = null;
        if (open != null) {
            open.close();
        }
    }

    /** Closes the shared connection, and tells the configuration where the masters are now. */
    public void invalidateConnection() throws IOException {
        closeConnection();
        deployment.publishAddresses();
    }

    public String getClusterKey() {
        return String.join(
                ":",
                conf.get(HConstants.ZOOKEEPER_QUORUM),
                conf.get(HConstants.ZOOKEEPER_CLIENT_PORT),
                conf.get(
                        HConstants.ZOOKEEPER_ZNODE_PARENT,
                        HConstants.DEFAULT_ZOOKEEPER_ZNODE_PARENT));
    }

    /** Starts region servers until this many are alive, and returns whether it has started any. */
    public boolean ensureSomeRegionServersAvailable(int count) throws IOException {
        int missing = count - hbase.getNumLiveRegionServers();
        for (int started = 0; started < missing; started++) {
            hbase.startRegionServer();
        }
        return missing > 0;
    }

    public boolean ensureSomeNonStoppedRegionServersAvailable(int count) throws IOException {
        return ensureSomeRegionServersAvailable(count);
    }

    public void expireMasterSession() throws Exception {
        getTestKit().activeManager().expireSession();
    }

    public void expireRegionServerSession(int index) throws Exception {
        hbase.regionServers().get(index).node().expireSession();
    }

    private void detach() throws IOException {
        MiniHBaseCluster running = hbase;
        hbase = null;
        closeConnection();
        if (running != null) {
            running.close();
        }
    }
}
