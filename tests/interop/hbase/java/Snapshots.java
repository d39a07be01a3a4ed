import static org.junit.jupiter.api.Assertions.assertEquals;

import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncAdmin;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.SnapshotDescription;
import org.apache.hadoop.hbase.client.Table;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;

/** Snapshots, beyond what the random histories do with them. */
class Snapshots extends Checks {
    @Test
    void aCloneOutlivesItsTableAndItsSnapshot() throws IOException {
        Table table = createTable("m");
        table.put(List.of(put("a", "f:q=1"), put("z", "g:q=1")));
        String snapshot = freshName();
        admin.snapshot(snapshot, table.getName());
        admin.disableTable(table.getName());
        admin.deleteTable(table.getName());

        TableName clone = TableName.valueOf(freshName());
        admin.cloneSnapshot(snapshot, clone);
        admin.restoreSnapshot(snapshot);
        admin.deleteSnapshot(snapshot);
        assertEquals("a z", rows(connection.getTable(clone), new Scan()));
        assertEquals("a z", rows(table, new Scan()));
        assertEquals(2, admin.getRegions(clone).size());
    }

    @Test
    void theAsynchronousAdminRestoresWithAFailSafeSnapshot() throws Exception {
        Table table = createTable();
        table.put(put("a", "f:q=1"));
        String snapshot = freshName();
        try (AsyncConnection other =
                ConnectionFactory.createAsyncConnection(configuration()).get()) {
            AsyncAdmin async = other.getAdmin();
            async.snapshot(snapshot, table.getName()).get();
            table.put(put("b", "f:q=1"));
            async.disableTable(table.getName()).get();
            async.restoreSnapshot(snapshot, true).get();
            async.enableTable(table.getName()).get();
            var listed =
                    async.listTableSnapshots(Pattern.compile(table.getName().toString())).get();
            assertEquals(
                    List.of(snapshot), listed.stream().map(SnapshotDescription::getName).toList());
        }
        assertEquals("a", rows(table, new Scan()));
    }
}
