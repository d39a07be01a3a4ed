package org.apache.hadoop.hbase;

import java.io.IOException;
import java.util.Arrays;
import java.util.PrimitiveIterator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.util.Bytes;

/** The part of {@link HBaseTestingUtility} that creates and deletes tables. */
// HBase's signatures name its deprecated descriptor classes.
@SuppressWarnings("deprecation")
abstract class TableUtility extends ClusterUtility {
    public static final byte[] fam1 = Bytes.toBytes("colfamily11");
    public static final byte[] fam2 = Bytes.toBytes("colfamily21");
    public static final byte[] fam3 = Bytes.toBytes("colfamily31");
    public static final byte[][] COLUMNS = {fam1, fam2, fam3};

    /**
     * The split keys of a multi-region table: {@code bbb}, {@code ccc} and so on up to {@code zzz}.
     */
    public static final byte[][] KEYS_FOR_HBA_CREATE_TABLE =
            IntStream.rangeClosed('b', 'z')
                    .mapToObj(letter -> new byte[] {(byte) letter, (byte) letter, (byte) letter})
                    .toArray(byte[][]::new);

    /** The empty key, and those split keys but for the last. */
    public static final byte[][] KEYS =
            withEmptyStart(
                    Arrays.copyOf(KEYS_FOR_HBA_CREATE_TABLE, KEYS_FOR_HBA_CREATE_TABLE.length - 1));

    private static final byte[][] NO_SPLITS = null;

    TableUtility(Configuration conf) {
        super(conf);
    }

    /** Like every method here that creates a table, it returns when all regions are hosted. */
    public Table createTable(TableDescriptor descriptor, byte[][] splits) throws IOException {
        getAdmin().createTable(descriptor, splits);
        return getConnection().getTable(descriptor.getTableName());
    }

    public Table createTable(TableDescriptor descriptor, byte[][] families, Configuration unused)
            throws IOException {
        return createTable(descriptor, families, NO_SPLITS, unused);
    }

    public Table createTable(
            TableDescriptor descriptor, byte[][] families, byte[][] splits, Configuration unused)
            throws IOException {
        return createTable(
                descriptor, families, splits, BloomType.NONE, HConstants.DEFAULT_BLOCKSIZE, unused);
    }

    public Table createTable(
            TableDescriptor descriptor,
            byte[][] families,
            byte[][] splits,
            BloomType bloom,
            int blockSize,
            Configuration unused)
            throws IOException {
        TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(descriptor);
        return createTable(
                withFamilies(
                                table,
                                families,
                                it -> it.setBloomFilterType(bloom).setBlocksize(blockSize))
                        .build(),
                splits);
    }

    public Table createTable(TableName name, String family) throws IOException {
        return createTable(name, Bytes.toBytes(family));
    }

    public Table createTable(TableName name, String[] families) throws IOException {
        return createTable(name, Bytes.toByteArrays(families));
    }

    public Table createTable(TableName name, byte[] family) throws IOException {
        return createTable(name, new byte[][] {family});
    }

    public Table createTable(TableName name, byte[][] families) throws IOException {
        return createTable(name, families, NO_SPLITS);
    }

    public Table createTable(TableName name, byte[] family, byte[][] splits) throws IOException {
        return createTable(name, new byte[][] {family}, 1, splits);
    }

    public Table createTable(TableName name, byte[][] families, byte[][] splits)
            throws IOException {
        return createTable(name, families, splits, 1);
    }

    public Table createTable(TableName name, byte[][] families, byte[][] splits, int replicas)
            throws IOException {
        return createTable(name, families, splits, replicas, conf);
    }

    public Table createTable(
            TableName name, byte[][] families, byte[][] splits, int replicas, Configuration unused)
            throws IOException {
        return createTable(
                TableDescriptorBuilder.newBuilder(name).setRegionReplication(replicas).build(),
                families,
                splits,
                unused);
    }

    public Table createTable(TableName name, byte[] family, int versions) throws IOException {
        return createTable(name, new byte[][] {family}, versions);
    }

    public Table createTable(TableName name, byte[][] families, int versions) throws IOException {
        return createTable(name, families, versions, NO_SPLITS);
    }

    public Table createTable(TableName name, byte[][] families, int versions, byte[][] splits)
            throws IOException {
        return createTable(createTableDescriptor(name, families, versions), splits);
    }

    public Table createTable(
            TableName name,
            byte[][] families,
            int versions,
            byte[] firstSplit,
            byte[] lastSplit,
            int regions)
            throws IOException {
        getAdmin()
                .createTable(
                        createTableDescriptor(name, families, versions),
                        firstSplit,
                        lastSplit,
                        regions);
        return getConnection().getTable(name);
    }

    public Table createTable(TableName name, byte[][] families, int versions, int blockSize)
            throws IOException {
        return createTable(name, families, versions, blockSize, null);
    }

