import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.accumulo.core.client.IteratorSetting;
import org.apache.accumulo.core.client.Scanner;
import org.apache.accumulo.core.client.admin.CloneConfiguration;
import org.apache.accumulo.core.client.admin.CompactionConfig;
import org.apache.accumulo.core.client.admin.NamespaceOperations;
import org.apache.accumulo.core.client.admin.NewTableConfiguration;
import org.apache.accumulo.core.client.admin.TableOperations;
import org.apache.accumulo.core.client.admin.TimeType;
import org.apache.accumulo.core.data.Range;
import org.apache.accumulo.core.iterators.user.RegExFilter;
import org.apache.accumulo.core.iterators.user.SummingCombiner;
import org.apache.accumulo.core.security.Authorizations;
import org.apache.hadoop.io.Text;

/** The steps of a history that administer its table. */
final class HistoryTables {
    private static final String[] CONSTRAINTS = {
        "org.apache.accumulo.core.data.constraints.VisibilityConstraint",
        "org.apache.accumulo.core.data.constraints.NoDeleteConstraint",
        "org.apache.accumulo.test.constraints.AlphaNumKeyConstraint",
        "no.such.Constraint"
    };

    private final History history;
    private final HistoryWrites writes;
    private final TableOperations tables;

    HistoryTables(History history, HistoryWrites writes) {
        this.writes = writes;
        this.history = history;
        tables = history.root.tableOperations();
    }

    void create() throws Exception {
        TimeType time = history.pick(TimeType.values());
        NewTableConfiguration settings = new NewTableConfiguration().setTimeType(time);
        boolean hasAllVersions = history.oneIn(3);
        if (hasAllVersions) {
            settings.withoutDefaultIterators();
        }
        if (history.oneIn(2)) {
            settings.withSplits(new TreeSet<>(List.of(history.row(), history.row())));
        }
        boolean sums = history.isWild && history.oneIn(2);
        if (sums) {
            settings.attachIterator(
                    new IteratorSetting(
                            10, SummingCombiner.class, Map.of("columns", "sum", "type", "STRING")));
        }
        history.act(
                "create with "
                        + time
                        + " "
                        + settings.getSplits()
                        + " "
                        + new TreeMap<>(settings.getProperties()),
                () -> tables.create(history.table, settings));
    }

    void step() throws Exception {
        history.epoch++;
        String table = history.table;
        Text[] rows = history.bounds();
        String where = " " + Arrays.toString(rows);
        switch (history.random.nextInt(14)) {
            case 0, 1 ->
                    history.act("flush" + where, () -> tables.flush(table, rows[0], rows[1], true));
            case 2, 3 -> compact(rows);
            case 4, 5 -> {
                TreeSet<Text> points = new TreeSet<>(List.of(history.row(), history.row()));
                reshape("split at " + points, () -> tables.addSplits(table, points));
            }
            case 6 -> reshape("merge" + where, () -> tables.merge(table, rows[0], rows[1]));
            case 7 ->
                    reshape(
                            "delete rows" + where,
                            () -> tables.deleteRows(table, rows[0], rows[1]));
            case 8 -> replaceByClone();
            case 9 -> {
                history.table = history.namespace + ".t" + history.epoch;
                history.act("rename", () -> tables.rename(table, history.table));
            }
            case 10 -> goOffline();
            case 11 -> setVersions();
            case 12 -> constrain();
            default -> describe();
        }
    }

    private void compact(Text[] rows) throws Exception {
        CompactionConfig config =
                new CompactionConfig().setStartRow(rows[0]).setEndRow(rows[1]).setWait(true);
        if (history.isWild) {
            config.setFlush(history.oneIn(2));
            if (history.oneIn(3)) {
                config.setIterators(
                        List.of(
                                new IteratorSetting(
                                        30, RegExFilter.class, Map.of("valueRegex", "[^2]*"))));
            }
        }
        history.act("compact " + config, () -> tables.compact(history.table, config));
    }

    private void reshape(String what, History.Action action) throws Exception {
        if (history.isWild) {
            tables.compact(history.table, null, null, true, true);
        }
        history.ask(
                what,
                () -> {
                    action.run();
                    // A writer that knows the old tablets would send a batch in no fixed order.
                    tables.clearLocatorCache(history.table);
                    return tables.listSplits(history.table) + " " + logicalTimes();
                });
    }

    /** Each tablet's logical time, if it has one. */
    private List<String> logicalTimes() throws Exception {
        if (tables.getTimeType(history.table) != TimeType.LOGICAL) {
            return List.of();
        }
        history.epoch++;
        tables.flush(history.table, null, null, true);
        String id = tables.tableIdMap().get(history.table);
        try (Scanner metadata = history.root.createScanner("accumulo.metadata")) {
            metadata.setRange(new Range(id + ";", id + "<"));
            metadata.fetchColumn("srv", "time");
            return metadata.stream().map(entry -> entry.getValue().toString()).toList();
        }
    }

    private void replaceByClone() throws Exception {
        String source = history.table;
        history.table = history.namespace + ".t" + history.epoch;
        CloneConfiguration config =
                CloneConfiguration.builder()
                        .setFlush(true)
                        .setPropertiesToSet(Map.of("table.custom.epoch", "" + history.epoch))
                        .setPropertiesToExclude(Set.of("table.custom.note"))
                        .build();
        history.act("clone", () -> tables.clone(source, history.table, config));
        history.act("delete the original", () -> tables.delete(source));
    }

