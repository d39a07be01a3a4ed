package org.apache.accumulo.minicluster;

import java.io.File;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;

/**
 * The settings of a {@link MiniAccumuloCluster}. Those for memory, JDWP, native libraries, the
 * class path and ZooKeeper's start-up time have no effect, since the cluster starts no JVM.
 */
public class MiniAccumuloConfig {
    private final File dir;
    private final String rootPassword;
    private final Map<ServerType, Long> memory = new EnumMap<>(ServerType.class);
    private String instanceName = "miniInstance";
    private int tabletServers = 2;
    private int scanServers;
    private int zooKeeperPort;
    private Map<String, String> siteConfig = Map.of();
    private long defaultMemory = MemoryUnit.MEGABYTE.toBytes(256);
    private boolean isJdwpEnabled;
    private String[] nativeLibPaths = {};

    /** The directory has to be empty, or not to exist yet. */
    public MiniAccumuloConfig(File dir, String rootPassword) {
        this.dir = dir;
        this.rootPassword = rootPassword;
    }

    public File getDir() {
        return dir;
    }

    public String getRootPassword() {
        return rootPassword;
    }

    public String getInstanceName() {
        return instanceName;
    }

    public MiniAccumuloConfig setInstanceName(String instanceName) {
        this.instanceName = instanceName;
        return this;
    }

    public int getNumTservers() {
        return tabletServers;
    }

    public MiniAccumuloConfig setNumTservers(int count) {
        tabletServers = atLeast(1, count, "tablet servers");
        return this;
    }

    int getNumScanServers() {
        return scanServers;
    }

    public MiniAccumuloConfig setNumScanServers(int count) {
        scanServers = atLeast(0, count, "scan servers");
        return this;
    }

    /** Returns 0 unless a port has been set. */
    public int getZooKeeperPort() {
        return zooKeeperPort;
    }

    public MiniAccumuloConfig setZooKeeperPort(int port) {
        zooKeeperPort = port;
        return this;
    }

    public Map<String, String> getSiteConfig() {
        return new HashMap<>(siteConfig);
    }

    /** Clients can read these properties, and tables inherit those that start with "table.". */
    public MiniAccumuloConfig setSiteConfig(Map<String, String> siteConfig) {
        this.siteConfig = new HashMap<>(siteConfig);
        return this;
    }

    /** Throws unless it is given null or the empty string, which both mean none. */
    public MiniAccumuloConfig setExistingZooKeepers(String addresses) {
        if (addresses != null && !addresses.isEmpty()) {
            throw new UnsupportedOperationException(
                    "minicluster does not support an existing ZooKeeper; it runs its own");
        }
        return this;
    }

    public MiniAccumuloConfig setZooKeeperStartupTime(long millis) {
        return this;
    }

    public long getMemory(ServerType type) {
        return memory.getOrDefault(type, defaultMemory);
    }

    public MiniAccumuloConfig setMemory(ServerType type, long amount, MemoryUnit unit) {
        memory.put(type, unit.toBytes(amount));
        return this;
    }

    public long getDefaultMemory() {
        return defaultMemory;
    }

    public MiniAccumuloConfig setDefaultMemory(long amount, MemoryUnit unit) {
        defaultMemory = unit.toBytes(amount);
        return this;
    }

    public boolean isJDWPEnabled() {
        return isJdwpEnabled;
    }

    /** Iterators run in this JVM, so its own debugger stops in them. */
    public MiniAccumuloConfig setJDWPEnabled(boolean isEnabled) {
        isJdwpEnabled = isEnabled;
        return this;
    }

    public String[] getNativeLibPaths() {
        return nativeLibPaths;
    }

    public MiniAccumuloConfig setNativeLibPaths(String... paths) {
        nativeLibPaths = paths == null ? new String[0] : paths;
        return this;
    }

    /** Iterators are loaded from this JVM's class path. */
    public MiniAccumuloConfig setClasspath(String... items) {
        return this;
    }

    private static int atLeast(int least, int count, String what) {
        if (count < least) {
            throw new IllegalArgumentException(
                    "the number of " + what + " must be at least " + least);
        }
        return count;
    }
}
