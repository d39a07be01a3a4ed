//! A view as one sorted stream of cells and deletes, which is what Accumulo's iterators read and write.
//!
//! This is for a table that [shows deletes](crate::schema::Conventions::shows_deletes). Storage puts a column's
//! tombstones before its puts, whereas in the stream a delete stands at its timestamp. [`Keys`] makes the stream
//! from storage's order, and [`KeyWriter`] restores that order.

use std::cmp::Reverse;
use std::sync::Arc;

use minicluster_storage::RowRange;
use minicluster_storage::internal::{ColumnSet, Entry, Query};

use super::rows::Rows;
use super::{Footprint, View};
use crate::error::{Result, error};
use crate::schema::{Cell, Conventions};

/// Which part of the stream to read.
#[derive(Clone)]
pub(crate) struct KeyQuery {
    pub(crate) rows: RowRange,
    /// If present, the read starts at this column and timestamp of the first row.
    pub(crate) start: Option<Cell>,
    pub(crate) columns: Option<Arc<ColumnSet>>,
    /// How many of each column's puts to read.
    pub(crate) versions: u32,
    /// Whether a column's newest delete follows its puts. What a delete hides is never read.
    pub(crate) has_deletes: bool,
}

impl KeyQuery {
    /// All the puts that no delete hides.
    pub(crate) fn all() -> Self {
        Self {
            rows: RowRange::all(),
            start: None,
            columns: None,
            versions: u32::MAX,
            has_deletes: false,
        }
    }
}

pub(crate) struct Keys {
    rows: Rows,
    conventions: Conventions,
    /// The delete of the current column, until its turn comes.
    delete: Option<Cell>,
    /// The cell that showed the delete's column to have ended.
    ahead: Option<Cell>,
}

impl View {
    pub(crate) fn keys(self, query: KeyQuery) -> Keys {
        let KeyQuery { rows, start, columns, versions, has_deletes } = query;
        let (conventions, part) =
            (self.rules.settings.conventions, rows.intersect(&self.extent.rows));
        let start = start.filter(|_| part.start() == rows.start());
        let mut query =
            columns.into_iter().fold(Query::new(part).versions(versions), Query::columns);
        if let Some(start) = start {
            query = query.starting_at(start.column(), conventions.flip(start.timestamp));
        }
        let query = if has_deletes { query.with_tombstones() } else { query };
        Keys { rows: Rows::new(self, vec![query], 0), conventions, delete: None, ahead: None }
    }
}

impl Keys {
    pub(crate) async fn next(&mut self) -> Result<Option<Cell>> {
        loop {
            let cell = match self.ahead.take() {
                None => self.read().await?,
                ahead => ahead,
            };
            match (&self.delete, cell) {
                (Some(delete), Some(cell))
                    if cell.row == delete.row && cell.shares_column(delete) =>
                {
                    if !cell.is_delete() {
                        return Ok(Some(cell));
                    }
                }
                (Some(_), cell) => {
                    self.ahead = cell;
                    return Ok(self.delete.take());
                }
                (None, Some(cell)) if cell.is_delete() => self.delete = Some(cell),
                (None, cell) => return Ok(cell),
            }
        }
    }

    async fn read(&mut self) -> Result<Option<Cell>> {
        let cell = self.rows.next_entry().await?.map(Cell::stored);
        Ok(cell.map(|cell| Cell { timestamp: self.conventions.flip(cell.timestamp), ..cell }))
    }

    /// Lets go of what it can read again, and says what it still holds.
    pub(crate) fn shrink(&mut self) -> Footprint {
        self.rows.shrink().plus(self.delete.iter().chain(&self.ahead).map(Cell::memory).sum())
    }
}

/// Turns a stream into the entries of a sorted file. It holds one column at a time.
pub(crate) struct KeyWriter {
    conventions: Conventions,
    /// The write sequence of the first of some equal keys. The others count down from it.
    sequence: u64,
    /// With timestamps as they are stored.
    column: Vec<Cell>,
}

impl KeyWriter {
    pub(crate) fn new(conventions: Conventions, sequence: u64) -> Self {
        Self { conventions, sequence, column: Vec::new() }
    }

    /// Takes the next cell. If that starts a column, returns the entries of the one before.
    pub(crate) fn push(&mut self, cell: Cell) -> Result<Vec<Entry>> {
        cell.check_sizes()?;
        let cell = Cell { timestamp: self.conventions.flip(cell.timestamp), sequence: 0, ..cell };
        let entries = match self.column.last() {
            Some(last) if place(&cell) < place(last) => {
                let rows = RowRange::new(last.row.clone(), Some(cell.row));
                return Err(error!(InvalidInput, "keys are out of order, at rows {rows}"));
            }
            Some(last) if last.row != cell.row || !last.shares_column(&cell) => self.finish(),
            _ => Vec::new(),
        };
        self.column.push(cell);
        Ok(entries)
    }

    /// The entries of the last column.
    pub(crate) fn finish(&mut self) -> Vec<Entry> {
        self.column.sort_by_key(|cell| !cell.is_delete());
        for ties in self.column.chunk_by_mut(|a, b| (a.timestamp, a.kind) == (b.timestamp, b.kind))
        {
            let first = self.sequence.max(ties.len() as u64 - 1);
            ties.iter_mut()
                .zip((0..=first).rev())
                .for_each(|(cell, sequence)| cell.sequence = sequence);
        }
        self.column.drain(..).map(|cell| cell.to_entry()).collect()
    }
}

fn place(cell: &Cell) -> ([&[u8]; 4], Reverse<u64>) {
    ([&cell.row, &cell.family, &cell.qualifier, &cell.visibility], Reverse(cell.timestamp))
}
