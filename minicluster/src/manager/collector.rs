//! Garbage collection: deletes the sorted files and the dead servers' logs that nothing needs.
//!
//! It takes no lock. A file is made by a server or a transaction, gets into the metadata, is replaced
//! there, and is last read by a scan. The collector looks in that same order, so a file cannot slip
//! past it by moving on:
//!
//! 1. List the files. No other is deleted.
//! 2. Ask the transactions, and the servers, which they are making.
//! 3. Read the metadata, and the snapshots' manifests.
//! 4. Ask the servers, and the scan servers, which they are reading.
//!
//! Snapshots break that order, since a reference can go from a tablet to a manifest and back. So a round deletes
//! no sorted file if a transaction has been carrying references at any time during it. Nor does one whose scan of
//! the metadata may have missed a row, because that row could refer to a file of any table.
//!
//! A server that does not answer ends the round. One without its lock is not asked: it can add nothing
//! to the metadata, and its pins are void. What is found to be garbage stays garbage, so the deletes
//! may be delayed for any time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_util::future::try_join_all;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};
use zk_emulator::Op;

use super::Manager;
use crate::coordination::paths;
use crate::error::Result;
use crate::node::{Breakpoint, EventKind, Retry};
use crate::rpc::proto::PinsRequest;
use crate::schema::{
    Instance, Server, TableId, TableState, TabletRow, Transaction, covers_table, layout,
};

#[derive(Default)]
pub(super) struct Collector {
    pub(super) wake: Notify,
    /// When each dead server's logs were first found unneeded. A new manager starts these over.
    unneeded_since: Mutex<BTreeMap<Instance, Instant>>,
}

/// Everything that keeps a file or a log alive.
#[derive(Default)]
struct Needs {
    files: BTreeSet<String>,
    /// What the paths of running imports' files start with.
    prefixes: Vec<String>,
    /// Whether there may be references to sorted files that have not been found.
    is_incomplete: bool,
    logs_of: BTreeSet<Instance>,
}

impl Needs {
    fn add_transaction(&mut self, txn: &Transaction) {
        if !txn.has_ended() {
            self.is_incomplete |= txn.is_carrying_files();
            self.files.extend(txn.operation.staged().map(String::from));
            self.prefixes.push(layout::imported(txn.table, txn.id));
        }
    }

    fn add_tablets(&mut self, rows: &[TabletRow]) {
        for row in rows {
            self.files.extend(row.paths().cloned());
            self.logs_of.extend(row.host().map(|host| host.instance));
            let attached = row.recovery.iter().flat_map(|recovery| &recovery.logs);
            self.logs_of.extend(attached.filter_map(|path| layout::log_writer(path)));
        }
    }

    fn includes(&self, path: &str) -> bool {
        self.is_incomplete
            || self.files.contains(path)
            || self.prefixes.iter().any(|prefix| path.starts_with(prefix))
    }
}

/// The tables of which `rows` leave some part uncovered.
fn tables_with_gaps(rows: &[TabletRow]) -> Vec<TableId> {
    let tables = rows.chunk_by(|a, b| a.extent.table == b.extent.table);
    tables.filter(|rows| !covers_table(rows)).map(|rows| rows[0].extent.table).collect()
}

impl Manager {
    pub(super) async fn collect_garbage(self: Arc<Self>) {
        loop {
            _ = timeout(self.node.config().maintenance_period, self.collector.wake.notified())
                .await;
            if let Err(error) = self.collect_once().await {
                tracing::debug!(node = %self.node.id(), %error, "could not collect garbage");
            }
        }
    }

    async fn collect_once(&self) -> Result<()> {
        let mut files =
            [self.list(layout::TABLES).await?, self.list(layout::STAGED).await?].concat();
        let mut writers = self.log_writers().await?;
        let needs = self.needs().await?;
        // So no later manager, whose work this one cannot see, has made or shared any of the files.
        self.zookeeper.confirm(&self.lock).await?;

        files.retain(|path| !needs.includes(path));
        writers.retain(|writer| !needs.logs_of.contains(writer));
        let writers = self.past_grace_period(writers);
        if files.is_empty() && writers.is_empty() {
            return Ok(());
        }
        self.node.breakpoint(Breakpoint::BeforeCollect, None).await?;
        for path in files {
            if self.fs.delete(&path).await? {
                self.node.emit(EventKind::FileCollected { path });
            }
        }
        for writer in writers {
            self.delete_logs(writer).await?;
        }
        Ok(())
    }

