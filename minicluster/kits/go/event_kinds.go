package minicluster

// An EventKind says what an [Event] reports.
type EventKind string

// The values of [EventKind].
const (
	// A new incarnation of the node began.
	EventStarted EventKind = "Started"
	// The node was paused.
	EventPaused EventKind = "Paused"
	// The node was resumed.
	EventResumed EventKind = "Resumed"
	// The node died, and is now in state.
	EventStopped EventKind = "Stopped"
	// The node is waiting for a lock that another holds. For a manager, that makes it a standby.
	EventLockQueued EventKind = "LockQueued"
	// The node took its lock. For a manager, that makes it the active one.
	EventLockAcquired EventKind = "LockAcquired"
	// The node learned that its lock is gone. It halts next, unless that is suppressed.
	EventLockLost EventKind = "LockLost"
	// A trap took the node at a breakpoint.
	EventBreakpointHit EventKind = "BreakpointHit"
	// A trap took a request that the node sent.
	EventRequestIntercepted EventKind = "RequestIntercepted"
	// A trap took the reply to a request that the node sent.
	EventReplyIntercepted EventKind = "ReplyIntercepted"
	// A trap took one of the node's calls to the filesystem.
	EventDiskIntercepted EventKind = "DiskIntercepted"
	// A watch of the node's has fired, and a trap keeps the news from it.
	EventWatchEventWithheld EventKind = "WatchEventWithheld"
	// A hook was used that has no event of its own, such as "partition from zookeeper".
	EventHooked EventKind = "Hooked"
	// The manager saw a server's lock appear.
	EventServerJoined EventKind = "ServerJoined"
	// The manager saw a server's lock go.
	EventServerLost EventKind = "ServerLost"
	// The manager had a dead server's log closed.
	EventLogClosed EventKind = "LogClosed"
	// The manager could not close a log, and will try again.
	EventLogCloseFailed EventKind = "LogCloseFailed"
	// The manager chose a server for a tablet.
	EventTabletAssigned EventKind = "TabletAssigned"
	// The balancer decided to move a tablet to a server that has fewer tablets than its host.
	EventTabletRebalanced EventKind = "TabletRebalanced"
	// The manager deleted a sorted file that nothing needs.
	EventFileCollected EventKind = "FileCollected"
	// The manager deleted a dead server's log, after the grace period.
	EventLogCollected EventKind = "LogCollected"
	// The manager deleted a server's entry in ZooKeeper, which had no lock.
	EventEntryRemoved EventKind = "EntryRemoved"
	// The server began serving a tablet, after replaying this many log records.
	EventTabletLoaded EventKind = "TabletLoaded"
	// The server could not load a tablet. The manager will ask again.
	EventLoadFailed EventKind = "LoadFailed"
	// The server gave a tablet up.
	EventTabletUnloaded EventKind = "TabletUnloaded"
	// The server was at odds with the metadata over a tablet, and now follows it.
	EventTabletRepaired EventKind = "TabletRepaired"
	// The server read a tablet's row again, and found other files there.
	EventRefreshed EventKind = "Refreshed"
	// The server was asked for a refresh that its file counter showed it had covered.
	EventRefreshSkipped EventKind = "RefreshSkipped"
	// The server began a log and published its marker.
	EventLogOpened EventKind = "LogOpened"
	// The server deleted a log whose writes are all in files.
	EventLogReleased EventKind = "LogReleased"
	// The server could not log a write, or had no room for it, and answered with error.
	EventWriteRefused EventKind = "WriteRefused"
	// The server put a tablet's memtable into a file.
	EventFlushed EventKind = "Flushed"
	// The server could not flush a tablet, and keeps its memtable and logs.
	EventFlushFailed EventKind = "FlushFailed"
	// The server merged this many of a tablet's files into one. A full compaction takes all of
	// them, and drops what is deleted, expired or surplus.
	EventCompacted EventKind = "Compacted"
	// The server could not compact a tablet, and keeps its files.
	EventCompactionFailed EventKind = "CompactionFailed"
	// An iterator failed in a flush, so the server writes the memtable as it is.
	EventFlushIteratorFailed EventKind = "FlushIteratorFailed"
	// The server freed a scanner that was idle past its lease, or whose lease a hook has ended.
	EventScannerExpired EventKind = "ScannerExpired"
	// The manager recorded a new transaction, such as "create table users".
	EventTransactionStarted EventKind = "TransactionStarted"
	// The manager ran a step, and recorded that.
	EventStepDone EventKind = "StepDone"
	// A step failed. It is retried, or its transaction is undone.
	EventStepFailed EventKind = "StepFailed"
	// A transaction succeeded, or was undone because of error.
	EventTransactionEnded EventKind = "TransactionEnded"
	// A seeded schedule caused a fault, such as "silent-kill". The target says to whom, and where.
	EventFaultInjected EventKind = "FaultInjected"
)
