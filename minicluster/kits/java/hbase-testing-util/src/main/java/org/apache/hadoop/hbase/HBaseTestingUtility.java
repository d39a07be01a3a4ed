package org.apache.hadoop.hbase;

import java.io.File;
import java.io.IOException;
import minicluster.hbase.Unsupported;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.client.Hbck;
import org.apache.hadoop.hbase.client.RegionInfo;

/**
 * HBase's test utility, on a minicluster in a child process. Its methods do what HBase's do, and
 * {@link #getTestKit} adds faults.
 *
 * <p>The test filesystem is the local one. The methods at the end of this class need HDFS or a
 * server's internals, and throw an {@link UnsupportedOperationException} that says so. Their
 * signatures name none of HBase's server classes, so that this class loads without those.
 */
public class HBaseTestingUtility extends RegionUtility {
    public HBaseTestingUtility() {
        this(null);
    }

    /** Uses and changes the very configuration that it is given. */
    public HBaseTestingUtility(Configuration conf) {
        super(conf);
        Path directory = new Path(new File(getDataTestDir().toString()).toURI());
        this.conf.set(FileSystem.FS_DEFAULT_NAME_KEY, "file:///");
        this.conf.set(HConstants.HBASE_DIR, directory.toString());
        this.conf.set(
                HConstants.TEMPORARY_FS_DIRECTORY_KEY,
                new Path(directory, "hbase-staging").toString());
    }

    public static HBaseTestingUtility createLocalHTU() {
        return new HBaseTestingUtility();
    }

    public static HBaseTestingUtility createLocalHTU(Configuration conf) {
        return new HBaseTestingUtility(conf);
    }

    public FileSystem getTestFileSystem() throws IOException {
        return FileSystem.get(conf);
    }

    public Path getDataTestDirOnTestFS() throws IOException {
        return getTestFileSystem().makeQualified(getDataTestDir("test-fs"));
    }

    public Path getDataTestDirOnTestFS(String name) throws IOException {
        return new Path(getDataTestDirOnTestFS(), name);
    }

    public boolean cleanupDataTestDirOnTestFS() throws IOException {
        return getTestFileSystem().delete(getDataTestDirOnTestFS(), true);
    }

    public boolean cleanupDataTestDirOnTestFS(String name) throws IOException {
        return getTestFileSystem().delete(getDataTestDirOnTestFS(name), true);
    }

    /** A directory for the test's own use. The cluster keeps none of its files there. */
    public Path getDefaultRootDirPath() throws IOException {
        return getDataTestDirOnTestFS();
    }

    public Path getDefaultRootDirPath(boolean isNew) throws IOException {
        return isNew ? getDataTestDirOnTestFS(getRandomUUID().toString()) : getDefaultRootDirPath();
    }

    @Override
    public MiniHBaseCluster startMiniHBaseCluster(StartMiniClusterOption option)
            throws IOException, InterruptedException {
        MiniHBaseCluster started = super.startMiniHBaseCluster(option);
        createRootDir(option.isCreateRootDir());
        return started;
    }

    public Path createRootDir() throws IOException {
        return createRootDir(false);
    }

    public Path createRootDir(boolean isNew) throws IOException {
        Path root = getDefaultRootDirPath(isNew);
        getTestFileSystem().mkdirs(root);
        conf.set(HConstants.HBASE_DIR, root.toString());
        return root;
    }

    public boolean isNewVersionBehaviorEnabled() {
        return false;
    }

    /** Does nothing, since there is no HDFS to stop. */
    public void shutdownMiniDFSCluster() throws IOException {}

    /** Does nothing, since there is no MapReduce cluster to stop. */
    public void shutdownMiniMapReduceCluster() {}

    public <T> T startMiniDFSCluster(Object... arguments) throws Exception {
        throw Unsupported.hdfs("startMiniDFSCluster");
    }

    public <T> T getDFSCluster(Object... arguments) {
        throw Unsupported.hdfs("getDFSCluster");
    }

    public <T> T setDFSCluster(Object... arguments) throws IOException {
        throw Unsupported.hdfs("setDFSCluster");
    }

    public <T> T createWALRootDir(Object... arguments) throws IOException {
        throw Unsupported.hdfs("createWALRootDir");
    }

    public <T> T startMiniMapReduceCluster(Object... arguments) throws IOException {
        throw Unsupported.needs(
                "startMiniMapReduceCluster",
                "HDFS and YARN (a job can use the local runner instead)");
    }

    public <T> T setupMiniKdc(Object... arguments) throws Exception {
        throw Unsupported.needs("setupMiniKdc", "Kerberos");
    }

    public <T> T createLocalHRegion(Object... arguments) throws IOException {
        throw Unsupported.internals("createLocalHRegion");
    }

    public <T> T createTestRegion(Object... arguments) throws IOException {
        throw Unsupported.internals("createTestRegion");
    }

    public <T> T loadRegion(Object... arguments) throws IOException {
        throw Unsupported.internals("loadRegion");
    }

    public <T> T getSplittableRegion(Object... arguments) {
        throw Unsupported.internals("getSplittableRegion");
    }

    public int getNumHFiles(TableName table, byte[] family) {
        throw Unsupported.internals("getNumHFiles");
    }

    public <T> T createMockRegionServerService(Object... arguments) throws IOException {
        throw Unsupported.internals("createMockRegionServerService");
    }

    public <T> T createMultiRegionsInMeta(Object... arguments) throws IOException {
        throw Unsupported.internals("createMultiRegionsInMeta");
    }

    public <T> T expireSession(Object... arguments) throws IOException {
        throw Unsupported.internals("expireSession");
    }

    public void unassignRegion(String region) throws IOException {
        throw Unsupported.internals("unassignRegion");
    }

    public void unassignRegion(byte[] region) throws IOException {
        throw Unsupported.internals("unassignRegion");
    }

    public boolean assignRegion(RegionInfo region) throws IOException, InterruptedException {
        throw Unsupported.internals("assignRegion");
    }

    public Hbck getHbck() throws IOException {
        throw Unsupported.internals("getHbck");
    }

    public static <T> T createRegionAndWAL(Object... arguments) throws IOException {
        throw Unsupported.internals("createRegionAndWAL");
    }

    public static <T> T closeRegionAndWAL(Object... arguments) throws IOException {
        throw Unsupported.internals("closeRegionAndWAL");
    }

    public static <T> T createWal(Object... arguments) throws IOException {
        throw Unsupported.internals("createWal");
    }
}
