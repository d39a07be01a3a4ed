import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.NotServingRegionException;
import org.apache.hadoop.hbase.UnknownScannerException;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.ClusterConnection;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.RegionInfoBuilder;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.exceptions.OutOfOrderScannerNextException;
import org.apache.hadoop.hbase.ipc.HBaseRpcController;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.RequestConverter;
import org.apache.hadoop.hbase.shaded.protobuf.ResponseConverter;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ClientService;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MultiRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MutateRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ScanRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ScanResponse;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.com.google.protobuf.ServiceException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Single calls through the client's own stubs, for what its retries would hide. */
class Calls extends Checks {
    private static final long NONCE_GROUP = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);

    private Table table;
    private byte[] region;
    private ClientService.BlockingInterface server;

    @BeforeAll
    void createSharedTable() throws IOException {
        table = createTable("m");
        table.put(Stream.of("a", "b", "c").map(row -> put(row, "f:q=1")).toList());
        HRegionLocation location = table.getRegionLocator().getRegionLocation(bytes("a"));
        region = location.getRegion().getRegionName();
        server = ((ClusterConnection) connection).getClient(location.getServerName());
    }

    private HBaseRpcController controller() {
        return ((ClusterConnection) connection).getRpcControllerFactory().newController();
    }

    private Result mutate(MutateRequest request) throws IOException {
        HBaseRpcController controller = controller();
        try {
            return ProtobufUtil.toResult(
                    server.mutate(controller, request).getResult(), controller.cellScanner());
        } catch (ServiceException failure) {
            throw ProtobufUtil.getRemoteException(failure);
        }
    }

    private record Page(ScanResponse response, String rows) {}

    private Page scan(ScanRequest request) throws IOException {
        HBaseRpcController controller = controller();
        try {
            ScanResponse response = server.scan(controller, request);
            Result[] results = ResponseConverter.getResults(controller.cellScanner(), response);
            return new Page(response, rows(List.of(results)));
        } catch (ServiceException failure) {
            throw ProtobufUtil.getRemoteException(failure);
        }
    }

    /** Opens a scanner on rows a, b and c, and reads the first. */
    private long open() throws IOException {
        Page first =
                scan(RequestConverter.buildScanRequest(region, new Scan().addFamily(F), 1, false));
        assertEquals("a", first.rows());
        assertTrue(first.response().getMoreResultsInRegion());
        assertEquals(Leases.LEASE_MS, first.response().getTtl());
        return first.response().getScannerId();
    }

    private Page next(long scanner, long sequence, int rows) throws IOException {
        return scan(
                RequestConverter.buildScanRequest(
                        scanner, rows, false, sequence, false, false, -1));
    }

    @Test
    void anIncrementSentTwiceWithOneNonceCountsOnce() throws IOException {
        Increment increment = new Increment(bytes("counted")).addColumn(G, Q, 1);
        MutateRequest first =
                RequestConverter.buildMutateRequest(region, increment, NONCE_GROUP, 1);
        MutateRequest second =
                RequestConverter.buildMutateRequest(region, increment, NONCE_GROUP, 2);
        assertEquals(1, Bytes.toLong(mutate(first).value()));
        assertEquals(1, Bytes.toLong(mutate(first).value()));
        assertEquals(2, Bytes.toLong(mutate(second).value()));
        assertEquals(2, Bytes.toLong(table.get(new Get(increment.getRow())).value()));
    }

    @Test
    void anAppendSentTwiceWithOneNonceAppliesOnce() throws IOException {
        Append append = new Append(bytes("appended")).addColumn(G, Q, bytes("x"));
        MutateRequest request = RequestConverter.buildMutateRequest(region, append, NONCE_GROUP, 3);
        assertEquals("g:q=x", values(mutate(request)));
        assertEquals("g:q=x", values(mutate(request)));
        assertEquals("g:q=x", values(table.get(new Get(append.getRow()))));
    }

    @Test
    void aRowOutsideTheRegionIsNotWritten() throws IOException {
        MutateRequest request = RequestConverter.buildMutateRequest(region, put("z", "g:q=1"));
        assertThrows(IOException.class, () -> mutate(request));
        assertFalse(table.exists(new Get(bytes("z"))));
    }

    @Test
    void anUnknownRegionIsNotServed() throws IOException {
        byte[] unknown =
                RegionInfoBuilder.newBuilder(table.getName())
                        .setRegionId(1)
                        .build()
                        .getRegionName();
        MutateRequest request = RequestConverter.buildMutateRequest(unknown, put("a", "g:q=1"));
        assertThrows(NotServingRegionException.class, () -> mutate(request));
    }

    @Test
    void aRepeatedOrSkippedCallIsOutOfOrder() throws IOException {
        long scanner = open();
        assertEquals("b", next(scanner, 0, 1).rows());
        assertThrows(OutOfOrderScannerNextException.class, () -> next(scanner, 0, 1));
        long another = open();
        assertThrows(OutOfOrderScannerNextException.class, () -> next(another, 1, 1));
    }

    @Test
    void aRenewalTakesANumberAndNoRow() throws IOException {
        long scanner = open();
        assertEquals(
                "",
                scan(RequestConverter.buildScanRequest(scanner, 0, false, 0, false, true, -1))
                        .rows());
        assertEquals("b", next(scanner, 1, 1).rows());
    }

    @Test
    void theEndOfARegionIsNotTheEndOfTheScan() throws IOException {
        Page last = next(open(), 0, 10);
        assertEquals("b c", last.rows());
        assertFalse(last.response().getMoreResultsInRegion());
        assertTrue(last.response().getMoreResults());
    }

    @Test
    void anExpiredScannerIsUnknown() throws Exception {
        waitUntil(
                "a scanner has expired",
                () -> {
                    long scanner = open();
                    Thread.sleep(Leases.WELL_PAST_THE_LEASE_MS);
                    try {
                        next(scanner, 0, 1);
                        return false;
                    } catch (UnknownScannerException expired) {
                        return true;
                    }
                });
    }

    @Test
    void aRowTransactionSentTwiceWithOneNonceCountsOnce() throws Exception {
        byte[] row = bytes("in a transaction");
        RowMutations changes =
                RowMutations.of(
                        List.of(
                                put("in a transaction", "g:a=1"),
                                new Increment(row).addColumn(G, Q, 1)));
        MultiRequest request = RequestConverter.buildMultiRequest(region, changes, NONCE_GROUP, 4);
        server.multi(controller(), request);
        server.multi(controller(), request);
        assertEquals(1, Bytes.toLong(table.get(new Get(row)).getValue(G, Q)));
    }
}
