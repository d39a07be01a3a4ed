//! Flushes and compactions of a table that [shows deletes](crate::schema::Conventions::shows_deletes).
//!
//! A front end runs such a table's iterators, over the [stream](super::keys) of what is being rewritten. Without
//! one the stream is written as it is, which keeps every version.

use async_trait::async_trait;
use bytes::Bytes;
use minicluster_storage::RowRange;
use minicluster_storage::internal::Entry;

use super::{KeyQuery, KeyWriter, Keys, View};
use crate::error::{Error, Result, error};
use crate::schema::{Cell, IteratorScope};

/// A front end's iterators.
#[async_trait]
pub(crate) trait Rewriter: Send + Sync {
    /// Starts on the cells to write. If it or its source fails with `IteratorFailed`, a flush starts over without it.
    async fn rewrite(&self, job: RewriteJob) -> Result<Box<dyn CellSource>>;
}

pub(crate) struct RewriteJob {
    /// The memtable or the files that are being replaced.
    pub(crate) view: View,
    pub(crate) scope: IteratorScope,
    /// Whether those are all the tablet's files, so that deletes have nothing left to hide.
    pub(crate) is_full: bool,
    /// What the client has passed on, if one has asked for this compaction.
    pub(crate) instructions: Option<Bytes>,
}

impl RewriteJob {
    /// What iterators get to read.
    pub(crate) fn query(&self) -> KeyQuery {
        KeyQuery { has_deletes: !self.is_full, ..KeyQuery::all() }
    }
}

/// Cells and deletes, in order.
#[async_trait]
pub(crate) trait CellSource: Send {
    async fn next(&mut self) -> Result<Option<Cell>>;
}

#[async_trait]
impl CellSource for Keys {
    async fn next(&mut self) -> Result<Option<Cell>> {
        Keys::next(self).await
    }
}

/// What a rewriter has made of a job, a column at a time.
pub(super) struct Rewritten {
    /// Absent once it has ended.
    source: Option<Box<dyn CellSource>>,
    writer: KeyWriter,
    tablet: RowRange,
}

impl Rewritten {
    /// The entries get write sequences up to `sequence`.
    pub(super) async fn start(
        rewriter: Option<&dyn Rewriter>,
        job: RewriteJob,
        sequence: u64,
    ) -> Result<Self> {
        let writer = KeyWriter::new(job.view.rules.settings.conventions, sequence);
        let tablet = job.view.extent.rows.clone();
        let source = match rewriter {
            Some(rewriter) => rewriter.rewrite(job).await?,
            None => Box::new(job.view.clone().keys(job.query())),
        };
        Ok(Self { source: Some(source), writer, tablet })
    }

    /// Some more entries, which may be none, or `None` after the last.
    pub(super) async fn next(&mut self) -> Result<Option<Vec<Entry>>> {
        let Some(source) = &mut self.source else { return Ok(None) };
        let blame = |error: Error| {
            error!(IteratorFailed, "the iterators' output cannot be stored: {error}")
        };
        Ok(Some(match source.next().await? {
            Some(cell) if self.tablet.contains(&cell.row) => {
                self.writer.push(cell).map_err(blame)?
            }
            // No read of this tablet would come to it.
            Some(_) => Vec::new(),
            None => {
                self.source = None;
                self.writer.finish()
            }
        }))
    }
}
