//! Waiting for the cluster to reach a state.
//!
//! A wait looks at ZooKeeper, the metadata and the servers, as any outsider could, and looks again at
//! each event. If its time runs out, it reports the last thing that was in the way.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::time::Duration;

use minicluster_storage::RowRange;
use tokio::time::{Instant, timeout_at};

use super::{Machines, MiniCluster, NodeHandle};
use crate::client::TransactionInfo;
use crate::coordination::paths;
use crate::error::{Error, Result, error};
use crate::node::{Attempt, Breakpoint, EventKind, Node, NodeState, Point, Retry};
use crate::rpc::proto::{StatusReply, StatusRequest};
use crate::schema::{
    Extent, Instance, NodeKind, Server, Spot, TableState, TabletRow, layout, metadata_key,
};

impl MiniCluster {
    /// Waits until the cluster has dealt with all that has happened to it:
    ///
    /// - every tablet of an enabled table is served by a running server that holds its lock, and by no
    ///   other such server,
    /// - no table operation or move is under way, nor a flush or a compaction, unless a trap that has
    ///   fired could be keeping that from its end,
    /// - a manager is active, if one is running, and
    /// - each running node that has lost its lock has halted, unless a hook keeps it from that.
    ///
    /// So it outwaits the session of a paused server that hosts a tablet. It fails after the operation
    /// timeout, and at once if a node has crashed.
    pub async fn settle(&self) -> Result<()> {
        let machines = &self.machines;
        machines.wait("the cluster to settle", |attempt| machines.check_settled(attempt)).await
    }

    /// Ends every fault, and [settles](Self::settle). It releases all traps, heals all links, ends
    /// ZooKeeper's own faults, resumes all nodes and lets them halt, and restarts the managers, servers and Thrift
    /// gateways that are dead or have lost their locks. Your own nodes are not restarted, and damaged files stay damaged.
    pub async fn heal_all(&self) -> Result<()> {
        self.heal_and_restart(|node| node.is_meant_to_run() && node.id().kind() != NodeKind::App)
            .await
    }

    /// Like [`heal_all`](Self::heal_all), and also restarts the users' nodes that have not finished their work.
    /// That is for the end of a seeded schedule, whose victims the test has not chosen.
    pub(crate) async fn heal_with_apps(&self) -> Result<()> {
        self.heal_and_restart(Node::is_meant_to_run).await
    }

    async fn heal_and_restart(&self, is_wanted: fn(&Node) -> bool) -> Result<()> {
        let (machines, world) = (&self.machines, self.world());
        let remote_faults = self.remote_faults().take_all();
        drop(remote_faults);
        world.traps.release_all();
        machines.emulator.heal();
        self.heal("everyone", "everyone")?;
        for node in world.nodes() {
            _ = node.resume();
            node.allow_halt();
            // It gets another try.
            node.take_start_failure();
        }
        let heal = |attempt| async move {
            world.check_crashes()?;
            machines.revive(is_wanted).await?;
            machines.check_settled(attempt).await
        };
        machines.wait("the cluster to heal", heal).await
    }

    /// The server that hosts `row` of `table` and holds its lock. Waits until there is one.
    pub async fn server_for(&self, table: &str, row: impl AsRef<[u8]>) -> Result<NodeHandle> {
        Ok(self.locate(table, row.as_ref()).await?.0)
    }

    /// Like [`server_for`](Self::server_for), with the tablet.
    pub(crate) async fn locate(&self, table: &str, row: &[u8]) -> Result<(NodeHandle, Extent)> {
        let machines = &self.machines;
        let find = |attempt| async move {
            let id = machines.zookeeper.catalog().find_table(table).await?;
            if machines.zookeeper.catalog().table_state(id).await? == Some(TableState::Disabled) {
                return Err(error!(
                    TableDisabled,
                    "the table {table} is disabled, so it has no server"
                ));
            }
            let keys = metadata_key::from(id, Spot::At(row));
            let (mut found, _) = machines.observer.read_metadata(&keys, 1, attempt).await?;
            let tablet = found.pop().filter(|stored| stored.row.extent.rows.contains(row));
            let tablet = tablet.ok_or_else(|| not_yet("no tablet holds the row"))?.row;
            Ok((machines.live_host(&tablet, table).await?.instance, tablet.extent))
        };
        let (host, tablet) = machines.wait(format!("a server for table {table}"), find).await?;
        Ok((self.node(host.node)?, tablet))
    }

