package org.apache.hadoop.hbase.zookeeper;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hbase.net.Address;

/**
 * The cluster's ZooKeeper, which is always one server.
 *
 * <p>This is an outline of HBase's class, with the methods that work from outside a server. Where
 * the real class is on the class path too, either may be loaded.
 */
public abstract class MiniZooKeeperCluster {
    /** Its port on the loopback address. */
    public abstract int getClientPort();

    /** That one port. */
    public abstract List<Integer> getClientPortList();

    /** Its host and port. */
    public abstract Address getAddress();

    /** One. */
    public abstract int getZooKeeperServerNum();

    /** Zero. */
    public abstract int getBackupZooKeeperServerNum();

    /** Ends it, and HBase with it. */
    public abstract void shutdown() throws IOException;
}
