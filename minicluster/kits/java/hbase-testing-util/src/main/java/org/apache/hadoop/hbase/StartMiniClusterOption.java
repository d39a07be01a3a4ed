package org.apache.hadoop.hbase;

import java.util.List;
import minicluster.hbase.Unsupported;

/**
 * A cluster's shape. What it says of HDFS, root directories and the number of ZooKeeper servers has
 * no effect. Classes for the servers, their ports, and masters that always stand by fail the start.
 */
public final class StartMiniClusterOption {
    private final int numMasters;
    private final int numAlwaysStandByMasters;
    private final int numRegionServers;
    private final List<Integer> rsPorts;
    private final int numDataNodes;
    private final String[] dataNodeHosts;
    private final int numZkServers;
    private final boolean createRootDir;
    private final boolean createWALDir;
    private final Class<?> masterClass;
    private final Class<?> rsClass;

    private StartMiniClusterOption(Builder builder) {
        numMasters = builder.numMasters;
        numAlwaysStandByMasters = builder.numAlwaysStandByMasters;
        numRegionServers = builder.numRegionServers;
        rsPorts = builder.rsPorts;
        numDataNodes = builder.numDataNodes;
        dataNodeHosts = builder.dataNodeHosts;
        numZkServers = builder.numZkServers;
        createRootDir = builder.createRootDir;
        createWALDir = builder.createWALDir;
        masterClass = builder.masterClass;
        rsClass = builder.rsClass;
    }

    public static Builder builder() {
        return new Builder();
    }

    public int getNumMasters() {
        return numMasters;
    }

    public int getNumAlwaysStandByMasters() {
        return numAlwaysStandByMasters;
    }

    public int getNumRegionServers() {
        return numRegionServers;
    }

    public List<Integer> getRsPorts() {
        return rsPorts;
    }

    public int getNumDataNodes() {
        return numDataNodes;
    }

    public String[] getDataNodeHosts() {
        return dataNodeHosts;
    }

    public int getNumZkServers() {
        return numZkServers;
    }

    public boolean isCreateRootDir() {
        return createRootDir;
    }

    public boolean isCreateWALDir() {
        return createWALDir;
    }

    public Class<?> getMasterClass() {
        return masterClass;
    }

    public Class<?> getRsClass() {
        return rsClass;
    }

    void requireSupported() {
        if (masterClass != null || rsClass != null) {
            throw Unsupported.internals("a masterClass or an rsClass");
        } else if (numAlwaysStandByMasters > 0) {
            throw Unsupported.internals("numAlwaysStandByMasters");
        } else if (rsPorts != null && rsPorts.stream().anyMatch(port -> port != 0)) {
            throw Unsupported.needs("rsPorts", "a choice of each server's port");
        }
    }

    /** By default there is one of everything. */
    public static final class Builder {
        private int numMasters = 1;
        private int numAlwaysStandByMasters;
        private int numRegionServers = 1;
        private List<Integer> rsPorts;
        private int numDataNodes = 1;
        private String[] dataNodeHosts;
        private int numZkServers = 1;
        private boolean createRootDir;
        private boolean createWALDir;
        private Class<?> masterClass;
        private Class<?> rsClass;

        private Builder() {}

        public StartMiniClusterOption build() {
            return new StartMiniClusterOption(this);
        }

        public Builder numMasters(int value) {
            numMasters = value;
            return this;
        }

        public Builder numAlwaysStandByMasters(int value) {
            numAlwaysStandByMasters = value;
            return this;
        }

        public Builder numRegionServers(int value) {
            numRegionServers = value;
            return this;
        }

        public Builder rsPorts(List<Integer> value) {
            rsPorts = value;
            return this;
        }

        public Builder numDataNodes(int value) {
            numDataNodes = value;
            return this;
        }

        public Builder dataNodeHosts(String[] value) {
            dataNodeHosts = value;
            return this;
        }

        public Builder numZkServers(int value) {
            numZkServers = value;
            return this;
        }

        public Builder createRootDir(boolean value) {
            createRootDir = value;
            return this;
        }

        public Builder createWALDir(boolean value) {
            createWALDir = value;
            return this;
        }

        public Builder masterClass(Class<?> value) {
            masterClass = value;
            return this;
        }

        public Builder rsClass(Class<?> value) {
            rsClass = value;
            return this;
        }

        public Builder numWorkers(int value) {
            return numRegionServers(value).numDataNodes(value);
        }
    }
}
