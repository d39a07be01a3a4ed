//! A position in a memtable or a file, which is clipped to a range of rows.

use std::sync::Arc;

use crate::memtable::MemtableCursor;
use crate::model::{Clip, Run};
use crate::sorted::FileCursor;
use crate::{EntryRef, Key, Result, RowRange, SortedFile};

/// Has no entry until it is told to seek.
#[derive(Debug)]
pub(super) struct Source {
    cursor: Cursor,
    clip: Clip,
    run: Run,
    position: usize,
    head: u128,
    /// Whether the run is no longer the one that the cursor gave. See [`shrink`](Self::shrink).
    is_shrunk: bool,
}

#[derive(Debug)]
enum Cursor {
    Memtable(MemtableCursor),
    File(FileCursor),
}

impl Source {
    pub(super) fn memtable(cursor: MemtableCursor, rows: &RowRange) -> Self {
        Self::new(Cursor::Memtable(cursor), rows)
    }

    pub(super) fn file(file: Arc<SortedFile>, rows: &RowRange) -> Self {
        Self::new(Cursor::File(FileCursor::new(file)), rows)
    }

    fn new(cursor: Cursor, rows: &RowRange) -> Self {
        let (clip, run) = (Clip::to(rows), Run::default());
        Self { cursor, clip, run, position: 0, head: u128::MAX, is_shrunk: false }
    }

    /// The first bytes of the key, or the greatest number if there is none. Where two of these differ, the
    /// keys need no comparing.
    #[inline]
    pub(super) fn head(&self) -> u128 {
        self.head
    }

    #[inline]
    fn move_to(&mut self, position: usize) {
        self.position = position;
        self.head = self.key().map_or(u128::MAX, |key| key.head());
    }

    #[inline]
    pub(super) fn key(&self) -> Option<Key<&[u8]>> {
        self.run.key(self.position)
    }

    #[inline]
    pub(super) fn entry(&self) -> Option<EntryRef<'_>> {
        self.run.entry(self.position)
    }

    pub(super) fn block_bytes(&self) -> u64 {
        match &self.cursor {
            Cursor::Memtable(_) => 0,
            Cursor::File(cursor) => cursor.block_bytes,
        }
    }

    /// Moves to the first entry at or after `key`.
    pub(super) async fn seek(&mut self, key: &[u8]) -> Result<()> {
        let (key, end) = (key.max(&self.clip.start), self.clip.end.as_deref());
        match &mut self.cursor {
            Cursor::Memtable(cursor) => cursor.seek(key, end, &mut self.run),
            Cursor::File(cursor) => cursor.seek(key, &self.clip, &mut self.run).await?,
        }
        self.is_shrunk = false;
        self.move_to(self.run.find(key));
        Ok(())
    }

    /// Moves forwards to the first entry at or after `key`, if that is at hand.
    pub(super) fn skip_in_run(&mut self, key: &[u8]) -> bool {
        let is_at_hand = self.run.last_key().is_some_and(|last| last.as_bytes() >= key);
        if is_at_hand {
            self.move_to(self.run.find(key));
        }
        is_at_hand
    }

    /// Lets go of all entries but the current one, and returns the size of that.
    pub(super) fn shrink(&mut self) -> usize {
        if let Cursor::File(cursor) = &mut self.cursor {
            cursor.forget_block();
        }
        (self.run, self.position, self.is_shrunk) = (self.run.only(self.position), 0, true);
        size_of::<Self>() + self.run.keys.len() + self.run.values.len()
    }

    /// Moves to the next entry, if that is at hand.
    #[inline]
    pub(super) fn advance_in_run(&mut self) -> bool {
        let is_at_hand = self.position + 1 < self.run.len();
        if is_at_hand {
            self.move_to(self.position + 1);
        }
        is_at_hand
    }

    /// Moves to the first entry of the next run.
    pub(super) async fn advance_to_next_run(&mut self) -> Result<()> {
        if let Some(key) = self.key().filter(|_| self.is_shrunk) {
            return self.seek(&[key.as_bytes(), &[0]].concat()).await;
        }
        let end = self.clip.end.as_deref();
        match &mut self.cursor {
            Cursor::Memtable(cursor) => cursor.advance(end, &mut self.run),
            Cursor::File(cursor) => cursor.advance(&self.clip, &mut self.run).await?,
        }
        self.move_to(0);
        Ok(())
    }

    /// The prefix of the last row before the key `limit`, or the last of all. Seek before reading on.
    pub(super) async fn last_row_before(
        &mut self,
        limit: Option<&[u8]>,
    ) -> Result<Option<Vec<u8>>> {
        let end = self.clip.end.as_deref();
        let row = |key: Key<&[u8]>| key.row_prefix().to_vec();
        let last = match (&mut self.cursor, limit.into_iter().chain(end).min()) {
            (Cursor::Memtable(cursor), limit) => cursor.last_row_before(limit),
            (Cursor::File(cursor), None) => cursor.last_key().map(row),
            (Cursor::File(cursor), Some(limit)) => {
                cursor.seek(limit, &self.clip, &mut self.run).await?;
                let in_run = self.run.find(limit).checked_sub(1).and_then(|at| self.run.key(at));
                in_run.or_else(|| cursor.key_before()).map(row)
            }
        };
        Ok(last.filter(|row| *row >= self.clip.start))
    }
}
