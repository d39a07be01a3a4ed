//! The places where a test can step in.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{EnumDiscriminants, EnumIter, IntoEnumIterator, IntoStaticStr, VariantArray};
use zk_emulator::OpKind;

use crate::schema::{NodeKind, Step};

/// A place in a protocol where a [`Trap`](crate::Trap) can be set.
///
/// It displays as the name that commands know it by, such as `after-log-sync`, `before-step:publish-table`
/// or `custom:claimed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumDiscriminants, EnumIter)]
#[strum_discriminants(vis(), derive(IntoStaticStr), strum(serialize_all = "kebab-case"))]
#[non_exhaustive]
pub enum Breakpoint {
    /// A manager, server or user's node has created its entry in ZooKeeper, and is about to ask for
    /// the lock beneath it.
    BeforeLock,
    /// The manager has found a server's entry old and without a lock, and is about to delete it.
    BeforeEntryDelete,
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

    /// A compaction has chosen its files, and is about to merge them.
    BeforeCompactionWrite,
    /// A compaction has written its file, which the metadata does not yet list.
    BeforeCompactionCommit,
    /// The metadata lists a compaction's file, and the server still reads from the old ones.
    AfterCompactionCommit,
    /// A refresh has read a tablet's row, and is about to show its files to readers.
    BeforeRefreshInstall,
    /// A scan has taken its view of a tablet, and is about to read a batch from it.
    BeforeScanRead,
    /// A scan server has read a tablet's row, and is about to pin its files.
    BeforePin,
    /// The manager has found files or logs that nothing needs, and is about to delete them.
    BeforeCollect,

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
    #[strum(disabled)]
    BeforeStep(Step),
    /// The step has run, and that is not yet recorded: the next manager would run it again.
    #[strum(disabled)]
    AfterStep(Step),
    /// The manager is about to undo this step of a failed transaction.
    #[strum(disabled)]
    BeforeUndo(Step),

    /// A place in a [user's own node](crate::NodeContext::breakpoint).
    #[strum(disabled)]
    Custom(&'static str),
}

impl Breakpoint {
    /// Every breakpoint of the cluster's own protocols.
    pub fn all() -> impl Iterator<Item = Self> {
        let steps = || Step::VARIANTS.iter().copied();
        Self::iter()
            .chain(steps().map(Self::BeforeStep))
            .chain(steps().map(Self::AfterStep))
            .chain(steps().filter(|step| step.can_be_undone()).map(Self::BeforeUndo))
    }
}

impl fmt::Display for Breakpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name: &str = BreakpointDiscriminants::from(self).into();
        match *self {
            Self::BeforeStep(step) | Self::AfterStep(step) | Self::BeforeUndo(step) => {
                write!(f, "{name}:{}", <&str>::from(step))
            }
            Self::Custom(custom) => write!(f, "{name}:{custom}"),
            _ => f.write_str(name),
        }
    }
}

/// A kind of request that can be [intercepted](crate::MiniCluster::intercept).
///
/// It displays as the name that commands know it by, such as `conditional-write` or `zookeeper:multi`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumDiscriminants, EnumIter)]
#[strum_discriminants(vis(), derive(IntoStaticStr), strum(serialize_all = "kebab-case"))]
#[non_exhaustive]
pub enum Call {
    /// Reads one row or cell.
    Get,
    /// Opens a scanner, and reads its first batch. Metadata lookups are scans of the metadata table.
    Scan,
    /// Reads a scanner's next batch.
    NextBatch,
    /// Renews a scanner's lease.
    RenewScanner,
    /// Closes a scanner that is not exhausted.
    CloseScanner,
    /// Applies mutations.
    Write,
    /// Applies a mutation if its conditions hold. Every change to the metadata table is one.
    ConditionalWrite,
    /// Increments a column, or appends to it.
    Update,
    /// Flushes a tablet.
    Flush,
    /// Compacts a tablet.
    Compact,
    /// The manager has a server read a tablet's files and settings again.
    Refresh,
    /// Asks a server which tablets it serves.
    Status,
    /// [`Client::ping`](crate::Client::ping).
    Ping,
    /// The manager asks a server which files it is reading or writing.
    Pins,
    /// The manager has a server load a tablet.
    Load,
    /// The manager has a server unload a tablet.
    Unload,
    /// The manager has a server without tablets exit.
    Stop,
    /// A hook sets a server at odds with the metadata. No trap takes it.
    #[doc(hidden)]
    #[strum(disabled)]
    Misplace,
    /// A client asks the manager for a table operation, or a server for a split.
    Admin,
    /// A server tells the manager that there are files to collect.
    Collect,
    /// Any node's request to ZooKeeper.
    #[strum(disabled)]
    ZooKeeper(OpKind),
}

