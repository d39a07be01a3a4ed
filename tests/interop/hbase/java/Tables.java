import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotEnabledException;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Creating, describing, altering and removing tables, and the usual mistakes in that. */
class Tables extends Checks {
    private List<String> starts(TableName name) throws IOException {
        return admin.getRegions(name).stream().map(region -> text(region.getStartKey())).toList();
    }

    @Test
    void aNewTableIsListedAndAvailable() throws IOException {
        TableName name = createTable("p", "h").getName();
        assertEquals(List.of("", "h", "p"), starts(name));
        assertTrue(admin.tableExists(name));
        assertTrue(admin.isTableEnabled(name));
        assertTrue(admin.isTableAvailable(name));
        assertTrue(List.of(admin.listTableNames()).contains(name));
        assertTrue(admin.listTableNamesByState(true).contains(name));
        assertEquals(List.of(admin.getDescriptor(name)), admin.listTableDescriptors(List.of(name)));
    }

    @Test
    void aPatternHasToMatchTheWholeName() throws IOException {
        TableName name = createTable().getName();
        String prefix = name.toString().substring(0, 8);
        assertEquals(List.of(name), List.of(admin.listTableNames(Pattern.compile(prefix + "."))));
        assertEquals(List.of(), List.of(admin.listTableNames(Pattern.compile(prefix))));
        assertEquals(
                List.of(admin.getDescriptor(name)),
                admin.listTableDescriptors(Pattern.compile(prefix + ".")));
    }

    @Test
    void systemTablesAreListedOnlyOnRequest() throws IOException {
        Pattern system = Pattern.compile("hbase:.*");
        assertEquals(List.of(), List.of(admin.listTableNames(system, false)));
        assertEquals(
                "[hbase:meta, hbase:namespace]",
                Arrays.toString(admin.listTableNames(system, true)));
    }

    @Test
    void aDescriptorKeepsItsAttributes() throws IOException {
        ColumnFamilyDescriptor tuned =
                family(F)
                        .setMaxVersions(7)
                        .setMinVersions(2)
                        .setTimeToLive(86_400)
                        .setBlocksize(8192)
                        .setBloomFilterType(BloomType.ROWCOL)
                        .setCompressionType(Compression.Algorithm.GZ)
                        .setDataBlockEncoding(DataBlockEncoding.FAST_DIFF)
                        .setInMemory(true)
                        .setValue(bytes("mine"), bytes("\\x00\\xFF"))
                        .setConfiguration("my.setting", "1")
                        .build();
        ColumnFamilyDescriptor plain = family(G).build();
        Table table =
                createTable(
                        describe(tuned, plain)
                                .setMaxFileSize(1L << 30)
                                .setValue("owner", "ada")
                                .build());

        TableDescriptor stored = table.getDescriptor();
        assertEquals(List.of(tuned, plain), List.of(stored.getColumnFamilies()));
        assertEquals(1L << 30, stored.getMaxFileSize());
        assertEquals("ada", stored.getValue("owner"));
    }

    @Test
    void aFamilyIsAddedAndItsVersionsChanged() throws IOException {
        Table table = createTable(describe(family(F).build()).build());
        Get all = new Get(bytes("r")).readAllVersions();
        admin.addColumnFamily(table.getName(), family(G).setMaxVersions(3).build());
        table.put(put("r", "g:q@1=", "g:q@2=", "g:q@3="));
        assertEquals("g:q@3= g:q@2= g:q@1=", versions(table.get(all)));

        admin.modifyColumnFamily(table.getName(), family(G).setMaxVersions(2).build());
        assertEquals(2, table.getDescriptor().getColumnFamily(G).getMaxVersions());
        assertEquals("g:q@3= g:q@2=", versions(table.get(all)));
    }

    @Test
    void aDeletedFamilyComesBackEmpty() throws IOException {
        Table table = createTable();
        table.put(put("r", "f:q=1", "g:q=2"));
        admin.deleteColumnFamily(table.getName(), G);
        assertEquals("f:q=1", values(table.get(new Get(bytes("r")))));
        assertThrows(
                NoSuchColumnFamilyException.class,
                () -> table.get(new Get(bytes("r")).addFamily(G)));

        admin.addColumnFamily(table.getName(), family(G).build());
        assertEquals("f:q=1", values(table.get(new Get(bytes("r")))));
        table.put(put("r", "g:q@1=backdated"));
        assertEquals("f:q=1 g:q=backdated", values(table.get(new Get(bytes("r")))));
    }

