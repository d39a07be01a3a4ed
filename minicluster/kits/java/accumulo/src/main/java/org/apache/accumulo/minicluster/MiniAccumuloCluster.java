package org.apache.accumulo.minicluster;

import java.io.File;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import minicluster.accumulo.IteratorHost;
import minicluster.testkit.MiniCluster;
import minicluster.testkit.MiniClusterBuilder;
import minicluster.testkit.MiniClusterException;
import org.apache.accumulo.core.client.Accumulo;
import org.apache.accumulo.core.client.AccumuloClient;
import org.apache.accumulo.core.client.AccumuloException;
import org.apache.accumulo.core.client.AccumuloSecurityException;
import org.apache.accumulo.core.client.security.tokens.AuthenticationToken;
import org.apache.accumulo.core.client.security.tokens.PasswordToken;
import org.apache.accumulo.core.util.Pair;

/**
 * Accumulo's mini-cluster, as one minicluster process and an {@link IteratorHost} in this JVM. It
 * has the public methods of the original, and {@link #faults}. It can be started again after a
 * stop, and then has its data and its ZooKeeper port.
 */
public class MiniAccumuloCluster implements AutoCloseable {
    private static final String HOST = "127.0.0.1";

    private final MiniAccumuloConfig config;
    private final int zooKeeperPort;
    private MiniCluster cluster;
    private IteratorHost host;

    /** The directory has to be empty, or not to exist yet. */
    public MiniAccumuloCluster(File dir, String rootPassword) throws IOException {
        this(new MiniAccumuloConfig(dir, rootPassword));
    }

    /** Writes {@code conf/accumulo-client.properties} in the directory, and starts nothing. */
    public MiniAccumuloCluster(MiniAccumuloConfig config) throws IOException {
        File dir = config.getDir();
        String[] files = dir.list();
        if (files == null ? dir.exists() : files.length > 0) {
            throw new IllegalArgumentException(dir + " is not an empty directory");
        }
        this.config = config;
        zooKeeperPort = config.getZooKeeperPort() == 0 ? freePort() : config.getZooKeeperPort();

        Properties client = new Properties();
        client.setProperty("instance.name", config.getInstanceName());
        client.setProperty("instance.zookeepers", HOST + ":" + zooKeeperPort);
        client.setProperty("auth.type", "password");
        client.setProperty("auth.principal", "root");
        client.setProperty("auth.token", config.getRootPassword());
        Files.createDirectories(clientFile(dir).getParent());
        try (Writer file = Files.newBufferedWriter(clientFile(dir))) {
            client.store(file, null);
        }
    }

    /** Returns when clients can connect. It does nothing if the cluster is running. */
    public synchronized void start() throws IOException, InterruptedException {
        if (cluster != null) {
            return;
        }
        MiniClusterBuilder builder = MiniCluster.builder().tabletServers(config.getNumTservers());
        builder.flags(
                "--dir=" + new File(config.getDir(), "accumulo"),
                "--zk-port=" + zooKeeperPort,
                "--iterator-port=0",
                "--scan-servers=" + config.getNumScanServers(),
                "--accumulo-instance=" + getInstanceName(),
                "--accumulo-password=" + config.getRootPassword());
        config.getSiteConfig()
                .forEach(
                        (name, value) ->
                                builder.flags("--accumulo-property=" + name + "=" + value));
        try {
            cluster = builder.start();
            host = IteratorHost.attach(cluster.iteratorAddress());
        } catch (MiniClusterException | IOException failure) {
            stop();
            throw new IOException(failure.getMessage(), failure);
        }
    }

    /** It does nothing unless the cluster is running. */
    public synchronized void stop() throws IOException, InterruptedException {
        try {
            // The host goes last, so that the flushes of the shutdown run their iterators.
            if (cluster != null) {
                cluster.close();
            }
        } catch (MiniClusterException failure) {
            throw new IOException(failure.getMessage(), failure);
        } finally {
            if (host != null) {
                host.close();
            }
            cluster = null;
            host = null;
        }
    }

    @Override
    public void close() throws IOException {
        try {
            stop();
        } catch (InterruptedException interruption) {
            Thread.currentThread().interrupt();
            throw new IOException(interruption);
        }
    }

    /** The running cluster's hooks: kills, pauses, zombies, partitions, traps and events. */
    public synchronized MiniCluster faults() {
        if (cluster == null) {
            throw new IllegalStateException("the cluster is not running");
        }
        return cluster;
    }

    public MiniAccumuloConfig getConfig() {
        return config;
    }

    public String getInstanceName() {
        return config.getInstanceName();
    }

    public String getZooKeepers() {
        return HOST + ":" + zooKeeperPort;
    }

    /** There are none. Iterators run in this JVM, so its own debugger stops in them. */
    public Set<Pair<ServerType, Integer>> getDebugPorts() {
        return Set.of();
    }

    public AccumuloClient createAccumuloClient(String user, AuthenticationToken token) {
        return Accumulo.newClient().from(getClientProperties()).as(user, token).build();
    }

    /** What a client needs to connect as root. */
    public Properties getClientProperties() {
        return getClientProperties(config.getDir());
    }

    /** The same, for the cluster that has this directory. */
    public static Properties getClientProperties(File directory) {
        if (!Files.exists(clientFile(directory))) {
            throw new IllegalArgumentException(clientFile(directory) + " does not exist");
        }
        try (Reader file = Files.newBufferedReader(clientFile(directory))) {
            Properties properties = new Properties();
            properties.load(file);
            return properties;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    @Deprecated
    public org.apache.accumulo.core.client.Connector getConnector(String user, String password)
            throws AccumuloException, AccumuloSecurityException {
        return org.apache.accumulo.core.client.Connector.from(
                createAccumuloClient(user, new PasswordToken(password)));
    }

    @Deprecated
    public org.apache.accumulo.core.client.ClientConfiguration getClientConfig() {
        return org.apache.accumulo.core.client.ClientConfiguration.fromMap(config.getSiteConfig())
                .withZkHosts(getZooKeepers())
                .withInstance(getInstanceName());
    }

    private static Path clientFile(File directory) {
        return directory.toPath().resolve("conf").resolve("accumulo-client.properties");
    }

    /**
     * The port has to be known before the start, and to stay free across a stop. So it is below
     * those that operating systems hand out to whoever asks for any.
     */
    private static int freePort() throws IOException {
        for (int attempts = 1; ; attempts++) {
            int port = ThreadLocalRandom.current().nextInt(10_000, 32_768);
            try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getByName(HOST))) {
                return socket.getLocalPort();
            } catch (BindException taken) {
                if (attempts == 100) {
                    throw taken;
                }
            }
        }
    }
}