    /// The server that hosts the metadata tablet and holds its lock. Waits until there is one.
    pub async fn metadata_server(&self) -> Result<NodeHandle> {
        let machines = &self.machines;
        let find = |_| async {
            Ok(machines.live_host(&machines.root().await?, "metadata").await?.instance)
        };
        self.node(machines.wait("a server for the metadata tablet", find).await?.node)
    }

    /// The manager that holds the lock. Waits until there is one.
    pub async fn active_manager(&self) -> Result<NodeHandle> {
        let machines = &self.machines;
        self.node(machines.wait("a manager", |_| machines.active_manager()).await?.id())
    }
}

fn not_yet(reason: impl Display) -> Error {
    error!(Unavailable, "{reason}")
}

impl Machines {
    /// Repeats `check` at each event, until it succeeds or fails for good.
    pub(super) async fn wait<T, F>(
        &self,
        goal: impl Display,
        check: impl Fn(Attempt) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let (node, config) = (self.observer.node(), &self.world.config);
        let deadline = Instant::now() + config.operation_timeout;
        loop {
            let event = self.world.events.changed();
            node.ensure_alive()?;
            // A stale route would fail the check, and no event might follow.
            self.observer.forget_routes();
            let attempt = Retry::within(node, config.operation_timeout, &"").attempt();
            // An RPC ends with its attempt by itself. A call to ZooKeeper does not.
            let limit = deadline.max(attempt.deadline + Duration::from_millis(10));
            let reason = match timeout_at(limit, check(attempt)).await {
                Ok(Err(error)) if error.is_transient() => error,
                Ok(result) => return result,
                Err(_) => not_yet("ZooKeeper did not answer"),
            };
            if Instant::now() >= deadline {
                let waited = config.operation_timeout;
                let reason =
                    if self.emulator.is_paused() { not_yet("ZooKeeper is paused") } else { reason };
                return Err(error!(
                    TimedOut,
                    "timed out after {waited:?} waiting for {goal}: {reason}"
                ));
            }
            _ = timeout_at(deadline.min(Instant::now() + config.backstop_period()), event).await;
        }
    }

    /// Waits until a new server holds its lock, a new manager has its place in the queue, or a gateway listens.
    pub(super) async fn await_ready(&self, node: &Node) -> Result<()> {
        let check = |_| async {
            let is_ready = node.id().kind() == NodeKind::App || node.has_registered();
            match node.state() {
                _ if is_ready => Ok(()),
                state if state.is_alive() => Err(not_yet(format_args!("it {state}"))),
                state => Err(node.take_start_failure().unwrap_or_else(|| {
                    error!(InvalidState, "{} {state} while starting", node.id())
                })),
            }
        };
        self.wait(format!("{} to ask for its lock", node.id()), check).await
    }

    pub(super) async fn await_front_ends(&self) -> Result<()> {
        let (front_ends, node) = (self.front_ends.all(), self.observer.node());
        for front_end in front_ends.values() {
            let retry = Retry::within(node, node.config().operation_timeout, &"publish its ports");
            retry.run(|_| front_end.check_published(self.zookeeper.catalog())).await?;
        }
        Ok(())
    }

    /// Restarts the managers and servers that need it, and fails until all have asked for their locks.
    async fn revive(&self, is_wanted: fn(&Node) -> bool) -> Result<()> {
        let (mut nodes, mut outcome) = (self.world.nodes(), Ok(()));
        nodes.retain(is_wanted);
        for mut node in nodes {
            if self.has_lost_lock(&node).await? || !node.state().is_alive() {
                node.take_start_failure().map_or(Ok(()), Err)?;
                // One that died in silence may still hold its lock.
                node.expire_sessions();
                node = self.start(node.id());
            }
            if node.id().kind() != NodeKind::App && !node.has_registered() {
                outcome = Err(not_yet(format_args!("{} is starting", node.id())));
            }
        }
        outcome
    }

