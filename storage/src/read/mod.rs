//! Reading: many sorted sources in, the visible cells out.
//!
//! [`source`] clips a memtable or file to a range, [`merge`] interleaves the sources in key order,
//! and [`filter`] drops what is deleted, expired or surplus. All of them stream, so a read holds
//! one block per file however wide a row is. A reverse read flips rows, not columns: it finds the
//! previous row and reads that forwards, so tombstones still come before what they hide.
//!
//! A reader seeks past what it can tell to be of no use, and past what its caller says to [`Skip`].
//!
//! [`family`] has HBase's rules for raw scans and rewrites, which need a whole row in memory.

mod family;
mod filter;
mod merge;
mod policy;
mod source;
mod tombstones;

use std::sync::Arc;

use bytes::Bytes;

pub use self::family::{FamilyCells, Pruning};
use self::filter::Filter;
use self::merge::Merge;
pub use self::policy::{KeepDeleted, Policy, Retention, Window};
use self::source::Source;
use crate::memtable::MemtableCursor;
use crate::model::FIRST_ROW;
use crate::model::key::{self, ColumnSet, Start};
use crate::sorted::RowHash;
use crate::{Column, Entry, EntryRef, Memtable, Result, RowRange, SortedFile};

/// After so many hidden entries in a row, a seek is likely to be cheaper than walking on.
const STEPS_PER_SEEK: u32 = 4;

/// What to read.
#[derive(Clone, Debug)]
pub struct Query {
    rows: RowRange,
    start: Option<Box<Start>>,
    columns: Option<Arc<ColumnSet>>,
    window: Option<Arc<Window>>,
    versions: u32,
    reverse: bool,
    raw: bool,
    uncapped: bool,
    tombstones: bool,
}

impl Query {
    /// The newest version of every cell in `rows`.
    pub fn new(rows: RowRange) -> Self {
        Self {
            rows,
            start: None,
            columns: None,
            window: None,
            versions: 1,
            reverse: false,
            raw: false,
            uncapped: false,
            tombstones: false,
        }
    }

    /// Starts within the range's first row, at this version of this column. Tombstones that cover the column still
    /// count, but its newer versions do not. The read must go forwards.
    pub fn starting_at(self, column: Column<'_>, timestamp: u64) -> Self {
        Self { start: Some(Start::new(self.rows.start(), column, timestamp).into()), ..self }
    }

    /// Only these families and columns.
    pub fn columns(self, columns: Arc<ColumnSet>) -> Self {
        Self { columns: Some(columns), ..self }
    }

    /// Only the versions in this window. It has no effect on a raw read.
    pub fn window(self, window: Arc<Window>) -> Self {
        Self { window: Some(window), ..self }
    }

    /// Up to this many versions of each cell, newest first.
    pub fn versions(self, versions: u32) -> Self {
        Self { versions, ..self }
    }

    /// Rows from last to first. The cells of a row keep their order.
    pub fn reverse(self) -> Self {
        Self { reverse: true, ..self }
    }

    /// Every version, even beyond what its family keeps: for a reader that combines them. A put with
    /// sequence zero counts even if another has its timestamp.
    pub fn uncapped(self) -> Self {
        Self { uncapped: true, versions: u32::MAX, ..self }
    }

    /// Tombstones too, though not what they hide: for a reader that rewrites only some sources.
    pub fn with_tombstones(self) -> Self {
        Self { tombstones: true, ..self }
    }

    /// Every entry that is stored: tombstones, what they hide, old versions and duplicates.
    pub fn raw(self) -> Self {
        Self { raw: true, ..self }
    }
}

/// A stable view of memtables and files: later writes to the memtables do not show in it.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    memtables: Vec<MemtableCursor>,
    files: Vec<(Arc<SortedFile>, RowRange)>,
    last_sequence: Option<u64>,
}

impl Snapshot {
    /// Adds what `memtable` holds now.
    pub fn add_memtable(&mut self, memtable: Arc<Memtable>) {
        self.memtables.extend(memtable.cursor());
    }

    /// Adds the part of `file` that lies in `rows`. Of entries with one key, that of the file added
    /// first counts.
    pub fn add_file(&mut self, file: Arc<SortedFile>, rows: RowRange) {
        self.files.push((file, rows));
    }

    /// The memtables that it keeps from being freed.
    pub fn memtables(&self) -> impl Iterator<Item = &Arc<Memtable>> {
        self.memtables.iter().map(MemtableCursor::memtable)
    }

    /// Hides the writes that came after `sequence`.
    pub fn rewind(&mut self, sequence: u64) {
        self.last_sequence = Some(sequence);
    }

    /// Starts reading the cells that are visible at time `now`, in milliseconds.
    pub fn read(&self, query: Query, policy: Arc<Policy>, now: u64) -> Reader {
        let Query { rows, start, columns, window, versions, reverse, raw, uncapped, tombstones } =
            query;
        let only_row = rows.only_row().filter(|_| !self.files.is_empty()).map(RowHash::of);
        let memtables = self.memtables.iter().map(|cursor| Source::memtable(cursor.clone(), &rows));
        let files = self.files.iter().filter_map(|(file, part)| {
            let may_match = only_row.is_none_or(|row| file.may_contain(row));
            let rows = may_match.then(|| rows.intersect(part)).filter(|rows| !rows.is_empty())?;
            Some(Source::file(file.clone(), &rows))
        });
        Reader {
            merge: Merge::new(memtables.chain(files)),
            filter: (!raw)
                .then(|| Filter::new(policy, window, (!uncapped).then_some(versions), now)),
            tombstones,
            last_sequence: self.last_sequence,
            start,
            columns,
            order: if reverse { Order::Reverse { row: None } } else { Order::Forward },
            next: Move::Start,
            is_selected: false,
            unseen: 0,
        }
    }
}

