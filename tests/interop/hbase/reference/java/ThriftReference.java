import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.thrift.ThriftServer;

/** HBase's Thrift gateway: {@code ThriftReference PROPERTY=VALUE... -- ITS_OWN_OPTIONS...}. */
public final class ThriftReference {
    private ThriftReference() {}

    public static void main(String[] arguments) throws Exception {
        Configuration conf = HBaseConfiguration.create();
        int end = Arrays.asList(arguments).indexOf("--");
        for (String property : Arrays.copyOf(arguments, end)) {
            String[] parts = property.split("=", 2);
            conf.set(parts[0], parts[1]);
        }
        new ThriftServer(conf).run(Arrays.copyOfRange(arguments, end + 1, arguments.length));
    }
}
