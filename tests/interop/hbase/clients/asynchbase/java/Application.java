import static java.nio.charset.StandardCharsets.UTF_8;

import org.hbase.async.AtomicIncrementRequest;
import org.hbase.async.DeleteRequest;
import org.hbase.async.GetRequest;
import org.hbase.async.HBaseClient;
import org.hbase.async.KeyValue;
import org.hbase.async.PutRequest;
import org.hbase.async.Scanner;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;

/**
 * An application on a table with the family {@code f}: {@code Application ZOOKEEPER TABLE}.
 *
 * <p>For each line of its input it writes a row with that key, and prints what it then reads.
 */
public final class Application {
    private static final long PATIENCE_MS = 20_000;

    private Application() {}

    public static void main(String[] arguments) throws Exception {
        HBaseClient client = new HBaseClient(arguments[0]);
        String table = arguments[1];
        var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String row = input.readLine(); row != null; row = input.readLine()) {
            client.put(new PutRequest(table, row, "f", "gone", "1")).join(PATIENCE_MS);
            client.delete(new DeleteRequest(table, row, "f", "gone")).join(PATIENCE_MS);
            boolean isSet =
                    client.compareAndSet(new PutRequest(table, row, "f", "q", "1"), "")
                            .join(PATIENCE_MS);
            int cells = client.get(new GetRequest(table, row)).join(PATIENCE_MS).size();
            long count =
                    client.atomicIncrement(new AtomicIncrementRequest(table, "count", "f", "n"))
                            .join(PATIENCE_MS);
            System.out.println(
                    "set %s, cells %d, count %d, rows %s"
                            .formatted(isSet, cells, count, rows(client.newScanner(table))));
        }
        client.shutdown().join(PATIENCE_MS);
    }

    private static List<String> rows(Scanner scanner) throws Exception {
        List<String> keys = new ArrayList<>();
        List<ArrayList<KeyValue>> rows;
        while ((rows = scanner.nextRows().join(PATIENCE_MS)) != null) {
            rows.forEach(row -> keys.add(new String(row.get(0).key(), UTF_8)));
        }
        return keys;
    }
}
