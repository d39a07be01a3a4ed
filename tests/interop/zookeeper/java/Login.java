import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooKeeper;

/**
 * Prints the first two states of a client that has a JAAS section, and how a call then ends: {@code
 * Login ADDRESS}.
 */
public final class Login {
    private Login() {}

    public static void main(String[] arguments) throws Exception {
        BlockingQueue<KeeperState> states = new LinkedBlockingQueue<>();
        ZooKeeper client = new ZooKeeper(arguments[0], 10_000, it -> states.add(it.getState()));
        System.out.println(states.take());
        System.out.println(states.take());
        try {
            client.exists("/", false);
            System.out.println(KeeperException.Code.OK);
        } catch (KeeperException failure) {
            System.out.println(failure.code());
        }
        System.exit(0);
    }
}
