//! The manager: keeps every tablet on a live server, and runs table operations.
//!
//! It remembers nothing that matters. ZooKeeper says who is alive and which transactions are open, the
//! metadata says where tablets are, and a standby that wins the lock starts from just that. Every
//! change that it makes is fenced by its lock, so a deposed manager that keeps running changes nothing.

mod assignment;
mod fate;
mod live_servers;
mod placement;
mod plan;
mod recovery;
mod service;

use std::sync::Arc;

use minicluster_storage::fs::{FileSystem, LogCloser};
use zk_emulator::{CreateMode, Op};

use self::assignment::Assignments;
use self::fate::Transactions;
pub(crate) use self::fate::unfinished_transactions;
use self::live_servers::LiveServers;
use self::recovery::ClosedLogs;
use crate::Result;
use crate::coordination::{ZooKeeper, paths};
use crate::metadata::Metadata;
use crate::node::{Node, Retry, Watched};
use crate::rpc::proto::manager_server::ManagerServer;
use crate::rpc::{MAX_REQUEST_BYTES, Rpc};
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
    closed_logs: ClosedLogs,
    transactions: Transactions,
    /// Changes when a tablet reaches its goal or a step is done: what a waiting step waits for.
    progress: Watched<()>,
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
        progress: Watched::default(),
        node: node.clone(),
        lock,
        zookeeper,
        fs,
    });
    let service = ManagerServer::from_arc(manager.clone());
    manager.rpc.network().listen(&node, service.max_decoding_message_size(MAX_REQUEST_BYTES));

    Retry::forever(&node, &"initialize the cluster").run(|_| manager.initialize()).await?;
    node.spawn(manager.clone().watch_servers());
    node.spawn(manager.clone().review_tablets());
    Retry::forever(&node, &"resume transactions").run(|_| manager.resume_transactions()).await
}

impl Manager {
    /// Creates what an empty cluster consists of, all at once, unless an earlier manager has.
    async fn initialize(&self) -> Result<()> {
        let name = "metadata".into();
        let table = TableRecord { name, state: TableState::Online, settings: Default::default() };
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

    async fn watch_servers(self: Arc<Self>) {
        loop {
            let changed = self.servers.refresh().await;
            self.review(TableId::METADATA);
            self.assignments.request_full_review();
            _ = tokio::time::timeout(self.node.config().backstop_period(), changed).await;
        }
    }
}
