//! A transaction's record in ZooKeeper.

use std::fmt;

use minicluster_storage::RowRange;
use serde::{Deserialize, Serialize};

use super::record::Text;
use super::{
    FileRef, NodeId, Server, SnapshotRecord, Step, TableId, TableSettings, TransactionId, record,
};
use crate::error::{Error, error};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Transaction {
    pub(crate) id: TransactionId,
    /// Names the record. The client repeats it in every attempt.
    pub(crate) token: u64,
    /// Until when the client may repeat its request, and so the record has to stay.
    pub(crate) retry_until: u64,
    pub(crate) target: Target,
    /// At first the transaction's own id, which is what a new table gets; then the target's. A clone goes back to
    /// the first once it has listed the target's files.
    pub(crate) table: TableId,
    /// The operation is about the tablets that hold any of these. A record has room for one range.
    #[serde(with = "record::rows")]
    pub(crate) rows: RowRange,
    pub(crate) operation: Operation,
    pub(crate) phase: Phase,
    pub(crate) notes: Notes,
}

/// What the client named.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Target {
    Name(String),
    Id(TableId),
    Server(NodeId),
    Cluster,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Operation {
    CreateTable {
        name: String,
        settings: TableSettings,
        splits: Staged,
    },
    /// The new table has these settings, with the conventions of the old one.
    CloneTable {
        name: String,
        settings: TableSettings,
    },
    DeleteTable,
    RenameTable {
        to: String,
    },
    DisableTable,
    EnableTable,
    AlterTable {
        settings: TableSettings,
    },
    Split {
        splits: Staged,
    },
    Merge,
    DeleteRows,
    Import {
        files: Staged,
        stamps_time: bool,
        /// A front end has written the files. Their tombstones and write sequences are kept.
        #[serde(default, skip_serializing_if = "record::is_default")]
        is_verbatim: bool,
    },
    MoveTablet {
        to: NodeId,
    },
    Balance,
    StopServer,
    TakeSnapshot {
        snapshot: String,
        flushes: bool,
        description: Option<Text>,
    },
    CloneSnapshot {
        snapshot: String,
    },
    RestoreSnapshot {
        snapshot: String,
    },
    DeleteSnapshot {
        snapshot: String,
    },
}

/// The file that holds a list of split points or paths, unless there are none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Staged(pub(crate) Option<String>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Phase {
    Doing(Step),
    Undoing(Step, Error),
    Ended(Option<Error>),
}

/// What steps leave for later ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Notes {
    /// Set in one multi with a change that must not be made twice, until the step is recorded as done.
    #[serde(rename = "has_updated_table")]
    pub(crate) is_applied: bool,
    /// The timestamp that an import gives its cells.
    pub(crate) time: Option<u64>,
    /// An import's copy of its input.
    pub(crate) file: Option<FileRef>,
    /// The server to stop.
    pub(crate) server: Option<Server>,
    /// The snapshot that is being taken or used.
    pub(crate) snapshot: Option<SnapshotRecord>,
}

impl Transaction {
    pub(crate) fn has_ended(&self) -> bool {
        matches!(self.phase, Phase::Ended(_))
    }

    pub(crate) fn table_is_gone(&self) -> Error {
        error!(TableNotFound, "the table {} has been deleted", self.target)
    }
}

impl Operation {
    pub(crate) fn staged(&self) -> Option<&str> {
        match self {
            Self::CreateTable { splits: staged, .. }
            | Self::Split { splits: staged }
            | Self::Import { files: staged, .. } => staged.0.as_deref(),
            _ => None,
        }
    }

    /// What the operation does to its target.
    pub(crate) fn verb(&self) -> &'static str {
        match self {
            Self::CreateTable { .. } => "create table",
            Self::CloneTable { .. } => "clone table",
            Self::DeleteTable => "delete table",
            Self::RenameTable { .. } => "rename table",
            Self::DisableTable => "disable table",
            Self::EnableTable => "enable table",
            Self::AlterTable { .. } => "alter table",
            Self::Split { .. } => "split",
            Self::Merge => "merge tablets of",
            Self::DeleteRows => "delete rows of",
            Self::Import { .. } => "import into",
            Self::MoveTablet { .. } => "move a tablet of",
            Self::Balance => "balance",
            Self::StopServer => "stop",
            Self::TakeSnapshot { .. } => "take a snapshot of",
            Self::CloneSnapshot { .. } => "clone a snapshot as",
            Self::RestoreSnapshot { .. } => "restore",
            Self::DeleteSnapshot { .. } => "delete a snapshot in",
        }
    }
}

impl fmt::Display for Transaction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.operation.verb(), self.target)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Id(TableId::METADATA) => f.write_str("metadata"),
            Self::Id(id) => write!(f, "#{id}"),
            Self::Server(id) => write!(f, "{id}"),
            Self::Cluster => f.write_str("the cluster"),
        }
    }
}
