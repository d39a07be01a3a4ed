package minicluster.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;

/**
 * A running cluster. It ends when it is closed, or else with this JVM. Any thread may use it.
 *
 * <pre>{@code
 * try (MiniCluster cluster = MiniCluster.start()) {
 *     Configuration conf = HBaseConfiguration.create();
 *     cluster.clientProperties().forEach(conf::set);
 *     // create a table, and put
 *     cluster.serverFor("users", "ada").kill();
 *     // get
 * }
 * }</pre>
 *
 * <p>A command that fails throws {@link MiniClusterException}. One that waits gives up after the
 * cluster's operation timeout, and says what was in the way.
 */
public final class MiniCluster implements AutoCloseable {
    private static final int EVENTS_SHOWN = 50;

    private final Child process;
    private final JsonObject addresses;
    private final Control control;

    MiniCluster(Child process) {
        this.process = process;
        addresses = JsonParser.parseString(process.firstLine()).getAsJsonObject();
        control = new Control(address("monitor"));
    }

    /** Starts a cluster with the {@linkplain MiniClusterBuilder default settings}. */
    public static MiniCluster start() {
        return builder().start();
    }

    /** The default settings, to change before a start. */
    public static MiniClusterBuilder builder() {
        return new MiniClusterBuilder();
    }

    /** What an HBase client needs in its {@code Configuration} to find this cluster. */
    public Map<String, String> clientProperties() {
        Map<String, String> properties = new LinkedHashMap<>();
        properties.put("hbase.zookeeper.quorum", zooKeeper().address());
        properties.put("hbase.zookeeper.property.clientPort", Integer.toString(zooKeeper().port()));
        properties.put("zookeeper.znode.parent", address("znode_parent"));
        // The client 3.0 asks these by default, and so do the other registries that need no
        // ZooKeeper.
        List<String> nodes = new ArrayList<>();
        List<String> managers = new ArrayList<>();
        for (NodeStatus node : status().nodes()) {
            node.hbaseAddress().ifPresent(nodes::add);
            node.hbaseAddress().filter(any -> node.node().isManager()).ifPresent(managers::add);
        }
        properties.put("hbase.client.bootstrap.servers", String.join(",", nodes));
        properties.put("hbase.masters", String.join(",", managers));
        return properties;
    }

    /**
     * What an Accumulo client needs to connect as root, if the cluster was started with {@code
     * --accumulo}.
     */
    public Properties accumuloProperties() {
        Properties properties = new Properties();
        properties.setProperty("instance.name", accumulo("instance"));
        properties.setProperty("instance.zookeepers", address("zookeeper"));
        properties.setProperty("auth.type", "password");
        properties.setProperty("auth.principal", accumulo("user"));
        properties.setProperty("auth.token", accumulo("password"));
        return properties;
    }

    /** The {@code host:port} at which a host for Accumulo's iterators attaches. */
    public String iteratorAddress() {
        return accumulo("iterators");
    }

    /** The cluster's ZooKeeper: its address, and its faults. */
    public ZooKeeperControl zooKeeper() {
        return new ZooKeeperControl(control, address("zookeeper"));
    }

    /** The page that shows this cluster live. Open it while a debugger holds the test. */
    public URI monitor() {
        return URI.create("http://" + address("monitor") + "/");
    }

    /** Waits until a server hosts the row, and returns that server. */
    public Node serverFor(String table, byte[] row) {
        return control.find("server-for", "table", table, "row", row);
    }

    /** The same, for a row in UTF-8. */
    public Node serverFor(String table, String row) {
        return serverFor(table, row.getBytes(UTF_8));
    }

    /**
     * Waits until a server hosts the metadata, which is {@code hbase:meta}, and returns that
     * server.
     */
    public Node metadataServer() {
        return control.find("metadata-server");
    }

    /** Waits until a manager holds the managers' lock, and returns that manager. */
    public Node activeManager() {
        return control.find("active-manager");
    }

    /** The node with an id like {@code tserver-0} or {@code manager-1}. */
    public Node node(String id) {
        return new Node(control, id);
    }

    /** Starts another tablet server. */
    public Node addTabletServer() {
        return control.find("add-node", "kind", "tablet_server");
    }

    /** Starts another manager. */
    public Node addManager() {
        return control.find("add-node", "kind", "manager");
    }

