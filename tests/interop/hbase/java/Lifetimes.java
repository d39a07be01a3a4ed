import static org.junit.jupiter.api.Assertions.assertEquals;

import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Times to live. Cells are backdated by hours, so that only one check waits for the clock. */
class Lifetimes extends Checks {
    private static final long HOUR = Duration.ofHours(1).toMillis();

    private final long now = System.currentTimeMillis();
    private Table table;

    /** Families f and g live ten hours, g with a minimum of two versions; h lives for ever. */
    @BeforeAll
    void createSharedTable() throws IOException {
        int tenHours = (int) Duration.ofHours(10).toSeconds();
        table =
                createTable(
                        describe(
                                        family(F).setMaxVersions(5).setTimeToLive(tenHours).build(),
                                        family(G)
                                                .setMaxVersions(5)
                                                .setTimeToLive(tenHours)
                                                .setMinVersions(2)
                                                .build(),
                                        family(bytes("h")).setMaxVersions(5).build())
                                .build());
    }

    /** A put of one version for each age in hours, with that age as its value. */
    private Put aged(String row, String column, int... ages) {
        return put(
                row,
                IntStream.of(ages)
                        .mapToObj(age -> column + "@" + (now - age * HOUR) + "=" + age)
                        .toArray(String[]::new));
    }

    private String read(String row) throws IOException {
        return values(table.get(new Get(bytes(row)).readAllVersions()));
    }

    @Test
    void aFamilyDropsWhatIsOlderThanItsTimeToLive() throws IOException {
        table.put(List.of(aged("family", "f:q", 1, 9, 11), aged("family", "h:q", 11)));
        assertEquals("f:q=1 f:q=9 h:q=11", read("family"));
    }

    @Test
    void aScanSkipsARowThatHasExpired() throws IOException {
        table.put(List.of(aged("scan1", "f:q", 11), aged("scan2", "f:q", 9)));
        assertEquals("scan2", rows(table, new Scan().setStartStopRowForPrefixScan(bytes("scan"))));
    }

    @Test
    void theMinimumOfVersionsOutlivesTheFamilysTime() throws IOException {
        table.put(
                List.of(
                        aged("min", "g:a", 11, 12, 13),
                        aged("min", "g:b", 1, 12, 13),
                        aged("min", "g:c", 1, 2, 3, 13)));
        assertEquals("g:a=11 g:a=12 g:b=1 g:b=12 g:c=1 g:c=2 g:c=3", read("min"));
    }

    @Test
    void aCellsTimeCountsFromItsTimestamp() throws IOException {
        table.put(aged("cell", "h:q", 1, 3).setTTL(2 * HOUR));
        table.put(aged("cell", "h:q", 5));
        assertEquals("h:q=1 h:q=5", read("cell"));
    }

    @Test
    void aCellsTimeCannotExtendTheFamilys() throws IOException {
        table.put(aged("longer", "f:q", 9, 11).setTTL(20 * HOUR));
        assertEquals("f:q=9", read("longer"));
    }

    @Test
    void anExpiredCellIsAbsentToConditionsAndAppends() throws IOException {
        byte[] row = bytes("absent");
        table.put(aged("absent", "f:q", 11));
        Append append = new Append(row).addColumn(F, Q, bytes("x"));
        CheckAndMutate call = CheckAndMutate.newBuilder(row).ifNotExists(F, Q).build(append);
        assertEquals("f:q=x", values(table.checkAndMutate(call).getResult()));
    }

    @Test
    void putsIncrementsAndAppendsExpireAsTheClockRuns() throws Exception {
        byte[] row = bytes("clock");
        table.put(put("clock", "f:kept=1").setTTL(HOUR));
        table.put(put("clock", "f:put=1").setTTL(300));
        table.increment(new Increment(row).addColumn(F, bytes("counted"), 1).setTTL(300));
        table.append(new Append(row).addColumn(F, bytes("appended"), bytes("1")).setTTL(300));
        waitUntil("three cells have expired", () -> read("clock").equals("f:kept=1"));
    }

    @Test
    void aPutThatExpiresHasReplacedOneWithItsKeyInTheSameCall() throws IOException {
        Table table = createTable();
        table.put(
                List.of(
                        put("r", "f:q@1=replaced", "f:other@1=kept"),
                        put("r", "f:q@1=expired").setTTL(1)));
        assertEquals("f:other=kept", values(table.get(new Get(bytes("r")))));
    }
}
