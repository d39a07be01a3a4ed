package minicluster.testkit;

import com.google.gson.annotations.SerializedName;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** The cluster's ZooKeeper, which an application may use for its own znodes too. */
public final class ZooKeeperControl {
    private final Control control;
    private final String address;

    ZooKeeperControl(Control control, String address) {
        this.control = control;
        this.address = address;
    }

    /** Its {@code host:port}, which is the connection string. */
    public String address() {
        return address;
    }

    /** Its port. */
    public int port() {
        return Integer.parseInt(address.substring(address.lastIndexOf(':') + 1));
    }

    /** Stops it from answering. Connections stay open, and no session ages. */
    public void pause() {
        control.send("pause-zookeeper");
    }

    /** Lets it go on after a pause. */
    public void resume() {
        control.send("resume-zookeeper");
    }

    /** The open sessions, those of the cluster's own nodes included. */
    public List<Session> sessions() {
        return Arrays.asList(
                control.read(
                        control.send("list-zookeeper-sessions").get("sessions"), Session[].class));
    }

    /** Expires a session. A client gets its id from {@code ZooKeeper.getSessionId}. */
    public void expire(long session) {
        control.send("expire-zookeeper-session", "session", Long.toString(session));
    }

    /** Closes a session's connection. Its client can resume the session. */
    public void disconnect(long session) {
        control.send("disconnect-zookeeper-session", "session", Long.toString(session));
    }

    /**
     * Applies the next matching request of an outside client, and closes the connection in place of
     * the reply. A null argument matches any request.
     */
    public void loseReply(ZooKeeperOp operation, String pathPrefix, Long session) {
        control.send(
                "lose-zookeeper-reply",
                "op",
                operation == null ? null : Control.kebabCase(operation),
                "path_prefix",
                pathPrefix,
                "session",
                session == null ? null : session.toString());
    }

    /** A session at one moment. */
    public static final class Session {
        private String session;
        private String client;

        @SerializedName("timeout_ms")
        private Duration timeout;

        private List<String> ephemerals;
        private List<String> watches;

        private Session() {}

        /** Its client's address. The cluster's own nodes have none. */
        public Optional<String> client() {
            return Optional.ofNullable(client);
        }

        /** The timeout that it was granted. */
        public Duration timeout() {
            return timeout;
        }

        /** The paths of its ephemeral znodes. */
        public List<String> ephemerals() {
            return ephemerals;
        }

        /** The paths that it watches. */
        public List<String> watches() {
            return watches;
        }

        /** Its id. */
        public long id() {
            return Long.decode(session);
        }
    }
}
