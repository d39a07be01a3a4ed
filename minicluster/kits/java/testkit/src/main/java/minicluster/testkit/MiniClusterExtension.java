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
    private final SharedCluster forClasses;
    private volatile SharedCluster latest;

    /** Uses the default settings. */
    public MiniClusterExtension() {
        this(MiniCluster.builder());
    }

    /** Starts each cluster with the builder's settings. */
    public MiniClusterExtension(MiniClusterBuilder builder) {
        this.builder = builder;
        forClasses = new SharedCluster(builder);
        latest = forClasses;
    }

    /** The cluster that is running now. */
    public MiniCluster cluster() {
        String advice = "the extension needs @RegisterExtension, and a static field for @BeforeAll";
        return latest.running()
                .orElseThrow(() -> new IllegalStateException("no cluster is running; " + advice));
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
        return start(context);
    }

    /**
     * A store also has what its parents have, so a test or a nested class finds its class's
     * cluster.
     */
    private MiniCluster start(ExtensionContext context) {
        SharedCluster held = store(context).get(SharedCluster.class, SharedCluster.class);
        if (held == null) {
            held =
                    (context.getTestMethod().isPresent() ? new SharedCluster(builder) : forClasses)
                            .hold();
            store(context).put(SharedCluster.class, held);
            latest = held;
        }
        return held.running().get();
    }

    private void finish(ExtensionContext context) {
        SharedCluster used = store(context).get(SharedCluster.class, SharedCluster.class);
        if (used == null) {
            return;
        }
        context.getExecutionException()
                .filter(thrown -> !(thrown instanceof TestAbortedException))
                .ifPresent(
                        thrown -> used.running().get().explainFailureOf(context.getDisplayName()));
        if (store(context).remove(SharedCluster.class) != null) {
            used.release();
        }
    }

    private ExtensionContext.Store store(ExtensionContext context) {
        return context.getStore(ExtensionContext.Namespace.create(this));
    }
}
