//! A run of entries with prefix-compressed keys: the unit of reading and of checksums.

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

pub(super) fn decode(sealed: &Bytes) -> Option<Vec<Entry>> {
    let mut decoder = Decoder::new(unseal(sealed)?);
    let mut keys = Vec::new();
    let mut entries = Vec::new();
    let mut previous = 0..0;
    while !decoder.is_empty() {
        let (shared, rest) = (decoder.len()?, decoder.len()?);
        // A writer cuts the block at the target size, which bounds what keys can expand to.
        if shared > previous.len() || keys.len() >= TARGET_SIZE {
            return None;
        }
        let start = keys.len();
        keys.extend_from_within(previous.start..previous.start + shared);
        keys.extend_from_slice(decoder.slice(rest)?);
        previous = start..keys.len();
        entries.push((previous.clone(), Body::decode(&mut decoder)?));
    }
    let keys = Bytes::from(keys);
    let entry = |(key, body)| Some(Entry { key: Key::from_bytes(keys.slice(key))?, body });
    entries.into_iter().map(entry).collect()
}
