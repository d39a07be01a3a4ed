import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.KeepDeletedCells;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.SnapshotType;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.tool.BulkLoadHFiles;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The steps of a history that change its table, or ask about it. */
final class HistoryAdmin {
    /** Each is an attribute and a value, of which HBase accepts some. */
    private static final List<String> FAMILY_ATTRIBUTES =
            List.of(
                    "BLOCKSIZE=10",
                    "BLOCKSIZE=1024",
                    "BLOCKSIZE=16777217",
                    "COMPRESSION=NOPE",
                    "COMPRESSION=gz",
                    "COMPRESSION_COMPACT=NOPE",
                    "BLOOMFILTER=ROWCOL",
                    "BLOOMFILTER=NOPE",
                    "BLOOMFILTER=ROWPREFIX_FIXED_LENGTH",
                    "DATA_BLOCK_ENCODING=FAST_DIFF",
                    "REPLICATION_SCOPE=7",
                    "DFS_REPLICATION=-1",
                    "TTL=0",
                    "TTL=-5",
                    "MIN_VERSIONS=-1",
                    "MIN_VERSIONS=9",
                    "IN_MEMORY=true",
                    "IN_MEMORY_COMPACTION=NOPE",
                    "ENCRYPTION=NOPE",
                    "owner=ada",
                    "hbase.hstore.compaction.max=many");

    private static final List<String> TABLE_ATTRIBUTES =
            List.of(
                    "MAX_FILESIZE=1000",
                    "MAX_FILESIZE=2097152",
                    "MEMSTORE_FLUSHSIZE=1000",
                    "hbase.hregion.max.filesize=1000",
                    "hbase.hregion.memstore.block.multiplier=0",
                    "hbase.hstore.compaction.ratio=steep",
                    "REGION_REPLICATION=0",
                    "DURABILITY=ASYNC_WAL",
                    "owner=ada",
                    "hbase.table.sanity.checks=true");

    private final History history;
    private final HistoryDice dice;
    private final HistoryReads reads;
    private final Admin admin;
    private final TableName name;

    /**
     * HBase splits or merges a region again only after chores of its own, so a history does so
     * once.
     */
    private boolean mayReshape = true;

    private boolean hasAskedForMajor;

    HistoryAdmin(History history) throws IOException {
        this.history = history;
        dice = history.dice;
        reads = new HistoryReads(history);
        admin = history.connection.getAdmin();
        name = history.name;
    }

    void createTable() throws InterruptedException {
        TableDescriptorBuilder builder =
                TableDescriptorBuilder.newBuilder(name)
                        .setColumnFamilies(List.of(family("f"), family("g")))
                        .setValue("hbase.server.keyvalue.maxsize", "3000")
                        .setSplitEnabled(!dice.oneIn(8))
                        .setMergeEnabled(!dice.oneIn(8))
                        // Files change only when the history says so.
                        .setValue("hbase.hstore.compaction.min", "1000")
                        .setValue("hbase.hstore.blockingStoreFiles", "1000")
                        .setValue("hbase.hregion.majorcompaction", "0")
                        .setValue("hbase.store.delete.expired.storefile", "false");
        TableDescriptor descriptor = builder.build();
        byte[][] splits = dice.oneIn(2) ? null : new byte[][] {Checks.bytes("c")};
        history.act("create " + show(descriptor), () -> admin.createTable(descriptor, splits));
    }

    private ColumnFamilyDescriptor family(String family) {
        int versions = dice.pick(List.of(1, 1, 2, 3));
        ColumnFamilyDescriptorBuilder builder =
                Checks.family(Checks.bytes(family)).setMaxVersions(versions);
        if (dice.oneIn(2)) {
            builder.setTimeToLive(HistoryDice.TTL_SECONDS)
                    .setMinVersions(dice.oneIn(2) ? 0 : dice.below(versions + 1));
        }
        return builder.setKeepDeletedCells(
                        dice.oneIn(2)
                                ? KeepDeletedCells.FALSE
                                : dice.pick(List.of(KeepDeletedCells.values())))
                .build();
    }

