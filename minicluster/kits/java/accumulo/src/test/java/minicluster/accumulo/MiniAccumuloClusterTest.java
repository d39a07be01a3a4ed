package minicluster.accumulo;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.accumulo.core.client.Accumulo;
import org.apache.accumulo.core.client.AccumuloClient;
import org.apache.accumulo.core.client.MutationsRejectedException;
import org.apache.accumulo.core.client.security.tokens.PasswordToken;
import org.apache.accumulo.core.clientImpl.ClientContext;
import org.apache.accumulo.core.clientImpl.OfflineScanner;
import org.apache.accumulo.core.data.TableId;
import org.apache.accumulo.core.security.Authorizations;
import org.apache.accumulo.core.security.TablePermission;
import org.apache.accumulo.minicluster.MiniAccumuloCluster;
import org.apache.accumulo.minicluster.MiniAccumuloConfig;
import org.junit.jupiter.api.Test;

class MiniAccumuloClusterTest extends ClusterTest {
    @Test
    void aRestartKeepsTablesAndUsersAndNoPasswordInTheClear() throws Exception {
        tables.create(TABLE);
        put("a", "1");
        client.securityOperations().createLocalUser("ada", new PasswordToken("analytical"));
        client.securityOperations().grantTablePermission("ada", TABLE, TablePermission.READ);
        client.securityOperations().changeUserAuthorizations("ada", new Authorizations("A"));
        accumulo.stop();
        assertThrows(IllegalStateException.class, accumulo::faults);
        try (Stream<Path> files = Files.walk(directory.toPath().resolve("mac/accumulo"))) {
            for (Path file : files.filter(Files::isRegularFile).toArray(Path[]::new)) {
                String content = Files.readString(file, ISO_8859_1);
                assertFalse(content.contains("analytical") || content.contains("hush"), "" + file);
            }
        }

        accumulo.start();
        try (AccumuloClient ada =
                Accumulo.newClient()
                        .from(MiniAccumuloCluster.getClientProperties(new File(directory, "mac")))
                        .as("ada", "analytical")
                        .build()) {
            assertEquals(List.of("a=1"), read(ada.createScanner(TABLE, new Authorizations("A"))));
        }
        assertEquals(List.of("a=1"), scan());
    }

    @Test
    void theSettingsReachTheCluster() throws Exception {
        MiniAccumuloConfig config = new MiniAccumuloConfig(new File(directory, "other"), "-p=é");
        config.setInstanceName("an other")
                .setNumTservers(1)
                .setSiteConfig(Map.of("table.custom.a", "b=c"));
        try (MiniAccumuloCluster other = new MiniAccumuloCluster(config)) {
            String zooKeepers = other.getZooKeepers();
            other.start();
            try (AccumuloClient root =
                    Accumulo.newClient().to("an other", zooKeepers).as("root", "-p=é").build()) {
                root.tableOperations().create(TABLE);
                assertEquals(
                        "b=c",
                        root.tableOperations().getConfiguration(TABLE).get("table.custom.a"));
                assertEquals(1, root.instanceOperations().getTabletServers().size());
            }
        }
    }

    @Test
    void anOfflineScanReadsTheDataOfItsOwnCluster() throws Exception {
        for (String name : List.of("one", "two")) {
            try (MiniAccumuloCluster other =
                    new MiniAccumuloCluster(new File(directory, name), "")) {
                other.start();
                client.close();
                client = other.createAccumuloClient("root", new PasswordToken(""));
                client.tableOperations().create(TABLE);
                put("a", name);
                client.tableOperations().offline(TABLE, true);
                TableId id = TableId.of(client.tableOperations().tableIdMap().get(TABLE));
                assertEquals(
                        List.of("a=" + name),
                        read(new OfflineScanner((ClientContext) client, id, Authorizations.EMPTY)));
            }
        }
    }

    @Test
    void aRowOverTheLimitIsAViolationEvenAsTheFirstWrite() throws Exception {
        tables.create(TABLE);
        MutationsRejectedException rejection =
                assertThrows(MutationsRejectedException.class, () -> put("r".repeat(70_000), "1"));
        assertEquals(-2, rejection.getConstraintViolationSummaries().get(0).getViolationCode());
    }

    @Test
    void whatCannotBeServedIsRefusedByName() throws Exception {
        assertThrows(IllegalArgumentException.class, () -> new MiniAccumuloCluster(directory, ""));
        MiniAccumuloConfig config = new MiniAccumuloConfig(new File(directory, "other"), "");
        assertThrows(
                UnsupportedOperationException.class, () -> config.setExistingZooKeepers("z:1"));
        config.setSiteConfig(Map.of("instance.rpc.sasl.enabled", "true"));
        try (MiniAccumuloCluster other = new MiniAccumuloCluster(config)) {
            String refusal = assertThrows(IOException.class, other::start).getMessage();
            assertTrue(refusal.contains("Kerberos"), refusal);
        }
    }
}