    private void goOffline() throws Exception {
        String table = history.table;
        history.act("offline", () -> tables.offline(table, true));
        history.ask("is online", () -> tables.isOnline(table));
        switch (history.random.nextInt(6)) {
            case 0 -> history.ask("scan", () -> history.root.createScanner(table).stream().count());
            case 1 -> history.act("merge", () -> tables.merge(table, null, null));
            case 2 -> history.act("compact", () -> tables.compact(table, null, null, false, true));
            case 3 -> history.act("delete rows", () -> tables.deleteRows(table, null, null));
            case 4 ->
                    history.act(
                            "split",
                            () -> tables.addSplits(table, new TreeSet<>(Set.of(new Text("z")))));
            default -> history.act("offline again", () -> tables.offline(table, true));
        }
        history.configure("online", () -> tables.online(table, true));
    }

    private void setVersions() throws Exception {
        String property =
                "table.iterator." + history.pick("scan", "minc", "majc") + ".vers.opt.maxVersions";
        String count = history.pick("1", "2", "5");
        if (history.isWild) {
            history.configure(
                    "set " + property + "=" + count,
                    () -> tables.setProperty(history.table, property, count));
        }
    }

    private void constrain() throws Exception {
        String constraint = history.pick(CONSTRAINTS);
        history.configure(
                "constrain by " + constraint,
                () -> tables.setProperty(history.table, "table.constraint.9", constraint));
        // A writer stops at the first server that objects, so what others have done is a race.
        writes.write(1);
        writes.writeIf();
        history.configure(
                "lift that", () -> tables.removeProperty(history.table, "table.constraint.9"));
    }

    private void describe() throws Exception {
        String table = history.table;
        Map<String, Set<Text>> groups =
                history.oneIn(2)
                        ? Map.of()
                        : Map.of("one", Set.of(new Text(history.pick("f", "g"))));
        history.configure("group " + groups, () -> tables.setLocalityGroups(table, groups));
        history.configure(
                "note",
                () -> tables.modifyProperties(table, own -> own.put("table.custom.note", "é")));
        history.ask("own properties", () -> new TreeMap<>(tables.getTableProperties(table)));
        history.ask("groups", () -> tables.getLocalityGroups(table));
        history.ask("iterators", () -> new TreeMap<>(tables.listIterators(table)));
        history.ask("time", () -> tables.getTimeType(table));
    }

    void mistake() throws Exception {
        String table = history.table;
        String other =
                history.pick(
                        history.namespace + ".absent",
                        "absent.t",
                        "absent",
                        "accumulo.absent",
                        history.namespace + ".a-b");
        String namespace = history.pick("absent", "accumulo", "", "a-b");
        NamespaceOperations namespaces = history.root.namespaceOperations();
        Text a = new Text("a");
        switch (history.random.nextInt(22)) {
            case 0 -> history.act("create again", () -> tables.create(table));
            case 1 -> history.act("create in no namespace", () -> tables.create("absent.t"));
            case 2 -> history.act("create in the system's", () -> tables.create("accumulo.t"));
            case 3 -> history.act("delete " + other, () -> tables.delete(other));
            case 4 -> history.act("rename " + other, () -> tables.rename(other, other + "2"));
            case 5 ->
                    history.act(
                            "rename across namespaces", () -> tables.rename(table, "elsewhere"));
            case 6 ->
                    history.act(
                            "clone onto itself",
                            () -> tables.clone(table, table, false, Map.of(), Set.of()));
            case 7 -> history.act("merge " + other, () -> tables.merge(other, null, null));
            case 8 -> history.act("merge backwards", () -> tables.merge(table, new Text("b"), a));
            case 9 -> history.act("delete no rows", () -> tables.deleteRows(table, a, a));
            case 10 ->
                    history.act(
                            "configure " + other,
                            () -> tables.setProperty(other, "table.custom.a", "b"));
            case 11 ->
                    history.ask("the properties of " + other, () -> tables.getConfiguration(other));
            case 12, 13 -> {
                String name =
                        history.pick(
                                "table.split.threshold",
                                "table.bloom.enabled",
                                "table.nonsense",
                                "tserver.scan.files.open.max",
                                "nonsense",
                                "table.file.type",
                                "table.durability",
                                "table.file.max");
                history.act("set " + name, () -> tables.setProperty(table, name, "a lot"));
            }
            case 14 ->
                    history.ask(
                            "scan with a foreign label",
                            () ->
                                    history
                                            .root
                                            .createScanner(table, new Authorizations("Z"))
                                            .stream()
                                            .count());
            case 15 ->
                    history.act(
                            "delete the namespace " + namespace,
                            () -> namespaces.delete(namespace));
            case 16 ->
                    history.act(
                            "delete a namespace in use",
                            () -> namespaces.delete(history.namespace));
            case 17 ->
                    history.act(
                            "create the namespace again",
                            () -> namespaces.create(history.namespace));
            case 18 ->
                    history.act(
                            "rename the namespace " + namespace,
                            () -> namespaces.rename(namespace, history.namespace));
            case 19 ->
                    history.act(
                            "delete the metadata table", () -> tables.delete("accumulo.metadata"));
            case 20 ->
                    history.act(
                            "take the root table offline", () -> tables.offline("accumulo.root"));
            default ->
                    history.act(
                            "compact with no such iterator",
                            () ->
                                    tables.compact(
                                            table,
                                            new CompactionConfig()
                                                    .setIterators(
                                                            List.of(
                                                                    new IteratorSetting(
                                                                            30,
                                                                            "x",
                                                                            "no.such.Iterator")))));
        }
    }
}
