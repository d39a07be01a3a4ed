import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrowsExactly;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.InvalidFamilyOperationException;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.NamespaceExistException;
import org.apache.hadoop.hbase.NamespaceNotFoundException;
import org.apache.hadoop.hbase.TableExistsException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotDisabledException;
import org.apache.hadoop.hbase.TableNotEnabledException;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.UnknownRegionException;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.exceptions.RequestTooBigException;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

import java.io.IOException;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The exception that each usual mistake earns. Applications catch these by class. */
class Mistakes extends Rows {
    private static final byte[] ABSENT = bytes("absent");
    private static final TableName NO_TABLE = TableName.valueOf(ABSENT);

    private static void assertAllThrow(Class<? extends IOException> expected, Executable... calls) {
        assertAll(Stream.of(calls).map(call -> () -> assertThrowsExactly(expected, call)));
    }

    @Test
    void noSuchTable() throws IOException {
        Table absent = connection.getTable(NO_TABLE);
        assertAllThrow(
                TableNotFoundException.class,
                () -> absent.get(new Get(Q)),
                () -> absent.put(put("r", "f:q=1")),
                () -> results(absent, new Scan()),
                () -> admin.getDescriptor(NO_TABLE),
                () -> admin.isTableEnabled(NO_TABLE),
                () -> admin.enableTable(NO_TABLE),
                () -> admin.disableTable(NO_TABLE),
                () -> admin.deleteTable(NO_TABLE),
                () -> admin.truncateTable(NO_TABLE, true),
                () -> admin.flush(NO_TABLE),
                () -> admin.addColumnFamily(NO_TABLE, family(F).build()),
                () -> admin.modifyTable(describe(family(F).build()).build()));
    }

    @Test
    void noSuchFamilyInARow() throws IOException {
        byte[] row = rowWith("f:q=1");
        CheckAndMutate guarded =
                CheckAndMutate.newBuilder(row).ifNotExists(ABSENT, Q).build(put(row, "f:q=2"));
        assertAllThrow(
                NoSuchColumnFamilyException.class,
                () -> table.get(new Get(row).addFamily(ABSENT)),
                () -> results(table, new Scan().addColumn(ABSENT, Q)),
                () -> table.put(put(row, "f:q=2", "absent:q=1")),
                () -> table.delete(new Delete(row).addFamily(F).addFamily(ABSENT)),
                () -> table.incrementColumnValue(row, ABSENT, Q, 1),
                () -> table.append(new Append(row).addColumn(ABSENT, Q, Q)),
                () -> table.checkAndMutate(guarded));
        assertEquals("f:q=1", valuesOf(row));
    }

    @Test
    void aChangeThatTheFamiliesDoNotAllow() throws IOException {
        TableName single = createTable(describe(family(F).build()).build()).getName();
        assertAllThrow(
                InvalidFamilyOperationException.class,
                () -> admin.addColumnFamily(single, family(F).build()),
                () -> admin.modifyColumnFamily(single, family(ABSENT).build()),
                () -> admin.deleteColumnFamily(single, ABSENT),
                () -> admin.deleteColumnFamily(single, F));
    }

    @Test
    void theTableExists() {
        assertAllThrow(TableExistsException.class, () -> admin.createTable(table.getDescriptor()));
    }

    @Test
    void theTableIsNotDisabled() {
        assertAllThrow(
                TableNotDisabledException.class,
                () -> admin.deleteTable(table.getName()),
                () -> admin.truncateTable(table.getName(), false),
                () -> admin.enableTable(table.getName()));
    }

    @Test
    void theTableIsNotEnabled() throws IOException {
        Table disabled = createTable();
        admin.disableTable(disabled.getName());
        assertAllThrow(
                TableNotEnabledException.class,
                () -> disabled.put(put("r", "f:q=1")),
                () -> disabled.incrementColumnValue(Q, F, Q, 1),
                () -> results(disabled, new Scan()),
                () -> admin.flush(disabled.getName()),
                () -> admin.split(disabled.getName(), Q));
    }

    @Test
    void aDescriptorThatMakesNoSense() {
        assertAllThrow(
                DoNotRetryIOException.class,
                () -> admin.createTable(describe().build()),
                () -> admin.createTable(describe(family(F).setTimeToLive(0).build()).build()),
                () -> admin.createTable(describe(family(F).setMinVersions(2).build()).build()));
    }

    @Test
    void disablingTheCatalog() {
        assertAllThrow(
                DoNotRetryIOException.class, () -> admin.disableTable(TableName.META_TABLE_NAME));
    }

    @Test
    void noSuchRegion() {
        assertAllThrow(UnknownRegionException.class, () -> admin.move(bytes("0".repeat(32))));
    }

    @Test
    void noSuchNamespace() {
        TableDescriptor inside =
                TableDescriptorBuilder.newBuilder(TableName.valueOf("absent:t"))
                        .setColumnFamily(family(F).build())
                        .build();
        assertAllThrow(
                NamespaceNotFoundException.class,
                () -> admin.createTable(inside),
                () -> admin.getNamespaceDescriptor("absent"),
                () -> admin.modifyNamespace(NamespaceDescriptor.create("absent").build()),
                () -> admin.deleteNamespace("absent"),
                () -> admin.listTableNamesByNamespace("absent"));
    }

    @Test
    void theNamespaceExists() {
        assertAllThrow(
                NamespaceExistException.class,
                () -> admin.createNamespace(NamespaceDescriptor.DEFAULT_NAMESPACE));
    }

    @Test
    void deletingABuiltInNamespace() {
        assertAllThrow(
                DoNotRetryIOException.class,
                () -> admin.deleteNamespace("default"),
                () -> admin.deleteNamespace("hbase"));
    }

    @Test
    void aCellOrARequestThatIsTooLarge() throws IOException {
        Configuration conf = configuration();
        conf.setInt("hbase.client.keyvalue.maxsize", 0);
        byte[] row = rowWith();
        byte[] value = new byte[9 << 20];
        Put huge = new Put(row);
        IntStream.range(0, 29).forEach(column -> huge.addColumn(F, bytes("q" + column), value));
        try (Connection unchecked = ConnectionFactory.createConnection(conf)) {
            Table same = unchecked.getTable(table.getName());
            assertAllThrow(
                    DoNotRetryIOException.class,
                    () -> same.put(new Put(row).addColumn(F, Q, new byte[11 << 20])));
            assertAllThrow(RequestTooBigException.class, () -> same.put(huge));
        }
        assertEquals("", valuesOf(row));
    }
}
