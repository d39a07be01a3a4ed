import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The client's other ways to put cells on the wire. */
class Encodings extends Rows {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "hbase.client.rpc.compressor=org.apache.hadoop.io.compress.SnappyCodec",
                "hbase.client.default.rpc.codec=",
                "hbase.client.rpc.codec=org.apache.hadoop.hbase.codec.KeyValueCodecWithTags",
                "hbase.rpc.client.impl=org.apache.hadoop.hbase.ipc.BlockingRpcClient"
            })
    void cellsSurviveBothWays(String setting) throws IOException {
        Configuration conf = configuration();
        conf.set(setting.split("=", 2)[0], setting.split("=", 2)[1]);
        byte[] small = rowWith();
        byte[] large = rowWith();
        // Several of Snappy's chunks, of which the first ones do not compress.
        byte[] noise = new byte[600_000];
        ThreadLocalRandom.current().nextBytes(noise);
        byte[] value = Arrays.copyOf(noise, 1_000_000);

        try (Connection other = ConnectionFactory.createConnection(conf)) {
            Table same = other.getTable(table.getName());
            same.put(List.of(put(small, "f:q=a", "g:q=b"), new Put(large).addColumn(F, Q, value)));
            assertEquals(
                    "f:q=ax", values(same.append(new Append(small).addColumn(F, Q, bytes("x")))));
            assertEquals("f:q=ax g:q=b", values(same.get(new Get(small))));
            Result[] both = same.get(List.of(new Get(large), new Get(small)));
            assertArrayEquals(value, both[0].value());
            assertEquals("f:q=ax g:q=b", values(both[1]));
            assertArrayEquals(value, results(same, new Scan(new Get(large))).get(0).value());
        }
        assertArrayEquals(value, table.get(new Get(large)).value());
    }
}
