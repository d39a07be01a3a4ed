import java.io.IOException;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.junit.jupiter.api.BeforeAll;

/** Checks that share one table, split at {@code m}, and each take fresh rows in it. */
abstract class Rows extends Checks {
    Table table;

    @BeforeAll
    void createSharedTable() throws IOException {
        table = createTable("m");
    }

    /** Writes the cells to a fresh row, and returns its key. */
    byte[] rowWith(String... cells) throws IOException {
        String row = freshName();
        if (cells.length > 0) {
            table.put(put(row, cells));
        }
        return bytes(row);
    }

    static Put put(byte[] row, String... cells) {
        return put(text(row), cells);
    }

    String valuesOf(byte[] row) throws IOException {
        return values(table.get(new Get(row)));
    }

    String versionsOf(byte[] row) throws IOException {
        return versions(table.get(new Get(row).readAllVersions()));
    }
}
