//! Accumulo's keys, ranges and names for tablets, and what each is in the cluster's own terms.

use std::cmp::{Ordering, Reverse};
use std::fmt;
use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::str::FromStr;

use bytes::Bytes;
use minicluster_storage::RowRange;
use minicluster_storage::internal::EntryKind;

use crate::front_end::thrift_codec::{Record, Struct};
use crate::schema::{self, Cell, Extent, successor};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Key {
    pub(super) row: Bytes,
    pub(super) family: Bytes,
    pub(super) qualifier: Bytes,
    pub(super) visibility: Bytes,
    pub(super) timestamp: i64,
    pub(super) is_delete: bool,
}

impl Key {
    /// The key that Accumulo takes for the start of a row.
    pub(super) fn first_of(row: Bytes) -> Self {
        Self { row, timestamp: i64::MAX, ..Self::default() }
    }

    /// All that it has in common with the other versions of its column.
    pub(super) fn column(&self) -> [&Bytes; 4] {
        [&self.row, &self.family, &self.qualifier, &self.visibility]
    }

    pub(super) fn into_cell(self, value: Bytes) -> Cell {
        let Self { row, family, qualifier, visibility, timestamp, is_delete } = self;
        let kind = if is_delete { EntryKind::DeleteColumn } else { EntryKind::Put };
        let timestamp = timestamp.cast_unsigned();
        Cell { row, family, qualifier, visibility, timestamp, value, kind, ..Cell::default() }
    }
}

