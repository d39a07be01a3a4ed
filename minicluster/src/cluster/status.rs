//! A picture of a cluster, for people: what `minicluster status` prints and the monitor draws.
//!
//! It can be taken under any fault. What cannot be found out is left empty, and a problem says why.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::{join_all, join4};
use minicluster_storage::RowRange;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

pub use super::event_record::{EventFields, EventRecord, TabletRecord};
use super::{Machines, MiniCluster};
use crate::client::{TabletInfo, TransactionInfo};
use crate::coordination::paths;
use crate::error::{Result, error};
use crate::node::{LinkFault, Node, NodeState, Retry};
use crate::rpc::proto::StatusRequest;
use crate::schema::{Extent, NodeId, NodeKind, TableId, TableState};

/// How long any one source gets to answer.
const SOURCE_TIMEOUT: Duration = Duration::from_secs(2);

/// A cluster at about one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Status {
    /// Its managers, servers and apps, in order of their names.
    pub nodes: Vec<NodeStatus>,
    /// Its tables but the metadata table, in order of their names.
    pub tables: Vec<TableStatus>,
    /// What the metadata says of each tablet, the metadata tablet first.
    pub tablets: Vec<TabletStatus>,
    /// The operations that are under way.
    pub transactions: Vec<TransactionInfo>,
    /// The servers' logs.
    pub logs: Vec<LogStatus>,
    /// The faults of the network, each in one direction.
    pub links: Vec<LinkStatus>,
    /// Whether ZooKeeper is paused.
    #[serde(default)]
    pub is_zookeeper_paused: bool,
    /// If the data clock is frozen, what it shows, in milliseconds since the Unix epoch.
    pub clock_frozen_at_ms: Option<u64>,
    /// The index of the next event.
    pub next_event: u64,
    /// What could not be found out, and why.
    pub problems: Vec<String>,
}

/// A manager, a server or an app.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NodeStatus {
    /// Its name.
    pub id: NodeId,
    /// How often it has been started.
    pub incarnation: u32,
    /// Whether it runs, and if not, why.
    pub state: NodeState,
    /// Whether it holds its lock. For a manager, that makes it the active one.
    pub has_lock: bool,
    /// Whether it is alive although it has lost its lock.
    pub is_zombie: bool,
    /// Whether it would go on without its lock.
    pub is_halt_suppressed: bool,
    /// How many scanners it has open.
    pub open_scanners: usize,
    /// The tablets that a running tablet server believes it serves, such as `users[a..m]`.
    pub serving: Vec<String>,
    /// What each front end calls this incarnation. Under `hbase` is its server name, `host,port,startcode`, and under
    /// `accumulo` its `host:port`.
    #[serde(default)]
    pub server_names: BTreeMap<String, String>,
}

impl NodeStatus {
    /// In one word: `running`, `paused`, `zombie` or `dead`.
    pub fn condition(&self) -> &'static str {
        match self.state {
            NodeState::Running if self.is_zombie => "zombie",
            NodeState::Running => "running",
            NodeState::Paused => "paused",
            _ => "dead",
        }
    }
}

/// A table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TableStatus {
    /// Its id, by which events know it.
    pub id: TableId,
    /// Its name.
    pub name: String,
    /// Whether it is to be hosted.
    pub is_enabled: bool,
}

/// A tablet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TabletStatus {
    /// Its table's name.
    pub table: String,
    /// Its rows as they are shown, such as `[a..m]`: escaped, and cut short if they are long.
    pub rows: String,
    /// The server that has loaded it. That one may have died since.
    pub server: Option<NodeId>,
    /// How many files it has.
    pub files: usize,
    /// The logs that its next host has to replay.
    pub logs: Vec<String>,
}

/// A write-ahead log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LogStatus {
    /// Its path in the cluster's filesystem.
    pub path: String,
    /// Its size in bytes.
    pub size: u64,
    /// Whether anyone holds a lease on it.
    pub is_leased: bool,
}

/// What is wrong with the messages from one party to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LinkStatus {
    /// A node, `zookeeper` or `everyone`.
    pub from: String,
    /// The same.
    pub to: String,
    /// How many milliseconds they take. None if they are lost.
    pub delay_ms: Option<u64>,
}

/// A status, with the full extent of each tablet in it. The status itself cuts long keys short, so two tablets
/// can have the same name there.
pub(crate) struct Survey {
    pub(crate) status: Status,
    /// For each of the status's tablets.
    pub(crate) tablets: Vec<Extent>,
    /// For each of the status's nodes, what it is serving.
    pub(crate) serving: Vec<Vec<Extent>>,
    pub(crate) names: Names,
}

impl MiniCluster {
    /// Looks at the whole cluster. It takes at most a few seconds, whatever is down.
    pub async fn status(&self) -> Status {
        self.survey().await.status
    }

