import java.io.File;
import java.io.OutputStream;
import java.util.Map;
import org.apache.accumulo.core.client.AccumuloClient;
import org.apache.accumulo.core.client.BatchWriter;
import org.apache.accumulo.core.client.Scanner;
import org.apache.accumulo.core.client.security.tokens.PasswordToken;
import org.apache.accumulo.core.data.Mutation;
import org.apache.accumulo.minicluster.MiniAccumuloCluster;
import org.apache.accumulo.minicluster.MiniAccumuloConfig;

/**
 * MiniAccumuloCluster as a test would use it: {@code AccumuloPeer DIRECTORY}.
 *
 * <p>Prints a line once the cluster has started, and another once a new table has returned its
 * first row. A third has the milliseconds that all this took. Runs until its input ends.
 */
public final class AccumuloPeer {
    private static final String HOST = "127.0.0.1";
    private static final String PASSWORD = "secret";
    private static final Map<String, String> SITE =
            Map.of("rpc.bind.addr", HOST, "rpc.advertise.addr", HOST, "table.durability", "flush");

    private AccumuloPeer() {}

    public static void main(String[] arguments) throws Exception {
        long began = System.nanoTime();
        var config = new MiniAccumuloConfig(new File(arguments[0], "accumulo"), PASSWORD);
        try (var cluster = new MiniAccumuloCluster(config.setSiteConfig(SITE))) {
            cluster.start();
            System.out.println("ready");
            try (var client = cluster.createAccumuloClient("root", new PasswordToken(PASSWORD))) {
                System.out.println(firstRow(client));
                System.out.println((System.nanoTime() - began) / 1e6);
            }
            System.in.transferTo(OutputStream.nullOutputStream());
        }
    }

    private static String firstRow(AccumuloClient client) throws Exception {
        client.tableOperations().create("first");
        try (BatchWriter writer = client.createBatchWriter("first")) {
            Mutation mutation = new Mutation("row");
            mutation.put("f", "q", "written");
            writer.addMutation(mutation);
        }
        try (Scanner scanner = client.createScanner("first")) {
            return scanner.iterator().next().getValue().toString();
        }
    }
}
