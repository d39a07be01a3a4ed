//! How a step waits: woken by the manager's progress, and saying what for.

use std::sync::Arc;

use minicluster_storage::RowRange;
use tokio::time::timeout;

use super::store::Transaction;
use crate::Result;
use crate::manager::Manager;
use crate::schema::{Location, TabletRow};

impl Manager {
    /// Waits for `progress`, which was taken before finding out that there is `reason` to wait.
    pub(super) async fn wait(
        &self,
        txn: &Transaction,
        progress: impl Future<Output = ()>,
        reason: impl std::fmt::Display,
    ) {
        self.report(txn, format_args!("is waiting, because {reason}"));
        // Soon enough that a client's last attempt hears an up-to-date reason.
        let config = self.node.config();
        _ = timeout(config.backstop_period().min(config.rpc_timeout / 2), progress).await;
    }

    /// Waits until each tablet that overlaps `rows` has been seen ready, in order.
    pub(super) async fn await_tablets(
        self: &Arc<Self>,
        txn: &Transaction,
        rows: &RowRange,
        is_ready: impl Fn(&TabletRow) -> bool,
    ) -> Result<()> {
        let mut next = Some(rows.start().clone());
        while let Some(from) = next.clone().filter(|from| rows.contains(from)) {
            let progress = self.progress.changed();
            let mut page = self.metadata.page(txn.table, &from).await?;
            page.retain(|row| !row.extent.rows.intersect(rows).is_empty());
            match page.iter().find(|row| !is_ready(row)) {
                Some(row) => {
                    next = Some(row.extent.rows.start().max(&from).clone());
                    self.wait(txn, progress, self.describe(row)).await;
                }
                None => next = page.last().and_then(|last| last.extent.rows.end().cloned()),
            }
        }
        Ok(())
    }

    /// Waits until the tablets of the transaction's table have hosts, or the table is gone.
    pub(super) async fn await_hosted(self: &Arc<Self>, txn: &Transaction) -> Result<()> {
        self.review(txn.table);
        self.await_tablets(txn, &RowRange::all(), |row| row.host().is_some()).await
    }

    fn describe(&self, row: &TabletRow) -> String {
        let state = match &row.location {
            None => "has no server".into(),
            Some(Location::Future(server)) => format!("is assigned to {}", server.instance.node),
            Some(Location::Current { server, .. }) => format!("is on {}", server.instance.node),
        };
        let obstacle = self.assignments.obstacle(&row.extent);
        let obstacle = obstacle.map(|error| format!(" ({error})")).unwrap_or_default();
        format!("tablet {} {state}{obstacle}", row.extent.rows)
    }
}
