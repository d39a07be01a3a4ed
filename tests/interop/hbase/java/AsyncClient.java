import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.TableExistsException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AdvancedScanResultConsumer;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.AsyncAdmin;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.AsyncTableRegionLocator;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The asynchronous client, which has its own locator, retries, scanner and admin. */
class AsyncClient extends Checks {
    private AsyncConnection async;

    @BeforeAll
    void connectAsync() throws Exception {
        async = ConnectionFactory.createAsyncConnection(configuration()).get();
    }

    @AfterAll
    void disconnectAsync() throws IOException {
        async.close();
    }

    private AsyncTable<AdvancedScanResultConsumer> tableWithRows(String rows, String... splits)
            throws Exception {
        AsyncTable<AdvancedScanResultConsumer> table =
                async.getTable(createTable(splits).getName());
        table.putAll(
                        Stream.of(rows.split(" "))
                                .map(row -> put(row, "f:q=" + row, "g:q=1"))
                                .toList())
                .get();
        return table;
    }

    @Test
    void readsAndWritesARow() throws Exception {
        AsyncTable<?> table = tableWithRows("r");
        byte[] row = bytes("r");
        assertEquals(2, table.incrementColumnValue(row, F, bytes("n"), 2).get());
        assertEquals(
                "f:q=rx", values(table.append(new Append(row).addColumn(F, Q, bytes("x"))).get()));
        CheckAndMutate swap =
                CheckAndMutate.newBuilder(row).ifEquals(F, Q, bytes("rx")).build(put("r", "f:q=y"));
        assertTrue(table.checkAndMutate(swap).get().isSuccess());
        assertFalse(
                table.checkAndMutate(
                                CheckAndMutate.newBuilder(row)
                                        .ifNotExists(F, Q)
                                        .build(new Delete(row)))
                        .get()
                        .isSuccess());
        table.mutateRow(RowMutations.of(List.of(new Delete(row).addFamily(G), put("r", "f:z=1"))))
                .get();
        assertEquals("1", text(table.get(new Get(row)).get().getValue(F, bytes("z"))));
        assertFalse(table.exists(new Get(row).addFamily(G)).get());
    }

    @Test
    void pipelinedCallsEachGetTheirOwnAnswer() throws Exception {
        AsyncTable<?> table = tableWithRows("r");
        List<CompletableFuture<Long>> calls =
                LongStream.rangeClosed(1, 200)
                        .mapToObj(n -> table.incrementColumnValue(Bytes.toBytes(n), F, Q, n))
                        .toList();
        assertEquals(
                LongStream.rangeClosed(1, 200).boxed().toList(),
                calls.stream().map(CompletableFuture::join).toList());
    }

    @Test
    void aBadActionOfABatchFailsAlone() throws Exception {
        AsyncTable<?> table = tableWithRows("a z", "m");
        List<CompletableFuture<Result>> results =
                table.batch(
                        List.of(new Get(bytes("z")), put("b", "absent:q=1"), new Get(bytes("a"))));
        assertEquals("f:q=z g:q=1", values(results.get(0).get()));
        assertEquals("f:q=a g:q=1", values(results.get(2).get()));
        Throwable failure = assertThrows(ExecutionException.class, results.get(1)::get).getCause();
        assertInstanceOf(NoSuchColumnFamilyException.class, failure.getCause());
    }

    @Test
    void scansCrossRegionsBothWays() throws Exception {
        AsyncTable<?> table = tableWithRows("a b c d e", "b", "bb", "d");
        assertEquals("a b c d e", rows(table.scanAll(new Scan().setMaxResultSize(1)).get()));
        assertEquals(
                "e d c b a", rows(table.scanAll(new Scan().setReversed(true).setCaching(1)).get()));
        assertEquals(
                "b c d",
                rows(table.scanAll(new Scan().withStartRow(bytes("a"), false).setLimit(3)).get()));
        assertEquals("a a b b", rows(table.scanAll(new Scan().setBatch(1).setLimit(2)).get()));
    }

    @Test
    void theLocatorListsRegions() throws Exception {
        AsyncTableRegionLocator locator = tableWithRows("a", "h", "p").getRegionLocator();
        assertEquals(
                List.of("", "h", "p"),
                locator.getStartKeys().get().stream().map(Checks::text).toList());
        assertEquals(
                "h", text(locator.getRegionLocation(bytes("k")).get().getRegion().getStartKey()));
    }

    @Test
    void theAdminTakesATableThroughItsLife() throws Exception {
        AsyncAdmin admin = async.getAdmin();
        TableDescriptor descriptor = describe(family(F).build()).build();
        TableName name = descriptor.getTableName();
        admin.createTable(descriptor, Bytes.toByteArrays(new String[] {"m"})).get();
        assertTrue(admin.isTableAvailable(name).get());
        assertTrue(admin.listTableNames().get().contains(name));
        assertInstanceOf(
                TableExistsException.class,
                assertThrows(ExecutionException.class, admin.createTable(descriptor)::get)
                        .getCause());

        admin.addColumnFamily(name, family(G).build()).get();
        assertTrue(admin.getDescriptor(name).get().hasColumnFamily(G));
        async.getTable(name).put(put("r", "g:q=1")).get();
        admin.flush(name).get();
        admin.majorCompact(name).get();

        admin.disableTable(name).get();
        assertTrue(admin.isTableDisabled(name).get());
        admin.truncateTable(name, true).get();
        assertEquals(2, admin.getRegions(name).get().size());
        assertEquals("", rows(async.getTable(name).scanAll(new Scan()).get()));

        admin.disableTable(name).get();
        admin.deleteTable(name).get();
        assertFalse(admin.tableExists(name).get());
    }
}
