//! Runs a [`Query`] on a region, a row at a time.

use std::ops::Bound;
use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::RowRange;
use tokio::time::Instant;

use super::query::Query;
use super::{Region, RegionServer};
use crate::front_end::hbase::exception::{Answer, Exception};
use crate::front_end::hbase::filter::Fate;
use crate::front_end::hbase::pb::{self, QueryMetrics};
use crate::front_end::hbase::views::Bounds;
use crate::reading::{RowReader, RowSource, Rules};
use crate::rpc::Caller;
use crate::schema::{Cell, CellRef};
use crate::tablet_server::{ReadPoint, TabletHandle};

/// A query under way, on a region as it was at the start.
pub(super) struct Rows {
    pub(super) query: Query,
    source: Source,
    rules: Arc<Rules>,
    is_walked: bool,
    /// They are complete only if the query [counts rows](Query::counts_rows).
    scanned: u64,
    filtered: u64,
}

enum Source {
    Tablet(TabletHandle, Box<RowReader>),
    View(std::vec::IntoIter<Vec<Cell>>),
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
    pub(super) fn progress(&self) -> Progress {
        let block_bytes = match &self.source {
            Source::Tablet(_, reader) => reader.block_bytes(),
            Source::View(_) => 0,
        };
        Progress { scanned: self.scanned, filtered: self.filtered, block_bytes }
    }

    /// What the query leaves of the next row, if there is one.
    async fn next(&mut self) -> Answer<Option<Vec<Cell>>> {
        let Some(key) = self.peek().await? else { return Ok(None) };
        let (families, cells) = self.next_unfiltered().await?;
        let (is_scanned, cells) = match self.query.shape(&key, &families, cells)? {
            Fate::Unread => return Ok(Some(Vec::new())),
            Fate::EndsScan => (false, Vec::new()),
            Fate::Read(cells) => (true, cells),
        };
        self.scanned += u64::from(is_scanned);
        self.filtered += u64::from(cells.is_empty());
        Ok(Some(cells))
    }

    /// The families that the next row is in, and its cells as the filter gets them.
    async fn next_unfiltered(&mut self) -> Answer<(Vec<Bytes>, Vec<Cell>)> {
        let Self { query, source, rules, is_walked, .. } = self;
        let mut cells = match source {
            Source::Tablet(tablet, reader) if *is_walked => {
                let row = tablet.explain(reader.next_families().await).await?;
                return Ok(query.walk(row.unwrap_or_default(), &rules.settings));
            }
            Source::Tablet(tablet, reader) => tablet.explain(reader.next().await).await?,
            Source::View(rows) => rows.next(),
        }
        .unwrap_or_default();
        cells.retain(|cell| query.admits(cell.lend(), &rules.settings));
        let families = match query.columns.is_all() && cells.is_empty() {
            // All of the row is deleted or expired, in a family that is not known.
            true => rules.settings.families.keys().map(|family| family.0.clone()).collect(),
            false => {
                cells.chunk_by(|a, b| a.family == b.family).map(|it| it[0].family.clone()).collect()
            }
        };
        Ok((families, cells))
    }
}

impl RowSource for Rows {
    type Error = Exception;

    fn is_plain(&self) -> bool {
        !self.is_walked && self.query.is_plain()
    }

    async fn peek(&mut self) -> Answer<Option<Bytes>> {
        match &mut self.source {
            _ if self.query.is_done() => Ok(None),
            Source::Tablet(tablet, reader) => Ok(tablet.explain(reader.peek().await).await?),
            Source::View(rows) => Ok(rows.as_slice().first().map(|row| row[0].row.clone())),
        }
    }

    async fn visit(&mut self, mut visit: impl FnMut(CellRef<'_>) + Send) -> Answer<bool> {
        if self.is_plain()
            && let Self { query, source: Source::Tablet(tablet, reader), rules, .. } = self
        {
            let admit = move |cell: CellRef<'_>| {
                if query.admits(cell, &rules.settings) {
                    visit(cell);
                }
            };
            return Ok(tablet.explain(reader.visit(admit).await).await?);
        }
        let row = self.next().await?;
        row.iter().flatten().for_each(|cell| visit(cell.lend()));
        Ok(row.is_some())
    }
}

impl RegionServer {
    pub(super) async fn read(
        &self,
        region: &Region,
        (bounds, is_reverse): (Bounds, bool),
        query: Query,
        read_point: Option<&ReadPoint>,
        caller: &Caller,
    ) -> Answer<Rows> {
        let view = region.view();
        let rules = view
            .as_ref()
            .map_or(region.tablet.rules(), |view| Rules::new(view.record.settings.clone()));
        let (selection, is_walked) =
            (query.selection(&rules.settings), query.is_walked(&rules.settings));
        selection.validate(&[])?;
        query.check(&rules.settings)?;
        let source = match view {
            None => {
                let reader =
                    region.tablet.read(row_range(bounds), is_reverse, selection, read_point)?;
                Source::Tablet(region.tablet.clone(), reader.into())
            }
            Some(view) => {
                let timeout = caller.soft_deadline().saturating_duration_since(Instant::now());
                let mut rows =
                    Box::pin(self.tables.with_timeout(timeout).view(&view, &bounds)).await?;
                rows.iter_mut()
                    .for_each(|row| row.retain(|cell| query.columns.includes(cell.lend())));
                rows.retain(|row| !row.is_empty());
                if is_reverse {
                    rows.reverse();
                }
                Source::View(rows.into_iter())
            }
        };
        Ok(Rows { query, source, rules, is_walked, scanned: 0, filtered: 0 })
    }

    /// Reads `row` as `get` says, whatever row that names.
    pub(super) async fn read_row(
        &self,
        region: &Region,
        row: Bytes,
        get: pb::Get,
        caller: &Caller,
    ) -> Answer<(Vec<Cell>, QueryMetrics)> {
        let (bounds, query) =
            ((Bound::Included(row.clone()), Bound::Included(row)), Query::of_get(get, &self.node)?);
        let mut rows = self.read(region, (bounds, false), query, None, caller).await?;
        let cells = rows.next().await?.unwrap_or_default();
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
