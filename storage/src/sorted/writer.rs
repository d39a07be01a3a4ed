//! Writes a sorted file, a block at a time.

use bytes::{BufMut, Bytes};

use super::bloom::{Bloom, RowHash};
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
    row_hashes: Vec<RowHash>,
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
        let shared = block::shared_len(key, &self.last_key);
        if key.get(shared) <= self.last_key.get(shared) {
            let cause = "entries must be added in key order";
            return Err(Error::new(ErrorKind::InvalidInput, &self.path, cause));
        }
        if shared < row.len() {
            self.row_hashes.push(RowHash::of_prefix(row));
        }
        block::encode(&mut self.buffer, entry, if self.block_size > 0 { shared } else { 0 });
        self.block_size += key.len() + entry.value.len();
        key.clone_into(&mut self.last_key);

        if self.block_size >= block::TARGET_SIZE {
            self.end_block();
            if self.buffer.len() >= APPEND_SIZE {
                self.append_buffer().await?;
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
        let buffer = Bytes::from(std::mem::take(&mut self.buffer));
        self.block_start = 0;
        self.appended += buffer.len() as u64;
        self.file.append(buffer.clone()).await?;
        // Unless the filesystem has kept it, the buffer is used again while the processor has it cached.
        self.buffer = buffer.try_into_mut().map(Vec::from).unwrap_or_default();
        self.buffer.clear();
        Ok(())
    }
}
