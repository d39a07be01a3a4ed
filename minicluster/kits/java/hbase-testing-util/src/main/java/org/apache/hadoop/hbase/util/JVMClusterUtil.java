package org.apache.hadoop.hbase.util;

import org.apache.hadoop.hbase.master.HMaster;
import org.apache.hadoop.hbase.regionserver.HRegionServer;

/**
 * The threads by which HBase's test cluster hands out its servers. Here each only waits for its
 * server to die. Where HBase's own class is on the class path too, either may be loaded.
 */
public final class JVMClusterUtil {
    private JVMClusterUtil() {}

    /** A thread that lives for as long as a region server does. */
    public static class RegionServerThread extends Thread {
        private final HRegionServer server;

        public RegionServerThread(HRegionServer server, int index) {
            super(server, "region server " + index + " at " + server.getServerName());
            this.server = server;
        }

        public HRegionServer getRegionServer() {
            return server;
        }

        public void waitForServerOnline() {
            server.waitForServerOnline();
        }
    }

    /** A thread that lives for as long as a master does. */
    public static class MasterThread extends Thread {
        private final HMaster master;

        public MasterThread(HMaster master, int index) {
            super(master, "master " + index + " at " + master.getServerName());
            this.master = master;
        }

        public HMaster getMaster() {
            return master;
        }
    }
}
