package org.apache.hadoop.hbase;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;

/** The part of {@link HBaseTestingUtility} that loads, counts and deletes rows. */
abstract class RowUtility extends TableUtility {
    public static final char FIRST_CHAR = 'a';
    public static final char LAST_CHAR = 'z';
    public static final String START_KEY = "aaa";
    public static final byte[] START_KEY_BYTES = Bytes.toBytes(START_KEY);

    /** Every key of three letters, from {@code aaa} to {@code zzz}. */
    public static final byte[][] ROWS =
            IntStream.range(0, 26 * 26 * 26)
                    .mapToObj(n -> new byte[] {letter(n / 26 / 26), letter(n / 26), letter(n)})
                    .toArray(byte[][]::new);

    RowUtility(Configuration conf) {
        super(conf);
    }

    public int loadTable(Table table, byte[] family) throws IOException {
        return loadTable(table, family, true);
    }

    public int loadTable(Table table, byte[] family, boolean isLogged) throws IOException {
        return loadTable(table, new byte[][] {family}, null, isLogged);
    }

    public int loadTable(Table table, byte[][] families) throws IOException {
        return loadTable(table, families, null);
    }

    public int loadTable(Table table, byte[][] families, byte[] value) throws IOException {
        return loadTable(table, families, value, true);
    }

    /**
     * Gives each of the {@link #ROWS} a cell in each family, whose qualifier is the family's name.
     * Without a value, that is the row's key. Returns the number of rows.
     */
    public int loadTable(Table table, byte[][] families, byte[] value, boolean isLogged)
            throws IOException {
        table.put(
                Stream.of(ROWS)
                        .map(
                                row -> {
                                    Put put =
                                            new Put(row)
                                                    .setDurability(
                                                            isLogged
                                                                    ? Durability.USE_DEFAULT
                                                                    : Durability.SKIP_WAL);
                                    Stream.of(families)
                                            .forEach(
                                                    family ->
                                                            put.addColumn(
                                                                    family,
                                                                    family,
                                                                    value == null ? row : value));
                                    return put;
                                })
                        .collect(Collectors.toList()));
        return ROWS.length;
    }

    /**
     * Writes a row for each number before {@code end}, with the number in decimal as key and value.
     */
    public void loadNumericRows(Table table, byte[] family, int start, int end) throws IOException {
        table.put(numbers(start, end, key -> new Put(key).addColumn(family, null, key)));
    }

    public void deleteNumericRows(Table table, byte[] family, int start, int end)
            throws IOException {
        table.delete(numbers(start, end, key -> new Delete(key).addFamily(family)));
    }

    /**
     * Throws an {@link AssertionError} unless the rows are as {@link #loadNumericRows} writes them.
     */
    public void verifyNumericRows(Table table, byte[] family, int start, int end, int replica)
            throws IOException {
        for (Get get : numbers(start, end, Get::new)) {
            Result row = table.get(get.setReplicaId(replica));
            if (!Arrays.equals(get.getRow(), row.getValue(family, null))) {
                throw new AssertionError("row " + Bytes.toString(get.getRow()) + " holds " + row);
            }
        }
    }

    public void loadRandomRows(Table table, byte[] family, int keyLength, int count)
            throws IOException {
        byte[] zero = {0};
        table.put(
                Stream.generate(
                                () -> {
                                    byte[] key = new byte[keyLength];
                                    ThreadLocalRandom.current().nextBytes(key);
                                    return new Put(key).addColumn(family, zero, zero);
                                })
                        .limit(count)
                        .collect(Collectors.toList()));
    }

    /** Deletes each row, and leaves the table and its regions. */
    public Table deleteTableData(TableName name) throws IOException {
        Table table = getConnection().getTable(name);
        table.delete(
                keys(table, new Scan()).stream().map(Delete::new).collect(Collectors.toList()));
        return table;
    }

    public int countRows(Table table) throws IOException {
        return countRows(table, new Scan());
    }

    public int countRows(Table table, Scan scan) throws IOException {
        return keys(table, scan).size();
    }

    public int countRows(Table table, byte[]... families) throws IOException {
        Scan scan = new Scan();
        Stream.of(families).forEach(scan::addFamily);
        return countRows(table, scan);
    }

    public int countRows(TableName name) throws IOException {
        try (Table table = getConnection().getTable(name)) {
            return countRows(table);
        }
    }

    public List<byte[]> getMetaTableRows() throws IOException {
        try (Table meta = getConnection().getTable(TableName.META_TABLE_NAME)) {
            return keys(meta, new Scan());
        }
    }

    /** The names of the table's regions, in order. */
    public List<byte[]> getMetaTableRows(TableName name) throws IOException {
        byte[] prefix = Bytes.toBytes(name + ",");
        return getMetaTableRows().stream()
                .filter(row -> Bytes.startsWith(row, prefix))
                .collect(Collectors.toList());
    }

    private static List<byte[]> keys(Table table, Scan scan) throws IOException {
        List<byte[]> keys = new ArrayList<>();
        try (ResultScanner scanner = table.getScanner(scan)) {
            for (Result row = scanner.next(); row != null; row = scanner.next()) {
                keys.add(row.getRow());
            }
        }
        return keys;
    }

    private static <T> List<T> numbers(int start, int end, Function<byte[], T> action) {
        return IntStream.range(start, end)
                .mapToObj(number -> action.apply(Bytes.toBytes(Integer.toString(number))))
                .collect(Collectors.toList());
    }

    private static byte letter(int number) {
        return (byte) (FIRST_CHAR + number % 26);
    }
}
