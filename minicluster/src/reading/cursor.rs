//! A scan's position in one tablet, and the cutting of batches.

use bytes::Bytes;
use minicluster_storage::RowRange;

use super::View;
use super::pipeline::Pipeline;
use super::rows::Rows;
use crate::Result;
use crate::node::Node;
use crate::rpc::proto::{self, ScanRequest};
use crate::schema::Extent;

/// A batch ends with the row that takes it past this size.
const BATCH_BYTES: usize = 1 << 20;
/// It also ends after this many rows that came to nothing, so that the caller hears from the server.
const MAX_EMPTY_ROWS: u32 = 10_000;

pub(super) struct Cursor {
    pub(super) extent: Extent,
    pub(super) is_verified: bool,
    rows: Rows,
    pipeline: Pipeline,
    is_reverse: bool,
    batch_rows: u32,
    rows_left: u64,
    /// Where the scan goes on after this tablet, if it does.
    beyond: Option<Bytes>,
}

#[derive(Default)]
pub(super) struct Batch {
    pub(super) cells: Vec<proto::Cell>,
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
            rows: Rows::new(view, queries, pipeline.now()),
            pipeline,
            is_reverse,
            batch_rows,
            rows_left: limit.unwrap_or(u64::MAX),
        })
    }

    /// After an error, do not read on.
    pub(super) async fn next_batch(&mut self) -> Result<Batch> {
        let (mut batch, mut last_row) = (Batch::default(), Bytes::new());
        let (mut rows, mut empty_rows, mut bytes) = (0, 0, 0);
        while self.rows_left > 0 {
            let Some(next) = self.rows.peek().await?.map(|entry| entry.key().row()) else {
                batch.resume = self.beyond.take();
                break;
            };
            if rows == self.batch_rows || empty_rows == MAX_EMPTY_ROWS || bytes >= BATCH_BYTES {
                return Ok(Batch {
                    resume: Some(if self.is_reverse { last_row } else { next }),
                    ..batch
                });
            }
            last_row = next;
            let cells = self.pipeline.process(self.rows.next().await?)?;
            if cells.is_empty() {
                empty_rows += 1;
            } else {
                (rows, self.rows_left) = (rows + 1, self.rows_left - 1);
                bytes += cells.iter().map(|cell| cell.size()).sum::<usize>();
                batch.cells.extend(cells.into_iter().map(proto::Cell::from));
            }
        }
        Ok(Batch { is_last: true, ..batch })
    }
}
