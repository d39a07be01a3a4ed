//! Filters are built here as clients send them. The suites in `tests/interop` compare with HBase itself.

mod fuzz;
mod refusals;
mod results;

use bytes::Bytes;
use prost::Message;

use super::pb::PACKAGE;
use super::pb::list::Kind;
use super::pb::{Object, Operator};
use super::{Fate, Filter, Result, Walk, pb};
use crate::reading::Found;
use crate::schema::Cell;

fn bytes(text: &str) -> Bytes {
    Bytes::copy_from_slice(text.as_bytes())
}

fn object(class: &str, body: impl Message) -> Object {
    Object { class: format!("{PACKAGE}{class}"), body: body.encode_to_vec().into() }
}

fn keyed(class: &str, key: &str) -> Object {
    object(class, pb::Key { key: Some(bytes(key)) })
}

fn limited(class: &str, limit: i64) -> Object {
    object(class, pb::Limit { limit })
}

fn wrapped(class: &str, filter: Object) -> Object {
    object(class, pb::Wrapping { filter })
}

fn list(kind: Kind, filters: impl Into<Vec<Object>>) -> Object {
    object("FilterList", pb::List { kind: kind.into(), filters: filters.into() })
}

fn operand(class: &str, operand: &[u8]) -> Object {
    object(class, pb::Operand { operand: pb::Key { key: Some(Bytes::copy_from_slice(operand)) } })
}

fn comparing(class: &str, operator: Operator, comparator: Object) -> Object {
    let comparison = pb::Comparison { operator: operator.into(), comparator: Some(comparator) };
    object(class, pb::Comparing { comparison })
}

fn binary(text: &str) -> Object {
    operand("BinaryComparator", text.as_bytes())
}

fn fuzzy(key: &[u8], mask: &[u8]) -> Object {
    let template = pb::fuzzy_row::Template { key: key.to_vec().into(), mask: mask.to_vec().into() };
    object("FuzzyRowFilter", pb::FuzzyRow { templates: vec![template], is_mask_v2: false })
}

/// Each range is written like `[a,b)`.
fn ranges(ranges: &[&str]) -> Object {
    let ranges = ranges.iter().map(|range| {
        let (start, stop) = range[1..range.len() - 1].split_once(',').unwrap();
        let (includes_start, includes_stop) = (range.starts_with('['), range.ends_with(']'));
        pb::multi_row_range::Range {
            start: bytes(start),
            includes_start,
            stop: bytes(stop),
            includes_stop,
        }
    });
    object("MultiRowRangeFilter", pb::MultiRowRange { ranges: ranges.collect() })
}

fn cell(row: &[u8], family: &str, qualifier: &str, timestamp: u64, value: &str) -> Cell {
    let (family, qualifier, value) = (bytes(family), bytes(qualifier), bytes(value));
    Cell { row: row.to_vec().into(), family, qualifier, timestamp, value, ..Cell::default() }
}

fn decode(filter: &Object, is_reversed: bool) -> Result<Filter> {
    Filter::decode(filter.encode_to_vec().into(), is_reversed, 0)
}

/// Shows `walk` all that is `found` in a row, without skipping any, and returns what it keeps.
fn walk_row(
    walk: &mut Walk,
    key: &[u8],
    found: impl IntoIterator<Item = Found>,
) -> Result<(Fate, Vec<Cell>)> {
    walk.begin_row(key.to_vec().into());
    found.into_iter().try_for_each(|found| walk.take(found).map(drop))?;
    Ok((walk.end_row()?, std::iter::from_fn(|| walk.next_kept()).collect()))
}

/// Runs a filter as one region's scanner does. `table` is sorted.
fn run(filter: Filter, is_reversed: bool, versions: u32, table: &[Cell]) -> Result<Vec<Cell>> {
    let mut rows: Vec<_> = table.chunk_by(|left, right| left.row == right.row).collect();
    if is_reversed {
        rows.reverse();
    }
    let (mut walk, mut kept) = (Walk::new(Some(filter), versions, 0..usize::MAX, None), Vec::new());
    for row in rows {
        kept.extend(walk_row(&mut walk, &row[0].row, row.iter().cloned().map(Found::Cell))?.1);
        if walk.is_done() {
            break;
        }
    }
    Ok(kept)
}
