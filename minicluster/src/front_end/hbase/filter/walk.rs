//! Shows rows to a filter in the order in which a region server would.
//!
//! In HBase each family has a *store* with a cursor of its own, and a verdict moves only the cursor that it was
//! given about. Here one reader goes through all families, so the walk remembers how far each store has got and
//! ignores what lies before that. It also tells the reader what to [`Skip`]. That only saves work: the filter
//! sees the same cells whether or not the reader does so.

use std::collections::{BTreeMap, VecDeque};
use std::mem::take;
use std::ops::Range;

use bytes::Bytes;
use minicluster_storage::internal::Skip;

use super::rule::{Direction, Position, Rule, Step};
use super::{Result, decode, lists};
use crate::reading::Found;
use crate::schema::Cell;

/// The filter of one get, condition or region scanner. It keeps state from row to row.
#[derive(Debug)]
pub(crate) struct Filter {
    rule: Box<dyn Rule>,
    direction: Direction,
}

impl Filter {
    /// `message` is an encoded `hbase.pb.Filter`. `seed` feeds `RandomRowFilter`.
    pub(crate) fn decode(message: Bytes, is_reversed: bool, seed: u64) -> Result<Self> {
        let direction = if is_reversed { Direction::Reverse } else { Direction::Forward };
        Ok(Self { rule: decode::filter(message, direction, seed)?, direction })
    }

    /// Whether rows must not be cut into parts: HBase's `hasFilterRow`.
    pub(crate) fn judges_whole_rows(&self) -> bool {
        self.rule.judges_whole_rows()
    }
}

/// A filter at work. For each row, call [`begin_row`](Self::begin_row), then [`take`](Self::take) with all that is
/// found in it, and then [`end_row`](Self::end_row). [`next_kept`](Self::next_kept) gives the result as it grows.
#[derive(Debug)]
pub(crate) struct Walk {
    rule: Box<dyn Rule>,
    direction: Direction,
    judges_whole_rows: bool,
    /// How many versions of each column are kept.
    versions: u32,
    /// The positions of the cells to return, among those that are kept of a family.
    page: Range<usize>,
    /// The families that are read, if they can be listed.
    families: Option<Vec<Bytes>>,
    /// By family, for those that have jumped.
    cursors: BTreeMap<Bytes, Cursor>,
    row: Row,
    store: Option<Store>,
    /// Cells that are sure to be returned.
    ready: VecDeque<Cell>,
}

/// What has become of a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Fate {
    /// The scan has not come to it: the filter has jumped it, or no family that is read has it.
    #[default]
    Unread,
    /// The filter has seen from its key that no more rows can pass.
    EndsScan,
    /// None of its cells is returned.
    Filtered,
    Returned,
}

#[derive(Debug)]
enum Cursor {
    AtRow(Bytes),
    /// The filter was done while this store was being read. That is final for the store, even if the
    /// filter starts afresh with the next row, as `ColumnCountGetFilter` does, and even if the store had
    /// only cells that the read does not see.
    Closed,
}

#[derive(Debug, Default)]
struct Row {
    key: Bytes,
    fate: Fate,
    is_key_rejected: bool,
    /// What was found in the families that the filter sees only once it has accepted the row.
    deferred: Vec<Found>,
    /// Cells that are kept, and have to wait for the end of the row.
    held: Vec<Cell>,
}

/// One family of the current row.
#[derive(Debug)]
struct Store {
    family: Bytes,
    mode: Mode,
    /// The filter has asked not to see the cells before this.
    resume_at: Option<Position>,
    /// The qualifier of the last cell that was kept, and how many of its versions were.
    column: (Bytes, u32),
    kept: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    Walked,
    /// It was walked, and the filter sees no more of it in this row.
    Left,
    Deferred,
    Ignored,
}

