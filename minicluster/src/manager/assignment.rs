//! Brings each tablet to its goal: hosted by a live server, or if it is reserved or its table is
//! not online, by none.
//!
//! A *review* reads many rows and finds the tablets that need something. Each of those is then *tended*
//! by a task of its own, which reads the row, [plans](super::plan), acts and starts over until nothing
//! is left to do. One stuck tablet thus holds up no other. The metadata tablet is tended without a
//! review, since reviews depend on it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use minicluster_storage::RowRange;
use parking_lot::Mutex;

use super::Manager;
use super::placement::Placement;
use super::plan::{Action, plan};
use crate::error::{Error, Result, error};
use crate::node::{Breakpoint, EventKind, Retry, Watched};
use crate::rpc::proto::{LoadRequest, UnloadRequest};
use crate::schema::{Extent, Location, Server, TableId, TabletRow};

#[derive(Default)]
pub(super) struct Assignments {
    /// The tables that are due for a review, where `None` stands for all.
    due: Watched<BTreeSet<Option<TableId>>>,
    tended: Mutex<BTreeMap<Extent, Tending>>,
    placement: Mutex<Placement>,
}

#[derive(Default)]
struct Tending {
    /// Something changed, perhaps after the task last read the row.
    look_again: bool,
    last_error: Option<Error>,
}

impl Assignments {
    /// What last kept `extent` from its goal.
    pub(super) fn obstacle(&self, extent: &Extent) -> Option<Error> {
        self.tended.lock().get(extent)?.last_error.clone()
    }
}

impl Manager {
    /// Has the tablets of `table` looked at.
    pub(super) fn review(self: &Arc<Self>, table: TableId) {
        match table {
            TableId::METADATA => self.tend(Extent::metadata()),
            _ => _ = self.assignments.due.update(|due| due.insert(Some(table))),
        }
    }

    pub(super) fn review_all(self: &Arc<Self>) {
        self.review(TableId::METADATA);
        self.assignments.due.update(|due| due.insert(None));
    }

    pub(super) async fn review_tablets(self: Arc<Self>) {
        let mut is_first = true;
        loop {
            // `None` sorts first, and the first review of all is a full one.
            let next = |due: &mut BTreeSet<_>| match is_first {
                true => due.take(&None),
                false => due.pop_first(),
            };
            let table = self.assignments.due.wait_for(next).await;
            let mut retry = Retry::forever(&self.node, &"review tablets");
            while let Err(error) = self.review_now(table, is_first).await {
                retry.back_off(&error).await;
            }
            is_first = false;
        }
    }

    async fn review_now(self: &Arc<Self>, table: Option<TableId>, is_first: bool) -> Result<()> {
        self.await_metadata_host().await?;
        let rows = match table {
            Some(table) => self.metadata.tablets(table, &RowRange::all()).await?,
            None => self.metadata.all_tablets().await?,
        };
        if is_first {
            let mut placement = self.assignments.placement.lock();
            rows.iter().for_each(|row| placement.observe(&row.extent, Some(row)));
        }
        // A server that has just joined should get its share, even if its watch has yet to fire.
        _ = self.servers.refresh().await;
        for rows in rows.chunk_by(|a, b| a.extent.table == b.extent.table) {
            let state = self.zookeeper.catalog().table_state(rows[0].extent.table).await?;
            let needy =
                rows.iter().filter(|row| self.servers.read(|s| plan(row, state, s).is_some()));
            needy.for_each(|row| self.tend(row.extent.clone()));
        }
        Ok(())
    }

    /// Spares a review from polling for the metadata tablet while this manager is bringing it up.
    async fn await_metadata_host(&self) -> Result<()> {
        let mark = self.progress.mark();
        let root = self.metadata.tablet(&Extent::metadata()).await?;
        let host = root.as_ref().and_then(TabletRow::host);
        if !host.is_some_and(|host| self.servers.read(|live| live.contains(host))) {
            _ = tokio::time::timeout(
                self.node.config().backstop_period(),
                self.progress.since(mark),
            )
            .await;
        }
        Ok(())
    }

