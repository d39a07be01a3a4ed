import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.junit.jupiter.api.Test;

/** HBase's client and the {@code minicluster} command see the same tables. */
class SharedTables extends OwnCluster {
    @Test
    void theCommandSeesWhatTheClientWrote() throws Exception {
        Table table = createTable("m");
        TableName name = table.getName();
        table.put(List.of(put("a", "f:q@7=one"), put("b", "f:q@7=gone"), put("z", "g:q@8=two")));
        table.delete(new Delete(bytes("b")));

        assertTrue(run("tables").lines().anyMatch(name.toString()::equals));
        assertEquals("a\tf:q\t7\tone\nz\tg:q\t8\ttwo", run("scan " + name));
        assertEquals(
                List.of("[..m]", "[m..]"),
                run("tablets " + name).lines().map(line -> line.split("\t")[0]).toList());
    }

    @Test
    void theClientSeesWhatTheCommandWrote() throws Exception {
        Table table = createTable();
        table.put(put("gone", "f:q=1"));
        run("put " + table.getName() + " r f q value");
        run("delete " + table.getName() + " gone");
        assertEquals(
                List.of("f:q=value"),
                results(table, new Scan()).stream().map(Checks::values).toList());
    }

    @Test
    void theClientUsesATableThatTheCommandCreated() throws Exception {
        TableName name = TableName.valueOf(freshName());
        run("create-table " + name + " --splits m");
        run("put " + name + " a f q theirs");
        assertTrue(List.of(admin.listTableNames()).contains(name));
        assertEquals(2, admin.getRegions(name).size());

        Table table = connection.getTable(name);
        assertEquals("f:q=theirs", values(table.get(new Get(bytes("a")))));
        table.put(put("z", "f:q=mine"));
        assertEquals("mine", run("get " + name + " z f q"));
    }

    @Test
    void theClientSeesTheCommandDisableAndDeleteATable() throws Exception {
        TableName name = createTable().getName();
        run("disable " + name);
        assertTrue(admin.isTableDisabled(name));
        run("delete-table " + name);
        assertFalse(admin.tableExists(name));
    }
}
