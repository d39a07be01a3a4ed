//! The cells of a get or of a scan's batch, in one buffer.
//!
//! As messages of their own, building and parsing them cost several times what reading them does.

use bytes::{Buf, Bytes};
use prost::encoding::{decode_varint, encode_varint};

use crate::Result;
use crate::error::error;
use crate::schema::{Cell, CellRef};

#[inline]
pub(crate) fn encode_cell(block: &mut Vec<u8>, cell: CellRef<'_>) {
    block.reserve(cell.parts().iter().map(|part| part.len() + 2).sum::<usize>() + 8);
    for part in cell.parts() {
        match u8::try_from(part.len()) {
            Ok(short @ ..0x80) => block.push(short),
            _ => encode_varint(part.len() as u64, block),
        }
        block.extend_from_slice(part);
    }
    block.extend_from_slice(&cell.timestamp.to_be_bytes());
}

/// Yields the cells of a block, which share its memory. It ends after an error.
#[derive(Default)]
pub(crate) struct CellBlock {
    bytes: Bytes,
    position: usize,
}

impl CellBlock {
    pub(crate) fn new(bytes: Bytes) -> Self {
        Self { bytes, position: 0 }
    }

    fn decode(&mut self) -> Option<Cell> {
        let mut rest = &self.bytes[self.position..];
        let mut next = || {
            let len = decode_varint(&mut rest).ok()?.try_into().ok()?;
            Some(self.bytes.slice_ref(rest.split_off(..len)?))
        };
        let (row, family, qualifier, visibility, value) =
            (next()?, next()?, next()?, next()?, next()?);
        let timestamp = rest.try_get_u64().ok()?;
        self.position = self.bytes.len() - rest.len();
        Some(Cell { row, family, qualifier, visibility, timestamp, value, sequence: 0, ttl: None })
    }
}

impl Iterator for CellBlock {
    type Item = Result<Cell>;

    fn next(&mut self) -> Option<Result<Cell>> {
        (self.position < self.bytes.len()).then(|| {
            self.decode().ok_or_else(|| {
                *self = Self::default();
                error!(Internal, "a batch of cells is malformed")
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_that_is_cut_short_gives_one_error() {
        let mut block = Vec::new();
        let (row, qualifier, value) = ("row".into(), "qualifier".into(), vec![7; 200].into());
        let cell = Cell { row, qualifier, value, timestamp: u64::MAX, ..Cell::default() };
        encode_cell(&mut block, cell.lend());
        let decode =
            |len| CellBlock::new(Bytes::copy_from_slice(&block[..len])).collect::<Vec<_>>();
        assert!((1..block.len()).all(|len| matches!(decode(len)[..], [Err(_)])));
        assert_eq!(decode(block.len()), [Ok(cell)]);
    }
}
