package minicluster.testkit;

import org.junit.AssumptionViolatedException;
import org.junit.rules.TestRule;
import org.junit.runner.Description;
import org.junit.runners.model.Statement;

/**
 * Gives JUnit 4 tests a cluster, and prints its last events when one fails.
 *
 * <p>As a {@code @Rule} it runs one cluster for each test, and as a {@code @ClassRule} one for the
 * whole class. JUnit does not tell a class rule that a test has failed, so give that both:
 *
 * <pre><code>
 * &#64;ClassRule &#64;Rule public static final MiniClusterRule HBASE = new MiniClusterRule();
 * </code></pre>
 */
public final class MiniClusterRule implements TestRule {
    private final SharedCluster shared;

    /** Uses the default settings. */
    public MiniClusterRule() {
        this(MiniCluster.builder());
    }

    /** Starts each cluster with the builder's settings. */
    public MiniClusterRule(MiniClusterBuilder builder) {
        shared = new SharedCluster(builder);
    }

    /** The cluster that is running now. */
    public MiniCluster cluster() {
        String advice = "the rule needs @Rule or @ClassRule";
        return shared.running()
                .orElseThrow(() -> new IllegalStateException("no cluster is running; " + advice));
    }

    @Override
    public Statement apply(Statement test, Description description) {
        return new Statement() {
            @Override
            public void evaluate() throws Throwable {
                shared.hold();
                try {
                    test.evaluate();
                } catch (AssumptionViolatedException skipped) {
                    throw skipped;
                } catch (Throwable failure) {
                    cluster().explainFailureOf(description.getDisplayName());
                    throw failure;
                } finally {
                    shared.release();
                }
            }
        };
    }
}
