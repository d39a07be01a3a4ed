import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import minicluster.testkit.Breakpoint;
import minicluster.testkit.Node;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;

/** The client keeps going through each fault, and nothing that was acknowledged is lost. */
class Faults extends OwnCluster {
    private Table table;

    @BeforeEach
    void createTable() throws IOException {
        table = createTable("h", "p");
    }

    @AfterEach
    void heal() throws Exception {
        cluster().healAll();
    }

    private void underLoad(Executable fault) throws Throwable {
        try (Workload workload = new Workload(table)) {
            workload.awaitProgress();
            fault.execute();
            workload.awaitProgress();
            // A new connection knows no zombie, and has to find everything from ZooKeeper on.
            try (Connection fresh = ConnectionFactory.createConnection(configuration())) {
                workload.verify(fresh.getTable(table.getName()));
            }
        }
    }

    private Node serverOtherThan(Node server) {
        return cluster().node(server.id().equals("tserver-0") ? "tserver-1" : "tserver-0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"kill", "restart", "zombie", "stop-server"})
    void aServerGoes(String fault) throws Throwable {
        Node victim = serverOtherThan(cluster().metadataServer());
        run("move " + table.getName() + " h " + victim);
        underLoad(() -> run(fault + " " + victim));
    }

    @ParameterizedTest
    @ValueSource(strings = {"kill", "zombie"})
    void theCatalogsServerGoes(String fault) throws Throwable {
        Node victim = cluster().metadataServer();
        run("move " + table.getName() + " h " + victim);
        underLoad(() -> run(fault + " " + victim));
    }

    @Test
    void regionsSplit() throws Throwable {
        underLoad(
                () -> {
                    run("split " + table.getName() + " a-c");
                    admin.split(table.getName(), bytes("w"));
                    waitUntil(
                            "there are five regions",
                            () -> admin.getRegions(table.getName()).size() == 5);
                });
    }

    @Test
    void regionsMerge() throws Throwable {
        underLoad(() -> run("merge " + table.getName()));
        assertEquals(1, admin.getRegions(table.getName()).size());
    }

    @Test
    void aRegionMoves() throws Throwable {
        underLoad(
                () ->
                        run(
                                "move "
                                        + table.getName()
                                        + " h "
                                        + serverOtherThan(serverOf(table, "h"))));
    }

    @ParameterizedTest
    @ValueSource(strings = {"kill", "zombie"})
    void theManagerFailsOverAndItsSuccessorRecoversAServer(String fault) throws Throwable {
        ServerName before = admin.getMaster();
        underLoad(
                () -> {
                    Node victim = serverOf(table, "h");
                    run(fault + " " + cluster().activeManager());
                    victim.kill();
                });
        assertTrue(admin.isTableAvailable(createTable("m").getName()));
        assertNotEquals(before, admin.getMaster());
    }

    @ParameterizedTest
    @ValueSource(strings = {"kill", "zombie"})
    void anOpenScannerResumesWithinItsRow(String fault) throws Exception {
        table.put(Stream.of("h", "i", "z").map(row -> put(row, "f:a=1", "f:b=2")).toList());
        try (ResultScanner scanner = table.getScanner(new Scan().setBatch(1).setCaching(1))) {
            assertEquals("f:a=1", values(scanner.next()));
            run(fault + " " + serverOf(table, "h"));
            List<Result> rest = List.of(scanner.next(10));
            assertEquals("h i i z z", rows(rest));
            assertEquals("f:b=2", values(rest.get(0)));
        }
    }

    @Test
    void anIncrementRetriedAtAPausedServerCountsOnce() throws Exception {
        Configuration impatient = configuration();
        impatient.setInt("hbase.rpc.write.timeout", 200);
        impatient.setInt("hbase.client.retries.number", 100);
        Node server = serverOtherThan(cluster().metadataServer());
        run("move " + table.getName() + " h " + server);
        try (MeteredClient client = new MeteredClient(impatient)) {
            Table counters = client.table(table.getName());
            server.pause();
            FutureTask<Long> increment =
                    new FutureTask<>(() -> counters.incrementColumnValue(bytes("h"), F, Q, 1));
            new Thread(increment).start();
            waitUntil("two attempts have timed out", () -> client.unknownOutcomes() >= 2);
            server.resume();
            assertEquals(1, increment.get());
        }
        assertEquals(2, table.incrementColumnValue(bytes("h"), F, Q, 1));
    }

    @Test
    void theClustersMetricsDropAKilledServer() throws Exception {
        ServerName victim =
                table.getRegionLocator().getRegionLocation(bytes("h"), true).getServerName();
        serverOf(table, "h").kill();
        cluster().settle();
        Set<ServerName> live = admin.getClusterMetrics().getLiveServerMetrics().keySet();
        assertEquals(2, live.size());
        assertFalse(live.contains(victim));
    }

    @Test
    void anIncrementWhoseServerDiesAfterTheSyncCountsOnce() throws Exception {
        cluster().at(Breakpoint.AFTER_LOG_SYNC).table(table.getName().toString()).kill();
        assertEquals(1, table.incrementColumnValue(bytes("h"), F, Q, 1));
        assertEquals(2, admin.getRegionServers().size());
        assertEquals(2, table.incrementColumnValue(bytes("h"), F, Q, 1));
    }
}
