//! Filters that choose cells by family, qualifier, timestamp or place in the row.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};

use bytes::Bytes;

use super::comparator::Comparison;
use super::rule::{Position, Rule, Verdict};
use super::{Result, pb};
use crate::schema::Cell;

/// `FamilyFilter`.
#[derive(Debug)]
pub(super) struct Family(pub Comparison);

impl Rule for Family {
    fn judge(&mut self, cell: &Cell) -> Result<Verdict> {
        Ok(Verdict::keep_if(self.0.holds_for(&cell.family)?, Verdict::NEXT_FAMILY))
    }
}

/// `QualifierFilter`.
#[derive(Debug)]
pub(super) struct Qualifier(pub Comparison);

impl Rule for Qualifier {
    fn judge(&mut self, cell: &Cell) -> Result<Verdict> {
        Ok(Verdict::keep_if(self.0.holds_for(&cell.qualifier)?, Verdict::SKIP))
    }
}

/// `ColumnPrefixFilter` and `MultipleColumnPrefixFilter`.
///
/// As in HBase, only the greatest prefix at or below a qualifier counts: `a` and `ab` do not pass `ac`.
#[derive(Debug)]
pub(super) struct ColumnPrefixes {
    prefixes: BTreeSet<Bytes>,
    next: Option<Bytes>,
}

impl ColumnPrefixes {
    pub fn new(prefixes: BTreeSet<Bytes>) -> Self {
        Self { prefixes, next: None }
    }
}

impl Rule for ColumnPrefixes {
    fn judge(&mut self, Cell { qualifier, .. }: &Cell) -> Result<Verdict> {
        let below = self.prefixes.range::<Bytes, _>(..=qualifier).next_back();
        if self.prefixes.is_empty() || below.is_some_and(|prefix| qualifier.starts_with(prefix)) {
            return Ok(Verdict::KEEP);
        }
        self.next =
            self.prefixes.range::<Bytes, _>((Excluded(qualifier), Unbounded)).next().cloned();
        Ok(if self.next.is_some() { Verdict::SEEK } else { Verdict::NEXT_FAMILY })
    }

    fn hint(&mut self, cell: &Cell) -> Option<Position> {
        Some(Position::column(cell, self.next.as_ref()?))
    }

    fn offers_hints(&self) -> bool {
        true
    }
}

/// `ColumnRangeFilter`.
#[derive(Debug)]
pub(super) struct ColumnRange(pub pb::ColumnRange);

impl Rule for ColumnRange {
    fn judge(&mut self, Cell { qualifier, .. }: &Cell) -> Result<Verdict> {
        let pb::ColumnRange { min, includes_min, max, includes_max } = &self.0;
        Ok(match (min, max) {
            (Some(min), _) if qualifier < min => Verdict::SEEK,
            (Some(min), _) if qualifier == min && !includes_min => Verdict::NEXT_COLUMN,
            (_, Some(max)) if qualifier > max => Verdict::NEXT_FAMILY,
            (_, Some(max)) if qualifier == max && !includes_max => Verdict::NEXT_FAMILY,
            _ => Verdict::KEEP,
        })
    }

    fn hint(&mut self, cell: &Cell) -> Option<Position> {
        Some(Position::column(cell, self.0.min.as_ref()?))
    }

    fn offers_hints(&self) -> bool {
        true
    }
}

/// `ColumnPaginationFilter`: the newest version of some columns, counted across families.
#[derive(Debug)]
pub(super) struct ColumnPagination {
    /// Counting starts at the first column that is not below this.
    first_qualifier: Bytes,
    start: i32,
    end: i32,
    seen: i32,
}

impl ColumnPagination {
    pub fn new(first_qualifier: Bytes, offset: i32, limit: i32) -> Self {
        // The sum wraps in HBase too, where `Integer.MAX_VALUE` columns from an offset are none.
        Self { first_qualifier, start: offset, end: offset.wrapping_add(limit), seen: 0 }
    }
}

impl Rule for ColumnPagination {
    fn judge(&mut self, cell: &Cell) -> Result<Verdict> {
        if self.seen >= self.end {
            return Ok(Verdict::NEXT_FAMILY);
        }
        if self.seen == 0 && cell.qualifier < self.first_qualifier {
            return Ok(Verdict::SEEK);
        }
        self.seen += 1;
        Ok(if self.seen > self.start {
            Verdict::KEEP_AND_NEXT_COLUMN
        } else {
            Verdict::NEXT_COLUMN
        })
    }

    fn hint(&mut self, cell: &Cell) -> Option<Position> {
        Some(Position::column(cell, &self.first_qualifier))
    }

    fn reset(&mut self) {
        self.seen = 0;
    }
}

/// `ColumnCountGetFilter`. It is meant for gets: one column too many ends a store's part in a scan.
#[derive(Debug)]
pub(super) struct ColumnCount {
    limit: u64,
    seen: u64,
}

impl ColumnCount {
    pub fn new(limit: u64) -> Self {
        Self { limit, seen: 0 }
    }
}

impl Rule for ColumnCount {
    fn judge(&mut self, _: &Cell) -> Result<Verdict> {
        self.seen += 1;
        Ok(if self.is_done() { Verdict::NEXT_COLUMN } else { Verdict::KEEP_AND_NEXT_COLUMN })
    }

    fn reset(&mut self) {
        self.seen = 0;
    }

    fn is_done(&self) -> bool {
        self.seen > self.limit
    }
}

/// `FirstKeyOnlyFilter` and `FirstKeyValueMatchingQualifiersFilter`: a row up to its first match.
#[derive(Debug)]
pub(super) struct FirstKey {
    /// `None` matches any.
    qualifiers: Option<BTreeSet<Bytes>>,
    is_found: bool,
}

impl FirstKey {
    pub fn new(qualifiers: Option<BTreeSet<Bytes>>) -> Self {
        Self { qualifiers, is_found: false }
    }
}

impl Rule for FirstKey {
    fn judge(&mut self, cell: &Cell) -> Result<Verdict> {
        if self.is_found {
            return Ok(Verdict::NEXT_FAMILY);
        }
        self.is_found = self.qualifiers.as_ref().is_none_or(|any| any.contains(&cell.qualifier));
        Ok(Verdict::KEEP)
    }

    fn reset(&mut self) {
        self.is_found = false;
    }
}

/// `TimestampsFilter`.
#[derive(Debug)]
pub(super) struct Timestamps {
    pub timestamps: BTreeSet<u64>,
    pub can_hint: bool,
}

impl Timestamps {
    fn next_older(&self, cell: &Cell) -> Option<u64> {
        self.timestamps.range(..cell.timestamp).next_back().copied()
    }
}

impl Rule for Timestamps {
    fn judge(&mut self, cell: &Cell) -> Result<Verdict> {
        let otherwise = match self.next_older(cell) {
            None => Verdict::NEXT_COLUMN,
            Some(_) if self.can_hint => Verdict::SEEK,
            Some(_) => Verdict::SKIP,
        };
        Ok(Verdict::keep_if(self.timestamps.contains(&cell.timestamp), otherwise))
    }

    fn hint(&mut self, cell: &Cell) -> Option<Position> {
        Some(Position::version(cell, self.next_older(cell)))
    }

    fn offers_hints(&self) -> bool {
        true
    }
}