    pub(super) async fn has_lost_lock(&self, node: &Node) -> Result<bool> {
        for lock in node.locks() {
            // A user's node may release the lock while ZooKeeper is being asked.
            if !self.zookeeper.is_held(&lock).await? && node.locks().contains(&lock) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn check_settled(&self, attempt: Attempt) -> Result<()> {
        self.world.check_crashes()?;
        self.check_locks().await?;
        let zookeeper = &self.zookeeper;
        let transactions = zookeeper.catalog().transactions().await?;
        if let Some(transaction) = transactions.iter().find_map(TransactionInfo::of) {
            return Err(not_yet(format_args!("the transaction {transaction}")));
        }
        let mut statuses = BTreeMap::new();
        self.check_served(&self.root().await?, "metadata", &mut statuses, attempt).await?;

        let rows = self.observer.scan_metadata(RowRange::all(), attempt).await?;
        for rows in rows.chunk_by(|a, b| a.extent.table == b.extent.table) {
            let table = zookeeper.catalog().table(rows[0].extent.table).await?;
            let (name, state) = table.map(|table| (table.name, table.state)).unzip();
            for row in
                rows.iter().filter(|row| !row.is_idle() || state != Some(TableState::Disabled))
            {
                self.check_served(row, name.as_deref().unwrap_or_default(), &mut statuses, attempt)
                    .await?;
            }
        }
        self.check_servers(statuses, attempt).await
    }

    /// Checks that no server has anything besides its own tablets, which `statuses` no longer list.
    async fn check_servers(
        &self,
        mut statuses: BTreeMap<Instance, Served>,
        attempt: Attempt,
    ) -> Result<()> {
        let mut servers = self.world.nodes();
        servers.retain(|node| {
            node.id().kind() == NodeKind::TabletServer && node.state() == NodeState::Running
        });
        for node in servers {
            let served = match (statuses.remove(&node.instance()), node.lock()) {
                (Some(served), _) => served,
                (None, Some(lock)) if self.zookeeper.is_held(&lock).await? => {
                    self.status(node.instance(), "a server is", attempt).await?
                }
                _ => continue,
            };
            if let Some(stray) = served.tablets.first() {
                return Err(not_yet(format_args!(
                    "{} serves {stray}, which is not its own",
                    node.id()
                )));
            } else if let Some(busy) = served.busy.filter(|_| !self.world.traps.are_interfering()) {
                return Err(not_yet(format_args!(
                    "{} is flushing, compacting or splitting {busy}",
                    node.id()
                )));
            }
        }
        Ok(())
    }

    async fn status(&self, server: Instance, intro: &str, attempt: Attempt) -> Result<Served> {
        let status = self.observer.rpc().call(server, attempt, StatusRequest::default()).await;
        Ok(status.map_err(|error| error.introduced(intro))?.into())
    }

    async fn check_locks(&self) -> Result<()> {
        let is_halting_trapped =
            self.world.traps.has_fired(Point::Breakpoint(Breakpoint::BeforeHalt));
        let mut wants_manager = false;
        for node in self.world.nodes().iter().filter(|node| node.state() == NodeState::Running) {
            let has_lost = self.has_lost_lock(node).await?;
            if has_lost && !node.is_halt_suppressed() && !is_halting_trapped {
                return Err(not_yet(format_args!(
                    "{} has lost its lock and not halted",
                    node.id()
                )));
            }
            wants_manager |= node.id().kind() == NodeKind::Manager && !has_lost;
        }
        if wants_manager {
            self.running(self.active_manager().await?.instance(), "the active manager is")?;
        }
        Ok(())
    }

    async fn check_served(
        &self,
        row: &TabletRow,
        table: &str,
        statuses: &mut BTreeMap<Instance, Served>,
        attempt: Attempt,
    ) -> Result<()> {
        let tablet = format!("tablet {table}{}", row.extent.rows);
        let server = row.server().ok_or_else(|| self.unassigned(&tablet))?;
        let (on, id) = (format!("{tablet} is on"), server.instance.node);
        let served = match statuses.entry(server.instance) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                self.check_lock(server, &on).await?;
                self.running(server.instance, &on)?;
                unknown.insert(self.status(server.instance, &on, attempt).await?)
            }
        };
        let is_served = served.tablets.remove(&row.extent) && row.host().is_some();
        match (served.failed.get(&row.extent), row.destination) {
            (Some(error), _) => Err(not_yet(format_args!("{id} cannot load {tablet}: {error}"))),
            _ if !is_served => Err(not_yet(format_args!("{on} {id}, which is not serving it"))),
            _ if row.operation.is_some() => Err(not_yet(format_args!("{tablet} is reserved"))),
            (_, Some(to)) if to != id => Err(not_yet(format_args!("{tablet} is moving to {to}"))),
            _ => Ok(()),
        }
    }

