//! Rows that a scanner has read while its client was busy with the last batch.
//!
//! A scanner reads a view that never changes, so a row is the same whenever it is read.

use std::collections::VecDeque;

use bytes::Bytes;

use super::rows::Rows;
use crate::hbase::exception::{Answer, Exception};
use crate::schema::{CellRef, copy};

/// How far a scanner reads ahead at most, if its rows are smaller.
const MAX_BYTES: usize = 2 << 20;

/// [`Rows`] that can be read before they are asked for.
pub(super) struct ReadAhead {
    pub(super) source: Rows,
    queue: RowQueue,
    /// What comes after the queue's rows, if reading ahead has failed.
    failure: Option<Exception>,
}

impl ReadAhead {
    pub(super) fn new(source: Rows) -> Self {
        Self { source, queue: RowQueue::default(), failure: None }
    }

    /// Reads until it has `rows` at hand. A filter is never run ahead, since it can end the scan.
    pub(super) async fn prepare(&mut self, rows: usize) {
        let Self { source, queue, failure } = self;
        while source.query.is_plain()
            && failure.is_none()
            && queue.len() < rows
            && queue.size() < MAX_BYTES
        {
            match source.visit(|cell| queue.push_cell(cell)).await {
                Ok(true) => queue.end_row(),
                Ok(false) => break,
                Err(exception) => *failure = Some(exception),
            }
        }
    }

    /// Like [`Rows::peek`], but it may pass over rows that are known to come to nothing.
    pub(super) async fn peek(&mut self) -> Answer<Option<Bytes>> {
        match self.queue.peek() {
            None => self.unspoilt()?.peek().await,
            row => Ok(row),
        }
    }

    /// Like [`Rows::visit`].
    pub(super) async fn visit(&mut self, mut visit: impl FnMut(CellRef<'_>)) -> Answer<bool> {
        Ok(self.queue.pop(&mut visit) || self.unspoilt()?.visit(visit).await?)
    }

    fn unspoilt(&mut self) -> Answer<&mut Rows> {
        self.failure.clone().map_or(Ok(&mut self.source), Err)
    }
}

/// A queue of rows, whose cells share one buffer.
#[derive(Default)]
struct RowQueue {
    bytes: Vec<u8>,
    /// Where the first cell starts.
    position: usize,
    /// The lengths of each cell's [parts](CellRef::parts), and its timestamp.
    cells: VecDeque<([usize; 5], u64)>,
    /// How many cells each row has, which may be none.
    rows: VecDeque<usize>,
    /// How many cells have been pushed since the last row ended.
    loose: usize,
}

impl RowQueue {
    fn len(&self) -> usize {
        self.rows.len()
    }

    /// About how much memory it takes.
    fn size(&self) -> usize {
        self.bytes.len() - self.position + self.cells.len() * size_of::<([usize; 5], u64)>()
    }

    fn push_cell(&mut self, cell: CellRef<'_>) {
        if self.position > 0 {
            self.bytes.drain(..std::mem::take(&mut self.position));
        }
        cell.parts().iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.cells.push_back((cell.parts().map(<[u8]>::len), cell.timestamp));
        self.loose += 1;
    }

    fn end_row(&mut self) {
        self.rows.push_back(std::mem::take(&mut self.loose));
    }

    /// The key of the first row that has any cell.
    fn peek(&self) -> Option<Bytes> {
        let ([len, ..], _) = self.cells.front().filter(|_| self.cells.len() > self.loose)?;
        Some(copy(&self.bytes[self.position..][..*len]))
    }

    /// Lends `visit` the cells of the first row and drops it. Returns whether there was one.
    fn pop(&mut self, mut visit: impl FnMut(CellRef<'_>)) -> bool {
        let Some(count) = self.rows.pop_front() else { return false };
        for (lengths, timestamp) in self.cells.drain(..count) {
            let [row, family, qualifier, visibility, value] = lengths.map(|len| {
                self.position += len;
                &self.bytes[self.position - len..self.position]
            });
            visit(CellRef { row, family, qualifier, visibility, timestamp, value });
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cell;

    #[test]
    fn rows_come_out_as_they_went_in_and_an_unfinished_one_never() {
        let cell = |row: &'static str, timestamp| Cell {
            row: row.into(),
            qualifier: "q".into(),
            value: row.repeat(3).into(),
            timestamp,
            ..Cell::default()
        };
        let rows =
            [vec![cell("a", 2), cell("a", 1)], vec![], vec![cell("cc", 3)], vec![cell("d", 4)]];
        let (mut queue, mut popped) = (RowQueue::default(), Vec::new());
        let mut pop = |queue: &mut RowQueue| {
            let (key, mut row) = (queue.peek(), Vec::new());
            let is_row = queue.pop(|cell| row.push(cell.to_cell()));
            popped.extend(is_row.then_some(row));
            key
        };
        let mut keys = Vec::new();
        for pair in rows.chunks(2) {
            for row in pair {
                row.iter().for_each(|cell| queue.push_cell(cell.lend()));
                queue.end_row();
            }
            keys.push(pop(&mut queue));
        }
        queue.push_cell(cell("e", 5).lend());
        keys.extend([(); 3].map(|()| pop(&mut queue)));
        assert_eq!(
            keys,
            [Some("a"), Some("cc"), Some("cc"), Some("d"), None].map(|key| key.map(Bytes::from))
        );
        assert_eq!(popped, rows);
    }
}
