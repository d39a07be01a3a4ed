//! A query's cells as its filter gets them, one step at a time.
//!
//! Most queries step through the tablet itself, which seeks past what the filter has no use for. Raw scans, tables
//! with iterators and views take a whole row first.

use std::cmp::Reverse;
use std::sync::Arc;
use std::vec;

use bytes::Bytes;
use minicluster_storage::RowRange;
use minicluster_storage::internal::{FamilyCells, Skip};

use super::query::Query;
use crate::front_end::hbase::exception::Answer;
use crate::front_end::hbase::views::ViewRows;
use crate::reading::{Footprint, Found, RowReader, RowSource, Rules};
use crate::schema::Cell;
use crate::tablet_server::{AsOf, TabletHandle};

pub(super) struct Source {
    pub(super) rules: Arc<Rules>,
    origin: Origin,
    /// What is left of a row that was taken whole.
    whole_row: Option<vec::IntoIter<Found>>,
}

enum Origin {
    Tablet { tablet: TabletHandle, reader: Box<RowReader>, takes_whole_rows: bool },
    View(Box<ViewRows>),
}

impl Source {
    pub(super) fn of_tablet(
        tablet: &TabletHandle,
        (rows, is_reverse): (RowRange, bool),
        query: &Query,
        as_of: AsOf<'_>,
    ) -> Answer<Self> {
        let (rules, mut selection) = (tablet.rules(), query.selection());
        let has_iterators = !query.is_raw && !rules.settings.iterators.is_empty();
        if has_iterators && query.has_time_range() {
            // The iterators have to run first, and leave all versions for the time range to choose from.
            (selection.surplus, selection.versions) = (true, u32::MAX);
        }
        selection.validate(&[])?;
        query.check(&rules.settings)?;
        let takes_whole_rows = query.is_raw || has_iterators;
        let window = (!takes_whole_rows).then(|| query.window.clone());
        let reader = tablet.read(rows, is_reverse, selection, window, as_of)?.into();
        let origin = Origin::Tablet { tablet: tablet.clone(), reader, takes_whole_rows };
        Ok(Self { rules, origin, whole_row: None })
    }

    pub(super) fn of_view(rules: Arc<Rules>, rows: ViewRows) -> Self {
        Self { rules, origin: Origin::View(rows.into()), whole_row: None }
    }

    /// The tablet and its reader, if that gives the very cells that the filter would get.
    pub(super) fn direct(&mut self) -> Option<(&TabletHandle, &mut RowReader, &Rules)> {
        match &mut self.origin {
            Origin::Tablet { tablet, reader, takes_whole_rows: false } => {
                Some((tablet, reader, &self.rules))
            }
            _ => None,
        }
    }

    /// The key of the next row.
    pub(super) async fn peek(&mut self) -> Answer<Option<Bytes>> {
        match &mut self.origin {
            Origin::Tablet { tablet, reader, .. } => {
                Ok(tablet.explain(reader.peek().await).await?)
            }
            Origin::View(rows) => Box::pin(rows.peek()).await,
        }
    }

    /// Takes a step within the families that `query` wants. Returns `None` at the end of each row.
    pub(super) async fn step(&mut self, query: &Query) -> Answer<Option<Found>> {
        loop {
            let found = match self.direct() {
                Some((tablet, reader, _)) => tablet.explain(reader.step().await).await?,
                None => Box::pin(self.step_in_whole_row(query)).await?,
            };
            if found.as_ref().is_none_or(|it| query.wants_family(it.family(), &self.rules.settings))
            {
                return Ok(found);
            }
            self.skip(&Skip::Family);
        }
    }

    /// Passes over some of what follows the last step, if that saves work.
    pub(super) fn skip(&mut self, skip: &Skip) {
        if let Some((_, reader, _)) = self.direct() {
            reader.skip(skip);
        }
    }

    async fn step_in_whole_row(&mut self, query: &Query) -> Answer<Option<Found>> {
        if self.whole_row.is_none() {
            self.whole_row = Some(self.next_whole_row(query).await?.into_iter());
        }
        let found = self.whole_row.as_mut().and_then(Iterator::next);
        self.whole_row.take_if(|_| found.is_none());
        Ok(found)
    }

    async fn next_whole_row(&mut self, query: &Query) -> Answer<Vec<Found>> {
        let mut cells = match &mut self.origin {
            Origin::Tablet { tablet, reader, .. } if query.is_raw => {
                let families = tablet.explain(reader.next_families().await).await?;
                return Ok(families.into_iter().flat_map(|family| raw(family, query)).collect());
            }
            Origin::Tablet { tablet, reader, .. } => tablet.explain(reader.next().await).await?,
            Origin::View(rows) => rows.next(),
        }
        .unwrap_or_default();
        cells.retain(|cell| query.window.of(&cell.family).contains(&cell.timestamp));
        self.rules.drop_surplus(&mut cells);
        Ok(cells.into_iter().map(Found::Cell).collect())
    }

    /// The size of the blocks that it has read from files.
    pub(super) fn block_bytes(&self) -> u64 {
        match &self.origin {
            Origin::Tablet { reader, .. } => reader.block_bytes(),
            Origin::View(_) => 0,
        }
    }

    pub(super) fn shrink(&mut self) -> Footprint {
        let whole_row =
            self.whole_row.iter().flat_map(|row| row.as_slice()).map(|found| match found {
                Found::Cell(cell) => cell.memory(),
                Found::Hidden(_) => 0,
            });
        let origin = match &mut self.origin {
            Origin::Tablet { reader, .. } => reader.shrink(),
            Origin::View(rows) => Footprint::default().plus(rows.memory()),
        };
        origin.plus(whole_row.sum())
    }
}

/// What a raw scan finds in one family of a row.
fn raw(family: FamilyCells, query: &Query) -> impl Iterator<Item = Found> {
    let name = family.name.clone();
    let entries = family.read_raw(query.window.of(&name), query.versions_before_filter);
    let mut cells: Vec<_> = entries.iter().map(|entry| Cell::stored(entry.lend())).collect();
    cells.retain(|cell| cell.visibility.is_empty());
    // In HBase a family's tombstones are cells of the column with an empty qualifier.
    let newest_first = |cell: &Cell| Reverse((cell.timestamp, cell.kind));
    cells.sort_by(|a, b| (&a.qualifier, newest_first(a)).cmp(&(&b.qualifier, newest_first(b))));
    [Found::Hidden(name)].into_iter().chain(cells.into_iter().map(Found::Cell))
}
