package org.apache.hadoop.hbase.testing;

import java.util.List;
import minicluster.hbase.Unsupported;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.StartMiniClusterOption;

/**
 * A cluster's configuration and shape. See {@link StartMiniClusterOption} for what has an effect.
 * An external HDFS or ZooKeeper fails the start.
 */
public final class TestingHBaseClusterOption {
    private final Configuration conf;
    private final int numMasters;
    private final int numAlwaysStandByMasters;
    private final int numRegionServers;
    private final List<Integer> rsPorts;
    private final int numDataNodes;
    private final String[] dataNodeHosts;
    private final int numZkServers;
    private final boolean createRootDir;
    private final boolean createWALDir;
    private final String externalDfsUri;
    private final String externalZkConnectString;

    private TestingHBaseClusterOption(Builder builder) {
        conf = builder.conf;
        numMasters = builder.numMasters;
        numAlwaysStandByMasters = builder.numAlwaysStandByMasters;
        numRegionServers = builder.numRegionServers;
        rsPorts = builder.rsPorts;
        numDataNodes = builder.numDataNodes;
        dataNodeHosts = builder.dataNodeHosts;
        numZkServers = builder.numZkServers;
        createRootDir = builder.createRootDir;
        createWALDir = builder.createWALDir;
        externalDfsUri = builder.externalDfsUri;
        externalZkConnectString = builder.externalZkConnectString;
    }

    public static Builder builder() {
        return new Builder();
    }

    public Configuration conf() {
        return conf;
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

    public String getExternalDfsUri() {
        return externalDfsUri;
    }

    public String getExternalZkConnectString() {
        return externalZkConnectString;
    }

    StartMiniClusterOption shape() {
        if (externalDfsUri != null) {
            throw Unsupported.hdfs("useExternalDfs");
        } else if (externalZkConnectString != null) {
            throw Unsupported.needs(
                    "useExternalZooKeeper", "servers that can use another ZooKeeper");
        }
        return StartMiniClusterOption.builder()
                .numMasters(numMasters)
                .numAlwaysStandByMasters(numAlwaysStandByMasters)
                .numRegionServers(numRegionServers)
                .rsPorts(rsPorts)
                .build();
    }

    /** By default there is one of everything. */
    public static final class Builder {
        private Configuration conf;
        private int numMasters = 1;
        private int numAlwaysStandByMasters;
        private int numRegionServers = 1;
        private List<Integer> rsPorts;
        private int numDataNodes = 1;
        private String[] dataNodeHosts;
        private int numZkServers = 1;
        private boolean createRootDir;
        private boolean createWALDir;
        private String externalDfsUri;
        private String externalZkConnectString;

        private Builder() {}

        public TestingHBaseClusterOption build() {
            return new TestingHBaseClusterOption(this);
        }

        public Builder conf(Configuration value) {
            conf = value;
            return this;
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

        public Builder useExternalDfs(String value) {
            externalDfsUri = value;
            return this;
        }

        public Builder useExternalZooKeeper(String value) {
            externalZkConnectString = value;
            return this;
        }
    }
}
