//! Anti-entropy: compares what servers say that they host with what the metadata says.
//!
//! The two are read at different moments, so a difference may only be a tablet on the move. The manager
//! therefore decides nothing. It sends a load request, which has the server compare them itself.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::join_all;

use super::Manager;
use crate::error::Result;
use crate::rpc::proto::{LoadRequest, StatusRequest};
use crate::schema::{Extent, Server, TableId, TabletRow};

impl Manager {
    pub(super) async fn audit_metadata_tablet(self: Arc<Self>) -> Result<()> {
        let root = self.metadata.page(TableId::METADATA, &[]).await?;
        self.audit(&root, |extent| extent.table == TableId::METADATA).await
    }

    pub(super) async fn audit_other_tablets(self: Arc<Self>) -> Result<()> {
        let rows = self.metadata.all_tablets().await?;
        self.audit(&rows, |extent| extent.table != TableId::METADATA).await
    }

    async fn audit(&self, rows: &[TabletRow], is_audited: fn(&Extent) -> bool) -> Result<()> {
        let live = self.servers.read(|servers| servers.live.clone());
        let audits = live.iter().map(|server| self.audit_server(server, rows, is_audited));
        join_all(audits).await.into_iter().collect()
    }

    async fn audit_server(
        &self,
        server: &Server,
        rows: &[TabletRow],
        is_audited: fn(&Extent) -> bool,
    ) -> Result<()> {
        let status = self.command(server, StatusRequest::default()).await?;
        let serving: BTreeSet<_> = status.serving.into_iter().map(Extent::from).collect();
        let its_own = rows.iter().filter(|row| row.host() == Some(server));
        let expected: BTreeSet<_> = its_own.map(|row| row.extent.clone()).collect();

        let suspects = serving.symmetric_difference(&expected).filter(|extent| is_audited(extent));
        let load = |extent: &Extent| LoadRequest { envelope: None, tablet: Some(extent.into()) };
        let repairs: Vec<_> = suspects.map(|extent| self.command(server, load(extent))).collect();
        join_all(repairs).await.into_iter().try_for_each(|reply| reply.map(drop))
    }
}
