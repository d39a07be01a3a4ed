//! A scan's position in one tablet, and the cutting of batches.

use bytes::Bytes;
use minicluster_storage::RowRange;
use tokio::time::Instant;

use super::pipeline::Pipeline;
use super::rows::Rows;
use super::{RowReader, View};
use crate::error::Result;
use crate::node::Node;
use crate::rpc::encode_cell;
use crate::rpc::proto::ScanRequest;
use crate::schema::Extent;

/// A batch ends with the row that takes it past this size.
const BATCH_BYTES: usize = 1 << 20;
/// It also ends after this many rows that came to nothing, so that the caller hears from the server.
const MAX_EMPTY_ROWS: u32 = 10_000;
/// Without iterators, a row takes little longer than a look at the clock.
const PLAIN_ROWS_PER_LOOK: u32 = 16;

pub(super) struct Cursor {
    pub(super) extent: Extent,
    pub(super) is_verified: bool,
    reader: RowReader,
    is_reverse: bool,
    batch_rows: u32,
    rows_left: u64,
    /// The size of the last batch, which the next is likely to have too.
    last_size: usize,
    /// Where the scan goes on after this tablet, if it does.
    beyond: Option<Bytes>,
}

#[derive(Default)]
pub(super) struct Batch {
    pub(super) cells: Vec<u8>,
    pub(super) rows: u32,
    pub(super) resume: Option<Bytes>,
    pub(super) is_last: bool,
}

impl Cursor {
    /// `ranges` are those of the request, in order and apart.
    pub(super) fn new(
        node: &Node,
        view: View,
        ranges: &[RowRange],
        request: ScanRequest,
    ) -> Result<Self> {
        let ScanRequest { reverse: is_reverse, selection, batch_rows, limit, verified, .. } =
            request;
        let pipeline = Pipeline::new(node, view.rules.clone(), selection.unwrap_or_default())?;
        let extent = view.extent.clone();

        let parts = ranges.iter().map(|rows| rows.intersect(&extent.rows));
        let queries = parts.filter(|rows| !rows.is_empty()).map(|rows| pipeline.query(rows));
        let (queries, edge) = match is_reverse {
            true => {
                (queries.rev().map(|query| query.reverse()).collect(), Some(extent.rows.start()))
            }
            false => (queries.collect(), extent.rows.end()),
        };
        let goes_on = ranges.iter().any(|rows| !extent.rows.covers(rows));
        Ok(Self {
            beyond: edge.filter(|_| goes_on).cloned(),
            extent,
            is_verified: verified,
            reader: RowReader { rows: Rows::new(view, queries, pipeline.now()), pipeline },
            is_reverse,
            batch_rows,
            rows_left: limit.unwrap_or(u64::MAX),
            last_size: 0,
        })
    }

    /// Stops early if it is still reading at `patience`. After an error, do not read on.
    pub(super) async fn next_batch(&mut self, patience: Instant) -> Result<Batch> {
        let (mut batch, mut empty_rows, mut last_row) = (Batch::default(), 0, None);
        batch.cells.reserve(self.last_size + self.last_size / 16);
        let is_plain = self.reader.pipeline.is_plain();
        while self.rows_left > 0 {
            if !(self.reader.rows.has_more_at_once() || self.reader.rows.has_more().await?) {
                batch.resume = self.beyond.take();
                break;
            }
            let seen = batch.rows + empty_rows;
            let is_late = seen > 0
                && (!is_plain || seen % PLAIN_ROWS_PER_LOOK == 0)
                && Instant::now() > patience;
            if is_late
                || batch.rows == self.batch_rows
                || empty_rows == MAX_EMPTY_ROWS
                || batch.cells.len() >= BATCH_BYTES
            {
                self.last_size = batch.cells.len().min(BATCH_BYTES);
                return Ok(Batch { resume: last_row.or(self.reader.peek().await?), ..batch });
            }
            if self.is_reverse {
                last_row = self.reader.peek().await?;
            }
            let before = batch.cells.len();
            self.reader.visit(|cell| encode_cell(&mut batch.cells, cell)).await?;
            if batch.cells.len() == before {
                empty_rows += 1;
            } else {
                (batch.rows, self.rows_left) = (batch.rows + 1, self.rows_left - 1);
            }
        }
        Ok(Batch { is_last: true, ..batch })
    }
}
