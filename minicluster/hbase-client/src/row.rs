//! The rows that reads return.

use bytes::Bytes;

use crate::error::{Error, Result, error};
use crate::transport::Reply;
use crate::wire::pb;

/// One version of one column.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cell {
    /// The column's family.
    pub family: Bytes,
    /// The column's name within its family.
    pub qualifier: Bytes,
    /// Milliseconds since the Unix epoch, unless the writer gave another number.
    pub timestamp: u64,
    /// The value.
    pub value: Bytes,
}

/// The cells that an operation has found in one row, or has made there.
///
/// Its bytes are slices of the reply that it came in. Copy those that you keep for long, so that the reply can be freed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    key: Bytes,
    cells: Vec<Cell>,
}

impl Row {
    /// The row's key.
    pub fn key(&self) -> &Bytes {
        &self.key
    }

    /// Its cells, by family and qualifier, and then newest first.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// Whether it has no cells. That is what a get finds for a row that does not exist.
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// The newest value of a column.
    pub fn value(&self, family: impl AsRef<[u8]>, qualifier: impl AsRef<[u8]>) -> Option<&Bytes> {
        let column = (family.as_ref(), qualifier.as_ref());
        let first = self.cells.partition_point(|cell| cell.column() < column);
        self.cells.get(first).filter(|cell| cell.column() == column).map(|cell| &cell.value)
    }

    /// The newest value of a column, if that has the eight bytes of a counter.
    pub fn counter(&self, family: impl AsRef<[u8]>, qualifier: impl AsRef<[u8]>) -> Option<i64> {
        Some(i64::from_be_bytes(self.value(family, qualifier)?[..].try_into().ok()?))
    }

    pub(crate) fn empty(key: Bytes) -> Self {
        Self { key, cells: Vec::new() }
    }

    /// The row `key`, from a result whose cells are in the message or are the next ones of `block`.
    pub(crate) fn decode(key: Bytes, result: pb::Row, block: &mut Bytes) -> Result<Self> {
        let mut row = Self::take(result, block)?;
        if !row.is_empty() && row.key != key {
            return Err(malformed("it has cells of another row than was asked for"));
        }
        // The cells that a mutation has made come in the order of their columns only within a family.
        row.sort();
        Ok(Self { key, ..row })
    }

    /// The results in the reply to a scan, each with whether the next one may be more of the same row.
    pub(crate) fn parts_of_scan(reply: Reply<pb::ScanResponse>) -> Result<Vec<(Self, bool)>> {
        let Reply { message: pb::ScanResponse { cell_counts, are_partial, rows, .. }, mut cells } =
            reply;
        let mut are_partial = are_partial.into_iter();
        let in_block = cell_counts.into_iter().map(|count| pb::Row {
            cell_count: Some(count),
            is_partial: are_partial.next(),
            ..Default::default()
        });
        let part = |result: pb::Row| {
            let is_partial = result.is_partial();
            let row = Self::take(result, &mut cells)?;
            if row.is_empty() {
                Err(malformed("a scan has returned an empty row"))
            } else {
                Ok((row, is_partial))
            }
        };
        in_block.chain(rows).map(part).collect::<Result<_>>().map_err(Error::without_effect)
    }

    /// Adds cells of the same row.
    pub(crate) fn extend(&mut self, more: Self) {
        self.cells.extend(more.cells);
    }

    /// Puts the columns in order, and leaves the versions of each as they are.
    pub(crate) fn sort(&mut self) {
        self.cells.sort_by(|a, b| a.column().cmp(&b.column()));
    }

    fn take(result: pb::Row, block: &mut Bytes) -> Result<Self> {
        let count = result.cell_count() as usize;
        let mut row = Self { key: Bytes::new(), cells: Vec::with_capacity(count.min(1024)) };
        let in_block = (0..count).map(|_| pb::Cell::take_from(block).map(|(cell, _)| cell));
        for cell in in_block.chain(result.cells.into_iter().map(Some)) {
            let pb::Cell { row: key, family, qualifier, timestamp, value, .. } =
                cell.ok_or_else(|| malformed("its cell block lacks a cell"))?;
            if row.is_empty() {
                row.key = key;
            } else if row.key != key {
                return Err(malformed("one result has cells of two rows"));
            }
            row.cells.push(Cell { family, qualifier, timestamp, value });
        }
        Ok(row)
    }
}

impl Cell {
    fn column(&self) -> (&[u8], &[u8]) {
        (&self.family, &self.qualifier)
    }
}

pub(crate) fn malformed(cause: &str) -> Error {
    error!(MalformedReply, "a server's reply is malformed: {cause}")
}
