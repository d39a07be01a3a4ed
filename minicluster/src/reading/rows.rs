//! A view's entries, a row at a time.

use minicluster_storage::{Entry, Query, Reader};

use super::View;
use crate::Result;
use crate::node::Pacer;

pub(super) struct Rows {
    view: View,
    now: u64,
    queries: std::vec::IntoIter<Query>,
    reader: Option<Reader>,
    /// The first entry of the next row, once it has been read.
    ahead: Option<Entry>,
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

    pub(super) async fn peek(&mut self) -> Result<Option<&Entry>> {
        while self.ahead.is_none() {
            self.pacer.step().await;
            if let Some(reader) = &mut self.reader {
                self.ahead = reader.next().await?;
            }
            if self.ahead.is_none() {
                let Some(query) = self.queries.next() else { break };
                self.reader =
                    Some(self.view.snapshot.read(query, self.view.rules.policy.clone(), self.now));
            }
        }
        Ok(self.ahead.as_ref())
    }

    pub(super) async fn next_entry(&mut self) -> Result<Option<Entry>> {
        self.peek().await?;
        Ok(self.ahead.take())
    }

    /// The next row's entries. Empty at the end.
    pub(super) async fn next(&mut self) -> Result<Vec<Entry>> {
        let mut row = Vec::<Entry>::new();
        while let Some(next) = self.peek().await?
            && row.first().is_none_or(|first| first.key().shares_row(next.key()))
        {
            row.extend(self.ahead.take());
        }
        Ok(row)
    }
}
