//! Shows a row to a filter in the order in which a region server would.
//!
//! Each family has a store with a cursor of its own, and a verdict moves only the cursor that it was
//! given about. Rows are read here even where a cursor has jumped them, so the jump is remembered, and
//! the filter never learns of what it asked not to see.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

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

/// What becomes of a row in a scan.
pub(crate) enum Fate {
    /// The scan does not come to it: the filter has jumped it, or no family that is read has it.
    Unread,
    /// The filter has seen from its key that no more rows can pass.
    EndsScan,
    /// These of its cells are returned. They may be none.
    Read(Vec<Cell>),
}

/// A family, and those of a row's cells that a read sees in it. They may be none.
type Store<'a> = (&'a Bytes, &'a [Cell]);

#[derive(Debug)]
enum Cursor {
    AtRow(Bytes),
    /// The filter was done while this store was being read. That is final for the store, even if the
    /// filter starts afresh with the next row, as `ColumnCountGetFilter` does, and even if the store had
    /// only cells that the read does not see.
    Closed,
}

impl Filter {
    /// `message` is an encoded `hbase.pb.Filter`. `seed` feeds `RandomRowFilter`.
    pub(crate) fn decode(message: Bytes, is_reversed: bool, seed: u64) -> Result<Self> {
        let direction = if is_reversed { Direction::Reverse } else { Direction::Forward };
        let rule = decode::filter(message, direction, seed)?;
        Ok(Self { rule, direction, cursors: BTreeMap::new() })
    }

    /// Judges the row with this `key`, and leaves at most `versions` of each column. The `cells` are sorted by
    /// family and qualifier, newest first. The `families` are those that store anything for the row, even if
    /// all of that is deleted or was not asked for.
    pub(crate) fn apply(
        &mut self,
        key: &Bytes,
        families: &[Bytes],
        cells: Vec<Cell>,
        versions: u32,
    ) -> Result<Fate> {
        if !families.iter().any(|family| self.is_reached(key, family) && self.is_needed(family)) {
            return Ok(Fate::Unread);
        }
        let families: BTreeSet<_> =
            families.iter().filter(|family| self.is_reached(key, family)).collect();
        let store = |family| {
            let [start, end] = [Ordering::is_lt, Ordering::is_le]
                .map(|is_before| cells.partition_point(|cell| is_before(cell.family.cmp(family))));
            (family, &cells[start..end])
        };
        let (needed, deferred): (Vec<_>, Vec<_>) =
            families.into_iter().map(store).partition(|(family, _)| self.is_needed(family));
        let fate = self.walk_row(key, &needed, &deferred, versions);
        self.rule.reset();
        fate
    }

    /// Whether no later row can pass: HBase's `filterAllRemaining`.
    pub(crate) fn is_done(&self) -> bool {
        self.rule.is_done()
    }

    /// Whether rows must not be cut into parts: HBase's `hasFilterRow`.
    pub(crate) fn judges_whole_rows(&self) -> bool {
        self.rule.judges_whole_rows()
    }

    fn is_reached(&self, key: &Bytes, family: &Bytes) -> bool {
        match self.cursors.get(family) {
            None => true,
            Some(Cursor::AtRow(row)) => self.direction.orient(key.cmp(row)).is_ge(),
            Some(Cursor::Closed) => false,
        }
    }

    /// Only a forward scan can put families off.
    fn is_needed(&self, family: &Bytes) -> bool {
        self.direction == Direction::Reverse || self.rule.needs_family(family)
    }

    fn walk_row(
        &mut self,
        key: &Bytes,
        needed: &[Store<'_>],
        deferred: &[Store<'_>],
        versions: u32,
    ) -> Result<Fate> {
        if self.rule.is_done() || self.rule.rejects_key(key)? {
            if self.rule.is_done() {
                return Ok(Fate::EndsScan);
            }
            // A forward scan gets past a rejected row by reading it, through the filter.
            if self.direction == Direction::Forward {
                self.walk_stores(needed, versions)?;
            }
            return Ok(Fate::Read(Vec::new()));
        }
        let mut kept = self.walk_stores(needed, versions)?;
        if kept.is_empty() {
            return Ok(Fate::Read(kept));
        }
        if self.rule.judges_whole_rows() {
            self.rule.trim_row(&mut kept);
        }
        if !kept.is_empty() && self.rule.rejects_row() {
            return Ok(Fate::Read(Vec::new()));
        }
        if !deferred.is_empty() {
            kept.extend(self.walk_stores(deferred, versions)?);
            kept.sort_by(|left, right| left.family.cmp(&right.family));
        }
        Ok(Fate::Read(kept))
    }

    fn walk_stores(&mut self, stores: &[Store<'_>], versions: u32) -> Result<Vec<Cell>> {
        let mut kept = Vec::new();
        for &(family, cells) in stores {
            self.walk_store(cells, versions, &mut kept)?;
            if self.rule.is_done() {
                self.cursors.insert(family.clone(), Cursor::Closed);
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
