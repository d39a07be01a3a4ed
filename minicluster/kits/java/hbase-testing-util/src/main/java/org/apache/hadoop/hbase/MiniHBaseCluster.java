package org.apache.hadoop.hbase;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import minicluster.hbase.Deployment;
import minicluster.hbase.Server;
import minicluster.hbase.Unsupported;
import minicluster.testkit.Node;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.master.HMaster;
import org.apache.hadoop.hbase.regionserver.HRegionServer;
import org.apache.hadoop.hbase.util.JVMClusterUtil.MasterThread;
import org.apache.hadoop.hbase.util.JVMClusterUtil.RegionServerThread;

/**
 * A cluster's servers and masters, by index. One that has died keeps its index until it is waited
 * on, and then the later ones move up.
 */
public class MiniHBaseCluster extends HBaseCluster {
    MiniHBaseCluster(Configuration conf, Deployment deployment) {
        super(conf, deployment);
    }

    public Configuration getConfiguration() {
        return conf;
    }

    public int getNumLiveRegionServers() {
        return (int) regionServers().stream().filter(Server::isOnline).count();
    }

    public List<RegionServerThread> getRegionServerThreads() {
        return threads(regionServers(), RegionServerThread.class, server -> true);
    }

    public List<RegionServerThread> getLiveRegionServerThreads() {
        return threads(regionServers(), RegionServerThread.class, Server::isOnline);
    }

    public HRegionServer getRegionServer(int index) {
        return getRegionServerThreads().get(index).getRegionServer();
    }

    /** Returns null if there is none of that name. */
    public HRegionServer getRegionServer(ServerName name) {
        int index = indexOf(name);
        return index < 0 ? null : getRegionServer(index);
    }

    public RegionServerThread startRegionServer() throws IOException {
        Node added = deployment.cluster().addTabletServer();
        return threads(
                        regionServers(),
                        RegionServerThread.class,
                        server -> server.node().equals(added))
                .get(0);
    }

    public RegionServerThread startRegionServerAndWait(long timeout) throws IOException {
        RegionServerThread started = startRegionServer();
        ServerName name = started.getRegionServer().getServerName();
        Waiter.waitFor(conf, timeout, () -> admin().getRegionServers().contains(name));
        return started;
    }

    /** Flushes its regions, and ends it. */
    public RegionServerThread stopRegionServer(int index) {
        RegionServerThread thread = getRegionServerThreads().get(index);
        thread.getRegionServer().stop("stopped");
        return thread;
    }

    public RegionServerThread stopRegionServer(int index, boolean closesFilesystem) {
        return stopRegionServer(index);
    }

    /** Ends it without a flush, and returns its name. */
    public String abortRegionServer(int index) {
        return abort(regionServers().get(index));
    }

    public RegionServerThread suspendRegionServer(int index) {
        regionServers().get(index).node().pause();
        return getRegionServerThreads().get(index);
    }

    public RegionServerThread resumeRegionServer(int index) {
        regionServers().get(index).node().resume();
        return getRegionServerThreads().get(index);
    }

    /** Waits until it has died, takes it off the list, and returns its name. */
    public String waitOnRegionServer(int index) {
        return waitOn(regionServers().get(index));
    }

    public List<MasterThread> getMasterThreads() {
        return threads(masters(), MasterThread.class, server -> true);
    }

    public List<MasterThread> getLiveMasterThreads() {
        return threads(masters(), MasterThread.class, Server::isOnline);
    }

    /** The active master's, or null. */
    public MasterThread getMasterThread() {
        return threads(masters(), MasterThread.class, Server::isActiveMaster).stream()
                .findAny()
                .orElse(null);
    }

    /** The active master, or null. */
    public HMaster getMaster() {
        MasterThread active = getMasterThread();
        return active == null ? null : active.getMaster();
    }

    public HMaster getMaster(int index) {
        return getMasterThreads().get(index).getMaster();
    }

    public MasterThread startMaster() throws IOException {
        Node added = addMaster();
        return threads(masters(), MasterThread.class, server -> server.node().equals(added)).get(0);
    }

    public MasterThread stopMaster(int index) {
        MasterThread thread = getMasterThreads().get(index);
        thread.getMaster().stop("stopped");
        return thread;
    }

    public MasterThread stopMaster(int index, boolean closesFilesystem) {
        return stopMaster(index);
    }

    public String abortMaster(int index) {
        return abort(masters().get(index));
    }

    public String waitOnMaster(int index) {
        return waitOn(masters().get(index));
    }

    /** Waits until all masters and servers have died. */
    public void join() {
        regionServers().forEach(Server::run);
        masters().forEach(Server::run);
    }

    public void killAll() {
        deployment.stopHBase();
    }

    /** The index of the server that has the region of this name, or -1. */
    public int getServerWith(byte[] region) {
        try {
            return indexOf(getServerHoldingRegion(null, region));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    public int getServerWithMeta() {
        return indexOf(Server.nameOf(deployment.cluster().metadataServer().status()));
    }

    public long countServedRegions() {
        return regionServers().stream().mapToLong(Server::getNumberOfOnlineRegions).sum();
    }

    public void flushcache() throws IOException {
        flushcache(null);
    }

    public void flushcache(TableName table) throws IOException {
        for (byte[] region : onlineRegions(table)) {
            admin().flushRegion(region);
        }
    }

    public void compact(boolean isMajor) throws IOException {
        compact(null, isMajor);
    }

    public void compact(TableName table, boolean isMajor) throws IOException {
        for (byte[] region : onlineRegions(table)) {
            if (isMajor) {
                admin().majorCompactRegion(region);
            } else {
                admin().compactRegion(region);
            }
        }
    }

    public <T> List<T> getRegions(TableName table) {
        throw Unsupported.internals("getRegions");
    }

    public <T> List<T> getRegions(byte[] table) {
        throw Unsupported.internals("getRegions");
    }

    public <T> List<T> findRegionsForTable(TableName table) {
        throw Unsupported.internals("findRegionsForTable");
    }

    public <T> T getMasterAdminService(Object... arguments) {
        throw Unsupported.internals("getMasterAdminService");
    }

    public <T> T getAdminProtocol(Object... arguments) throws IOException {
        throw Unsupported.internals("getAdminProtocol");
    }

    public <T> T getClientProtocol(Object... arguments) throws IOException {
        throw Unsupported.internals("getClientProtocol");
    }

    /** Their names, in all tables if that is null. The system tables have nothing to flush. */
    private List<byte[]> onlineRegions(TableName table) throws IOException {
        List<byte[]> names = new ArrayList<>();
        for (Server server : regionServers()) {
            regionsOf(server).stream()
                    .filter(region -> !region.getTable().isSystemTable())
                    .filter(region -> table == null || region.getTable().equals(table))
                    .forEach(region -> names.add(region.getRegionName()));
        }
        return names;
    }

    private int indexOf(ServerName name) {
        return regionServers().stream()
                .map(Server::getServerName)
                .collect(Collectors.toList())
                .indexOf(name);
    }

    private static String abort(Server server) {
        server.abort("aborted");
        return server.toString();
    }

    private String waitOn(Server server) {
        server.run();
        forget(server);
        return server.toString();
    }

    private static <T> List<T> threads(
            List<Server> servers, Class<T> type, Predicate<Server> isWanted) {
        return IntStream.range(0, servers.size())
                .filter(index -> isWanted.test(servers.get(index)))
                .mapToObj(index -> type.cast(servers.get(index).thread(index)))
                .collect(Collectors.toList());
    }
}
