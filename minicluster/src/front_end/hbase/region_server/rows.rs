//! Runs a [`Query`] on a region, a row at a time.

use std::ops::Bound;
use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::RowRange;
use tokio::time::Instant;

use super::query::Query;
use super::{Region, RegionServer};
use crate::front_end::hbase::exception::{Answer, Exception};
use crate::front_end::hbase::views::Bounds;
use crate::reading::{RowReader, RowSource, Rules};
use crate::rpc::Caller;
use crate::schema::{Cell, CellRef, Columns};
use crate::tablet_server::TabletHandle;

/// A query under way, on a region as it was at the start.
pub(super) struct Rows {
    pub(super) query: Query,
    source: Source,
    rules: Arc<Rules>,
}

enum Source {
    Tablet(TabletHandle, Box<RowReader>),
    View(std::vec::IntoIter<Vec<Cell>>),
}

impl Rows {
    /// What the query leaves of the next row, if there is one.
    async fn next(&mut self) -> Answer<Option<Vec<Cell>>> {
        let row = match &mut self.source {
            _ if self.query.is_done() => None,
            Source::Tablet(tablet, reader) => tablet.explain(reader.next().await).await?,
            Source::View(rows) => rows.next(),
        };
        row.map(|row| self.query.shape(row, &self.rules)).transpose()
    }
}

impl RowSource for Rows {
    type Error = Exception;

    fn is_plain(&self) -> bool {
        self.query.is_plain()
    }

    async fn peek(&mut self) -> Answer<Option<Bytes>> {
        match &mut self.source {
            _ if self.query.is_done() => Ok(None),
            Source::Tablet(tablet, reader) => Ok(tablet.explain(reader.peek().await).await?),
            Source::View(rows) => Ok(rows.as_slice().first().map(|row| row[0].row.clone())),
        }
    }

    async fn visit(&mut self, mut visit: impl FnMut(CellRef<'_>) + Send) -> Answer<bool> {
        if let Self { query, source: Source::Tablet(tablet, reader), rules } = self
            && query.is_plain()
        {
            let admit = move |cell: CellRef<'_>| {
                if query.admits(cell, rules) {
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
        bounds: Bounds,
        is_reverse: bool,
        query: Query,
        caller: &Caller,
    ) -> Answer<Rows> {
        let (view, selection) = (region.view(), query.selection());
        selection.validate(&[])?;
        let rules = view
            .as_ref()
            .map_or(region.tablet.rules(), |view| Rules::new(view.record.settings.clone()));
        query
            .columns
            .iter()
            .try_for_each(|column| rules.settings.require_family(&column.family))?;
        let Some(view) = view else {
            let reader = region.tablet.read(row_range(bounds), is_reverse, selection)?;
            return Ok(Rows {
                query,
                source: Source::Tablet(region.tablet.clone(), reader.into()),
                rules,
            });
        };
        let tables = self
            .tables
            .with_timeout(caller.soft_deadline().saturating_duration_since(Instant::now()));
        let mut rows = Box::pin(tables.view(&view, &bounds)).await?;
        let columns: Columns = selection.columns.into_iter().collect();
        rows.iter_mut().for_each(|row| row.retain(|cell| columns.includes(cell.lend())));
        rows.retain(|row| !row.is_empty());
        if is_reverse {
            rows.reverse();
        }
        Ok(Rows { query, source: Source::View(rows.into_iter()), rules })
    }

    pub(super) async fn read_row(
        &self,
        region: &Region,
        row: Bytes,
        query: Query,
        caller: &Caller,
    ) -> Answer<Vec<Cell>> {
        let bounds = (Bound::Included(row.clone()), Bound::Included(row));
        self.read(region, bounds, false, query, caller)
            .await?
            .next()
            .await
            .map(Option::unwrap_or_default)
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
