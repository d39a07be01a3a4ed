package minicluster.testkit;

/** Whether a node is running, or else why not. */
public enum NodeState {
    /** Its tasks run. */
    RUNNING,
    /** None of its tasks runs until it is resumed. */
    PAUSED,
    /** It was killed, or its cluster was shut down. */
    KILLED,
    /** It stopped itself because it had lost its lock. */
    HALTED,
    /** It panicked, or its code returned an error. Shutting the cluster down reports that. */
    CRASHED,
    /** Its code returned, or it was stopped gracefully. */
    EXITED;

    /** Whether the node is running or paused. */
    public boolean isAlive() {
        return this == RUNNING || this == PAUSED;
    }
}