    pub(crate) async fn survey(&self) -> Survey {
        let (machines, world) = (&self.machines, self.world());
        let mut status = Status { next_event: world.events.end(), ..Status::default() };
        let tables = status.note(Source::Tables, briefly(machines.tables()).await);
        let mut names: Names = tables.iter().map(|table| (table.id, table.name.clone())).collect();
        names.insert(TableId::METADATA, "metadata".into());

        let mut nodes = world.nodes();
        nodes.retain(|node| !matches!(node.id().kind(), NodeKind::Client | NodeKind::Observer));
        let (nodes, tablets, transactions, logs) = join4(
            join_all(nodes.iter().map(|node| machines.describe(node, &names))),
            briefly(machines.tablets(&names)),
            briefly(machines.zookeeper.catalog().transactions()),
            briefly(self.logs()),
        )
        .await;
        let (nodes, serving) = nodes.into_iter().unzip();
        let (tablets, extents) = status.note(Source::Tablets, tablets).into_iter().unzip();
        let transactions = status.note(Source::Transactions, transactions);
        let logs = status.note(Source::Logs, logs).into_iter();
        let links = world.links.all().into_iter().map(|((from, to), fault)| LinkStatus {
            from: from.to_string(),
            to: to.to_string(),
            delay_ms: match fault {
                LinkFault::Slow(delay) => Some(delay.as_millis() as u64),
                LinkFault::Cut => None,
            },
        });
        let clock = world.data_time();
        let status = Status {
            nodes,
            tables,
            tablets,
            transactions: transactions.iter().filter_map(TransactionInfo::of).collect(),
            logs: logs
                .map(|log| LogStatus { path: log.path, size: log.size, is_leased: log.is_leased })
                .collect(),
            links: links.collect(),
            is_zookeeper_paused: machines.emulator.is_paused(),
            clock_frozen_at_ms: clock.is_frozen.then_some(clock.millis),
            ..status
        };
        Survey { status, tablets: extents, serving, names }
    }
}

pub(crate) type Names = BTreeMap<TableId, String>;

pub(crate) fn name(names: &Names, table: TableId) -> String {
    names.get(&table).cloned().unwrap_or_else(|| format!("#{table}"))
}

async fn briefly<T>(source: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| Err(error!(TimedOut, "there was no answer within {SOURCE_TIMEOUT:?}"));
    timeout(SOURCE_TIMEOUT, source).await.unwrap_or_else(silent)
}

/// A part of the status that can fail by itself.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Tables,
    Tablets,
    Transactions,
    Logs,
}

impl Source {
    fn problem(self) -> &'static str {
        match self {
            Self::Tables => "cannot read the tables",
            Self::Tablets => "cannot read the tablets",
            Self::Transactions => "cannot read the transactions",
            Self::Logs => "cannot read the logs",
        }
    }
}

impl Status {
    pub(crate) fn could_read(&self, source: Source) -> bool {
        !self.problems.iter().any(|problem| problem.starts_with(source.problem()))
    }

    fn note<T: Default>(&mut self, source: Source, found: Result<T>) -> T {
        found.unwrap_or_else(|error| {
            self.problems.push(format!("{}: {error}", source.problem()));
            T::default()
        })
    }
}

impl Machines {
    async fn tables(&self) -> Result<Vec<TableStatus>> {
        let (catalog, mut tables) = (self.zookeeper.catalog(), Vec::new());
        for name in catalog.children(paths::NAMES).await? {
            let holder = catalog.visible_table(&name).await?;
            tables.extend(holder.map(|(id, table)| TableStatus {
                id,
                name,
                is_enabled: table.state == TableState::Online,
            }));
        }
        Ok(tables)
    }

    async fn tablets(&self, names: &Names) -> Result<Vec<(TabletStatus, Extent)>> {
        let root = self.root().await?;
        if let Some(host) = root.host() {
            self.running(host.instance, "the metadata tablet is on")?;
        }
        self.observer.forget_routes();
        let attempt = Retry::forever(self.observer.node(), &"").attempt();
        let rows = self.observer.scan_metadata(RowRange::all(), attempt).await?;
        let tablets = [root].into_iter().chain(rows).map(TabletInfo::new);
        let describe = |TabletInfo { extent, server, files, logs }| {
            let (table, rows) = (name(names, extent.table), extent.rows.to_string());
            (TabletStatus { table, rows, server, files: files.len(), logs }, extent)
        };
        Ok(tablets.map(describe).collect())
    }

    async fn describe(&self, node: &Node, names: &Names) -> (NodeStatus, Vec<Extent>) {
        let has_lost_lock = briefly(self.has_lost_lock(node)).await;
        let has_lost_lock = has_lost_lock.unwrap_or_else(|_| node.knows_lock_is_lost());
        let mut serving = Vec::new();
        if node.id().kind() == NodeKind::TabletServer && node.state() == NodeState::Running {
            let attempt = Retry::forever(self.observer.node(), &"").attempt();
            let reply =
                self.observer.rpc().call(node.instance(), attempt, StatusRequest::default());
            serving.extend(
                briefly(reply).await.unwrap_or_default().serving.into_iter().map(Extent::from),
            );
        }
        let (state, front_ends) = (node.state(), self.front_ends.all());
        let server_names = front_ends.iter().filter_map(|(protocol, front_end)| {
            Some((protocol.to_string(), front_end.server_name(node.instance())?))
        });
        let describe = |tablet: &Extent| format!("{}{}", name(names, tablet.table), tablet.rows);
        let status = NodeStatus {
            id: node.id(),
            incarnation: node.instance().incarnation,
            state,
            has_lock: node.lock().is_some() && !has_lost_lock,
            is_zombie: state.is_alive() && has_lost_lock,
            is_halt_suppressed: node.is_halt_suppressed(),
            open_scanners: node.counters().open_scanners.get(),
            serving: serving.iter().map(describe).collect(),
            server_names: server_names.collect(),
        };
        (status, serving)
    }
}
