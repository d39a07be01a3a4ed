//! Filters that look at values, or replace them.

use std::collections::BTreeSet;

use bytes::Bytes;

use super::comparator::Comparison;
use super::rule::{Rule, Verdict};
use super::{Exception, Result, pb};
use crate::schema::Cell;

#[derive(Debug)]
pub(super) struct Column {
    pub family: Bytes,
    pub qualifier: Bytes,
}

impl Column {
    fn has(&self, cell: &Cell) -> bool {
        cell.family == self.family && cell.qualifier == self.qualifier
    }
}

/// `ValueFilter`.
#[derive(Debug)]
pub(super) struct Value(pub Comparison);

impl Rule for Value {
    fn judge(&mut self, cell: &Cell) -> Result<Verdict> {
        Ok(Verdict::keep_if(self.0.holds_for(&cell.value)?, Verdict::SKIP))
    }
}

/// `KeyOnlyFilter`.
#[derive(Debug)]
pub(super) struct KeyOnly(pub pb::KeyOnly);

impl Rule for KeyOnly {
    fn transform(&self, cell: &mut Cell) {
        let length = u32::try_from(cell.value.len()).unwrap_or(u32::MAX).to_be_bytes();
        cell.value =
            if self.0.length_as_value { Bytes::copy_from_slice(&length) } else { Bytes::new() };
    }
}

/// `ColumnValueFilter`: the matching versions of one column, and nothing else of the row.
#[derive(Debug)]
pub(super) struct ColumnValue {
    column: Column,
    comparison: Comparison,
    is_found: bool,
}

impl ColumnValue {
    pub fn new(column: Column, comparison: Comparison) -> Self {
        Self { column, comparison, is_found: false }
    }
}

impl Rule for ColumnValue {
    fn judge(&mut self, cell: &Cell) -> Result<Verdict> {
        if !self.column.has(cell) {
            return Ok(if self.is_found { Verdict::NEXT_FAMILY } else { Verdict::NEXT_COLUMN });
        }
        self.is_found = true;
        Ok(Verdict::keep_if(self.comparison.holds_for(&cell.value)?, Verdict::SKIP))
    }

    fn reset(&mut self) {
        self.is_found = false;
    }

    fn needs_family(&self, family: &[u8]) -> bool {
        self.column.family == family
    }
}

/// `SingleColumnValueFilter` and `SingleColumnValueExcludeFilter`: rows in which one column matches.
#[derive(Debug)]
pub(super) struct SingleColumnValue {
    pub column: Column,
    pub comparison: Comparison,
    pub filter_if_missing: bool,
    pub latest_version_only: bool,
    pub drops_column: bool,
    /// `None` until the column has been seen in this row.
    pub has_matched: Option<bool>,
}

impl Rule for SingleColumnValue {
    fn judge(&mut self, cell: &Cell) -> Result<Verdict> {
        let is_open = self.has_matched.is_none_or(|matched| !matched && !self.latest_version_only);
        if is_open && self.column.has(cell) {
            if matches!(self.comparison, Comparison::Never) {
                return Err(Exception::invalid("a SingleColumnValueFilter cannot use NO_OP"));
            }
            self.has_matched = Some(self.comparison.holds_for(&cell.value)?);
        }
        let has_failed = self.latest_version_only && self.has_matched == Some(false);
        Ok(Verdict::keep_if(!has_failed, Verdict::NEXT_FAMILY))
    }

    fn trim_row(&mut self, cells: &mut Vec<Cell>) {
        if self.drops_column {
            cells.retain(|cell| !self.column.has(cell));
        }
    }

    fn rejects_row(&mut self) -> bool {
        self.has_matched.map_or(self.filter_if_missing, |matched| !matched)
    }

    fn reset(&mut self) {
        self.has_matched = None;
    }

    fn judges_whole_rows(&self) -> bool {
        true
    }

    fn needs_family(&self, family: &[u8]) -> bool {
        !self.filter_if_missing || self.column.family == family
    }
}

/// `DependentColumnFilter`: cells that have the timestamp of a matching version of one column.
#[derive(Debug)]
pub(super) struct DependentColumn {
    column: Column,
    comparison: Option<Comparison>,
    drops_column: bool,
    timestamps: BTreeSet<u64>,
}

impl DependentColumn {
    pub fn new(column: Column, comparison: Option<Comparison>, drops_column: bool) -> Self {
        Self { column, comparison, drops_column, timestamps: BTreeSet::new() }
    }
}

impl Rule for DependentColumn {
    fn judge(&mut self, cell: &Cell) -> Result<Verdict> {
        if !self.column.has(cell) {
            return Ok(Verdict::KEEP);
        }
        if let Some(comparison) = &self.comparison
            && !comparison.holds_for(&cell.value)?
        {
            return Ok(Verdict::SKIP);
        }
        self.timestamps.insert(cell.timestamp);
        Ok(Verdict::keep_if(!self.drops_column, Verdict::SKIP))
    }

    fn trim_row(&mut self, cells: &mut Vec<Cell>) {
        cells.retain(|cell| self.timestamps.contains(&cell.timestamp));
    }

    fn reset(&mut self) {
        self.timestamps.clear();
    }

    fn judges_whole_rows(&self) -> bool {
        true
    }
}
