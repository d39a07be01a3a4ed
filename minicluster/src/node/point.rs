//! The places where a test can step in.

use serde::{Deserialize, Serialize};
use zk_emulator::OpKind;

/// A place in a protocol where a [`Trap`](crate::Trap) can be set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Breakpoint {
    /// A manager, server or user's node is about to ask for its lock.
    BeforeLock,
    /// A node's watch has told it that its lock is gone, and it is about to halt. Failing this
    /// loses the news until the node's next periodic check.
    BeforeHalt,

    /// A server has created a log file, and is about to publish its marker in ZooKeeper.
    BeforeLogMarker,
    /// A server is about to append a write to its log.
    BeforeLogAppend,
    /// A write is appended and not yet synced.
    BeforeLogSync,
    /// A write is durable, and is neither in the memtable nor acknowledged.
    AfterLogSync,

    /// A flush has set its memtable aside, and is about to write the file.
    BeforeFlushWrite,
    /// A flush has written its file, which the metadata does not yet list.
    BeforeFlushCommit,
    /// The metadata lists a flush's file, and the server still reads from the memtable.
    AfterFlushCommit,

    /// The manager is about to have a dead server's log closed.
    BeforeLogClose,
    /// The manager has closed a dead server's logs, and is about to attach them to a tablet.
    BeforeLogAttach,
    /// The manager has recorded a tablet's future location, and is about to ask for the load.
    BeforeLoadRequest,
    /// A loading server is about to replay a dead server's logs.
    BeforeReplay,
    /// A loading server has written what it replayed to a file, and is about to record that file
    /// and itself as the tablet's host.
    BeforeLoadCommit,
    /// The metadata names a server as host, which is not yet serving. Failing this has no effect.
    AfterLoadCommit,
    /// An unloading server has flushed, and is about to give the tablet up.
    BeforeUnloadCommit,

    /// A node has read a tablet's metadata row, and is about to change it.
    BeforeMetadataUpdate,

    /// The manager is about to run this step of a transaction.
    BeforeStep(Step),
    /// The step has run, and that is not yet recorded: the next manager would run it again.
    AfterStep(Step),
    /// The manager is about to undo this step of a failed transaction.
    BeforeUndo(Step),

    /// A place in a [user's own node](crate::NodeContext::breakpoint).
    Custom(&'static str),
}

/// A step of a multi-step operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Step {
    /// Create: takes the table's name.
    ReserveName,
    /// Create: writes a metadata row for each tablet.
    WriteTablets,
    /// Create: shows the table to clients. From here on the operation cannot be undone.
    PublishTable,
    /// Create: waits until every tablet has a host.
    AwaitHosted,

    /// Delete, move: turns a table's name into its id.
    FindTable,

    /// Delete: hides the table and frees its name. From here on the operation cannot be undone.
    RetireTable,
    /// Delete: removes each tablet's metadata row once it is unloaded.
    DeleteTablets,
    /// Delete: removes the table's files.
    DeleteFiles,
    /// Delete: removes the table's record.
    ForgetTable,

    /// Move: records where the tablet should go.
    RequestMove,
    /// Move: waits until it is there.
    AwaitMove,
}

/// A kind of request that can be [intercepted](crate::MiniCluster::intercept).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Call {
    /// Reads one row or cell.
    Get,
    /// Reads a batch of rows. Metadata lookups are scans of the metadata table.
    Scan,
    /// Applies mutations.
    Write,
    /// Applies a mutation if its conditions hold. Every change to the metadata table is one.
    ConditionalWrite,
    /// Flushes a tablet.
    Flush,
    /// Asks a server which tablets it serves.
    Status,
    /// The manager has a server load a tablet.
    Load,
    /// The manager has a server unload a tablet.
    Unload,
    /// A client asks the manager for a table operation.
    Admin,
    /// Any node's request to ZooKeeper.
    ZooKeeper(OpKind),
}
