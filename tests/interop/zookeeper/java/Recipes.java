import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.cache.ChildData;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.cache.CuratorCacheListener;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.retry.RetryNTimes;

/**
 * Takes one Curator recipe through a session expiry: {@code Recipes ADDRESS lock|latch|cache}.
 *
 * <p>Prints each control command it needs and waits for an "ok", then prints "passed" at the end.
 */
public final class Recipes {
    private static final int PATIENCE_SECONDS = 20;

    private final BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    private final CuratorFramework victim;
    private final CuratorFramework survivor;

    private Recipes(String address) throws InterruptedException {
        victim = connect(address);
        survivor = connect(address);
    }

    public static void main(String[] arguments) {
        try {
            Recipes recipes = new Recipes(arguments[0]);
            switch (arguments[1]) {
                case "lock" -> recipes.lock();
                case "latch" -> recipes.latch();
                case "cache" -> recipes.cache();
                default -> throw new IllegalArgumentException("no recipe " + arguments[1]);
            }
        } catch (Exception | AssertionError failure) {
            failure.printStackTrace();
            System.exit(1);
        }
        System.out.println("passed");
        System.exit(0);
    }

    private void lock() throws Exception {
        check("a free lock is granted", mutex(victim).acquire(PATIENCE_SECONDS, SECONDS));
        // A mutex belongs to the thread that acquired it.
        ExecutorService waiter = Executors.newSingleThreadExecutor();
        InterProcessMutex next = mutex(survivor);
        Future<Boolean> acquired = waiter.submit(() -> next.acquire(PATIENCE_SECONDS, SECONDS));
        await("both contend", () -> next.getParticipantNodes().size() == 2);
        check("a held lock is not granted", !acquired.isDone());

        expireVictim();
        check("the waiter inherits the lock", acquired.get());
        check("the old holder is shut out", !mutex(victim).acquire(0, SECONDS));
        waiter.submit(() -> {
            next.release();
            return null;
        }).get();
        check("the new session gets the lock", mutex(victim).acquire(PATIENCE_SECONDS, SECONDS));
    }

    private void latch() throws Exception {
        LeaderLatch first = new LeaderLatch(victim, "/latch", "first");
        LeaderLatch second = new LeaderLatch(survivor, "/latch", "second");
        first.start();
        check("the first leads", first.await(PATIENCE_SECONDS, SECONDS));
        second.start();
        await("both take part", () -> second.getParticipants().size() == 2);
        check("the second follows", !second.hasLeadership());

        expireVictim();
        check("the second takes over", second.await(PATIENCE_SECONDS, SECONDS));
        await("the first joins again", () -> second.getParticipants().size() == 2);
        check("the first now follows", !first.hasLeadership());
        second.close();
        check("the first leads again", first.await(PATIENCE_SECONDS, SECONDS));
    }

    private void cache() throws Exception {
        for (String path : List.of("/cache", "/cache/changed", "/cache/deleted")) {
            survivor.create().forPath(path, bytes("old"));
        }
        CuratorCache cache = CuratorCache.build(victim, "/cache");
        CountDownLatch loaded = new CountDownLatch(1);
        cache.listenable()
            .addListener(CuratorCacheListener.builder().forInitialized(loaded::countDown).build());
        cache.start();
        check("the cache loads", loaded.await(PATIENCE_SECONDS, SECONDS));
        Map<String, String> before =
            Map.of("/cache", "old", "/cache/changed", "old", "/cache/deleted", "old");
        check("the cache holds the tree", contents(cache).equals(before));

        // These events die with the session, so the cache has to find the changes by itself.
        hook("withhold " + sessionOf(victim));
        survivor.setData().forPath("/cache/changed", bytes("new"));
        survivor.delete().forPath("/cache/deleted");
        survivor.create().forPath("/cache/created", bytes("new"));
        check("the cache is stale", contents(cache).equals(before));
        expireVictim();
        Map<String, String> after =
            Map.of("/cache", "old", "/cache/changed", "new", "/cache/created", "new");
        await("the cache catches up", () -> contents(cache).equals(after));

        survivor.create().forPath("/cache/created/later", bytes("new"));
        await("the new session watches", () -> cache.get("/cache/created/later").isPresent());
    }

    /** Returns once the victim has learnt of its expiry and has a new session. */
    private void expireVictim() throws Exception {
        List<ConnectionState> states = new CopyOnWriteArrayList<>();
        victim.getConnectionStateListenable().addListener((client, state) -> states.add(state));
        long session = sessionOf(victim);
        hook("expire " + session);
        await("the victim reconnects", () -> states.contains(ConnectionState.RECONNECTED));
        check("the victim saw the loss", states.contains(ConnectionState.LOST));
        check("the victim has a new session", sessionOf(victim) != session);
    }

    private void hook(String command) throws Exception {
        System.out.println(command);
        check("the emulator runs " + command, "ok".equals(input.readLine()));
    }

    private static CuratorFramework connect(String address) throws InterruptedException {
        CuratorFramework client = CuratorFrameworkFactory.newClient(address, new RetryNTimes(50, 100));
        client.start();
        check("a client connects", client.blockUntilConnected(PATIENCE_SECONDS, SECONDS));
        return client;
    }

    private static long sessionOf(CuratorFramework client) throws Exception {
        return client.getZookeeperClient().getZooKeeper().getSessionId();
    }

    private static InterProcessMutex mutex(CuratorFramework client) {
        return new InterProcessMutex(client, "/lock");
    }

    private static Map<String, String> contents(CuratorCache cache) {
        return cache.stream()
            .collect(Collectors.toMap(ChildData::getPath, node -> new String(node.getData(), UTF_8)));
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    private static void await(String what, Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + SECONDS.toNanos(PATIENCE_SECONDS);
        while (!condition.call()) {
            check(what, System.nanoTime() - deadline < 0);
            Thread.sleep(5);
        }
    }

    private static void check(String what, boolean holds) {
        if (!holds) {
            throw new AssertionError("expected that " + what);
        }
    }
}
