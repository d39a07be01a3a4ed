//! The scanner RPCs, for any server that can give a view of a tablet.

use std::future::ready;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use minicluster_storage::RowRange;

use super::{
    Cursor, Ending, Files, Footprint, Limits, OpenScanner, RowReader, RowSource, Scanners, Sink,
    View,
};
use crate::config::require_some;
use crate::error::{Error, ErrorKind, Result, error};
use crate::node::{Breakpoint, Node};
use crate::rpc::proto::*;
use crate::rpc::{Caller, Services, encode_cell};
use crate::schema::{CellRef, Extent, Spot, TableId};

/// A batch ends with the row that takes it past this size.
const BATCH_BYTES: usize = 1 << 20;

/// A tablet server or a scan server.
#[async_trait]
pub(crate) trait Host: Send + Sync + 'static {
    fn files(&self) -> &Files;

    /// The tablet that holds `spot`, as it is now.
    async fn view(
        self: Arc<Self>,
        table: TableId,
        spot: Spot<'_>,
        is_verified: bool,
        caller: &Caller,
    ) -> Result<View>;

    /// Confirms, after a verified read, that the server still holds its lock.
    async fn confirm_lock(&self) -> Result<()>;

    /// What to answer when reading a view of `tablet` has failed.
    async fn explain(&self, tablet: &Extent, error: Error) -> Error;

    /// Drops any cached view of `tablet`, which has been split or merged since.
    fn forget(&self, _tablet: &Extent) {}
}

struct Service {
    node: Node,
    host: Arc<dyn Host>,
    scanners: Arc<Scanners>,
}

/// A scan of one tablet.
struct Scanner {
    cursor: Cursor<RowReader>,
    extent: Extent,
    /// Without its ranges and its selection. Its limit counts down.
    request: ScanRequest,
    /// Where the scan goes on after this tablet, if it does.
    beyond: Option<Bytes>,
    /// The number of the last batch, and what came of it, so that a request which is sent again skips nothing.
    last: (u64, Result<ScanReply>),
}

impl Sink<Error> for Vec<u8> {
    fn size(&self) -> usize {
        self.len()
    }

    #[inline]
    fn push(&mut self, cell: CellRef<'_>) -> Result<()> {
        encode_cell(self, cell);
        Ok(())
    }

    fn end_result(&mut self, _: bool) {}
}

pub(crate) fn scanner_services(scanners: Arc<Scanners>, host: Arc<dyn Host>) -> Services {
    let service = &Arc::new(Service { node: scanners.node.clone(), host, scanners });
    Services::default()
        .on(service, Service::open)
        .on(service, Service::read_next)
        .on(service, |service, _, RenewScannerRequest { scanner, .. }| {
            let renewed = service.scanners.renew::<Scanner>(scanner);
            ready(renewed.map(|_| EmptyReply::default()).map_err(|it| service.scanners.explain(it)))
        })
        .on(service, |service, _, CloseScannerRequest { scanner, .. }| {
            service.scanners.close(scanner, Ending::Closed);
            ready(Ok(EmptyReply::default()))
        })
        .on(service, |service, _, PinsRequest { .. }| {
            ready(Ok(PinsReply { envelope: None, files: service.host.files().in_use() }))
        })
}

impl Service {
    async fn open(self: Arc<Self>, caller: Caller, mut request: ScanRequest) -> Result<ScanReply> {
        let ranges: Vec<RowRange> = request.ranges.drain(..).map(RowRange::from).collect();
        let selection = request.selection.take().unwrap_or_default();
        selection.validate(&ranges)?;
        require_some("batch_rows", request.batch_rows.into())?;
        let ranges = RowRange::union(ranges);
        let Some(start) = Spot::start_of(&ranges, request.reverse) else {
            return Ok(ScanReply::default());
        };

        let (table, id) = (TableId(request.table), request.scanner);
        let view = self.host.clone().view(table, start, request.verified, &caller).await?;
        let extent = view.extent.clone();
        let edge = if request.reverse { Some(extent.rows.start()) } else { extent.rows.end() };
        let mut scanner = Scanner {
            cursor: Cursor::new(view.read(
                &self.node,
                &ranges,
                request.reverse,
                selection,
                None,
            )?),
            beyond: edge.filter(|_| ranges.iter().any(|rows| !extent.rows.covers(rows))).cloned(),
            extent,
            request,
            last: (0, Ok(ScanReply::default())),
        };
        let mut reply = self.read(&mut scanner, &caller).await?;
        match id.filter(|_| reply.lease.is_some()) {
            Some(id) => {
                caller.check_deadline()?;
                self.scanners.open(id, Some(scanner.extent.clone()), scanner)?;
            }
            None => reply.lease = None,
        }
        Ok(reply)
    }

