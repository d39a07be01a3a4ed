package org.apache.accumulo.minicluster;

import java.util.Arrays;

/** A unit for {@link MiniAccumuloConfig#setMemory}. Each is 1,024 times the one before. */
public enum MemoryUnit {
    BYTE,
    KILOBYTE,
    MEGABYTE,
    GIGABYTE;

    public long toBytes(long memory) {
        return memory << (10 * ordinal());
    }

    /** The letter that the JVM's flags have for it. */
    public String suffix() {
        return this == BYTE ? "" : name().substring(0, 1);
    }

    /** Returns null if no unit has this suffix. */
    public static MemoryUnit fromSuffix(String suffix) {
        return Arrays.stream(values())
                .filter(it -> it.suffix().equals(suffix))
                .findAny()
                .orElse(null);
    }
}
