//! Events as plain data, for other processes.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::node::{DiskOp, Event, EventKind, LossDetection, NodeState};
use crate::schema::{Extent, LockId, NodeId, Step, TableId, TransactionId, json};

/// An [`Event`] as plain data. It has those of the optional fields that its kind has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct EventRecord {
    /// Its position in the log, from zero.
    pub index: u64,
    /// How many seconds after the cluster's start it happened.
    pub at: f64,
    /// The node.
    pub node: NodeId,
    /// The name of its [`EventKind`], such as `TabletLoaded`.
    pub kind: String,
    /// That kind's fields, for people to read.
    pub detail: String,
    /// That kind's fields, for programs. In JSON they stand beside the others.
    #[serde(flatten)]
    pub fields: EventFields,
}

/// Declares a struct of optional fields, each of which JSON leaves out when it is absent.
macro_rules! optional_fields {
    ($(#[$outer:meta])* $name:ident { $($(#[$inner:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$outer])*
        pub struct $name {
            $($(#[$inner])* #[serde(skip_serializing_if = "Option::is_none")] pub $field: Option<$type>,)*
        }
    };
}

optional_fields! {
    /// The fields of all kinds of event, under the names that [`EventKind`] gives them.
    #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
    #[cfg_attr(test, derive(schemars::JsonSchema))]
    #[non_exhaustive]
    EventFields {
        /// The tablet that the event is about.
        tablet: TabletRecord,
        /// The server that joined, was lost or was chosen.
        server: NodeId,
        /// The state that the node died in.
        state: NodeState,
        /// The path of the lock that the node took.
        lock: String,
        /// How the node learned that its lock was gone.
        detected_by: LossDetection,
        /// The name of the breakpoint, such as `after-log-sync`.
        breakpoint: String,
        /// The name of the call, such as `write`.
        call: String,
        /// The call to the filesystem.
        op: DiskOp,
        /// The path of the file or the znode.
        path: String,
        /// The hook that was used, in words.
        hook: String,
        /// Why something failed.
        error: Error,
        /// How many log records the server replayed.
        replayed: usize,
        /// How many files the compaction merged.
        files: usize,
        /// Whether those were all of the tablet's files.
        is_full: bool,
        /// The transaction that the event is about.
        transaction: TransactionId,
        /// What that transaction does, in words.
        operation: String,
        /// Its step.
        step: Step,
        /// The fault that a schedule caused, such as `silent-kill`.
        fault: String,
        /// Whom that fault struck, and where.
        target: String,
    }
}

/// The tablet that an event is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TabletRecord {
    /// Its table's id.
    pub table_id: TableId,
    /// The name that its table has now, unless it has been deleted. The metadata table's is `!metadata`.
    pub table: Option<String>,
    /// Its first row.
    #[serde(with = "json::row")]
    #[cfg_attr(test, schemars(with = "json::row::Row"))]
    pub start: Bytes,
    /// The row that it ends before. That is empty for a table's last tablet.
    #[serde(with = "json::row")]
    #[cfg_attr(test, schemars(with = "json::row::Row"))]
    pub end: Bytes,
}

impl From<Extent> for TabletRecord {
    fn from(Extent { table, rows }: Extent) -> Self {
        let (start, end) = (rows.start().clone(), rows.end().cloned().unwrap_or_default());
        Self { table_id: table, table: None, start, end }
    }
}

/// It leaves out the table's name, which an event does not hold.
impl From<&Event> for EventRecord {
    fn from(Event { index, at, node, kind }: &Event) -> Self {
        let text = format!("{kind:?}");
        let detail = text.split_once(" { ").and_then(|(_, fields)| fields.strip_suffix(" }"));
        Self {
            index: *index,
            at: at.as_secs_f64(),
            node: *node,
            kind: <&str>::from(kind).into(),
            detail: detail.unwrap_or_default().into(),
            fields: fields_of(kind.clone()),
        }
    }
}

/// No pattern here has a `..`, so a new field of an event cannot be left out.
fn fields_of(kind: EventKind) -> EventFields {
    use EventKind::*;
    macro_rules! with {
        ($($field:ident $(= $value:expr)?),*) => {{
            $($(let $field = $value;)?)*
            EventFields { $($field: Some($field.into()),)* ..EventFields::default() }
        }};
    }
    match kind {
        Started | Paused | Resumed | LockQueued | WatchEventWithheld => with!(),
        Stopped { state } => with!(state),
        LockAcquired { lock: LockId(path) } => with!(lock = &*path),
        LockLost { detected_by } => with!(detected_by),
        BreakpointHit { breakpoint } => with!(breakpoint = breakpoint.to_string()),
        RequestIntercepted { call } | ReplyIntercepted { call } => with!(call = call.to_string()),
        DiskIntercepted { op, path } => with!(op, path),
        Hooked { hook } => with!(hook),
        FaultInjected { fault, target } => with!(fault, target),
        ServerJoined { server } | ServerLost { server } => with!(server),
        LogClosed { path }
        | FileCollected { path }
        | LogCollected { path }
        | EntryRemoved { path }
        | LogOpened { path }
        | LogReleased { path } => with!(path),
        LogCloseFailed { path, error } => with!(path, error),
        TabletAssigned { tablet, server } | TabletRebalanced { tablet, server } => {
            with!(tablet, server)
        }
        TabletLoaded { tablet, replayed } => with!(tablet, replayed),
        Compacted { tablet, files, is_full } => with!(tablet, files, is_full),
        TabletUnloaded { tablet }
        | TabletRepaired { tablet }
        | Refreshed { tablet }
        | RefreshSkipped { tablet }
        | Flushed { tablet }
        | ScannerExpired { tablet } => with!(tablet),
        LoadFailed { tablet, error }
        | WriteRefused { tablet, error }
        | FlushFailed { tablet, error }
        | CompactionFailed { tablet, error }
        | FlushIteratorFailed { tablet, error } => with!(tablet, error),
        TransactionStarted { transaction, operation } => with!(transaction, operation),
        StepDone { transaction, step } => with!(transaction, step),
        StepFailed { transaction, step, error } => with!(transaction, step, error),
        TransactionEnded { transaction, error } => EventFields { error, ..with!(transaction) },
    }
}
