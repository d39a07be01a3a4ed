import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ClusterConnection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.MetricsConnection;
import org.apache.hadoop.hbase.client.Table;

/** A connection that tells how many of its attempts failed, which its retries otherwise hide. */
final class MeteredClient implements AutoCloseable {
    private final ClusterConnection connection;

    MeteredClient(Configuration conf) throws IOException {
        Configuration metered = new Configuration(conf);
        metered.setBoolean(MetricsConnection.CLIENT_SIDE_METRICS_ENABLED_KEY, true);
        connection = (ClusterConnection) ConnectionFactory.createConnection(metered);
    }

    Table table(TableName name) throws IOException {
        return connection.getTable(name);
    }

    /** Failed attempts that may have applied: all but those that were sent to the wrong server. */
    long unknownOutcomes() {
        return count("rpcTotalExceptions")
                - count("rpcRemoteExceptions_NotServingRegionException")
                - count("rpcRemoteExceptions_RegionMovedException");
    }

    private long count(String name) {
        var counter = connection.getConnectionMetrics().getRpcCounters().get(name);
        return counter == null ? 0 : counter.getCount();
    }

    @Override
    public void close() throws IOException {
        connection.close();
    }
}
