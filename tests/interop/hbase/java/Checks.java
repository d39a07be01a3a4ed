import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * What every class of checks has: a connection, tables of its own, and cells written as text.
 *
 * <p>Checks run side by side on one cluster, so each keeps to its own rows or tables.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Execution(ExecutionMode.CONCURRENT)
abstract class Checks {
    static final Duration PATIENCE = Duration.ofSeconds(30);
    static final byte[] F = bytes("f");
    static final byte[] G = bytes("g");
    static final byte[] Q = bytes("q");

    Connection connection;
    Admin admin;

    /** The client's defaults, and where the cluster is. */
    Configuration defaults() {
        Configuration conf = HBaseConfiguration.create();
        conf.set("hbase.zookeeper.quorum", System.getProperty("zookeeper"));
        return conf;
    }

    /** The client's defaults, but for shorter pauses between retries. */
    Configuration configuration() {
        Configuration conf = defaults();
        conf.setInt("hbase.client.pause", 20);
        return conf;
    }

    @BeforeAll
    void connect() throws IOException {
        connection = ConnectionFactory.createConnection(configuration());
        admin = connection.getAdmin();
        // Regions have to stay where a check has found or put them.
        admin.balancerSwitch(false, true);
    }

    @AfterAll
    void disconnect() throws IOException {
        connection.close();
    }

    static String freshName() {
        return "t" + UUID.randomUUID().toString().substring(0, 8);
    }

    static ColumnFamilyDescriptorBuilder family(byte[] name) {
        return ColumnFamilyDescriptorBuilder.newBuilder(name);
    }

    /** A table with a fresh name, not yet created. */
    static TableDescriptorBuilder describe(ColumnFamilyDescriptor... families) {
        return TableDescriptorBuilder.newBuilder(TableName.valueOf(freshName()))
                .setColumnFamilies(List.of(families));
    }

    /** Creates a table whose families {@code f} and {@code g} keep ten versions. */
    Table createTable(String... splits) throws IOException {
        ColumnFamilyDescriptor f = family(F).setMaxVersions(10).build();
        ColumnFamilyDescriptor g = family(G).setMaxVersions(10).build();
        return createTable(describe(f, g).build(), splits);
    }

    Table createTable(TableDescriptor descriptor, String... splits) throws IOException {
        if (splits.length == 0) {
            admin.createTable(descriptor);
        } else {
            admin.createTable(
                    descriptor, Stream.of(splits).map(Checks::bytes).toArray(byte[][]::new));
        }
        return connection.getTable(descriptor.getTableName());
    }

    /** Moves the region of a row to another server, and returns where it is then. */
    HRegionLocation moveAway(Table table, String row) throws IOException {
        HRegionLocation from = table.getRegionLocator().getRegionLocation(bytes(row), true);
        List<ServerName> others = new ArrayList<>(admin.getRegionServers(true));
        others.remove(from.getServerName());
        admin.move(from.getRegion().getEncodedNameAsBytes(), others.get(0));
        return new HRegionLocation(from.getRegion(), others.get(0));
    }

    static byte[] bytes(String text) {
        return Bytes.toBytesBinary(text);
    }

    static String text(byte[] bytes) {
        return bytes == null ? null : Bytes.toStringBinary(bytes);
    }

    /** A put of cells like {@code f:q=value}, or {@code f:q@7=value} with a timestamp. */
    static Put put(String row, String... cells) {
        Put put = new Put(bytes(row));
        for (String cell : cells) {
            String[] keyAndValue = cell.split("=", 2);
            String[] key = keyAndValue[0].split("[:@]", -1);
            long timestamp = key.length == 3 ? Long.parseLong(key[2]) : put.getTimestamp();
            put.addColumn(bytes(key[0]), bytes(key[1]), timestamp, bytes(keyAndValue[1]));
        }
        return put;
    }

    /** A result's cells, like {@code f:a=1 f:b=2}. */
    static String values(Result result) {
        return show(result, false);
    }

    /** A result's cells with their timestamps, like {@code f:a@7=new f:a@5=old}. */
    static String versions(Result result) {
        return show(result, true);
    }

    private static String show(Result result, boolean timestamps) {
        Cell[] cells = result.isEmpty() ? new Cell[0] : result.rawCells();
        return Arrays.stream(cells)
                .map(
                        cell ->
                                text(CellUtil.cloneFamily(cell))
                                        + ":"
                                        + text(CellUtil.cloneQualifier(cell))
                                        + (timestamps ? "@" + cell.getTimestamp() : "")
                                        + "="
                                        + text(CellUtil.cloneValue(cell)))
                .collect(Collectors.joining(" "));
    }

    static List<Result> results(Table table, Scan scan) throws IOException {
        List<Result> results = new ArrayList<>();
        try (ResultScanner scanner = table.getScanner(scan)) {
            for (Result result = scanner.next(); result != null; result = scanner.next()) {
                results.add(result);
            }
        }
        return results;
    }

    /** The row keys that a scan returns, like {@code a b c}. */
    static String rows(Table table, Scan scan) throws IOException {
        return rows(results(table, scan));
    }

    static String rows(List<Result> results) {
        return results.stream().map(r -> text(r.getRow())).collect(Collectors.joining(" "));
    }

    static void waitUntil(String what, Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.call()) {
            if (System.nanoTime() > deadline) {
                fail("waited " + PATIENCE.toSeconds() + " s until " + what);
            }
            Thread.sleep(20);
        }
    }
}
