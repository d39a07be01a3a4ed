import java.io.OutputStream;
import java.io.PrintStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseTestingUtility;

/**
 * HBase's test cluster as a test would start it: {@code HBasePeer DIRECTORY}.
 *
 * <p>Prints ZooKeeper's address and the master's on one line once the cluster has started, and runs
 * until its input ends.
 */
public final class HBasePeer {
    private static final String HOST = "127.0.0.1";

    private HBasePeer() {}

    public static void main(String[] arguments) {
        // Hadoop prints lines of its own.
        PrintStream out = System.out;
        System.setOut(System.err);
        try {
            out.println(start(arguments[0]));
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (Throwable failure) {
            failure.printStackTrace();
            // The cluster's threads would keep the JVM alive.
            Runtime.getRuntime().halt(1);
        }
        Runtime.getRuntime().halt(0);
    }

    private static String start(String directory) throws Exception {
        System.setProperty(HBaseTestingUtility.BASE_TEST_DIRECTORY_KEY, directory);
        HBaseTestingUtility utility = new HBaseTestingUtility();
        Configuration conf = utility.getConfiguration();
        for (String role : new String[] {"master", "regionserver"}) {
            conf.set("hbase." + role + ".ipc.address", HOST);
            conf.set("hbase." + role + ".info.bindAddress", HOST);
        }
        conf.set("hbase.master.hostname", HOST);
        conf.set("hbase.unsafe.regionserver.hostname", HOST);
        conf.set("hbase.zookeeper.quorum", HOST);
        utility.startMiniCluster();
        int zooKeeper = utility.getZkCluster().getClientPort();
        int master = utility.getAdmin().getMaster().getPort();
        return HOST + ":" + zooKeeper + " " + HOST + ":" + master;
    }
}
