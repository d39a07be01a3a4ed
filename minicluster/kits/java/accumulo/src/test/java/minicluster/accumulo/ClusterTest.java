package minicluster.accumulo;

import java.io.File;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import minicluster.testkit.MiniCluster;
import org.apache.accumulo.core.client.AccumuloClient;
import org.apache.accumulo.core.client.BatchWriter;
import org.apache.accumulo.core.client.ScannerBase;
import org.apache.accumulo.core.client.admin.TableOperations;
import org.apache.accumulo.core.client.security.tokens.PasswordToken;
import org.apache.accumulo.core.data.Mutation;
import org.apache.accumulo.minicluster.MiniAccumuloCluster;
import org.apache.accumulo.minicluster.MiniAccumuloConfig;
import org.apache.hadoop.io.Text;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a cluster of its own, through the drop-in. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class ClusterTest {
    static final String TABLE = "t";

    @TempDir File directory;
    MiniAccumuloCluster accumulo;
    MiniCluster faults;
    AccumuloClient client;
    TableOperations tables;

    @BeforeEach
    void start() throws Exception {
        MiniAccumuloConfig config = new MiniAccumuloConfig(new File(directory, "mac"), "hush");
        accumulo = new MiniAccumuloCluster(config.setNumTservers(3).setNumScanServers(1));
        accumulo.start();
        faults = accumulo.faults();
        client = accumulo.createAccumuloClient("root", new PasswordToken("hush"));
        tables = client.tableOperations();
    }

    @AfterEach
    void stop() throws Exception {
        client.close();
        accumulo.close();
    }

    void put(String row, String value) throws Exception {
        try (BatchWriter writer = client.createBatchWriter(TABLE)) {
            writer.addMutation(new Mutation(row).at().family("f").qualifier("q").put(value));
        }
    }

    List<String> scan() throws Exception {
        return read(client.createScanner(TABLE));
    }

    static <T> Future<T> inBackground(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        new Thread(task).start();
        return task;
    }

    static TreeSet<Text> points(String... rows) {
        return Stream.of(rows).map(Text::new).collect(Collectors.toCollection(TreeSet::new));
    }

    /** Returns each entry as "row=value", and closes the scanner. */
    static List<String> read(ScannerBase scanner) {
        try (scanner) {
            return scanner.stream()
                    .map(it -> it.getKey().getRow() + "=" + it.getValue())
                    .collect(Collectors.toList());
        }
    }
}
