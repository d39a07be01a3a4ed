import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Puts each load on a server from eight threads: {@code Costs ZOOKEEPER}.
 *
 * <p>The server is measured by the program that starts this one, as meter.py describes.
 */
public final class Costs {
    private static final int THREADS = 8;
    private static final double WARM_UP_SECONDS = 20;
    private static final double MEASURED_SECONDS = 5;

    private Costs() {}

    public static void main(String[] arguments) throws Exception {
        Scanner meter = new Scanner(System.in, StandardCharsets.UTF_8);
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        try (Loads loads = new Loads(arguments[0])) {
            for (var load : loads.byName().entrySet()) {
                repeat(threads, load.getValue(), WARM_UP_SECONDS);
                System.out.println("begin");
                meter.nextLine();
                long rows = repeat(threads, load.getValue(), MEASURED_SECONDS);
                System.out.println(rows + " " + load.getKey());
                meter.nextLine();
            }
            System.out.println("done");
        } finally {
            threads.shutdown();
        }
    }

    private static long repeat(ExecutorService threads, Loads.Load load, double seconds)
            throws Exception {
        Callable<Long> share = () -> load.repeat(seconds);
        long rows = 0;
        for (Future<Long> done : threads.invokeAll(Collections.nCopies(THREADS, share))) {
            rows += done.get();
        }
        return rows;
    }
}
