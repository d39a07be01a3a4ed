package minicluster

import (
	"regexp"
	"strings"
)

// A Breakpoint is a step of a protocol, at which a trap can take a node.
type Breakpoint string

// The values of [Breakpoint].
const (
	// A manager, server or user's node has created its entry in ZooKeeper, and is about to ask for
	// the lock beneath it.
	BeforeLock Breakpoint = "before-lock"
	// The manager has found a server's entry old and without a lock, and is about to delete it.
	BeforeEntryDelete Breakpoint = "before-entry-delete"
	// A node's watch has told it that its lock is gone, and it is about to halt. Failing this loses
	// the news until the node's next periodic check.
	BeforeHalt Breakpoint = "before-halt"
	// A server has created a log file, and is about to publish its marker in ZooKeeper.
	BeforeLogMarker Breakpoint = "before-log-marker"
	// A server is about to append a write to its log.
	BeforeLogAppend Breakpoint = "before-log-append"
	// A write is appended and not yet synced.
	BeforeLogSync Breakpoint = "before-log-sync"
	// A write is durable, and is neither in the memtable nor acknowledged.
	AfterLogSync Breakpoint = "after-log-sync"
	// A flush has set its memtable aside, and is about to write the file.
	BeforeFlushWrite Breakpoint = "before-flush-write"
	// A flush has written its file, which the metadata does not yet list.
	BeforeFlushCommit Breakpoint = "before-flush-commit"
	// The metadata lists a flush's file, and the server still reads from the memtable.
	AfterFlushCommit Breakpoint = "after-flush-commit"
	// A compaction has chosen its files, and is about to merge them.
	BeforeCompactionWrite Breakpoint = "before-compaction-write"
	// A compaction has written its file, which the metadata does not yet list.
	BeforeCompactionCommit Breakpoint = "before-compaction-commit"
	// The metadata lists a compaction's file, and the server still reads from the old ones.
	AfterCompactionCommit Breakpoint = "after-compaction-commit"
	// A refresh has read a tablet's row, and is about to show its files to readers.
	BeforeRefreshInstall Breakpoint = "before-refresh-install"
	// A scan has taken its view of a tablet, and is about to read a batch from it.
	BeforeScanRead Breakpoint = "before-scan-read"
	// A scan server has read a tablet's row, and is about to pin its files.
	BeforePin Breakpoint = "before-pin"
	// The manager has found files or logs that nothing needs, and is about to delete them.
	BeforeCollect Breakpoint = "before-collect"
	// The manager is about to have a dead server's log closed.
	BeforeLogClose Breakpoint = "before-log-close"
	// The manager has closed a dead server's logs, and is about to attach them to a tablet.
	BeforeLogAttach Breakpoint = "before-log-attach"
	// The manager has recorded a tablet's future location, and is about to ask for the load.
	BeforeLoadRequest Breakpoint = "before-load-request"
	// A loading server is about to replay a dead server's logs.
	BeforeReplay Breakpoint = "before-replay"
	// A loading server has written what it replayed to a file, and is about to record that file and
	// itself as the tablet's host.
	BeforeLoadCommit Breakpoint = "before-load-commit"
	// The metadata names a server as host, which is not yet serving. Failing this has no effect.
	AfterLoadCommit Breakpoint = "after-load-commit"
	// An unloading server has flushed, and is about to give the tablet up.
	BeforeUnloadCommit Breakpoint = "before-unload-commit"
	// A node has read a tablet's metadata row, and is about to change it.
	BeforeMetadataUpdate Breakpoint = "before-metadata-update"
)

// BeforeStep is when the manager is about to run this step of a table operation.
func BeforeStep(step Step) Breakpoint { return step.breakpoint("before-step") }

// AfterStep is when the manager has run this step, and has not yet recorded that.
func AfterStep(step Step) Breakpoint { return step.breakpoint("after-step") }

// BeforeUndo is when the manager is about to undo this step.
func BeforeUndo(step Step) Breakpoint { return step.breakpoint("before-undo") }