/// A column's versions sort newest first, and a delete before the puts that share its timestamp.
impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        let version = |key: &Self| Reverse((key.timestamp, key.is_delete));
        (self.column(), version(self)).cmp(&(other.column(), version(other)))
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Record for Key {
    fn into_fields(self) -> Struct {
        let fields = Struct::default().with(1, self.row).with(2, self.family);
        fields.with(3, self.qualifier).with(4, self.visibility).with(5, self.timestamp)
    }

    fn from_fields(mut fields: Struct) -> Option<Self> {
        Some(Self {
            row: fields.take(1)?,
            family: fields.take(2)?,
            qualifier: fields.take(3)?,
            visibility: fields.take(4)?,
            timestamp: fields.take(5)?,
            is_delete: false,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub(super) key: Key,
    pub(super) value: Bytes,
}

impl Entry {
    /// What it counts for against `table.scan.max.memory`. The constant is Accumulo's guess at Java's overhead.
    pub(super) fn memory(&self) -> usize {
        self.key.column().iter().map(|part| part.len()).sum::<usize>() + self.value.len() + 288
    }
}

impl From<Cell> for Entry {
    fn from(cell: Cell) -> Self {
        let (is_delete, timestamp) = (cell.is_delete(), cell.timestamp.cast_signed());
        let Cell { row, family, qualifier, visibility, value, .. } = cell;
        Self { key: Key { row, family, qualifier, visibility, timestamp, is_delete }, value }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct KeyRange {
    pub(super) start: Bound<Key>,
    pub(super) end: Bound<Key>,
}

impl KeyRange {
    pub(super) fn of_rows(rows: &RowRange) -> Self {
        let start = Some(rows.start()).filter(|row| !row.is_empty()).cloned().map(Key::first_of);
        let end = rows.end().cloned().map(Key::first_of);
        Self { start: start.map_or(Unbounded, Included), end: end.map_or(Unbounded, Excluded) }
    }

    /// The rows that it has any key of.
    pub(super) fn rows(&self) -> RowRange {
        let end = match &self.end {
            Excluded(key) if *key == Key::first_of(key.row.clone()) => Some(key.row.clone()),
            end => key_of(end).map(|key| successor(&key.row)),
        };
        RowRange::new(self.start_key().map(|key| key.row.clone()).unwrap_or_default(), end)
    }

    pub(super) fn start_key(&self) -> Option<&Key> {
        key_of(&self.start)
    }

    pub(super) fn starts_after(&self, key: &Key) -> bool {
        match &self.start {
            Included(start) => key < start,
            Excluded(start) => key <= start,
            Unbounded => false,
        }
    }

    pub(super) fn ends_before(&self, key: &Key) -> bool {
        match &self.end {
            Included(end) => key > end,
            Excluded(end) => key >= end,
            Unbounded => false,
        }
    }

    /// The part that follows `key`, unless nothing can.
    pub(super) fn after(&self, key: Key) -> Option<Self> {
        let has_more = key_of(&self.end).is_none_or(|end| key < *end);
        has_more.then(|| Self { start: Excluded(key), end: self.end.clone() })
    }
}

pub(super) fn key_of(bound: &Bound<Key>) -> Option<&Key> {
    if let Included(key) | Excluded(key) = bound { Some(key) } else { None }
}

pub(super) fn bound(key: Option<Key>, is_included: bool) -> Bound<Key> {
    key.map_or(Unbounded, if is_included { Included } else { Excluded })
}

impl Record for KeyRange {
    fn into_fields(self) -> Struct {
        let Self { start, end } = self;
        Struct::default()
            .with_optional(1, key_of(&start).cloned())
            .with_optional(2, key_of(&end).cloned())
            .with(3, !matches!(start, Excluded(_)))
            .with(4, !matches!(end, Excluded(_)))
            .with(5, start == Unbounded)
            .with(6, end == Unbounded)
    }

    fn from_fields(mut fields: Struct) -> Option<Self> {
        let start = bound(fields.take(1), fields.take(3)?);
        Some(Self { start, end: bound(fields.take(2), fields.take(4)?) })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TableId {
    Root,
    Metadata,
    /// It is always offline.
    Replication,
    User(schema::TableId),
}

impl TableId {
    pub(super) const SYSTEM: [Self; 3] = [Self::Root, Self::Metadata, Self::Replication];

    pub(super) fn user(self) -> Option<schema::TableId> {
        if let Self::User(id) = self { Some(id) } else { None }
    }
}

impl fmt::Display for TableId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => f.write_str("+r"),
            Self::Metadata => f.write_str("!0"),
            Self::Replication => f.write_str("+rep"),
            Self::User(id) => id.fmt(f),
        }
    }
}

impl FromStr for TableId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let system = Self::SYSTEM.into_iter().find(|id| id.to_string() == text);
        system.map_or_else(|| text.parse().map(|id| Self::User(schema::TableId(id))), Ok)
    }
}

/// Accumulo's `KeyExtent`. A tablet has the rows after `previous_end`, up to and including `end`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TabletId {
    pub(super) table: TableId,
    pub(super) previous_end: Option<Bytes>,
    pub(super) end: Option<Bytes>,
}

impl TabletId {
    pub(super) fn rows(&self) -> RowRange {
        rows_between(self.previous_end.as_deref(), self.end.as_deref())
    }

    /// The tablet in the cluster's own terms. The system tables have none.
    pub(super) fn extent(&self) -> Option<Extent> {
        Some(Extent { table: self.table.user()?, rows: self.rows() })
    }
}

/// The rows after `start`, up to and including `end`.
pub(super) fn rows_between(start: Option<&[u8]>, end: Option<&[u8]>) -> RowRange {
    RowRange::new(start.map(successor).unwrap_or_default(), end.map(successor))
}

/// In a table with [inclusive splits](schema::Conventions::inclusive_splits), each bound is a row's successor.
impl From<&Extent> for TabletId {
    fn from(Extent { table, rows }: &Extent) -> Self {
        let predecessor = |row: &Bytes| Some(row.slice(..row.len().checked_sub(1)?));
        let (previous_end, end) = (predecessor(rows.start()), rows.end().and_then(predecessor));
        Self { table: TableId::User(*table), previous_end, end }
    }
}

impl Record for TabletId {
    fn into_fields(self) -> Struct {
        let fields = Struct::default().with(1, self.table.to_string());
        fields.with_optional(2, self.end).with_optional(3, self.previous_end)
    }

    fn from_fields(mut fields: Struct) -> Option<Self> {
        let table = fields.take::<String>(1)?.parse().ok()?;
        Some(Self { table, end: fields.take(2), previous_end: fields.take(3) })
    }
}
