//! Checking what a get or a scan has returned, whichever client has made it.

use std::collections::BTreeMap;

use bytes::Bytes;
use minicluster_storage::RowRange;

use super::{Shared, anchors};
use crate::chaos::history::Value;
use crate::schema::Cell;

/// A row as a read has returned it.
#[derive(Clone, Debug)]
pub(in crate::chaos) struct Found {
    pub(in crate::chaos) row: Bytes,
    /// Those of its columns, in order.
    pub(in crate::chaos) values: Vec<Bytes>,
}

impl Found {
    pub(super) fn in_cells(cells: &[Cell]) -> Vec<Self> {
        let found = |cells: &[Cell]| Self {
            row: cells[0].row.clone(),
            values: cells.iter().map(|cell| cell.value.clone()).collect(),
        };
        cells.chunk_by(|a, b| a.row == b.row).map(found).collect()
    }
}

impl Shared {
    /// Checks what a scan has returned, and says what it has shown each row to hold. That covers every row in the
    /// range that any client has ever used, found or not.
    pub(in crate::chaos) fn values_in(
        &self,
        rows: &RowRange,
        found: &[Found],
        is_reverse: bool,
    ) -> BTreeMap<String, Value> {
        let is_ordered =
            found.is_sorted_by(|a, b| if is_reverse { a.row > b.row } else { a.row < b.row });
        let mut anchors = anchors().filter(|anchor| rows.contains(anchor.as_bytes()));
        let is_complete = anchors.all(|anchor| found.iter().any(|it| it.row == anchor));
        if !is_ordered || !is_complete || !found.iter().all(|it| rows.contains(&it.row)) {
            self.trial.violation("bad-read", format_args!("a scan of {rows} returned {found:?}"));
        }
        let mut values: BTreeMap<_, Value> =
            self.trial.history().registers.keys().map(|row| (row.clone(), None)).collect();
        values.retain(|row, _| rows.contains(row.as_bytes()));
        values
            .extend(found.iter().map(|it| (it.row.escape_ascii().to_string(), self.value_of(it))));
        values
    }

    pub(in crate::chaos) fn value_of(&self, found: &Found) -> Value {
        let number = |value: &Bytes| str::from_utf8(value).ok()?.parse().ok();
        match &found.values[..] {
            [] => None,
            [left, right] if left == right && number(left).is_some() => number(left),
            [first, ..] => {
                self.trial.violation("bad-read", format_args!("a row is torn: {found:?}"));
                number(first)
            }
        }
    }
}
