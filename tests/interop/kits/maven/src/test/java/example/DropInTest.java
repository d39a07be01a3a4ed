package example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import minicluster.testkit.EventKind;
import minicluster.testkit.Events;

import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HBaseTestingUtility;
import org.apache.hadoop.hbase.MiniHBaseCluster;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.StartMiniClusterOption;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.testing.TestingHBaseCluster;
import org.apache.hadoop.hbase.testing.TestingHBaseClusterOption;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.JVMClusterUtil.RegionServerThread;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

import java.io.File;
import java.io.IOException;

/** Tests as they are written for HBase's own utility. */
class DropInTest {
    private static final TableName USERS = TableName.valueOf("users");
    private static final byte[] INFO = Bytes.toBytes("info");

    private final HBaseTestingUtility util = new HBaseTestingUtility();

    @AfterEach
    void shutDown() throws IOException {
        util.shutdownMiniCluster();
    }

    private static void assertRefused(
            Class<? extends Exception> type, String words, Executable call) {
        String message = assertThrows(type, call).getMessage();
        assertTrue(message.contains(words), message);
    }

    @Test
    void tablesAreCreatedLoadedCountedAndDeleted() throws Exception {
        util.startMiniCluster();
        Table table = util.createMultiRegionTable(USERS, INFO);
        util.waitTableAvailable(USERS);
        assertEquals(26, util.getMetaTableRows(USERS).size());
        assertEquals(17_576, util.loadTable(table, INFO));
        util.flush(USERS);
        util.compact(true);
        assertEquals(17_576, util.countRows(table));

        assertEquals(0, util.countRows(util.truncateTable(USERS)));
        util.loadNumericRows(table, INFO, 0, 10);
        util.deleteNumericRows(table, INFO, 0, 4);
        util.verifyNumericRows(table, INFO, 4, 10, 0);
        assertThrows(AssertionError.class, () -> util.verifyNumericRows(table, INFO, 3, 10, 0));
        assertEquals(0, util.countRows(util.deleteTableData(USERS)));

        util.getAdmin().disableTable(USERS);
        util.waitTableDisabled(USERS, 1000);
        assertThrows(AssertionError.class, () -> util.waitTableEnabled(USERS, 10));
        util.deleteTable(USERS);
        util.deleteTableIfAny(USERS);
        assertFalse(util.getAdmin().tableExists(USERS));
    }

    @Test
    void serversAreFoundStoppedKilledAndStarted() throws Exception {
        MiniHBaseCluster cluster =
                util.startMiniCluster(
                        StartMiniClusterOption.builder().numMasters(2).numRegionServers(3).build());
        Table table = util.createTable(USERS, INFO);
        util.loadNumericRows(table, INFO, 0, 10);
        RegionInfo region = util.getAdmin().getRegions(USERS).get(0);

        int index = cluster.getServerWith(region.getRegionName());
        assertSame(cluster.getRegionServer(index), util.getRSForFirstRegionInTable(USERS));
        RegionServerThread thread = cluster.getRegionServerThreads().get(index);
        assertTrue(thread.isAlive());
        cluster.stopRegionServer(index).join();
        assertTrue(thread.getRegionServer().isStopped());
        assertEquals(3, cluster.getRegionServerThreads().size());
        cluster.waitOnRegionServer(index);
        assertEquals(2, cluster.getRegionServerThreads().size());

        util.waitUntilAllRegionsAssigned(USERS);
        ServerName host = cluster.getServerHoldingRegion(USERS, region.getRegionName());
        cluster.killRegionServer(host);
        assertTrue(cluster.isKilledRS(host));
        cluster.waitForRegionServerToStop(host, 1000);
        util.waitUntilNoRegionsInTransition();
        util.moveRegionAndWait(
                region, cluster.startRegionServerAndWait(10_000).getRegionServer().getServerName());
        cluster.abortRegionServer(0);
        cluster.startRegionServer(host.getHostname(), host.getPort());
        cluster.waitForRegionServerToStart(host.getHostname(), host.getPort(), 10_000);
        assertEquals(2, cluster.getLiveRegionServerThreads().size());

        ServerName master = cluster.getMaster().getServerName();
        cluster.killMaster(master);
        assertTrue(cluster.waitForActiveAndReadyMaster(10_000));
        assertNotEquals(master, cluster.getMaster().getServerName());
        assertFalse(cluster.startMaster().getMaster().isActiveMaster());
        assertEquals(10, util.countRows(table));
        util.flush(TableName.META_TABLE_NAME);
        util.shutdownMiniCluster();
        assertTrue(thread.getRegionServer().isStopped());
    }

