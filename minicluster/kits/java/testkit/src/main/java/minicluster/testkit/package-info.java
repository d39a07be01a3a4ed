/**
 * Starts a minicluster from a test, and breaks it on request.
 *
 * <p>Begin with {@link minicluster.testkit.MiniClusterExtension} for JUnit 5, {@link
 * minicluster.testkit.MiniClusterRule} for JUnit 4, or {@link minicluster.testkit.MiniCluster}
 * itself. The cluster is a child process, and each method here is one of its commands under {@code
 * /v1}.
 */
package minicluster.testkit;
