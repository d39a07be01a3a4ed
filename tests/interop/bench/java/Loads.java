import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;

/** A new table, and the loads that HBase's client puts on it. Threads can share them. */
final class Loads implements Closeable {
    private static final TableName NAME = TableName.valueOf("rates");
    private static final byte[] FAMILY = Bytes.toBytes("f");
    private static final byte[] QUALIFIER = Bytes.toBytes("q");
    private static final byte[] VALUE = Bytes.toBytes("0123456789".repeat(10));
    private static final int ROWS = 50_000;
    private static final int BATCH = 1_000;

    /** One call of the client. */
    interface Load {
        /** Returns how many rows it has read or written. */
        int call() throws IOException;

        /** Calls for so long, and returns the rows of all those calls. */
        default long repeat(double seconds) throws IOException {
            long end = System.nanoTime() + (long) (seconds * 1e9);
            long rows = 0;
            do {
                rows += call();
            } while (System.nanoTime() - end < 0);
            return rows;
        }
    }

    private final Connection connection;
    private final ThreadLocal<Table> table;

    Loads(String zooKeeper) throws IOException {
        Configuration conf = HBaseConfiguration.create();
        conf.set("hbase.zookeeper.quorum", zooKeeper);
        connection = ConnectionFactory.createConnection(conf);
        table = ThreadLocal.withInitial(() -> connection.getTableBuilder(NAME, null).build());
        try (Admin admin = connection.getAdmin()) {
            admin.createTable(
                    TableDescriptorBuilder.newBuilder(NAME)
                            .setColumnFamily(ColumnFamilyDescriptorBuilder.of(FAMILY))
                            .build());
        }
        for (int first = 0; first < ROWS; first += BATCH) {
            table.get().put(IntStream.range(first, first + BATCH).mapToObj(Loads::row).toList());
        }
    }

    /** In the order in which to run them. */
    Map<String, Load> byName() {
        Map<String, Load> loads = new LinkedHashMap<>();
        loads.put("gets", this::get);
        loads.put("scans", this::scan);
        // Last, or the faster server would have more versions to read past.
        loads.put("puts", this::put);
        return loads;
    }

    @Override
    public void close() throws IOException {
        connection.close();
    }

    private int put() throws IOException {
        table.get().put(row(anyRow()));
        return 1;
    }

    private int get() throws IOException {
        check(table.get().get(new Get(Bytes.toBytes(anyRow()))));
        return 1;
    }

    private int scan() throws IOException {
        int rows = 0;
        try (ResultScanner scanner = table.get().getScanner(FAMILY)) {
            for (Result result : scanner) {
                check(result);
                rows++;
            }
        }
        if (rows != ROWS) {
            throw new IOException("scanned " + rows + " rows of " + ROWS);
        }
        return rows;
    }

    private static int anyRow() {
        return ThreadLocalRandom.current().nextInt(ROWS);
    }

    private static Put row(int number) {
        return new Put(Bytes.toBytes(number)).addColumn(FAMILY, QUALIFIER, VALUE);
    }

    private static void check(Result result) throws IOException {
        if (!Arrays.equals(result.getValue(FAMILY, QUALIFIER), VALUE)) {
            throw new IOException("not the value that was written: " + result);
        }
    }
}
