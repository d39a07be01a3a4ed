package minicluster.hbase;

import java.io.Closeable;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.hbase.net.Address;

/** What the {@link Facade} of a {@code MiniZooKeeperCluster} does. */
public final class ZooKeeperServer {
    private final Address address;
    private final Closeable process;

    public ZooKeeperServer(String address, Closeable process) {
        this.address = Address.fromString(address);
        this.process = process;
    }

    public int getClientPort() {
        return address.getPort();
    }

    public List<Integer> getClientPortList() {
        return Collections.singletonList(getClientPort());
    }

    public Address getAddress() {
        return address;
    }

    public int getZooKeeperServerNum() {
        return 1;
    }

    public int getBackupZooKeeperServerNum() {
        return 0;
    }

    public void shutdown() throws IOException {
        process.close();
    }

    @Override
    public String toString() {
        return address.toString();
    }
}
