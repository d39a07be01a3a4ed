import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.io.TimeRange;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The steps of a history that write. */
final class HistoryWrites {
    static final List<KeyValue.Type> TOMBSTONES =
            List.of(
                    KeyValue.Type.Delete,
                    KeyValue.Type.Delete,
                    KeyValue.Type.DeleteColumn,
                    KeyValue.Type.DeleteFamily,
                    KeyValue.Type.DeleteFamilyVersion);

    private final History history;
    private final HistoryDice dice;
    private boolean mayExpire;

    HistoryWrites(History history) {
        this.history = history;
        dice = history.dice;
    }

    void any(boolean mayExpire) throws IOException, InterruptedException {
        this.mayExpire = mayExpire;
        switch (dice.below(10)) {
            case 0 -> transaction();
            case 1 -> conditional();
            case 2 -> batch();
            default -> single(mutation(dice.row()));
        }
    }

    private void single(Mutation mutation) throws InterruptedException {
        history.step(
                show(mutation),
                () -> {
                    if (mutation instanceof Increment increment) {
                        return history.table.increment(increment);
                    } else if (mutation instanceof Append append) {
                        return history.table.append(append);
                    } else if (mutation instanceof Put put) {
                        history.table.put(put);
                    } else {
                        history.table.delete((Delete) mutation);
                    }
                    return "done";
                });
    }

    private void transaction() throws IOException, InterruptedException {
        RowMutations mutations = rowMutations(dice.row());
        history.step(show(mutations), () -> history.table.mutateRow(mutations));
    }

    private void conditional() throws IOException, InterruptedException {
        CheckAndMutate guarded = guarded(dice.row());
        history.step(show(guarded), () -> history.table.checkAndMutate(guarded));
    }

    /**
     * HBase reads its clock anew for each increment, append, transaction and run of puts and
     * deletes. Whether two of those share a millisecond is a race, so they never share a row.
     */
    private void batch() throws IOException, InterruptedException {
        List<Row> actions = new ArrayList<>();
        Set<Byte> rows = new HashSet<>();
        boolean isPlain = dice.oneIn(2);
        for (int left = 2 + dice.below(5); left > 0; left--) {
            byte[] row = dice.row();
            Row action =
                    switch (isPlain ? 3 : dice.below(6)) {
                        case 0 -> new Get(row);
                        case 1 -> rowMutations(row);
                        case 2 -> guarded(row);
                        default -> isPlain ? putOrDelete(row) : mutation(row);
                    };
            if (isPlain || rows.add(row[0])) {
                actions.add(action);
            }
        }
        history.step(
                "batch " + actions.stream().map(this::show).toList(),
                () -> {
                    Object[] results = new Object[actions.size()];
                    try {
                        history.table.batch(actions, results);
                    } catch (RetriesExhaustedWithDetailsException failure) {
                        // Each action's failure is among the results.
                    }
                    return results;
                });
    }

    private RowMutations rowMutations(byte[] row) throws IOException {
        List<Mutation> mutations = new ArrayList<>();
        for (int left = 1 + dice.below(3); left > 0; left--) {
            mutations.add(mutation(row));
        }
        return RowMutations.of(mutations);
    }

    private CheckAndMutate guarded(byte[] row) throws IOException {
        CheckAndMutate.Builder builder = CheckAndMutate.newBuilder(row);
        byte[] qualifier = dice.qualifier();
        switch (dice.below(4)) {
            case 0 -> builder.ifNotExists(dice.family(), qualifier);
            case 1 -> builder.ifMatches(dice.filter());
            default -> {
                CompareOperator operator = CompareOperator.values()[dice.below(6)];
                builder.ifMatches(dice.family(), qualifier, operator, dice.value(qualifier));
            }
        }
        if (dice.oneIn(5)) {
            builder.timeRange(dice.range());
        }
        Mutation mutation = mutation(row);
        if (dice.oneIn(4)) {
            return builder.build(withOneClockReading(rowMutations(row)));
        } else if (mutation instanceof Put put) {
            return builder.build(put);
        } else if (mutation instanceof Delete delete) {
            return builder.build(delete);
        }
        return mutation instanceof Append append
                ? builder.build(append)
                : builder.build((Increment) mutation);
    }

    /**
     * Under a condition, HBase reads its clock once for the puts and again for the rest. Whether
     * the two share a millisecond is a race, so puts at the server's time go with no other kind.
     */
    private static RowMutations withOneClockReading(RowMutations all) throws IOException {
        List<Mutation> mutations = new ArrayList<>(all.getMutations());
        if (!mutations.stream().allMatch(Put.class::isInstance)) {
            mutations.removeIf(it -> it instanceof Put && takesServerTime(it));
        }
        return RowMutations.of(mutations);
    }

