package example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import minicluster.testkit.Breakpoint;
import minicluster.testkit.MiniCluster;
import minicluster.testkit.MiniClusterExtension;
import minicluster.testkit.Nemesis;
import minicluster.testkit.Node;
import minicluster.testkit.Trap;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;

/** An application's tests with the test kit. */
class FaultsTest {
    private static final TableName USERS = TableName.valueOf("users");
    private static final byte[] ADA = Bytes.toBytes("ada");
    private static final byte[] INFO = Bytes.toBytes("info");

    @RegisterExtension final MiniClusterExtension hbase = new MiniClusterExtension();

    private Connection connection;
    private Table users;

    @BeforeEach
    void createTable(MiniCluster cluster) throws IOException {
        Configuration conf = HBaseConfiguration.create();
        cluster.clientProperties().forEach(conf::set);
        conf.setInt("hbase.rpc.timeout", 2000);
        conf.setInt("hbase.client.retries.number", 30);
        connection = ConnectionFactory.createConnection(conf);
        connection
                .getAdmin()
                .createTable(
                        TableDescriptorBuilder.newBuilder(USERS)
                                .setColumnFamily(
                                        ColumnFamilyDescriptorBuilder.newBuilder(INFO)
                                                .setTimeToLive(3600)
                                                .build())
                                .build());
        users = connection.getTable(USERS);
    }

    @AfterEach
    void disconnect() throws IOException {
        connection.close();
    }

    private long visit() throws IOException {
        return users.incrementColumnValue(ADA, INFO, Bytes.toBytes("visits"), 1);
    }

    @Test
    void aVisitCountsOnceAlthoughItsServerDiesBeforeReplying(MiniCluster cluster) throws Exception {
        Node server = cluster.serverFor("users", "ada");
        try (Trap synced = cluster.at(Breakpoint.AFTER_LOG_SYNC).table("users").hold()) {
            Future<Long> visits = ForkJoinPool.commonPool().submit(this::visit);
            synced.reached();
            server.kill();
            assertEquals(1, visits.get());
        }
        assertNotEquals(server, cluster.serverFor("users", "ada"));

        cluster.clock().advance(Duration.ofHours(2));
        assertFalse(users.exists(new Get(ADA)));
    }

    @Test
    void visitsCountOnceUnderANemesis(MiniCluster cluster) throws IOException {
        long expected = 0;
        try (Nemesis nemesis = cluster.nemesis(7, Duration.ofSeconds(3))) {
            while (nemesis.isRunning()) {
                assertEquals(++expected, visit());
            }
            assertFalse(nemesis.faults().isEmpty());
        }
    }
}
