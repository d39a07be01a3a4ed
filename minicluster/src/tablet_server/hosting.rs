//! Taking a tablet on, and giving it up.
//!
//! The manager's request is only a nudge. What entitles a server to load a tablet is the future
//! location in its row, which the load turns into the current one. No write is accepted before that,
//! and the location is cleared only when every write is in a file.
//!
//! Both requests start by comparing the row with what the server has, so they also repair a server
//! that is at odds with the metadata, and do no harm when they come late or twice.

use std::sync::Arc;

use super::TabletServer;
use super::registry::Claim;
use super::tablet::{Access, Tablet};
use crate::coordination::paths;
use crate::error::{Result, error};
use crate::node::{Breakpoint, EventKind, NodeState};
use crate::rpc::Caller;
use crate::rpc::proto::{self, EmptyReply, LoadRequest, UnloadRequest};
use crate::schema::{Location, LockId, NodeId, Recovery, TabletRow};

/// How an attempt to load ended.
enum Load {
    /// With the number of log records that were replayed.
    Done(Arc<Tablet>, usize),
    /// The row has changed meanwhile, to this.
    Overtaken(Option<Box<TabletRow>>),
    NotWanted,
}

impl TabletServer {
    pub(super) async fn load_on_request(
        self: Arc<Self>,
        caller: Caller,
        request: LoadRequest,
    ) -> Result<EmptyReply> {
        let claim = self.claim_for_manager(&caller, request.tablet).await?;
        self.follow(&claim, self.metadata.tablet(&claim.extent).await?).await?;
        Ok(EmptyReply::default())
    }

    pub(super) async fn unload_on_request(
        self: Arc<Self>,
        caller: Caller,
        request: UnloadRequest,
    ) -> Result<EmptyReply> {
        let claim = self.claim_for_manager(&caller, request.tablet).await?;
        let future = Location::Future(self.me.clone());
        let decline = |row: &mut TabletRow| _ = row.location.take_if(|at| *at == future);
        self.follow(&claim, self.metadata.update(&claim.extent, decline).await?).await?;
        let Some(tablet) = claim.tablet() else {
            claim.unloaded();
            return Ok(EmptyReply::default());
        };
        let destination = self.give_up(&tablet, request.discard).await?;
        self.discard(&claim, &tablet).await;
        if let Some(to) = destination.filter(|to| *to != self.node.id()) {
            claim.departed(to, tablet.epoch + 1);
        }
        self.node.emit(EventKind::TabletUnloaded { tablet: tablet.extent.clone() });
        Ok(EmptyReply::default())
    }

    /// Exits, and leaves no log behind. The caller hears of that through the lock.
    pub(super) async fn stop_on_request(self: Arc<Self>, caller: Caller) -> Result<EmptyReply> {
        self.zookeeper.confirm(managers_lock(&caller)?).await?;
        self.log.close().await;
        self.log.release().await?;
        if !self.tablets.is_empty() {
            return Err(error!(Unavailable, "it still has tablets"));
        }
        self.node.stop(NodeState::Exited);
        std::future::pending().await
    }

