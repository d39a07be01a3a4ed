//! Cutting rows into batches, for the scanners of every protocol.
//!
//! A batch consists of *results*. A result is a whole row, or a part of one if the reader allows that.

use std::ops::ControlFlow;

use bytes::Bytes;
use tokio::time::Instant;

use super::Footprint;
use crate::schema::{Cell, CellRef};

/// A batch ends after this many rows that came to nothing, so that the caller hears from the server.
const MAX_EMPTY_ROWS: u64 = 10_000;
/// Without iterators or filters, a row takes little longer than a look at the clock.
const PLAIN_ROWS_PER_LOOK: u64 = 16;

/// Rows, in the order of a scan.
pub(crate) trait RowSource: Send {
    type Error;

    /// Whether no iterator or filter runs on the rows.
    fn is_plain(&self) -> bool;

    /// The key of the next row. It may turn out that none of its cells is selected. Do not call this within a row.
    fn peek(&mut self) -> impl Future<Output = Result<Option<Bytes>, Self::Error>> + Send;

    /// Lends `visit` the selected cells of the next row, and returns whether there was a row. If `visit`
    /// breaks, the source stays *within* the row, and the next call goes on with its next cell.
    fn visit(
        &mut self,
        visit: impl FnMut(CellRef<'_>) -> ControlFlow<()> + Send,
    ) -> impl Future<Output = Result<bool, Self::Error>> + Send;

    /// Lets go of what it can read again, and says what it still holds.
    fn shrink(&mut self) -> Footprint;
}

/// A reply that is being filled with results.
pub(crate) trait Sink<E>: Send {
    /// How many bytes it holds.
    fn size(&self) -> usize;

    fn push(&mut self, cell: CellRef<'_>) -> Result<(), E>;

    /// Makes a result of the cells since the last one. It `is_partial` if more of its row follows.
    fn end_result(&mut self, is_partial: bool);
}

/// Where a batch ends.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) results: u64,
    /// How many rows the whole scan may still return.
    pub(crate) rows: u64,
    /// The batch ends with the row that reaches this size, or with that cell if it `may_cut_rows`.
    pub(crate) bytes: usize,
    pub(crate) may_cut_rows: bool,
    pub(crate) cells_per_result: usize,
    /// When to send what there is. Without one, the batch ends only when it is full.
    pub(crate) soft_deadline: Option<Instant>,
}

/// What went into a batch.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) results: u64,
    /// The rows that it has completed.
    pub(crate) rows: u64,
    /// Whether it was sent before it was full, so that the caller hears from the server.
    pub(crate) is_early: bool,
}

/// A scan's position among its rows. After an error, do not read on.
pub(crate) struct Cursor<R> {
    pub(crate) source: R,
    /// If a row has been cut, its first cell after the cut.
    rest: Option<Cell>,
}

impl<R: RowSource<Error: Send>> Cursor<R> {
    pub(crate) fn new(source: R) -> Self {
        Self { source, rest: None }
    }

    pub(crate) fn is_within_row(&self) -> bool {
        self.rest.is_some()
    }

    /// See [`RowSource::shrink`].
    pub(crate) fn shrink(&mut self) -> Footprint {
        self.source.shrink().plus(self.rest.as_ref().map_or(0, Cell::memory))
    }

    /// Moves the next results into `sink`, until it meets one of the `limits` or the rows end.
    pub(crate) async fn fill<S: Sink<R::Error>>(
        &mut self,
        sink: &mut S,
        limits: Limits,
    ) -> Result<Batch, R::Error> {
        let Self { source, rest } = self;
        let cut_at = if limits.may_cut_rows { limits.bytes } else { usize::MAX };
        let has_room = |sink: &S, cells| cells < limits.cells_per_result && sink.size() < cut_at;
        let rows_per_look = if source.is_plain() { PLAIN_ROWS_PER_LOOK } else { 1 };
        let (mut batch, mut visits, mut empty_rows) = (Batch::default(), 0, 0);
        while batch.results < limits.results
            && batch.rows < limits.rows
            && sink.size() < limits.bytes
            && !batch.is_early
        {
            let (mut cells, mut pushed) = (0, Ok(()));
            if let Some(cell) = rest.take() {
                sink.push(cell.lend())?;
                cells += 1;
            }
            let take = |cell: CellRef<'_>| {
                if !has_room(sink, cells) {
                    *rest = Some(cell.to_cell());
                    return ControlFlow::Break(());
                }
                (pushed, cells) = (sink.push(cell), cells + 1);
                if pushed.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            };
            if !source.visit(take).await? {
                break;
            }
            pushed?;
            visits += 1;
            if cells == 0 {
                empty_rows += 1;
            } else {
                sink.end_result(rest.is_some());
                batch.results += 1;
                batch.rows += u64::from(rest.is_none());
            }
            batch.is_early = limits.soft_deadline.is_some_and(|deadline| {
                empty_rows == MAX_EMPTY_ROWS
                    || visits % rows_per_look == 0 && Instant::now() > deadline
            });
        }
        Ok(batch)
    }
}
