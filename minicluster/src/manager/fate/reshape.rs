//! Splitting, merging and deleting rows: edits to the rows of [reserved](super::reservation) tablets.
//! No file is read or written.
//!
//! A split adds rows before it shrinks one, and a merge widens one before it removes any. So at every
//! moment each file is in some row, and a step that is cut short finds in the rows what is left to do.

use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::RowRange;

use super::write_all;
use crate::error::{Result, error};
use crate::manager::Manager;
use crate::schema::transaction::{Operation, Staged};
use crate::schema::{Conventions, TabletRow, Transaction, limits, record};

/// Leaves a merged tablet's row room to grow, until a compaction has shrunk it.
const MAX_MERGED_ROW_BYTES: usize = limits::MAX_VALUE_BYTES / 2;

/// Those of the sorted `splits` that would divide a tablet with these `rows`.
fn inside<'a>(splits: &'a [Bytes], rows: &RowRange) -> &'a [Bytes] {
    let after_start = &splits[splits.partition_point(|split| split <= rows.start())..];
    &after_start[..after_start.partition_point(|split| rows.contains(split))]
}

fn require_room(merged: &TabletRow, cause: &str) -> Result<()> {
    let fits = record::encode(merged).len() <= MAX_MERGED_ROW_BYTES;
    fits.then_some(()).ok_or_else(|| error!(InvalidState, "{cause}"))
}

impl Manager {
    /// The rows at which tablets start once a table has been split at these points, in order.
    pub(super) async fn boundaries(
        &self,
        conventions: Conventions,
        splits: &Staged,
    ) -> Result<Vec<Bytes>> {
        let points = self.staged_rows(splits).await?.into_iter();
        let mut rows: Vec<_> = points.map(|point| conventions.boundary(point)).collect();
        rows.dedup();
        Ok(rows)
    }

    pub(super) async fn reserve_for_split(
        self: &Arc<Self>,
        txn: &mut Transaction,
        splits: &Staged,
    ) -> Result<()> {
        let splits = self.boundaries(self.conventions(txn).await?, splits).await?;
        let next = |from| splits.get(splits.partition_point(|split| *split < from)).cloned();
        txn.rows =
            self.reserve_tablets(txn, next, |rows| !inside(&splits, rows).is_empty()).await?;
        Ok(())
    }

    pub(super) async fn split_tablets(&self, txn: &Transaction, splits: &[Bytes]) -> Result<()> {
        for parent in self.reserved(txn).await? {
            let mut daughters = parent.extent.divide(inside(splits, &parent.extent.rows));
            let Some(last) = daughters.pop().filter(|last| *last != parent.extent) else {
                continue;
            };
            let create = |extent| async { self.metadata.create(parent.part(extent)).await };
            write_all(daughters.into_iter().map(create).collect()).await?;
            self.metadata.update(&parent.extent, |row| *row = row.part(last.clone())).await?;
        }
        Ok(())
    }

    pub(super) async fn reserve_for_merge(self: &Arc<Self>, txn: &mut Transaction) -> Result<()> {
        txn.rows = self.reserve_tablets(txn, Some, |rows| !rows.covers(&txn.rows)).await?;
        Ok(())
    }

    pub(super) async fn merge_tablets(&self, txn: &Transaction) -> Result<()> {
        let tablets = self.reserved(txn).await?;
        let Some((last, lower)) = tablets.split_last() else { return Ok(()) };
        if !last.extent.rows.covers(&txn.rows) {
            let merged = last.merged_with(lower);
            // A restore is past its commit here, and has made this check before that.
            if txn.operation == Operation::Merge {
                let advice = "compact them, or merge fewer at a time";
                let cause =
                    format!("{} files are too many for one tablet; {advice}", merged.files.len());
                require_room(&merged, &cause)?;
            }
            self.metadata.update(&last.extent, |row| *row = merged.clone()).await?;
        }
        let is_mine = |row: &TabletRow| row.operation == Some(txn.id);
        write_all(lower.iter().map(|row| self.metadata.delete_if(&row.extent, is_mine)).collect())
            .await
    }

    /// A restore empties the tablets and merges them. That leaves the load markers of running imports.
    pub(super) async fn check_emptied_merge(&self, txn: &Transaction) -> Result<()> {
        let mut tablets = self.reserved(txn).await?;
        tablets.iter_mut().for_each(|tablet| tablet.files.clear());
        let Some((last, lower)) = tablets.split_last() else { return Ok(()) };
        require_room(&last.merged_with(lower), "an import into many tablets has to end first")
    }

    /// Accumulo drops each tablet that this empties, unless it is the last, so its logical time goes too.
    pub(super) async fn delete_rows(&self, txn: &Transaction) -> Result<()> {
        let is_logical = self.conventions(txn).await?.logical_time;
        let cut = |row: &mut TabletRow| {
            row.delete_rows(&txn.rows);
            if is_logical && txn.rows.covers(&row.extent.rows) && row.extent.rows.end().is_some() {
                row.time = 0;
            }
        };
        let cut = |TabletRow { extent, .. }| async move {
            self.metadata.update(&extent, cut).await.map(drop)
        };
        write_all(self.reserved(txn).await?.into_iter().map(cut).collect()).await
    }
}
