package org.apache.accumulo.minicluster;

/** A kind of Accumulo process, for {@link MiniAccumuloConfig#setMemory}. */
public enum ServerType {
    @Deprecated(forRemoval = true)
    MASTER("Master"),
    MANAGER("Manager"),
    ZOOKEEPER("ZooKeeper"),
    TABLET_SERVER("TServer"),
    GARBAGE_COLLECTOR("GC"),
    COMPACTION_COORDINATOR("CompactionCoordinator"),
    COMPACTOR("Compactor"),
    @Deprecated(forRemoval = true)
    TRACER("Tracer"),
    MONITOR("Monitor"),
    SCAN_SERVER("SServer");

    private final String label;

    ServerType(String label) {
        this.label = label;
    }

    public String prettyPrint() {
        return label;
    }
}