    /// Makes sure that a task looks at `extent` after this call.
    pub(super) fn tend(self: &Arc<Self>, extent: Extent) {
        let fresh = Tending { look_again: true, last_error: None };
        let mut tended = self.assignments.tended.lock();
        if let Some(tending) = tended.get_mut(&extent) {
            tending.look_again = true;
        } else {
            tended.insert(extent.clone(), fresh);
            self.node.spawn(self.clone().tend_until_done(extent));
        }
    }

    async fn tend_until_done(self: Arc<Self>, extent: Extent) {
        let note = |change: &dyn Fn(&mut Tending)| {
            self.assignments.tended.lock().get_mut(&extent).map(change);
        };
        let mut retry = Retry::forever(&self.node, &"bring a tablet to its goal");
        let mut unloading = None;
        loop {
            note(&|tending| tending.look_again = false);
            let servers_changed = self.servers.changed();
            match self.advance(&extent, &mut unloading).await {
                Ok(true) => note(&|tending| tending.last_error = None),
                Ok(false) => {
                    let mut tended = self.assignments.tended.lock();
                    if tended.get(&extent).is_none_or(|tending| !tending.look_again) {
                        tended.remove(&extent);
                        return self.progress.advance();
                    }
                }
                Err(error) => {
                    note(&|tending| tending.last_error = Some(error.clone()));
                    tokio::select! {
                        biased;
                        () = servers_changed => {}
                        () = retry.back_off(&error) => {}
                    }
                }
            }
        }
    }

    /// Takes one action, and returns whether there was one to take. `unloading` remembers a server
    /// that has not answered an unload, and may yet carry it out.
    async fn advance(&self, extent: &Extent, unloading: &mut Option<Server>) -> Result<bool> {
        let row = self.metadata.tablet(extent).await?;
        self.assignments.placement.lock().observe(extent, row.as_ref());
        let Some(row) = row else { return Ok(false) };
        let state = self.zookeeper.catalog().table_state(extent.table).await?;
        // A load of a hosted tablet does nothing, but is answered only after any unload.
        let await_unload =
            unloading.clone().filter(|server| row.host() == Some(server)).map(Action::Load);
        let Some(action) = self.servers.read(|live| plan(&row, state, live)).or(await_unload)
        else {
            return Ok(false);
        };
        let tablet = Some(extent.into());
        match action {
            Action::Reclaim(location) => self.reclaim(extent, &location).await?,
            Action::Assign => self.assign(&row).await?,
            Action::Load(server) => {
                self.node.breakpoint(Breakpoint::BeforeLoadRequest, Some(extent.table)).await?;
                self.command(&server, LoadRequest { envelope: None, tablet }).await?;
                *unloading = None;
            }
            Action::Unload { server, discard } => {
                *unloading = Some(server.clone());
                self.command(&server, UnloadRequest { envelope: None, tablet, discard }).await?;
                *unloading = None;
            }
            Action::EndMove(to) => {
                // A transaction that has reserved the tablet since may have set it anew.
                let end = |row: &mut TabletRow| {
                    row.destination.take_if(|id| *id == to && row.operation.is_none());
                };
                self.metadata.update(extent, end).await?;
            }
        }
        Ok(true)
    }

    async fn assign(&self, row: &TabletRow) -> Result<()> {
        let TabletRow { extent, destination, .. } = row;
        let choose =
            |live: &_| self.assignments.placement.lock().choose(extent, *destination, live);
        let server = self.servers.read(choose);
        let server =
            server.ok_or_else(|| error!(Unavailable, "no tablet server holds its lock"))?;

        let future = Some(Location::Future(server.clone()));
        let assign = |current: &mut TabletRow| {
            if current == row {
                current.location = future.clone();
                current.epoch += 1;
            }
        };
        if self.metadata.update(extent, assign).await?.is_some_and(|row| row.location == future) {
            let server = server.instance.node;
            self.node.emit(EventKind::TabletAssigned { tablet: extent.clone(), server });
        }
        Ok(())
    }
}
