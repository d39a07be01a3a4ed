import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.tool.BulkLoadHFiles;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Bulk loads that minicluster refuses. HBase would find the damage only when it read the file. */
class BulkLoadRefusals extends Checks {
    private void assertRefused(Table table, org.apache.hadoop.fs.Path directory, String... words)
            throws IOException {
        var loader = BulkLoadHFiles.create(configuration());
        Throwable failure =
                assertThrows(IOException.class, () -> loader.bulkLoad(table.getName(), directory));
        String causes =
                Stream.iterate(failure, it -> it != null, Throwable::getCause).toList().toString();
        assertTrue(Stream.of(words).allMatch(causes::contains), causes);
        assertEquals("", rows(table, new Scan()));
    }

    @Test
    void oneDamagedFileIsNamedAndNoneIsLoaded(@TempDir Path scratch) throws Exception {
        Table table = createTable();
        List<Cell> cells = new ArrayList<>(HFiles.sample(3000));
        cells.add(BulkLoads.cell("a", G, 1));
        var directory =
                HFiles.write(
                        configuration(),
                        scratch,
                        table.getName(),
                        cells,
                        HFiles.format("NONE", "none"));
        Path file = HFiles.fileIn(directory);
        byte[] bytes = Files.readAllBytes(file);
        bytes[bytes.length / 2] ^= 1;
        Files.write(file, bytes);
        Files.delete(file.resolveSibling("." + file.getFileName() + ".crc"));
        assertRefused(table, directory, file.toString(), "checksum");
    }
}
