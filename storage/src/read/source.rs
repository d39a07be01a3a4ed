//! A memtable or a file, clipped to a range of rows.

use std::sync::Arc;

use crate::memtable::MemtableCursor;
use crate::model::key::row_prefix;
use crate::sorted::FileCursor;
use crate::{Entry, Key, Result, RowRange, SortedFile};

#[derive(Debug)]
pub(super) struct Source {
    cursor: Cursor,
    start: Vec<u8>,
    end: Option<Vec<u8>>,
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
        Self { cursor, start: row_prefix(rows.start()), end: rows.end().map(|end| row_prefix(end)) }
    }

    /// Moves to the first entry at or after `key`, and takes it.
    pub(super) async fn seek(&mut self, key: &[u8]) -> Result<Option<Entry>> {
        let key = key.max(&self.start);
        match &mut self.cursor {
            Cursor::Memtable(cursor) => cursor.seek(key),
            Cursor::File(cursor) => cursor.seek(key).await?,
        }
        self.next().await
    }

    pub(super) async fn next(&mut self) -> Result<Option<Entry>> {
        let entry = match &mut self.cursor {
            Cursor::Memtable(cursor) => cursor.next(),
            Cursor::File(cursor) => cursor.next().await?,
        };
        Ok(entry.filter(|entry| self.end.as_deref().is_none_or(|end| entry.key.as_bytes() < end)))
    }

    /// The last key before `end`, or the last of all. Seek before reading on.
    pub(super) async fn last_before(&mut self, end: Option<&[u8]>) -> Result<Option<Key>> {
        let end = end.into_iter().chain(self.end.as_deref()).min();
        let last = match &mut self.cursor {
            Cursor::Memtable(cursor) => cursor.last_before(end),
            Cursor::File(cursor) => cursor.last_before(end).await?,
        };
        Ok(last.filter(|key| *key.as_bytes() >= *self.start))
    }
}
