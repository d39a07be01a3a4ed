//! The scan server: reads any tablet from its files, without hosting it.
//!
//! It sees no memtable, and goes on using a tablet's row for the lifetime of its cache, so its answers
//! are only eventually consistent. They stay readable because the manager asks it which files it has
//! open. The race guarded against: a file being replaced and collected between reading the row and
//! opening the file. So the server opens first, and then checks that the row still lists it.

use std::sync::Arc;

use async_trait::async_trait;
use minicluster_storage::fs::FileSystem;
use minicluster_storage::internal::Snapshot;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout_at};

use crate::coordination::{ZooKeeper, paths};
use crate::error::{Error, ErrorKind, Result, error};
use crate::metadata::Metadata;
use crate::node::{Breakpoint, Node};
use crate::reading::{Files, Host, OpenFile, Rules, Scanners, View, add_files, scanner_services};
use crate::rpc::{Caller, Rpc};
use crate::schema::{Extent, ExtentMap, Spot, TableId, TableState, TabletRow};

struct ScanServer {
    node: Node,
    zookeeper: ZooKeeper,
    metadata: Metadata,
    files: Files,
    /// Views, with the times at which they expire.
    cache: Mutex<ExtentMap<(View, Instant)>>,
}

/// Registers in `group` and starts serving.
pub(crate) async fn start(
    rpc: Rpc,
    zookeeper: ZooKeeper,
    fs: Arc<dyn FileSystem>,
    group: &str,
) -> Result<(Arc<dyn Host>, Arc<Scanners>)> {
    let node = zookeeper.node().clone();
    let lock = zookeeper.hold_lock(&paths::scan_server(group, node.instance())).await?.id().clone();
    let server = Arc::new(ScanServer {
        metadata: Metadata::new(rpc.clone(), zookeeper.clone(), lock),
        files: Files::new(node.clone(), fs),
        cache: Mutex::default(),
        node: node.clone(),
        zookeeper,
    });
    let (host, scanners) = (server.clone(), Scanners::start(&node));
    rpc.network().listen(&node, scanner_services(scanners.clone(), host.clone()));
    node.maintain("let old views go", move || {
        server.cache.lock().retain(|(_, expires)| Instant::now() < *expires);
        server.files.forget_unused();
        std::future::ready(Ok(()))
    });
    Ok((host, scanners))
}

impl ScanServer {
    async fn load(&self, table: TableId, spot: Spot<'_>) -> Result<View> {
        let expires = Instant::now() + self.node.config().scan_server_cache;
        // Whatever is wrong with the table, its tablet server says it best.
        let record = self
            .zookeeper
            .catalog()
            .table(table)
            .await?
            .filter(|record| record.state == TableState::Online);
        let record = record.ok_or_else(|| error!(NotServing, "the table is not online"))?;
        let mut row = self.read_row(table, spot).await?;
        let files = loop {
            self.node.breakpoint(Breakpoint::BeforePin, Some(table)).await?;
            let pinned = self.pin(&row).await;
            let now = self.read_row(table, spot).await?;
            if now.extent == row.extent && now.files.starts_with(&row.files) {
                break pinned?;
            }
            row = now;
        };
        let mut snapshot = Snapshot::default();
        add_files(&mut snapshot, &files);
        let view =
            View { extent: row.extent.clone(), snapshot, rules: Rules::new(record.settings) };
        self.cache.lock().insert(row.extent, (view.clone(), expires));
        Ok(view)
    }

    /// A reserved tablet may be half split, or have had only some of its rows deleted.
    async fn read_row(&self, table: TableId, spot: Spot<'_>) -> Result<TabletRow> {
        let row = self.metadata.tablet_at(table, spot).await?.filter(|row| row.operation.is_none());
        row.ok_or_else(|| error!(NotServing, "a transaction has reserved the tablet"))
    }

    async fn pin(&self, row: &TabletRow) -> Result<Vec<OpenFile>> {
        self.files.open_all(&row.files).await
    }
}

#[async_trait]
impl Host for ScanServer {
    fn files(&self) -> &Files {
        &self.files
    }

    async fn view(
        self: Arc<Self>,
        table: TableId,
        spot: Spot<'_>,
        _: bool,
        caller: &Caller,
    ) -> Result<View> {
        let cached = self.cache.lock().find(table, spot).cloned();
        if let Some((view, _)) = cached.filter(|(_, expires)| Instant::now() < *expires) {
            return Ok(view);
        }
        let loaded = timeout_at(caller.soft_deadline(), self.load(table, spot)).await;
        loaded.unwrap_or_else(|_| Err(error!(Unavailable, "it cannot read the metadata")))
    }

    async fn confirm_lock(&self) -> Result<()> {
        Err(error!(NotServing, "it is a scan server, and cannot verify a read"))
    }

    /// Pins do not hold against a table's deletion, nor once the server has lost its lock.
    async fn explain(&self, tablet: &Extent, error: Error) -> Error {
        if error.kind() == ErrorKind::Storage {
            self.forget(tablet);
        }
        error
    }

    fn forget(&self, tablet: &Extent) {
        self.cache.lock().remove(tablet);
    }
}
