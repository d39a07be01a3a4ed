//! Requests and their responses.

use bytes::Bytes;

use super::acl::Acl;
use super::{KnownWatches, WatchKind, WatchMode};
use crate::{Op, OpResult, Result, Stat};

/// The kinds of request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum OpKind {
    /// Creates a node, of any mode.
    Create,
    /// Deletes a node.
    Delete,
    /// Replaces a node's data.
    SetData,
    /// Replaces a node's access control list.
    SetAcl,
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
    /// Reads a node's access control list.
    GetAcl,
    /// Counts a node's descendants.
    GetAllChildrenNumber,
    /// Lists the session's ephemeral nodes.
    GetEphemerals,
    /// Makes several reads at once.
    MultiRead,
    /// Waits for the server to catch up with its leader, which a standalone server is.
    Sync,
    /// Sets a persistent or recursive watch.
    AddWatch,
    /// Asks whether a path is watched.
    CheckWatches,
    /// Removes watches.
    RemoveWatches,
    /// Restores watches on a new connection.
    SetWatches,
    /// Adds an identity to the connection.
    Auth,
    /// Lists the connection's identities.
    WhoAmI,
    /// Keeps the session alive.
    Ping,
    /// Ends the session.
    Close,
}

/// What to read of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Read {
    Stat,
    Data,
    Children,
    ChildrenAndStat,
    Acl,
    Descendants,
}

#[derive(Debug)]
pub(crate) enum Request {
    Write(Op),
    Multi(Vec<Op>),
    Read { what: Read, path: String, watch: bool },
    MultiRead(Vec<(Read, String)>),
    GetEphemerals { prefix: String },
    Sync { path: String },
    AddWatch { path: String, mode: WatchMode },
    CheckWatches { path: String, kinds: &'static [WatchKind] },
    RemoveWatches { path: String, kinds: &'static [WatchKind] },
    SetWatches(Box<KnownWatches>),
    Auth { scheme: String, credentials: Option<Bytes> },
    WhoAmI,
    Ping,
    Close,
}

impl Request {
    pub(crate) fn kind(&self) -> OpKind {
        match self {
            Self::Write(op) => op.kind(),
            Self::Multi(_) => OpKind::Multi,
            Self::Read { what, .. } => match what {
                Read::Stat => OpKind::Exists,
                Read::Data => OpKind::GetData,
                Read::Children | Read::ChildrenAndStat => OpKind::GetChildren,
                Read::Acl => OpKind::GetAcl,
                Read::Descendants => OpKind::GetAllChildrenNumber,
            },
            Self::MultiRead(_) => OpKind::MultiRead,
            Self::GetEphemerals { .. } => OpKind::GetEphemerals,
            Self::Sync { .. } => OpKind::Sync,
            Self::AddWatch { .. } => OpKind::AddWatch,
            Self::CheckWatches { .. } => OpKind::CheckWatches,
            Self::RemoveWatches { .. } => OpKind::RemoveWatches,
            Self::SetWatches(_) => OpKind::SetWatches,
            Self::Auth { .. } => OpKind::Auth,
            Self::WhoAmI => OpKind::WhoAmI,
            Self::Ping => OpKind::Ping,
            Self::Close => OpKind::Close,
        }
    }

    pub(crate) fn ops(&self) -> &[Op] {
        match self {
            Self::Write(op) => std::slice::from_ref(op),
            Self::Multi(ops) => ops,
            _ => &[],
        }
    }

    pub(crate) fn paths(&self) -> Vec<&str> {
        match self {
            Self::Read { path, .. }
            | Self::GetEphemerals { prefix: path }
            | Self::Sync { path }
            | Self::AddWatch { path, .. }
            | Self::CheckWatches { path, .. }
            | Self::RemoveWatches { path, .. } => vec![path],
            Self::MultiRead(reads) => reads.iter().map(|(_, path)| path.as_str()).collect(),
            _ => self.ops().iter().map(|op| op.path.as_str()).collect(),
        }
    }

    /// The one-shot watch that this request sets if it succeeds.
    pub(crate) fn watch(&self) -> Option<(WatchKind, &str)> {
        match self {
            Self::Read { what: Read::Stat | Read::Data, path, watch: true } => {
                Some((WatchKind::Data, path))
            }
            Self::Read { path, watch: true, .. } => Some((WatchKind::Children, path)),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) enum Response {
    Written(OpResult),
    Multi(Vec<OpResult>),
    Stat(Option<Stat>),
    Data(Option<Bytes>, Stat),
    Names(Vec<String>, Option<Stat>),
    Acl(Acl, Stat),
    Count(usize),
    MultiRead(Vec<Result<Response>>),
    Path(String),
    Identities(Vec<(&'static str, String)>),
    Done,
}
