//! Rows that wait for their call, already laid out as a cell block. They have only puts.

use std::collections::VecDeque;

use bytes::{Buf, Bytes};
use minicluster_hbase_client::wire::cells::KEY_OFFSET;
use minicluster_storage::internal::EntryKind;

use super::{Call, cells};
use crate::front_end::hbase::exception::{Answer, Exception};
use crate::front_end::hbase::pb;
use crate::reading::Limits;
use crate::schema::{CellRef, copy};

#[derive(Default)]
pub(in crate::front_end::hbase) struct RowQueue {
    block: Vec<u8>,
    /// Where the first row starts.
    position: usize,
    rows: VecDeque<Measure>,
    /// The cells that have been pushed since the last row ended.
    loose: Measure,
    refusal: Option<Exception>,
}

/// How much there is of a row, which may be nothing.
#[derive(Clone, Copy, Default)]
struct Measure {
    cells: u32,
    /// In the block.
    len: usize,
    /// As [`Call::sent`] counts.
    size: usize,
}

impl RowQueue {
    pub(in crate::front_end::hbase) fn len(&self) -> usize {
        self.rows.len()
    }

    /// The bytes of its cells.
    pub(in crate::front_end::hbase) fn size(&self) -> usize {
        self.block.len() - self.position
    }

    pub(in crate::front_end::hbase) fn push_cell(&mut self, cell: CellRef<'_>) {
        if let Err(refusal) = cells::check_fits(cell) {
            return self.refusal = Some(refusal);
        }
        if self.position > 0 {
            self.block.drain(..std::mem::take(&mut self.position));
        }
        let start = self.block.len();
        cells::encode(cell, &mut self.block);
        self.loose.cells += 1;
        self.loose.len += self.block.len() - start;
        self.loose.size += cells::heap_size(cell);
    }

    /// Fails if HBase has no room for one of the row's cells. Nothing may be pushed after that.
    pub(in crate::front_end::hbase) fn end_row(&mut self) -> Answer<()> {
        self.refusal.take().map_or(Ok(()), Err)?;
        self.rows.push_back(std::mem::take(&mut self.loose));
        Ok(())
    }

    /// The key of the first row that has any cell.
    pub(in crate::front_end::hbase) fn peek(&self) -> Option<Bytes> {
        (self.size() > self.loose.len).then(|| {
            let mut key = &self.block[self.position + KEY_OFFSET..];
            let len = key.get_u16().into();
            copy(&key[..len])
        })
    }

    /// Moves the first rows to the reply as they are, and adds to `counts` how many cells each has. It stops
    /// at a row that is empty or beyond the `limits`, and moves none if the client takes no cell blocks.
    pub(in crate::front_end::hbase) fn send_whole(
        &mut self,
        call: &mut Call,
        limits: Limits,
        counts: &mut Vec<u32>,
    ) {
        let Some(block) = &mut call.cells_out else { return };
        let start = self.position;
        for _ in 0..limits.results.min(limits.rows) {
            let fits = |row: &&Measure| {
                (1..=limits.cells_per_result).contains(&(row.cells as usize))
                    && call.sent + row.size <= limits.bytes
            };
            let Some(&row) = self.rows.front().filter(fits) else { break };
            self.rows.pop_front();
            counts.push(row.cells);
            (self.position, call.sent) = (self.position + row.len, call.sent + row.size);
        }
        block.extend_from_slice(&self.block[start..self.position]);
    }

    /// Lends `visit` the cells of the first row and drops it. Returns whether there was one.
    pub(in crate::front_end::hbase) fn pop(
        &mut self,
        mut visit: impl FnMut(CellRef<'_>),
    ) -> Answer<bool> {
        let Some(Measure { len, .. }) = self.rows.pop_front() else { return Ok(false) };
        let row = copy(&self.block[self.position..][..len]);
        self.position += len;
        for pb::Cell { row, family, qualifier, timestamp, value, .. } in &cells::decode(row)? {
            visit(CellRef {
                row,
                family,
                qualifier,
                visibility: &[],
                timestamp: *timestamp,
                value,
                kind: EntryKind::Put,
            });
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Cell;

    fn cell(row: &'static str, timestamp: u64) -> Cell {
        let value = row.repeat(3).into();
        Cell { row: row.into(), qualifier: "q".into(), value, timestamp, ..Cell::default() }
    }

    #[test]
    fn rows_come_out_as_they_went_in_and_a_refused_one_never() {
        let rows =
            [vec![cell("a", 2), cell("a", 1)], vec![], vec![cell("cc", 3)], vec![cell("d", 4)]];
        let (mut queue, mut popped) = (RowQueue::default(), Vec::new());
        let mut pop = |queue: &mut RowQueue| {
            let (key, mut row) = (queue.peek(), Vec::new());
            let is_row = queue.pop(|cell| row.push(cell.to_cell())).unwrap();
            popped.extend(is_row.then_some(row));
            key
        };
        let mut keys = Vec::new();
        for pair in rows.chunks(2) {
            for row in pair {
                row.iter().for_each(|cell| queue.push_cell(cell.lend()));
                queue.end_row().unwrap();
            }
            keys.push(pop(&mut queue));
        }
        queue.push_cell(cell("e", 5).lend());
        queue.push_cell(Cell { family: vec![0; 128].into(), ..cell("e", 5) }.lend());
        assert!(queue.end_row().is_err());
        keys.extend([(); 3].map(|()| pop(&mut queue)));
        let expected = [Some("a"), Some("cc"), Some("cc"), Some("d"), None];
        assert_eq!(keys, expected.map(|key| key.map(Bytes::from)));
        assert_eq!(popped, rows);
    }
}
