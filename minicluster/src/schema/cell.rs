//! What reads return, and iterators work on.

use std::borrow::Cow;
use std::cmp::Reverse;

use bytes::Bytes;
use minicluster_storage::internal::{Column, Entry, EntryKind, EntryRef, Scope};

use super::{limits, visibility};
use crate::error::Result;

/// One version of one column of a row.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cell {
    /// The row's key.
    pub row: Bytes,
    /// The column's family.
    pub family: Bytes,
    /// The column's name within its family.
    pub qualifier: Bytes,
    /// The expression that a reader's authorizations must satisfy. Empty for everyone.
    pub visibility: Bytes,
    /// Milliseconds since the Unix epoch, unless the writer chose it.
    pub timestamp: u64,
    /// The value.
    pub value: Bytes,
    /// These two go through an iterator with the cell, and never to a client.
    pub(crate) sequence: u64,
    pub(crate) ttl: Option<u64>,
    /// A put, except in a raw scan by one of HBase's clients and in a table that shows deletes.
    pub(crate) kind: EntryKind,
}

/// A cell as a reader lends it out.
#[derive(Clone, Copy)]
pub(crate) struct CellRef<'a> {
    pub(crate) row: &'a [u8],
    pub(crate) family: &'a [u8],
    pub(crate) qualifier: &'a [u8],
    pub(crate) visibility: &'a [u8],
    pub(crate) timestamp: u64,
    pub(crate) value: &'a [u8],
    pub(crate) kind: EntryKind,
}

impl<'a> CellRef<'a> {
    /// The cell that a stored put holds, given the `parts` of its key.
    #[inline]
    pub(crate) fn of(parts: &'a [Cow<'_, [u8]>; 4], put: &'a EntryRef<'_>) -> Self {
        let ([row, family, qualifier, visibility], timestamp) = (parts, put.key().timestamp());
        Self {
            row,
            family,
            qualifier,
            visibility,
            timestamp,
            value: put.value(),
            kind: EntryKind::Put,
        }
    }

    pub(crate) fn parts(&self) -> [&[u8]; 5] {
        [self.row, self.family, self.qualifier, self.visibility, self.value]
    }

    /// A copy, whose parts share one allocation.
    pub(crate) fn to_cell(self) -> Cell {
        let mut value = Bytes::from(self.parts().concat());
        let [row, family, qualifier, visibility] =
            [self.row, self.family, self.qualifier, self.visibility]
                .map(|part| value.split_to(part.len()));
        let Self { timestamp, kind, .. } = self;
        Cell { row, family, qualifier, visibility, timestamp, value, kind, sequence: 0, ttl: None }
    }
}

impl Cell {
    pub(crate) fn stored(entry: EntryRef<'_>) -> Self {
        let (sequence, ttl, kind) = (entry.key().sequence(), entry.ttl(), entry.kind());
        Self { sequence, ttl, kind, ..CellRef::of(&entry.key().parts(), &entry).to_cell() }
    }

    pub(crate) fn lend(&self) -> CellRef<'_> {
        let Self { row, family, qualifier, visibility, timestamp, value, kind, .. } = self;
        CellRef { row, family, qualifier, visibility, timestamp: *timestamp, value, kind: *kind }
    }

    /// About how many bytes it occupies.
    pub(crate) fn memory(&self) -> usize {
        size_of::<Self>() + self.lend().parts().map(<[u8]>::len).iter().sum::<usize>()
    }

    pub(crate) fn is_delete(&self) -> bool {
        self.kind != EntryKind::Put
    }

    pub(crate) fn column(&self) -> Column<'_> {
        Column::new(&self.family, &self.qualifier).visibility(&self.visibility)
    }

    /// A delete becomes a tombstone for its column's versions up to its own.
    pub(crate) fn to_entry(&self) -> Entry {
        if self.is_delete() {
            let scope = Scope::Column(self.column());
            return Entry::delete(&self.row, scope, 0..=self.timestamp, self.sequence);
        }
        Entry::put(
            &self.row,
            self.column(),
            self.timestamp,
            self.sequence,
            self.ttl,
            self.value.clone(),
        )
    }

    /// Whether both are versions of one column, if they are in one row.
    pub(crate) fn shares_column(&self, other: &Self) -> bool {
        self.order().0 == other.order().0
    }

    /// Where the cell sorts within its row.
    pub(crate) fn order(&self) -> ([&[u8]; 3], Reverse<(u64, u64)>) {
        (
            [&self.family, &self.qualifier, &self.visibility],
            Reverse((self.timestamp, self.sequence)),
        )
    }

    /// For a cell that comes from a file or an iterator, and not in a mutation.
    pub(crate) fn validate(&self) -> Result<()> {
        self.check_sizes().and_then(|()| visibility::validate(&self.visibility))
    }

    pub(crate) fn check_sizes(&self) -> Result<()> {
        limits::check("row", self.row.len(), limits::MAX_ROW_BYTES)?;
        limits::check_column(&self.family, &self.qualifier)?;
        limits::check("value", self.value.len(), limits::MAX_VALUE_BYTES)?;
        limits::check("visibility", self.visibility.len(), limits::MAX_VISIBILITY_BYTES)
    }
}

pub(crate) fn copy(bytes: impl AsRef<[u8]>) -> Bytes {
    Bytes::copy_from_slice(bytes.as_ref())
}
