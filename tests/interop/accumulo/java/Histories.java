import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.accumulo.core.client.Accumulo;
import org.apache.accumulo.core.client.AccumuloClient;

/** Writes the transcript of each seed's history. Arguments: CLIENT_FILE DIRECTORY STEPS SEED... */
public final class Histories {
    public static void main(String[] arguments) throws Exception {
        Path directory = Path.of(arguments[1]);
        int steps = Integer.parseInt(arguments[2]);
        Properties properties = Accumulo.newClientProperties().from(arguments[0]).build();
        try (AccumuloClient root = Accumulo.newClient().from(properties).build()) {
            root.securityOperations().changeUserAuthorizations("root", History.ALL_LABELS);
            List<Callable<Void>> histories = new ArrayList<>();
            for (String seed : List.of(arguments).subList(3, arguments.length)) {
                histories.add(
                        () -> {
                            History history = new History(properties, Long.parseLong(seed));
                            try (history) {
                                run(history, steps, directory);
                            } finally {
                                Files.write(directory.resolve(seed), history.transcript);
                            }
                            return null;
                        });
            }
            for (Future<Void> history : Executors.newFixedThreadPool(8).invokeAll(histories)) {
                history.get();
            }
        } catch (Exception failure) {
            failure.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    private static void run(History history, int steps, Path directory) throws Exception {
        HistoryWrites writes = new HistoryWrites(history, directory);
        HistoryReads reads = new HistoryReads(history);
        HistoryTables tables = new HistoryTables(history, writes);
        HistoryUsers users = new HistoryUsers(history);
        tables.create();
        for (int step = 0; step < steps; step++) {
            switch (history.random.nextInt(20)) {
                case 0, 1, 2, 3, 4, 5 -> writes.step();
                case 6, 7, 8, 9, 10, 11, 12 -> reads.step();
                case 13, 14, 15 -> tables.step();
                case 16 -> tables.mistake();
                default -> users.step();
            }
        }
        reads.everything();
        history.root.tableOperations().delete(history.table);
    }
}
