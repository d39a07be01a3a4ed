//! A run of entries with prefix-compressed keys: the unit of reading and of checksums.

use std::ops::Range;

use bytes::Bytes;

use crate::codec::{Decoder, Encode, unseal};
use crate::model::Body;
use crate::{Entry, Key};

/// A block is cut once its entries, with their keys in full, come to this many bytes.
pub(super) const TARGET_SIZE: usize = 8 << 10;

/// Appends `entry` to a block in which it follows `previous`.
pub(super) fn encode(out: &mut Vec<u8>, entry: &Entry, previous: Option<&Key>) {
    let key = entry.key.as_bytes();
    let previous = previous.map_or(&[][..], Key::as_bytes);
    let shared = key.iter().zip(previous).take_while(|(a, b)| a == b).count();
    out.put_varint(shared as u64);
    out.put_sized(&key[shared..]);
    entry.body.encode(out);
}

/// A block that has been checked, with its keys in full. Entries are made only as they are asked for.
#[derive(Debug, Default)]
pub(super) struct Block {
    content: Bytes,
    keys: Bytes,
    slots: Vec<Slot>,
}

#[derive(Debug)]
struct Slot {
    /// Within `keys`.
    key: Range<usize>,
    bound: u64,
    /// Within `content`.
    value: Range<usize>,
}

impl Block {
    pub(super) fn decode(sealed: &Bytes) -> Option<Self> {
        let content = unseal(sealed)?;
        let mut decoder = Decoder::new(content.clone());
        let (mut keys, mut slots) = (Vec::with_capacity(TARGET_SIZE / 2), Vec::with_capacity(64));
        let mut key = 0..0;
        while !decoder.is_empty() {
            let (shared, rest) = (decoder.len()?, decoder.len()?);
            // A writer cuts the block at the target size, which bounds what keys can expand to.
            if shared > key.len() || keys.len() >= TARGET_SIZE {
                return None;
            }
            let start = keys.len();
            keys.extend_from_within(key.start..key.start + shared);
            keys.extend_from_slice(decoder.slice(rest)?);
            key = Some(start..keys.len()).filter(|key| key.len() >= Key::MIN_LEN)?;
            let (bound, len) = (decoder.varint()?, decoder.len()?);
            decoder.slice(len)?;
            slots.push(Slot {
                key: key.clone(),
                bound,
                value: decoder.position() - len..decoder.position(),
            });
        }
        Some(Self { content, keys: keys.into(), slots })
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    /// How many entries come before `key`.
    pub(super) fn find(&self, key: &[u8]) -> usize {
        self.slots.partition_point(|slot| self.keys[slot.key.clone()] < *key)
    }

    pub(super) fn entry(&self, index: usize) -> Option<Entry> {
        let Slot { key, bound, value } = self.slots.get(index)?;
        let body = Body { bound: *bound, value: self.content.slice(value.clone()) };
        Some(Entry { key: Key::from_bytes(self.keys.slice(key.clone()))?, body })
    }

    /// The key of the entry before the one at `index`.
    pub(super) fn key_before(&self, index: usize) -> Option<Key> {
        Some(self.entry(index.checked_sub(1)?)?.key)
    }
}
