//! Filters that take or leave whole rows, without a look at their cells.

use std::cmp::Ordering;

use bytes::Bytes;

use super::Result;
use super::comparator::Comparison;
use super::rule::{Direction, Position, Rule, Verdict};
use crate::schema::Cell;

/// `RowFilter`.
#[derive(Debug)]
pub(super) struct Row {
    comparison: Comparison,
    is_rejected: bool,
}

impl Row {
    pub fn new(comparison: Comparison) -> Self {
        Self { comparison, is_rejected: false }
    }
}

impl Rule for Row {
    fn rejects_key(&mut self, row: &[u8]) -> Result<bool> {
        self.is_rejected = !self.comparison.holds_for(row)?;
        Ok(self.is_rejected)
    }

    fn judge(&mut self, _: &Cell) -> Result<Verdict> {
        Ok(Verdict::keep_if(!self.is_rejected, Verdict::NEXT_FAMILY))
    }

    fn rejects_row(&mut self) -> bool {
        self.is_rejected
    }

    fn reset(&mut self) {
        self.is_rejected = false;
    }
}

/// `PrefixFilter`. Without a prefix, as opposed to an empty one, it passes nothing.
#[derive(Debug)]
pub(super) struct Prefix {
    prefix: Option<Bytes>,
    direction: Direction,
    /// Where the last key lay, in scan order, against the rows with the prefix.
    place: Option<Ordering>,
}

impl Prefix {
    pub fn new(prefix: Option<Bytes>, direction: Direction) -> Self {
        Self { prefix, direction, place: None }
    }
}

impl Rule for Prefix {
    fn rejects_key(&mut self, row: &[u8]) -> Result<bool> {
        let Some(prefix) = &self.prefix else { return Ok(true) };
        if !self.is_done() {
            let start = row.get(..prefix.len()).unwrap_or(row);
            self.place = Some(self.direction.orient(start.cmp(prefix)));
        }
        Ok(self.is_done())
    }

    fn judge(&mut self, _: &Cell) -> Result<Verdict> {
        Ok(match self.place {
            Some(Ordering::Less) => Verdict::SEEK,
            Some(Ordering::Equal) => Verdict::KEEP,
            Some(Ordering::Greater) | None => Verdict::NEXT_FAMILY,
        })
    }

    fn hint(&mut self, _: &Cell) -> Option<Position> {
        Position::prefix(self.prefix.as_ref()?, self.direction)
    }

    fn rejects_row(&mut self) -> bool {
        self.place != Some(Ordering::Equal)
    }

    fn reset(&mut self) {
        self.place.take_if(|place| place.is_eq());
    }

    fn is_done(&self) -> bool {
        self.place == Some(Ordering::Greater)
    }

    fn offers_hints(&self) -> bool {
        true
    }
}

/// `InclusiveStopFilter`.
#[derive(Debug)]
pub(super) struct InclusiveStop {
    last: Bytes,
    direction: Direction,
    is_done: bool,
}

impl InclusiveStop {
    pub fn new(last: Bytes, direction: Direction) -> Self {
        Self { last, direction, is_done: false }
    }
}

impl Rule for InclusiveStop {
    fn rejects_key(&mut self, row: &[u8]) -> Result<bool> {
        self.is_done |= self.direction.orient(row.cmp(&self.last)).is_gt();
        Ok(self.is_done)
    }

    fn judge(&mut self, _: &Cell) -> Result<Verdict> {
        Ok(Verdict::keep_if(!self.is_done, Verdict::NEXT_FAMILY))
    }

    fn is_done(&self) -> bool {
        self.is_done
    }
}

/// `PageFilter`. It counts the rows that it is asked about, also if a later filter rejects them.
#[derive(Debug)]
pub(super) struct Page {
    pub rows_left: u64,
}

impl Rule for Page {
    fn rejects_row(&mut self) -> bool {
        let is_full = self.is_done();
        self.rows_left = self.rows_left.saturating_sub(1);
        is_full
    }

    fn is_done(&self) -> bool {
        self.rows_left == 0
    }

    fn judges_whole_rows(&self) -> bool {
        true
    }
}

/// `RandomRowFilter`.
#[derive(Debug)]
pub(super) struct RandomRow {
    chance: f32,
    random: fastrand::Rng,
    is_rejected: bool,
}

impl RandomRow {
    pub fn new(chance: f32, random: fastrand::Rng) -> Self {
        Self { chance, random, is_rejected: false }
    }
}

impl Rule for RandomRow {
    fn rejects_key(&mut self, _: &[u8]) -> Result<bool> {
        let is_drawn = self.random.f32() < self.chance;
        self.is_rejected = !is_drawn;
        Ok(self.is_rejected)
    }

    fn judge(&mut self, _: &Cell) -> Result<Verdict> {
        Ok(Verdict::keep_if(!self.is_rejected, Verdict::NEXT_FAMILY))
    }

    fn rejects_row(&mut self) -> bool {
        self.is_rejected
    }

    fn reset(&mut self) {
        self.is_rejected = false;
    }

    fn judges_whole_rows(&self) -> bool {
        true
    }
}

/// `FilterAllFilter`.
#[derive(Debug)]
pub(super) struct Nothing;

impl Rule for Nothing {
    fn judge(&mut self, _: &Cell) -> Result<Verdict> {
        Ok(Verdict::SKIP)
    }

    fn rejects_row(&mut self) -> bool {
        true
    }

    fn judges_whole_rows(&self) -> bool {
        true
    }
}
