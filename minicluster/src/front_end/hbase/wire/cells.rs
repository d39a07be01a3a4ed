//! Between the cluster's cells and those of HBase's cell blocks.

use bytes::Bytes;
use minicluster_hbase_client::wire::cells::{
    KEY_OVERHEAD, KeyValue, Kind, MAX_FAMILY_BYTES, MAX_ROW_BYTES,
};
use minicluster_storage::internal::EntryKind;

use super::MAX_PARTS;
use crate::front_end::hbase::exception::{Answer, Exception};
use crate::front_end::hbase::pb;
use crate::schema::{Cell, CellRef};

/// What HBase's Java object for a cell takes besides the cell's bytes.
const OBJECT_OVERHEAD: usize = 32;

pub(in crate::front_end::hbase) fn wire_kind(kind: EntryKind) -> Kind {
    match kind {
        EntryKind::Put => Kind::Put,
        EntryKind::DeleteVersion => Kind::DeleteVersion,
        EntryKind::DeleteFamilyVersion => Kind::DeleteFamilyVersion,
        EntryKind::DeleteColumn => Kind::DeleteColumn,
        EntryKind::DeleteFamily | EntryKind::DeleteRow => Kind::DeleteFamily,
    }
}

pub(in crate::front_end::hbase) fn entry_kind(cell: &pb::Cell) -> Answer<EntryKind> {
    use EntryKind::*;
    let mut kinds =
        [Put, DeleteVersion, DeleteFamilyVersion, DeleteColumn, DeleteFamily].into_iter();
    let kind = kinds.find(|kind| wire_kind(*kind) as u32 == cell.kind);
    kind.ok_or_else(|| {
        Exception::invalid(format_args!("a cell is of the unknown type {}", cell.kind))
    })
}

/// The memory that a cell takes in HBase's memstore, which is what its limits on results are about.
pub(super) fn heap_size(CellRef { row, family, qualifier, value, .. }: CellRef<'_>) -> usize {
    let len = 8 + KEY_OVERHEAD + row.len() + family.len() + qualifier.len() + value.len();
    (OBJECT_OVERHEAD + len).next_multiple_of(8)
}

/// The native client can write keys that HBase has no room for.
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
    pb::Cell { row, family, qualifier, timestamp, kind: wire_kind(kind) as u32, value }
}

pub(super) fn encode(
    CellRef { row, family, qualifier, timestamp, value, kind, .. }: CellRef<'_>,
    out: &mut Vec<u8>,
) {
    KeyValue { row, family, qualifier, timestamp, kind: wire_kind(kind), value }.encode(out);
}

pub(in crate::front_end::hbase) fn decode(mut block: Bytes) -> Answer<Vec<pb::Cell>> {
    let mut cells = Vec::new();
    while !block.is_empty() {
        let (cell, tags) = pb::Cell::take_from(&mut block).ok_or_else(|| {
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