    @Test
    void aWholeDescriptorIsReplaced() throws IOException {
        Table table = createTable();
        table.put(put("r", "f:old@1=1", "f:new=2", "g:q=3"));
        admin.modifyTable(
                TableDescriptorBuilder.newBuilder(table.getDescriptor())
                        .modifyColumnFamily(family(F).setTimeToLive(3600).build())
                        .removeColumnFamily(G)
                        .setColumnFamily(family(bytes("h")).build())
                        .setValue("owner", "ada")
                        .build());
        table.put(put("r", "h:q=4"));
        assertEquals("f:new=2 h:q=4", values(table.get(new Get(bytes("r")))));
        assertEquals("ada", table.getDescriptor().getValue("owner"));
    }

    @Test
    void aDisabledTableKeepsItsDataAndServesNone() throws IOException {
        Table table = createTable("m");
        TableName name = table.getName();
        table.put(put("r", "f:q=1"));
        admin.disableTable(name);
        assertTrue(admin.isTableDisabled(name));
        assertTrue(admin.listTableNamesByState(false).contains(name));
        assertEquals(List.of("", "m"), starts(name));
        assertThrows(TableNotEnabledException.class, () -> table.get(new Get(bytes("r"))));
        assertThrows(TableNotEnabledException.class, () -> admin.disableTable(name));
        admin.addColumnFamily(name, family(bytes("h")).build());

        admin.enableTable(name);
        table.put(put("r", "h:q=2"));
        assertEquals("f:q=1 h:q=2", values(table.get(new Get(bytes("r")))));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void truncationEmptiesAndEnablesATable(boolean keepSplits) throws IOException {
        Table table = createTable("m");
        TableDescriptor before = table.getDescriptor();
        table.put(List.of(put("a", "f:q=1"), put("z", "f:q=1")));
        admin.disableTable(table.getName());
        admin.truncateTable(table.getName(), keepSplits);

        assertEquals(keepSplits ? List.of("", "m") : List.of(""), starts(table.getName()));
        assertEquals(before, table.getDescriptor());
        table.put(put("y", "f:q@1=backdated"));
        assertEquals("y", rows(table, new Scan()));
    }

    @Test
    void aDeletedTablesNameIsFreeAgain() throws IOException {
        Table table = createTable("m");
        TableDescriptor descriptor = table.getDescriptor();
        table.put(put("a", "f:q=1"));
        admin.disableTable(table.getName());
        admin.deleteTable(table.getName());
        assertFalse(admin.tableExists(table.getName()));
        assertThrows(TableNotFoundException.class, () -> table.get(new Get(bytes("a"))));

        createTable(descriptor).put(put("b", "f:q=1"));
        assertEquals("b", rows(table, new Scan()));
    }

    @Test
    void aFamilyIsDeletedFromADisabledTable() throws IOException {
        Table table = createTable();
        table.put(put("r", "f:q=1", "g:q=2"));
        admin.disableTable(table.getName());
        admin.deleteColumnFamily(table.getName(), G);
        assertTrue(admin.isTableDisabled(table.getName()));
        admin.enableTable(table.getName());
        assertTrue(admin.isTableAvailable(table.getName()));
        assertEquals("f:q=1", values(table.get(new Get(bytes("r")))));
    }

    @Test
    void aListingHasTheDefaultNamespaceFirstAndTakesAnyPattern() throws IOException {
        String prefix = freshName();
        admin.createNamespace(NamespaceDescriptor.create(prefix).build());
        List<TableName> names =
                Stream.of("-users", "-größe", ":items")
                        .map(it -> TableName.valueOf(prefix + it))
                        .toList();
        for (TableName name : names) {
            createTable(
                            TableDescriptorBuilder.newBuilder(name)
                                    .setColumnFamily(family(F).build())
                                    .build())
                    .put(put("r", "f:q=1"));
        }
        assertEquals(
                List.of(names.get(1), names.get(0), names.get(2)),
                List.of(admin.listTableNames(Pattern.compile("(?:default:)?" + prefix + ".*"))));
        assertEquals(
                List.of(names.get(0)),
                List.of(admin.listTableNames(Pattern.compile("(?:" + prefix + "-users|orders)"))));
    }
}
