//! A scan's position in one tablet, and the cutting of batches.

use bytes::{Bytes, BytesMut};
use minicluster_storage::RowRange;
use tokio::time::Instant;

use super::pipeline::Pipeline;
use super::rows::Rows;
use super::{RowReader, View};
use crate::Result;
use crate::node::Node;
use crate::rpc::proto::{self, ScanRequest};
use crate::schema::{Cell, Extent};

/// A batch ends with the row that takes it past this size.
const BATCH_BYTES: usize = 1 << 20;
/// It also ends after this many rows that came to nothing, so that the caller hears from the server.
const MAX_EMPTY_ROWS: u32 = 10_000;

pub(super) struct Cursor {
    pub(super) extent: Extent,
    pub(super) is_verified: bool,
    reader: RowReader,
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
            reader: RowReader { rows: Rows::new(view, queries, pipeline.now()), pipeline },
            is_reverse,
            batch_rows,
            rows_left: limit.unwrap_or(u64::MAX),
        })
    }

    /// Stops early if it is still reading at `patience`. After an error, do not read on.
    pub(super) async fn next_batch(&mut self, patience: Instant) -> Result<Batch> {
        let (mut batch, mut last_row) = (Batch::default(), Bytes::new());
        let (mut rows, mut empty_rows, mut bytes) = (0, 0, 0);
        let mut buffer = BytesMut::new();
        while self.rows_left > 0 {
            let Some(next) = self.reader.peek().await? else {
                batch.resume = self.beyond.take();
                break;
            };
            let is_full =
                rows == self.batch_rows || empty_rows == MAX_EMPTY_ROWS || bytes >= BATCH_BYTES;
            if is_full || rows + empty_rows > 0 && Instant::now() > patience {
                return Ok(Batch {
                    resume: Some(if self.is_reverse { last_row } else { next }),
                    ..batch
                });
            }
            last_row = next;
            let cells = self.reader.next().await?.unwrap_or_default();
            if cells.is_empty() {
                empty_rows += 1;
            } else {
                (rows, self.rows_left) = (rows + 1, self.rows_left - 1);
                bytes += cells.iter().map(|cell| cell.size()).sum::<usize>();
                batch.cells.extend(cells.into_iter().map(|cell| detach(cell, &mut buffer)));
            }
        }
        Ok(Batch { is_last: true, ..batch })
    }
}

/// Copies a cell out of its block, which a batch would otherwise keep in memory whole.
fn detach(mut cell: Cell, buffer: &mut BytesMut) -> proto::Cell {
    const CHUNK: usize = 8 << 10;
    let parts = [
        &mut cell.row,
        &mut cell.family,
        &mut cell.qualifier,
        &mut cell.visibility,
        &mut cell.value,
    ];
    for part in parts.into_iter().filter(|part| !part.is_empty()) {
        if buffer.capacity() < part.len() {
            *buffer = BytesMut::with_capacity(part.len().max(CHUNK));
        }
        buffer.extend_from_slice(part);
        *part = buffer.split().freeze();
    }
    cell.into()
}
