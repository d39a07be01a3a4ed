//! A position in a sorted file.

use std::sync::Arc;

use crate::model::{Clip, Run};
use crate::{Key, Result, SortedFile};

/// Reads a file a block at a time. Each call is given the same [`Clip`].
#[derive(Debug)]
pub(crate) struct FileCursor {
    file: Arc<SortedFile>,
    /// The block that was read last.
    block: Option<usize>,
    /// The size of all blocks that have been read.
    pub(crate) block_bytes: u64,
}

impl FileCursor {
    pub(crate) fn new(file: Arc<SortedFile>) -> Self {
        Self { file, block: None, block_bytes: 0 }
    }

    /// Has `run` hold the block with the first entry at or after `key`.
    pub(crate) async fn seek(&mut self, key: &[u8], clip: &Clip, run: &mut Run) -> Result<()> {
        self.load(self.file.find_block(key), clip, run).await
    }

    /// Has `run` hold the next block.
    pub(crate) async fn advance(&mut self, clip: &Clip, run: &mut Run) -> Result<()> {
        self.load(self.block.map_or(0, |block| block + 1), clip, run).await
    }

    /// Has the next seek read its block, even if that was read last.
    pub(crate) fn forget_block(&mut self) {
        self.block = None;
    }

    /// The last key before the block that was read last.
    pub(crate) fn key_before(&self) -> Option<Key<&[u8]>> {
        self.file.last_key_before_block(self.block?)
    }

    pub(crate) fn last_key(&self) -> Option<Key<&[u8]>> {
        self.file.last_key_before_block(self.file.block_count())
    }

    /// A block that is wholly past the end is not read, and leaves `run` empty.
    async fn load(&mut self, block: usize, clip: &Clip, run: &mut Run) -> Result<()> {
        if self.block == Some(block) {
            return Ok(());
        }
        let before = self.file.last_key_before_block(block);
        let is_past_end = before.is_some_and(|key| clip.ends_by(key.as_bytes()));
        *run = match block < self.file.block_count() && !is_past_end {
            true => {
                self.block_bytes += self.file.block_size(block);
                self.file.read_block(block, clip).await?
            }
            false => Run::default(),
        };
        self.block = Some(block);
        Ok(())
    }
}
