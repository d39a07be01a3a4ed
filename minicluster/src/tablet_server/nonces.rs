//! Nonces that follow their tablet, so that a write which is sent again applies once wherever it arrives.
//!
//! A write's nonce is in its log record, and recovery finds it there. Before a flush lets the log go, it copies
//! the records that have nonces to a file, and the update that commits the flush lists that file in the
//! tablet's row. A server that loads the tablet reads those files. The record also holds the cells that the
//! write made, from which the second call gets the first one's answer.

use minicluster_storage::internal::log::{Log, LogWriter, Record};

use super::TabletServer;
use crate::error::Result;
use crate::reading::PinnedPath;
use crate::rpc::Nonce;
use crate::schema::{NonceFile, TableId, TabletRow};

/// A file of nonces, which is in use until this is dropped.
#[derive(Default)]
pub(super) struct SavedNonces {
    /// Absent if there were none.
    pub(super) file: Option<NonceFile>,
    _pin: Option<PinnedPath>,
}

impl TabletServer {
    pub(super) fn remember(&self, Record { nonce, batch, .. }: &Record) {
        let Some(nonce) = nonce.map(Nonce) else { return };
        let mut answers = self.answers.lock();
        if answers.get(nonce).is_none() {
            answers.insert(nonce, batch.clone(), batch.size());
        }
    }

    pub(super) async fn save_nonces(
        &self,
        table: TableId,
        records: &[Record],
    ) -> Result<SavedNonces> {
        if records.is_empty() {
            return Ok(SavedNonces::default());
        }
        let pinned = self.files.pin_new(table, "nonces");
        let mut writer = LogWriter::create(&*self.fs, &pinned.path).await?;
        writer.append_all(records).await?;
        let (time, size) = (self.node.world().clock.millis(), writer.size());
        writer.close().await?;
        let file = NonceFile { time, path: pinned.path.clone(), size };
        Ok(SavedNonces { file: Some(file), _pin: Some(pinned) })
    }

    pub(super) async fn load_nonces(&self, row: &TabletRow) -> Result<()> {
        let now = self.node.world().clock.millis();
        for file in row.nonces.iter().filter(|file| !file.has_expired(now)) {
            // The daughters of a split all list their parent's files.
            let mut loaded = self.loaded_nonces.lock().await;
            if !loaded.contains(file) {
                let log = Log::read(&*self.fs, &file.path).await?;
                log.into_records().for_each(|record| self.remember(&record));
                loaded.insert(file.clone());
            }
            while loaded.first().is_some_and(|oldest| oldest.has_expired(now)) {
                loaded.pop_first();
            }
        }
        Ok(())
    }
}
