//! The manager: keeps every tablet on a live server, runs table operations, and collects garbage.
//!
//! It remembers nothing that matters. ZooKeeper says who is alive and which transactions are open, the
//! metadata says where tablets are, and a standby that wins the lock starts from just that. Every
//! change that it makes is fenced by its lock, so a deposed manager that keeps running changes nothing.

mod assignment;
mod audit;
mod balance;
mod cleaner;
mod collector;
mod commands;
mod fate;
mod live_servers;
mod placement;
mod plan;
mod progress;
mod recovery;
mod service;

use std::sync::Arc;

use minicluster_storage::fs::{FileSystem, LogCloser};
use zk_emulator::{CreateMode, Op};

use self::assignment::Assignments;
pub(crate) use self::balance::moves as plan_balance;
use self::collector::Collector;
use self::commands::Commands;
use self::fate::Transactions;
use self::live_servers::LiveServers;
use self::progress::Progress;
use self::recovery::ClosedLogs;
use crate::coordination::{ZooKeeper, paths};
use crate::error::Result;
use crate::metadata::Metadata;
use crate::node::{Node, Retry};
use crate::rpc::Rpc;
use crate::schema::{Extent, LockId, TableId, TableRecord, TableState, TabletRow, record};

struct Manager {
    node: Node,
    lock: LockId,
    zookeeper: ZooKeeper,
    rpc: Rpc,
    metadata: Metadata,
    fs: Arc<dyn FileSystem>,
    servers: LiveServers,
    assignments: Assignments,
    commands: Commands,
    closed_logs: ClosedLogs,
    collector: Collector,
    transactions: Transactions,
    progress: Progress,
}

/// Stands by until it wins the managers' lock, and then starts managing.
pub(crate) async fn start(
    rpc: Rpc,
    zookeeper: ZooKeeper,
    fs: Arc<dyn FileSystem>,
    closer: Arc<dyn LogCloser>,
) -> Result<()> {
    let node = zookeeper.node().clone();
    let lock = zookeeper.hold_lock(paths::MANAGERS).await?.id().clone();
    let manager = Arc::new(Manager {
        metadata: Metadata::new(rpc.clone(), zookeeper.clone(), lock.clone()),
        rpc: rpc.holding(lock.clone()),
        servers: LiveServers::new(zookeeper.clone()),
        assignments: Assignments::default(),
        closed_logs: ClosedLogs::new(closer),
        transactions: Transactions::default(),
        progress: Progress::default(),
        commands: Commands::default(),
        collector: Collector::default(),
        node: node.clone(),
        lock,
        zookeeper,
        fs,
    });
    manager.rpc.network().listen(&node, manager.services());

    Retry::forever(&node, &"initialize the cluster").run(|_| manager.initialize()).await?;
    node.spawn(manager.clone().watch_servers());
    node.spawn(manager.clone().review_tablets());
    manager.start_maintenance();
    Retry::forever(&node, &"resume transactions").run(|_| manager.resume_transactions()).await
}

impl Manager {
    /// Creates what an empty cluster consists of, all at once, unless an earlier manager has.
    async fn initialize(&self) -> Result<()> {
        let table = TableRecord::new("metadata", TableState::Online, Default::default());
        let nodes = [
            (paths::ROOT, record::encode(&TabletRow::empty(Extent::metadata()))),
            (paths::NAMES, Vec::new()),
            (paths::FATE, Vec::new()),
            (paths::TABLES, Vec::new()),
            (&paths::table(TableId::METADATA), record::encode(&table)),
        ];
        let creates = nodes.map(|(path, data)| Op::create(path, data, CreateMode::Persistent));
        self.zookeeper.ensure_path(paths::SERVERS).await?;
        self.zookeeper.fenced(&self.lock, creates).await.map(drop)
    }

    /// Each chore is a task of its own. The audit of the metadata tablet is one too, since all others
    /// wait for ever while that tablet is misplaced.
    fn start_maintenance(self: &Arc<Self>) {
        self.every_period("audit the metadata tablet", Self::audit_metadata_tablet);
        self.every_period("audit the tablets", Self::audit_other_tablets);
        self.every_period("remove dead servers' entries", Self::clean_entries);
        self.every_period("balance", Self::balance_unless_switched_off);
        if self.node.config().garbage_collection {
            self.node.spawn(self.clone().collect_garbage());
        }
    }

    fn every_period<F>(self: &Arc<Self>, name: &'static str, chore: fn(Arc<Self>) -> F)
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let manager = self.clone();
        self.node.maintain(name, move || chore(manager.clone()));
    }

    async fn watch_servers(self: Arc<Self>) {
        loop {
            let changed = self.servers.refresh().await;
            self.review_all();
            _ = tokio::time::timeout(self.node.config().backstop_period(), changed).await;
        }
    }
}
