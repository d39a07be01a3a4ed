//! Reads. A plain one asks nobody, so a zombie can serve it stale; a verified one it cannot serve.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;

use super::TabletServer;
use super::tablet::Tablet;
use crate::reading::{Files, Host, View};
use crate::rpc::Caller;
use crate::rpc::proto::{Column, GetReply, GetRequest, Location, Selection};
use crate::schema::{Cell, Extent, Spot, TableId};
use crate::{Error, ErrorKind, Result};

#[async_trait]
impl Host for TabletServer {
    fn files(&self) -> &Files {
        &self.files
    }

    async fn view(
        self: Arc<Self>,
        table: TableId,
        spot: Spot<'_>,
        is_verified: bool,
        caller: &Caller,
    ) -> Result<View> {
        self.take_view(table, spot, is_verified, caller).await
    }

    async fn vouch(&self) -> Result<()> {
        self.confirm_lock().await
    }

    /// A zombie's files get collected. That is a reason to look for the real host, and no damage.
    async fn explain(&self, _: &Extent, error: Error) -> Error {
        match error.kind() {
            ErrorKind::Storage => self.confirm_lock().await.err().unwrap_or(error),
            _ => error,
        }
    }

    fn corrections(&self, assumed: Vec<Location>) -> Vec<Location> {
        self.tablets.corrections(assumed)
    }
}

impl TabletServer {
    async fn take_view(
        self: &Arc<Self>,
        table: TableId,
        spot: Spot<'_>,
        is_verified: bool,
        caller: &Caller,
    ) -> Result<View> {
        let tablet = self.tablets.find(table, spot, caller).await?;
        // A verified read waits its turn among the writes, so that none that its caller has given
        // up on can still land after it.
        let mut turn = None;
        if is_verified {
            let writer = turn.insert(tablet.writer().await?);
            self.settle_doubt(&tablet, writer, caller).await?;
        }
        tablet.ensure_readable()?;
        Ok(tablet.view())
    }

    pub(super) async fn read_row(
        self: &Arc<Self>,
        caller: Caller,
        request: GetRequest,
    ) -> Result<GetReply> {
        let GetRequest { table, row, selection, verified, .. } = request;
        let selection = selection.unwrap_or_default();
        selection.validate(&[])?;
        let view = self.take_view(TableId(table), Spot::At(&row), verified, &caller).await?;
        let cells = self.read_cells(view, &row, selection).await?;
        if verified {
            self.confirm_lock().await?;
        }
        Ok(GetReply { envelope: None, cells: cells.into_iter().map(Into::into).collect() })
    }

    /// What a client's `get` would return, for a condition or an update.
    pub(super) async fn read_column(
        &self,
        tablet: &Tablet,
        row: &[u8],
        column: Column,
        authorizations: &[Bytes],
    ) -> Result<Option<Cell>> {
        let selection = Selection::newest(Some(column), authorizations);
        Ok(self.read_cells(tablet.view(), row, selection).await?.pop())
    }

    async fn read_cells(&self, view: View, row: &[u8], selection: Selection) -> Result<Vec<Cell>> {
        let extent = view.extent.clone();
        match view.read_row(&self.node, row, selection).await {
            Err(error) => Err(self.explain(&extent, error).await),
            cells => cells,
        }
    }
}
