//! Moving a tablet. The transaction only records a destination; [assignment](crate::manager::plan)
//! does the rest, and clears the destination when the tablet is there or that server is gone.

use std::sync::Arc;

use minicluster_storage::RowRange;

use super::store::Transaction;
use crate::Result;
use crate::error::error;
use crate::manager::Manager;
use crate::schema::{NodeId, TabletRow};

impl Manager {
    pub(super) async fn request_move(
        &self,
        txn: &Transaction,
        row: &[u8],
        to: NodeId,
    ) -> Result<()> {
        _ = self.servers.refresh().await;
        if !self.servers.read(|live| live.iter().any(|server| server.instance.node == to)) {
            return Err(error!(InvalidState, "cannot move a tablet to {to}, which holds no lock"));
        }
        let extent = self.tablet_with(txn, row).await?.extent;
        let updated = self.metadata.update(&extent, |tablet| tablet.destination = Some(to)).await?;
        updated.map(drop).ok_or_else(|| error!(Unavailable, "the tablet {extent} is gone"))
    }

    pub(super) async fn await_move(
        self: &Arc<Self>,
        txn: &Transaction,
        row: &[u8],
        to: NodeId,
    ) -> Result<()> {
        self.review(txn.table);
        let is_over = |tablet: &TabletRow| tablet.destination != Some(to);
        self.await_tablets(txn, &RowRange::row(row), is_over).await?;
        match self.tablet_with(txn, row).await?.host() {
            Some(host) if host.instance.node == to => Ok(()),
            _ => Err(error!(InvalidState, "the move was overtaken by another, or {to} died")),
        }
    }

    async fn tablet_with(&self, txn: &Transaction, row: &[u8]) -> Result<TabletRow> {
        let page = self.metadata.page(txn.table, row).await?;
        let tablet = page.into_iter().next().filter(|tablet| tablet.extent.rows.contains(row));
        tablet.ok_or_else(|| txn.table_is_gone())
    }
}
