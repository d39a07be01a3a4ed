import org.apache.hadoop.conf.Configuration;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Runs seeded histories, and writes a transcript for each: {@code Histories DIRECTORY STEPS SEED…}.
 *
 * <p>A transcript has a line for each step, which depends only on the seed and on the server's
 * answers. So two servers that behave alike give the same transcript.
 */
final class Histories extends Checks {
    private static final int THREADS = 4;

    public static void main(String[] arguments) throws Exception {
        Path directory = Path.of(arguments[0]);
        int steps = Integer.parseInt(arguments[1]);
        Histories histories = new Histories();
        histories.connect();
        ExecutorService pool = Executors.newFixedThreadPool(THREADS);
        try {
            List<Future<Path>> runs = new ArrayList<>();
            for (String seed : List.of(arguments).subList(2, arguments.length)) {
                History history =
                        new History(histories.connection, Long.parseLong(seed), directory);
                runs.add(
                        pool.submit(
                                () -> Files.write(directory.resolve(seed), history.run(steps))));
            }
            for (Future<Path> run : runs) {
                run.get();
            }
        } finally {
            pool.shutdownNow();
            histories.disconnect();
        }
    }

    @Override
    Configuration configuration() {
        Configuration conf = super.configuration();
        conf.setInt("hbase.client.retries.number", 10);
        // The server's own limit is under test.
        conf.setInt("hbase.client.keyvalue.maxsize", 0);
        return conf;
    }
}
