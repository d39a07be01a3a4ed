import java.io.File;
import java.io.OutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.LocalHBaseCluster;
import org.apache.hadoop.hbase.master.HMaster;
import org.apache.hadoop.hbase.zookeeper.MiniZooKeeperCluster;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/**
 * Apache HBase in one JVM, on the local disk: {@code Reference DIRECTORY SCANNER_LEASE_MS}.
 *
 * <p>Once the master is ready it prints three addresses on a line: ZooKeeper's, the master's, and
 * that of its {@link Disturbances}. It runs until its input ends.
 */
public final class Reference {
    private static final String HOST = "127.0.0.1";
    private static final int REGION_SERVERS = 3;

    private Reference() {}

    public static void main(String[] arguments) {
        try {
            System.out.println(start(new File(arguments[0]), Integer.parseInt(arguments[1])));
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (Exception failure) {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
        Runtime.getRuntime().halt(0);
    }

    private static String start(File directory, int scannerLeaseMs) throws Exception {
        Configuration conf = HBaseConfiguration.create();
        conf.set("hbase.tmp.dir", directory.getPath());
        conf.set("hadoop.tmp.dir", directory.getPath());
        conf.setInt("hbase.client.scanner.timeout.period", scannerLeaseMs);
        for (String role : new String[] {"master", "regionserver"}) {
            conf.set("hbase." + role + ".ipc.address", HOST);
            conf.setInt("hbase." + role + ".port", 0);
            conf.setInt("hbase." + role + ".info.port", -1);
        }
        conf.set("hbase.master.hostname", HOST);
        conf.set("hbase.unsafe.regionserver.hostname", HOST);
        conf.set("hbase.zookeeper.quorum", HOST);

        // The local filesystem cannot promise what the default log demands.
        conf.setBoolean("hbase.unsafe.stream.capability.enforce", false);
        conf.set("hbase.wal.provider", "filesystem");

        // How soon a lapsed lease is noticed, and a region's load reported.
        conf.setInt("hbase.server.thread.wakefrequency", 200);
        conf.setInt("hbase.regionserver.msginterval", 300);
        // How long the master collects orders for a region server before it sends them.
        conf.setInt("hbase.procedure.remote.dispatcher.delay.msec", 5);

        DefaultMetricsSystem.setMiniClusterMode(true);
        int port = new MiniZooKeeperCluster(conf).startup(new File(directory, "zookeeper"));
        conf.setInt("hbase.zookeeper.property.clientPort", port);
        var cluster =
                new LocalHBaseCluster(conf, 1, REGION_SERVERS, HMaster.class, PromptServer.class);
        cluster.startup();
        int master = cluster.getActiveMaster().getServerName().getPort();
        int control = Disturbances.serve(cluster, HOST);
        return "%1$s:%2$d %1$s:%3$d %1$s:%4$d".formatted(HOST, port, master, control);
    }
}
