//! Runs a [`Query`] on a region: it feeds what the [`Source`] finds to the [`Walk`], and hands out what that keeps.

use std::ops::{Bound, ControlFlow};

use bytes::Bytes;
use minicluster_storage::RowRange;
use tokio::time::Instant;

use super::query::Query;
use super::source::Source;
use super::{Region, RegionServer};
use crate::front_end::hbase::exception::{Answer, Exception};
use crate::front_end::hbase::filter::{Fate, Walk};
use crate::front_end::hbase::pb::{self, QueryMetrics};
use crate::front_end::hbase::views::{Bounds, ViewRows};
use crate::reading::{Footprint, RowSource, Rules};
use crate::rpc::Caller;
use crate::schema::{Cell, CellRef};
use crate::tablet_server::AsOf;

/// A query under way, on a region as it was at the start.
pub(super) struct Rows {
    query: Query,
    source: Source,
    walk: Walk,
    /// Whether the tablet's cells can be lent as they are, without the walk.
    is_plain: bool,
    stage: Stage,
    /// They are complete only if the query [counts rows](Query::counts_rows).
    scanned: u64,
    filtered: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    BetweenRows,
    WithinRow,
    /// The walk has ended the row, and may still have cells of it to hand out.
    AtEndOfRow,
}

/// How much a query has read so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    /// The rows that it has read through, and the rows that came to nothing.
    pub(super) scanned: u64,
    pub(super) filtered: u64,
    /// The size of the blocks that it has read from files.
    pub(super) block_bytes: u64,
}

impl Rows {
    fn new(mut query: Query, mut source: Source) -> Self {
        let is_plain = query.is_plain() && source.direct().is_some();
        let walk = query.start_walk(&source.rules.settings);
        Self { query, source, walk, is_plain, stage: Stage::BetweenRows, scanned: 0, filtered: 0 }
    }

    pub(super) fn progress(&self) -> Progress {
        let Self { scanned, filtered, .. } = *self;
        Progress { scanned, filtered, block_bytes: self.source.block_bytes() }
    }

    /// Whether its filter lets no later row pass.
    pub(super) fn is_done(&self) -> bool {
        self.walk.is_done()
    }

    pub(super) fn needs_whole_rows(&self) -> bool {
        self.walk.judges_whole_rows()
    }

    /// Begins the next row unless it is in one, and returns whether there is a row.
    async fn enter_row(&mut self) -> Answer<bool> {
        if self.stage == Stage::BetweenRows {
            let Some(key) = self.peek().await? else { return Ok(false) };
            self.walk.begin_row(key);
            self.stage = Stage::WithinRow;
        }
        Ok(true)
    }

    /// The next cell that the query leaves of the row that it is in.
    async fn next_cell(&mut self) -> Answer<Option<Cell>> {
        loop {
            if let Some(cell) = self.walk.next_kept() {
                return Ok(Some(cell));
            } else if self.stage != Stage::WithinRow {
                self.stage = Stage::BetweenRows;
                return Ok(None);
            }
            match self.source.step(&self.query).await? {
                Some(found) => _ = self.walk.take(found)?.inspect(|skip| self.source.skip(skip)),
                None => {
                    let fate = self.walk.end_row()?;
                    self.scanned += u64::from(matches!(fate, Fate::Filtered | Fate::Returned));
                    self.filtered += u64::from(matches!(fate, Fate::Filtered | Fate::EndsScan));
                    self.stage = Stage::AtEndOfRow;
                }
            }
        }
    }
}

impl RowSource for Rows {
    type Error = Exception;

    fn is_plain(&self) -> bool {
        self.is_plain
    }

    async fn peek(&mut self) -> Answer<Option<Bytes>> {
        if self.is_done() { Ok(None) } else { self.source.peek().await }
    }

    async fn visit(
        &mut self,
        mut visit: impl FnMut(CellRef<'_>) -> ControlFlow<()> + Send,
    ) -> Answer<bool> {
        if self.is_plain
            && let Some((tablet, reader, rules)) = self.source.direct()
        {
            let admit = move |cell: CellRef<'_>| match rules.settings.has_family(cell.family) {
                true => visit(cell),
                false => ControlFlow::Continue(()),
            };
            return Ok(tablet.explain(reader.visit(admit).await).await?);
        }
        let is_row = self.enter_row().await?;
        while let Some(cell) = self.next_cell().await?
            && visit(cell.lend()).is_continue()
        {}
        Ok(is_row)
    }

    fn shrink(&mut self) -> Footprint {
        self.source.shrink().plus(self.walk.memory())
    }
}

impl RegionServer {
    pub(super) async fn read(
        &self,
        region: &Region,
        (bounds, is_reverse): (Bounds, bool),
        query: Query,
        as_of: AsOf<'_>,
        caller: &Caller,
    ) -> Answer<Rows> {
        let Some(view) = region.view() else {
            let rows = (row_range(bounds), is_reverse);
            let source = Source::of_tablet(&region.tablet, rows, &query, as_of)?;
            return Ok(Rows::new(query, source));
        };
        query.selection().validate(&[])?;
        query.check(&view.record.settings)?;
        let timeout = caller.soft_deadline().saturating_duration_since(Instant::now());
        let (tables, columns) = (self.tables.with_timeout(timeout), query.columns.clone());
        let rows = Box::pin(ViewRows::new(tables, &view, (bounds, is_reverse), columns)).await?;
        Ok(Rows::new(query, Source::of_view(Rules::new(view.record.settings.clone()), rows)))
    }

    /// Reads `row` as `get` says, whatever row that names. If it asks only for existence, one cell is enough.
    pub(super) async fn read_row(
        &self,
        region: &Region,
        row: Bytes,
        get: pb::Get,
        as_of: AsOf<'_>,
        caller: &Caller,
    ) -> Answer<(Vec<Cell>, QueryMetrics)> {
        let (wanted, mut cells) = (if get.existence_only { 1 } else { usize::MAX }, Vec::new());
        let (bounds, query) =
            ((Bound::Included(row.clone()), Bound::Included(row)), Query::of_get(get, &self.node)?);
        let mut rows = self.read(region, (bounds, false), query, as_of, caller).await?;
        rows.enter_row().await?;
        while cells.len() < wanted
            && let Some(cell) = rows.next_cell().await?
        {
            cells.push(cell);
        }
        Ok((cells, QueryMetrics { block_bytes: rows.progress().block_bytes }))
    }
}

fn row_range((lower, upper): Bounds) -> RowRange {
    let after = |row: Bytes| Bytes::from([&row[..], &[0]].concat());
    let start = match lower {
        Bound::Included(row) => row,
        Bound::Excluded(row) => after(row),
        Bound::Unbounded => Bytes::new(),
    };
    let end = match upper {
        Bound::Included(row) => Some(after(row)),
        Bound::Excluded(row) => Some(row),
        Bound::Unbounded => None,
    };
    RowRange::new(start.clone(), end.map(|end| end.max(start)))
}
