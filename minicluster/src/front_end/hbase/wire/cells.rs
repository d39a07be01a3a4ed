//! Cell blocks: cells in `KeyValueCodec`'s layout, perhaps within Hadoop's framing of Snappy.
//!
//! ```text
//! cell   length:u32  key length:u32  value length:u32  key  value
//! key    row length:u16  row  family length:u8  family  qualifier  timestamp:i64  kind:u8
//! block  plain length:u32  (length:u32  raw Snappy)…
//! ```

use bytes::{Buf, BufMut, Bytes};

use super::MAX_FRAME_BYTES;
use crate::front_end::hbase::descriptor::MAX_FAMILY_BYTES;
use crate::front_end::hbase::exception::{Answer, Exception};
use crate::front_end::hbase::pb;
use crate::schema::{Cell, CellRef};

/// A cell's three lengths.
pub(super) const KEY_OFFSET: usize = 3 * 4;
/// A key's two lengths, its timestamp and its kind.
const KEY_OVERHEAD: usize = 2 + 1 + 8 + 1;
const MAX_ROW_BYTES: usize = i16::MAX as usize;
/// Well within the buffer that Hadoop decompresses a chunk into.
const SNAPPY_CHUNK_BYTES: usize = 64 << 10;
/// Snappy's best is 64 bytes for 3.
const SNAPPY_MAX_RATIO: usize = 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::front_end::hbase) enum CellKind {
    Put = 4,
    DeleteVersion = 8,
    DeleteFamilyVersion = 10,
    DeleteColumn = 12,
    DeleteFamily = 14,
}

impl CellKind {
    /// In the order of their numbers inside a message.
    pub(in crate::front_end::hbase) const DELETES: [Self; 4] =
        [Self::DeleteVersion, Self::DeleteColumn, Self::DeleteFamily, Self::DeleteFamilyVersion];
}

/// The Rust client can write keys that HBase has no room for.
pub(super) fn check_fits(CellRef { row, family, .. }: CellRef<'_>) -> Answer<()> {
    if (1..=MAX_ROW_BYTES).contains(&row.len()) && family.len() <= MAX_FAMILY_BYTES {
        return Ok(());
    }
    Err(Exception::invalid(format_args!(
        "a cell has a row of {} bytes and a family of {}; HBase takes 1 to {MAX_ROW_BYTES}, and up to \
         {MAX_FAMILY_BYTES}",
        row.len(),
        family.len()
    )))
}

pub(super) fn inline(Cell { row, family, qualifier, timestamp, value, .. }: Cell) -> pb::Cell {
    pb::Cell { row, family, qualifier, timestamp, kind: CellKind::Put as u32, value }
}

pub(super) fn encode(
    CellRef { row, family, qualifier, timestamp, value, .. }: CellRef<'_>,
    out: &mut Vec<u8>,
) {
    let key = KEY_OVERHEAD + row.len() + family.len() + qualifier.len();
    out.reserve(KEY_OFFSET + key + value.len());
    for len in [8 + key + value.len(), key, value.len()] {
        out.extend((len as u32).to_be_bytes());
    }
    out.extend((row.len() as u16).to_be_bytes());
    out.extend(row);
    out.push(family.len() as u8);
    out.extend(family);
    out.extend(qualifier);
    out.extend(timestamp.to_be_bytes());
    out.push(CellKind::Put as u8);
    out.extend(value);
}

pub(in crate::front_end::hbase) fn decode(mut block: Bytes) -> Answer<Vec<pb::Cell>> {
    let mut cells = Vec::new();
    while !block.is_empty() {
        let (cell, tags) = take_sized(&mut block).and_then(decode_cell).ok_or_else(|| {
            Exception::invalid(format_args!("cell {} of the cell block is malformed", cells.len()))
        })?;
        if tags.iter().any(|byte| *byte != 0) {
            return Err(Exception::unsupported("tags on cells"));
        }
        cells.push(cell);
    }
    Ok(cells)
}

/// Returns what follows the value too.
fn decode_cell(mut rest: Bytes) -> Option<(pb::Cell, Bytes)> {
    let (key, value) = (rest.try_get_u32().ok()?, rest.try_get_u32().ok()?);
    let (mut key, value) = (take(&mut rest, key as usize)?, take(&mut rest, value as usize)?);
    let row = key.try_get_u16().ok().and_then(|len| take(&mut key, len.into()))?;
    let family = key.try_get_u8().ok().and_then(|len| take(&mut key, len.into()))?;
    let qualifier = key.split_to(key.len().checked_sub(8 + 1)?);
    let (timestamp, kind) = (key.get_u64(), key.get_u8().into());
    Some((pb::Cell { row, family, qualifier, timestamp, kind, value }, rest))
}

pub(super) fn take(bytes: &mut Bytes, len: usize) -> Option<Bytes> {
    (len <= bytes.len()).then(|| bytes.split_to(len))
}

fn take_sized(bytes: &mut Bytes) -> Option<Bytes> {
    let len = bytes.try_get_u32().ok()?;
    take(bytes, len as usize)
}

pub(super) fn compress(plain: &[u8]) -> Vec<u8> {
    let (mut encoder, mut out) = (snap::raw::Encoder::new(), Vec::new());
    for chunk in plain.chunks(SNAPPY_CHUNK_BYTES) {
        let compressed = encoder.compress_vec(chunk).expect("a chunk is far below Snappy's 4 GiB");
        out.put_u32(chunk.len() as u32);
        out.put_u32(compressed.len() as u32);
        out.put_slice(&compressed);
    }
    out
}

pub(super) fn decompress(mut compressed: Bytes) -> Answer<Bytes> {
    let mut plain = Vec::new();
    while !compressed.is_empty() {
        decompress_block(&mut compressed, &mut plain).ok_or_else(|| {
            let limit = MAX_FRAME_BYTES >> 20;
            Exception::invalid(format_args!(
                "the cell block is not Snappy, or holds over {limit} MiB"
            ))
        })?;
    }
    Ok(plain.into())
}

fn decompress_block(compressed: &mut Bytes, plain: &mut Vec<u8>) -> Option<()> {
    let end = plain.len().checked_add(compressed.try_get_u32().ok()? as usize)?;
    while plain.len() < end {
        let (chunk, start) = (take_sized(compressed)?, plain.len());
        let most =
            (end.min(MAX_FRAME_BYTES) - start).min(chunk.len().saturating_mul(SNAPPY_MAX_RATIO));
        let len = snap::raw::decompress_len(&chunk).ok().filter(|len| *len <= most)?;
        plain.resize(start + len, 0);
        snap::raw::Decoder::new().decompress(&chunk, &mut plain[start..]).ok()?;
    }
    Some(())
}