var wordStart = regexp.MustCompile(`\B[A-Z]`)

func (s Step) breakpoint(when string) Breakpoint {
	return Breakpoint(when + ":" + strings.ToLower(wordStart.ReplaceAllString(string(s), "-$0")))
}

// A Step is one of a table operation, which the manager runs as a transaction.
type Step string

// The values of [Step].
const (
	// Turns a table's name into its id.
	StepFindTable Step = "FindTable"
	// Marks tablets as the transaction's, which takes them off their servers.
	StepReserveTablets Step = "ReserveTablets"
	// Waits until tablets have no server, and no logs to replay.
	StepAwaitUnloaded Step = "AwaitUnloaded"
	// Gives reserved tablets back.
	StepReleaseTablets Step = "ReleaseTablets"
	// Waits until tablets have hosts.
	StepAwaitHosted Step = "AwaitHosted"
	// Has the hosts of tablets read their files and settings again.
	StepRefreshTablets Step = "RefreshTablets"
	// Create, clone: takes the table's name.
	StepReserveName Step = "ReserveName"
	// Create, clone: writes a metadata row for each tablet.
	StepWriteTablets Step = "WriteTablets"
	// Create, clone: shows the table to clients. Commits.
	StepPublishTable Step = "PublishTable"
	// Delete: hides the table and frees its name. Commits.
	StepRetireTable Step = "RetireTable"
	// Delete: removes each tablet's metadata row once it is unloaded.
	StepDeleteTablets Step = "DeleteTablets"
	// Delete: removes the table's files, unless a snapshot may share them.
	StepDeleteFiles Step = "DeleteFiles"
	// Delete: removes the table's record.
	StepForgetTable Step = "ForgetTable"
	// Rename, disable, enable, alter: changes the table's record. Commits.
	StepUpdateTable Step = "UpdateTable"
	// Split: adds rows for the lower daughters, then shrinks the parent's to the last. Commits.
	StepSplitTablets Step = "SplitTablets"
	// Merge: widens the last tablet's row, then removes the others. Commits.
	StepMergeTablets Step = "MergeTablets"
	// Delete rows, truncate: cuts the rows out of what tablets read from their files. Commits.
	StepDeleteRows Step = "DeleteRows"
	// Import: reads each file through.
	StepCheckFiles Step = "CheckFiles"
	// Import: finds a timestamp that is newer than any that the tablets have assigned.
	StepChooseTime Step = "ChooseTime"
	// Import: merges the files into one in the table's directory.
	StepCopyFiles Step = "CopyFiles"
	// Import: adds that file and a load marker to each tablet's row. Commits.
	StepLoadFiles Step = "LoadFiles"
	// Import: takes the load markers away.
	StepRemoveMarkers Step = "RemoveMarkers"
	// Move, balance: records where tablets should go. Commits.
	StepRequestMove Step = "RequestMove"
	// Move, balance: waits until they are there.
	StepAwaitMove Step = "AwaitMove"
	// Stop: turns a server's name into its present incarnation.
	StepFindServer Step = "FindServer"
	// Stop: moves the server's tablets to others. Commits.
	StepDrainServer Step = "DrainServer"
	// Stop: has the server exit.
	StepStopServer Step = "StopServer"
	// Clone, restore, delete a snapshot: reads the snapshot's record.
	StepFindSnapshot Step = "FindSnapshot"
	// Snapshot: notes in the table's record that its files have to outlive it.
	StepShareFiles Step = "ShareFiles"
	// Snapshot: has each tablet flushed.
	StepFlushTablets Step = "FlushTablets"
	// Snapshot: writes the list of the tablets and their files.
	StepWriteManifest Step = "WriteManifest"
	// Snapshot: creates the snapshot's record. Commits.
	StepPublishSnapshot Step = "PublishSnapshot"
	// Restore: gives each tablet the files that it had in the snapshot.
	StepRestoreFiles Step = "RestoreFiles"
	// Delete a snapshot: removes its record. Commits.
	StepRemoveSnapshot Step = "RemoveSnapshot"
)
