//! Entries that are logged and applied as one.
//!
//! A batch is one buffer, in the form that the log stores. A memtable keeps slices of it, so an
//! entry is copied once on its way in and needs no allocation of its own.

use std::num::NonZeroU64;
use std::ops::RangeInclusive;

use bytes::Bytes;

use super::key::{self, Version};
use super::{Column, Entry, Key, Scope, encode_body};
use crate::codec::{Decoder, Encode};

/// Builds a [`Batch`], giving each entry the next write sequence.
#[derive(Debug)]
pub struct BatchBuilder {
    after: u64,
    count: u64,
    entries: Vec<u8>,
    key: Vec<u8>,
}

impl BatchBuilder {
    /// Starts the batch that follows write sequence `after`.
    pub fn after(after: u64) -> Self {
        Self { after, count: 0, entries: Vec::new(), key: Vec::new() }
    }

    /// Adds a version of a cell, visible for `ttl` milliseconds after its timestamp if given.
    pub fn put(
        &mut self,
        row: &[u8],
        column: Column<'_>,
        timestamp: u64,
        ttl: Option<NonZeroU64>,
        value: &[u8],
    ) {
        self.push_key(row, Scope::Column(column), false, timestamp);
        encode_body(&mut self.entries, ttl.map_or(0, NonZeroU64::get), value);
    }

    /// Adds a tombstone. It hides these timestamps in its scope, whenever they are written.
    pub fn delete(&mut self, row: &[u8], scope: Scope<'_>, timestamps: RangeInclusive<u64>) {
        self.push_key(row, scope, true, *timestamps.end());
        encode_body(&mut self.entries, *timestamps.start(), &[]);
    }

    fn push_key(&mut self, row: &[u8], scope: Scope<'_>, is_tombstone: bool, timestamp: u64) {
        self.count += 1;
        let sequence = self.after.saturating_add(self.count);
        self.key.clear();
        key::encode(&mut self.key, row, scope, Version { is_tombstone, timestamp, sequence });
        self.entries.put_sized(&self.key);
    }

    /// The finished batch.
    pub fn finish(self) -> Batch {
        Batch {
            after: self.after,
            count: self.count,
            entries: self.entries.into_boxed_slice().into(),
        }
    }
}

/// Entries with consecutive write sequences. An empty batch uses up one sequence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    after: u64,
    count: u64,
    entries: Bytes,
}

impl Batch {
    /// The write sequence that this batch follows.
    pub fn after(&self) -> u64 {
        self.after
    }

    /// The last write sequence that it uses.
    pub fn last_sequence(&self) -> u64 {
        self.after.saturating_add(self.count.max(1))
    }

    /// The size of its entries in bytes.
    pub fn size(&self) -> usize {
        self.entries.len()
    }

    /// Its entries, in the order they were added.
    pub fn entries(&self) -> impl Iterator<Item = Entry> + use<> {
        let mut decoder = Decoder::new(self.entries.clone());
        std::iter::from_fn(move || decode_entry(&mut decoder))
    }

    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        out.put_varint(self.after);
        out.extend_from_slice(&self.entries);
    }

    pub(crate) fn decode(mut decoder: Decoder) -> Option<Self> {
        let after = decoder.varint()?;
        let entries = decoder.rest();
        let (mut check, mut count) = (Decoder::new(entries.clone()), 0);
        while !check.is_empty() {
            decode_entry(&mut check)?;
            count += 1;
        }
        Some(Self { after, count, entries })
    }
}

fn decode_entry(decoder: &mut Decoder) -> Option<Entry> {
    let key = Key::from_bytes(decoder.sized()?)?;
    Some(Entry { key, bound: decoder.varint()?, value: decoder.sized()? })
}
