//! A put or a tombstone, as logs, memtables and files hold it.

use std::ops::RangeInclusive;

use bytes::Bytes;

use super::key::{self, Version};
use super::{Column, Key, Scope};
use crate::codec::{Decoder, Encode};

/// One version of a cell, or a tombstone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub(crate) key: Key,
    pub(crate) body: Body,
}

/// An entry less its key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Body {
    /// For a put its time to live, where zero is for ever. For a tombstone the oldest timestamp
    /// that it hides.
    pub(crate) bound: u64,
    pub(crate) value: Bytes,
}

impl Body {
    pub(crate) fn encode_parts(out: &mut Vec<u8>, bound: u64, value: &[u8]) {
        out.put_varint(bound);
        out.put_sized(value);
    }

    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        Self::encode_parts(out, self.bound, &self.value);
    }

    pub(crate) fn decode(decoder: &mut Decoder) -> Option<Self> {
        Some(Self { bound: decoder.varint()?, value: decoder.sized()? })
    }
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
        let body = Body { bound: ttl.unwrap_or(0), value };
        Self { key: key::new(row, Scope::Column(column), version), body }
    }

    /// Its key.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// A put's value. Empty for a tombstone.
    pub fn value(&self) -> &Bytes {
        &self.body.value
    }

    /// For how many milliseconds after its timestamp a put stays visible, if it has a limit.
    pub fn ttl(&self) -> Option<u64> {
        (!self.key.is_tombstone() && self.body.bound > 0).then_some(self.body.bound)
    }

    /// Whether this is a tombstone that hides `put`.
    pub fn deletes(&self, put: &Self) -> bool {
        let has_its_time = self.hides().is_some_and(|hidden| hidden.contains(&put.key.timestamp()));
        has_its_time && put.key.scope().starts_with(self.key.scope())
    }

    /// The timestamps that a tombstone hides.
    pub fn hides(&self) -> Option<RangeInclusive<u64>> {
        self.key.is_tombstone().then(|| self.body.bound..=self.key.timestamp())
    }
}
