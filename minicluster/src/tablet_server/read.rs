//! Reads. A plain one asks nobody, so a zombie can serve it stale; a verified one it cannot serve.

use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::{Entry, Query, Reader, RowRange};

use super::TabletServer;
use crate::Result;
use crate::config::require_some;
use crate::node::Breakpoint;
use crate::rpc::proto::*;
use crate::rpc::{Caller, validate_rows};
use crate::schema::TableId;

/// A batch ends with the row that takes it past this size.
const BATCH_BYTES: usize = 1 << 20;

impl TabletServer {
    pub(super) async fn read_row(&self, caller: Caller, request: GetRequest) -> Result<GetReply> {
        let tablet = self.tablets.find(TableId(request.table), &request.row, &caller).await?;
        tablet.ensure_readable()?;
        let mut query = Query::new(RowRange::row(&request.row));
        if let Some(Column { family, qualifier }) = request.column {
            query = query.column(family, qualifier);
        }
        let reader = tablet.read(query, self.node.world().clock.millis());
        let (cells, _) = self.unless_zombie(take_rows(reader, 1).await).await?;
        Ok(GetReply { envelope: None, cells })
    }

    pub(super) async fn read_rows(
        self: &Arc<Self>,
        caller: Caller,
        request: ScanRequest,
    ) -> Result<ScanReply> {
        let rows = RowRange::from(request.rows.unwrap_or_default());
        validate_rows(&rows)?;
        require_some("max_rows", request.max_rows.into())?;
        let tablet = self.tablets.find(TableId(request.table), rows.start(), &caller).await?;
        let query = Query::new(rows.intersect(&tablet.extent.rows)).versions(request.versions);
        let query = if request.raw { query.raw() } else { query };

        // A verified read waits its turn among the writes, so that none that its caller has given
        // up on can still land after it.
        let mut turn = None;
        if request.verified {
            let writer = turn.insert(tablet.writer().await?);
            self.settle_doubt(&tablet, writer, &caller).await?;
        }
        tablet.ensure_readable()?;
        let reader = tablet.read(query, self.node.world().clock.millis());
        drop(turn);

        self.node.breakpoint(Breakpoint::BeforeScanRead, Some(tablet.extent.table)).await?;
        let (cells, resume) = self.unless_zombie(take_rows(reader, request.max_rows).await).await?;
        if request.verified {
            self.confirm_lock().await?;
        }
        let next_tablet = tablet.extent.rows.end().filter(|end| rows.contains(end));
        Ok(ScanReply { envelope: None, cells, resume: resume.or_else(|| next_tablet.cloned()) })
    }
}

/// Reads a batch of whole rows. Returns it with the row after it, if there is one.
async fn take_rows(mut reader: Reader, max_rows: u32) -> Result<(Vec<Cell>, Option<Bytes>)> {
    let (mut cells, mut rows, mut bytes) = (Vec::<Cell>::new(), 0, 0);
    while let Some(entry) = reader.next().await? {
        if entry.key().is_tombstone() {
            continue;
        }
        let cell = to_cell(&entry);
        if cells.last().is_none_or(|last| last.row != cell.row) {
            if rows == max_rows || bytes >= BATCH_BYTES {
                return Ok((cells, Some(cell.row)));
            }
            rows += 1;
        }
        bytes += size_of::<Cell>();
        bytes += cell.row.len() + cell.family.len() + cell.qualifier.len() + cell.value.len();
        cells.push(cell);
    }
    Ok((cells, None))
}

fn to_cell(entry: &Entry) -> Cell {
    let [row, family, qualifier, _] = entry.key().parts();
    Cell {
        row,
        family,
        qualifier,
        timestamp: entry.key().timestamp(),
        value: entry.value().clone(),
    }
}