    void any() throws Exception {
        switch (dice.below(24)) {
            case 0, 1, 2, 3, 4, 5 -> history.act("flush", () -> admin.flush(name));
            case 6, 7, 8 -> majorCompaction("all", () -> admin.majorCompact(name));
            case 9 -> majorCompaction("g", () -> admin.majorCompact(name, Checks.G));
            case 10 -> minorCompaction();
            case 11 -> move();
            case 12, 13 -> alterFamily();
            case 14 -> readOnly();
            case 15 -> disable();
            case 16 -> reshape();
            case 17, 18 -> snapshot();
            case 19, 20 -> bulkLoad();
            case 21 -> tryDescriptor();
            case 22 -> mistake();
            default -> ask();
        }
        if (dice.oneIn(2)) {
            reads.everything(history.table);
        }
    }

    private void majorCompaction(String families, History.Action compact)
            throws InterruptedException {
        hasAskedForMajor = true;
        history.act("major compaction of " + families, compact);
    }

    /**
     * A store that had no files when it was asked for a major compaction makes its next one major.
     */
    private void minorCompaction() throws InterruptedException {
        if (!hasAskedForMajor) {
            history.act("minor compaction", () -> admin.compact(name));
        }
    }

    private void move() throws IOException, InterruptedException {
        byte[] row = dice.row();
        history.act(
                "move " + Checks.text(row),
                () -> {
                    HRegionLocation at =
                            history.table.getRegionLocator().getRegionLocation(row, true);
                    List<ServerName> others = new ArrayList<>(admin.getRegionServers(true));
                    others.remove(at.getServerName());
                    admin.move(at.getRegion().getEncodedNameAsBytes(), others.get(0));
                });
    }

    private void alterFamily() throws InterruptedException {
        ColumnFamilyDescriptor family = family(dice.pick(List.of("f", "g", "h", "h")));
        switch (family.getNameAsString().equals("h") ? dice.below(3) : 0) {
            case 0 ->
                    history.act(
                            "modify " + show(family), () -> admin.modifyColumnFamily(name, family));
            case 1 -> history.act("add " + show(family), () -> admin.addColumnFamily(name, family));
            default ->
                    history.act("delete h", () -> admin.deleteColumnFamily(name, family.getName()));
        }
    }

    private void readOnly() throws Exception {
        for (boolean isReadOnly : List.of(true, false)) {
            history.act(
                    "read only " + isReadOnly,
                    () ->
                            admin.modifyTable(
                                    TableDescriptorBuilder.newBuilder(admin.getDescriptor(name))
                                            .setReadOnly(isReadOnly)
                                            .build()));
            for (int left = 3; left > 0; left--) {
                new HistoryWrites(history).any(true);
            }
        }
    }

    private void disable() throws InterruptedException {
        history.act("disable", () -> admin.disableTable(name));
        switch (dice.below(6)) {
            case 0 -> history.act("disable again", () -> admin.disableTable(name));
            case 1 -> alterFamily();
            case 2 -> takeSnapshot();
            case 3 -> history.act("flush", () -> admin.flush(name));
            case 4 -> {
                boolean keepsSplits = dice.oneIn(2);
                history.act(
                        "truncate " + keepsSplits,
                        () -> {
                            admin.truncateTable(name, keepsSplits);
                            // If an old region has been moved twice, HBase's servers send a client
                            // that asks for it back and forth between them.
                            admin.getConnection().getRegionLocator(name).clearRegionLocationCache();
                        });
            }
            default -> ask();
        }
        history.act("enable", () -> admin.enableTable(name));
    }

