package org.apache.hadoop.hbase;

import java.io.IOException;
import minicluster.hbase.Deployment;
import minicluster.hbase.Facade;
import minicluster.hbase.Unsupported;
import minicluster.hbase.ZooKeeperServer;
import minicluster.testkit.MiniCluster;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.zookeeper.MiniZooKeeperCluster;

/** Starts and stops ZooKeeper, which here is the process that HBase then runs in too. */
public class HBaseZKTestingUtility extends HBaseCommonTestingUtility {
    /** Null unless ZooKeeper is running. */
    volatile Deployment deployment;

    public HBaseZKTestingUtility() {
        this(null);
    }

    public HBaseZKTestingUtility(Configuration conf) {
        super(conf);
    }

    /**
     * The test kit's handle on the running cluster, by which a test can cause faults. This is the
     * one method that HBase's own class does not have.
     */
    public MiniCluster getTestKit() {
        Deployment running = deployment;
        if (running == null) {
            throw new IllegalStateException("the cluster has not been started");
        }
        return running.cluster();
    }

    public MiniZooKeeperCluster startMiniZKCluster() throws Exception {
        return startMiniZKCluster(1);
    }

    /** Starts one server, however many are asked for, on the first of the ports if there is one. */
    public MiniZooKeeperCluster startMiniZKCluster(int servers, int... ports) throws Exception {
        if (deployment != null) {
            throw new IOException("ZooKeeper is running already");
        }
        deployment =
                Deployment.ofZooKeeper(
                        conf, ports != null && ports.length > 0 ? ports[0] : chosenPort());
        return getZkCluster();
    }

    /** Returns null unless ZooKeeper is running. */
    public MiniZooKeeperCluster getZkCluster() {
        if (deployment == null) {
            return null;
        }
        String address = getTestKit().zooKeeper().address();
        return Facade.of(
                MiniZooKeeperCluster.class,
                new ZooKeeperServer(address, this::shutdownMiniZKCluster));
    }

    /** Ends the process, and so HBase and its tables too. */
    public void shutdownMiniZKCluster() throws IOException {
        Deployment running = deployment;
        deployment = null;
        if (running != null) {
            running.stop();
        }
    }

    /** Throws, since minicluster's servers can use only its own ZooKeeper. */
    public void setZkCluster(MiniZooKeeperCluster other) {
        throw Unsupported.needs("setZkCluster", "servers that can use another ZooKeeper");
    }

    /** Throws. Connect a ZooKeeper client of your own instead. */
    public <T> T getZooKeeperWatcher() throws IOException {
        throw Unsupported.internals("getZooKeeperWatcher");
    }

    /** The port that the configuration asks for, or 0. */
    int chosenPort() {
        return conf.getInt("test.hbase.zookeeper.property.clientPort", 0);
    }
}
