import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Properties;
import java.util.Random;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import org.apache.accumulo.core.client.Accumulo;
import org.apache.accumulo.core.client.AccumuloClient;
import org.apache.accumulo.core.client.AccumuloSecurityException;
import org.apache.accumulo.core.client.MutationsRejectedException;
import org.apache.accumulo.core.client.security.tokens.PasswordToken;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Range;
import org.apache.accumulo.core.data.Value;
import org.apache.accumulo.core.security.Authorizations;
import org.apache.hadoop.io.Text;

/** One seeded history: its table, its random choices, and its transcript. */
final class History implements AutoCloseable {
    static final Authorizations ALL_LABELS = new Authorizations("A", "B");

    interface Action {
        void run() throws Exception;
    }

    final Random random;
    final AccumuloClient root;

    /** It is also the name of the guest. */
    final String namespace;

    /** A user who has only what the history grants. */
    final AccumuloClient guest;

    final List<String> transcript = new ArrayList<>();

    /**
     * Whether clients choose timestamps and the iterators change. What a table holds then depends
     * on which of its files have been compacted together, so it is compacted before that is left to
     * the server. In other histories, splits and merges meet whatever there is.
     */
    final boolean isWild;

    String table;

    /** Counts the steps that may have written a file. */
    int epoch;

    /** The number of each step, by when it began. */
    private final NavigableMap<Long, Integer> starts = new TreeMap<>();

    /**
     * It has clients of its own, because threads that share one can miss each other's new tables.
     */
    History(Properties properties, long seed) throws Exception {
        root = Accumulo.newClient().from(properties).build();
        random = new Random(new Random(seed).nextLong());
        isWild = random.nextInt(3) > 0;
        namespace = "seed" + seed;
        table = namespace + ".t";
        root.namespaceOperations().create(namespace);
        root.securityOperations().createLocalUser(namespace, new PasswordToken(namespace));
        guest = Accumulo.newClient().from(properties).as(namespace, namespace).build();
    }

    @Override
    public void close() {
        guest.close();
        root.close();
    }

    void ask(String what, Callable<Object> question) throws InterruptedException {
        Thread.sleep(2);
        starts.put(System.currentTimeMillis(), transcript.size());
        String outcome;
        try {
            outcome = String.valueOf(question.call());
        } catch (Exception failure) {
            outcome = describe(failure);
        }
        transcript.add(transcript.size() + " " + printable(what + " => " + outcome));
    }

    void act(String what, Action action) throws InterruptedException {
        ask(
                what,
                () -> {
                    action.run();
                    return "done";
                });
    }

    /** Accumulo's servers hear of such a change some time after it has returned. */
    void configure(String what, Action action) throws InterruptedException {
        act(what, action);
        Thread.sleep(400);
    }

    @SafeVarargs
    final <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    boolean oneIn(int count) {
        return random.nextInt(count) == 0;
    }

    Text row() {
        return text(pick("a", "a\0", "b", "bb", "c", "d", "d\377", "e", "f", "\200", "\377"));
    }

    /** Two rows in order, of which either may be null. */
    Text[] bounds() {
        TreeSet<Text> rows = new TreeSet<>();
        while (rows.size() < 2) {
            rows.add(row());
        }
        return new Text[] {oneIn(4) ? null : rows.first(), oneIn(4) ? null : rows.last()};
    }

    Key key() {
        Text row = oneIn(30) ? new Text() : row();
        String visibility = pick("", "", "", "A", "A&B", "B|C");
        // No server assigns these, with either kind of time.
        long timestamp = pick(Long.MIN_VALUE, -2L, -1L, -1L, 1_000_000L, 1_000_001L, 1L << 62);
        return new Key(row, text(family()), text(pick("", "p", "q")), text(visibility), timestamp);
    }

    String family() {
        return pick("", "f", "g", "sum");
    }

    Range range() {
        if (oneIn(3)) {
            Key[] keys = {key(), key()};
            int first = keys[0].compareTo(keys[1]) <= 0 ? 0 : 1;
            boolean isPoint = keys[0].equals(keys[1]);
            return new Range(
                    keys[first], oneIn(2) || isPoint, keys[1 - first], oneIn(2) || isPoint);
        }
        Text[] rows = bounds();
        return oneIn(5) ? new Range(row()) : new Range(rows[0], oneIn(2), rows[1], oneIn(2));
    }

    Authorizations labels() {
        return pick(Authorizations.EMPTY, new Authorizations("A"), ALL_LABELS, ALL_LABELS);
    }

    /** A timestamp from the clock is shown as the step that it fell in. */
    String show(Map.Entry<Key, Value> entry) {
        long time = entry.getKey().getTimestamp();
        boolean isFromClock = time >= starts.firstKey() && time <= System.currentTimeMillis();
        return entry.getKey().toStringNoTime()
                + (isFromClock ? "@step" + starts.floorEntry(time).getValue() : "@" + time)
                + (entry.getKey().isDeleted() ? " deleted=" : "=")
                + new String(entry.getValue().get(), ISO_8859_1);
    }

    static Text text(String latin) {
        return new Text(latin.getBytes(ISO_8859_1));
    }

    /** Messages are left out, since they have ids and addresses. */
    private static String describe(Throwable failure) {
        String name = failure.getClass().getSimpleName();
        if (failure instanceof AccumuloSecurityException denied) {
            return name + " " + denied.getSecurityErrorCode();
        } else if (failure instanceof MutationsRejectedException rejected) {
            TreeSet<String> causes = new TreeSet<>();
            rejected.getConstraintViolationSummaries().forEach(it -> causes.add(it.toString()));
            rejected.getSecurityErrorCodes().values().forEach(it -> causes.add(it.toString()));
            return name + " " + causes;
        }
        return failure.getCause() == null ? name : name + " < " + describe(failure.getCause());
    }

    private static String printable(String text) {
        StringBuilder line = new StringBuilder();
        text.chars()
                .forEach(
                        c ->
                                line.append(
                                        c < ' ' || c > '~'
                                                ? "%" + Integer.toHexString(c) + ";"
                                                : (char) c));
        return line.toString();
    }
}
