//! `MultiRowRangeFilter`: rows in any of several ranges.

use bytes::Bytes;

use super::pb::multi_row_range::Range;
use super::rule::{Direction, Position, Rule, Verdict};
use super::{Exception, Result};
use crate::schema::Cell;

#[derive(Debug)]
pub(super) struct MultiRowRange {
    /// Disjoint, and in the order of the scan.
    ranges: Vec<Range>,
    direction: Direction,
    /// How many of them lie behind the row whose key came last.
    passed: usize,
    /// For each cell of that row.
    verdict: Option<Verdict>,
}

impl MultiRowRange {
    pub fn new(ranges: Vec<Range>, direction: Direction) -> Result<Self> {
        if ranges.is_empty() {
            return Err(Exception::invalid("a MultiRowRangeFilter needs at least one range"));
        }
        if let Some(Range { start, stop, .. }) = ranges.iter().find(|r| ends_before(r, &r.start)) {
            let (start, stop) = (start.escape_ascii(), stop.escape_ascii());
            let cause = format!("a MultiRowRangeFilter has an empty range, '{start}' to '{stop}'");
            return Err(Exception::invalid(cause));
        }
        let mut ranges = union(ranges);
        if direction == Direction::Reverse {
            ranges.reverse();
        }
        Ok(Self { ranges, direction, passed: 0, verdict: None })
    }

    /// The bound at which the scan comes to the nearest range.
    fn entrance(&self) -> Option<&Bytes> {
        self.ranges.get(self.passed).map(|range| match self.direction {
            Direction::Forward => &range.start,
            Direction::Reverse => &range.stop,
        })
    }
}

impl Rule for MultiRowRange {
    fn rejects_key(&mut self, row: &[u8]) -> Result<bool> {
        if self.is_done() {
            return Ok(true);
        }
        self.passed = self.ranges.partition_point(|range| match self.direction {
            Direction::Forward => ends_before(range, row),
            Direction::Reverse => starts_after(range, row),
        });
        self.verdict = Some(match self.ranges.get(self.passed) {
            Some(range) if !starts_after(range, row) && !ends_before(range, row) => Verdict::KEEP,
            _ if self.entrance().is_some_and(|bound| bound != row) => Verdict::SEEK,
            _ => Verdict::NEXT_FAMILY,
        });
        Ok(false)
    }

    fn judge(&mut self, _: &Cell) -> Result<Verdict> {
        let cause = "a SkipFilter hides row keys from the MultiRowRangeFilter inside it";
        self.verdict.ok_or_else(|| Exception::invalid(cause))
    }

    fn hint(&mut self, _: &Cell) -> Option<Position> {
        self.entrance().cloned().map(Position::start_of_row)
    }

    fn is_done(&self) -> bool {
        self.passed == self.ranges.len()
    }

    fn offers_hints(&self) -> bool {
        true
    }
}

fn starts_after(range: &Range, row: &[u8]) -> bool {
    if range.includes_start { *row < range.start } else { *row <= range.start }
}

/// An empty stop is the end of the table.
fn ends_before(range: &Range, row: &[u8]) -> bool {
    !range.stop.is_empty()
        && if range.includes_stop { *row > range.stop } else { *row >= range.stop }
}

/// Orders ranges by where they end.
fn end(range: &Range) -> (bool, &[u8], bool) {
    (range.stop.is_empty(), &range.stop, range.includes_stop)
}

/// Sorts ranges, and joins those that overlap or touch.
fn union(mut ranges: Vec<Range>) -> Vec<Range> {
    ranges.sort_by_key(|range| (range.start.clone(), !range.includes_start));
    ranges.dedup_by(|next, last| {
        let joins =
            !ends_before(last, &next.start) || (next.includes_start && next.start == last.stop);
        if joins && end(next) > end(last) {
            (last.stop, last.includes_stop) = (next.stop.clone(), next.includes_stop);
        }
        joins
    });
    ranges
}
