//! Cell blocks: cells in `KeyValueCodec`'s layout.
//!
//! ```text
//! cell   length:u32  key length:u32  value length:u32  key  value
//! key    row length:u16  row  family length:u8  family  qualifier  timestamp:i64  kind:u8
//! ```

use bytes::{Buf, Bytes};
use minicluster_storage::internal::EntryKind;

use super::MAX_PARTS;
use crate::front_end::hbase::descriptor::MAX_FAMILY_BYTES;
use crate::front_end::hbase::exception::{Answer, Exception};
use crate::front_end::hbase::hadoop::{take, take_sized};
use crate::front_end::hbase::pb;
use crate::schema::{Cell, CellRef};

/// A cell's three lengths.
pub(super) const KEY_OFFSET: usize = 3 * 4;
/// A key's two lengths, its timestamp and its kind.
const KEY_OVERHEAD: usize = 2 + 1 + 8 + 1;
const MAX_ROW_BYTES: usize = i16::MAX as usize;
/// What HBase's Java object for a cell takes besides the cell's bytes.
const OBJECT_OVERHEAD: usize = 32;

/// HBase's number for a kind of cell.
pub(in crate::front_end::hbase) fn kind_code(kind: EntryKind) -> u8 {
    match kind {
        EntryKind::Put => 4,
        EntryKind::DeleteVersion => 8,
        EntryKind::DeleteFamilyVersion => 10,
        EntryKind::DeleteColumn => 12,
        EntryKind::DeleteFamily | EntryKind::DeleteRow => 14,
    }
}

impl pb::Cell {
    pub(in crate::front_end::hbase) fn entry_kind(&self) -> Answer<EntryKind> {
        use EntryKind::*;
        let mut kinds =
            [Put, DeleteVersion, DeleteFamilyVersion, DeleteColumn, DeleteFamily].into_iter();
        let kind = kinds.find(|kind| u32::from(kind_code(*kind)) == self.kind);
        kind.ok_or_else(|| {
            Exception::invalid(format_args!("a cell is of the unknown type {}", self.kind))
        })
    }

    /// Its size in a cell block, which is what HBase's limit on cells is about.
    pub(in crate::front_end::hbase) fn size(&self) -> usize {
        let parts = [&self.row, &self.family, &self.qualifier, &self.value];
        KEY_OFFSET + KEY_OVERHEAD + parts.map(Bytes::len).iter().sum::<usize>()
    }
}

/// The memory that a cell takes in HBase's memstore, which is what its limits on results are about.
pub(super) fn heap_size(CellRef { row, family, qualifier, value, .. }: CellRef<'_>) -> usize {
    let len = 8 + KEY_OVERHEAD + row.len() + family.len() + qualifier.len() + value.len();
    (OBJECT_OVERHEAD + len).next_multiple_of(8)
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

pub(super) fn inline(
    Cell { row, family, qualifier, timestamp, value, kind, .. }: Cell,
) -> pb::Cell {
    pb::Cell { row, family, qualifier, timestamp, kind: kind_code(kind).into(), value }
}

pub(super) fn encode(
    CellRef { row, family, qualifier, timestamp, value, kind, .. }: CellRef<'_>,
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
    out.push(kind_code(kind));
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
        if cells.len() == MAX_PARTS {
            return Err(Exception::invalid(format_args!("the request has over {MAX_PARTS} cells")));
        }
        cells.push(cell);
    }
    Ok(cells)
}

/// Returns what follows the value too.
fn decode_cell(mut rest: Bytes) -> Option<(pb::Cell, Bytes)> {
    let (key, value) = (rest.try_get_u32().ok()?, rest.try_get_u32().ok()?);
    let (key, value) = (take(&mut rest, key as usize)?, take(&mut rest, value as usize)?);
    Some((decode_key(key, value)?, rest))
}

/// The cell with this key and this value.
pub(in crate::front_end::hbase) fn decode_key(mut key: Bytes, value: Bytes) -> Option<pb::Cell> {
    let row = key.try_get_u16().ok().and_then(|len| take(&mut key, len.into()))?;
    let family = key.try_get_u8().ok().and_then(|len| take(&mut key, len.into()))?;
    let qualifier = key.split_to(key.len().checked_sub(8 + 1)?);
    let (timestamp, kind) = (key.get_u64(), key.get_u8().into());
    Some(pb::Cell { row, family, qualifier, timestamp, kind, value })
}
