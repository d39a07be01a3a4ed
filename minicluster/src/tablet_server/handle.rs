//! The one way into a tablet, for the server's own RPCs and for the front ends on its node.

use std::sync::Arc;

use minicluster_storage::RowRange;
use minicluster_storage::internal::Window;

use super::tablet::Tablet;
use super::{ReadPoint, TabletServer, Update};
use crate::error::Result;
use crate::node::Breakpoint;
use crate::reading::{Host, RowReader, Rules, View};
use crate::rpc::Caller;
use crate::rpc::proto::{Location, Selection};
use crate::schema::{Extent, NodeId, Spot, TableId};

impl TabletServer {
    /// The tablet that holds `spot`.
    pub(crate) async fn tablet(
        self: &Arc<Self>,
        table: TableId,
        spot: Spot<'_>,
        caller: &Caller,
    ) -> Result<TabletHandle> {
        let tablet = self.tablets.find(table, spot, caller).await?;
        Ok(TabletHandle { server: self.clone(), tablet })
    }

    pub(crate) fn all_tablets(self: &Arc<Self>) -> impl Iterator<Item = TabletHandle> {
        self.tablets.all().into_iter().map(|tablet| TabletHandle { server: self.clone(), tablet })
    }

    /// The other server that the tablet of `row` has gone to, and its epoch there.
    pub(crate) fn successor(&self, table: TableId, row: &[u8]) -> Option<(NodeId, u64)> {
        let tablet = Some((&Extent { table, rows: RowRange::row(row) }).into());
        let newer =
            self.tablets.corrections(vec![Location { tablet, ..Location::default() }]).pop()?;
        let server = newer.server.parse().ok()?;
        (server != self.node.id()).then_some((server, newer.epoch))
    }
}

/// A tablet as this server hosts it, from one load until the next unload. Writes go through
/// [`update_rows`](Self::update_rows).
#[derive(Clone)]
pub(crate) struct TabletHandle {
    pub(super) server: Arc<TabletServer>,
    pub(super) tablet: Arc<Tablet>,
}

/// Which of a tablet's writes a read sees.
#[derive(Clone, Copy)]
pub(crate) enum AsOf<'a> {
    /// Those that have been committed.
    Now,
    ReadPoint(&'a ReadPoint),
    /// All that come before an update, which is deciding what to write.
    Update(&'a Update<'a>),
}

impl TabletHandle {
    pub(crate) fn extent(&self) -> &Extent {
        &self.tablet.extent
    }

    pub(crate) fn generation(&self) -> u32 {
        self.tablet.generation
    }

    pub(crate) fn rules(&self) -> Arc<Rules> {
        self.tablet.rules()
    }

    pub(crate) fn file_sizes(&self) -> Vec<u64> {
        self.tablet.files().iter().map(|file| file.reference.size).collect()
    }

    pub(crate) fn memtable_size(&self) -> usize {
        self.tablet.memtable_size()
    }

    pub(crate) fn is_compacting(&self) -> bool {
        self.tablet.compacting.try_lock().is_err()
    }

    pub(crate) fn read(
        &self,
        rows: RowRange,
        is_reverse: bool,
        selection: Selection,
        window: Option<Arc<Window>>,
        as_of: AsOf<'_>,
    ) -> Result<RowReader> {
        self.view_as_of(as_of)?.read(&self.server.node, &[rows], is_reverse, selection, window)
    }

    pub(crate) fn view_as_of(&self, as_of: AsOf<'_>) -> Result<View> {
        self.tablet.ensure_readable()?;
        let mut view = self.tablet.view();
        match as_of {
            AsOf::ReadPoint(point) if *point.sequence < self.tablet.visible_sequence() => {
                view.snapshot.rewind(*point.sequence);
            }
            AsOf::Update(Update { staged: Some(staged), .. }) => {
                view.snapshot.add_memtable(staged.clone())
            }
            _ => {}
        }
        Ok(view)
    }

    /// The tablet as it is now. A verified read first takes the write lock, so that no write which its
    /// caller has given up on can still land after it.
    pub(crate) async fn view(&self, is_verified: bool, caller: &Caller) -> Result<View> {
        let mut guard = None;
        if is_verified {
            self.settle(guard.insert(self.tablet.lock_writes().await?), caller).await?;
        }
        self.tablet.ensure_readable()?;
        Ok(self.tablet.view())
    }

    /// The step before each batch of a scan. It fails once the tablet has been unloaded.
    pub(crate) async fn before_batch(&self) -> Result<()> {
        self.server.node.breakpoint(Breakpoint::BeforeScanRead, Some(self.extent().table)).await?;
        self.tablet.ensure_readable()
    }

    /// Passes on the outcome of a read. If it has failed because the server is a zombie, says so.
    pub(crate) async fn explain<T>(&self, read: Result<T>) -> Result<T> {
        match read {
            Ok(read) => Ok(read),
            Err(error) => Err(self.server.explain(self.extent(), error).await),
        }
    }
}
