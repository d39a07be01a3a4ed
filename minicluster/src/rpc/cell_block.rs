//! The cells of a get or of a scan's batch, in one buffer.
//!
//! As messages of their own, building and parsing them cost several times what reading them does.

use std::ops::Range;

use bytes::{Buf, Bytes};
use minicluster_storage::internal::EntryKind;
use prost::encoding::{decode_varint, encode_varint};

use crate::error::{Error, Result, error};
use crate::schema::{Cell, CellRef};

#[inline]
pub(crate) fn encode_cell(block: &mut Vec<u8>, cell: CellRef<'_>) {
    block.reserve(cell.parts().iter().map(|part| part.len() + 2).sum::<usize>() + 8);
    encode_part(block, cell.row);
    encode_part(block, cell.family);
    encode_part(block, cell.qualifier);
    encode_part(block, cell.visibility);
    encode_part(block, cell.value);
    block.extend_from_slice(&cell.timestamp.to_be_bytes());
}

/// A family is often one letter, and a visibility empty: neither is worth a call to copy it.
#[inline(always)]
fn encode_part(block: &mut Vec<u8>, part: &[u8]) {
    match *part {
        [] => block.push(0),
        [letter] => block.extend_from_slice(&[1, letter]),
        _ => {
            match u8::try_from(part.len()) {
                Ok(short @ ..0x80) => block.push(short),
                _ => encode_varint(part.len() as u64, block),
            }
            block.extend_from_slice(part);
        }
    }
}

/// Yields the cells of a block, which share its memory. It ends after an error.
#[derive(Default)]
pub(crate) struct CellBlock {
    bytes: Bytes,
    position: usize,
    is_malformed: bool,
}

impl CellBlock {
    pub(crate) fn new(bytes: Bytes) -> Self {
        Self { bytes, position: 0, is_malformed: false }
    }

    /// Steps over a cell, and returns where its parts are and its timestamp.
    fn step(&mut self) -> Option<([Range<usize>; 5], u64)> {
        let (mut rest, mut parts) = (&self.bytes[self.position..], [const { 0..0 }; 5]);
        for part in &mut parts {
            let len = decode_varint(&mut rest).ok()?.try_into().ok()?;
            let start = self.bytes.len() - rest.len();
            rest = rest.get(len..)?;
            *part = start..start + len;
        }
        let timestamp = rest.try_get_u64().ok()?;
        self.position = self.bytes.len() - rest.len();
        Some((parts, timestamp))
    }

    #[cold]
    fn give_up(&mut self) -> Error {
        *self = Self { is_malformed: true, ..Self::default() };
        error!(Internal, "a batch of cells is malformed")
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.position == self.bytes.len()
    }

    /// Whether it has ended in an error.
    pub(crate) fn is_malformed(&self) -> bool {
        self.is_malformed
    }
}

impl Iterator for CellBlock {
    type Item = Result<Cell>;

    /// Inlined, so that a cell is built where its reader wants it: it is too large to move cheaply.
    #[inline]
    fn next(&mut self) -> Option<Result<Cell>> {
        if self.is_empty() {
            return None;
        }
        let Some(([row, family, qualifier, visibility, value], timestamp)) = self.step() else {
            return Some(Err(self.give_up()));
        };
        Some(Ok(Cell {
            row: self.bytes.slice(row),
            family: self.bytes.slice(family),
            qualifier: self.bytes.slice(qualifier),
            visibility: self.bytes.slice(visibility),
            timestamp,
            value: self.bytes.slice(value),
            sequence: 0,
            ttl: None,
            kind: EntryKind::Put,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_that_is_cut_short_gives_one_error() {
        let mut block = Vec::new();
        let (row, qualifier, value) = ("row".into(), "qualifier".into(), vec![7; 200].into());
        let family = "f".into();
        let cell = Cell { row, family, qualifier, value, timestamp: u64::MAX, ..Cell::default() };
        encode_cell(&mut block, cell.lend());
        let decode =
            |len| CellBlock::new(Bytes::copy_from_slice(&block[..len])).collect::<Vec<_>>();
        assert!((1..block.len()).all(|len| matches!(decode(len)[..], [Err(_)])));
        assert_eq!(decode(block.len()), [Ok(cell)]);

        let mut cut = CellBlock::new(Bytes::copy_from_slice(&block[..1]));
        assert!(!cut.is_malformed() && cut.next().is_some() && cut.is_malformed());
    }
}
