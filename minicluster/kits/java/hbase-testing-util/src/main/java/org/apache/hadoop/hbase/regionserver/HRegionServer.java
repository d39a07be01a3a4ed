package org.apache.hadoop.hbase.regionserver;

import minicluster.hbase.Unsupported;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.ServerName;

/**
 * A region server.
 *
 * <p>This is an outline of HBase's class, with the methods that work from outside a server. Where
 * the real class is on the class path too, either may be loaded.
 */
public abstract class HRegionServer implements Runnable {
    /** Its host, port and start code. */
    public abstract ServerName getServerName();

    /** The cluster's configuration. */
    public abstract Configuration getConfiguration();

    /** Whether it is alive. */
    public abstract boolean isOnline();

    /** Whether it is dead. */
    public abstract boolean isStopped();

    /** Whether it is dead. A stop takes no time. */
    public abstract boolean isStopping();

    /** Whether it was aborted or killed through these classes. */
    public abstract boolean isAborted();

    /** How many regions it hosts. */
    public abstract int getNumberOfOnlineRegions();

    /** Returns at once, since it is online when it is handed out. */
    public abstract void waitForServerOnline();

    /** Flushes its regions, and ends it. */
    public abstract void stop(String reason);

    /** Ends it without a flush. */
    public abstract void abort(String reason);

    /** Ends it without a flush. */
    public abstract void abort(String reason, Throwable cause);

    /** Throws, since it needs the server's internals. */
    public <T> T getRegion(Object... arguments) {
        throw Unsupported.internals("HRegionServer.getRegion");
    }

    /** Throws, since it needs the server's internals. */
    public <T> T getRegions(Object... arguments) {
        throw Unsupported.internals("HRegionServer.getRegions");
    }

    /** Throws, since it needs the server's internals. */
    public <T> T getOnlineRegion(Object... arguments) {
        throw Unsupported.internals("HRegionServer.getOnlineRegion");
    }

    /** Throws, since it needs the server's internals. */
    public <T> T getWAL(Object... arguments) {
        throw Unsupported.internals("HRegionServer.getWAL");
    }

    /** Throws, since it needs the server's internals. */
    public <T> T getZooKeeper(Object... arguments) {
        throw Unsupported.internals("HRegionServer.getZooKeeper");
    }
}
