import java.io.IOException;
import java.util.Arrays;

/**
 * How fast one thread of HBase's client goes: {@code Rates ZOOKEEPER}.
 *
 * <p>Prints a line for each load, with its name and its rows per second.
 */
public final class Rates {
    private static final double WARM_UP_SECONDS = 8;
    private static final double ROUND_SECONDS = 1;
    private static final int ROUNDS = 3;

    private Rates() {}

    public static void main(String[] arguments) throws IOException {
        try (Loads loads = new Loads(arguments[0])) {
            for (var load : loads.byName().entrySet()) {
                System.out.println(load.getKey() + " " + medianRate(load.getValue()));
            }
        }
    }

    private static double medianRate(Loads.Load load) throws IOException {
        load.repeat(WARM_UP_SECONDS);
        double[] rates = new double[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            long began = System.nanoTime();
            rates[round] = load.repeat(ROUND_SECONDS) * 1e9 / (System.nanoTime() - began);
        }
        Arrays.sort(rates);
        return rates[ROUNDS / 2];
    }
}