    /// Refuses all but the active manager, then waits until nobody else is loading or unloading the tablet.
    async fn claim_for_manager(
        &self,
        caller: &Caller,
        tablet: Option<proto::Extent>,
    ) -> Result<Claim<'_>> {
        let lock = managers_lock(caller)?;
        let claim = self.tablets.claim(tablet.unwrap_or_default().into(), caller).await?;
        self.zookeeper.confirm(lock).await?;
        Ok(claim)
    }

    /// Hosts the tablet if its `row` says so, and otherwise not.
    async fn follow(self: &Arc<Self>, claim: &Claim<'_>, mut row: Option<TabletRow>) -> Result<()> {
        let extent = || claim.extent.clone();
        if let Some(tablet) = claim.tablet() {
            if row.as_ref().is_some_and(|row| self.is_host(&tablet, row)) {
                return Ok(());
            }
            self.discard(claim, &tablet).await;
            self.node.emit(EventKind::TabletRepaired { tablet: extent() });
        }
        while let Some(current) = row {
            row = match self.load_tablet(&current).await {
                Ok(Load::Overtaken(row)) => row.map(|row| *row),
                Ok(Load::NotWanted) => None,
                Ok(Load::Done(tablet, replayed)) => {
                    claim.loaded(tablet.clone());
                    self.schedule_upkeep(&tablet);
                    self.node.emit(EventKind::TabletLoaded { tablet: extent(), replayed });
                    if let Some(Location::Current { stream, .. }) = current.location {
                        self.release_stream(stream);
                        self.node.emit(EventKind::TabletRepaired { tablet: extent() });
                    }
                    None
                }
                Err(error) => {
                    claim.failed(error.clone());
                    self.node
                        .emit(EventKind::LoadFailed { tablet: extent(), error: error.clone() });
                    return Err(error);
                }
            };
        }
        Ok(())
    }

    async fn load_tablet(&self, row: &TabletRow) -> Result<Load> {
        let id = row.extent.table;
        let location = row.location.as_ref().filter(|location| *location.server() == self.me);
        let (Some(location), Some(table)) = (location, self.zookeeper.catalog().table(id).await?)
        else {
            return Ok(Load::NotWanted);
        };
        let recovery = match *location {
            Location::Future(_) if row.wants_host(Some(table.state)) => row.recovery.clone(),
            Location::Future(_) => return Ok(Load::NotWanted),
            // The server has lost a tablet that it is the host of. Its own logs have the writes.
            Location::Current { stream, .. } => {
                Some(Recovery { logs: self.log.needed_by(stream), stream })
            }
        };
        let replayed = self.replay(row, recovery).await?;
        let mut loaded = row.clone();
        replayed.apply_to(&mut loaded);

        // Files are opened first, so that a damaged one fails the load while it can still fail.
        let stream = self.node.serial();
        let tablet = Arc::new(Tablet::new(&loaded, stream, &table.settings));
        tablet.install(&self.files, &loaded).await?;
        self.load_nonces(&loaded).await?;

        // An import that lands before the commit makes it start over, and one that lands after it
        // finds a host to refresh.
        self.node.breakpoint(Breakpoint::BeforeLoadCommit, Some(id)).await?;
        let commit = |now: &mut TabletRow| {
            if (&now.location, now.revision) == (&row.location, row.revision) {
                replayed.apply_to(now);
                now.location = Some(Location::Current { server: self.me.clone(), stream });
            }
        };
        let committed = self.metadata.update(&row.extent, commit).await?;
        match committed {
            // This only catches up with the file counter, so a failure leaves nothing unseen.
            Some(row) if self.is_host(&tablet, &row) => _ = tablet.install(&self.files, &row).await,
            other => return Ok(Load::Overtaken(other.map(Box::new))),
        }
        _ = self.node.breakpoint(Breakpoint::AfterLoadCommit, Some(id)).await;
        Ok(Load::Done(tablet, replayed.records))
    }

    /// Closes the tablet and clears its location, or else leaves it open. Returns its destination.
    pub(super) async fn give_up(
        self: &Arc<Self>,
        tablet: &Arc<Tablet>,
        discard: bool,
    ) -> Result<Option<NodeId>> {
        // The first flush does most of the work while the tablet still serves.
        if !discard {
            self.flush_tablet(tablet).await?;
        }
        tablet.set_access(Access::Closed).await;
        let released = self.release(tablet, discard).await;
        if released.is_err() {
            tablet.set_access(Access::Open).await;
        }
        released
    }

    async fn release(
        self: &Arc<Self>,
        tablet: &Arc<Tablet>,
        discard: bool,
    ) -> Result<Option<NodeId>> {
        if !discard {
            self.flush_tablet(tablet).await?;
        }
        // A flush that was under way must not leave a file behind in a deleted table.
        let _flushing = tablet.flushing.lock().await;
        self.node.breakpoint(Breakpoint::BeforeUnloadCommit, Some(tablet.extent.table)).await?;
        let mut destination = None;
        let release = |row: &mut TabletRow| {
            if self.is_host(tablet, row) {
                row.location = None;
                // What goes there in place of a reserved tablet may have another extent.
                destination = row.destination.filter(|_| row.operation.is_none());
            }
        };
        self.metadata.update(&tablet.extent, release).await?;
        if discard {
            tablet.abandon();
        }
        Ok(destination)
    }

    /// Drops a tablet that the metadata does not give to this server.
    async fn discard(self: &Arc<Self>, claim: &Claim<'_>, tablet: &Tablet) {
        tablet.set_access(Access::Closed).await;
        tablet.abandon();
        claim.unloaded();
        self.allowance.reconsider();
        self.release_stream(tablet.stream);
    }

    fn release_stream(self: &Arc<Self>, stream: u64) {
        self.log.unpin(stream, u64::MAX);
        self.trim_logs();
    }
}

fn managers_lock(caller: &Caller) -> Result<&LockId> {
    let lock = caller.lock.as_ref().filter(|lock| lock.path().starts_with(paths::MANAGERS));
    lock.ok_or_else(|| error!(InvalidInput, "only a manager may move tablets or stop servers"))
}
