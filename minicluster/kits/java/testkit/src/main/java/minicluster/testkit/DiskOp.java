package minicluster.testkit;

/** A call to the filesystem. */
public enum DiskOp {
    /** Creates a file. */
    CREATE,
    /** Appends to a file. */
    APPEND,
    /** Syncs or closes a file. */
    SYNC,
    /** Opens a file for reading. */
    OPEN,
    /** Reads from a file. */
    READ,
    /** Lists a directory. */
    LIST,
    /** Renames a file. */
    RENAME,
    /** Deletes a file. */
    DELETE,
    /** Recovers or acquires a lease. */
    LEASE
}
