import java.io.File;
import java.util.Map;
import org.apache.accumulo.core.data.TableId;
import org.apache.accumulo.core.spi.balancer.SimpleLoadBalancer;
import org.apache.accumulo.minicluster.MiniAccumuloCluster;
import org.apache.accumulo.minicluster.MiniAccumuloConfig;

/**
 * Runs Accumulo's own MiniAccumuloCluster, prints its ZooKeeper's address, and ends with its input.
 */
public final class Reference {
    /** It moves no tablet, since a move would flush it. */
    public static final class Unbalanced extends SimpleLoadBalancer {
        public Unbalanced(TableId table) {
            super(table);
        }

        @Override
        public long balance(BalanceParameters parameters) {
            return 60_000;
        }
    }

    public static void main(String[] arguments) throws Exception {
        MiniAccumuloConfig config = new MiniAccumuloConfig(new File(arguments[0]), arguments[2]);
        config.setInstanceName(arguments[1]);
        config.setSiteConfig(
                Map.of(
                        "rpc.bind.addr",
                        "127.0.0.1",
                        "rpc.advertise.addr",
                        "127.0.0.1",
                        // Files then change only when a client asks.
                        "table.compaction.major.ratio",
                        "1000",
                        "table.file.max",
                        "1000",
                        "table.balancer",
                        Unbalanced.class.getName(),
                        "tserver.scan.files.open.max",
                        "2000"));
        try (MiniAccumuloCluster cluster = new MiniAccumuloCluster(config)) {
            cluster.start();
            System.out.println(cluster.getZooKeepers());
            System.in.readAllBytes();
        }
        System.exit(0);
    }
}
