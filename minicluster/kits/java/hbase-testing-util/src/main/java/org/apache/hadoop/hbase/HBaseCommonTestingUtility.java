package org.apache.hadoop.hbase;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A configuration, a directory for a test's files, and waits. */
public class HBaseCommonTestingUtility {
    /** The system property that says where test directories go. */
    public static final String BASE_TEST_DIRECTORY_KEY = "test.build.data.basedirectory";

    public static final String DEFAULT_BASE_TEST_DIRECTORY = "target/test-data";

    public static final Compression.Algorithm[] COMPRESSION_ALGORITHMS = {
        Compression.Algorithm.NONE, Compression.Algorithm.GZ
    };
    public static final List<Object[]> COMPRESSION_ALGORITHMS_PARAMETERIZED =
            parameters(COMPRESSION_ALGORITHMS);
    public static final List<Object[]> BOOLEAN_PARAMETERIZED =
            parameters(new Boolean[] {false, true});

    protected static final Logger LOG = LoggerFactory.getLogger(HBaseCommonTestingUtility.class);

    protected final Configuration conf;
    private Path directory;

    public HBaseCommonTestingUtility() {
        this(null);
    }

    /** Uses and changes the very configuration that it is given. */
    public HBaseCommonTestingUtility(Configuration conf) {
        this.conf = conf == null ? HBaseConfiguration.create() : conf;
    }

    public Configuration getConfiguration() {
        return conf;
    }

    /** A local directory for this utility alone. It is created when HBase starts. */
    public synchronized Path getDataTestDir() {
        if (directory == null) {
            directory = new Path(new File(getRandomDir().toString()).getAbsolutePath());
        }
        return directory;
    }

    public Path getDataTestDir(String name) {
        return new Path(getDataTestDir(), name);
    }

    public Path getRandomDir() {
        return new Path(
                System.getProperty(BASE_TEST_DIRECTORY_KEY, DEFAULT_BASE_TEST_DIRECTORY),
                getRandomUUID().toString());
    }

    /** Deletes the test directory, and returns whether it is gone. */
    public boolean cleanupTestDir() {
        return delete(getDataTestDir());
    }

    public static UUID getRandomUUID() {
        return UUID.randomUUID();
    }

    /** A port that was free just now. */
    public static int randomFreePort() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    public <E extends Exception> long waitFor(long timeout, Waiter.Predicate<E> predicate)
            throws E {
        return Waiter.waitFor(conf, timeout, predicate);
    }

    public <E extends Exception> long waitFor(
            long timeout, long interval, Waiter.Predicate<E> predicate) throws E {
        return Waiter.waitFor(conf, timeout, interval, predicate);
    }

    public <E extends Exception> long waitFor(
            long timeout, long interval, boolean failIfTimeout, Waiter.Predicate<E> predicate)
            throws E {
        return Waiter.waitFor(conf, timeout, interval, failIfTimeout, predicate);
    }

    private static boolean delete(Path path) {
        File file = new File(path.toUri().getPath());
        return Boolean.getBoolean("hbase.testing.preserve.testdir")
                || !file.exists()
                || FileUtil.fullyDelete(file);
    }

    private static List<Object[]> parameters(Object[] values) {
        return Stream.of(values).map(value -> new Object[] {value}).collect(Collectors.toList());
    }
}
