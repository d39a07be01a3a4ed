package minicluster.accumulo;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.DataInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import org.apache.accumulo.core.client.Accumulo;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs iterators and constraints in this JVM, for a cluster that serves Accumulo's clients. It also
 * reads the RFiles of bulk imports, and writes those of offline scans. It stores nothing, so it may
 * come and go at any time. Of several hosts, the cluster uses the newest.
 *
 * <pre>{@code
 * try (MiniCluster cluster = MiniCluster.builder().flags("--accumulo").start();
 *         IteratorHost host = IteratorHost.attach(cluster.iteratorAddress());
 *         AccumuloClient client = Accumulo.newClient().from(cluster.accumuloProperties()).build()) {
 *     // scan with any iterator on this class path
 * }
 * }</pre>
 */
public final class IteratorHost implements AutoCloseable {
    static final Logger LOG = LoggerFactory.getLogger(IteratorHost.class);

    private static final byte[] GREETING = "iterator host 1\n".getBytes(US_ASCII);
    private static final long DIAL = 0;
    private static final int ATTACH_TIMEOUT_MILLIS = 10_000;

    private final InetSocketAddress address;
    private final ClassLoader loader = Thread.currentThread().getContextClassLoader();
    private final ExecutorService threads = Executors.newCachedThreadPool(this::newThread);
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final Map<Long, Future<?>> workers = new ConcurrentHashMap<>();
    private final CountDownLatch closed = new CountDownLatch(1);

    private IteratorHost(String address) {
        int colon = address.lastIndexOf(':');
        if (!address.matches(".+:\\d{1,5}")) {
            throw new IllegalArgumentException("'" + address + "' is not of the form host:port");
        }
        int port = Integer.parseInt(address.substring(colon + 1));
        this.address = new InetSocketAddress(address.substring(0, colon), port);
    }

    /**
     * Attaches a host to the cluster whose port for iterator hosts is at {@code host:port}. It
     * loads classes as the calling thread does, and runs until it is closed or the cluster stops.
     */
    public static IteratorHost attach(String address) throws IOException {
        // A jar that has repackaged Accumulo's classes has a title and a version of its own.
        Package jar = Accumulo.class.getPackage();
        String version = jar.getImplementationVersion();
        if ("Apache Accumulo Core".equals(jar.getImplementationTitle())
                && !version.startsWith("2.1.")) {
            throw new IOException("minicluster serves Accumulo 2.1, and this JVM has " + version);
        }
        IteratorHost host = new IteratorHost(address);
        try {
            Socket control = host.dial(0, isDebugged() ? 1 : 0);
            DataInputStream orders = new DataInputStream(control.getInputStream());
            control.setSoTimeout(ATTACH_TIMEOUT_MILLIS);
            if (!Arrays.equals(orders.readNBytes(GREETING.length), GREETING)) {
                throw new ProtocolException("it is another kind of port, or of another version");
            }
            long id = orders.readLong();
            control.setSoTimeout(0);
            host.threads.execute(() -> host.follow(orders, id));
            return host;
        } catch (IOException failure) {
            host.close();
            throw new IOException(
                    "found no port for iterator hosts at " + address + ": " + failure, failure);
        }
    }

    /** Runs a host for the {@code host:port} that {@code minicluster up --accumulo} has printed. */
    public static void main(String[] arguments) throws InterruptedException {
        if (arguments.length != 1) {
            System.err.println("usage: java " + IteratorHost.class.getName() + " HOST:PORT");
            System.exit(2);
        }
        try (IteratorHost host = attach(arguments[0])) {
            System.out.println("The iterator host is attached. It stops when the cluster does.");
            host.closed.await();
        } catch (IOException | IllegalArgumentException failure) {
            System.err.println("error: " + failure.getMessage());
            System.exit(1);
        }
        // An iterator may have left a thread behind.
        System.exit(0);
    }

    /** Detaches it, and interrupts its iterators. What they were doing fails. */
    @Override
    public void close() {
        closed.countDown();
        sockets.forEach(this::hangUp);
        threads.shutdownNow();
    }

    /**
     * An order is to open another connection, or to interrupt the job of the one with its number.
     */
    private void follow(DataInputStream orders, long id) {
        try {
            for (long count = 0; ; ) {
                long order = orders.readLong();
                if (order == DIAL) {
                    long number = ++count;
                    Socket socket = dial(id, number);
                    FutureTask<?> worker = new FutureTask<>(() -> work(socket, number), null);
                    workers.put(number, worker);
                    threads.execute(worker);
                } else {
                    Optional.ofNullable(workers.get(order))
                            .ifPresent(worker -> worker.cancel(true));
                }
            }
        } catch (IOException | RejectedExecutionException failure) {
            LOG.debug("The iterator host has lost its cluster", failure);
        } finally {
            close();
        }
    }

    private void work(Socket socket, long number) {
        try {
            new Worker(new Link(socket), new Classes(loader)).run();
        } catch (IOException failure) {
            LOG.debug("A connection of the iterator host has ended", failure);
        } finally {
            workers.remove(number);
            hangUp(socket);
        }
    }

    private Socket dial(long id, long number) throws IOException {
        Socket socket = new Socket();
        sockets.add(socket);
        socket.setTcpNoDelay(true);
        socket.connect(address, ATTACH_TIMEOUT_MILLIS);
        ByteBuffer hello = ByteBuffer.allocate(GREETING.length + 2 * Long.BYTES);
        hello.put(GREETING).putLong(id).putLong(number);
        socket.getOutputStream().write(hello.array());
        return socket;
    }

    private void hangUp(Socket socket) {
        sockets.remove(socket);
        try {
            socket.close();
        } catch (IOException failure) {
            LOG.debug("Could not close a connection of the iterator host", failure);
        }
    }

    private Thread newThread(Runnable work) {
        Thread thread = new Thread(work, "minicluster's iterator host");
        thread.setDaemon(true);
        thread.setContextClassLoader(loader);
        return thread;
    }

    /** The cluster sets no deadline for a host that may be standing at a breakpoint. */
    private static boolean isDebugged() {
        return ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .anyMatch(it -> it.startsWith("-agentlib:jdwp") || it.startsWith("-Xrunjdwp"));
    }
}
