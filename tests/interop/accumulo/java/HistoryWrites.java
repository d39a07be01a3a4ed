import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.accumulo.core.client.BatchDeleter;
import org.apache.accumulo.core.client.BatchWriter;
import org.apache.accumulo.core.client.ConditionalWriter;
import org.apache.accumulo.core.client.ConditionalWriterConfig;
import org.apache.accumulo.core.client.admin.TableOperations.ImportMappingOptions;
import org.apache.accumulo.core.client.rfile.RFile;
import org.apache.accumulo.core.client.rfile.RFileWriter;
import org.apache.accumulo.core.data.Condition;
import org.apache.accumulo.core.data.ConditionalMutation;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.LoadPlan;
import org.apache.accumulo.core.data.Mutation;
import org.apache.accumulo.core.data.Range;
import org.apache.accumulo.core.data.Value;
import org.apache.accumulo.core.security.Authorizations;
import org.apache.accumulo.core.security.ColumnVisibility;
import org.apache.hadoop.io.Text;

/** The steps of a history that write. */
final class HistoryWrites {
    private final History history;
    private final Path scratch;

    /** The epoch in which each key with a client's timestamp was first put. */
    private final Map<Key, Integer> firstPut = new HashMap<>();

    HistoryWrites(History history, Path scratch) {
        this.history = history;
        this.scratch = scratch;
    }

    void step() throws Exception {
        switch (history.random.nextInt(12)) {
            case 0 -> bulkImport();
            case 1 -> deleteRange();
            case 2, 3, 4 -> writeIf();
            default -> write(1 + history.random.nextInt(8));
        }
    }

    void write(int count) throws Exception {
        List<Mutation> mutations = new ArrayList<>();
        List<String> changes = new ArrayList<>();
        for (int left = count; left > 0; left--) {
            mutations.add(fill(new Mutation(history.key().getRow()), changes));
        }
        history.act(
                "write " + changes,
                () -> {
                    try (BatchWriter writer = history.root.createBatchWriter(history.table)) {
                        writer.addMutations(mutations);
                    }
                });
    }

    void writeIf() throws Exception {
        ConditionalMutation mutation = new ConditionalMutation(history.row());
        List<String> parts = new ArrayList<>();
        for (int left = history.random.nextInt(2); left >= 0; left--) {
            Key key = history.key();
            Condition condition = new Condition(key.getColumnFamily(), key.getColumnQualifier());
            condition.setVisibility(new ColumnVisibility(key.getColumnVisibility()));
            String value = history.oneIn(3) ? value() : null;
            if (value != null) {
                condition.setValue(value);
            }
            if (history.oneIn(4)) {
                condition.setTimestamp(key.getTimestamp());
            }
            parts.add("if " + key.toStringNoTime() + "@" + condition.getTimestamp() + "=" + value);
            mutation.addCondition(condition);
        }
        fill(mutation, parts);
        Authorizations labels = history.labels();
        history.ask(
                "write with " + labels + " " + parts,
                () -> {
                    ConditionalWriterConfig config =
                            new ConditionalWriterConfig().setAuthorizations(labels);
                    try (ConditionalWriter writer =
                            history.root.createConditionalWriter(history.table, config)) {
                        return writer.write(mutation).getStatus();
                    }
                });
    }

    /** It is of one column, since a long scan would race with the deletes that follow it. */
    private void deleteRange() throws Exception {
        Key key = history.key();
        Range range = Range.exact(key.getRow(), key.getColumnFamily(), key.getColumnQualifier());
        history.act(
                "delete " + range,
                () -> {
                    try (BatchDeleter deleter =
                            history.root.createBatchDeleter(history.table, History.ALL_LABELS, 1)) {
                        deleter.setRanges(List.of(range));
                        deleter.delete();
                    }
                });
    }

    private void bulkImport() throws Exception {
        history.epoch++;
        boolean setsTime = !history.isWild || history.oneIn(2);
        TreeMap<Key, Value> entries = new TreeMap<>();
        for (int left = history.random.nextInt(12); left >= 0; left--) {
            Key key = history.key();
            key.setDeleted(history.oneIn(6));
            if (setsTime) {
                key.setTimestamp(0);
            }
            if (setsTime || mayPut(key)) {
                entries.put(key, new Value(key.isDeleted() ? "" : value()));
            }
        }
        history.epoch++;
        if (entries.isEmpty()) {
            return;
        }
        if (setsTime && history.isWild) {
            // On minicluster the import flushes a table with logical time.
            history.root.tableOperations().flush(history.table, null, null, true);
        }
        Path directory = Files.createTempDirectory(scratch, "bulk");
        try (RFileWriter file = RFile.newWriter().to(directory + "/file.rf").build()) {
            file.append(entries.entrySet());
        }
        // The table need not have tablets that end at these rows. Accumulo would advance the
        // logical
        // time of those that get no entry, too.
        Text[] plan = !setsTime && history.oneIn(2) ? history.bounds() : null;
        history.ask(
                "import "
                        + entries
                        + (setsTime ? " at the table's time" : "")
                        + " into "
                        + Arrays.toString(plan),
                () -> {
                    ImportMappingOptions load =
                            history.root
                                    .tableOperations()
                                    .importDirectory(directory.toString())
                                    .to(history.table);
                    if (plan != null) {
                        load.plan(
                                LoadPlan.builder()
                                        .loadFileTo(
                                                "file.rf",
                                                LoadPlan.RangeType.TABLE,
                                                plan[0],
                                                plan[1])
                                        .build());
                    }
                    load.tableTime(setsTime).load();
                    return Arrays.asList(
                            directory.toFile().list((any, name) -> !name.startsWith(".")));
                });
    }

    private Mutation fill(Mutation mutation, List<String> changes) {
        for (int left = history.random.nextInt(3); left >= 0; left--) {
            Key any = history.key();
            Key key =
                    new Key(
                            mutation.getRow(),
                            any.getColumnFamilyData().toArray(),
                            any.getColumnQualifierData().toArray(),
                            any.getColumnVisibilityData().toArray(),
                            any.getTimestamp());
            key.setDeleted(history.oneIn(5));
            boolean hasTime = history.isWild && history.oneIn(2) && mayPut(key);
            Mutation.TimestampOptions column =
                    mutation.at()
                            .family(key.getColumnFamily())
                            .qualifier(key.getColumnQualifier())
                            .visibility(key.getColumnVisibility());
            Mutation.MutationOptions change =
                    hasTime ? column.timestamp(key.getTimestamp()) : column;
            String value = value();
            if (key.isDeleted()) {
                change.delete();
            } else {
                change.put(value);
            }
            changes.add(
                    key.toStringNoTime()
                            + (hasTime ? "@" + key.getTimestamp() : "")
                            + (key.isDeleted() ? " deleted" : "=" + value));
        }
        return mutation;
    }

    /** Accumulo returns equal keys from different files in no defined order. */
    private boolean mayPut(Key key) {
        return key.isDeleted()
                || firstPut.computeIfAbsent(key, any -> history.epoch) == history.epoch;
    }

    private String value() {
        return history.pick("1", "2", "3", "40");
    }
}
