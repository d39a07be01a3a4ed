//! The server's tablets, for a front end that runs on its node.
//!
//! Its reads and writes take the same steps as those that arrive by RPC, and meet the same fences.

use std::sync::Arc;

use minicluster_storage::RowRange;
use tokio::sync::MutexGuard;

use super::TabletServer;
use super::tablet::{Tablet, Writer};
use crate::error::{Error, Result};
use crate::node::Breakpoint;
use crate::reading::{Host, RowReader, Rules};
use crate::rpc::Caller;
use crate::rpc::proto::change::Kind;
use crate::rpc::proto::{CompactRequest, FlushRequest, Location, Mutation, Selection};
use crate::schema::{Extent, NodeId, Spot, TableId};

impl TabletServer {
    /// The tablet that holds `row`.
    pub(crate) async fn hosted(
        self: &Arc<Self>,
        table: TableId,
        row: &[u8],
        caller: &Caller,
    ) -> Result<Hosted> {
        let tablet = self.tablets.find(table, Spot::At(row), caller).await?;
        Ok(Hosted { server: self.clone(), tablet })
    }

    pub(crate) fn all_hosted(self: &Arc<Self>) -> impl Iterator<Item = Hosted> {
        self.tablets.all().into_iter().map(|tablet| Hosted { server: self.clone(), tablet })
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

/// One stay of a tablet on this server.
#[derive(Clone)]
pub(crate) struct Hosted {
    server: Arc<TabletServer>,
    tablet: Arc<Tablet>,
}

impl Hosted {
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

    /// Reads the tablet as it is now.
    pub(crate) fn read(
        &self,
        rows: &RowRange,
        is_reverse: bool,
        selection: Selection,
    ) -> Result<RowReader> {
        self.tablet.ensure_readable()?;
        self.tablet.view().read(&self.server.node, rows, is_reverse, selection)
    }

    /// The step before each batch of a scan. It fails once the stay has ended.
    pub(crate) async fn before_batch(&self) -> Result<()> {
        self.server.node.breakpoint(Breakpoint::BeforeScanRead, Some(self.extent().table)).await?;
        self.tablet.ensure_readable()
    }

    /// What to answer when a read has failed.
    pub(crate) async fn explain(&self, error: Error) -> Error {
        self.server.explain(self.extent(), error).await
    }

    /// Waits for the turn to write. What is read during it stays true until it commits.
    pub(crate) async fn turn<'a>(&'a self, caller: &'a Caller) -> Result<Turn<'a>> {
        let writer = self.server.admit(&self.tablet, caller).await?;
        let now = self.server.time_for(&self.tablet);
        Ok(Turn { hosted: self, now, before: writer.sequence, writer, caller })
    }

    pub(crate) async fn flush(&self, caller: Caller) -> Result<()> {
        let (table, row) = (self.extent().table.0, self.extent().rows.start().clone());
        let request = FlushRequest { envelope: None, table, row };
        self.server.flush_on_request(caller, request).await.map(drop)
    }

    pub(crate) async fn compact(&self, caller: Caller) -> Result<()> {
        let (table, row) = (self.extent().table.0, self.extent().rows.start().clone());
        let token = self.server.node.world().random();
        let request = CompactRequest { envelope: None, table, row, token };
        self.server.compact_on_request(caller, request).await.map(drop)
    }
}

/// The sole right to write to a tablet.
pub(crate) struct Turn<'a> {
    hosted: &'a Hosted,
    writer: MutexGuard<'a, Writer>,
    caller: &'a Caller,
    now: u64,
    /// The tablet's sequence when the turn began.
    before: u64,
}

impl Turn<'_> {
    /// The server's time for `row`. It stands still until the commit.
    pub(crate) fn time_of(&mut self, row: &[u8]) -> u64 {
        self.writer.timestamps.next_of(row, self.now)
    }

    /// Logs valid `mutations`, which have their timestamps, as one record, and applies them.
    pub(crate) async fn commit(&mut self, mutations: &[Mutation]) -> Result<()> {
        let times: Vec<_> = mutations.iter().map(|mutation| self.time_of(&mutation.row)).collect();
        for (Mutation { row, changes, .. }, time) in mutations.iter().zip(times) {
            for change in changes.iter().filter(|change| change.timestamp == Some(time)) {
                self.writer.timestamps.taken(row, time, change.kind() != Kind::Put);
            }
        }
        let Hosted { server, tablet } = self.hosted;
        server.commit(tablet, &mut self.writer, mutations, self.caller).await
    }

    /// Whether readers see a commit of this turn, even if that went on to fail.
    pub(crate) fn has_written(&self) -> bool {
        self.writer.sequence != self.before
    }

    /// Ends a turn whose answer rests on what it read alone. A zombie fails here.
    pub(crate) async fn verify(self) -> Result<()> {
        let Hosted { server, tablet } = self.hosted;
        server.verify_refusal(tablet, self.writer, self.caller).await
    }
}
