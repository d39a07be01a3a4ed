//! Telling hosts that their tablets' files or settings have changed.
//!
//! Nothing is recorded for them to find later. Each is asked until it answers, dies or loses the tablet:
//! in the last two cases the next host reads the row afresh.

use futures_util::future::try_join_all;

use crate::error::Result;
use crate::manager::Manager;
use crate::node::Retry;
use crate::rpc::proto::RefreshRequest;
use crate::schema::transaction::Operation;
use crate::schema::{TabletRow, Transaction};

impl Manager {
    pub(super) async fn refresh_tablets(&self, txn: &Transaction) -> Result<()> {
        let settings = matches!(txn.operation, Operation::AlterTable { .. });
        let mut rows = self.metadata.tablets(txn.table, &txn.rows).await?;
        rows.retain(|row| settings || row.is_marked_by(txn.id));
        let refreshes: Vec<_> =
            rows.iter().map(|row| self.refresh_tablet(txn, row, settings)).collect();
        try_join_all(refreshes).await.map(drop)
    }

    async fn refresh_tablet(
        &self,
        txn: &Transaction,
        row: &TabletRow,
        settings: bool,
    ) -> Result<()> {
        let Some(server) = row.server() else { return Ok(()) };
        let tablet = Some((&row.extent).into());
        let request = RefreshRequest { envelope: None, tablet, revision: row.revision, settings };
        let mut retry = Retry::forever(&self.node, &"refresh a tablet");
        while let Err(error) = self.command(server, request.clone()).await {
            let now = self.metadata.tablet(&row.extent).await?;
            let still_has_it = now.as_ref().and_then(TabletRow::server) == Some(server);
            if !still_has_it || !self.zookeeper.is_held(&server.lock).await? {
                break;
            }
            self.report(txn, format_args!("cannot refresh tablet {}: {error}", row.extent.rows));
            retry.back_off(&error).await;
        }
        Ok(())
    }
}
