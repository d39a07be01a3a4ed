package minicluster.testkit;

/** A step of a table operation, which the manager runs as a transaction. */
public enum Step {
    /** Turns a table's name into its id. */
    FIND_TABLE,
    /** Marks tablets as the transaction's, which takes them off their servers. */
    RESERVE_TABLETS,
    /** Waits until tablets have no server, and no logs to replay. */
    AWAIT_UNLOADED,
    /** Gives reserved tablets back. */
    RELEASE_TABLETS,
    /** Waits until tablets have hosts. */
    AWAIT_HOSTED,
    /** Has the hosts of tablets read their files and settings again. */
    REFRESH_TABLETS,
    /** Create, clone: takes the table's name. */
    RESERVE_NAME,
    /** Create, clone: writes a metadata row for each tablet. */
    WRITE_TABLETS,
    /** Create, clone: shows the table to clients. Commits. */
    PUBLISH_TABLE,
    /** Delete: hides the table and frees its name. Commits. */
    RETIRE_TABLE,
    /** Delete: removes each tablet's metadata row once it is unloaded. */
    DELETE_TABLETS,
    /** Delete: removes the table's files, unless a snapshot may share them. */
    DELETE_FILES,
    /** Delete: removes the table's record. */
    FORGET_TABLE,
    /** Rename, disable, enable, alter: changes the table's record. Commits. */
    UPDATE_TABLE,
    /** Split: adds rows for the lower daughters, then shrinks the parent's to the last. Commits. */
    SPLIT_TABLETS,
    /** Merge: widens the last tablet's row, then removes the others. Commits. */
    MERGE_TABLETS,
    /** Delete rows, truncate: cuts the rows out of what tablets read from their files. Commits. */
    DELETE_ROWS,
    /** Import: reads each file through. */
    CHECK_FILES,
    /** Import: finds a timestamp that is newer than any that the tablets have assigned. */
    CHOOSE_TIME,
    /** Import: merges the files into one in the table's directory. */
    COPY_FILES,
    /** Import: adds that file and a load marker to each tablet's row. Commits. */
    LOAD_FILES,
    /** Import: takes the load markers away. */
    REMOVE_MARKERS,
    /** Move, balance: records where tablets should go. Commits. */
    REQUEST_MOVE,
    /** Move, balance: waits until they are there. */
    AWAIT_MOVE,
    /** Stop: turns a server's name into its present incarnation. */
    FIND_SERVER,
    /** Stop: moves the server's tablets to others. Commits. */
    DRAIN_SERVER,
    /** Stop: has the server exit. */
    STOP_SERVER,
    /** Clone, restore, delete a snapshot: reads the snapshot's record. */
    FIND_SNAPSHOT,
    /** Snapshot: notes in the table's record that its files have to outlive it. */
    SHARE_FILES,
    /** Snapshot: has each tablet flushed. */
    FLUSH_TABLETS,
    /** Snapshot: writes the list of the tablets and their files. */
    WRITE_MANIFEST,
    /** Snapshot: creates the snapshot's record. Commits. */
    PUBLISH_SNAPSHOT,
    /** Restore: gives each tablet the files that it had in the snapshot. */
    RESTORE_FILES,
    /** Delete a snapshot: removes its record. Commits. */
    REMOVE_SNAPSHOT
}
