import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.ServiceException;

import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.exceptions.UnknownProtocolException;
import org.apache.hadoop.hbase.io.TimeRange;
import org.apache.hadoop.hbase.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.protobuf.generated.ClientProtos.MutationProto.MutationType;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MultiRowMutationService;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MutateRowsRequest;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

import java.io.IOException;

/** The coprocessor that comes with HBase: mutations of several rows of one region, together. */
class MultiRowMutations extends Checks {
    private Table table;

    @BeforeAll
    void createSharedTable() throws IOException {
        String endpoint = "org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint";
        table = createTable(describe(family(F).build()).setCoprocessor(endpoint).build(), "m");
    }

    private static MutateRowsRequest.Builder puts(Put... puts) throws IOException {
        MutateRowsRequest.Builder request = MutateRowsRequest.newBuilder();
        for (Put put : puts) {
            request.addMutationRequest(ProtobufUtil.toMutation(MutationType.PUT, put));
        }
        return request;
    }

    private static boolean call(Table table, MutateRowsRequest.Builder request)
            throws ServiceException {
        return MultiRowMutationService.newBlockingStub(table.coprocessorService(bytes("a")))
                .mutateRows(null, request.build())
                .getProcessed();
    }

    private static void assertFails(Class<?> cause, Executable call) {
        assertEquals(cause, assertThrows(ServiceException.class, call).getCause().getClass());
    }

    @Test
    void allRowsAreWrittenIfTheConditionHolds() throws Exception {
        var isAbsent =
                ProtobufUtil.toCondition(
                        bytes("a"), F, Q, CompareOperator.EQUAL, null, TimeRange.allTime());
        assertTrue(call(table, puts(put("a", "f:q=1"), put("b", "f:q=1")).addCondition(isAbsent)));
        assertFalse(call(table, puts(put("a", "f:q=2"), put("c", "f:q=2")).addCondition(isAbsent)));
        assertEquals("a b", rows(table, new Scan().withStopRow(bytes("d"))));
    }

    @Test
    void noRowIsWrittenIfOneCannotBe() throws IOException {
        assertFails(
                DoNotRetryIOException.class,
                () -> call(table, puts(put("d", "f:q=1"), put("z", "f:q=1"))));
        assertFails(
                NoSuchColumnFamilyException.class,
                () -> call(table, puts(put("d", "f:q=1"), put("e", "absent:q=1"))));
        assertEquals("", rows(table, new Scan().withStartRow(bytes("d"))));
    }

    @Test
    void aTableHasToNameTheEndpoint() {
        assertFails(
                UnknownProtocolException.class, () -> call(createTable(), puts(put("a", "f:q=1"))));
    }
}
