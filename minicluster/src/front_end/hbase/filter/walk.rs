//! Shows a row to a filter in the order in which a region server would.
//!
//! Each family has a store with a cursor of its own, and a verdict moves only the cursor that it was
//! given about. Rows are read here even where a cursor has jumped them, so the jump is remembered, and
//! the filter never learns of what it asked not to see.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::rule::{Direction, Position, Rule, Step};
use super::{Result, decode};
use crate::schema::Cell;

/// The filter of one get, condition or region scanner. It keeps state from row to row.
#[derive(Debug)]
pub(crate) struct Filter {
    rule: Box<dyn Rule>,
    direction: Direction,
    /// By family, for those that have jumped.
    cursors: BTreeMap<Bytes, Cursor>,
}

#[derive(Debug)]
enum Cursor {
    AtRow(Bytes),
    /// The filter was done while this store was being read. That is final for the store, even if the
    /// filter starts afresh with the next row, as `ColumnCountGetFilter` does.
    Closed,
}

impl Filter {
    /// `message` is an encoded `hbase.pb.Filter`. `seed` feeds `RandomRowFilter`.
    pub(crate) fn decode(message: Bytes, is_reversed: bool, seed: u64) -> Result<Self> {
        let direction = if is_reversed { Direction::Reverse } else { Direction::Forward };
        let rule = decode::filter(message, direction, seed)?;
        Ok(Self { rule, direction, cursors: BTreeMap::new() })
    }

    /// What is left of a row, with at most `versions` of each column. The row is sorted by family and
    /// qualifier, newest first.
    pub(crate) fn apply(&mut self, mut row: Vec<Cell>, versions: u32) -> Result<Vec<Cell>> {
        row.retain(|cell| self.is_reached(cell));
        // Only a forward scan can put families off.
        let (needed, deferred): (Vec<_>, Vec<_>) = row.into_iter().partition(|cell| {
            self.direction == Direction::Reverse || self.rule.needs_family(&cell.family)
        });
        if needed.is_empty() {
            return Ok(needed);
        }
        let kept = self.walk_row(&needed, &deferred, versions);
        self.rule.reset();
        kept
    }

    /// Whether no later row can pass: HBase's `filterAllRemaining`.
    pub(crate) fn is_done(&self) -> bool {
        self.rule.is_done()
    }

    /// Whether rows must not be cut into parts: HBase's `hasFilterRow`.
    pub(crate) fn judges_whole_rows(&self) -> bool {
        self.rule.judges_whole_rows()
    }

    fn is_reached(&self, cell: &Cell) -> bool {
        match self.cursors.get(&cell.family) {
            None => true,
            Some(Cursor::AtRow(row)) => self.direction.orient(cell.row.cmp(row)).is_ge(),
            Some(Cursor::Closed) => false,
        }
    }

    fn walk_row(&mut self, needed: &[Cell], deferred: &[Cell], versions: u32) -> Result<Vec<Cell>> {
        if self.rule.is_done() || self.rule.rejects_key(&needed[0].row)? {
            // A forward scan gets past a rejected row by reading it, through the filter.
            if self.direction == Direction::Forward && !self.rule.is_done() {
                self.walk_stores(needed, versions)?;
            }
            return Ok(Vec::new());
        }
        let mut kept = self.walk_stores(needed, versions)?;
        if kept.is_empty() {
            return Ok(kept);
        }
        if self.rule.judges_whole_rows() {
            self.rule.trim_row(&mut kept);
        }
        if !kept.is_empty() && self.rule.rejects_row() {
            return Ok(Vec::new());
        }
        if !deferred.is_empty() {
            kept.extend(self.walk_stores(deferred, versions)?);
            kept.sort_by(|left, right| left.family.cmp(&right.family));
        }
        Ok(kept)
    }

    fn walk_stores(&mut self, cells: &[Cell], versions: u32) -> Result<Vec<Cell>> {
        let mut kept = Vec::new();
        for store in cells.chunk_by(|left, right| left.family == right.family) {
            self.walk_store(store, versions, &mut kept)?;
            if self.rule.is_done() {
                self.cursors.insert(store[0].family.clone(), Cursor::Closed);
            }
        }
        Ok(kept)
    }

    fn walk_store(
        &mut self,
        mut cells: &[Cell],
        versions: u32,
        kept: &mut Vec<Cell>,
    ) -> Result<()> {
        let (mut column, mut passed) = (None, 0);
        while let [cell, rest @ ..] = cells
            && !self.rule.is_done()
        {
            let mut verdict = self.rule.judge(cell)?;
            if verdict.keeps {
                if column.replace(&cell.qualifier) != Some(&cell.qualifier) {
                    passed = 0;
                }
                // The filter sees one version too many before the column is left.
                if passed == versions {
                    verdict.step = Step::Column;
                } else {
                    passed += 1;
                    let mut cell = cell.clone();
                    self.rule.transform(&mut cell);
                    kept.push(cell);
                }
            }
            let stepped_over = match verdict.step {
                Step::Cell => 0,
                Step::Column => rest.partition_point(|next| next.qualifier == cell.qualifier),
                Step::Family => rest.len(),
                Step::Hint => self.seek(cell, rest),
            };
            cells = &rest[stepped_over..];
        }
        Ok(())
    }

    /// Follows the filter's hint, and returns how many of the store's cells after `cell` that passes.
    fn seek(&mut self, cell: &Cell, rest: &[Cell]) -> usize {
        let Some(hint) = self.rule.hint(cell) else { return 0 };
        if self.direction.orient(hint.row.cmp(&cell.row)).is_gt() {
            self.cursors.insert(cell.family.clone(), Cursor::AtRow(hint.row));
            return rest.len();
        }
        match self.direction {
            Direction::Forward => rest
                .partition_point(|next| self.direction.compare(&Position::of(next), &hint).is_lt()),
            // A reverse scan takes no hint within a row.
            Direction::Reverse => 0,
        }
    }
}
