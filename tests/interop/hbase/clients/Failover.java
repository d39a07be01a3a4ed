import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/**
 * An application for the Java clients 2.5 and 3.0: {@code Failover PROPERTY=VALUE…}.
 *
 * <p>For each line of its input it creates a table of that name, and counts up in all its tables so
 * far. It prints the master's port and the counts.
 */
public final class Failover {
    private static final byte[] F = Bytes.toBytes("f");

    private Failover() {}

    public static void main(String[] arguments) throws Exception {
        Configuration conf = HBaseConfiguration.create();
        for (String argument : arguments) {
            conf.set(argument.split("=")[0], argument.split("=")[1]);
        }
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        try (Connection connection = ConnectionFactory.createConnection(conf)) {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                var admin = connection.getAdmin();
                var descriptor = TableDescriptorBuilder.newBuilder(TableName.valueOf(line));
                admin.createTable(
                        descriptor.setColumnFamily(ColumnFamilyDescriptorBuilder.of(F)).build());
                StringBuilder output = new StringBuilder().append(admin.getMaster().getPort());
                for (TableName name : admin.listTableNames()) {
                    try (Table table = connection.getTable(name)) {
                        output.append(" " + name + "=" + table.incrementColumnValue(F, F, F, 1));
                    }
                }
                System.out.println(output);
            }
        }
    }
}
