import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hbase.thirdparty.com.google.gson.JsonParser;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Checks on a minicluster of their class's own, one at a time, so that they may break it. */
@Execution(ExecutionMode.SAME_THREAD)
abstract class OwnCluster extends Checks {
    @RegisterExtension final Minicluster cluster = new Minicluster();

    @Override
    Configuration defaults() {
        return cluster.configuration();
    }

    /** The node that the command line names for a row's tablet. */
    String serverOf(Table table, String row) throws Exception {
        return cluster.run("tablets --json " + table.getName())
                .lines()
                .map(line -> JsonParser.parseString(line).getAsJsonObject())
                .filter(tablet -> tablet.get("start").getAsString().compareTo(row) <= 0)
                .reduce((earlier, later) -> later)
                .orElseThrow()
                .get("server")
                .getAsString();
    }
}
