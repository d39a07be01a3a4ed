//! Taking a tablet on, and giving it up.
//!
//! The manager's request is only a nudge. What entitles a server to load a tablet is the future
//! location in its row, which the load turns into the current one. No write is accepted before that,
//! and the location is cleared only when every write is in a file.

use std::sync::Arc;

use super::TabletServer;
use super::registry::Claim;
use super::tablet::Tablet;
use crate::Result;
use crate::coordination::paths;
use crate::error::error;
use crate::node::{Breakpoint, EventKind};
use crate::rpc::Caller;
use crate::rpc::proto::{self, EmptyReply, LoadRequest, UnloadRequest};
use crate::schema::{Extent, Location, TabletRow};

impl TabletServer {
    pub(super) async fn load_on_request(
        &self,
        caller: Caller,
        request: LoadRequest,
    ) -> Result<EmptyReply> {
        let claim = self.claim_for_manager(&caller, request.tablet).await?;
        if claim.tablet().is_none() {
            let tablet = claim.extent.clone();
            match self.load_tablet(&tablet).await {
                Ok(None) => {}
                Ok(Some((loaded, replayed))) => {
                    claim.loaded(Arc::new(loaded));
                    self.node.emit(EventKind::TabletLoaded { tablet, replayed });
                }
                Err(error) => {
                    claim.failed(error.clone());
                    self.node.emit(EventKind::LoadFailed { tablet, error: error.clone() });
                    return Err(error);
                }
            }
        }
        Ok(EmptyReply::default())
    }

    pub(super) async fn unload_on_request(
        self: &Arc<Self>,
        caller: Caller,
        request: UnloadRequest,
    ) -> Result<EmptyReply> {
        let claim = self.claim_for_manager(&caller, request.tablet).await?;
        let Some(tablet) = claim.tablet() else {
            let future = Location::Future(self.me.clone());
            let decline = |row: &mut TabletRow| _ = row.location.take_if(|at| *at == future);
            self.metadata.update(&claim.extent, decline).await?;
            claim.unloaded();
            return Ok(EmptyReply::default());
        };
        if let Err(error) = self.unload_tablet(&tablet, request.discard).await {
            tablet.set_closed(false).await;
            return Err(error);
        }
        claim.unloaded();
        self.log.unpin(tablet.stream, u64::MAX);
        self.trim_logs();
        self.node.emit(EventKind::TabletUnloaded { tablet: tablet.extent.clone() });
        Ok(EmptyReply::default())
    }

    /// Refuses all but the active manager, then waits for the turn to load or unload.
    async fn claim_for_manager(
        &self,
        caller: &Caller,
        tablet: Option<proto::Extent>,
    ) -> Result<Claim<'_>> {
        let lock = caller.lock.as_ref().filter(|lock| lock.path().starts_with(paths::MANAGERS));
        let lock = lock.ok_or_else(|| error!(InvalidInput, "only a manager may move tablets"))?;
        let claim = self.tablets.claim(tablet.unwrap_or_default().into(), caller).await?;
        self.zookeeper.confirm(lock).await?;
        Ok(claim)
    }

    /// Returns the tablet and how many records it replayed, unless it is not this server's to load.
    async fn load_tablet(&self, extent: &Extent) -> Result<Option<(Tablet, usize)>> {
        let future = Some(Location::Future(self.me.clone()));
        let row = self.metadata.tablet(extent).await?.filter(|row| row.location == future);
        let (Some(mut row), Some(table)) = (row, self.zookeeper.table(extent.table).await?) else {
            return Ok(None);
        };
        let replayed = self.replay(&row).await?;
        replayed.apply_to(&mut row);

        // Files are opened first, so that a damaged one fails the load while it can still fail.
        let stream = self.node.serial();
        let tablet = Tablet::new(extent.clone(), stream, &table.settings, row.sequence, row.time);
        tablet.install(&*self.fs, &row).await?;

        self.node.breakpoint(Breakpoint::BeforeLoadCommit, Some(extent.table)).await?;
        let commit = |row: &mut TabletRow| {
            if row.location == future {
                replayed.apply_to(row);
                row.location = Some(Location::Current { server: self.me.clone(), stream });
            }
        };
        let committed = self.metadata.update(extent, commit).await?;
        if !committed.is_some_and(|row| self.is_host(&tablet, &row)) {
            return Ok(None);
        }
        _ = self.node.breakpoint(Breakpoint::AfterLoadCommit, Some(extent.table)).await;
        Ok(Some((tablet, replayed.records)))
    }

    async fn unload_tablet(self: &Arc<Self>, tablet: &Tablet, discard: bool) -> Result<()> {
        // The first flush does most of the work while the tablet still serves.
        if !discard {
            self.flush_tablet(tablet).await?;
        }
        tablet.set_closed(true).await;
        if !discard {
            self.flush_tablet(tablet).await?;
        }
        // A flush that was under way must not leave a file behind in a deleted table.
        let _flushing = tablet.flushing.lock().await;
        self.node.breakpoint(Breakpoint::BeforeUnloadCommit, Some(tablet.extent.table)).await?;
        let release = |row: &mut TabletRow| {
            if self.is_host(tablet, row) {
                row.location = None;
            }
        };
        self.metadata.update(&tablet.extent, release).await?;
        tablet.abandon_memtables();
        Ok(())
    }
}