/// Walks the entries that a [`Query`] bears on. After an error or a cancelled call, do not read on.
#[derive(Debug)]
pub struct Reader {
    merge: Merge,
    filter: Option<Filter>,
    tombstones: bool,
    last_sequence: Option<u64>,
    start: Option<Box<Start>>,
    columns: Option<Arc<ColumnSet>>,
    order: Order,
    next: Move,
    is_selected: bool,
    /// How many entries in a row have not been visible.
    unseen: u32,
}

#[derive(Debug)]
enum Order {
    Forward,
    /// With the prefix of the row being read.
    Reverse {
        row: Option<Vec<u8>>,
    },
}

/// How to get to the next entry.
#[derive(Debug)]
enum Move {
    Start,
    Advance,
    SkipTo(Vec<u8>),
}

/// What a reader's caller has no use for, from the current entry on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(clippy::exhaustive_enums, reason = "only minicluster uses it")]
pub enum Skip {
    /// The rest of its column.
    Column,
    /// The columns of its family that come before this qualifier. The entry must be in a column.
    ToColumn(Bytes),
    /// The rest of its family.
    Family,
    /// The rows that come before this one. The reader must go forwards.
    ToRow(Bytes),
}

impl Reader {
    /// A copy of the next entry that is selected.
    pub async fn next(&mut self) -> Result<Option<Entry>> {
        while self.step().await? {
            if let Some(entry) = self.selected() {
                return Ok(Some(entry.copied()));
            }
        }
        Ok(None)
    }

    /// The entry that the last step came to.
    #[inline]
    pub fn entry(&self) -> Option<EntryRef<'_>> {
        self.merge.entry()
    }

    /// The size of the files' blocks that it has read.
    pub fn block_bytes(&self) -> u64 {
        self.merge.block_bytes()
    }

    /// Whether the query selects that entry.
    #[inline]
    pub fn is_selected(&self) -> bool {
        self.is_selected
    }

    /// That entry, if the query selects it.
    #[inline]
    pub fn selected(&self) -> Option<EntryRef<'_>> {
        self.entry().filter(|_| self.is_selected)
    }

    /// Moves to the next entry that has to be looked at, and returns whether there is one. Unlike
    /// [`next`](Self::next), this does little work however much is deleted or skipped.
    pub async fn step(&mut self) -> Result<bool> {
        match (std::mem::replace(&mut self.next, Move::Advance), &self.order) {
            (Move::Start, Order::Forward) => self.merge.seek(FIRST_ROW).await?,
            (Move::Start, Order::Reverse { .. }) => {}
            (Move::SkipTo(key), _) if self.is_before(&key) => self.merge.skip_to(&key).await?,
            _ if self.merge.advance_in_run() => {}
            _ => self.merge.advance_to_next_run().await?,
        }
        if let Order::Reverse { row } = &mut self.order {
            let position = row.as_ref().zip(self.merge.entry());
            if !position.is_some_and(|(row, entry)| entry.key.is_in_row(row)) {
                *row = self.merge.seek_last_row(row.as_deref()).await?;
            }
        }
        Ok(self.judge())
    }

    /// Takes a [step](Self::step) if the next entry is at hand, and returns whether it has. That is most
    /// steps, and much cheaper than a future for each.
    #[inline]
    pub fn step_at_once(&mut self) -> bool {
        matches!((&self.next, &self.order), (Move::Advance, Order::Forward))
            && self.merge.advance_in_run()
            && self.judge()
    }

    /// Has the next step pass over some entries.
    pub fn skip(&mut self, skip: &Skip) {
        let Some(Entry { key, .. }) = self.merge.entry() else { return };
        let target = match skip {
            Skip::Column => key::after(key.scope()),
            Skip::ToColumn(qualifier) => key::before_column(key.family_prefix(), qualifier),
            Skip::Family => key::after(key.family_prefix()),
            Skip::ToRow(row) => key::row_prefix(row),
        };
        if !matches!(&self.next, Move::SkipTo(further) if *further >= target) {
            self.next = Move::SkipTo(target);
        }
    }

    /// Lets go of the entries that it has fetched and not come to, for a pause. Returns about how many bytes it
    /// still holds.
    pub fn shrink(&mut self) -> usize {
        self.merge.shrink()
    }

    /// A target that is not ahead means the next entry.
    fn is_before(&self, target: &[u8]) -> bool {
        self.entry().is_some_and(|entry| entry.key.as_bytes() < target)
    }

    /// Decides whether the entry is selected, and how to move on from it.
    fn judge(&mut self) -> bool {
        let Some(entry) = self.merge.entry() else { return false };
        let early = self.start.as_ref().and_then(|start| start.skip_target(entry.key));
        if let Some(target) = early.or_else(|| self.columns.as_ref()?.skip_target(entry.key)) {
            (self.is_selected, self.next) = (false, Move::SkipTo(target));
            return true;
        }
        if self.last_sequence.is_some_and(|last| entry.key.sequence() > last) {
            self.is_selected = false;
            return true;
        }
        let is_visible = self.filter.as_mut().is_none_or(|filter| filter.admits(entry));
        self.unseen = if is_visible { 0 } else { self.unseen.saturating_add(1) };
        self.is_selected = is_visible || self.tombstones && entry.key.is_tombstone();
        if self.unseen >= STEPS_PER_SEEK
            && !self.is_selected
            && let Some(target) = self.filter.as_ref().and_then(|it| it.skip_target(entry))
        {
            self.next = Move::SkipTo(target);
        }
        true
    }
}
