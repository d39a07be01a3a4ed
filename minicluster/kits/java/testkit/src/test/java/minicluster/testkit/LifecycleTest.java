package minicluster.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.HashSet;
import java.util.Set;
import org.junit.ClassRule;
import org.junit.Rule;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.runner.JUnitCore;

/**
 * Runs the classes within it through JUnit. Each has two tests, of which one kills a server and
 * fails.
 */
class LifecycleTest {
    private static final Set<Integer> PORTS = new HashSet<>();

    private static void pass(MiniCluster cluster) {
        PORTS.add(cluster.zooKeeper().port());
    }

    private static void fail(MiniCluster cluster) {
        pass(cluster);
        cluster.node("tserver-2").kill();
        throw new AssertionError("as planned");
    }

    abstract static class Jupiter {
        @Test
        void fails(MiniCluster cluster) {
            fail(cluster);
        }

        @Nested
        class Inner {
            @Test
            void passes(MiniCluster cluster) {
                pass(cluster);
            }
        }
    }

    static class JupiterPerClass extends Jupiter {
        @RegisterExtension static final MiniClusterExtension EXTENSION = new MiniClusterExtension();
    }

    static class JupiterPerTest extends Jupiter {
        @RegisterExtension final MiniClusterExtension extension = new MiniClusterExtension();
    }

    public abstract static class Vintage {
        abstract MiniCluster cluster();

        @org.junit.Test
        public void fails() {
            fail(cluster());
        }

        @org.junit.Test
        public void passes() {
            pass(cluster());
        }
    }

    public static class VintagePerClass extends Vintage {
        @ClassRule @Rule public static final MiniClusterRule RULE = new MiniClusterRule();

        @Override
        MiniCluster cluster() {
            return RULE.cluster();
        }
    }

    public static class VintagePerTest extends Vintage {
        @Rule public final MiniClusterRule rule = new MiniClusterRule();

        @Override
        MiniCluster cluster() {
            return rule.cluster();
        }
    }

    private static void check(int clusters, Runnable run) {
        PORTS.clear();
        PrintStream original = System.err;
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        System.setErr(new PrintStream(printed, true));
        try {
            run.run();
        } finally {
            System.setErr(original);
        }
        assertEquals(clusters, PORTS.size());
        assertFalse(PORTS.stream().anyMatch(ProcessTest::isOpen));
        String[] reports = printed.toString().split("The cluster's last events");
        assertEquals(2, reports.length, printed.toString());
        assertTrue(
                reports[0].contains("fails") && reports[1].contains("tserver-2  Stopped"),
                printed.toString());
    }

    private static void launch(Class<?> tests) {
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(DiscoverySelectors.selectClass(tests))
                                .build());
    }

    @Test
    void theExtension() {
        check(1, () -> launch(JupiterPerClass.class));
        check(2, () -> launch(JupiterPerTest.class));
    }

    @Test
    void aSharedClusterLastsUntilItsLastHolderLetsGo() {
        SharedCluster shared = new SharedCluster(MiniCluster.builder()).hold();
        int port = shared.hold().running().get().zooKeeper().port();
        shared.release();
        assertTrue(ProcessTest.isOpen(port));
        shared.release();
        assertFalse(ProcessTest.isOpen(port));
    }

    @Test
    void theRule() {
        check(1, () -> JUnitCore.runClasses(VintagePerClass.class));
        check(2, () -> JUnitCore.runClasses(VintagePerTest.class));
    }
}