    @Test
    void hbaseStartsAfterZooKeeperAndKeepsItsTablesThroughARestart() throws Exception {
        int port = util.startMiniZKCluster().getClientPort();
        util.getConfiguration().set("zookeeper.znode.parent", "/apps/hbase");
        util.startMiniHBaseCluster();
        util.loadNumericRows(util.createTable(USERS, INFO), INFO, 0, 10);
        util.shutdownMiniHBaseCluster();
        util.restartHBaseCluster(2);

        assertEquals(port, util.getZkCluster().getClientPort());
        assertEquals("127.0.0.1:" + port + ":/apps/hbase", util.getClusterKey());
        assertEquals(2, util.getHBaseCluster().getNumLiveRegionServers());
        assertEquals(10, util.countRows(USERS));
    }

    @Test
    void settingsTakeEffectAndAnExistingTestGainsAFault() throws Exception {
        util.getConfiguration().setInt("hbase.server.keyvalue.maxsize", 100);
        util.getConfiguration().setInt("hbase.client.scanner.timeout.period", 1000);
        util.startMiniCluster(2);
        Table table = util.createTable(USERS, INFO);
        assertThrows(
                DoNotRetryIOException.class,
                () -> table.put(new Put(INFO).addColumn(INFO, INFO, new byte[100])));

        util.loadNumericRows(table, INFO, 0, 10);
        Events expiries = util.getTestKit().events().ofKind(EventKind.SCANNER_EXPIRED);
        table.getScanner(new Scan().setCaching(1)).next();
        expiries.next().node().kill();
        assertEquals(10, util.countRows(table));
    }

    @Test
    void theTestDirectoryGoesWithTheCluster() throws Exception {
        util.startMiniCluster();
        Path file = util.getDataTestDirOnTestFS("file");
        util.getTestFileSystem().create(file).close();
        assertTrue(new File(util.getDataTestDir("local").toString()).createNewFile());
        util.shutdownMiniCluster();
        assertFalse(util.getTestFileSystem().exists(file));
    }

    @Test
    void whatIsMissingIsNamed() throws Exception {
        util.getConfiguration().set("hbase.coprocessor.master.classes", "example.Observer");
        assertRefused(
                IOException.class, "hbase.coprocessor.master.classes", util::startMiniCluster);
        util.getConfiguration().unset("hbase.coprocessor.master.classes");
        MiniHBaseCluster cluster = util.startMiniCluster();
        assertRefused(UnsupportedOperationException.class, "HDFS", () -> util.getDFSCluster());
        assertRefused(
                UnsupportedOperationException.class,
                "internals",
                () -> cluster.getRegions(USERS).size());
        assertRefused(
                UnsupportedOperationException.class,
                "HMaster.getAssignmentManager",
                () -> cluster.getMaster().getAssignmentManager());
        // Spring and Groovy look at every method, which loads every class in their signatures.
        assertTrue(
                util.getClass().getMethods().length + cluster.getClass().getMethods().length > 200);
    }

    @Test
    void theSmallerInterfaceWorksToo() throws Exception {
        TestingHBaseCluster cluster =
                TestingHBaseCluster.create(
                        TestingHBaseClusterOption.builder().numRegionServers(2).build());
        cluster.start();
        try {
            cluster.stopRegionServer(cluster.getRegionServerAddresses().get(0)).get();
            cluster.stopHBaseCluster();
            assertTrue(cluster.isClusterRunning() && !cluster.isHBaseClusterRunning());
            cluster.startHBaseCluster();
            try (Connection connection = ConnectionFactory.createConnection(cluster.getConf())) {
                assertEquals(
                        cluster.getActiveMasterAddress().get(), connection.getAdmin().getMaster());
            }
        } finally {
            cluster.stop();
        }
    }
}
