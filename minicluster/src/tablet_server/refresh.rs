//! Refreshing: catching up with what others have changed in a tablet's row or its table's settings.
//!
//! Rows reach a tablet from flushes, compactions and refreshes, in any order. The file counter in each
//! says which is newest, so no lock has to span them, and a request that one of them has covered
//! costs nothing.

use std::sync::Arc;

use super::tablet::Tablet;
use super::{TabletHandle, TabletServer};
use crate::error::Result;
use crate::node::{Breakpoint, EventKind};
use crate::rpc::Caller;
use crate::rpc::proto::{EmptyReply, RefreshRequest};
use crate::schema::TabletRow;

impl TabletServer {
    pub(super) async fn refresh_on_request(
        self: Arc<Self>,
        caller: Caller,
        request: RefreshRequest,
    ) -> Result<EmptyReply> {
        // A load in progress may have read too early. One that has not begun will read afresh.
        let extent = request.tablet.unwrap_or_default().into();
        let tablet = self.tablets.claim(extent, &caller).await?.tablet();
        if let Some(tablet) = tablet {
            if request.settings {
                self.refresh_settings(&tablet).await?;
            }
            if tablet.revision() < request.revision {
                self.refresh_files(&tablet).await?;
            } else if !request.settings {
                self.node.emit(EventKind::RefreshSkipped { tablet: tablet.extent.clone() });
            }
        }
        Ok(EmptyReply::default())
    }

    pub(super) async fn refresh_files(self: &Arc<Self>, tablet: &Arc<Tablet>) -> Result<()> {
        let row = self.metadata.tablet(&tablet.extent).await?;
        let is_news = |row: &_| self.is_host(tablet, row) && row.revision > tablet.revision();
        let Some(row) = row.filter(is_news) else { return Ok(()) };
        self.node.breakpoint(Breakpoint::BeforeRefreshInstall, Some(row.extent.table)).await?;
        self.install(tablet, &row).await?;
        self.node.emit(EventKind::Refreshed { tablet: row.extent });
        Ok(())
    }

    pub(super) async fn refresh_settings(self: &Arc<Self>, tablet: &Arc<Tablet>) -> Result<()> {
        // Read them under the write lock, so that older settings cannot overtake newer ones.
        let mut guard = tablet.lock_writes().await?;
        let table = self.zookeeper.catalog().table(tablet.extent.table).await?;
        if let Some(table) = table.filter(|table| table.settings != tablet.rules().settings) {
            // Those writes were checked against the old settings. Their writers hear how they have fared.
            let handle = TabletHandle { server: self.clone(), tablet: tablet.clone() };
            _ = handle.commit_group(&mut guard).await;
            tablet.configure(&guard, &table.settings);
        }
        Ok(())
    }

    /// Shows readers a `row` that names this server as host, and acts on what has changed.
    pub(super) async fn install(
        self: &Arc<Self>,
        tablet: &Arc<Tablet>,
        row: &TabletRow,
    ) -> Result<()> {
        tablet.install(&self.files, row).await?;
        self.allowance.reconsider();
        self.log.unpin(tablet.stream, row.sequence);
        self.trim_logs();
        self.schedule_upkeep(tablet);
        Ok(())
    }
}