impl Walk {
    pub(crate) fn new(
        filter: Option<Filter>,
        versions: u32,
        page: Range<usize>,
        families: Option<Vec<Bytes>>,
    ) -> Self {
        let none = || Filter { rule: Box::new(lists::Empty), direction: Direction::Forward };
        let Filter { rule, direction } = filter.unwrap_or_else(none);
        let (cursors, row, store, ready) = Default::default();
        let judges_whole_rows = rule.judges_whole_rows();
        Self {
            rule,
            direction,
            judges_whole_rows,
            versions,
            page,
            families,
            cursors,
            row,
            store,
            ready,
        }
    }

    /// Whether no later row can pass: HBase's `filterAllRemaining`.
    pub(crate) fn is_done(&self) -> bool {
        self.rule.is_done()
    }

    pub(crate) fn judges_whole_rows(&self) -> bool {
        self.judges_whole_rows
    }

    /// About how many bytes of cells it holds.
    pub(crate) fn memory(&self) -> usize {
        self.ready.iter().chain(&self.row.held).map(Cell::memory).sum()
    }

    pub(crate) fn begin_row(&mut self, key: Bytes) {
        self.row = Row { key, ..Row::default() };
    }

    /// Things are found in the order of families and qualifiers, newest first.
    pub(crate) fn take(&mut self, found: Found) -> Result<Option<Skip>> {
        self.take_with(found, Self::mode_of)
    }

    pub(crate) fn end_row(&mut self) -> Result<Fate> {
        self.leave_store();
        if self.row.fate == Fate::Returned {
            self.judge_row()?;
        }
        if self.row.fate != Fate::Unread {
            self.rule.reset();
        }
        Ok(self.row.fate)
    }

    pub(crate) fn next_kept(&mut self) -> Option<Cell> {
        self.ready.pop_front()
    }

    /// The last word on a row of which some cells were kept.
    fn judge_row(&mut self) -> Result<()> {
        if self.judges_whole_rows {
            self.rule.trim_row(&mut self.row.held);
            if self.row.held.is_empty() {
                self.row.fate = Fate::Filtered;
            }
        }
        if self.row.fate == Fate::Returned && self.rule.rejects_row() {
            self.row.fate = Fate::Filtered;
            return Ok(());
        }
        let mut kept = take(&mut self.row.held);
        for found in take(&mut self.row.deferred) {
            self.take_with(found, |_, _| Ok(Mode::Walked))?;
        }
        self.leave_store();
        kept.extend(self.row.held.drain(..).chain(self.ready.drain(..)));
        kept.sort_by(|left, right| left.family.cmp(&right.family));
        self.ready = kept.into();
        Ok(())
    }

    fn take_with(
        &mut self,
        found: Found,
        mode_of: fn(&mut Self, &Bytes) -> Result<Mode>,
    ) -> Result<Option<Skip>> {
        let mut store = match self.store.take_if(|store| store.family == found.family()) {
            Some(store) => store,
            None => {
                self.leave_store();
                let family = found.family().clone();
                let mode = mode_of(self, &family)?;
                Store { family, mode, resume_at: None, column: Default::default(), kept: 0 }
            }
        };
        let mut skip = None;
        match (store.mode, found) {
            (Mode::Walked, _) if self.rule.is_done() => store.mode = Mode::Left,
            (Mode::Walked, Found::Cell(cell)) => skip = self.show(&mut store, cell)?,
            (Mode::Deferred, found) => self.row.deferred.push(found),
            _ => {}
        }
        if matches!(store.mode, Mode::Left | Mode::Ignored) {
            skip = Some(self.next_wanted_row().map_or(Skip::Family, Skip::ToRow));
        }
        self.store = Some(store);
        Ok(skip)
    }

