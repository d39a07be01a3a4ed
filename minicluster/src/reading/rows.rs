//! A view's entries, a row at a time.

use minicluster_storage::internal::{Entry, Query, Reader};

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
        self.peek().await?;
        while let Some((entry, is_selected)) = self.ahead.take() {
            let goes_on = self.peek().await?.is_some_and(|next| entry.key().shares_row(next.key()));
            if is_selected {
                row.push(entry);
            }
            if !goes_on {
                break;
            }
        }
        Ok(())
    }
}
