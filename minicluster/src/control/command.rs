//! Every command, as a value. The comments here are also the text of the OpenAPI description.

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{EventQuery, TrapSpec};
use crate::schema::{NodeId, NodeKind, json};

/// Something to do to a cluster, or to find out about it.
///
/// In JSON a command goes by its name in kebab case. A duration is in milliseconds, and the name of its field
/// ends in `_ms`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::VariantNames)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Command {
    /// Ends a node, like SIGKILL: it flushes and releases nothing. Its session expires at once.
    Kill { node: NodeId },
    /// Ends a node, and leaves its session to time out.
    KillSilently { node: NodeId },
    /// Kills a node, and cuts the files that it was writing back to what it had synced. With `tear`,
    /// half of the rest stays.
    LosePower {
        node: NodeId,
        #[serde(default)]
        tear: bool,
    },
    /// Freezes a node, like SIGSTOP. Its session expires if the pause outlasts the session timeout.
    Pause { node: NodeId },
    /// Lets a paused node go on.
    Resume { node: NodeId },
    /// Kills a node if it is alive, starts it again with empty memory, and waits until it has asked for
    /// its lock.
    Restart { node: NodeId },
    /// Has a node keep running when it loses its lock.
    SuppressHalt { node: NodeId },
    /// Undoes `suppress-halt`. A node that has lost its lock halts.
    AllowHalt { node: NodeId },
    /// Deletes a node's lock, so that the others take it for dead.
    DeleteLock { node: NodeId },
    /// Suppresses a node's halt, and then deletes its lock.
    MakeZombie { node: NodeId },
    /// Expires a node's ZooKeeper session, and with it its lock and its watches.
    ExpireSession { node: NodeId },
    /// Arms a trap that keeps ZooKeeper's watch events from a node, until the trap is removed.
    WithholdWatchEvents { node: NodeId },
    /// Has the server of `row` drop its tablet, while the metadata still names it as the host. Replies with
    /// that server.
    ForgetTablet {
        table: String,
        #[serde(with = "json::row")]
        #[cfg_attr(test, schemars(with = "json::row::Row"))]
        row: Bytes,
    },
    /// Has the server of `row` give its tablet up in the metadata, and go on serving stale reads of it.
    /// Replies with that server.
    DisownTablet {
        table: String,
        #[serde(with = "json::row")]
        #[cfg_attr(test, schemars(with = "json::row::Row"))]
        row: Bytes,
    },
    /// Starts a `manager`, a `tablet_server`, or a `scan_server` in `group`, and replies with its name.
    AddNode { kind: NodeKind, group: Option<String> },

    /// Loses every message between `a` and `b`. Each is a node, a client, `zookeeper` or `everyone`.
    Partition { a: String, b: String },
    /// Loses the messages in one direction.
    PartitionOneWay { from: String, to: String },
    /// Has every message between `a` and `b` take this long.
    Delay {
        a: String,
        b: String,
        #[serde(rename = "delay_ms", with = "json::millis")]
        #[cfg_attr(test, schemars(with = "u64"))]
        delay: Duration,
    },
    /// Ends the partitions and delays between `a` and `b`.
    Heal { a: String, b: String },
    /// Ends every fault, removes every trap, stops a nemesis, restarts dead managers, servers and Thrift
    /// gateways, and settles. It leaves the data clock as it is.
    HealAll,

    /// Arms a trap, and replies with its id. A trap that could never fire is refused.
    ArmTrap(TrapSpec),
    /// Waits until a trap has taken this many `hits`, one by default. With zero it replies at once. The
    /// timeout defaults to the operation timeout.
    AwaitTrap {
        trap: u64,
        hits: Option<usize>,
        #[serde(rename = "timeout_ms", with = "json::optional_millis", default)]
        #[cfg_attr(test, schemars(with = "Option<u64>"))]
        timeout: Option<Duration>,
    },
    /// Lets go of what a trap holds now. If the trap has passes left to take, it stays armed.
    ReleaseTrap { trap: u64 },
    /// Disarms a trap, lets go of what it holds, and forgets it.
    RemoveTrap { trap: u64 },
    /// Lists the traps that commands have armed, and that have been neither removed nor healed.
    ListTraps,

    /// Has ZooKeeper stop answering. Connections stay open, and no session ages.
    PauseZookeeper,
    /// Ends ZooKeeper's pause.
    ResumeZookeeper,
    /// Lists ZooKeeper's open sessions, oldest first.
    ListZookeeperSessions,
    /// Expires a session now. Its id is in decimal, or in hexadecimal after `0x`.
    ExpireZookeeperSession { session: String },
    /// Closes the connection of an outside client's session, and leaves the session open.
    DisconnectZookeeperSession { session: String },
    /// Has ZooKeeper apply the next request that matches, and close its connection in place of the reply.
    /// An `op` is a name such as `create` or `get-data`. Without a `session`, the cluster's own nodes
    /// match too.
    LoseZookeeperReply { op: Option<String>, path_prefix: Option<String>, session: Option<String> },

    /// Stops the data clock, which gives timestamps and ends times to live.
    FreezeClock,
    /// Lets the data clock go on from where it stands.
    RunClock,
    /// Moves the data clock forwards, whether it runs or not.
    AdvanceClock {
        #[serde(rename = "by_ms", with = "json::millis")]
        #[cfg_attr(test, schemars(with = "u64"))]
        by: Duration,
    },
    /// Ends the lease of every open scanner, on one server or Thrift gateway or on all, and replies with their number.
    ExpireScanners { node: Option<NodeId> },
    /// Causes the faults that `seed` gives over this duration, heals the cluster, and only then replies.
    /// Each fault is an event of the kind `FaultInjected`. If the caller goes away, it heals at once. If
    /// `heal-all` stops it, it replies without waiting for that to end.
    Nemesis {
        seed: u64,
        #[serde(rename = "duration_ms", with = "json::millis")]
        #[cfg_attr(test, schemars(with = "u64"))]
        duration: Duration,
    },

    /// Waits until the cluster has dealt with all that has happened to it.
    Settle,
    /// Describes the whole cluster. It takes at most a few seconds, whatever is down.
    Status,
    /// Waits until a server hosts `row` and holds its lock, and replies with that server.
    ServerFor {
        table: String,
        #[serde(with = "json::row")]
        #[cfg_attr(test, schemars(with = "json::row::Row"))]
        row: Bytes,
    },
    /// The same, for the metadata tablet.
    MetadataServer,
    /// Waits until a manager holds the lock, and replies with that manager.
    ActiveManager,
    /// Replies with the next events that match, and with the cursor after them.
    Events(EventQuery),
}
