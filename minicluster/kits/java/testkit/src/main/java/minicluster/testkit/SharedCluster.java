package minicluster.testkit;

import java.util.Optional;

/**
 * A cluster that runs for as long as anyone holds it. Test classes that run in parallel may share
 * one.
 */
final class SharedCluster {
    private final MiniClusterBuilder builder;
    private MiniCluster cluster;
    private int holders;

    SharedCluster(MiniClusterBuilder builder) {
        this.builder = builder;
    }

    synchronized SharedCluster hold() {
        if (holders == 0) {
            cluster = builder.start();
        }
        holders++;
        return this;
    }

    synchronized void release() {
        if (--holders == 0) {
            cluster.close();
        }
    }

    synchronized Optional<MiniCluster> running() {
        return holders == 0 ? Optional.empty() : Optional.of(cluster);
    }
}
