//! A position in a sorted file.

use std::sync::Arc;

use crate::model::Run;
use crate::{Key, Result, SortedFile};

/// Reads a file a block at a time, up to the key `end` that each call is given.
#[derive(Debug)]
pub(crate) struct FileCursor {
    file: Arc<SortedFile>,
    /// The block that was read last.
    block: Option<usize>,
}

impl FileCursor {
    pub(crate) fn new(file: Arc<SortedFile>) -> Self {
        Self { file, block: None }
    }

    /// Has `run` hold the block with the first entry at or after `key`.
    pub(crate) async fn seek(
        &mut self,
        key: &[u8],
        end: Option<&[u8]>,
        run: &mut Run,
    ) -> Result<()> {
        self.load(self.file.find_block(key), end, run).await
    }

    /// Has `run` hold the next block.
    pub(crate) async fn advance(&mut self, end: Option<&[u8]>, run: &mut Run) -> Result<()> {
        self.load(self.block.map_or(0, |block| block + 1), end, run).await
    }

    /// The last key before the block that was read last.
    pub(crate) fn key_before(&self) -> Option<Key<&[u8]>> {
        self.file.last_key_before_block(self.block?)
    }

    pub(crate) fn last_key(&self) -> Option<Key<&[u8]>> {
        self.file.last_key_before_block(self.file.block_count())
    }

    /// A block that is wholly past the end is not read, and leaves `run` empty.
    async fn load(&mut self, block: usize, end: Option<&[u8]>, run: &mut Run) -> Result<()> {
        if self.block == Some(block) {
            return Ok(());
        }
        let before = self.file.last_key_before_block(block);
        let is_past_end = before.zip(end).is_some_and(|(key, end)| key.as_bytes() >= end);
        *run = match block < self.file.block_count() && !is_past_end {
            true => self.file.read_block(block, end).await?,
            false => Run::default(),
        };
        self.block = Some(block);
        Ok(())
    }
}
