import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/**
 * Slow scanners. The client hides an expiry by opening the region again, which its metrics count.
 *
 * <p>Any question to a scanner renews its lease, so these checks have to let real time pass.
 */
class Leases extends Checks {
    static final long LEASE_MS = Long.getLong("scanner.lease.ms");
    static final long WELL_PAST_THE_LEASE_MS = LEASE_MS * 3 / 2;

    private Table table;

    @BeforeAll
    void createSharedTable() throws IOException {
        table = createTable();
        table.put(Stream.of("a", "b", "c").map(row -> put(row, "f:q=1")).toList());
    }

    private static Scan rowByRow() {
        return new Scan().setCaching(1).setScanMetricsEnabled(true);
    }

    @Test
    void anIdleScannerExpiresAndTheClientResumesAfterItsLastRow() throws Exception {
        waitUntil(
                "a scanner has expired",
                () -> {
                    try (ResultScanner scanner = table.getScanner(rowByRow())) {
                        assertEquals("a", text(scanner.next().getRow()));
                        Thread.sleep(WELL_PAST_THE_LEASE_MS);
                        assertEquals("b c", rows(List.of(scanner.next(10))));
                        return scanner.getScanMetrics().countOfRegions.get() > 1;
                    }
                });
    }

    @Test
    void aRenewedScannerOutlivesItsLease() throws Exception {
        try (ResultScanner scanner = table.getScanner(rowByRow())) {
            assertEquals("a", text(scanner.next().getRow()));
            for (int i = 0; i < 30; i++) {
                Thread.sleep(WELL_PAST_THE_LEASE_MS / 30);
                assertTrue(scanner.renewLease());
            }
            assertEquals("b c", rows(List.of(scanner.next(10))));
            assertEquals(1, scanner.getScanMetrics().countOfRegions.get());
        }
    }

    @Test
    void aFlushWhileNoScannerIsOpenDropsTheVersionThatAReopenedOneWouldSee() throws Exception {
        Table table = createTable(describe(family(F).build()).build());
        table.put(List.of(put("a", "f:q@1=old"), put("b", "f:q@1=old"), put("c", "f:q@1=old")));
        try (ResultScanner scanner = table.getScanner(new Scan().setCaching(1))) {
            assertEquals("a", text(scanner.next().getRow()));
            table.put(put("b", "f:q@2=new"));
            Thread.sleep(WELL_PAST_THE_LEASE_MS);
            admin.flush(table.getName());
            assertEquals("c", rows(List.of(scanner.next(9))));
        }
    }
}
