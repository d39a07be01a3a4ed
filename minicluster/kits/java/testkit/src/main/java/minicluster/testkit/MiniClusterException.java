package minicluster.testkit;

/** The cluster did not start, or did not carry out a command. The message says why. */
public final class MiniClusterException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String kind;

    MiniClusterException(String kind, String message) {
        super(message);
        this.kind = kind;
    }

    /** For what goes wrong on the way to the cluster. */
    static MiniClusterException unavailable(String message, Exception cause) {
        if (cause instanceof InterruptedException) {
            Thread.currentThread().interrupt();
        }
        MiniClusterException failure =
                new MiniClusterException("Unavailable", message + ": " + cause);
        failure.initCause(cause);
        return failure;
    }

    /**
     * The cluster's name for this kind of error, such as {@code TimedOut} or {@code InvalidInput}.
     */
    public String kind() {
        return kind;
    }
}