    private static boolean takesServerTime(Mutation mutation) {
        return mutation.getFamilyCellMap().values().stream()
                .flatMap(List::stream)
                .anyMatch(cell -> cell.getTimestamp() == HConstants.LATEST_TIMESTAMP);
    }

    private Mutation mutation(byte[] row) throws IOException {
        if (!dice.oneIn(5)) {
            return putOrDelete(row);
        }
        TimeRange range = dice.oneIn(5) ? dice.range() : TimeRange.allTime();
        boolean returnsResults = !dice.oneIn(6);
        Increment increment = new Increment(row).setTimeRange(range.getMin(), range.getMax());
        Append append = new Append(row).setTimeRange(range.getMin(), range.getMax());
        for (int left = 1 + dice.below(2); left > 0; left--) {
            byte[] family = dice.family();
            increment.addColumn(
                    family,
                    dice.oneIn(10) ? dice.qualifier() : Checks.bytes("n"),
                    dice.below(5) - 1);
            append.addColumn(
                    family, dice.oneIn(2) ? Checks.Q : Checks.bytes("p"), dice.value(Checks.Q));
        }
        return expiring(
                dice.oneIn(2)
                        ? increment.setReturnResults(returnsResults)
                        : append.setReturnResults(returnsResults));
    }

    private Mutation putOrDelete(byte[] row) throws IOException {
        if (dice.oneIn(20)) {
            return new Delete(row, dice.deleteTime());
        } else if (dice.oneIn(4)) {
            Delete delete = new Delete(row);
            for (int left = 1 + dice.below(2); left > 0; left--) {
                delete.add(tombstone(dice, row, dice.deleteTime()));
            }
            return delete;
        }
        Put put = new Put(row);
        if (dice.oneIn(15)) {
            return put.add(tombstone(dice, row, dice.deleteTime()));
        }
        for (int left = 1 + dice.below(4); left > 0; left--) {
            byte[] qualifier = dice.qualifier();
            put.addColumn(dice.family(), qualifier, dice.time(), dice.value(qualifier));
        }
        return expiring(put);
    }

    static KeyValue tombstone(HistoryDice dice, byte[] row, long time) {
        KeyValue.Type type = dice.pick(TOMBSTONES);
        boolean isOfColumn = type == KeyValue.Type.Delete || type == KeyValue.Type.DeleteColumn;
        return new KeyValue(row, dice.family(), isOfColumn ? dice.qualifier() : null, time, type);
    }

    private Mutation expiring(Mutation mutation) {
        if (mayExpire && dice.oneIn(6)) {
            history.areSizesExact = false;
            mutation.setTTL(dice.cellTtl());
        }
        return mutation;
    }

    private String show(Row action) {
        if (action instanceof RowMutations mutations) {
            return "together " + mutations.getMutations().stream().map(this::show).toList();
        } else if (action instanceof CheckAndMutate guarded) {
            Filter filter = guarded.getFilter();
            String condition =
                    filter != null
                            ? HistoryReads.show(filter)
                            : "%s:%s %s %.9s"
                                    .formatted(
                                            Checks.text(guarded.getFamily()),
                                            Checks.text(guarded.getQualifier()),
                                            guarded.getCompareOp(),
                                            Checks.text(guarded.getValue()));
            return "if %s in %s %s"
                    .formatted(
                            condition,
                            dice.show(guarded.getTimeRange()),
                            show(guarded.getAction()));
        } else if (action instanceof Mutation mutation) {
            List<Cell> cells =
                    mutation.getFamilyCellMap().values().stream().flatMap(List::stream).toList();
            String text = mutation.getClass().getSimpleName() + " ";
            text +=
                    cells.isEmpty()
                            ? Checks.text(action.getRow())
                                    + "@"
                                    + history.time(mutation.getTimestamp())
                            : history.show(cells);
            text +=
                    mutation instanceof Increment increment
                            ? " in " + dice.show(increment.getTimeRange())
                            : "";
            text +=
                    mutation instanceof Append append
                            ? " in " + dice.show(append.getTimeRange())
                            : "";
            return text
                    + (mutation.getTTL() == HConstants.LATEST_TIMESTAMP
                            ? ""
                            : " ttl " + mutation.getTTL() / HistoryDice.MINUTE);
        }
        return "get " + Checks.text(action.getRow());
    }
}
