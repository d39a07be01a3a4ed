//! A put or a tombstone, as logs, memtables and files hold it.

use std::ops::RangeInclusive;

use bytes::Bytes;

use super::key::{self, Version};
use super::{Column, Key, Scope};
use crate::codec::Encode;

/// One version of a cell, or a tombstone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<B: AsRef<[u8]> = Bytes> {
    pub(crate) key: Key<B>,
    /// For a put its time to live, where zero is for ever. For a tombstone the oldest timestamp
    /// that it hides.
    pub(crate) bound: u64,
    pub(crate) value: B,
}

/// What an entry does. Of entries with one timestamp, HBase shows the greater kind first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[allow(clippy::exhaustive_enums, reason = "only minicluster uses it")]
pub enum EntryKind {
    /// It is a version of a cell.
    #[default]
    Put,
    /// It hides one timestamp of a column.
    DeleteVersion,
    /// It hides one timestamp of a family.
    DeleteFamilyVersion,
    /// It hides a range of a column's timestamps.
    DeleteColumn,
    /// It hides a range of a family's timestamps.
    DeleteFamily,
    /// It hides timestamps of the whole row.
    DeleteRow,
}

/// An entry as a reader lends it out.
pub type EntryRef<'a> = Entry<&'a [u8]>;

/// Writes what follows an entry's key, in a batch or a block.
pub(crate) fn encode_body(out: &mut Vec<u8>, bound: u64, value: &[u8]) {
    out.put_varint(bound);
    out.put_sized(value);
}

impl Entry {
    /// A put that is part of no [`Batch`](super::Batch). With sequence zero it loses every tie.
    pub fn put(
        row: &[u8],
        column: Column<'_>,
        timestamp: u64,
        sequence: u64,
        ttl: Option<u64>,
        value: Bytes,
    ) -> Self {
        let version = Version { is_tombstone: false, timestamp, sequence };
        Self { key: key::new(row, Scope::Column(column), version), bound: ttl.unwrap_or(0), value }
    }

    /// A tombstone that is part of no [`Batch`](super::Batch).
    pub fn delete(
        row: &[u8],
        scope: Scope<'_>,
        timestamps: RangeInclusive<u64>,
        sequence: u64,
    ) -> Self {
        let version = Version { is_tombstone: true, timestamp: *timestamps.end(), sequence };
        Self { key: key::new(row, scope, version), bound: *timestamps.start(), value: Bytes::new() }
    }
}

impl<B: AsRef<[u8]>> Entry<B> {
    /// The same entry, borrowed.
    pub fn lend(&self) -> EntryRef<'_> {
        Entry { key: self.key(), bound: self.bound, value: self.value() }
    }

    /// A copy to keep.
    pub fn copied(&self) -> Entry {
        let [key, value] = [self.key.as_bytes(), self.value()].map(Bytes::copy_from_slice);
        Entry { key: Key(key), bound: self.bound, value }
    }

    /// What it does.
    pub fn kind(&self) -> EntryKind {
        let Some(hidden) = self.hides() else { return EntryKind::Put };
        let is_one_version = *hidden.start() > 0 && hidden.start() == hidden.end();
        match (self.key.depth(), is_one_version) {
            (0, _) => EntryKind::DeleteRow,
            (1, true) => EntryKind::DeleteFamilyVersion,
            (1, false) => EntryKind::DeleteFamily,
            (_, true) => EntryKind::DeleteVersion,
            (_, false) => EntryKind::DeleteColumn,
        }
    }

    /// Its key.
    pub fn key(&self) -> Key<&[u8]> {
        self.key.lend()
    }

    /// A put's value. Empty for a tombstone.
    pub fn value(&self) -> &[u8] {
        self.value.as_ref()
    }

    /// For how many milliseconds after its timestamp a put stays visible, if it has a limit.
    pub fn ttl(&self) -> Option<u64> {
        (self.bound > 0 && !self.key.is_tombstone()).then_some(self.bound)
    }

    /// Whether this is a tombstone that hides `put`.
    pub fn deletes(&self, put: EntryRef<'_>) -> bool {
        let has_its_time = self.hides().is_some_and(|hidden| hidden.contains(&put.key.timestamp()));
        has_its_time && put.key.scope().starts_with(self.key.scope())
    }

    /// The timestamps that a tombstone hides.
    pub fn hides(&self) -> Option<RangeInclusive<u64>> {
        self.key.is_tombstone().then(|| self.bound..=self.key.timestamp())
    }
}
