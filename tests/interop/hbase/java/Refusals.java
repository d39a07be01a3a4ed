import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FilterBase;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.ipc.CoprocessorRpcChannel;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MultiRowMutationService;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MutateRowsRequest;
import org.apache.hadoop.hbase.replication.ReplicationPeerConfig;
import org.apache.hadoop.hbase.security.visibility.CellVisibility;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

import java.io.IOException;
import java.util.List;
import java.util.Locale;

/** What minicluster leaves out fails without a retry, and the message names it. */
class Refusals extends OwnCluster {
    private Table table;

    @BeforeAll
    void createSharedTable() throws IOException {
        table = createTable();
        table.put(put("r", "f:q=1"));
    }

    /** The class shows that there was no retry: those end in another exception. */
    private static void assertRefused(String thing, Executable call) {
        String message = assertThrows(DoNotRetryIOException.class, call).getMessage();
        assertTrue(
                message.toLowerCase(Locale.ROOT).contains(thing.toLowerCase(Locale.ROOT)),
                () -> "no '" + thing + "' in: " + message);
    }

    private void assertNotCreated(String thing, TableDescriptorBuilder builder) throws IOException {
        TableDescriptor descriptor = builder.build();
        assertRefused(thing, () -> admin.createTable(descriptor));
        assertFalse(admin.tableExists(descriptor.getTableName()));
    }

    /** For the parts of the client that wrap whatever the server says. */
    private static Executable unwrapped(Executable call) {
        return () -> {
            throw assertThrows(Exception.class, call).getCause();
        };
    }

    private static void callEndpoint(CoprocessorRpcChannel channel) throws Exception {
        MultiRowMutationService.newBlockingStub(channel)
                .mutateRows(null, MutateRowsRequest.getDefaultInstance());
    }

    @Test
    void coprocessorCalls() {
        assertRefused(
                "coprocessor", unwrapped(() -> callEndpoint(table.coprocessorService(bytes("r")))));
        assertRefused("coprocessor", unwrapped(() -> callEndpoint(admin.coprocessorService())));
    }

    @Test
    void tablesWithCoprocessors() throws IOException {
        assertNotCreated(
                "coprocessor", describe(family(F).build()).setCoprocessor("com.example.Observer"));
        TableDescriptor altered =
                TableDescriptorBuilder.newBuilder(table.getDescriptor())
                        .setCoprocessor("com.example.Observer")
                        .build();
        assertRefused("coprocessor", () -> admin.modifyTable(altered));
        assertEquals(List.of(), List.copyOf(table.getDescriptor().getCoprocessorDescriptors()));
    }

    private static final class HomeMadeFilter extends FilterBase {}

    @Test
    void customFilters() {
        Filter filter = new HomeMadeFilter();
        CheckAndMutate guarded =
                CheckAndMutate.newBuilder(bytes("r")).ifMatches(filter).build(put("r", "f:q=2"));
        assertRefused("HomeMadeFilter", () -> table.get(new Get(bytes("r")).setFilter(filter)));
        assertRefused(
                "HomeMadeFilter",
                () -> results(table, new Scan().setFilter(new FilterList(filter))));
        assertRefused("HomeMadeFilter", () -> table.checkAndMutate(guarded));
    }

    @Test
    void replication() {
        ReplicationPeerConfig peer =
                ReplicationPeerConfig.newBuilder()
                        .setClusterKey(configuration().get("hbase.zookeeper.quorum") + ":/peer")
                        .build();
        assertRefused("replication", () -> admin.addReplicationPeer("1", peer));
        assertRefused("replication", () -> admin.listReplicationPeers());
    }

    @Test
    void optionsThatWouldChangeResults() throws IOException {
        assertNotCreated("REGION_REPLICATION", describe(family(F).build()).setRegionReplication(2));
        assertNotCreated(
                "NEW_VERSION_BEHAVIOR", describe(family(F).setNewVersionBehavior(true).build()));
    }

    @Test
    void cellsWithVisibilityLabels() throws IOException {
        Put secret = put("secret", "f:q=1").setCellVisibility(new CellVisibility("admin"));
        assertRefused("visibility", () -> table.put(secret));
        assertFalse(table.exists(new Get(bytes("secret"))));
    }

    @Test
    void compressorsOtherThanSnappy() throws IOException {
        Configuration conf = configuration();
        conf.set("hbase.client.rpc.compressor", "org.apache.hadoop.io.compress.BZip2Codec");
        try (Connection other = ConnectionFactory.createConnection(conf)) {
            // For any other table the client first asks the catalog, and retries whatever it says.
            Table meta = other.getTable(TableName.META_TABLE_NAME);
            assertRefused("BZip2Codec", () -> meta.get(new Get(bytes("r"))));
        }
    }
}
