package minicluster.testkit;

import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.opentest4j.TestAbortedException;

/**
 * Gives JUnit 5 tests a cluster, and prints its last events when one fails.
 *
 * <p>In a static field, or named by {@code @ExtendWith} on a class, it runs one cluster for the
 * whole class. In an instance field or on a method, it runs one for each test. A parameter of the
 * type {@link MiniCluster} gets the cluster, and so does {@link #cluster}.
 *
 * <pre><code>
 * &#64;RegisterExtension static final MiniClusterExtension HBASE = new MiniClusterExtension();
 *
 * &#64;Test
 * void aWriteSurvivesItsServer(MiniCluster cluster) { ... }
 * </code></pre>
 */
public final class MiniClusterExtension
        implements BeforeAllCallback,
                BeforeEachCallback,
                AfterEachCallback,
                AfterAllCallback,
                ParameterResolver {
    private final MiniClusterBuilder builder;
    private volatile MiniCluster cluster;

    /** The class or the test that has started the cluster. Those nested within it share it. */
    private String owner;

    /** Uses the default settings. */
    public MiniClusterExtension() {
        this(MiniCluster.builder());
    }

    /** Starts each cluster with the builder's settings. */
    public MiniClusterExtension(MiniClusterBuilder builder) {
        this.builder = builder;
    }

    /** The cluster that is running now. */
    public MiniCluster cluster() {
        MiniCluster running = cluster;
        if (running == null) {
            throw new IllegalStateException(
                    "no cluster is running; the extension needs @RegisterExtension, and a static field for @BeforeAll");
        }
        return running;
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        start(context);
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        start(context);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        finish(context);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        finish(context);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == MiniCluster.class;
    }

    @Override
    public MiniCluster resolveParameter(ParameterContext parameter, ExtensionContext context) {
        // With one instance for the whole class, its constructor runs before any callback.
        start(context);
        return cluster;
    }

    private synchronized void start(ExtensionContext context) {
        if (cluster == null) {
            cluster = builder.start();
            owner = context.getUniqueId();
        }
    }

    private synchronized void finish(ExtensionContext context) {
        MiniCluster running = cluster;
        if (running == null) {
            return;
        }
        context.getExecutionException()
                .filter(thrown -> !(thrown instanceof TestAbortedException))
                .ifPresent(thrown -> running.explainFailureOf(context.getDisplayName()));
        if (context.getUniqueId().equals(owner)) {
            cluster = null;
            running.close();
        }
    }
}
