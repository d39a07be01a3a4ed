import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.LocalHBaseCluster;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.util.JVMClusterUtil.RegionServerThread;

/**
 * Lets a test in another language disturb the reference. A connection sends one line, {@code
 * Kill|Move|Split TABLE ROW}, and is answered {@code done} or with an exception.
 */
final class Disturbances {
    private Disturbances() {}

    /** Returns the port. */
    static int serve(LocalHBaseCluster cluster, String host) throws IOException {
        ServerSocket listener = new ServerSocket(0, 1, InetAddress.getByName(host));
        new Thread(() -> accept(cluster, listener)).start();
        return listener.getLocalPort();
    }

    private static void accept(LocalHBaseCluster cluster, ServerSocket listener) {
        while (true) {
            try (Socket socket = listener.accept()) {
                var lines = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
                String answer = "done";
                try {
                    disturb(cluster, lines.readLine().split(" "));
                } catch (Exception failure) {
                    answer = failure.toString();
                }
                socket.getOutputStream().write(answer.getBytes(UTF_8));
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }

    private static void disturb(LocalHBaseCluster cluster, String[] words) throws Exception {
        TableName table = TableName.valueOf(words[1]);
        byte[] row = words[2].getBytes(UTF_8);
        try (AsyncConnection connection =
                ConnectionFactory.createAsyncConnection(cluster.getConfiguration()).get()) {
            // This waits until a server has the region, which an earlier death may delay.
            connection.getTable(table).exists(new Get(row)).get();
            HRegionLocation at = connection.getRegionLocator(table).getRegionLocation(row).get();
            byte[] region = at.getRegion().getRegionName();
            switch (words[0]) {
                case "Kill" -> replace(cluster, at);
                case "Move" -> connection.getAdmin().move(region).get();
                case "Split" -> connection.getAdmin().splitRegion(region, row).get();
                default -> throw new IllegalArgumentException(words[0]);
            }
        }
    }

    /** Kills the server of a region, and starts another so that there are as many as before. */
    private static void replace(LocalHBaseCluster cluster, HRegionLocation at) throws Exception {
        RegionServerThread victim =
                cluster.getLiveRegionServers().stream()
                        .filter(it -> it.getRegionServer().getServerName().equals(at.getServerName()))
                        .findAny()
                        .orElseThrow();
        ((PromptServer) victim.getRegionServer()).die();
        victim.join();
        RegionServerThread successor = cluster.addRegionServer();
        successor.start();
        successor.waitForServerOnline();
    }
}
