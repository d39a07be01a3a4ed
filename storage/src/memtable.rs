//! The sorted, in-memory home of writes that are not yet in a file.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::ops::Bound;
use std::sync::Arc;

use parking_lot::RwLock;

use crate::model::Body;
use crate::{Batch, Entry, Key};

/// What the map spends on an entry besides its bytes.
const ENTRY_OVERHEAD: usize = size_of::<Entry>();

/// Entries in memory. Nothing is ever removed, so a reader gets a stable view by ignoring the
/// write sequences that came after it started.
#[derive(Default)]
pub struct Memtable(RwLock<Contents>);

#[derive(Default)]
struct Contents {
    entries: BTreeMap<Key, Body>,
    last_sequence: u64,
    size: usize,
}

impl Memtable {
    /// Adds a batch, which readers see whole or not at all. Batches must come in sequence order.
    pub fn insert(&self, batch: &Batch) {
        let mut contents = self.0.write();
        for Entry { key, body } in batch.entries() {
            contents.entries.insert(key, body);
            contents.size += ENTRY_OVERHEAD;
        }
        contents.size += batch.size();
        contents.last_sequence = batch.last_sequence();
    }

    /// About how many bytes it occupies.
    pub fn size(&self) -> usize {
        self.0.read().size
    }

    /// Every entry that it holds now, tombstones included, in key order.
    pub fn entries(self: &Arc<Self>) -> impl Iterator<Item = Entry> + Send + use<> {
        self.cursor()
    }

    pub(crate) fn cursor(self: &Arc<Self>) -> MemtableCursor {
        MemtableCursor {
            memtable: self.clone(),
            last_sequence: self.0.read().last_sequence,
            ahead: VecDeque::new(),
            from: Some(Bound::Unbounded),
            stride: MemtableCursor::MIN_STRIDE,
        }
    }
}

impl fmt::Debug for Memtable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memtable").field("size", &self.size()).finish_non_exhaustive()
    }
}

/// Reads a memtable as it was when the cursor was made. It copies out a few entries at a time,
/// more as it goes on, and so never keeps writers waiting for long.
#[derive(Clone, Debug)]
pub(crate) struct MemtableCursor {
    memtable: Arc<Memtable>,
    last_sequence: u64,
    ahead: VecDeque<Entry>,
    /// Where to go on after `ahead`, unless at the end.
    from: Option<Bound<Vec<u8>>>,
    stride: usize,
}

impl MemtableCursor {
    const MIN_STRIDE: usize = 2;
    const MAX_STRIDE: usize = 256;

    pub(crate) fn seek(&mut self, key: &[u8]) {
        self.ahead.clear();
        self.from = Some(Bound::Included(key.to_vec()));
        self.stride = Self::MIN_STRIDE;
    }

    pub(crate) fn last_before(&self, end: Option<&[u8]>) -> Option<Key> {
        let range = (Bound::Unbounded, end.map_or(Bound::Unbounded, Bound::Excluded));
        let contents = self.memtable.0.read();
        let mut keys = contents.entries.range::<[u8], _>(range).map(|(key, _)| key);
        keys.rfind(|key| key.sequence() <= self.last_sequence).cloned()
    }

    fn read_ahead(&mut self) {
        let Some(from) = self.from.take() else { return };
        let range = (from.as_ref().map(Vec::as_slice), Bound::Unbounded);
        let contents = self.memtable.0.read();
        let entries = contents.entries.range::<[u8], _>(range);
        let visible = entries.filter(|(key, _)| key.sequence() <= self.last_sequence);
        let copies = visible.map(|(key, body)| Entry { key: key.clone(), body: body.clone() });
        self.ahead.extend(copies.take(self.stride));
        if self.ahead.len() == self.stride {
            self.from = self.ahead.back().map(|last| Bound::Excluded(last.key.as_bytes().to_vec()));
        }
        self.stride = (self.stride * 4).min(Self::MAX_STRIDE);
    }
}

impl Iterator for MemtableCursor {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        if self.ahead.is_empty() {
            self.read_ahead();
        }
        self.ahead.pop_front()
    }
}
