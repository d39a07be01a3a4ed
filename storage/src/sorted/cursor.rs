//! A position in a sorted file.

use std::sync::Arc;

use super::block::Block;
use crate::{Entry, Key, Result, SortedFile};

/// Reads a file in key order, holding one block in memory.
#[derive(Debug)]
pub(crate) struct FileCursor {
    file: Arc<SortedFile>,
    /// The block that `entries` holds, if any.
    block: Option<usize>,
    entries: Block,
    position: usize,
}

impl FileCursor {
    pub(crate) fn new(file: Arc<SortedFile>) -> Self {
        Self { file, block: None, entries: Block::default(), position: 0 }
    }

    /// Moves to the first entry at or after `key`.
    pub(crate) async fn seek(&mut self, key: &[u8]) -> Result<()> {
        self.load(self.file.find_block(key)).await?;
        self.position = self.entries.find(key);
        Ok(())
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Entry>> {
        if self.position == self.entries.len() {
            self.load(self.block.map_or(0, |block| block + 1)).await?;
            self.position = 0;
        }
        let entry = self.entries.entry(self.position);
        self.position += usize::from(entry.is_some());
        Ok(entry)
    }

    /// The last key before `end`, or the last of all. The position is undefined afterwards.
    pub(crate) async fn last_before(&mut self, end: Option<&[u8]>) -> Result<Option<Key>> {
        let Some(end) = end else {
            return Ok(self.file.last_key_before_block(self.file.block_count()).cloned());
        };
        self.seek(end).await?;
        let before_block = || self.file.last_key_before_block(self.file.find_block(end)).cloned();
        Ok(self.entries.key_before(self.position).or_else(before_block))
    }

    /// Past the last block, leaves the cursor empty.
    async fn load(&mut self, block: usize) -> Result<()> {
        if self.block != Some(block) {
            let exists = block < self.file.block_count();
            self.entries =
                if exists { self.file.read_block(block).await? } else { Block::default() };
            self.block = Some(block);
        }
        Ok(())
    }
}
