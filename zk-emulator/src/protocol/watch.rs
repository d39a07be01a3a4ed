//! Kinds of watch, and the events that they report.

/// What happened to a watched node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// It was created.
    Created,
    /// It was deleted.
    Deleted,
    /// Its data was set.
    DataChanged,
    /// A child was added or removed.
    ChildrenChanged,
}

/// The change that ended a [`Watch`](crate::Watch).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WatchEvent {
    /// What happened.
    pub kind: EventKind,
    /// The node that it happened to.
    pub path: String,
}

/// What a watch is set on: a node's existence and data, or its list of children.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum WatchKind {
    Data,
    Children,
}

impl WatchKind {
    pub(crate) const BOTH: &[Self] = &[Self::Data, Self::Children];
}

/// How long a watch lasts and how far it reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WatchMode {
    Once,
    Persistent,
    /// Persistent, and covers all descendants. It reports no changes to lists of children.
    Recursive,
}

/// The watches that a client had on its last connection, and the last transaction that it saw.
#[derive(Debug, Default)]
pub(crate) struct KnownWatches {
    pub(crate) zxid: i64,
    pub(crate) data: Vec<String>,
    pub(crate) absent: Vec<String>,
    pub(crate) children: Vec<String>,
    pub(crate) persistent: Vec<String>,
    pub(crate) recursive: Vec<String>,
}

impl EventKind {
    pub(crate) fn triggers(self) -> &'static [WatchKind] {
        match self {
            Self::Created | Self::DataChanged => &[WatchKind::Data],
            Self::Deleted => WatchKind::BOTH,
            Self::ChildrenChanged => &[WatchKind::Children],
        }
    }
}
