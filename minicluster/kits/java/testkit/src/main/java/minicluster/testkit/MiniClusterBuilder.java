package minicluster.testkit;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The flags for {@code minicluster up}. By default a cluster serves HBase's clients on free
 * loopback ports, has three tablet servers and two managers, and has {@code --timeouts short}.
 */
public final class MiniClusterBuilder {
    private final List<String> flags = new ArrayList<>();

    MiniClusterBuilder() {}

    /** Sets how many tablet servers start. HBase calls them region servers. */
    public MiniClusterBuilder tabletServers(int count) {
        return flags("--servers=" + count);
    }

    /** Sets how many managers start. HBase calls them masters. All but one stand by. */
    public MiniClusterBuilder managers(int count) {
        return flags("--managers=" + count);
    }

    /** Sets a property that a server would have in its {@code hbase-site.xml}. */
    public MiniClusterBuilder hbaseProperty(String name, Object value) {
        return flags("--hbase-property=" + name + "=" + value);
    }

    /**
     * Adds any arguments of {@code minicluster up}, such as {@code flags("--scanner-lease", "5s")}.
     * A flag overrides the defaults and any earlier one of its name.
     */
    public MiniClusterBuilder flags(String... arguments) {
        Collections.addAll(flags, arguments);
        return this;
    }

    /**
     * Starts a cluster, and returns when it is ready.
     *
     * @throws MiniClusterException with the binary's own message, if it does not start
     */
    public MiniCluster start() {
        List<String> command = new ArrayList<>();
        Collections.addAll(command, Binary.find(), "up", "--json", "--exit-with-stdin", "--hbase");
        Collections.addAll(
                command, "--port=0", "--zk-port=0", "--monitor-port=0", "--timeouts=short");
        command.addAll(flags);
        return new MiniCluster(new Child(command, line -> System.err.println(line)));
    }
}
