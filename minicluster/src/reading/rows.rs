//! A view's entries, a row at a time.

use bytes::Bytes;
use minicluster_storage::internal::{Entry, Key, Query, Reader};

use super::View;
use crate::Result;
use crate::node::Pacer;

pub(super) struct Rows {
    view: View,
    now: u64,
    queries: std::vec::IntoIter<Query>,
    reader: Option<Reader>,
    /// The next stored entry, once it has been read, and whether it is selected.
    ahead: Option<(Entry, bool)>,
    /// A key of the row that was taken last.
    last: Option<Key>,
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
            ahead: None,
            last: None,
            pacer: Pacer::default(),
        }
    }

    /// An entry of the next row that has any stored. It may turn out that none is selected.
    pub(super) async fn peek(&mut self) -> Result<Option<&Entry>> {
        while self.ahead.is_none() {
            self.pacer.step().await;
            if let Some(reader) = &mut self.reader {
                self.ahead = reader.step().await?;
            }
            if self.ahead.is_none() {
                let Some(query) = self.queries.next() else { break };
                self.reader =
                    Some(self.view.snapshot.read(query, self.view.rules.policy.clone(), self.now));
            }
        }
        Ok(self.ahead.as_ref().map(|(entry, _)| entry))
    }

    pub(super) async fn next_entry(&mut self) -> Result<Option<Entry>> {
        while self.peek().await?.is_some() {
            if let Some((entry, true)) = self.ahead.take() {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    /// The selected entries of the next row.
    pub(super) async fn next(&mut self) -> Result<Vec<Entry>> {
        let mut row = Vec::new();
        self.next_into(&mut row).await.map(|()| row)
    }

    /// Adds them to `row`.
    pub(super) async fn next_into(&mut self, row: &mut Vec<Entry>) -> Result<()> {
        let Some(first) = self.peek().await?.map(|entry| entry.key().clone()) else {
            return Ok(());
        };
        while let Some((entry, is_selected)) = self.ahead.take() {
            row.extend(is_selected.then_some(entry));
            if !self.peek().await?.is_some_and(|next| first.shares_row(next.key())) {
                break;
            }
        }
        self.last = Some(first);
        Ok(())
    }

    pub(super) fn last_row(&self) -> Option<Bytes> {
        self.last.as_ref().map(Key::row)
    }
}
