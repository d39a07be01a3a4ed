import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.tool.BulkLoadHFiles;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What {@code HFileOutputFormat2} writes, loaded by {@code BulkLoadHFiles}. */
class BulkLoads extends Checks {
    private void load(Table table, Path scratch, List<Cell> cells, String... settings)
            throws Exception {
        var conf = configuration();
        var directory = HFiles.write(conf, scratch, table.getName(), cells, settings);
        BulkLoadHFiles.create(conf).bulkLoad(table.getName(), directory);
    }

    private static List<String> show(Stream<Cell> cells) {
        return cells.map(cell -> Result.create(List.of(cell)))
                .map(
                        it ->
                                text(it.getRow())
                                        + " "
                                        + versions(it)
                                        + " "
                                        + it.rawCells()[0].getType())
                .toList();
    }

    static Stream<Arguments> formats() {
        return HFiles.ENCODINGS.stream()
                .flatMap(
                        encoding ->
                                HFiles.COMPRESSIONS.stream().map(it -> Arguments.of(encoding, it)));
    }

    @ParameterizedTest
    @MethodSource("formats")
    void everyCellArrivesInEachFormat(String encoding, String compression, @TempDir Path scratch)
            throws Exception {
        Table table = createTable();
        List<Cell> cells = HFiles.sample(3000);
        load(table, scratch, cells, HFiles.format(encoding, compression));
        List<Result> stored = results(table, new Scan().setRaw(true).readAllVersions());
        assertEquals(
                show(cells.stream()),
                show(stored.stream().flatMap(row -> row.listCells().stream())));
    }

    @Test
    void theLoaderSplitsAFileThatSpansRegions(@TempDir Path scratch) throws Exception {
        Table table = createTable("b", "c");
        load(
                table,
                scratch,
                List.of(cell("a", F, 1), cell("b", F, 1), cell("c", F, 1), cell("c", G, 1)));
        assertEquals("a b c", rows(table, new Scan()));
        assertEquals("f:q=loaded g:q=loaded", values(table.get(new Get(bytes("c")))));
    }

    @Test
    void ofCellsWithOneKeyTheLastToArriveWins(@TempDir Path scratch) throws Exception {
        Table table = createTable();
        table.put(List.of(put("a", "f:q@1=before"), put("b", "f:q@1=before")));
        load(table, scratch, List.of(cell("a", F, 1), cell("b", F, 1)));
        table.put(put("b", "f:q@1=after"));
        assertEquals("f:q=loaded", values(table.get(new Get(bytes("a")))));
        assertEquals("f:q=after", values(table.get(new Get(bytes("b")))));
    }

    @Test
    void tombstonesThatDifferOnlyInTheirKindAllArrive(@TempDir Path scratch) throws Exception {
        Table table = createTable();
        List<Cell> cells =
                List.of(
                        new KeyValue(bytes("a"), F, null, 5, KeyValue.Type.DeleteFamily),
                        new KeyValue(bytes("a"), F, null, 5, KeyValue.Type.DeleteFamilyVersion),
                        new KeyValue(bytes("a"), F, Q, 5, KeyValue.Type.DeleteColumn),
                        new KeyValue(bytes("a"), F, Q, 5, KeyValue.Type.Delete));
        load(table, scratch, cells);
        Result row = results(table, new Scan().setRaw(true).readAllVersions()).get(0);
        assertEquals(show(cells.stream()), show(row.listCells().stream()));
    }

    @Test
    void aFamilyThatTheTableLacksLoadsNothing(@TempDir Path scratch) throws Exception {
        Table table = createTable();
        List<Cell> cells = List.of(cell("a", F, 1), cell("a", bytes("h"), 1));
        assertThrows(IOException.class, () -> load(table, scratch, cells));
        assertEquals("", rows(table, new Scan()));
    }

    static Cell cell(String row, byte[] family, long timestamp) {
        return new KeyValue(bytes(row), family, Q, timestamp, bytes("loaded"));
    }
}