    /// The filter is shown a row's key when the first of its families is walked.
    fn mode_of(&mut self, family: &Bytes) -> Result<Mode> {
        let is_forward = self.direction == Direction::Forward;
        if !self.is_reached(family) {
            return Ok(Mode::Ignored);
        } else if is_forward && !self.rule.needs_family(family) {
            return Ok(if self.row.is_key_rejected { Mode::Ignored } else { Mode::Deferred });
        } else if self.row.fate == Fate::Unread {
            self.row.is_key_rejected =
                self.rule.is_done() || self.rule.rejects_key(&self.row.key)?;
            let is_last = self.row.is_key_rejected && self.rule.is_done();
            self.row.fate = if is_last { Fate::EndsScan } else { Fate::Filtered };
        }
        // A forward scan gets past a rejected row by reading it, through the filter.
        let is_read = self.row.fate != Fate::EndsScan && (is_forward || !self.row.is_key_rejected);
        Ok(if is_read { Mode::Walked } else { Mode::Ignored })
    }

    fn leave_store(&mut self) {
        if let Some(Store { family, mode: Mode::Walked | Mode::Left, .. }) = self.store.take()
            && self.rule.is_done()
        {
            self.cursors.insert(family, Cursor::Closed);
        }
    }

    fn is_reached(&self, family: &Bytes) -> bool {
        match self.cursors.get(family) {
            None => true,
            Some(Cursor::AtRow(row)) => self.direction.orient(self.row.key.cmp(row)).is_ge(),
            Some(Cursor::Closed) => false,
        }
    }

    /// If every store of a forward scan has jumped ahead, the row that the first has come to.
    fn next_wanted_row(&self) -> Option<Bytes> {
        let families = self.families.as_ref().filter(|_| self.direction == Direction::Forward)?;
        let rows = families.iter().map(|family| match self.cursors.get(family) {
            Some(Cursor::AtRow(row)) if *row > self.row.key => Some(row),
            _ => None,
        });
        rows.min().flatten().cloned()
    }

    fn show(&mut self, store: &mut Store, cell: Cell) -> Result<Option<Skip>> {
        if let Some(position) = &store.resume_at
            && Direction::Forward.compare(&Position::of(&cell), position).is_lt()
        {
            // The very next cell is often far enough, so a seek waits until one has not been.
            return Ok(match position.qualifier_beside(&cell) {
                Some(qualifier) if *qualifier > cell.qualifier => {
                    Some(Skip::ToColumn(qualifier.clone()))
                }
                Some(_) => position.is_end_of_column().then_some(Skip::Column),
                None => Some(Skip::Family),
            });
        }
        let mut verdict = self.rule.judge(&cell)?;
        if verdict.keeps {
            if store.column.0 != cell.qualifier {
                store.column = (cell.qualifier.clone(), 0);
            }
            // The filter sees one version too many before the column is left.
            if store.column.1 == self.versions {
                verdict.step = Step::Column;
            } else {
                store.column.1 += 1;
                self.keep(store, cell.clone());
            }
        }
        store.resume_at = None;
        match verdict.step {
            _ if store.kept == self.page.end => store.mode = Mode::Left,
            Step::Cell => {}
            Step::Column => store.resume_at = Some(Position::version(&cell, None)),
            Step::Family => store.mode = Mode::Left,
            Step::Hint => self.follow_hint(store, &cell),
        }
        Ok(None)
    }

    fn keep(&mut self, store: &mut Store, mut cell: Cell) {
        self.rule.transform(&mut cell);
        store.kept += 1;
        if store.kept <= self.page.start || self.row.is_key_rejected {
            return;
        }
        self.row.fate = Fate::Returned;
        match self.judges_whole_rows || !self.row.deferred.is_empty() {
            true => self.row.held.push(cell),
            false => self.ready.push_back(cell),
        }
    }

    fn follow_hint(&mut self, store: &mut Store, cell: &Cell) {
        let Some(hint) = self.rule.hint(cell) else { return };
        if self.direction.orient(hint.row.cmp(&cell.row)).is_gt() {
            self.cursors.insert(cell.family.clone(), Cursor::AtRow(hint.row));
            store.mode = Mode::Left;
        } else if self.direction == Direction::Forward {
            // A reverse scan takes no hint within a row.
            store.resume_at = Some(hint);
        }
    }
}
