//! Reads. A plain one asks nobody, so a zombie can serve it stale; a verified one it cannot serve.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use minicluster_storage::RowRange;

use super::TabletServer;
use super::tablet::Tablet;
use crate::error::{Error, ErrorKind, Result};
use crate::reading::{Files, Host, View};
use crate::rpc::proto::{Column, GetReply, GetRequest, Location, Selection};
use crate::rpc::{Caller, encode_cell};
use crate::schema::{Cell, CellRef, Extent, Spot, TableId};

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
        let mut cells = Vec::new();
        self.visit_row(view, &row, selection, |cell| encode_cell(&mut cells, cell)).await?;
        if verified {
            self.confirm_lock().await?;
        }
        Ok(GetReply { envelope: None, cells: cells.into() })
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
        let mut newest = None;
        self.visit_row(tablet.view(), row, selection, |cell| newest = Some(cell.to_cell())).await?;
        Ok(newest)
    }

    async fn visit_row(
        &self,
        view: View,
        row: &[u8],
        selection: Selection,
        visit: impl FnMut(CellRef<'_>),
    ) -> Result<()> {
        let extent = view.extent.clone();
        match view.read(&self.node, &RowRange::row(row), false, selection)?.visit(visit).await {
            Err(error) => Err(self.explain(&extent, error).await),
            Ok(_) => Ok(()),
        }
    }
}
