//! What a selection leaves of a view.
//!
//! A *plain* read lends its cells straight from storage, so it holds no more of a wide row than of a narrow one.
//! Any other takes a whole row at a time, which is what iterators work on.

use std::ops::ControlFlow;

use bytes::Bytes;
use minicluster_storage::internal::{CurrentRow, EntryKind, EntryRef, FamilyCells, Skip};

use super::pipeline::Pipeline;
use super::rows::Rows;
use super::{Footprint, RowSource};
use crate::error::{Error, Result};
use crate::schema::{Cell, CellRef};

pub(crate) struct RowReader {
    rows: Rows,
    pipeline: Pipeline,
    /// What is left of a whole row within which a visit has broken off.
    rest: Option<std::vec::IntoIter<Cell>>,
}

/// One step through a row.
#[derive(Debug)]
pub(crate) enum Found {
    Cell(Cell),
    /// Something in this family that the read does not see, such as a deleted cell or another column.
    Hidden(Bytes),
}

impl Found {
    pub(crate) fn family(&self) -> &Bytes {
        let (Self::Cell(Cell { family, .. }) | Self::Hidden(family)) = self;
        family
    }
}

impl RowReader {
    pub(super) fn new(rows: Rows, pipeline: Pipeline) -> Self {
        Self { rows, pipeline, rest: None }
    }

    /// The cells of the next row that has anything stored. They may be none.
    pub(crate) async fn next(&mut self) -> Result<Option<Vec<Cell>>> {
        let Some(mut row) = self.rows.next(Cell::stored).await? else { return Ok(None) };
        row.retain(|cell| cell.kind == EntryKind::Put);
        self.pipeline.process(row).map(Some)
    }

    /// The next row of a raw read, with its tombstones, for a caller that applies HBase's rules and chooses among
    /// visibilities.
    pub(crate) async fn next_families(&mut self) -> Result<Vec<FamilyCells>> {
        let row = self.rows.next_entries().await?.unwrap_or_default();
        Ok(FamilyCells::of_row(row, &self.pipeline.rules.policy, self.pipeline.now()))
    }

    /// Takes one step of a plain read. Returns `None` at the end of each row.
    pub(crate) async fn step(&mut self) -> Result<Option<Found>> {
        let mut found = None;
        let take = |_: &CurrentRow, entry: EntryRef<'_>, is_selected: bool| {
            if !is_selected && entry.kind() == EntryKind::DeleteRow {
                return ControlFlow::Continue(());
            }
            found = Some(match is_selected {
                true => Found::Cell(Cell::stored(entry)),
                false => Found::Hidden(entry.key().family().into_owned().into()),
            });
            ControlFlow::Break(())
        };
        self.rows.visit(take).await?;
        Ok(found.map(|found| match found {
            Found::Cell(cell) if !self.pipeline.selects(cell.lend()) => Found::Hidden(cell.family),
            found => found,
        }))
    }

    /// Passes over some of what follows the last [step](Self::step).
    pub(crate) fn skip(&mut self, skip: &Skip) {
        self.rows.skip(skip);
    }

    /// The size of the files' blocks that have been read for its current range.
    pub(crate) fn block_bytes(&self) -> u64 {
        self.rows.block_bytes()
    }

    /// Lends `visit` all the selected cells of the next row.
    pub(crate) async fn visit_all(
        &mut self,
        mut visit: impl FnMut(CellRef<'_>) + Send,
    ) -> Result<()> {
        let go_on = |cell: CellRef<'_>| {
            visit(cell);
            ControlFlow::Continue(())
        };
        self.visit(go_on).await.map(drop)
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

    async fn visit(
        &mut self,
        mut visit: impl FnMut(CellRef<'_>) -> ControlFlow<()> + Send,
    ) -> Result<bool> {
        if !self.pipeline.is_plain() {
            if self.rest.is_none() {
                self.rest = self.next().await?.map(Vec::into_iter);
            }
            let Some(rest) = &mut self.rest else { return Ok(false) };
            if rest.try_for_each(|cell| visit(cell.lend())).is_continue() {
                self.rest = None;
            }
            return Ok(true);
        }
        let Self { rows, pipeline, .. } = self;
        let lend = move |row: &CurrentRow, entry: EntryRef<'_>, is_selected: bool| {
            if !is_selected {
                return ControlFlow::Continue(());
            }
            let key = entry.key();
            let parts = row.parts(&key);
            let cell = CellRef::of(&parts, &entry);
            if pipeline.selects(cell) { visit(cell) } else { ControlFlow::Continue(()) }
        };
        rows.visit(lend).await
    }

    fn shrink(&mut self) -> Footprint {
        let rest = self.rest.iter().flat_map(|rest| rest.as_slice());
        self.rows.shrink().plus(rest.map(Cell::memory).sum())
    }
}
