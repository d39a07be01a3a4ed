//! Gathering puts and deletes into batches.

use crate::batch::Action;
use crate::error::{Error, Result};
use crate::mutation::{Delete, Put};
use crate::table::Table;

const DEFAULT_CAPACITY: usize = 2 << 20;

/// Gathers puts and deletes, and sends them as a [batch](Table::batch) whenever it is full.
///
/// End with [`close`](Self::close): dropping the writer drops what it holds. If a batch fails, the writer keeps the
/// mutations that are [worth retrying](Error::is_retryable) for the next one. Those that a server has refused for good
/// are dropped, and the error says how many they were.
#[derive(Debug)]
#[must_use = "mutations that are not flushed are lost"]
pub struct BufferedWriter {
    table: Table,
    buffer: Vec<Action>,
    buffered: usize,
    capacity: usize,
    /// Whether an earlier flush, which failed or was cancelled, may have applied some of the buffer.
    is_in_doubt: bool,
}

impl Table {
    /// A writer for many puts and deletes.
    pub fn buffered_writer(&self) -> BufferedWriter {
        BufferedWriter {
            table: self.clone(),
            buffer: Vec::new(),
            buffered: 0,
            capacity: DEFAULT_CAPACITY,
            is_in_doubt: false,
        }
    }
}

impl BufferedWriter {
    /// Sends the buffer before it outgrows this many bytes. The default is 2 MiB.
    pub fn capacity(mut self, bytes: usize) -> Self {
        self.capacity = bytes;
        self
    }

    /// Adds a put, after sending the others if it does not fit. On an error it was not added.
    pub async fn put(&mut self, put: Put) -> Result<()> {
        self.add(put.into()).await
    }

    /// Adds a delete, after sending the others if it does not fit. On an error it was not added.
    pub async fn delete(&mut self, delete: Delete) -> Result<()> {
        self.add(delete.into()).await
    }

    /// Sends the buffer, and waits until all of it is acknowledged.
    pub async fn flush(&mut self) -> Result<()> {
        let was_in_doubt = std::mem::replace(&mut self.is_in_doubt, true);
        let outcomes = self.table.run_batch(&self.buffer).await;
        let errors = || outcomes.iter().filter_map(|outcome| outcome.as_ref().err());
        let mut outcome = outcomes.iter();
        self.buffer.retain(|_| matches!(outcome.next(), Some(Err(error)) if error.is_retryable()));
        self.buffered = self.buffer.iter().map(Action::size).sum();
        let is_in_doubt = was_in_doubt || errors().any(Error::may_have_applied);
        self.is_in_doubt = is_in_doubt && !self.buffer.is_empty();

        let Some(worst) = errors().min_by_key(|error| error.is_retryable()) else { return Ok(()) };
        let (kept, all) = (self.buffer.len(), outcomes.len());
        let refused = errors().count() - kept;
        let counts = format!(
            "of {all} mutations, {refused} were refused and {kept} are still in the buffer"
        );
        Err(worst.clone().in_doubt_if(is_in_doubt).introduced(counts))
    }

    /// [Flushes](Self::flush) the writer, and ends it.
    pub async fn close(mut self) -> Result<()> {
        let flushed = self.flush().await;
        self.buffer.clear();
        flushed
    }

    async fn add(&mut self, action: Action) -> Result<()> {
        action.check()?;
        if self.buffered + action.size() > self.capacity {
            self.flush().await?;
        }
        self.buffered += action.size();
        self.buffer.push(action);
        Ok(())
    }
}

impl Drop for BufferedWriter {
    fn drop(&mut self) {
        if !self.buffer.is_empty() {
            let (table, count) = (self.table.name(), self.buffer.len());
            tracing::warn!(table, count, "a buffered writer was dropped with mutations unflushed");
        }
    }
}
