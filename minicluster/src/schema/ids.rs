//! Identifiers.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, error};

/// Implements `Display` from a format, and `Debug` as the same.
macro_rules! show {
    ($type:ty, |$this:ident| $($format:tt)+) => {
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $this = self;
                write!(f, $($format)+)
            }
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

/// What a node does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NodeKind {
    /// `manager-N`: assigns tablets and runs table operations.
    Manager,
    /// `tserver-N`: serves tablets.
    TabletServer,
    /// `sserver-N`: serves [eventual](crate::ReadLevel::Eventual) scans from files.
    ScanServer,
    /// `client-N`: a [`Client`](crate::Client)'s identity on the network.
    Client,
    /// `app-N`: runs a [user's code](crate::MiniCluster::spawn_node).
    App,
    /// `observer-0`: how the cluster looks at itself. No [`Trap`](crate::Trap) applies to it.
    Observer,
    /// `thrift-N`: serves HBase's Thrift interface, as a client of the other nodes.
    ThriftGateway,
}

impl NodeKind {
    const ALL: [Self; 7] = [
        Self::Manager,
        Self::TabletServer,
        Self::ScanServer,
        Self::Client,
        Self::App,
        Self::Observer,
        Self::ThriftGateway,
    ];

    fn prefix(self) -> &'static str {
        match self {
            Self::Manager => "manager",
            Self::TabletServer => "tserver",
            Self::ScanServer => "sserver",
            Self::Client => "client",
            Self::App => "app",
            Self::Observer => "observer",
            Self::ThriftGateway => "thrift",
        }
    }
}

/// A node's name, such as `tserver-0`. It stays the same across restarts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(into = "String", try_from = "String")]
pub struct NodeId {
    pub(crate) kind: NodeKind,
    pub(crate) index: u32,
}

impl NodeId {
    /// What an error says of text that is no node's name.
    pub(crate) const MALFORMED: &str = "is not a node's name";

    /// What the node does.
    pub fn kind(self) -> NodeKind {
        self.kind
    }
}

show!(NodeId, |id| "{}-{}", id.kind.prefix(), id.index);

impl FromStr for NodeId {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let id = name.split_once('-').and_then(|(prefix, index)| {
            let kind = NodeKind::ALL.into_iter().find(|kind| kind.prefix() == prefix)?;
            Some(Self { kind, index: index.parse().ok()? })
        });
        let like = r#"like "tserver-0", "sserver-0" or "manager-0""#;
        id.ok_or_else(|| error!(InvalidInput, "{name:?} {}, {like}", Self::MALFORMED))
    }
}

impl From<NodeId> for String {
    fn from(id: NodeId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for NodeId {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

/// One life of a node, such as `tserver-0.2` after one restart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Instance {
    pub(crate) node: NodeId,
    /// From one. As the target of a request, zero means whichever is running.
    pub(crate) incarnation: u32,
}

impl Instance {
    pub(crate) fn parse(name: &str) -> Option<Self> {
        let (node, incarnation) = name.split_once('.')?;
        Some(Self { node: node.parse().ok()?, incarnation: incarnation.parse().ok()? })
    }
}

show!(Instance, |id| "{}.{}", id.node, id.incarnation);

/// One holding of a [`ServiceLock`](crate::ServiceLock): the path of its ephemeral node. The path
/// never recurs, so a lock that is lost stays lost.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LockId(pub(crate) Arc<str>);

impl LockId {
    /// The path of the lock's node in ZooKeeper.
    pub fn path(&self) -> &str {
        &self.0
    }
}

show!(LockId, |id| "{}", id.0);

/// A server as the control plane knows it: alive for exactly as long as its lock is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Server {
    pub(crate) instance: Instance,
    pub(crate) lock: LockId,
}

/// Identifies a table. A table that is deleted and created again has a new id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TableId(pub(crate) u64);

impl TableId {
    /// The metadata table, which describes the tablets of all others.
    pub const METADATA: Self = Self(0);
}

show!(TableId, |id| "{}", id.0);

/// Identifies a multi-step operation. Later ones have greater ids.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TransactionId(pub(crate) u64);

show!(TransactionId, |id| "{}", id.0);