    pub(super) async fn root(&self) -> Result<TabletRow> {
        let root = self.zookeeper.catalog().record(paths::ROOT).await?;
        root.map(|(row, _)| row).ok_or_else(|| not_yet("no manager has initialized the cluster"))
    }

    async fn live_host<'a>(&self, row: &'a TabletRow, table: &str) -> Result<&'a Server> {
        let tablet = format!("tablet {table}{}", row.extent.rows);
        let host = row.host().ok_or_else(|| self.unassigned(&tablet))?;
        self.check_lock(host, &format!("{tablet} is on")).await?;
        Ok(host)
    }

    async fn check_lock(&self, server: &Server, on: &str) -> Result<()> {
        if self.zookeeper.is_held(&server.lock).await? {
            return Ok(());
        }
        let logs = layout::logs(server.instance);
        let stuck = self.world.events.find_last(|event| match &event.kind {
            EventKind::LogClosed { path } if path.starts_with(&logs) => Some(None),
            EventKind::LogCloseFailed { path, error } if path.starts_with(&logs) => {
                Some(Some(format!(", and whose log cannot be closed: {error}")))
            }
            EventKind::ServerLost { server: lost } if *lost == server.instance.node => Some(None),
            _ => None,
        });
        let (id, why) = (server.instance.node, stuck.flatten().unwrap_or(self.shortage().into()));
        Err(not_yet(format_args!("{on} {id}, which has lost its lock{why}")))
    }

    fn unassigned(&self, tablet: &str) -> Error {
        not_yet(format_args!("{tablet} has no host{}", self.shortage()))
    }

    /// The end of a sentence on why tablets stay where they are, if a whole kind of node is missing.
    fn shortage(&self) -> &'static str {
        let nodes = self.world.nodes();
        let has =
            |kind| nodes.iter().any(|n| n.id().kind() == kind && n.state() == NodeState::Running);
        match (has(NodeKind::Manager), has(NodeKind::TabletServer)) {
            (false, _) => ", and no manager is running",
            (_, false) => ", and no tablet server is running",
            _ => "",
        }
    }

    pub(super) fn running(&self, instance: Instance, intro: &str) -> Result<()> {
        let node = self.world.node(instance.node).filter(|node| node.instance() == instance);
        match node.map_or(NodeState::Killed, |node| node.state()) {
            NodeState::Running => Ok(()),
            state => Err(not_yet(format_args!("{intro} {}, which {state}", instance.node))),
        }
    }

    /// The manager that holds the lock, once it knows that.
    async fn active_manager(&self) -> Result<Node> {
        let holder = self.zookeeper.catalog().active_manager().await?;
        let node = self.world.node(holder.node).filter(|node| node.instance() == holder);
        node.filter(|node| node.lock().is_some())
            .ok_or_else(|| not_yet(format_args!("{} has yet to take over", holder.node)))
    }
}

/// What a server says of itself.
struct Served {
    tablets: BTreeSet<Extent>,
    failed: BTreeMap<Extent, Error>,
    busy: Option<Extent>,
}

impl From<StatusReply> for Served {
    fn from(StatusReply { serving, failed, busy, .. }: StatusReply) -> Self {
        let failed = failed.into_iter().filter_map(|f| Some((f.tablet?.into(), f.failure?.into())));
        let tablets = serving.into_iter().map(Extent::from).collect();
        Self { tablets, failed: failed.collect(), busy: busy.into_iter().next().map(Extent::from) }
    }
}
