//! The commonest commands, in a shorter form.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Command;
use crate::cluster::MiniCluster;
use crate::error::Result;
use crate::schema::NodeId;

/// A fault, or the end of one, for [`MiniCluster::apply`] and [`RemoteCluster::apply`](crate::RemoteCluster::apply).
/// Each is short for a [`Command`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Hook {
    /// [`NodeHandle::kill`](crate::NodeHandle::kill)
    Kill(NodeId),
    /// [`NodeHandle::kill_silently`](crate::NodeHandle::kill_silently)
    KillSilently(NodeId),
    /// [`NodeHandle::pause`](crate::NodeHandle::pause)
    Pause(NodeId),
    /// [`NodeHandle::resume`](crate::NodeHandle::resume)
    Resume(NodeId),
    /// [`NodeHandle::restart`](crate::NodeHandle::restart)
    Restart(NodeId),
    /// [`NodeHandle::suppress_halt`](crate::NodeHandle::suppress_halt)
    SuppressHalt(NodeId),
    /// [`NodeHandle::allow_halt`](crate::NodeHandle::allow_halt)
    AllowHalt(NodeId),
    /// [`NodeHandle::delete_lock`](crate::NodeHandle::delete_lock)
    DeleteLock(NodeId),
    /// [`NodeHandle::expire_session`](crate::NodeHandle::expire_session)
    ExpireSession(NodeId),
    /// Suppresses the node's halt, and then deletes its lock.
    MakeZombie(NodeId),
    /// [`MiniCluster::partition`]
    Partition(String, String),
    /// [`MiniCluster::partition_one_way`]
    PartitionOneWay(String, String),
    /// [`MiniCluster::delay`]
    Delay(String, String, Duration),
    /// [`MiniCluster::heal`]
    Heal(String, String),
    /// [`MiniCluster::heal_all`]
    HealAll,
}

impl From<Hook> for Command {
    fn from(hook: Hook) -> Self {
        match hook {
            Hook::Kill(node) => Self::Kill { node },
            Hook::KillSilently(node) => Self::KillSilently { node },
            Hook::Pause(node) => Self::Pause { node },
            Hook::Resume(node) => Self::Resume { node },
            Hook::Restart(node) => Self::Restart { node },
            Hook::SuppressHalt(node) => Self::SuppressHalt { node },
            Hook::AllowHalt(node) => Self::AllowHalt { node },
            Hook::DeleteLock(node) => Self::DeleteLock { node },
            Hook::ExpireSession(node) => Self::ExpireSession { node },
            Hook::MakeZombie(node) => Self::MakeZombie { node },
            Hook::Partition(a, b) => Self::Partition { a, b },
            Hook::PartitionOneWay(from, to) => Self::PartitionOneWay { from, to },
            Hook::Delay(a, b, delay) => Self::Delay { a, b, delay },
            Hook::Heal(a, b) => Self::Heal { a, b },
            Hook::HealAll => Self::HealAll,
        }
    }
}

impl MiniCluster {
    /// Does what `hook` says. Fails if its node is unknown, or in no state for it.
    pub async fn apply(&self, hook: Hook) -> Result<()> {
        self.execute(hook.into()).await.map(drop)
    }
}
