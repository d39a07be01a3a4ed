import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.HColumnDescriptor;
import org.apache.hadoop.hbase.HTableDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;

import java.util.List;

/** Takes a table through its life, and prints what it sees: {@code Application ZOOKEEPER TABLE}. */
public final class Application {
    private static final byte[] F = Bytes.toBytes("f");

    private Application() {}

    public static void main(String[] arguments) throws Exception {
        Configuration conf = HBaseConfiguration.create();
        conf.set("hbase.zookeeper.quorum", arguments[0]);
        TableName name = TableName.valueOf(arguments[1]);
        try (Connection connection = ConnectionFactory.createConnection(conf);
                Admin admin = connection.getAdmin();
                Table table = connection.getTable(name)) {
            byte[][] splits = {Bytes.toBytes("m")};
            admin.createTable(
                    new HTableDescriptor(name).addFamily(new HColumnDescriptor(F)), splits);
            System.out.println("enabled " + admin.isTableEnabled(name));
            table.put(List.of(put("a"), put("z")));
            admin.flush(name);
            try (ResultScanner scanner = table.getScanner(new Scan())) {
                for (Result row : scanner) {
                    System.out.println("row " + Bytes.toString(row.getRow()));
                }
            }
            admin.disableTable(name);
            System.out.println("disabled " + admin.isTableDisabled(name));
            admin.deleteTable(name);
            System.out.println("exists " + admin.tableExists(name));
        }
    }

    private static Put put(String row) {
        return new Put(Bytes.toBytes(row)).addColumn(F, F, F);
    }
}
