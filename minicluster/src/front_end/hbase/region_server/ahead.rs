//! Rows that a scanner has read while its client was busy with the last batch.
//!
//! A scanner reads a view that never changes, so a row is the same whenever it is read.

use bytes::Bytes;

use super::query::Query;
use super::rows::{Progress, Rows};
use crate::front_end::hbase::exception::{Answer, Exception};
use crate::front_end::hbase::wire::{Call, RowQueue};
use crate::reading::{Limits, RowSource};
use crate::schema::CellRef;

/// How far a scanner reads ahead at most, if its rows are smaller.
const MAX_BYTES: usize = 2 << 20;
/// The most that a call waits for, if it comes early.
const ROWS_AT_A_TIME: usize = 16;

/// [`Rows`] that can be read before they are asked for.
pub(super) struct ReadAhead {
    source: Rows,
    queue: RowQueue,
    /// What comes after the queue's rows, if reading ahead has failed.
    failure: Option<Exception>,
}

impl ReadAhead {
    pub(super) fn new(source: Rows) -> Self {
        Self { source, queue: RowQueue::default(), failure: None }
    }

    pub(super) fn query(&self) -> &Query {
        &self.source.query
    }

    pub(super) fn progress(&self) -> Progress {
        self.source.progress()
    }

    /// Sends the rows that have been read ahead, as far as [`RowQueue::send_whole`] can.
    pub(super) fn send_ready(&mut self, call: &mut Call, limits: Limits, counts: &mut Vec<u32>) {
        self.queue.send_whole(call, limits, counts);
    }

    /// Reads a few rows, towards having `rows` at hand. Returns whether to go on. A filter is never run
    /// ahead, since it can end the scan.
    pub(super) async fn prepare(&mut self, rows: usize) -> bool {
        let Self { source, queue, failure } = self;
        for _ in 0..ROWS_AT_A_TIME {
            let is_full = queue.len() >= rows || queue.size() >= MAX_BYTES;
            if is_full || failure.is_some() || !source.is_plain() {
                return false;
            }
            *failure = match source.visit(|cell| queue.push_cell(cell)).await {
                Ok(true) => queue.end_row().err(),
                Ok(false) => return false,
                Err(exception) => Some(exception),
            };
        }
        true
    }

    fn source(&mut self) -> Answer<&mut Rows> {
        self.failure.clone().map_or(Ok(&mut self.source), Err)
    }
}

impl RowSource for ReadAhead {
    type Error = Exception;

    fn is_plain(&self) -> bool {
        self.source.is_plain()
    }

    async fn peek(&mut self) -> Answer<Option<Bytes>> {
        match self.queue.peek() {
            None => self.source()?.peek().await,
            row => Ok(row),
        }
    }

    async fn visit(&mut self, mut visit: impl FnMut(CellRef<'_>) + Send) -> Answer<bool> {
        Ok(self.queue.pop(&mut visit)? || self.source()?.visit(visit).await?)
    }
}