    async fn needs(&self) -> Result<Needs> {
        let carrying_steps = || self.transactions.carrying_steps.load(Ordering::SeqCst);
        let (mut needs, steps_before) = (Needs::default(), carrying_steps());
        self.recorded_transactions().await?.iter().for_each(|txn| needs.add_transaction(txn));
        let live = self.servers.current().await;
        needs.logs_of.extend(live.iter().map(|server| server.instance));
        needs.files.extend(self.pins(&live, &[]).await?);
        let rows = self.metadata.all_tablets().await?;
        needs.add_tablets(&rows);
        for table in tables_with_gaps(&rows) {
            // One that is being created or deleted does lack those rows.
            let state = self.zookeeper.catalog().table_state(table).await?;
            needs.is_incomplete |= state.is_some_and(TableState::is_visible);
        }
        for (_, snapshot) in self.zookeeper.catalog().snapshots().await? {
            needs.add_tablets(&self.read_manifest(&snapshot).await?);
            needs.files.insert(snapshot.manifest);
        }
        needs.is_incomplete |= carrying_steps() != steps_before;
        let mut scan_servers = Vec::new();
        for group in self.zookeeper.catalog().children(paths::SCAN_SERVERS).await? {
            scan_servers.extend(self.zookeeper.catalog().scan_servers(&group).await?);
        }
        needs.files.extend(self.pins(&self.servers.current().await, &scan_servers).await?);
        Ok(needs)
    }

    async fn pins(
        &self,
        tablet_servers: &BTreeSet<Server>,
        scan_servers: &[Server],
    ) -> Result<Vec<String>> {
        let attempt = Retry::forever(&self.node, &"ask for pins").attempt();
        let ask = |server: &Server| self.rpc.call(server.instance, attempt, PinsRequest::default());
        let requests: Vec<_> = tablet_servers.iter().chain(scan_servers).map(ask).collect();
        Ok(try_join_all(requests).await?.into_iter().flat_map(|reply| reply.files).collect())
    }

    async fn list(&self, directory: &str) -> Result<Vec<String>> {
        Ok(self.fs.list(directory).await?.into_iter().map(|file| file.path).collect())
    }

    /// The servers that have a log, or a directory of markers.
    async fn log_writers(&self) -> Result<BTreeSet<Instance>> {
        let (logs, marked) =
            (self.list(layout::LOGS).await?, self.zookeeper.catalog().children(paths::LOGS).await?);
        let marked = marked.iter().filter_map(|name| Instance::parse(name));
        Ok(logs.iter().filter_map(|path| layout::log_writer(path)).chain(marked).collect())
    }

    fn past_grace_period(&self, unneeded: BTreeSet<Instance>) -> Vec<Instance> {
        let mut since = self.collector.unneeded_since.lock();
        since.retain(|writer, _| unneeded.contains(writer));
        let grace = self.node.config().log_grace_period;
        let is_due =
            |writer: &_| since.entry(*writer).or_insert_with(Instant::now).elapsed() >= grace;
        unneeded.into_iter().filter(is_due).collect()
    }

    /// Markers first, so that none ever names a missing file.
    async fn delete_logs(&self, writer: Instance) -> Result<()> {
        let directory = paths::log_markers(writer);
        let markers = self.zookeeper.catalog().children(&directory).await?;
        for path in
            markers.iter().map(|name| format!("{directory}/{name}")).chain([directory.clone()])
        {
            self.zookeeper.fenced(&self.lock, [Op::delete(&path, None)]).await?;
        }
        for path in self.list(&layout::logs(writer)).await? {
            if self.fs.delete(&path).await? {
                self.node.emit(EventKind::LogCollected { path });
            }
        }
        self.closed_logs.forget(writer);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use minicluster_storage::RowRange;

    use super::*;
    use crate::schema::Extent;

    #[test]
    fn a_scan_that_has_missed_a_row_is_noticed() {
        let tablet =
            |table, rows: RowRange| TabletRow::empty(Extent { table: TableId(table), rows });
        let rows =
            [tablet(1, RowRange::all()), tablet(2, ("m"..).into()), tablet(3, RowRange::all())];
        assert_eq!(tables_with_gaps(&rows), [TableId(2)]);
    }
}