    private void reshape() throws InterruptedException {
        if (!mayReshape) {
            return;
        }
        mayReshape = false;
        if (dice.oneIn(2)) {
            history.act(
                    "split",
                    () ->
                            admin.splitRegionAsync(
                                            regions().get(0).getRegionName(), Checks.bytes("b"))
                                    .get());
        } else {
            history.act(
                    "merge",
                    () ->
                            admin.mergeRegionsAsync(
                                            regions().stream()
                                                    .map(RegionInfo::getRegionName)
                                                    .toArray(byte[][]::new),
                                            false)
                                    .get());
        }
        // HBase now compacts by itself. Each round can drop more tombstones, until both servers
        // have none to drop.
        for (int left = 3; left > 0; left--) {
            majorCompaction("all", () -> admin.majorCompact(name));
        }
        ask();
    }

    private List<RegionInfo> regions() throws IOException {
        return admin.getRegions(name).stream().sorted(RegionInfo.COMPARATOR).toList();
    }

    private String snapshotName() {
        return history.prefix + (dice.oneIn(4) ? "-other" : "-snapshot");
    }

    private void takeSnapshot() throws InterruptedException {
        String snapshot = snapshotName();
        SnapshotType type = dice.oneIn(4) ? SnapshotType.SKIPFLUSH : SnapshotType.FLUSH;
        history.act("take " + snapshot + " " + type, () -> admin.snapshot(snapshot, name, type));
    }

    private void snapshot() throws Exception {
        mayReshape = false;
        String snapshot = snapshotName();
        if (dice.oneIn(2)) {
            takeSnapshot();
        }
        switch (dice.below(5)) {
            case 0 -> history.act("delete " + snapshot, () -> admin.deleteSnapshot(snapshot));
            case 1 -> {
                TableName clone = TableName.valueOf(history.prefix + "-clone");
                history.act("clone " + snapshot, () -> admin.cloneSnapshot(snapshot, clone));
                if (admin.tableExists(clone)) {
                    try (Table table = history.connection.getTable(clone)) {
                        history.step("describe the clone", () -> show(table.getDescriptor()));
                        reads.everything(table);
                    }
                    drop(clone);
                }
            }
            case 2 -> {
                history.act("disable", () -> admin.disableTable(name));
                history.act("restore " + snapshot, () -> admin.restoreSnapshot(snapshot));
                history.act("enable", () -> admin.enableTable(name));
                // Or HBase's client can follow the hints from an earlier move in circles, for
                // minutes.
                history.table.getRegionLocator().clearRegionLocationCache();
                ask();
            }
            case 3 -> history.act("restore while enabled", () -> admin.restoreSnapshot(snapshot));
            default -> takeSnapshot();
        }
    }

    private void bulkLoad() throws InterruptedException {
        List<Cell> cells = new ArrayList<>();
        // The loader would split a file that spans regions, and make it depend on them.
        byte[] row = dice.row();
        for (int left = 1 + dice.below(5); left > 0; left--) {
            byte[] qualifier = dice.qualifier();
            long time = dice.chosenTime();
            cells.add(
                    dice.oneIn(5)
                            ? HistoryWrites.tombstone(dice, row, time)
                            : new KeyValue(
                                    row, dice.family(), qualifier, time, dice.value(qualifier)));
        }
        var conf = history.connection.getConfiguration();
        history.act(
                "bulk load " + history.show(cells),
                () ->
                        BulkLoadHFiles.create(conf)
                                .bulkLoad(name, HFiles.write(conf, history.scratch, name, cells)));
    }

