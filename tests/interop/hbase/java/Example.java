import static org.junit.jupiter.api.Assertions.assertEquals;

import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An application's test, with {@link Minicluster} and nothing else from this folder. */
class Example {
    @RegisterExtension static final Minicluster CLUSTER = new Minicluster();

    @Test
    void aWriteSurvivesTheDeathOfItsServer() throws Exception {
        TableName users = TableName.valueOf("users");
        byte[] ada = Bytes.toBytes("ada");
        byte[] info = Bytes.toBytes("info");
        try (Connection connection = ConnectionFactory.createConnection(CLUSTER.configuration())) {
            connection
                    .getAdmin()
                    .createTable(
                            TableDescriptorBuilder.newBuilder(users)
                                    .setColumnFamily(ColumnFamilyDescriptorBuilder.of(info))
                                    .build());
            Table table = connection.getTable(users);
            CLUSTER.run("move users ada tserver-1");
            table.put(new Put(ada).addColumn(info, Bytes.toBytes("city"), Bytes.toBytes("London")));

            CLUSTER.run("kill tserver-1");

            assertEquals("London", Bytes.toString(table.get(new Get(ada)).value()));
        }
    }
}
