//! The sorted, in-memory home of writes that are not yet in a file.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Bound, Range};
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::RwLock;

use crate::model::{Run, Slot};
use crate::{Batch, Entry, Key};

/// What the map spends on an entry besides its bytes.
const ENTRY_OVERHEAD: usize = size_of::<Entry>();

/// Entries in memory. Nothing is ever removed, so a reader gets a stable view by ignoring the
/// write sequences that came after it started.
#[derive(Default)]
pub struct Memtable(RwLock<Contents>);

#[derive(Default)]
struct Contents {
    /// Each key's bound and value.
    entries: BTreeMap<Key, (u64, Bytes)>,
    last_sequence: u64,
    size: usize,
}

impl Memtable {
    /// Adds a batch, which readers see whole or not at all. Batches must come in sequence order.
    /// Returns how much its size has grown.
    pub fn insert(&self, batch: &Batch) -> usize {
        let (mut contents, mut size) = (self.0.write(), batch.size());
        for Entry { key, bound, value } in batch.entries() {
            contents.entries.insert(key, (bound, value));
            size += ENTRY_OVERHEAD;
        }
        contents.size += size;
        contents.last_sequence = batch.last_sequence();
        size
    }

    /// About how many bytes it occupies.
    pub fn size(&self) -> usize {
        self.0.read().size
    }

    /// Returns nothing if there is nothing to read.
    pub(crate) fn cursor(self: &Arc<Self>) -> Option<MemtableCursor> {
        let contents = self.0.read();
        (!contents.entries.is_empty()).then(|| MemtableCursor {
            memtable: self.clone(),
            last_sequence: contents.last_sequence,
            has_more: false,
            stride: MemtableCursor::MIN_STRIDE,
        })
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
    /// Whether anything may follow the last run.
    has_more: bool,
    stride: usize,
}

impl MemtableCursor {
    const MIN_STRIDE: usize = 4;
    const MAX_STRIDE: usize = 256;
    /// A run ends with the value that takes it past this size.
    const RUN_BYTES: usize = 16 << 10;

    pub(crate) fn memtable(&self) -> &Arc<Memtable> {
        &self.memtable
    }

    /// Has `run` hold the first few entries from `key` up to `end`.
    pub(crate) fn seek(&mut self, key: &[u8], end: Option<&[u8]>, run: &mut Run) {
        self.stride = Self::MIN_STRIDE;
        *run = self.copy(Bound::Included(key), end);
    }

    /// Has `run` hold the entries that follow its own.
    pub(crate) fn advance(&mut self, end: Option<&[u8]>, run: &mut Run) {
        self.stride = (self.stride * 4).min(Self::MAX_STRIDE);
        let last = run.last_key().filter(|_| self.has_more);
        *run = last.map_or_else(Run::default, |last| self.copy(Bound::Excluded(last.0), end));
    }

    pub(crate) fn last_row_before(&self, end: Option<&[u8]>) -> Option<Vec<u8>> {
        let range = (Bound::Unbounded, end.map_or(Bound::Unbounded, Bound::Excluded));
        let contents = self.memtable.0.read();
        let mut keys = contents.entries.range::<[u8], _>(range).map(|(key, _)| key);
        Some(keys.rfind(|key| key.sequence() <= self.last_sequence)?.row_prefix().to_vec())
    }

    fn copy(&mut self, from: Bound<&[u8]>, end: Option<&[u8]>) -> Run {
        let contents = self.memtable.0.read();
        let entries = contents.entries.range::<[u8], _>((from, Bound::Unbounded));
        let in_range = entries.take_while(|(key, _)| end.is_none_or(|end| key.as_bytes() < end));
        let mut visible = in_range.filter(|(key, _)| key.sequence() <= self.last_sequence);
        let [mut keys, mut values] = [(); 2].map(|()| Vec::with_capacity(self.stride * 64));
        let mut slots = Vec::with_capacity(self.stride);
        self.has_more = visible.any(|(key, (bound, value))| {
            let (key, value) = (append(&mut keys, key.as_bytes()), append(&mut values, value));
            slots.push(Slot { key, bound: *bound, value });
            slots.len() == self.stride || values.len() >= Self::RUN_BYTES
        });
        Run { keys, values: values.into(), slots }
    }
}

fn append(buffer: &mut Vec<u8>, bytes: &[u8]) -> Range<usize> {
    buffer.extend_from_slice(bytes);
    buffer.len() - bytes.len()..buffer.len()
}
