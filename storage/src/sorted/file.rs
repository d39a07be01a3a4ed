//! An open sorted file: its index in memory, its blocks read on demand.

use std::fmt;

use bytes::Bytes;

use super::bloom::{Bloom, RowHash};
use super::{FOOTER_LEN, MAGIC, VERSION, block};
use crate::codec::{Decoder, unseal};
use crate::fs::{FileReader, FileSystem};
use crate::model::key::row_prefix;
use crate::model::{Clip, Run};
use crate::retry::retried;
use crate::{Error, Key, Result, RowRange};

/// An immutable file of entries in key order. Read it through a [`Snapshot`](crate::Snapshot).
pub struct SortedFile {
    file: Box<dyn FileReader>,
    path: String,
    bloom: Bloom,
    blocks: Vec<BlockIndex>,
}

struct BlockIndex {
    last_key: Key,
    offset: u64,
    len: usize,
}

impl SortedFile {
    /// Opens the file at `path`, and reads and checks its index.
    pub async fn open(fs: &dyn FileSystem, path: &str) -> Result<Self> {
        retried(|| Self::open_once(fs, path)).await
    }

    async fn open_once(fs: &dyn FileSystem, path: &str) -> Result<Self> {
        let file = fs.open(path).await?;
        let footer_offset = file.size().saturating_sub(FOOTER_LEN as u64);
        let (index_offset, version) =
            decode_footer(&file.read_at(footer_offset, FOOTER_LEN).await?)
                .ok_or_else(|| Error::corrupt(path, "it does not end in a sorted file's footer"))?;
        Error::check_version(path, version, VERSION)?;

        let index_len = footer_offset.saturating_sub(index_offset) as usize;
        let index = file.read_at(index_offset, index_len).await?;
        let (bloom, blocks) = decode_index(&index, index_offset).ok_or_else(|| {
            Error::corrupt(path, format_args!("the index at byte {index_offset}"))
        })?;
        Ok(Self { file, path: path.to_owned(), bloom, blocks })
    }

    /// The file's path.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The file's size in bytes.
    pub fn size(&self) -> u64 {
        self.file.size()
    }

    /// The last key and the size of each block that ends in `rows`. Blocks hold about 8 KiB, so this
    /// shows how the file's bytes are spread without reading them.
    pub fn blocks_in(&self, rows: &RowRange) -> impl Iterator<Item = (&Key, u64)> + use<'_> {
        let position = |row: &[u8]| self.find_block(&row_prefix(row));
        let end = rows.end().map_or(self.blocks.len(), |end| position(end));
        let blocks = self.blocks.get(position(rows.start())..end).unwrap_or_default();
        blocks.iter().map(|block| (&block.last_key, block.len as u64))
    }

    pub(crate) fn may_contain(&self, row: RowHash) -> bool {
        self.bloom.may_contain(row)
    }

    pub(super) fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub(super) fn block_size(&self, block: usize) -> u64 {
        self.blocks[block].len as u64
    }

    /// The first block with an entry at or after `key`, or the number of blocks.
    pub(super) fn find_block(&self, key: &[u8]) -> usize {
        self.blocks.partition_point(|block| block.last_key.as_bytes() < key)
    }

    pub(super) fn last_key_before_block(&self, block: usize) -> Option<Key<&[u8]>> {
        Some(self.blocks.get(block.checked_sub(1)?)?.last_key.lend())
    }

    /// The entries of a block that are within `clip`.
    pub(super) async fn read_block(&self, block: usize, clip: &Clip) -> Result<Run> {
        let BlockIndex { last_key, offset, len } = &self.blocks[block];
        let damaged = || Error::corrupt(&self.path, format_args!("the block at byte {offset}"));
        retried(|| async {
            let bytes = self.file.read_at(*offset, *len).await?;
            block::decode(&bytes, last_key.as_bytes(), clip).ok_or_else(damaged)
        })
        .await
    }
}

impl fmt::Debug for SortedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SortedFile").field("path", &self.path).finish_non_exhaustive()
    }
}

fn decode_footer(sealed: &Bytes) -> Option<(u64, u32)> {
    let mut decoder = Decoder::new(unseal(sealed)?);
    let footer = (decoder.u64()?, decoder.u32()?);
    (decoder.rest() == MAGIC[..]).then_some(footer)
}

fn decode_index(sealed: &Bytes, blocks_len: u64) -> Option<(Bloom, Vec<BlockIndex>)> {
    let mut decoder = Decoder::new(unseal(sealed)?);
    let bloom = Bloom(decoder.sized()?);
    let (mut blocks, mut offset) = (Vec::new(), 0);
    while !decoder.is_empty() {
        let (last_key, len) = (Key::from_bytes(decoder.sized()?)?, decoder.len()?);
        blocks.push(BlockIndex { last_key, offset, len });
        offset = offset.checked_add(len as u64)?;
    }
    (offset == blocks_len).then_some((bloom, blocks))
}
