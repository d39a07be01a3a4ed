//! Moving tablets. The transaction only records a destination; [assignment](crate::manager::plan)
//! does the rest, and clears the destination when the tablet is there or that server is gone.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::waiting::unless_deleted;
use crate::error::{Result, error};
use crate::manager::Manager;
use crate::schema::{NodeId, TableState, TabletRow, Transaction};

impl Manager {
    pub(super) async fn request_move(
        self: &Arc<Self>,
        txn: &Transaction,
        to: NodeId,
    ) -> Result<()> {
        _ = self.servers.refresh().await;
        if !self.servers.read(|servers| servers.accepts(to)) {
            return Err(error!(
                InvalidState,
                "cannot move a tablet to {to}, which holds no lock or is stopping"
            ));
        }
        let mut walk = self.walk(txn);
        while let Some(tablet) = walk.tablet().await? {
            ensure_enabled(txn, walk.state)?;
            walk.change(&tablet, |row| row.destination = Some(to)).await?;
            self.tend(tablet.extent);
        }
        Ok(())
    }

    pub(super) async fn await_move(&self, txn: &Transaction, to: NodeId) -> Result<()> {
        let mut walk = self.walk(txn);
        while let Some(tablet) = walk.tablet().await? {
            ensure_enabled(txn, walk.state)?;
            if tablet.host().is_some_and(|host| host.instance.node == to) {
                walk.pass(&tablet);
            } else if tablet.destination == Some(to) {
                walk.wait_for(&tablet).await;
            } else {
                return Err(error!(
                    InvalidState,
                    "the move was overtaken by another, or {to} died"
                ));
            }
        }
        Ok(())
    }

    pub(super) async fn await_all_moves(&self, txn: &Transaction) -> Result<()> {
        let rows = self.metadata.all_tablets().await?;
        let moving = rows.iter().filter(|row| row.destination.is_some());
        let is_over =
            |row: &TabletRow, state| row.destination.is_none() || !row.wants_host(Some(state));
        for table in moving.map(|row| row.extent.table).collect::<BTreeSet<_>>() {
            unless_deleted(
                self.await_tablets(&Transaction { table, ..txn.clone() }, is_over).await,
            )?;
        }
        Ok(())
    }
}

fn ensure_enabled(txn: &Transaction, state: TableState) -> Result<()> {
    if state == TableState::Disabled {
        return Err(error!(TableDisabled, "the table {} is disabled; enable it first", txn.target));
    }
    Ok(())
}
