import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.BalanceRequest;
import org.apache.hadoop.hbase.client.BalanceResponse;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

import java.io.IOException;
import java.util.List;
import java.util.Set;

/** The cluster's switches. Other checks depend on their positions, so these run apart from them. */
@Execution(ExecutionMode.SAME_THREAD)
class Switches extends Checks {
    @Test
    void theBalancersSwitchReturnsItsLastPosition() throws IOException {
        assertFalse(admin.isBalancerEnabled());
        assertFalse(admin.getClusterMetrics().getBalancerOn());
        assertFalse(admin.balance());
        assertFalse(admin.balancerSwitch(true, false));
        assertTrue(admin.isBalancerEnabled());
        assertTrue(admin.balancerSwitch(false, true));
    }

    @Test
    void aDryRunOfTheBalancerIgnoresItsSwitchAndMovesNothing() throws IOException {
        Table table = createTable("b", "c", "d", "e", "f");
        ServerName crowded = admin.getRegionServers().iterator().next();
        for (RegionInfo region : admin.getRegions(table.getName())) {
            admin.move(region.getEncodedNameAsBytes(), crowded);
        }
        BalanceResponse response =
                admin.balance(BalanceRequest.newBuilder().setDryRun(true).build());
        assertTrue(response.isBalancerRan());
        assertEquals(0, response.getMovesExecuted());
        assertTrue(admin.getRegions(crowded).containsAll(admin.getRegions(table.getName())));
    }

    @Test
    void whileTheirSwitchesAreOffRegionsAreNeitherSplitNorMerged() throws Exception {
        TableName name = createTable("m").getName();
        List<RegionInfo> regions = admin.getRegions(name);
        byte[][] names = regions.stream().map(RegionInfo::getRegionName).toArray(byte[][]::new);
        assertTrue(admin.splitSwitch(false, true));
        assertTrue(admin.mergeSwitch(false, true));
        try {
            assertFalse(admin.isSplitEnabled() || admin.isMergeEnabled());
            assertThrows(DoNotRetryIOException.class, () -> admin.split(name, bytes("c")));
            assertThrows(DoNotRetryIOException.class, () -> admin.mergeRegionsAsync(names, false));
            assertEquals(regions, admin.getRegions(name));
        } finally {
            admin.splitSwitch(true, true);
            admin.mergeSwitch(true, true);
        }
        admin.mergeRegionsAsync(names, false).get();
        assertEquals(1, admin.getRegions(name).size());
    }

    @Test
    void theShellsQueriesAreAnswered() throws IOException {
        assertEquals(
                Set.copyOf(admin.getRegionServers()), Set.copyOf(admin.getRegionServers(true)));
        assertEquals(List.of(), admin.listDecommissionedRegionServers());
        assertTrue(admin.getProcedures().startsWith("["));
        assertTrue(admin.getLocks().startsWith("["));
        assertFalse(admin.isMasterInMaintenanceMode());
    }
}
