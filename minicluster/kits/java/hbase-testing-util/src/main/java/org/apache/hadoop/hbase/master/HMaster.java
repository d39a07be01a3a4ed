package org.apache.hadoop.hbase.master;

import java.io.IOException;
import minicluster.hbase.Unsupported;
import org.apache.hadoop.hbase.regionserver.HRegionServer;

/**
 * A master.
 *
 * <p>This is an outline of HBase's class, with the methods that work from outside a server. Where
 * the real class is on the class path too, either may be loaded.
 */
public abstract class HMaster extends HRegionServer {
    /** Whether it is the active master. */
    public abstract boolean isActiveMaster();

    /** Whether it is the active master, which is ready as soon as it is active. */
    public abstract boolean isInitialized();

    /** Ends it. */
    public abstract void stopMaster() throws IOException;

    /** Throws, since it needs the server's internals. */
    public <T> T getAssignmentManager() {
        throw Unsupported.internals("HMaster.getAssignmentManager");
    }

    /** Throws, since it needs the server's internals. */
    public <T> T getServerManager() {
        throw Unsupported.internals("HMaster.getServerManager");
    }

    /** Throws, since it needs the server's internals. */
    public <T> T getMasterFileSystem() {
        throw Unsupported.internals("HMaster.getMasterFileSystem");
    }

    /** Throws, since it needs the server's internals. */
    public <T> T getMasterProcedureExecutor() {
        throw Unsupported.internals("HMaster.getMasterProcedureExecutor");
    }

    /** Throws, since it needs the server's internals. */
    public <T> T getMasterCoprocessorHost() {
        throw Unsupported.internals("HMaster.getMasterCoprocessorHost");
    }
}