    public Table createTable(
            TableName name, byte[][] families, int versions, int blockSize, String coprocessor)
            throws IOException {
        TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(name);
        withFamilies(table, families, it -> it.setMaxVersions(versions).setBlocksize(blockSize));
        return createTable(
                (coprocessor == null ? table : table.setCoprocessor(coprocessor)).build(),
                NO_SPLITS);
    }

    /** Each family has the number of versions at its own position. */
    public Table createTable(TableName name, byte[][] families, int[] versions) throws IOException {
        PrimitiveIterator.OfInt next = IntStream.of(versions).iterator();
        TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(name);
        return createTable(
                withFamilies(table, families, it -> it.setMaxVersions(next.nextInt())).build(),
                NO_SPLITS);
    }

    public Table createMultiRegionTable(TableName name, byte[] family) throws IOException {
        return createTable(name, family, KEYS_FOR_HBA_CREATE_TABLE);
    }

    public Table createMultiRegionTable(TableName name, byte[][] families) throws IOException {
        return createMultiRegionTable(name, 1, families);
    }

    public Table createMultiRegionTable(TableName name, int replicas, byte[][] families)
            throws IOException {
        return createTable(name, families, KEYS_FOR_HBA_CREATE_TABLE, replicas);
    }

    public Table createMultiRegionTable(TableName name, byte[][] families, int versions)
            throws IOException {
        return createTable(name, families, versions, KEYS_FOR_HBA_CREATE_TABLE);
    }

    /** The split keys are spread evenly from {@code aaaaa} to {@code zzzzz}. */
    public Table createMultiRegionTable(TableName name, byte[] family, int regions)
            throws IOException {
        return createTable(
                name,
                new byte[][] {family},
                1,
                Bytes.toBytes("aaaaa"),
                Bytes.toBytes("zzzzz"),
                regions);
    }

    public byte[][] getRegionSplitStartKeys(byte[] firstSplit, byte[] lastSplit, int regions) {
        return withEmptyStart(Bytes.split(firstSplit, lastSplit, regions - 3));
    }

    /** A table with the three {@link #COLUMNS}, which keep three versions. */
    public HTableDescriptor createTableDescriptor(TableName name) {
        return createTableDescriptor(name, 0, 3, HConstants.FOREVER, KeepDeletedCells.FALSE);
    }

    public HTableDescriptor createTableDescriptor(String name) {
        return createTableDescriptor(TableName.valueOf(name));
    }

    public HTableDescriptor createTableDescriptor(
            TableName name, int minVersions, int versions, int ttl, KeepDeletedCells keepDeleted) {
        return descriptor(
                name,
                COLUMNS,
                it ->
                        it.setMinVersions(minVersions)
                                .setMaxVersions(versions)
                                .setTimeToLive(ttl)
                                .setKeepDeletedCells(keepDeleted)
                                .setBlockCacheEnabled(false));
    }

    public HTableDescriptor createTableDescriptor(
            String name, int minVersions, int versions, int ttl, KeepDeletedCells keepDeleted) {
        return createTableDescriptor(
                TableName.valueOf(name), minVersions, versions, ttl, keepDeleted);
    }

    public HTableDescriptor createTableDescriptor(TableName name, byte[] family) {
        return createTableDescriptor(name, new byte[][] {family}, 1);
    }

    public HTableDescriptor createTableDescriptor(TableName name, byte[][] families, int versions) {
        return descriptor(name, families, it -> it.setMaxVersions(versions));
    }

    public static void modifyTableSync(Admin admin, TableDescriptor descriptor)
            throws IOException, InterruptedException {
        admin.modifyTable(descriptor);
    }

    public void deleteTable(TableName name) throws IOException {
        disable(name);
        getAdmin().deleteTable(name);
    }

    public void deleteTableIfAny(TableName name) throws IOException {
        if (getAdmin().tableExists(name)) {
            deleteTable(name);
        }
    }

    public Table truncateTable(TableName name) throws IOException {
        return truncateTable(name, false);
    }

    public Table truncateTable(TableName name, boolean keepsSplits) throws IOException {
        disable(name);
        getAdmin().truncateTable(name, keepsSplits);
        return getConnection().getTable(name);
    }

    private void disable(TableName name) throws IOException {
        if (getAdmin().isTableEnabled(name)) {
            getAdmin().disableTable(name);
        }
    }

    private static HTableDescriptor descriptor(
            TableName name,
            byte[][] families,
            UnaryOperator<ColumnFamilyDescriptorBuilder> options) {
        return new HTableDescriptor(
                withFamilies(TableDescriptorBuilder.newBuilder(name), families, options).build());
    }

    private static TableDescriptorBuilder withFamilies(
            TableDescriptorBuilder table,
            byte[][] families,
            UnaryOperator<ColumnFamilyDescriptorBuilder> options) {
        for (byte[] family : families) {
            table.setColumnFamily(
                    options.apply(ColumnFamilyDescriptorBuilder.newBuilder(family)).build());
        }
        return table;
    }

    private static byte[][] withEmptyStart(byte[][] splits) {
        return Stream.concat(Stream.of(new byte[][] {{}}), Stream.of(splits))
                .toArray(byte[][]::new);
    }
}
