package org.apache.hadoop.hbase;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import minicluster.testkit.NodeStatus;
import minicluster.testkit.Status;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.regionserver.HRegionServer;
import org.apache.hadoop.hbase.util.JVMClusterUtil.RegionServerThread;

/**
 * The part of {@link HBaseTestingUtility} that waits for regions, and flushes, compacts and moves
 * them.
 */
abstract class RegionUtility extends RowUtility {
    private static final long TIMEOUT_MS = 60_000;

    RegionUtility(Configuration conf) {
        super(conf);
    }

    public void waitTableAvailable(TableName name) throws InterruptedException, IOException {
        waitTableAvailable(name, TIMEOUT_MS);
    }

    public void waitTableAvailable(byte[] name, long timeout)
            throws InterruptedException, IOException {
        waitTableAvailable(TableName.valueOf(name), timeout);
    }

    public void waitTableAvailable(TableName name, long timeout)
            throws InterruptedException, IOException {
        waitFor(timeout, predicateTableAvailable(name));
    }

    public Waiter.Predicate<IOException> predicateTableAvailable(TableName name) {
        return explained(
                "the table " + name + " is not available",
                () ->
                        getAdmin().tableExists(name)
                                && getAdmin().isTableAvailable(name)
                                && isHosted(name));
    }

    public void waitTableEnabled(TableName name) throws InterruptedException, IOException {
        waitTableEnabled(name, TIMEOUT_MS);
    }

    public void waitTableEnabled(byte[] name, long timeout)
            throws InterruptedException, IOException {
        waitTableEnabled(TableName.valueOf(name), timeout);
    }

    public void waitTableEnabled(TableName name, long timeout) throws IOException {
        waitFor(timeout, predicateTableEnabled(name));
    }

    public Waiter.Predicate<IOException> predicateTableEnabled(TableName name) {
        return explained(
                "the table " + name + " is not enabled",
                () -> getAdmin().tableExists(name) && getAdmin().isTableEnabled(name));
    }

    public void waitTableDisabled(byte[] name) throws InterruptedException, IOException {
        waitTableDisabled(name, TIMEOUT_MS);
    }

    public void waitTableDisabled(byte[] name, long timeout)
            throws InterruptedException, IOException {
        waitTableDisabled(TableName.valueOf(name), timeout);
    }

    public void waitTableDisabled(TableName name, long timeout)
            throws InterruptedException, IOException {
        waitFor(timeout, predicateTableDisabled(name));
    }

    public Waiter.Predicate<IOException> predicateTableDisabled(TableName name) {
        return explained(
                "the table " + name + " is not disabled",
                () -> getAdmin().tableExists(name) && getAdmin().isTableDisabled(name));
    }

    public void waitUntilAllRegionsAssigned(TableName name) throws IOException {
        waitUntilAllRegionsAssigned(name, TIMEOUT_MS);
    }

    public void waitUntilAllRegionsAssigned(TableName name, long timeout) throws IOException {
        waitFor(timeout, explained("the table " + name + " is not hosted", () -> isHosted(name)));
    }

    public void waitUntilAllSystemRegionsAssigned() throws IOException {
        getTestKit().metadataServer();
    }

    public void waitUntilNoRegionsInTransition() throws IOException {
        waitUntilNoRegionsInTransition(TIMEOUT_MS);
    }

    public void waitUntilNoRegionsInTransition(long timeout) throws IOException {
        waitFor(timeout, predicateNoRegionsInTransition());
    }

    public Waiter.ExplainingPredicate<IOException> predicateNoRegionsInTransition() {
        return explained("some regions are not hosted", () -> unhosted(table -> true).isEmpty());
    }

    /** Polls for as long as it takes. */
    public static void await(long intervalMillis, BooleanSupplier condition)
            throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(intervalMillis);
        }
    }

    public void flush() throws IOException {
        getMiniHBaseCluster().flushcache();
    }

    public void flush(TableName name) throws IOException {
        getMiniHBaseCluster().flushcache(name);
    }

    public void compact(boolean isMajor) throws IOException {
        getMiniHBaseCluster().compact(isMajor);
    }

    public void compact(TableName name, boolean isMajor) throws IOException {
        getMiniHBaseCluster().compact(name, isMajor);
    }

    public void moveRegionAndWait(RegionInfo region, ServerName server)
            throws InterruptedException, IOException {
        getAdmin().move(region.getEncodedNameAsBytes(), server);
        assertRegionOnServer(region, server, TIMEOUT_MS);
    }

    public void assertRegionOnServer(RegionInfo region, ServerName server, long timeout)
            throws IOException, InterruptedException {
        waitFor(timeout, () -> getAdmin().getRegions(server).contains(region));
    }

    /** Returns null if the table has no region that is hosted. */
    public HRegionServer getRSForFirstRegionInTable(TableName name)
            throws IOException, InterruptedException {
        MiniHBaseCluster hbase = getMiniHBaseCluster();
        List<byte[]> regions = getMetaTableRows(name);
        int index = regions.isEmpty() ? -1 : hbase.getServerWith(regions.get(0));
        return index < 0 ? null : hbase.getRegionServer(index);
    }

    /** Returns null if no other is alive. */
    public HRegionServer getOtherRegionServer(HRegionServer server) {
        return getMiniHBaseCluster().getLiveRegionServerThreads().stream()
                .map(RegionServerThread::getRegionServer)
                .filter(other -> other != server)
                .findFirst()
                .orElse(null);
    }

    private static Waiter.ExplainingPredicate<IOException> explained(
            String failure, Waiter.Predicate<IOException> condition) {
        return new Waiter.ExplainingPredicate<IOException>() {
            @Override
            public boolean evaluate() throws IOException {
                return condition.evaluate();
            }

            @Override
            public String explainFailure() {
                return failure;
            }
        };
    }

    private boolean isHosted(TableName name) throws IOException {
        return getAdmin().tableExists(name) && unhosted(name.getNameAsString()::equals).isEmpty();
    }

    /**
     * The regions of enabled tables that no live server serves, and whatever could not be found
     * out.
     */
    private List<String> unhosted(Predicate<String> isWanted) {
        Status status = getTestKit().status();
        Set<String> enabled =
                status.tables().stream()
                        .filter(Status.Table::isEnabled)
                        .map(Status.Table::name)
                        .collect(Collectors.toSet());
        Set<String> served =
                status.nodes().stream()
                        .filter(NodeStatus::hasLock)
                        .flatMap(node -> node.serving().stream())
                        .collect(Collectors.toSet());
        Stream<String> regions =
                status.tablets().stream()
                        .filter(
                                tablet ->
                                        enabled.contains(tablet.table())
                                                && isWanted.test(tablet.table()))
                        .map(tablet -> tablet.table() + tablet.rows())
                        .filter(region -> !served.contains(region));
        return Stream.concat(status.problems().stream(), regions).collect(Collectors.toList());
    }
}
