import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.Objects;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A JUnit extension that runs {@code minicluster up --hbase}, found on the {@code PATH}. */
final class Minicluster implements BeforeAllCallback, AfterAllCallback {
    private Process process;
    private String addresses;

    @Override
    public void beforeAll(ExtensionContext context) throws IOException {
        String ports = "--port 0 --zk-port 0 --monitor-port 0";
        String command = "minicluster up --hbase --json --exit-with-stdin " + ports;
        process = new ProcessBuilder(command.split(" ")).redirectError(Redirect.INHERIT).start();
        addresses = Objects.requireNonNull(process.inputReader().readLine(), "it did not start");
    }

    @Override
    public void afterAll(ExtensionContext context) throws InterruptedException {
        process.destroy();
        process.waitFor();
    }

    Configuration configuration() {
        Configuration conf = HBaseConfiguration.create();
        conf.set("hbase.zookeeper.quorum", address("zookeeper"));
        return conf;
    }

    /** Runs a command on the cluster, like {@code kill tserver-0}, and returns what it printed. */
    String run(String command) throws IOException, InterruptedException {
        String line = "minicluster --connect " + address("grpc") + " " + command;
        Process child = new ProcessBuilder(line.split(" ")).redirectErrorStream(true).start();
        String output = new String(child.getInputStream().readAllBytes(), UTF_8).strip();
        if (child.waitFor() != 0) {
            throw new IOException(command + ": " + output);
        }
        return output;
    }

    private String address(String name) {
        return addresses.replaceFirst(".*\"" + name + "\":\"([^\"]+)\".*", "$1");
    }
}
