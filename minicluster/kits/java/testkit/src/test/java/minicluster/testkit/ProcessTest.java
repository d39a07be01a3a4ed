package minicluster.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Finding, starting and ending the binary. */
class ProcessTest {
    /** Starts a cluster, prints its ZooKeeper's port, and waits. */
    static final class Owner {
        public static void main(String[] arguments) throws IOException {
            try (MiniCluster cluster = MiniCluster.start()) {
                System.out.println(cluster.zooKeeper().port());
                System.in.read();
            }
        }
    }

    private static ProcessBuilder owner(Path cache) {
        ProcessBuilder owner =
                new ProcessBuilder(
                        Paths.get(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        "-Dminicluster.cache=" + cache,
                        Owner.class.getName());
        owner.environment()
                .keySet()
                .removeAll(Arrays.asList("MINICLUSTER_BIN", "JAVA_TOOL_OPTIONS"));
        return owner.redirectErrorStream(true);
    }

    static boolean isOpen(int port) {
        try (Socket socket = new Socket("127.0.0.1", port)) {
            return socket.isConnected();
        } catch (IOException refused) {
            return false;
        }
    }

    @Test
    @Timeout(120)
    void jvmsUnpackOneBinaryTogetherAndTheirClustersDieWithThem() throws Exception {
        // Windows could not delete a temporary directory while a binary in it is still exiting.
        Path cache = Files.createTempDirectory(Paths.get("target"), "cache");
        List<Process> owners = new ArrayList<>();
        while (owners.size() < 4) {
            owners.add(owner(cache).start());
        }
        for (Process owner : owners) {
            int port = Integer.parseInt(Child.lines(owner.getInputStream()).readLine());
            assertTrue(isOpen(port));
            owner.destroyForcibly();
            while (isOpen(port)) {
                Thread.sleep(10);
            }
        }
        try (Stream<Path> files = Files.walk(cache)) {
            assertEquals(1, files.filter(Files::isRegularFile).count());
        }
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void aBinaryOfAnotherVersionIsRefused(@TempDir Path home) throws Exception {
        Path binary =
                Files.write(
                        home.resolve("old"), Arrays.asList("#!/bin/sh", "echo minicluster 0.0.1"));
        assertTrue(binary.toFile().setExecutable(true));
        ProcessBuilder owner = owner(home);
        owner.environment().put("MINICLUSTER_BIN", binary.toString());
        String message = Child.lines(owner.start().getInputStream()).readLine();
        assertTrue(message.contains("'minicluster 0.0.1', and this kit needs"), message);
    }

    @Test
    void aFailedStartHasTheBinarysOwnMessage() {
        MiniClusterBuilder builder =
                MiniCluster.builder().hbaseProperty("hbase.table.sanity.checks", "perhaps");
        String message = assertThrows(MiniClusterException.class, builder::start).getMessage();
        assertTrue(message.contains("has to be true or false"), message);
    }

    @Test
    void flagsOverrideTheDefaultsAndADirectoryOutlastsItsCluster(@TempDir Path home) {
        MiniClusterBuilder builder =
                MiniCluster.builder()
                        .managers(3)
                        .managers(1)
                        .flags(
                                "--timeouts",
                                "production",
                                "--znode-parent=/apps",
                                "--dir",
                                home.toString());
        MiniCluster first = builder.start();
        first.run("create-table", "users");
        assertEquals("/apps", first.clientProperties().get("zookeeper.znode.parent"));
        assertEquals(1, first.clientProperties().get("hbase.masters").split(",").length);
        assertEquals(Duration.ofSeconds(30), first.zooKeeper().sessions().get(0).timeout());
        first.close();
        first.close();
        assertEquals("Stopped", assertThrows(MiniClusterException.class, first::settle).kind());
        try (MiniCluster second = builder.start()) {
            assertEquals("users\n", second.run("tables"));
        }
    }
}
