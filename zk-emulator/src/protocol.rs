//! What clients and the server say to each other, one variant per ZooKeeper opcode.

use std::fmt;

use bytes::Bytes;

/// The most path and data bytes that one request may carry: ZooKeeper's `jute.maxbuffer`.
pub const MAX_REQUEST_BYTES: usize = 0xf_ffff;

/// Identifies a session. An emulator never gives out the same id twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionId(pub(crate) i64);

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// How long a new node lives, and whether its name gets a sequence number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CreateMode {
    /// Lives until it is deleted.
    Persistent,
    /// Lives until it is deleted or its session ends.
    Ephemeral,
    /// Persistent, with ten digits that rise with each child of the parent added to its name.
    PersistentSequential,
    /// Ephemeral, with ten digits that rise with each child of the parent added to its name.
    EphemeralSequential,
}

impl CreateMode {
    pub(crate) fn is_ephemeral(self) -> bool {
        matches!(self, Self::Ephemeral | Self::EphemeralSequential)
    }

    pub(crate) fn is_sequential(self) -> bool {
        matches!(self, Self::PersistentSequential | Self::EphemeralSequential)
    }
}

/// A node's versions and history, under ZooKeeper's own names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stat {
    /// The transaction that created the node.
    pub czxid: i64,
    /// The transaction that last set its data.
    pub mzxid: i64,
    /// The transaction that last added or removed a child.
    pub pzxid: i64,
    /// When it was created, in milliseconds since the Unix epoch.
    pub ctime: i64,
    /// When its data was last set, in milliseconds since the Unix epoch.
    pub mtime: i64,
    /// How often its data has been set.
    pub version: i32,
    /// How often a child has been added or removed.
    pub cversion: i32,
    /// The session that owns it, if it is ephemeral.
    pub ephemeral_owner: Option<SessionId>,
    /// The size of its data.
    pub data_length: usize,
    /// How many children it has.
    pub num_children: usize,
}

/// One operation of a [`multi`](crate::Client::multi).
#[derive(Clone, Debug)]
pub struct Op {
    pub(crate) path: String,
    pub(crate) action: Action,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Create { data: Bytes, mode: CreateMode },
    Delete { version: Option<i32> },
    SetData { data: Bytes, version: Option<i32> },
    Check { version: Option<i32> },
}

impl Op {
    /// Creates a node.
    pub fn create(path: &str, data: impl AsRef<[u8]>, mode: CreateMode) -> Self {
        let data = Bytes::copy_from_slice(data.as_ref());
        Self { path: path.into(), action: Action::Create { data, mode } }
    }

    /// Deletes a node that has no children and, if one is given, this version.
    pub fn delete(path: &str, version: Option<i32>) -> Self {
        Self { path: path.into(), action: Action::Delete { version } }
    }

    /// Replaces the data of a node that has, if one is given, this version.
    pub fn set_data(path: &str, data: impl AsRef<[u8]>, version: Option<i32>) -> Self {
        let data = Bytes::copy_from_slice(data.as_ref());
        Self { path: path.into(), action: Action::SetData { data, version } }
    }

    /// Requires that a node exists with, if one is given, this version.
    pub fn check(path: &str, version: Option<i32>) -> Self {
        Self { path: path.into(), action: Action::Check { version } }
    }

    fn size(&self) -> usize {
        match &self.action {
            Action::Create { data, .. } | Action::SetData { data, .. } => {
                self.path.len() + data.len()
            }
            Action::Delete { .. } | Action::Check { .. } => self.path.len(),
        }
    }
}

/// What one [`Op`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OpResult {
    /// A node was created at this path, which includes any sequence number.
    Created(String, Stat),
    /// The node was deleted.
    Deleted,
    /// The node's data was replaced.
    DataSet(Stat),
    /// The check held.
    Checked,
}

/// The kinds of request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OpKind {
    /// Creates a node.
    Create,
    /// Deletes a node.
    Delete,
    /// Replaces a node's data.
    SetData,
    /// Checks a node's version.
    Check,
    /// Applies several operations, or none.
    Multi,
    /// Reads a node's stat.
    Exists,
    /// Reads a node's data.
    GetData,
    /// Lists a node's children.
    GetChildren,
    /// Keeps the session alive.
    Ping,
    /// Ends the session.
    Close,
}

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

impl EventKind {
    pub(crate) fn triggers(self) -> &'static [WatchKind] {
        match self {
            Self::Created | Self::DataChanged => &[WatchKind::Data],
            Self::Deleted => &[WatchKind::Data, WatchKind::Children],
            Self::ChildrenChanged => &[WatchKind::Children],
        }
    }
}

#[derive(Debug)]
pub(crate) enum Request {
    Write(Op),
    Multi(Vec<Op>),
    Exists { path: String, watch: bool },
    GetData { path: String, watch: bool },
    GetChildren { path: String, watch: bool },
    Ping,
    Close,
}

impl Request {
    pub(crate) fn kind(&self) -> OpKind {
        match self {
            Self::Write(op) => match op.action {
                Action::Create { .. } => OpKind::Create,
                Action::Delete { .. } => OpKind::Delete,
                Action::SetData { .. } => OpKind::SetData,
                Action::Check { .. } => OpKind::Check,
            },
            Self::Multi(_) => OpKind::Multi,
            Self::Exists { .. } => OpKind::Exists,
            Self::GetData { .. } => OpKind::GetData,
            Self::GetChildren { .. } => OpKind::GetChildren,
            Self::Ping => OpKind::Ping,
            Self::Close => OpKind::Close,
        }
    }

    fn ops(&self) -> &[Op] {
        match self {
            Self::Write(op) => std::slice::from_ref(op),
            Self::Multi(ops) => ops,
            _ => &[],
        }
    }

    pub(crate) fn paths(&self) -> Vec<&str> {
        match self {
            Self::Exists { path, .. }
            | Self::GetData { path, .. }
            | Self::GetChildren { path, .. } => vec![path],
            _ => self.ops().iter().map(|op| op.path.as_str()).collect(),
        }
    }

    pub(crate) fn written_bytes(&self) -> usize {
        self.ops().iter().map(Op::size).sum()
    }

    /// The watch that this request sets if it succeeds.
    pub(crate) fn watch(&self) -> Option<(WatchKind, &str)> {
        match self {
            Self::Exists { path, watch: true } | Self::GetData { path, watch: true } => {
                Some((WatchKind::Data, path))
            }
            Self::GetChildren { path, watch: true } => Some((WatchKind::Children, path)),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) enum Response {
    Written(OpResult),
    Multi(Vec<OpResult>),
    Stat(Option<Stat>),
    Data(Bytes, Stat),
    Children(Vec<String>),
    Done,
}
