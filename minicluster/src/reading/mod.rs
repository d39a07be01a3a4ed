//! Reading a tablet's files and memtables: what tablet servers and scan servers have in common.
//!
//! A read takes a [`View`], which no later write, flush, compaction or move changes. [`rows`] groups its
//! entries, [`pipeline`] decides which cells a reader gets, and [`cursor`] cuts them into batches.
//! [`scanners`] keeps cursors between requests, under a lease. [`rewrite`] is the same for flushes and
//! compactions.

mod cursor;
mod files;
mod pipeline;
mod rewrite;
mod rows;
mod scanners;
mod service;

use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::RowRange;
use minicluster_storage::internal::{CurrentRow, EntryRef, FamilyCells, Policy, Snapshot};

pub(crate) use self::cursor::{Cursor, Limits, RowSource, Sink};
pub(crate) use self::files::{Files, NewFile, OpenFile, PinnedPath, add_files};
use self::pipeline::Pipeline;
use self::pipeline::keep_newest;
pub(crate) use self::rewrite::{Families, Rewrite, RewritePlan};
use self::rows::Rows;
pub(crate) use self::scanners::{Ending, Scanners};
pub(crate) use self::service::{Host, scanner_service};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::rpc::proto::Selection;
use crate::schema::{Cell, CellRef, Extent, TableSettings};

/// A table's settings, in both the forms that a read needs.
#[derive(Default)]
pub(crate) struct Rules {
    pub(crate) settings: TableSettings,
    policy: Arc<Policy>,
}

impl Rules {
    pub(crate) fn new(settings: TableSettings) -> Arc<Self> {
        Arc::new(Self { policy: Arc::new(settings.policy()), settings })
    }

    /// Drops the versions that are beyond their family's limit.
    fn drop_surplus(&self, row: &mut Vec<Cell>) {
        keep_newest(row, |cell| self.policy.of(&cell.family).max_versions);
    }
}

/// A tablet at one moment. It pins the files that it reads.
#[derive(Clone)]
pub(crate) struct View {
    pub(crate) extent: Extent,
    pub(crate) snapshot: Snapshot,
    pub(crate) rules: Arc<Rules>,
}

impl View {
    /// Starts reading the tablet's part of `ranges`, which are in order and apart.
    pub(crate) fn read(
        self,
        node: &Node,
        ranges: &[RowRange],
        is_reverse: bool,
        selection: Selection,
    ) -> Result<RowReader> {
        let pipeline = Pipeline::new(node, self.rules.clone(), selection)?;
        let parts = ranges.iter().map(|rows| rows.intersect(&self.extent.rows));
        let queries = parts.filter(|rows| !rows.is_empty()).map(|rows| pipeline.query(rows));
        let queries = match is_reverse {
            true => queries.rev().map(|query| query.reverse()).collect(),
            false => queries.collect(),
        };
        Ok(RowReader { rows: Rows::new(self, queries, pipeline.now()), pipeline })
    }
}

/// What a selection leaves of a view, a row at a time.
pub(crate) struct RowReader {
    rows: Rows,
    pipeline: Pipeline,
}

impl RowReader {
    /// The cells of the next row that has anything stored. They may be none.
    pub(crate) async fn next(&mut self) -> Result<Option<Vec<Cell>>> {
        let mut row = Vec::new();
        let take = |_: &CurrentRow, entry: EntryRef<'_>| {
            if !entry.key().is_tombstone() {
                row.push(Cell::stored(entry));
            }
        };
        let is_row = self.rows.visit(take).await?;
        is_row.then(|| self.pipeline.process(row)).transpose()
    }

    /// The next row, for a reader that applies HBase's rules. A raw selection also gives tombstones here, and
    /// leaves it to that reader to choose among columns and visibilities.
    pub(crate) async fn next_families(&mut self) -> Result<Option<Vec<FamilyCells>>> {
        let row = match self.pipeline.is_raw() {
            true if self.rows.has_more().await? => Some(self.rows.next().await?),
            true => None,
            false => self.next().await?.map(|row| row.iter().map(Cell::to_entry).collect()),
        };
        Ok(row
            .map(|row| FamilyCells::of_row(row, &self.pipeline.rules.policy, self.pipeline.now())))
    }

    /// The size of the files' blocks that have been read for its current range.
    pub(crate) fn block_bytes(&self) -> u64 {
        self.rows.block_bytes()
    }
}

impl RowSource for RowReader {
    type Error = Error;

    fn is_plain(&self) -> bool {
        self.pipeline.is_plain()
    }

    async fn peek(&mut self) -> Result<Option<Bytes>> {
        self.rows.peek().await
    }

    async fn visit(&mut self, mut visit: impl FnMut(CellRef<'_>) + Send) -> Result<bool> {
        if !self.pipeline.is_plain() {
            let row = self.next().await?;
            row.iter().flatten().for_each(|cell| visit(cell.lend()));
            return Ok(row.is_some());
        }
        let Self { rows, pipeline } = self;
        let lend = move |row: &CurrentRow, entry: EntryRef<'_>| {
            let key = entry.key();
            let parts = row.parts(&key);
            let cell = CellRef::of(&parts, &entry);
            if pipeline.selects(cell) {
                visit(cell);
            }
        };
        rows.visit(lend).await
    }
}
