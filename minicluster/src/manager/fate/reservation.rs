//! Reserving tablets, for an operation that changes their extents or takes data away.
//!
//! There are no table locks: a transaction writes its id into each row, and only operations on the same
//! tablets wait for it. All reserve from the first row to the last, so none waits in a circle. A reserved
//! tablet is unloaded and not assigned again. Only once it is seen idle is it the transaction's to change:
//! it may have been assigned just before the id was written, or its server may have died since.

use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::RowRange;

use super::write_all;
use crate::error::ErrorKind::{Corrupt, Storage, Unsupported};
use crate::error::Result;
use crate::manager::Manager;
use crate::schema::{TabletRow, Transaction};

impl Manager {
    /// Reserves those of the transaction's tablets that it `needs`, looking only at those that hold a
    /// row which `next` gives for the rows that are left. Returns a range that covers them.
    pub(super) async fn reserve_tablets(
        self: &Arc<Self>,
        txn: &Transaction,
        next: impl Fn(Bytes) -> Option<Bytes>,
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
            walk.next = walk.next.take().and_then(&next);
        }
        Ok(span)
    }

    /// Gives up on a tablet that storage keeps from getting there, or its neighbours would stay offline.
    pub(super) async fn await_reserved(&self, txn: &Transaction) -> Result<()> {
        loop {
            let mark = self.progress.mark();
            self.table_state(txn).await?;
            let mut busy = self.reserved(txn).await?;
            busy.retain(|row| !row.is_idle());
            let mut obstacles =
                busy.iter().filter_map(|row| self.assignments.obstacle(&row.extent));
            let damage =
                obstacles.find(|error| matches!(error.kind(), Corrupt | Unsupported | Storage));
            match (damage, busy.first()) {
                (Some(error), _) => return Err(error),
                (None, Some(row)) => self.wait(txn, mark, self.describe(row)).await,
                (None, None) => return Ok(()),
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
