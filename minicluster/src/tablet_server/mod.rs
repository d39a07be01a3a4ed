//! The tablet server: logs writes, keeps them in memory, flushes them to files, and serves reads.
//!
//! It does not trust itself to notice that it has lost its lock. Whatever it does that lasts is
//! refused where it lands: an append by the log's lease, a new log by ZooKeeper, a flush, a compaction
//! or a load by the metadata's host. Only a plain read has no fence, and can be stale.

mod backpressure;
mod budget;
mod bulk_load;
mod compaction;
mod flush;
mod group;
mod handle;
mod hosting;
mod log;
mod misplace;
mod nonces;
mod read_point;
mod recovery;
mod refresh;
mod registry;
mod requests;
mod service;
mod tablet;
mod timestamps;
mod update;
mod upkeep;
mod write;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use minicluster_storage::fs::FileSystem;
use minicluster_storage::internal::Batch;

use self::budget::Allowance;
pub(crate) use self::bulk_load::BulkLoad;
pub(crate) use self::handle::{AsOf, TabletHandle};
use self::log::SharedLog;
pub(crate) use self::read_point::ReadPoint;
use self::recovery::RecoveredLogs;
use self::registry::Registry;
use self::tablet::Tablet;
pub(crate) use self::timestamps::TimestampPolicy;
pub(crate) use self::update::{Staged, Update, counter};
use crate::client::{Client, Router, Table, TableName};
use crate::coordination::{ZooKeeper, paths};
use crate::error::{Error, ErrorKind, Result, error};
use crate::metadata::Metadata;
use crate::node::Node;
use crate::reading::{Families, Files, RewritePlan, Rewriter, Scanners};
use crate::rpc::proto::StatusReply;
use crate::rpc::{Answers, Rpc};
use crate::schema::{IteratorScope, Location, NonceFile, Server, TabletRow};

pub(crate) struct TabletServer {
    node: Node,
    me: Server,
    zookeeper: ZooKeeper,
    rpc: Rpc,
    /// For asking the manager to split a tablet, or to import into one.
    client: Client,
    metadata: Metadata,
    fs: Arc<dyn FileSystem>,
    files: Files,
    log: SharedLog,
    recovered_logs: RecoveredLogs,
    tablets: Registry,
    /// The open scanners of every protocol.
    pub(crate) scanners: Arc<Scanners>,
    /// Set by the front end that runs the iterators of tables which show deletes.
    pub(crate) rewriter: OnceLock<Arc<dyn Rewriter>>,
    /// What the latest calls with nonces have written.
    answers: Answers<Batch>,
    /// The files whose nonces have been added to those.
    loaded_nonces: tokio::sync::Mutex<BTreeSet<NonceFile>>,
    allowance: Allowance,
    /// The greatest timestamp assigned here, also in tablets that have left since.
    time: AtomicU64,
    /// The bytes that compactions have replaced since the manager was last told.
    garbage: AtomicU64,
}

/// Takes the server's lock and starts serving.
pub(crate) async fn start(
    rpc: Rpc,
    zookeeper: ZooKeeper,
    fs: Arc<dyn FileSystem>,
) -> Result<Arc<TabletServer>> {
    let node = zookeeper.node().clone();
    let lock = zookeeper.hold_lock(&paths::server(node.instance())).await?.id().clone();
    let rpc = rpc.holding(lock.clone());
    let server = Arc::new(TabletServer {
        me: Server { instance: node.instance(), lock: lock.clone() },
        client: Client::new(Router::new(rpc.clone(), zookeeper.clone())),
        metadata: Metadata::new(rpc.clone(), zookeeper.clone(), lock.clone()),
        files: Files::new(node.clone(), fs.clone()),
        log: SharedLog::new(zookeeper.clone(), fs.clone(), lock),
        recovered_logs: RecoveredLogs::default(),
        tablets: Registry::new(node.clone()),
        scanners: Scanners::start(&node),
        rewriter: OnceLock::new(),
        answers: Answers::default(),
        loaded_nonces: Default::default(),
        allowance: Allowance::default(),
        time: AtomicU64::new(0),
        garbage: AtomicU64::new(0),
        node: node.clone(),
        zookeeper,
        rpc,
        fs,
    });
    server.rpc.network().listen(&node, server.services());
    let maintained = server.clone();
    node.maintain("refresh its tablets", move || maintained.clone().maintain());
    Ok(server)
}

impl TabletServer {
    /// The backstop for a refresh that never came, and for upkeep that failed.
    async fn maintain(self: Arc<Self>) -> Result<()> {
        self.tablets.forget_old_departures();
        self.files.forget_unused();
        let mut outcome = Ok(());
        for tablet in self.tablets.all() {
            outcome = outcome.and(self.refresh_settings(&tablet).await);
            outcome = outcome.and(self.refresh_files(&tablet).await);
            self.schedule_upkeep(&tablet);
        }
        outcome
    }

    fn report(&self) -> StatusReply {
        StatusReply { time: self.time.load(Ordering::SeqCst), ..self.tablets.status() }
    }

    /// The tablet's table, as the server's own client sees it.
    fn table(&self, tablet: &Tablet) -> Table {
        let id = tablet.extent.table;
        Table::new(self.client.clone(), TableName::new(id, &format!("#{id}")))
    }

    /// For a rewrite of all families that reads only some of the tablet's data, up to the write `sequence`.
    fn plan(&self, tablet: &Tablet, scope: IteratorScope, sequence: u64) -> RewritePlan {
        RewritePlan {
            scope,
            is_full: false,
            families: Families::All,
            tablet: tablet.view(),
            read_point: tablet.read_points.least(),
            sequence,
            rewriter: self.rewriter.get().cloned(),
            instructions: None,
        }
    }

    /// Whether `row` names this server as the host, under this very load of the tablet.
    fn is_host(&self, tablet: &Tablet, row: &TabletRow) -> bool {
        matches!(
            &row.location,
            Some(Location::Current { server, stream }) if *server == self.me && *stream == tablet.stream
        )
    }

    /// Changes the tablet's row and returns it, provided that it names [this host](Self::is_host).
    async fn update_as_host(
        &self,
        tablet: &Tablet,
        change: impl Fn(&mut TabletRow),
    ) -> Result<TabletRow> {
        let change = |row: &mut TabletRow| {
            if self.is_host(tablet, row) {
                change(row);
            }
        };
        let row = self.metadata.update(&tablet.extent, change).await?;
        let row = row.filter(|row| self.is_host(tablet, row));
        row.ok_or_else(|| error!(NotServing, "it no longer hosts {}", tablet.extent))
    }

    /// Asks ZooKeeper for this server's lock, and halts if it is gone. To a caller, a zombie or a
    /// server that cannot tell is just not serving.
    async fn confirm_lock(&self) -> Result<()> {
        let confirmed = self.zookeeper.confirm_or_halt(&self.me.lock).await;
        confirmed.map_err(|error| error.into_kind(ErrorKind::NotServing))
    }

    /// After a failure to log or flush: the likeliest cause is that the server is taken for dead.
    async fn diagnose(&self, error: Error) -> Error {
        match self.zookeeper.confirm_or_halt(&self.me.lock).await {
            Err(lost) if lost.kind() == ErrorKind::LockLost && error.kind() != lost.kind() => {
                Error::new(lost.kind(), format_args!("{error}, and {lost}"))
            }
            _ => error,
        }
    }
}
