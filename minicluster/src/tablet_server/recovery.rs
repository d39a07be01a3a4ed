//! Replaying a dead server's logs.
//!
//! The manager closed the logs before it attached them, so they hold every write that was ever
//! acknowledged. Replay changes nothing by itself: its result goes into a new file, and one update
//! adds that file, drops the logs and names the new host. A server that dies on the way leaves the row
//! as it was, for the next one to start over.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use minicluster_storage::fs::FileSystem;
use minicluster_storage::internal::log::{Log, replay};
use minicluster_storage::internal::{Memtable, Snapshot};
use tokio::sync::Mutex as AsyncMutex;

use super::TabletServer;
use super::nonces::SavedNonces;
use crate::error::Result;
use crate::node::Breakpoint;
use crate::reading::{NewFile, Rewrite, View};
use crate::schema::{Recovery, TabletRow};

/// The logs that loads are using, so that a dead server's tablets need not each read them.
#[derive(Default)]
pub(super) struct RecoveredLogs(AsyncMutex<BTreeMap<String, Weak<Log>>>);

impl RecoveredLogs {
    async fn read(&self, fs: &dyn FileSystem, path: &str) -> Result<Arc<Log>> {
        let mut logs = self.0.lock().await;
        logs.retain(|_, log| log.strong_count() > 0);
        if let Some(log) = logs.get(path).and_then(Weak::upgrade) {
            return Ok(log);
        }
        let log = Arc::new(Log::read(fs, path).await?);
        logs.insert(path.to_owned(), Arc::downgrade(&log));
        Ok(log)
    }
}

/// What a tablet's logs add to its row.
#[derive(Default)]
pub(super) struct Replayed {
    pub(super) records: usize,
    new: NewFile,
    nonces: SavedNonces,
    sequence: u64,
    time: u64,
    /// Kept for the loads that run beside this one.
    _logs: Vec<Arc<Log>>,
}

impl Replayed {
    pub(super) fn apply_to(&self, row: &mut TabletRow) {
        row.files.extend(self.new.file.clone());
        row.add_nonces(self.nonces.file.clone());
        row.sequence = row.sequence.max(self.sequence);
        row.time = row.time.max(self.time);
        row.recovery = None;
    }
}

impl TabletServer {
    pub(super) async fn replay(
        &self,
        row: &TabletRow,
        recovery: Option<Recovery>,
    ) -> Result<Replayed> {
        let Some(recovery) = recovery else { return Ok(Replayed::default()) };
        self.node.breakpoint(Breakpoint::BeforeReplay, Some(row.extent.table)).await?;
        let mut logs = Vec::new();
        for path in &recovery.logs {
            // The server's own logs still grow, so no earlier reading of them will do.
            logs.push(match row.host() {
                Some(_) => Arc::new(Log::read(&*self.fs, path).await?),
                None => self.recovered_logs.read(&*self.fs, path).await?,
            });
        }
        let records = replay(logs.iter().map(Arc::as_ref), recovery.stream, row.sequence);
        let memtable = Arc::new(Memtable::default());
        records.iter().for_each(|record| _ = memtable.insert(&record.batch));
        let mut snapshot = Snapshot::default();
        snapshot.add_memtable(memtable);
        let view = View { extent: row.extent.clone(), snapshot, rules: Arc::default() };
        let nonces: Vec<_> =
            records.iter().copied().filter(|it| it.nonce.is_some()).cloned().collect();
        Ok(Replayed {
            nonces: self.save_nonces(row.extent.table, &nonces).await?,
            records: records.len(),
            sequence: records.last().map_or(0, |last| last.batch.last_sequence()),
            time: records.last().map_or(0, |last| last.time),
            new: self.files.write(Rewrite::copy(view), || Ok(())).await?,
            _logs: logs,
        })
    }
}
