//! What commands reply with.

use serde::{Deserialize, Serialize};

use crate::cluster::status::{EventRecord, Status};
use crate::schema::NodeId;

/// What came of a [`Command`](super::Command). One kind of command always gets the same kind of reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Reply {
    /// The command has taken effect.
    #[non_exhaustive]
    Done {},
    /// The node that was added, found or acted on.
    #[non_exhaustive]
    Node { node: NodeId },
    /// How many scanners were expired.
    #[non_exhaustive]
    Count { count: usize },
    /// What the data clock shows now, in milliseconds since the Unix epoch.
    #[non_exhaustive]
    Clock { now_ms: u64, is_frozen: bool },
    /// The trap that was armed, awaited, released or removed.
    Trap(TrapStatus),
    /// The traps, oldest first.
    #[non_exhaustive]
    Traps { traps: Vec<TrapStatus> },
    /// ZooKeeper's sessions.
    #[non_exhaustive]
    Sessions { sessions: Vec<SessionStatus> },
    /// The cluster's status.
    Status(Status),
    /// At most a thousand `events`, and none if the wait ran out. `next` is the cursor to go on from.
    /// `missed` counts the events after the given cursor that had already left the log.
    #[non_exhaustive]
    Events { events: Vec<EventRecord>, next: u64, missed: u64 },
}

/// A trap that a command has armed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TrapStatus {
    /// Its id.
    pub trap: u64,
    /// What it does and where, for people to read.
    pub description: String,
    /// How many passes it has taken.
    pub hits: usize,
    /// The node of the first hit: the one at the breakpoint, or the one that made the call.
    pub node: Option<NodeId>,
    /// Whether it holds nothing, and will take no more passes.
    pub is_used_up: bool,
}

/// An open session with the cluster's ZooKeeper.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SessionStatus {
    /// Its id, in hexadecimal after `0x`.
    pub session: String,
    /// The timeout that ZooKeeper granted.
    pub timeout_ms: u64,
    /// The address that its client connects from. The cluster's own nodes have none, and nor has an outside
    /// client between connections.
    pub client: Option<String>,
    /// The paths of its ephemeral nodes.
    pub ephemerals: Vec<String>,
    /// The paths that it watches.
    pub watches: Vec<String>,
}