    /** Starts another scan server in the group. HBase's clients do not use those. */
    public Node addScanServer(String group) {
        return control.find("add-node", "kind", "scan_server", "group", group);
    }

    /** Begins a trap for a node that reaches a step of a protocol. */
    public BreakpointTrapBuilder at(Breakpoint breakpoint) {
        return new BreakpointTrapBuilder(control, breakpoint);
    }

    /** Begins a trap for a kind of request. */
    public CallTrapBuilder intercept(Call call) {
        return new CallTrapBuilder(control, call);
    }

    /** Begins a trap for a node's calls to the filesystem. */
    public DiskTrapBuilder disk(FileKind kind) {
        return new DiskTrapBuilder(control, kind);
    }

    /** The traps that have been armed and not removed. */
    public List<Trap> traps() {
        return control.send("list-traps").getAsJsonArray("traps").asList().stream()
                .map(trap -> new Trap(control, trap.getAsJsonObject()))
                .collect(Collectors.toList());
    }

    /** Has the row's server drop its tablet and tell nobody, and returns that server. */
    public Node forgetTablet(String table, byte[] row) {
        return control.find("forget-tablet", "table", table, "row", row);
    }

    /**
     * Has the row's server give its tablet up and go on serving reads of it, and returns that
     * server.
     */
    public Node disownTablet(String table, byte[] row) {
        return control.find("disown-tablet", "table", table, "row", row);
    }

    /** Loses all messages between two parties. */
    public void partition(Party a, Party b) {
        control.send("partition", "a", a, "b", b);
    }

    /** Loses the messages in one direction. */
    public void partitionOneWay(Party from, Party to) {
        control.send("partition-one-way", "from", from, "to", to);
    }

    /** Delays all messages between two parties. */
    public void delay(Party a, Party b, Duration delay) {
        control.send("delay", "a", a, "b", b, "delay_ms", delay);
    }

    /** Ends the partition or the delay between two parties. */
    public void heal(Party a, Party b) {
        control.send("heal", "a", a, "b", b);
    }

    /** Ends every fault, removes every trap, restarts dead nodes, and settles. */
    public void healAll() {
        control.send("heal-all");
    }

    /** Waits until the cluster has dealt with all that has happened to it. */
    public void settle() {
        control.send("settle");
    }

    /** The clock that timestamps and times to live go by. */
    public DataClock clock() {
        return new DataClock(control);
    }

    /** Ends the lease of every open scanner, and returns how many there were. */
    public int expireScanners() {
        return control.send("expire-scanners").get("count").getAsInt();
    }

    /** Starts to cause the faults that the seed gives over this duration, and returns at once. */
    public Nemesis nemesis(long seed, Duration duration) {
        return new Nemesis(control, seed, duration);
    }

    /** Describes the whole cluster. It answers within a few seconds, whatever is down. */
    public Status status() {
        return Status.of(control);
    }

    /** A cursor over the events from now on. Take it before the cause, and none can be missed. */
    public Events events() {
        return Events.fromNow(control);
    }

    /**
     * The latest events, one to a line. The JUnit extension and rule print this when a test fails.
     */
    public String lastEvents() {
        return Events.fromNow(control).back(EVENTS_SHOWN).drain().stream()
                .map(event -> event + "\n")
                .collect(Collectors.joining());
    }

    /**
     * Runs a {@code minicluster} command on this cluster, such as {@code run("split", "users",
     * "m")}, and returns what it has printed.
     */
    public String run(String... arguments) {
        List<String> command =
                new ArrayList<>(Arrays.asList(Binary.find(), "--connect", address("grpc")));
        Collections.addAll(command, arguments);
        return Child.output(command);
    }

    /** Stops the cluster, and deletes its data unless it was started with {@code --dir}. */
    @Override
    public void close() {
        control.close();
        process.stop();
    }

    /** Never throws, so that it cannot hide the failure that it is to explain. */
    void explainFailureOf(String test) {
        String events;
        try {
            events = lastEvents();
        } catch (MiniClusterException failure) {
            events = failure.getMessage();
        }
        System.err.println(test + " failed. The cluster's last events:\n" + events);
    }

    private String accumulo(String name) {
        if (!addresses.has("accumulo")) {
            throw new MiniClusterException(
                    "InvalidState", "the cluster was started without --accumulo");
        }
        return addresses.getAsJsonObject("accumulo").get(name).getAsString();
    }

    private String address(String name) {
        return addresses.get(name).getAsString();
    }
}
