import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException;
import org.apache.hadoop.hbase.client.Table;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;

/** One seed's random steps on one table, and their transcript. */
final class History {
    final Connection connection;
    final HistoryDice dice;
    final Path scratch;

    /** It is new for each run, and a transcript shows it as {@code T}. */
    final String prefix = Checks.freshName();

    final TableName name = TableName.valueOf(prefix);
    Table table;

    /**
     * Whether every cell is in a memstore and has no tag. HBase's measure of any other cell is a
     * few bytes greater, so only then are limits on a result's size compared.
     */
    boolean areSizesExact = true;

    private final List<String> lines = new ArrayList<>();

    /** Each step's number, by the time at which it began. */
    private final TreeMap<Long, Integer> steps = new TreeMap<>();

    History(Connection connection, long seed, Path scratch) {
        this.connection = connection;
        this.scratch = scratch;
        dice = new HistoryDice(seed);
    }

    List<String> run(int count) throws Exception {
        HistoryAdmin admin = new HistoryAdmin(this);
        HistoryWrites writes = new HistoryWrites(this);
        HistoryReads reads = new HistoryReads(this);
        admin.createTable();
        table = connection.getTable(name);
        int inMemory = dice.oneIn(2) ? count / 4 : 0;
        for (int step = 0; step < count; step++) {
            int kind = dice.below(step < inMemory ? 90 : 100);
            if (kind < 50) {
                writes.any(step >= inMemory);
            } else if (kind < 90) {
                reads.any();
            } else {
                areSizesExact = false;
                admin.any();
            }
        }
        reads.everything(table);
        admin.cleanUp();
        return lines;
    }

    /** Takes a step, in milliseconds of its own, and writes down what it returns or throws. */
    void step(String request, Callable<Object> call) throws InterruptedException {
        Thread.sleep(2);
        steps.put(System.currentTimeMillis(), lines.size());
        Object answer;
        try {
            answer = call.call();
        } catch (Exception failure) {
            answer = failure;
        }
        lines.add((lines.size() + " " + request + " => " + show(answer)).replace(prefix, "T"));
    }

    String show(Object answer) {
        if (answer instanceof ExecutionException wrapper) {
            return show(wrapper.getCause());
        } else if (answer instanceof RetriesExhaustedWithDetailsException failures) {
            return "failed " + failures.getCauses().stream().map(this::show).sorted().toList();
        } else if (answer instanceof Throwable failure) {
            return failure.getClass().getSimpleName();
        } else if (answer instanceof CheckAndMutateResult result) {
            return result.isSuccess() + " " + show(result.getResult());
        } else if (answer instanceof Result result) {
            return result.getExists() != null
                    ? "exists " + result.getExists()
                    : show(result.rawCells());
        } else if (answer instanceof Cell cell) {
            return "%s/%s:%s@%s%s"
                    .formatted(
                            Checks.text(CellUtil.cloneRow(cell)),
                            Checks.text(CellUtil.cloneFamily(cell)),
                            Checks.text(CellUtil.cloneQualifier(cell)),
                            time(cell.getTimestamp()),
                            cell.getType() == Cell.Type.Put
                                    ? "=" + value(cell)
                                    : " " + cell.getType());
        } else if (answer instanceof Object[] several) {
            return show(Arrays.asList(several));
        } else if (answer instanceof List<?> several) {
            return several.stream().map(this::show).collect(Collectors.joining(", ", "[", "]"));
        }
        return answer == null ? "[]" : answer.toString();
    }

    private static String value(Cell cell) {
        byte[] value = CellUtil.cloneValue(cell);
        return value.length > 40
                ? value.length + " bytes"
                : Checks.text(value).replace("\\x00", "");
    }

    /** A timestamp that a server has assigned is shown as the step in which it did. */
    String time(long timestamp) {
        String chosen = dice.nameOf(timestamp);
        return chosen != null ? chosen : "step" + steps.floorEntry(timestamp).getValue();
    }

    /** For steps that return nothing. */
    interface Action {
        void run() throws IOException, InterruptedException, ExecutionException;
    }

    void act(String request, Action action) throws InterruptedException {
        step(
                request,
                () -> {
                    action.run();
                    return "done";
                });
    }
}
