//! The hooks as values, which can be sent to a cluster in another process.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::MiniCluster;
use crate::coordination::paths;
use crate::error::{Result, error};
use crate::schema::{NodeId, NodeKind};

/// A fault, or the end of one, for [`MiniCluster::apply`] and [`RemoteCluster::apply`](crate::RemoteCluster::apply).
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

impl MiniCluster {
    /// Does what `hook` says. Fails if its node is unknown, or in no state for it.
    pub async fn apply(&self, hook: Hook) -> Result<()> {
        match hook {
            Hook::Kill(id) => self.node(id).map(|node| node.kill()),
            Hook::KillSilently(id) => self.node(id).map(|node| node.kill_silently()),
            Hook::Pause(id) => self.node(id)?.pause().check(),
            Hook::Resume(id) => self.node(id)?.resume().check(),
            Hook::Restart(id) => self.node(id)?.restart().await,
            Hook::SuppressHalt(id) => self.node(id)?.suppress_halt().check(),
            Hook::AllowHalt(id) => self.node(id)?.allow_halt().check(),
            Hook::DeleteLock(id) => self.node(id)?.delete_lock().await,
            Hook::ExpireSession(id) => self.node(id)?.expire_session().check(),
            Hook::MakeZombie(id) => {
                let node = self.node(id)?;
                if node.node()?.lock().is_none() {
                    return Err(error!(InvalidState, "{id} holds no lock to lose"));
                }
                node.suppress_halt().check()?;
                node.delete_lock().await
            }
            Hook::Partition(a, b) => self.partition(a, b),
            Hook::PartitionOneWay(from, to) => self.partition_one_way(from, to),
            Hook::Delay(a, b, delay) => self.delay(a, b, delay),
            Hook::Heal(a, b) => self.heal(a, b),
            Hook::HealAll => self.heal_all().await,
        }
    }

    /// Starts a manager, a tablet server, or a scan server in `group` or else the default one.
    pub(crate) async fn add_node(&self, kind: NodeKind, group: Option<&str>) -> Result<NodeId> {
        let node = match kind {
            NodeKind::Manager | NodeKind::TabletServer => self.add(kind).await,
            NodeKind::ScanServer => {
                self.add_scan_server(group.unwrap_or(paths::DEFAULT_GROUP)).await
            }
            _ => Err(error!(InvalidInput, "only managers and servers can be added")),
        };
        Ok(node?.id())
    }
}
