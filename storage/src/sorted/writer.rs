//! Writes a sorted file, a block at a time.

use bytes::BufMut;

use super::bloom::Bloom;
use super::{MAGIC, VERSION, block};
use crate::codec::{Encode, seal};
use crate::fs::{FileSystem, FileWriter};
use crate::{EntryRef, Error, ErrorKind, Key, Result};

/// Finished blocks are handed to the filesystem in appends of about this size.
const APPEND_SIZE: usize = 256 << 10;

/// Writes a [`SortedFile`](crate::SortedFile). A file that is not finished cannot be opened.
#[derive(Debug)]
pub struct SortedFileWriter {
    file: Box<dyn FileWriter>,
    path: String,
    appended: u64,
    /// Finished blocks, then from `block_start` on the one in progress.
    buffer: Vec<u8>,
    block_start: usize,
    block_size: usize,
    /// Empty before the first entry.
    last_key: Vec<u8>,
    index: Vec<u8>,
    row_hashes: Vec<u64>,
}

impl SortedFileWriter {
    /// Creates the file at `path`.
    pub async fn create(fs: &dyn FileSystem, path: &str) -> Result<Self> {
        Ok(Self {
            file: fs.create(path).await?,
            path: path.to_owned(),
            appended: 0,
            buffer: Vec::new(),
            block_start: 0,
            block_size: 0,
            last_key: Vec::new(),
            index: Vec::new(),
            row_hashes: Vec::new(),
        })
    }

    /// Adds an entry, which must sort after the one before.
    pub async fn append(&mut self, entry: EntryRef<'_>) -> Result<()> {
        let (key, row) = (entry.key.as_bytes(), entry.key.row_prefix());
        if self.last_key().is_some_and(|last| last >= entry.key) {
            let cause = "entries must be added in key order";
            return Err(Error::new(ErrorKind::InvalidInput, &self.path, cause));
        }
        if !self.last_key.starts_with(row) {
            self.row_hashes.push(Bloom::hash(row));
        }
        let previous = if self.block_size > 0 { &self.last_key[..] } else { &[] };
        block::encode(&mut self.buffer, entry, previous);
        self.block_size += key.len() + entry.value.len();
        key.clone_into(&mut self.last_key);

        if self.block_size >= block::TARGET_SIZE {
            self.end_block();
            if self.buffer.len() >= APPEND_SIZE {
                self.append_buffer().await?;
                self.buffer.reserve(APPEND_SIZE + 2 * block::TARGET_SIZE);
            }
        }
        Ok(())
    }

    /// The key of the last entry that was added.
    pub fn last_key(&self) -> Option<Key<&[u8]>> {
        (!self.last_key.is_empty()).then_some(Key(&self.last_key))
    }

    /// Writes the index, closes the file and returns its size.
    pub async fn finish(mut self) -> Result<u64> {
        self.end_block();
        let index_start = self.buffer.len();
        self.buffer.put_sized(&Bloom::build(&self.row_hashes).0);
        self.buffer.extend_from_slice(&self.index);
        seal(&mut self.buffer, index_start);

        let footer_start = self.buffer.len();
        self.buffer.put_u64(self.appended + index_start as u64);
        self.buffer.put_u32(VERSION);
        self.buffer.put_slice(MAGIC);
        seal(&mut self.buffer, footer_start);

        self.append_buffer().await?;
        self.file.close().await?;
        Ok(self.appended)
    }

    fn end_block(&mut self) {
        if self.block_size == 0 {
            return;
        }
        seal(&mut self.buffer, self.block_start);
        self.index.put_sized(&self.last_key);
        self.index.put_varint((self.buffer.len() - self.block_start) as u64);
        (self.block_start, self.block_size) = (self.buffer.len(), 0);
    }

    async fn append_buffer(&mut self) -> Result<()> {
        let buffer = std::mem::take(&mut self.buffer);
        self.block_start = 0;
        self.appended += buffer.len() as u64;
        self.file.append(buffer.into()).await
    }
}
