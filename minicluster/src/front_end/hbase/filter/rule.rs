//! What a region server asks of a filter, and what a filter may answer.

use std::cmp::{Ordering, Reverse};
use std::fmt::Debug;

use bytes::Bytes;

use super::Result;
use crate::schema::Cell;

/// One node of a filter tree. Each method names its counterpart in HBase's `Filter`.
pub(super) trait Rule: Debug + Send + Sync {
    /// `filterRowKey`: called first for each row.
    fn rejects_key(&mut self, _row: &[u8]) -> Result<bool> {
        Ok(self.is_done())
    }

    /// `filterCell`: called for each cell that no earlier verdict stepped over.
    fn judge(&mut self, _cell: &Cell) -> Result<Verdict> {
        Ok(Verdict::KEEP)
    }

    /// `getNextCellHint`: where to go after [`Verdict::SEEK`]. `None` is the next cell.
    fn hint(&mut self, _cell: &Cell) -> Option<Position> {
        None
    }

    /// `transformCell`: called for a cell that is kept, right after it was judged.
    fn transform(&self, _cell: &mut Cell) {}

    /// `filterRowCells`: called with the cells that were kept, if the filter judges whole rows.
    fn trim_row(&mut self, _cells: &mut Vec<Cell>) {}

    /// `filterRow`: called if any cell is left after that.
    fn rejects_row(&mut self) -> bool {
        false
    }

    /// `reset`: called last for each row.
    fn reset(&mut self) {}

    /// `filterAllRemaining`.
    fn is_done(&self) -> bool {
        false
    }

    /// `hasFilterRow`.
    fn judges_whole_rows(&self) -> bool {
        false
    }

    /// `isFamilyEssential`: other families are read only once the row has been accepted.
    fn needs_family(&self, _family: &[u8]) -> bool {
        true
    }

    /// `HintingFilter`: a list asks such a member for a hint even about a cell that it has rejected.
    fn offers_hints(&self) -> bool {
        false
    }
}

/// Whether a cell is kept, and which one is looked at next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Verdict {
    pub keeps: bool,
    pub step: Step,
}

/// Ordered by how far they go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    Cell,
    Column,
    /// HBase's `NEXT_ROW`, which moves only the store of the cell's family.
    Family,
    Hint,
}

impl Verdict {
    pub const KEEP: Self = Self { keeps: true, step: Step::Cell };
    pub const KEEP_AND_NEXT_COLUMN: Self = Self { keeps: true, step: Step::Column };
    pub const SKIP: Self = Self { keeps: false, step: Step::Cell };
    pub const NEXT_COLUMN: Self = Self { keeps: false, step: Step::Column };
    pub const NEXT_FAMILY: Self = Self { keeps: false, step: Step::Family };
    pub const SEEK: Self = Self { keeps: false, step: Step::Hint };

    pub fn keep_if(is_wanted: bool, otherwise: Self) -> Self {
        if is_wanted { Self::KEEP } else { otherwise }
    }
}

/// The order of rows. Within a row, cells come in the same order either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Forward,
    Reverse,
}

impl Direction {
    /// Turns the order of two row keys into the order in which a scan meets them.
    pub fn orient(self, order: Ordering) -> Ordering {
        match self {
            Self::Forward => order,
            Self::Reverse => order.reverse(),
        }
    }

    pub fn compare(self, left: &Position, right: &Position) -> Ordering {
        self.orient(left.row.cmp(&right.row)).then_with(|| left.within_row.cmp(&right.within_row))
    }
}

/// A place among the cells of a table.
#[derive(Clone, Debug)]
pub(super) struct Position {
    pub row: Bytes,
    /// Family, qualifier and timestamp. No timestamp is after the oldest version.
    within_row: (Bytes, Bytes, Reverse<Option<u64>>),
}

impl Position {
    const NEWEST: Reverse<Option<u64>> = Reverse(Some(u64::MAX));

    pub fn of(cell: &Cell) -> Self {
        Self::version(cell, Some(cell.timestamp))
    }

    /// The qualifier, if the position is in the row and family of `cell`.
    pub fn qualifier_beside(&self, cell: &Cell) -> Option<&Bytes> {
        let (family, qualifier, _) = &self.within_row;
        (self.row == cell.row && *family == cell.family).then_some(qualifier)
    }

    pub fn is_end_of_column(&self) -> bool {
        self.within_row.2 == Reverse(None)
    }

    pub fn start_of_row(row: Bytes) -> Self {
        Self { row, within_row: (Bytes::new(), Bytes::new(), Self::NEWEST) }
    }

    /// The start of another column in the row and family of `cell`.
    pub fn column(cell: &Cell, qualifier: &Bytes) -> Self {
        let within_row = (cell.family.clone(), qualifier.clone(), Self::NEWEST);
        Self { row: cell.row.clone(), within_row }
    }

    /// Another version in the column of `cell`, or the end of that column.
    pub fn version(cell: &Cell, timestamp: Option<u64>) -> Self {
        let within_row = (cell.family.clone(), cell.qualifier.clone(), Reverse(timestamp));
        Self { row: cell.row.clone(), within_row }
    }

    /// Where a scan going in `direction` first can meet a row that starts with `prefix`.
    pub fn prefix(prefix: &[u8], direction: Direction) -> Option<Self> {
        let mut row = prefix.to_vec();
        if direction == Direction::Reverse {
            let last = row.iter().rposition(|&byte| byte < u8::MAX)?;
            row.truncate(last + 1);
            row[last] += 1;
        }
        Some(Self::start_of_row(row.into()))
    }
}
