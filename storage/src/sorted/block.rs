//! A run of entries with prefix-compressed keys: the unit of reading and of checksums.

use bytes::Bytes;

use crate::codec::{Decoder, Encode, unseal};
use crate::model::{Run, Slot, encode_body};
use crate::{EntryRef, Key};

/// A block is cut once its entries, with their keys in full, come to this many bytes.
pub(super) const TARGET_SIZE: usize = 8 << 10;

/// Appends `entry` to a block in which it follows the key `previous`.
pub(super) fn encode(out: &mut Vec<u8>, entry: EntryRef<'_>, previous: &[u8]) {
    let key = entry.key.as_bytes();
    let shared = key.iter().zip(previous).take_while(|(a, b)| a == b).count();
    out.put_varint(shared as u64);
    out.put_sized(&key[shared..]);
    encode_body(out, entry.bound, entry.value);
}

/// Checks a block, and spells out its keys that come before `end`.
pub(super) fn decode(sealed: &Bytes, end: Option<&[u8]>) -> Option<Run> {
    let values = unseal(sealed)?;
    let mut decoder = Decoder::new(values.clone());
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
        if end.is_some_and(|end| keys[start..] >= *end) {
            break;
        }
        let (bound, len) = (decoder.varint()?, decoder.len()?);
        decoder.slice(len)?;
        let value = decoder.position() - len..decoder.position();
        slots.push(Slot { key: key.clone(), bound, value });
    }
    Some(Run { keys, values, slots })
}
