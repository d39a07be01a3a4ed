//! Reserving tablets, for an operation that changes their extents or takes data away.
//!
//! There are no table locks: a transaction writes its id into each row, and only operations on the same
//! tablets wait for it. All reserve from the first row to the last, so none waits in a circle. A reserved
//! tablet is unloaded and not assigned again. Only once it is seen idle is it the transaction's to change:
//! it may have been assigned just before the id was written, or its server may have died since.

use std::sync::Arc;

use minicluster_storage::RowRange;

use super::write_all;
use crate::Result;
use crate::manager::Manager;
use crate::schema::{TabletRow, Transaction};

impl Manager {
    /// Reserves those of the transaction's tablets that it `needs`. Returns a range that covers them.
    pub(super) async fn reserve_tablets(
        self: &Arc<Self>,
        txn: &Transaction,
        needs: impl Fn(&RowRange) -> bool,
    ) -> Result<RowRange> {
        // An earlier run must not hold a later tablet while this one waits for an earlier one.
        self.release_tablets(txn).await?;
        let reserve = |row: &mut TabletRow| {
            row.operation = Some(txn.id);
            // It goes back to the server that clients know.
            row.destination = row.destination.or(row.host().map(|host| host.instance.node));
        };
        let (mut walk, mut span) = (self.walk(txn), txn.rows.clone());
        while let Some(tablet) = walk.tablet().await? {
            // The extent of a tablet that another has reserved says nothing of what will be there.
            if tablet.operation.is_some() {
                walk.wait_for(&tablet).await;
            } else if !needs(&tablet.extent.rows) {
                walk.pass(&tablet);
            } else if walk.change(&tablet, reserve).await? {
                span = span.span(&tablet.extent.rows);
                self.tend(tablet.extent);
            }
        }
        Ok(span)
    }

    pub(super) async fn await_reserved(&self, txn: &Transaction) -> Result<()> {
        loop {
            let mark = self.progress.mark();
            self.table_state(txn).await?;
            match self.reserved(txn).await?.iter().find(|row| !row.is_idle()) {
                Some(row) => self.wait(txn, mark, self.describe(row)).await,
                None => return Ok(()),
            }
        }
    }

    /// The rows of the tablets that the transaction has reserved, by their ends.
    pub(super) async fn reserved(&self, txn: &Transaction) -> Result<Vec<TabletRow>> {
        let mut rows = self.metadata.tablets(txn.table, &txn.rows).await?;
        rows.retain(|row| row.operation == Some(txn.id));
        Ok(rows)
    }

    pub(super) async fn release_tablets(self: &Arc<Self>, txn: &Transaction) -> Result<()> {
        let release = |TabletRow { extent, .. }| async move {
            let clear = |row: &mut TabletRow| _ = row.operation.take_if(|id| *id == txn.id);
            self.metadata.update(&extent, clear).await?;
            self.tend(extent);
            Ok(())
        };
        write_all(self.reserved(txn).await?.into_iter().map(release).collect()).await
    }
}