    /** Creates another table, whose descriptor may be unsound. */
    private void tryDescriptor() throws IOException, InterruptedException {
        for (int left = 3; left > 0; left--) {
            TableName other =
                    TableName.valueOf(
                            history.prefix + dice.pick(List.of("-other", "-größe", "_表")));
            boolean isOfFamily = !dice.oneIn(3);
            String[] attribute =
                    dice.pick(isOfFamily ? FAMILY_ATTRIBUTES : TABLE_ATTRIBUTES).split("=");
            ColumnFamilyDescriptorBuilder family = Checks.family(Checks.F);
            TableDescriptorBuilder builder = TableDescriptorBuilder.newBuilder(other);
            if (isOfFamily) {
                family.setValue(attribute[0], attribute[1]);
            } else {
                builder.setValue(attribute[0], attribute[1]);
            }
            history.step(
                    "create with " + Arrays.toString(attribute),
                    () -> {
                        admin.createTable(builder.setColumnFamily(family.build()).build());
                        return List.of(show(admin.getDescriptor(other)), tableNames());
                    });
            drop(other);
        }
    }

    private void mistake() throws InterruptedException {
        TableName missing = TableName.valueOf(history.prefix + "-missing");
        TableDescriptor elsewhere =
                TableDescriptorBuilder.newBuilder(TableName.valueOf(history.prefix, "t"))
                        .setColumnFamily(family("f"))
                        .build();
        Map<String, History.Action> mistakes = new TreeMap<>();
        mistakes.put("create again", () -> admin.createTable(admin.getDescriptor(name)));
        mistakes.put("create in no namespace", () -> admin.createTable(elsewhere));
        mistakes.put("delete while enabled", () -> admin.deleteTable(name));
        mistakes.put("truncate while enabled", () -> admin.truncateTable(name, true));
        mistakes.put("enable again", () -> admin.enableTable(name));
        mistakes.put("describe nothing", () -> admin.getDescriptor(missing));
        mistakes.put("disable nothing", () -> admin.disableTable(missing));
        mistakes.put("flush nothing", () -> admin.flush(missing));
        mistakes.put("compact no family", () -> admin.majorCompact(name, Checks.bytes("none")));
        mistakes.put(
                "take a snapshot of nothing",
                () -> admin.snapshot(history.prefix + "-none", missing));
        mistakes.put("clone nothing", () -> admin.cloneSnapshot(history.prefix + "-none", missing));
        mistakes.put("list no namespace", () -> admin.listTableNamesByNamespace(history.prefix));
        mistakes.put("delete no namespace", () -> admin.deleteNamespace(history.prefix));
        mistakes.put("delete a reserved namespace", () -> admin.deleteNamespace("default"));
        for (int left = 3; left > 0; left--) {
            String mistake = dice.pick(List.copyOf(mistakes.keySet()));
            history.act(mistake, mistakes.get(mistake));
        }
    }

    private void ask() throws InterruptedException {
        history.step(
                "describe",
                () ->
                        List.of(
                                admin.isTableEnabled(name),
                                show(admin.getDescriptor(name)),
                                regions().stream()
                                        .map(region -> Checks.text(region.getStartKey()))
                                        .toList(),
                                tableNames(),
                                admin.listSnapshots(Pattern.compile(history.prefix + ".*")).stream()
                                        .map(
                                                it ->
                                                        it.getName()
                                                                + " of "
                                                                + it.getTableName()
                                                                + " "
                                                                + it.getType()
                                                                + " v"
                                                                + it.getVersion())
                                        .sorted()
                                        .toList()));
    }

    private Object tableNames() throws IOException {
        return admin.listTableNames(Pattern.compile("(?:" + history.prefix + ".*|none)"));
    }

    private static String show(TableDescriptor table) {
        return new TreeMap<>(table.getValues())
                + " "
                + Arrays.stream(table.getColumnFamilies()).map(HistoryAdmin::show).toList();
    }

    private static String show(ColumnFamilyDescriptor family) {
        return family.getNameAsString() + new TreeMap<>(family.getValues());
    }

    private void drop(TableName table) throws IOException {
        if (admin.tableExists(table)) {
            admin.disableTable(table);
            admin.deleteTable(table);
        }
    }

    void cleanUp() throws IOException {
        admin.deleteSnapshots(Pattern.compile(history.prefix + ".*"));
        drop(name);
    }
}
