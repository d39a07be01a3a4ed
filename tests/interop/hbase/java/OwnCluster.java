import minicluster.testkit.MiniCluster;
import minicluster.testkit.MiniClusterExtension;
import minicluster.testkit.Node;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.client.Table;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Checks on a minicluster of their class's own, one at a time, so that they may break it. */
@Execution(ExecutionMode.SAME_THREAD)
abstract class OwnCluster extends Checks {
    @RegisterExtension
    final MiniClusterExtension extension =
            new MiniClusterExtension(MiniCluster.builder().flags("--timeouts=production"));

    MiniCluster cluster() {
        return extension.cluster();
    }

    @Override
    Configuration defaults() {
        Configuration conf = HBaseConfiguration.create();
        cluster().clientProperties().forEach(conf::set);
        return conf;
    }

    /** Runs a command, like {@code split t m}, and returns what it has printed. */
    String run(String command) {
        return cluster().run(command.split(" ")).strip();
    }

    Node serverOf(Table table, String row) {
        return cluster().serverFor(table.getName().toString(), row);
    }
}
