package minicluster.testkit;

import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What an {@link Event} reports. */
public enum EventKind {
    /** A new incarnation of the node began. */
    STARTED,
    /** The node was paused. */
    PAUSED,
    /** The node was resumed. */
    RESUMED,
    /** The node died, and is now in state. */
    STOPPED,
    /**
     * The node is waiting for a lock that another holds. For a manager, that makes it a standby.
     */
    LOCK_QUEUED,
    /** The node took its lock. For a manager, that makes it the active one. */
    LOCK_ACQUIRED,
    /** The node learned that its lock is gone. It halts next, unless that is suppressed. */
    LOCK_LOST,
    /** A trap took the node at a breakpoint. */
    BREAKPOINT_HIT,
    /** A trap took a request that the node sent. */
    REQUEST_INTERCEPTED,
    /** A trap took the reply to a request that the node sent. */
    REPLY_INTERCEPTED,
    /** A trap took one of the node's calls to the filesystem. */
    DISK_INTERCEPTED,
    /** A watch of the node's has fired, and a trap keeps the news from it. */
    WATCH_EVENT_WITHHELD,
    /** A hook was used that has no event of its own, such as "partition from zookeeper". */
    HOOKED,
    /** The manager saw a server's lock appear. */
    SERVER_JOINED,
    /** The manager saw a server's lock go. */
    SERVER_LOST,
    /** The manager had a dead server's log closed. */
    LOG_CLOSED,
    /** The manager could not close a log, and will try again. */
    LOG_CLOSE_FAILED,
    /** The manager chose a server for a tablet. */
    TABLET_ASSIGNED,
    /** The balancer decided to move a tablet to a server that has fewer tablets than its host. */
    TABLET_REBALANCED,
    /** The manager deleted a sorted file that nothing needs. */
    FILE_COLLECTED,
    /** The manager deleted a dead server's log, after the grace period. */
    LOG_COLLECTED,
    /** The manager deleted a server's entry in ZooKeeper, which had no lock. */
    ENTRY_REMOVED,
    /** The server began serving a tablet, after replaying this many log records. */
    TABLET_LOADED,
    /** The server could not load a tablet. The manager will ask again. */
    LOAD_FAILED,
    /** The server gave a tablet up. */
    TABLET_UNLOADED,
    /** The server was at odds with the metadata over a tablet, and now follows it. */
    TABLET_REPAIRED,
    /** The server read a tablet's row again, and found other files there. */
    REFRESHED,
    /** The server was asked for a refresh that its file counter showed it had covered. */
    REFRESH_SKIPPED,
    /** The server began a log and published its marker. */
    LOG_OPENED,
    /** The server deleted a log whose writes are all in files. */
    LOG_RELEASED,
    /** The server could not log a write, or had no room for it, and answered with error. */
    WRITE_REFUSED,
    /** The server put a tablet's memtable into a file. */
    FLUSHED,
    /** The server could not flush a tablet, and keeps its memtable and logs. */
    FLUSH_FAILED,
    /**
     * The server merged this many of a tablet's files into one. A full compaction takes all of
     * them, and drops what is deleted, expired or surplus.
     */
    COMPACTED,
    /** The server could not compact a tablet, and keeps its files. */
    COMPACTION_FAILED,
    /** An iterator failed in a flush, so the server writes the memtable as it is. */
    FLUSH_ITERATOR_FAILED,
    /** The server freed a scanner that was idle past its lease, or whose lease a hook has ended. */
    SCANNER_EXPIRED,
    /** The manager recorded a new transaction, such as "create table users". */
    TRANSACTION_STARTED,
    /** The manager ran a step, and recorded that. */
    STEP_DONE,
    /** A step failed. It is retried, or its transaction is undone. */
    STEP_FAILED,
    /** A transaction succeeded, or was undone because of error. */
    TRANSACTION_ENDED,
    /**
     * A seeded schedule caused a fault, such as "silent-kill". The target says to whom, and where.
     */
    FAULT_INJECTED;

    /** Its name in the cluster's JSON, such as {@code TabletLoaded}. */
    String wireName() {
        return Stream.of(name().split("_"))
                .map(word -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
                .collect(Collectors.joining());
    }
}
