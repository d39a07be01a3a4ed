//! Some entries in key order: as much of a memtable or a file as a reader holds at a time.
//!
//! A reader lends them out from here, so that reading an entry allocates nothing and counts no references.

use std::ops::Range;

use bytes::Bytes;

use super::key::row_prefix;
use super::{Entry, EntryRef, Key, RowRange};

/// The keys that a reader wants: from `start`, and before `end`.
#[derive(Debug)]
pub(crate) struct Clip {
    pub(crate) start: Vec<u8>,
    pub(crate) end: Option<Vec<u8>>,
}

impl Clip {
    pub(crate) fn to(rows: &RowRange) -> Self {
        Self { start: row_prefix(rows.start()), end: rows.end().map(|end| row_prefix(end)) }
    }

    /// Whether `key` and all after it are unwanted.
    pub(crate) fn ends_by(&self, key: &[u8]) -> bool {
        self.end.as_deref().is_some_and(|end| key >= end)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Run {
    pub(crate) keys: Vec<u8>,
    pub(crate) values: Bytes,
    pub(crate) slots: Vec<Slot>,
}

/// Where an entry is in its run.
#[derive(Debug)]
pub(crate) struct Slot {
    pub(crate) key: Range<usize>,
    pub(crate) bound: u64,
    pub(crate) value: Range<usize>,
}

impl Run {
    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    /// How many entries come before `key`.
    pub(crate) fn find(&self, key: &[u8]) -> usize {
        self.slots.partition_point(|slot| self.keys[slot.key.clone()] < *key)
    }

    #[inline]
    pub(crate) fn key(&self, index: usize) -> Option<Key<&[u8]>> {
        Some(Key(&self.keys[self.slots.get(index)?.key.clone()]))
    }

    pub(crate) fn last_key(&self) -> Option<Key<&[u8]>> {
        self.key(self.len().checked_sub(1)?)
    }

    /// A run with a copy of one entry, or with none if `index` is past the last.
    pub(crate) fn only(&self, index: usize) -> Self {
        self.entry(index).map_or_else(Self::default, |Entry { key: Key(key), bound, value }| Self {
            slots: vec![Slot { key: 0..key.len(), bound, value: 0..value.len() }],
            keys: key.to_vec(),
            values: Bytes::copy_from_slice(value),
        })
    }

    #[inline]
    pub(crate) fn entry(&self, index: usize) -> Option<EntryRef<'_>> {
        let Slot { bound, value, .. } = self.slots.get(index)?;
        Some(Entry { key: self.key(index)?, bound: *bound, value: &self.values[value.clone()] })
    }
}
