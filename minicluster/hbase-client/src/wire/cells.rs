//! Cell blocks: cells in `KeyValueCodec`'s layout.
//!
//! ```text
//! cell   length:u32  key length:u32  value length:u32  key  value  [tags]
//! key    row length:u16  row  family length:u8  family  qualifier  timestamp:i64  kind:u8
//! ```

use bytes::{Buf, Bytes};

use super::{pb, take, take_sized};

pub const CODEC: &str = "org.apache.hadoop.hbase.codec.KeyValueCodec";

/// A cell's three lengths.
pub const KEY_OFFSET: usize = 3 * 4;
/// A key's two lengths, its timestamp and its kind.
pub const KEY_OVERHEAD: usize = 2 + 1 + 8 + 1;
pub const MAX_ROW_BYTES: usize = i16::MAX as usize;
pub const MAX_FAMILY_BYTES: usize = i8::MAX as usize;
/// The greatest timestamp. In a write it stands for the server's time.
pub const LATEST: u64 = i64::MAX as u64;

/// Fails, with the reason, unless HBase takes this as a row's key.
pub fn check_row_key(row: &[u8]) -> Result<(), String> {
    match row.len() {
        1..=MAX_ROW_BYTES => Ok(()),
        len => Err(format!("a row's key has {len} bytes; HBase takes 1 to {MAX_ROW_BYTES}")),
    }
}

/// The kinds of cell, with HBase's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Put = 4,
    DeleteVersion = 8,
    DeleteFamilyVersion = 10,
    DeleteColumn = 12,
    DeleteFamily = 14,
}

/// A cell to encode. Its row and its family have to be within the limits.
#[derive(Clone, Copy, Debug)]
pub struct KeyValue<'a> {
    pub row: &'a [u8],
    pub family: &'a [u8],
    pub qualifier: &'a [u8],
    pub timestamp: u64,
    pub kind: Kind,
    pub value: &'a [u8],
}

impl KeyValue<'_> {
    #[inline]
    pub fn encode(self, block: &mut Vec<u8>) {
        let Self { row, family, qualifier, timestamp, kind, value } = self;
        let key = KEY_OVERHEAD + row.len() + family.len() + qualifier.len();
        block.reserve(KEY_OFFSET + key + value.len());
        for len in [8 + key + value.len(), key, value.len()] {
            block.extend((len as u32).to_be_bytes());
        }
        block.extend((row.len() as u16).to_be_bytes());
        block.extend(row);
        block.push(family.len() as u8);
        block.extend(family);
        block.extend(qualifier);
        block.extend(timestamp.to_be_bytes());
        block.push(kind as u8);
        block.extend(value);
    }
}

impl pb::Cell {
    /// Takes the first cell of `block`, and returns it with its tags. Returns nothing if it is malformed.
    pub fn take_from(block: &mut Bytes) -> Option<(Self, Bytes)> {
        let mut rest = take_sized(block)?;
        let (key, value) = (rest.try_get_u32().ok()?, rest.try_get_u32().ok()?);
        let (key, value) = (take(&mut rest, key as usize)?, take(&mut rest, value as usize)?);
        Some((Self::from_key(key, value)?, rest))
    }

    /// The cell with this encoded key and this value.
    pub fn from_key(mut key: Bytes, value: Bytes) -> Option<Self> {
        let row = key.try_get_u16().ok().and_then(|len| take(&mut key, len.into()))?;
        let family = key.try_get_u8().ok().and_then(|len| take(&mut key, len.into()))?;
        let qualifier = key.split_to(key.len().checked_sub(8 + 1)?);
        let (timestamp, kind) = (key.get_u64(), key.get_u8().into());
        Some(Self { row, family, qualifier, timestamp, kind, value })
    }

    /// Its size in a cell block, which is what HBase's limit on cells is about.
    pub fn size(&self) -> usize {
        let parts = [&self.row, &self.family, &self.qualifier, &self.value];
        KEY_OFFSET + KEY_OVERHEAD + parts.map(Bytes::len).iter().sum::<usize>()
    }
}
