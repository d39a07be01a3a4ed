//! A run of entries with prefix-compressed keys: the unit of reading and of checksums.

use bytes::Bytes;

use crate::codec::{Decoder, Encode, unseal};
use crate::model::{Clip, Run, Slot, encode_body};
use crate::{EntryRef, Key};

/// A block is cut once its entries, with their keys in full, come to this many bytes.
pub(super) const TARGET_SIZE: usize = 8 << 10;

/// How many bytes two keys have in common at their start.
pub(super) fn shared_len(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// Appends `entry` to a block whose last key starts with the same `shared` bytes.
pub(super) fn encode(out: &mut Vec<u8>, entry: EntryRef<'_>, shared: usize) {
    out.put_varint(shared as u64);
    out.put_sized(&entry.key.as_bytes()[shared..]);
    encode_body(out, entry.bound, entry.value);
}

/// Checks a block whose index promises `last_key`, and spells out the keys within `clip`.
pub(super) fn decode(sealed: &Bytes, last_key: &[u8], clip: &Clip) -> Option<Run> {
    let values = unseal(sealed)?;
    let mut decoder = Decoder::new(values.clone());
    let is_last = clip.ends_by(last_key);
    let room = if is_last { 4 } else { 64 };
    let (mut keys, mut slots) = (Vec::with_capacity(room * 64), Vec::with_capacity(room));
    let mut key = 0..0;
    while !decoder.is_empty() {
        let (shared, rest) = (decoder.len()?, decoder.len()?);
        // A writer cuts the block at the target size, which bounds what keys can expand to.
        if shared > key.len() || keys.len() >= TARGET_SIZE {
            return None;
        }
        match slots.is_empty() {
            true => keys.truncate(shared),
            false => keys.extend_from_within(key.start..key.start + shared),
        }
        let start = keys.len() - shared;
        keys.extend_from_slice(decoder.slice(rest)?);
        key = Some(start..keys.len()).filter(|key| key.len() >= Key::MIN_LEN)?;
        let (bound, len) = (decoder.varint()?, decoder.len()?);
        decoder.slice(len)?;
        if slots.is_empty() && keys < clip.start {
            continue;
        } else if is_last && clip.ends_by(&keys[start..]) {
            return (keys[start..] <= *last_key).then_some(Run { keys, values, slots });
        }
        let value = decoder.position() - len..decoder.position();
        slots.push(Slot { key: key.clone(), bound, value });
    }
    (keys[key] == *last_key).then_some(Run { keys, values, slots })
}
