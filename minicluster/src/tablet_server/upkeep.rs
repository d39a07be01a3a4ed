//! What a tablet needs as it grows: compaction when it has many files, a split when they are large.
//!
//! Each change to its files prompts a look. A chore that fails waits for the next change, or the next
//! maintenance period.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use minicluster_storage::internal::Key;

use super::compaction::Compaction;
use super::tablet::Tablet;
use super::{TabletServer, compaction};
use crate::coordination::Switch;
use crate::error::Result;
use crate::reading::OpenFile;
use crate::schema::{TableId, successor};

impl TabletServer {
    /// The two chores are independent: a split needs a manager, and compaction must go on without one.
    pub(super) fn schedule_upkeep(self: &Arc<Self>, tablet: &Arc<Tablet>) {
        if self.compaction_due(tablet).is_some() {
            let chore = self.clone().compact_while_due(tablet.clone());
            self.start_chore(tablet, |tablet| &tablet.is_compaction_scheduled, chore);
        }
        if let Some(row) = self.split_due(tablet) {
            let chore = self.clone().request_split(tablet.clone(), row);
            self.start_chore(tablet, |tablet| &tablet.is_split_scheduled, chore);
        }
    }

    /// Starts `chore`, unless its `flag` says that it is running.
    fn start_chore(
        &self,
        tablet: &Arc<Tablet>,
        flag: fn(&Tablet) -> &AtomicBool,
        chore: impl Future<Output = Result<()>> + Send + 'static,
    ) {
        if flag(tablet).swap(true, Ordering::SeqCst) {
            return;
        }
        let (node, tablet) = (self.node.clone(), tablet.clone());
        self.node.spawn(async move {
            if let Err(error) = chore.await {
                tracing::debug!(node = %node.id(), %error, "put upkeep off");
            }
            flag(&tablet).store(false, Ordering::SeqCst);
            node.world().events.nudge();
        });
    }

    async fn compact_while_due(self: Arc<Self>, tablet: Arc<Tablet>) -> Result<()> {
        loop {
            let _compacting = tablet.compacting.lock().await;
            let Some(first) = self.compaction_due(&tablet) else { return Ok(()) };
            self.compact_from(&tablet, first, Compaction::default()).await?;
        }
    }

    async fn request_split(self: Arc<Self>, tablet: Arc<Tablet>, row: Bytes) -> Result<()> {
        // An earlier request that timed out may still be at work.
        let now = self.metadata.tablet(&tablet.extent).await?;
        if !now.is_some_and(|now| self.is_host(&tablet, &now) && now.operation.is_none()) {
            return Ok(());
        }
        if !self.zookeeper.is_on(Switch::Splits).await? {
            return Ok(());
        }
        self.table(&tablet).split([row]).await
    }

    fn compaction_due(&self, tablet: &Tablet) -> Option<usize> {
        let (files, threshold) = (tablet.files(), self.node.config().compaction_threshold);
        let is_manual = || tablet.rules().settings.manual_compactions;
        if files.len() < threshold || is_manual() || tablet.ensure_open().is_err() {
            return None;
        }
        let size = |file| blocks(tablet, file).map(|(_, size)| size).sum();
        compaction::choose(&files.iter().map(size).collect::<Vec<_>>(), threshold)
    }

    fn split_due(&self, tablet: &Tablet) -> Option<Bytes> {
        let (files, settings) = (tablet.files(), &tablet.rules().settings);
        let limit = settings.split_size.unwrap_or(self.node.config().split_size);
        let at_most: u64 = files.iter().map(|file| file.reference.size).sum();
        if at_most < limit || settings.manual_splits || tablet.extent.table == TableId::METADATA {
            return None;
        }
        tablet.ensure_open().ok()?;
        let blocks = files.iter().flat_map(|file| blocks(tablet, file));
        let [lower, upper] =
            midpoint(blocks.map(|(key, size)| (key.row(), size)).collect(), limit)?;
        Some(if settings.conventions.inclusive_splits { successor(&lower) } else { upper })
    }
}

/// The blocks of `file` that end in the tablet. Those of a tablet that shares it do not count.
fn blocks<'a>(
    tablet: &Tablet,
    file: &'a OpenFile,
) -> impl Iterator<Item = (&'a Key, u64)> + use<'a> {
    file.file.blocks_in(&file.reference.rows.intersect(&tablet.extent.rows))
}

/// Given each block's last row and size: the two of those rows between which they are halved, if they come to
/// `limit` and each half would get one. A row is never split.
fn midpoint(mut blocks: Vec<(Bytes, u64)>, limit: u64) -> Option<[Bytes; 2]> {
    let total: u64 = blocks.iter().map(|(_, size)| size).sum();
    blocks.sort();
    let (first, mut so_far) = (&blocks.first()?.0, 0);
    let middle = blocks.iter().find(|(row, size)| {
        so_far += size;
        so_far > total / 2 && row > first
    });
    let (upper, _) = middle.filter(|_| total >= limit)?;
    let (lower, _) = blocks.iter().rfind(|(row, _)| row < upper)?;
    Some([lower.clone(), upper.clone()])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(blocks: &[(&'static str, u64)], limit: u64) -> Option<[Bytes; 2]> {
        midpoint(blocks.iter().map(|(row, size)| (Bytes::from(*row), *size)).collect(), limit)
    }

    #[test]
    fn a_tablet_is_halved_by_bytes_but_never_inside_a_row() {
        let even = [("d", 5), ("a", 5), ("c", 5), ("b", 5)];
        assert_eq!(split(&even, 20).unwrap(), ["b", "c"]);
        assert_eq!(split(&even, 21), None);
        assert_eq!(split(&[("a", 50), ("a", 50), ("b", 1)], 20).unwrap(), ["a", "b"]);
        assert_eq!(split(&[("a", 50), ("a", 50)], 20), None);
    }
}