    async fn read_next(
        self: Arc<Self>,
        caller: Caller,
        NextBatchRequest { scanner: id, sequence, .. }: NextBatchRequest,
    ) -> Result<ScanReply> {
        let scanner = self.scanners.renew::<Scanner>(id).map_err(|ending| match ending {
            // The client has kept its lease. It opens another scanner, as it does when a server has died.
            Ending::Evicted => self.scanners.explain(ending).into_kind(ErrorKind::NotServing),
            _ => self.scanners.explain(ending),
        })?;
        let mut scanner = scanner.lock().await;
        let (last, has_more) = (scanner.last.0, |reply: &ScanReply| reply.lease.is_some());
        if sequence == last + 1 && (last == 0 || scanner.last.1.as_ref().is_ok_and(has_more)) {
            scanner.last = (sequence, self.read(&mut scanner, &caller).await);
            match &scanner.last.1 {
                Ok(reply) if has_more(reply) => self.scanners.park(id, &mut *scanner),
                Ok(_) => self.scanners.close(id, Ending::Finished { next_call: sequence + 1 }),
                Err(error) => self.scanners.close(id, Ending::Failed { cause: error.to_string() }),
            }
        } else if sequence != last || sequence == 0 {
            return Err(error!(InvalidState, "batch {sequence} does not follow batch {last}"));
        }
        scanner.last.1.clone()
    }

    async fn read(&self, scanner: &mut Scanner, caller: &Caller) -> Result<ScanReply> {
        self.node.breakpoint(Breakpoint::BeforeScanRead, Some(scanner.extent.table)).await?;
        let reply = match scanner.next_batch(&self.node, caller).await {
            Ok(reply) => reply,
            Err(error) => return Err(self.host.explain(&scanner.extent, error).await),
        };
        if scanner.request.verified {
            self.host.confirm_lock().await?;
        }
        Ok(reply)
    }
}

impl OpenScanner for Scanner {
    fn shrink(&mut self) -> Footprint {
        self.cursor.shrink().plus(self.last.1.as_ref().map_or(0, |last| last.cells.len()))
    }
}

impl Scanner {
    async fn next_batch(&mut self, node: &Node, caller: &Caller) -> Result<ScanReply> {
        let Self { cursor, request, beyond, last, .. } = self;
        // A batch is likely to be as large as the one before it.
        let size = last.1.as_ref().map_or(0, |last| last.cells.len().min(BATCH_BYTES));
        let mut cells = Vec::with_capacity(size + size / 16);
        let limits = Limits {
            results: request.batch_rows.into(),
            rows: request.limit.unwrap_or(u64::MAX),
            bytes: BATCH_BYTES,
            may_cut_rows: false,
            cells_per_result: usize::MAX,
            soft_deadline: Some(caller.soft_deadline()),
        };
        let rows = cursor.fill(&mut cells, limits).await?.rows;
        request.limit = Some(limits.rows - rows);
        let reply = ScanReply { cells: cells.into(), rows: rows as u32, ..ScanReply::default() };
        if rows == limits.rows {
            return Ok(reply);
        }
        let Some(next) = cursor.source.peek().await? else {
            return Ok(ScanReply { resume: beyond.take(), ..reply });
        };
        // A reverse scan goes on below its resume key.
        let resume = if request.reverse { RowRange::row(next).end().cloned() } else { Some(next) };
        let lease = scan_reply::Lease {
            nanoseconds: node.config().scanner_lease.as_nanos() as u64,
            incarnation: node.instance().incarnation,
        };
        Ok(ScanReply { resume, lease: Some(lease), ..reply })
    }
}
