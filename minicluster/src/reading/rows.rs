//! A view's entries, a row at a time.

use std::ops::ControlFlow;

use bytes::Bytes;
use minicluster_storage::internal::{CurrentRow, Entry, EntryRef, Query, Reader, Skip};

use super::{Footprint, View};
use crate::error::Result;
use crate::node::Pacer;

pub(super) struct Rows {
    view: View,
    now: u64,
    queries: std::vec::IntoIter<Query>,
    reader: Option<Reader>,
    /// Whether the reader is at an entry that has yet to be handed out.
    is_ahead: bool,
    row: CurrentRow,
    /// Whether a visit has broken off within that row.
    is_within_row: bool,
    pacer: Pacer,
}

impl Rows {
    /// Reads `queries` one after the other, as of the time `now`.
    pub(super) fn new(view: View, queries: Vec<Query>, now: u64) -> Self {
        Self {
            view,
            now,
            queries: queries.into_iter(),
            reader: None,
            is_ahead: false,
            row: CurrentRow::default(),
            is_within_row: false,
            pacer: Pacer::default(),
        }
    }

    /// The size of the files' blocks that have been read for the current query.
    pub(super) fn block_bytes(&self) -> u64 {
        self.reader.as_ref().map_or(0, Reader::block_bytes)
    }

    /// Moves to the next stored entry unless it is at one, and returns whether there is any.
    pub(super) async fn has_more(&mut self) -> Result<bool> {
        while !self.is_ahead {
            self.pacer.step().await;
            if let Some(reader) = &mut self.reader {
                self.is_ahead = reader.step().await?;
            }
            if !self.is_ahead {
                let Some(query) = self.queries.next() else { break };
                self.reader =
                    Some(self.view.snapshot.read(query, self.view.rules.policy.clone(), self.now));
            }
        }
        Ok(self.is_ahead)
    }

    /// Whether [`has_more`](Self::has_more) holds and has nothing to wait for. Loops ask this first.
    #[inline]
    pub(super) fn has_more_at_once(&mut self) -> bool {
        self.is_ahead || self.step_at_once()
    }

    fn step_at_once(&mut self) -> bool {
        self.is_ahead =
            self.pacer.step_at_once() && self.reader.as_mut().is_some_and(Reader::step_at_once);
        self.is_ahead
    }

    /// The key of the next row that has anything stored. It may turn out that none of that is selected.
    pub(super) async fn peek(&mut self) -> Result<Option<Bytes>> {
        self.has_more().await?;
        Ok(self.reader.as_ref().and_then(Reader::entry).map(|entry| entry.key().row()))
    }

    /// The next entry that is selected, in whatever row.
    pub(super) async fn next_entry(&mut self) -> Result<Option<EntryRef<'_>>> {
        while self.has_more_at_once() || self.has_more().await? {
            self.is_ahead = false;
            if self.reader.as_ref().is_some_and(Reader::is_selected) {
                break;
            }
        }
        Ok(self.reader.as_ref().and_then(Reader::selected))
    }

    /// Shows `visit` the entries of the next row that the reader comes to, and whether each is selected.
    /// Returns whether there was a row. If `visit` breaks, the next call goes on within the same row.
    pub(super) async fn visit(
        &mut self,
        mut visit: impl FnMut(&CurrentRow, EntryRef<'_>, bool) -> ControlFlow<()>,
    ) -> Result<bool> {
        while (self.has_more_at_once() || self.has_more().await?)
            && let Some(reader) = &self.reader
            && let Some(entry) = reader.entry()
        {
            if !self.is_within_row {
                self.row.enter(entry.key());
            } else if !self.row.has(entry.key()) {
                break;
            }
            (self.is_within_row, self.is_ahead) = (true, false);
            if visit(&self.row, entry, reader.is_selected()).is_break() {
                return Ok(true);
            }
        }
        Ok(std::mem::take(&mut self.is_within_row))
    }

    /// Passes over some of what follows the entry at which a visit has broken off.
    pub(super) fn skip(&mut self, skip: &Skip) {
        self.reader.iter_mut().for_each(|reader| reader.skip(skip));
    }

    /// Copies of the selected entries of the next row, or `None` after the last row.
    pub(super) async fn next<T>(
        &mut self,
        copy: impl Fn(EntryRef<'_>) -> T,
    ) -> Result<Option<Vec<T>>> {
        let mut row = Vec::new();
        let take = |_: &CurrentRow, entry: EntryRef<'_>, is_selected: bool| {
            row.extend(is_selected.then(|| copy(entry)));
            ControlFlow::Continue(())
        };
        Ok(self.visit(take).await?.then_some(row))
    }

    /// The same, as entries.
    pub(super) async fn next_entries(&mut self) -> Result<Option<Vec<Entry>>> {
        self.next(|entry| entry.copied()).await
    }

    pub(super) fn shrink(&mut self) -> Footprint {
        let reader = self.reader.as_mut().map_or(0, Reader::shrink);
        Footprint {
            bytes: reader + self.queries.len() * size_of::<Query>(),
            memtables: self.view.snapshot.memtables().cloned().collect(),
        }
    }
}
