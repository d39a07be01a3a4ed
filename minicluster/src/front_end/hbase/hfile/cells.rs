//! The cells in a block of an HFile, in each of HBase's encodings.
//!
//! A *key* here is a cell's row, family and qualifier as in a [cell block](crate::front_end::hbase::wire), and is
//! followed by a timestamp and a kind. Three of the encodings give only what differs from the cell before.

use std::io;

use bytes::{Buf, Bytes};
use minicluster_hbase_client::wire::take;
use prost::encoding::decode_varint;

use super::unreadable;
use crate::front_end::hbase::pb::{self, FileInfo};

/// A timestamp and a kind.
const SUFFIX_BYTES: usize = 8 + 1;
const TTL_TAG: u8 = 8;

#[derive(Debug, PartialEq)]
pub(in crate::front_end::hbase) struct FileCell {
    pub(in crate::front_end::hbase) cell: pb::Cell,
    /// In milliseconds.
    pub(in crate::front_end::hbase) ttl: Option<i64>,
}

/// What follows each cell's value.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    has_tags: bool,
    are_tags_compressed: bool,
    has_sequences: bool,
}

impl Layout {
    pub(super) fn of(info: &FileInfo) -> Self {
        let find =
            |key| info.entries.iter().find(|pair| pair.key == key).map(|pair| &pair.value[..]);
        Self {
            has_tags: find("hfile.MAX_TAGS_LEN").is_some(),
            are_tags_compressed: find("hfile.TAGS_COMPRESSED").is_some_and(|value| value != [0]),
            has_sequences: find("KEY_VALUE_VERSION") == Some(&[0, 0, 0, 1]),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Plain,
    Prefix,
    Diff,
    FastDiff,
}

pub(super) struct Cells {
    rest: Bytes,
    encoding: Encoding,
    layout: Layout,
    /// The key of the cell before, with its suffix, and that cell's value. They are empty at first.
    key: Bytes,
    value: Bytes,
}

impl Cells {
    pub(super) fn plain(block: Bytes, layout: Layout) -> Self {
        Self {
            rest: block,
            encoding: Encoding::Plain,
            layout,
            key: Bytes::new(),
            value: Bytes::new(),
        }
    }

    pub(super) fn encoded(mut block: Bytes, layout: Layout) -> io::Result<Self> {
        let encoding = match block.try_get_u16().map_err(|_| malformed())? {
            2 => Encoding::Prefix,
            3 => Encoding::Diff,
            4 => Encoding::FastDiff,
            // ROW_INDEX_V1 is plain cells, then an index of their rows, and then the length of the cells.
            7 => {
                let len = block.last_chunk().map(|len| u32::from_be_bytes(*len) as usize);
                let cells = len.and_then(|len| take(&mut block, len)).ok_or_else(malformed)?;
                return Ok(Self::plain(cells, layout));
            }
            other => {
                return Err(unreadable(format_args!("a block has the unknown encoding {other}")));
            }
        };
        let _plain_len = block.try_get_u32().map_err(|_| malformed())?;
        Ok(Self { encoding, ..Self::plain(block, layout) })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub(super) fn next(&mut self) -> io::Result<FileCell> {
        let next = match self.encoding {
            Encoding::Plain => self.next_plain(),
            Encoding::Prefix => self.next_prefix(),
            Encoding::Diff => self.next_diff(),
            Encoding::FastDiff => self.next_fast_diff(),
        };
        (self.key, self.value) = next.ok_or_else(malformed)?;
        let cell =
            pb::Cell::from_key(self.key.clone(), self.value.clone()).ok_or_else(malformed)?;
        let ttl = self.read_tags()?;
        if self.layout.has_sequences {
            self.skip_sequence().ok_or_else(malformed)?;
        }
        Ok(FileCell { cell, ttl })
    }

    fn next_plain(&mut self) -> Option<(Bytes, Bytes)> {
        let (key_len, value_len) = (self.rest.try_get_u32().ok()?, self.rest.try_get_u32().ok()?);
        Some((self.take(key_len as usize)?, self.take(value_len as usize)?))
    }

    /// The length of the key's own part, that of the value, and that of the shared part.
    fn next_prefix(&mut self) -> Option<(Bytes, Bytes)> {
        let (own_len, value_len, shared_len) = (self.varint()?, self.varint()?, self.varint()?);
        let own = self.take(own_len)?;
        Some(([self.key.get(..shared_len)?, &own].concat().into(), self.take(value_len)?))
    }

    /// The family stands once, at the start of the block. A timestamp may be a difference.
    fn next_diff(&mut self) -> Option<(Bytes, Bytes)> {
        let family = match self.key.is_empty() {
            true => self.take(1 + usize::from(*self.rest.first()?))?,
            false => self.last_family()?,
        };
        let flags = self.rest.try_get_u8().ok()?;
        let [same_key_len, same_value_len, same_kind, is_difference, .., is_negative] = bits(flags);
        let (key_len, value_len) = self.lengths(same_key_len, same_value_len)?;
        let mut key = self.read_key(key_len, &family)?;

        let number = self.rest.try_get_uint_le(usize::from(flags >> 4 & 7) + 1).ok()?;
        let mut timestamp = if is_negative { number.wrapping_neg() } else { number };
        if is_difference {
            timestamp = self.last_suffix()?.get_u64().wrapping_sub(timestamp);
        }
        key.extend(timestamp.to_be_bytes());
        key.push(self.kind(same_kind)?);
        Some((key.into(), self.take(value_len)?))
    }

    /// The first cell is whole. A later one may share its timestamp's first bytes, and its value.
    fn next_fast_diff(&mut self) -> Option<(Bytes, Bytes)> {
        let flags = self.rest.try_get_u8().ok()?;
        let [_, _, _, same_key_len, same_value_len, same_kind, same_value, _] = bits(flags);
        let (key_len, value_len) = self.lengths(same_key_len, same_value_len)?;
        if self.key.is_empty() {
            let _shared_len = self.varint()?;
            return Some((self.take(key_len)?, self.take(value_len)?));
        }
        let mut key = self.read_key(key_len, &self.last_family()?)?;
        let shared_len = usize::from(flags & 7);
        key.extend(&self.last_suffix()?[..shared_len]);
        key.extend(self.take(8 - shared_len)?);
        key.push(self.kind(same_kind)?);
        Some((key.into(), if same_value { self.value.clone() } else { self.take(value_len)? }))
    }

    fn lengths(&mut self, same_key_len: bool, same_value_len: bool) -> Option<(usize, usize)> {
        let key_len = if same_key_len { self.key.len() } else { self.varint()? };
        Some((key_len, if same_value_len { self.value.len() } else { self.varint()? }))
    }

    /// Reads a key of `len` bytes, up to its suffix. It starts with bytes of the last key, and leaves out the
    /// `family` unless those cover it.
    fn read_key(&mut self, len: usize, family: &[u8]) -> Option<Vec<u8>> {
        let shared_len = self.varint()?;
        let mut key = self.key.get(..shared_len)?.to_vec();
        let is_new_row = row_end(&self.key).is_none_or(|end| shared_len < end);
        if is_new_row {
            self.fill(&mut key, shared_len.max(2))?;
            let end = row_end(&key)?;
            self.fill(&mut key, end)?;
            key.extend(family);
        }
        self.fill(&mut key, len.checked_sub(SUFFIX_BYTES)?)?;
        Some(key)
    }

    /// Reads on until `key` is `len` bytes long.
    fn fill(&mut self, key: &mut Vec<u8>, len: usize) -> Option<()> {
        key.extend(self.take(len.checked_sub(key.len())?)?);
        Some(())
    }

    /// With the byte for its length.
    fn last_family(&self) -> Option<Bytes> {
        let start = row_end(&self.key)?;
        let family = self.key.get(start..=start + usize::from(*self.key.get(start)?))?;
        Some(self.key.slice_ref(family))
    }

    fn last_suffix(&self) -> Option<&[u8]> {
        self.key.last_chunk::<SUFFIX_BYTES>().map(|suffix| &suffix[..])
    }

    fn kind(&mut self, is_same: bool) -> Option<u8> {
        if is_same { self.key.last().copied() } else { self.rest.try_get_u8().ok() }
    }

    /// Returns the cell's time to live. Any other tag would restrict who reads the cell, or say where its
    /// value really is.
    fn read_tags(&mut self) -> io::Result<Option<i64>> {
        let len = match self.encoding {
            _ if !self.layout.has_tags => return Ok(None),
            Encoding::Plain => self.rest.try_get_u16().ok().map(usize::from),
            _ => self.varint(),
        };
        if len != Some(0) && self.layout.are_tags_compressed && self.encoding != Encoding::Plain {
            return Err(unreadable("minicluster does not support compressed tags"));
        }
        // A tag is a length of two bytes, a kind and a value.
        match &len.and_then(|len| self.take(len)).ok_or_else(malformed)?[..] {
            [] => Ok(None),
            [0, 9, TTL_TAG, ttl @ ..] if ttl.len() == 8 => Ok(Some((&ttl[..]).get_i64())),
            _ => Err(unreadable(
                "minicluster does not support tags on cells, other than a time to live",
            )),
        }
    }

    /// In Hadoop's form of a number, the first byte is either the number or says how many bytes follow.
    fn skip_sequence(&mut self) -> Option<Bytes> {
        let len = match self.rest.try_get_i8().ok()? {
            -112.. => 0,
            first @ -120.. => -112 - first,
            first => -120 - first,
        };
        self.take(len as usize)
    }

    fn varint(&mut self) -> Option<usize> {
        decode_varint(&mut self.rest).ok()?.try_into().ok()
    }

    fn take(&mut self, len: usize) -> Option<Bytes> {
        take(&mut self.rest, len)
    }
}

fn row_end(key: &[u8]) -> Option<usize> {
    key.first_chunk().map(|len| 2 + usize::from(u16::from_be_bytes(*len)))
}

/// From the lowest.
fn bits(flags: u8) -> [bool; 8] {
    std::array::from_fn(|bit| flags >> bit & 1 == 1)
}

fn malformed() -> io::Error {
    unreadable("a cell in it is malformed")
}
