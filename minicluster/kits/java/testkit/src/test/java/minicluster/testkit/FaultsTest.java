package minicluster.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Each part of the API has its effect on a real cluster. The command line stands in for a client.
 */
class FaultsTest {
    private static final byte[] ADA = "ada".getBytes(UTF_8);

    @RegisterExtension final MiniClusterExtension extension = new MiniClusterExtension();

    private MiniCluster cluster;
    private Node server;

    @BeforeEach
    void createTable() {
        cluster = extension.cluster();
        cluster.run("create-table", "users", "--ttl", "1h");
        server = cluster.serverFor("users", "ada");
    }

    private Object put() {
        return cluster.run("put", "users", "ada", "info", "city", "London");
    }

    private String get() {
        return cluster.run("get", "users", "ada", "info", "city").trim();
    }

    @Test
    void aWriteThatIsHeldAfterItsSyncIsReplayed() throws Exception {
        Events loads = cluster.events().ofKind(EventKind.TABLET_LOADED).table("users");
        try (Trap synced = cluster.at(Breakpoint.AFTER_LOG_SYNC).table("users").hold()) {
            FutureTask<?> write = Child.inBackground("put", this::put);
            assertEquals(server, synced.reached());
            assertFalse(synced.isUsedUp());
            assertEquals("", get());
            server.kill();
            write.get();
        }
        Event load = loads.next();
        assertEquals(Optional.of(1), load.replayed());
        assertEquals(Optional.of("users"), load.tablet().flatMap(Event.Tablet::table));
        assertEquals(load.node(), cluster.serverFor("users", ADA));
        assertEquals(Optional.empty(), loads.poll(Duration.ZERO));
        assertEquals(Collections.emptyList(), cluster.traps());
    }

    @Test
    void trapsTakeCallsAndTheDiskAndMayBeClosedAfterAHealing() {
        try (Trap refused = cluster.intercept(Call.WRITE).table("users").skip(1).times(2).fail();
                Trap failed = cluster.disk(FileKind.LOG).on(server).only(DiskOp.SYNC).fail()) {
            put();
            put();
            refused.awaitHits(2, Duration.ofSeconds(30));
            assertEquals(1, failed.hits());
            assertTrue(refused.isUsedUp());
            assertEquals(2, cluster.traps().size());
            cluster.healAll();
        }
    }

    @Test
    void aTrapObservesTheWritesOfOneRow() {
        try (Trap ours = cluster.at(Breakpoint.AFTER_LOG_SYNC).row("ada").always().observe();
                Trap others = cluster.intercept(Call.WRITE).row(new byte[] {-1}).observe()) {
            put();
            assertEquals(1, ours.hits());
            assertEquals(0, others.hits());
        }
    }

    @Test
    void anInterruptEndsAWait() {
        Trap never = cluster.at(Breakpoint.BEFORE_PIN).hold();
        Thread.currentThread().interrupt();
        assertTrue(
                assertThrows(MiniClusterException.class, never::reached).getCause()
                        instanceof InterruptedException);
        assertTrue(Thread.interrupted());
    }

    @Test
    void aTrapThatCannotFireSaysWhy() {
        MiniClusterException refusal =
                assertThrows(
                        MiniClusterException.class,
                        () ->
                                cluster.at(Breakpoint.beforeStep(Step.FIND_TABLE))
                                        .table("absent")
                                        .kill());
        assertEquals("TableNotFound", refusal.kind());
        assertTrue(refusal.getMessage().contains("absent"), refusal.getMessage());
    }

    @Test
    void nodesShowWhatWasDoneToThem() {
        server.makeZombie();
        cluster.settle();
        assertTrue(server.status().isZombie() && server.status().isHaltSuppressed());
        server.pause();
        assertEquals(NodeState.PAUSED, server.status().state());
        server.losePowerAndTear();
        assertEquals(NodeState.KILLED, server.status().state());
        server.restart();
        assertEquals(2, server.status().incarnation());

        Node manager = cluster.activeManager();
        Events stops = cluster.events().ofKind(EventKind.STOPPED).on(manager);
        manager.expireSession();
        assertEquals(Optional.of(NodeState.HALTED), stops.next().state());
        assertNotEquals(manager, cluster.activeManager());
        assertEquals("tserver-3", cluster.addTabletServer().id());
        assertThrows(MiniClusterException.class, cluster.node("tserver-9")::kill);
    }

    @Test
    void linksAreCutDelayedAndHealed() {
        cluster.partitionOneWay(Party.HBASE_CLIENTS, server);
        assertEquals(Optional.empty(), cluster.status().links().get(0).delay());
        cluster.heal(Party.HBASE_CLIENTS, server);
        cluster.delay(server, Party.ZOOKEEPER, Duration.ofMillis(5));
        assertEquals(Optional.of(Duration.ofMillis(5)), cluster.status().links().get(1).delay());
    }

    @Test
    void theClockExpiresACell() {
        Instant frozen = cluster.clock().freeze();
        put();
        assertEquals(Optional.of(frozen), cluster.status().clockFrozenAt());
        assertEquals(frozen.plusSeconds(3590), cluster.clock().advance(Duration.ofSeconds(3590)));
        assertEquals("London", get());
        cluster.clock().advance(Duration.ofSeconds(20));
        assertEquals("", get());
    }

    @Test
    void zooKeeperExpiresASession() {
        ZooKeeperControl zooKeeper = cluster.zooKeeper();
        zooKeeper.pause();
        assertTrue(cluster.status().isZooKeeperPaused());
        zooKeeper.resume();
        Stream.of(ZooKeeperOp.values()).forEach(op -> zooKeeper.loseReply(op, "/nowhere", null));

        Events losses = cluster.events().ofKind(EventKind.SERVER_LOST);
        zooKeeper.sessions().stream()
                .filter(session -> session.ephemerals().toString().contains(server.id()))
                .forEach(session -> zooKeeper.expire(session.id()));
        assertEquals(Optional.of(server), losses.next().server());
    }

    @Test
    void aNemesisStrikesAroundABlockAndHealsAfterIt() {
        try (Nemesis nemesis = cluster.nemesis(-7, Duration.ofSeconds(4))) {
            while (nemesis.faults().isEmpty()) {
                assertTrue(nemesis.isRunning());
            }
        }
        cluster.nemesis(7, Duration.ofHours(1)).close();
        assertTrue(
                cluster.status().nodes().stream()
                        .allMatch(node -> node.state() == NodeState.RUNNING));
        put();
    }
}
