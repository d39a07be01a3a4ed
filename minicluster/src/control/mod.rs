//! Everything that a test can do to a cluster, as a value.
//!
//! [`MiniCluster::execute`] carries a [`Command`] out, and gives a [`Reply`]. `RemoteCluster::execute`, the
//! `minicluster` command and the JSON routes under `/v1` all send this type to that function, so each of
//! them has every hook.
//!
//! ```
//! use std::time::Duration;
//! use minicluster::control::{Command, Reply, TrapAction, TrapSpec};
//! use minicluster::{Breakpoint, MiniCluster};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> minicluster::Result<()> {
//! let cluster = MiniCluster::builder().tablet_servers(2).start().await?;
//! let users = cluster.client().create_table("users").await?;
//!
//! let crash = TrapSpec::at(Breakpoint::AfterLogSync, TrapAction::Kill).table("users");
//! cluster.execute(Command::ArmTrap(crash)).await?;
//! users.put("ada", "info", "city", "London").await?;
//! let Reply::Traps { traps, .. } = cluster.execute(Command::ListTraps).await? else { unreachable!() };
//! assert_eq!(traps[0].hits, 1);
//!
//! cluster.execute(Command::AdvanceClock { by: Duration::from_secs(86_400) }).await?;
//! # cluster.shutdown().await
//! # }
//! ```

mod command;
mod events;
pub(crate) mod hook;
mod json;
pub(crate) mod nemesis;
mod reply;
mod table_names;
mod trap_spec;
mod traps;
mod zookeeper;

use minicluster_storage::fs::PowerLoss;

pub use self::command::Command;
pub use self::events::EventQuery;
pub use self::reply::{Reply, SessionStatus, TrapStatus};
pub use self::trap_spec::{TrapAction, TrapSpec};
use crate::cluster::{MiniCluster, NodeHandle};
use crate::coordination::paths;
use crate::error::{Result, error};
use crate::node::DataTime;
use crate::schema::{NodeId, NodeKind};

impl MiniCluster {
    /// Carries `command` out. Unless it has timed out, one that fails has changed nothing.
    pub async fn execute(&self, command: Command) -> Result<Reply> {
        use Command::*;
        self.observer().ensure_alive()?;
        let found = |node: NodeHandle| Reply::Node { node: node.id() };
        let clock =
            |time: DataTime| Reply::Clock { now_ms: time.millis, is_frozen: time.is_frozen };
        match command {
            Kill { node } => self.node(node)?.kill(),
            KillSilently { node } => self.node(node)?.kill_silently(),
            LosePower { node, tear: false } => self.node(node)?.lose_power(PowerLoss::Drop).await?,
            LosePower { node, tear: true } => self.node(node)?.lose_power(PowerLoss::Tear).await?,
            Pause { node } => self.node(node)?.pause().check()?,
            Resume { node } => self.node(node)?.resume().check()?,
            Restart { node } => self.node(node)?.restart().await?,
            SuppressHalt { node } => self.node(node)?.suppress_halt().check()?,
            AllowHalt { node } => self.node(node)?.allow_halt().check()?,
            DeleteLock { node } => self.node(node)?.delete_lock().await?,
            MakeZombie { node } => self.make_zombie(node).await?,
            ExpireSession { node } => self.node(node)?.expire_session().check()?,
            WithholdWatchEvents { node } => return self.withhold_watch_events(node),
            ForgetTablet { table, row } => {
                let (host, tablet) = self.locate(&table, &row).await?;
                return host.forget_tablet(&tablet).await.map(|()| found(host));
            }
            DisownTablet { table, row } => {
                let (host, tablet) = self.locate(&table, &row).await?;
                return host.disown_tablet(&tablet).await.map(|()| found(host));
            }
            AddNode { kind, group } => return self.add_node(kind, group).await.map(found),

            Partition { a, b } => self.partition(a, b)?,
            PartitionOneWay { from, to } => self.partition_one_way(from, to)?,
            Delay { a, b, delay } => self.delay(a, b, delay)?,
            Heal { a, b } => self.heal(a, b)?,
            HealAll => self.heal_all().await?,

            ArmTrap(spec) => return self.arm_trap(spec),
            AwaitTrap { trap, hits, timeout } => return self.await_trap(trap, hits, timeout).await,
            ReleaseTrap { trap } => return self.release_trap(trap),
            RemoveTrap { trap } => return self.remove_trap(trap),
            ListTraps => return Ok(self.list_traps()),

            PauseZookeeper => self.zookeeper().pause(),
            ResumeZookeeper => self.zookeeper().resume(),
            ListZookeeperSessions => return Ok(self.list_sessions()),
            ExpireZookeeperSession { session } => self.expire_session(&session)?,
            DisconnectZookeeperSession { session } => self.disconnect_session(&session)?,
            LoseZookeeperReply { op, path_prefix, session } => {
                self.lose_reply(op, path_prefix, session)?
            }

            FreezeClock => return self.set_data_time(DataTime::frozen).map(clock),
            RunClock => return self.set_data_time(DataTime::running).map(clock),
            AdvanceClock { by } => return self.set_data_time(|now| now.advanced(by)).map(clock),
            ExpireScanners { node } => return self.expire_scanners(node),
            Nemesis { seed, duration } => self.run_nemesis(seed, duration).await?,

            Settle => self.settle().await?,
            Status => return Ok(Reply::Status(self.status().await)),
            ServerFor { table, row } => return self.server_for(&table, row).await.map(found),
            MetadataServer => return self.metadata_server().await.map(found),
            ActiveManager => return self.active_manager().await.map(found),
            Events(query) => return self.find_events(query).await,
        }
        Ok(Reply::Done {})
    }

    async fn make_zombie(&self, id: NodeId) -> Result<()> {
        let node = self.node(id)?;
        if node.node()?.lock().is_none() {
            return Err(error!(InvalidState, "{id} holds no lock to lose"));
        }
        node.suppress_halt().check()?;
        node.delete_lock().await
    }

    async fn add_node(&self, kind: NodeKind, group: Option<String>) -> Result<NodeHandle> {
        match (kind, group.as_deref()) {
            (NodeKind::Manager, None) => self.add_manager().await,
            (NodeKind::TabletServer, None) => self.add_tablet_server().await,
            (NodeKind::ScanServer, group) => {
                self.add_scan_server(group.unwrap_or(paths::DEFAULT_GROUP)).await
            }
            (_, None) => Err(error!(InvalidInput, "only managers and servers can be added")),
            (_, Some(_)) => Err(error!(InvalidInput, "only a scan server has a group")),
        }
    }

    fn expire_scanners(&self, server: Option<NodeId>) -> Result<Reply> {
        let nodes = match server.map(|id| self.node(id)).transpose()? {
            None => self.world().nodes(),
            Some(server)
                if matches!(
                    server.id().kind(),
                    NodeKind::TabletServer | NodeKind::ScanServer | NodeKind::ThriftGateway
                ) =>
            {
                vec![server.node()?]
            }
            Some(other) => {
                return Err(error!(InvalidInput, "{} has no scanners; name a server", other.id()));
            }
        };
        Ok(Reply::Count { count: nodes.iter().map(|node| node.expire_scanners()).sum() })
    }
}
