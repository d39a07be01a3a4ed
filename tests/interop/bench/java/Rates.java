import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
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

/**
 * How fast one thread of HBase's client goes: {@code Rates ZOOKEEPER}.
 *
 * <p>Prints a line for each load, with its name and its rows per second.
 */
public final class Rates {
    private static final TableName NAME = TableName.valueOf("rates");
    private static final byte[] FAMILY = Bytes.toBytes("f");
    private static final byte[] QUALIFIER = Bytes.toBytes("q");
    private static final byte[] VALUE = Bytes.toBytes("0123456789".repeat(10));
    private static final int ROWS = 50_000;
    private static final int BATCH = 1_000;
    private static final double WARM_UP_SECONDS = 8;
    private static final double ROUND_SECONDS = 1;
    private static final int ROUNDS = 3;

    /** One call of the client, which returns how many rows it read or wrote. */
    private interface Load {
        int call() throws IOException;
    }

    private final Table table;
    private final Random random = new Random(0);

    private Rates(Table table) {
        this.table = table;
    }

    public static void main(String[] arguments) throws IOException {
        Configuration conf = HBaseConfiguration.create();
        conf.set("hbase.zookeeper.quorum", arguments[0]);
        try (Connection connection = ConnectionFactory.createConnection(conf);
                Admin admin = connection.getAdmin();
                Table table = connection.getTable(NAME)) {
            admin.createTable(
                    TableDescriptorBuilder.newBuilder(NAME)
                            .setColumnFamily(ColumnFamilyDescriptorBuilder.of(FAMILY))
                            .build());
            Rates rates = new Rates(table);
            rates.fill();
            System.out.println("gets " + medianRate(rates::get));
            System.out.println("scans " + medianRate(rates::scan));
            // Last, or the faster server would have more versions to read past.
            System.out.println("puts " + medianRate(rates::put));
        }
    }

    private static double medianRate(Load load) throws IOException {
        rate(load, WARM_UP_SECONDS);
        double[] rates = new double[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            rates[round] = rate(load, ROUND_SECONDS);
        }
        Arrays.sort(rates);
        return rates[ROUNDS / 2];
    }

    private static double rate(Load load, double seconds) throws IOException {
        long began = System.nanoTime();
        long rows = 0;
        double elapsed;
        do {
            rows += load.call();
            elapsed = (System.nanoTime() - began) / 1e9;
        } while (elapsed < seconds);
        return rows / elapsed;
    }

    private void fill() throws IOException {
        for (int first = 0; first < ROWS; first += BATCH) {
            table.put(IntStream.range(first, first + BATCH).mapToObj(Rates::row).toList());
        }
    }

    private int put() throws IOException {
        table.put(row(random.nextInt(ROWS)));
        return 1;
    }

    private int get() throws IOException {
        check(table.get(new Get(Bytes.toBytes(random.nextInt(ROWS)))));
        return 1;
    }

    private int scan() throws IOException {
        int rows = 0;
        try (ResultScanner scanner = table.getScanner(FAMILY)) {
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

    private static Put row(int number) {
        return new Put(Bytes.toBytes(number)).addColumn(FAMILY, QUALIFIER, VALUE);
    }

    private static void check(Result result) throws IOException {
        if (!Arrays.equals(result.getValue(FAMILY, QUALIFIER), VALUE)) {
            throw new IOException("not the value that was written: " + result);
        }
    }
}