impl Call {
    /// The kinds of node that make it.
    pub(crate) fn callers(self) -> &'static [NodeKind] {
        use Call::*;
        use NodeKind::{App, Client, Manager, ScanServer, TabletServer, ThriftGateway};
        match self {
            Refresh | Status | Pins | Load | Unload | Stop => &[Manager],
            Collect => &[TabletServer],
            Update | Ping => &[Client, App],
            Get | Write => &[Client, App, ThriftGateway],
            // A front end makes these on a manager, for its table operations.
            NextBatch | RenewScanner | CloseScanner | Flush => &[Manager, Client, App],
            Compact => &[Manager, Client, App, ThriftGateway],
            ConditionalWrite => &[Manager, TabletServer, Client, App],
            Admin => &[Manager, TabletServer, Client, App, ThriftGateway],
            Scan => &[Manager, TabletServer, ScanServer, Client, App, ThriftGateway],
            _ => &[Manager, TabletServer, ScanServer, Client, App],
        }
    }

    /// Every kind of request that a node or a client makes.
    pub fn all() -> impl Iterator<Item = Self> {
        let to_zookeeper = OpKind::VARIANTS.iter().filter(|op| is_made_in_process(**op));
        Self::iter().chain(to_zookeeper.copied().map(Self::ZooKeeper))
    }
}

/// Whether the emulator's own client, which all nodes use, makes this request.
fn is_made_in_process(op: OpKind) -> bool {
    use OpKind::*;
    matches!(op, Create | Delete | SetData | Multi | Exists | GetData | GetChildren | Ping | Close)
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ZooKeeper(op) => write!(f, "zookeeper:{}", <&str>::from(op)),
            _ => f.write_str(CallDiscriminants::from(self).into()),
        }
    }
}

/// A kind of call to the filesystem, for a [fault](crate::MiniCluster::disk).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum DiskOp {
    /// Creates a file.
    Create,
    /// Appends to a file.
    Append,
    /// Syncs or closes a file.
    Sync,
    /// Opens a file for reading.
    Open,
    /// Reads from a file.
    Read,
    /// Lists a directory.
    List,
    /// Renames a file.
    Rename,
    /// Deletes a file.
    Delete,
    /// Recovers or acquires a lease.
    Lease,
}

impl Breakpoint {
    /// The kinds of node that pass it.
    pub(crate) fn passed_by(self) -> &'static [NodeKind] {
        use Breakpoint::*;
        use NodeKind::{App, Manager, ScanServer, TabletServer};
        match self {
            BeforeLock | BeforeHalt => &[Manager, TabletServer, ScanServer, App],
            BeforeEntryDelete | BeforeCollect | BeforeLogClose | BeforeLogAttach
            | BeforeLoadRequest | BeforeStep(_) | AfterStep(_) | BeforeUndo(_) => &[Manager],
            BeforeMetadataUpdate => &[Manager, TabletServer],
            BeforeScanRead => &[TabletServer, ScanServer],
            BeforePin => &[ScanServer],
            Custom(_) => &[App],
            _ => &[TabletServer],
        }
    }

    /// Whether the node that passes it is writing to certain rows.
    pub(crate) fn has_rows(self) -> bool {
        matches!(self, Self::BeforeLogAppend | Self::BeforeLogSync | Self::AfterLogSync)
    }

    /// Whether the node that passes it is at work on one table, and knows which.
    pub(crate) fn has_table(self) -> bool {
        use Breakpoint::*;
        match self {
            BeforeLock
            | BeforeEntryDelete
            | BeforeHalt
            | BeforeLogMarker
            | BeforeCollect
            | BeforeLogClose
            | BeforeStep(Step::FindTable)
            | Custom(_) => false,
            BeforeStep(step) | AfterStep(step) | BeforeUndo(step) => {
                !matches!(step, Step::FindServer | Step::DrainServer | Step::StopServer)
            }
            _ => true,
        }
    }
}
