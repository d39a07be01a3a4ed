//! The scanner RPCs, for any server that can give a view of a tablet.

use std::future::ready;
use std::sync::Arc;

use async_trait::async_trait;
use minicluster_storage::RowRange;
use tonic::{Request, Response, Status};

use super::cursor::{Batch, Cursor};
use super::scanners::Scanners;
use super::{Files, View};
use crate::config::require_some;
use crate::error::{Error, Result, error};
use crate::node::{Breakpoint, Node};
use crate::rpc::proto::scanner_server::{self, ScannerServer};
use crate::rpc::proto::*;
use crate::rpc::{Caller, MAX_REQUEST_BYTES, serve, serve_rows};
use crate::schema::{Extent, Spot, TableId};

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
    async fn vouch(&self) -> Result<()>;

    /// What to answer when reading a view of `tablet` has failed.
    async fn explain(&self, tablet: &Extent, error: Error) -> Error;

    /// Newer locations than those that a caller has `assumed`.
    fn corrections(&self, assumed: Vec<Location>) -> Vec<Location>;
}

pub(crate) struct Service<H> {
    node: Node,
    host: Arc<H>,
    scanners: Arc<Scanners<Scanner>>,
}

/// It remembers its last batch, so a request that is sent again skips nothing.
struct Scanner {
    cursor: Cursor,
    /// The number of the last batch, and what came of it.
    sequence: u64,
    last: Result<ScanReply>,
}

pub(crate) fn scanner_service<H: Host>(node: &Node, host: Arc<H>) -> ScannerServer<Service<H>> {
    let service = Service { node: node.clone(), host, scanners: Scanners::start(node.clone()) };
    ScannerServer::new(service).max_decoding_message_size(MAX_REQUEST_BYTES)
}

impl<H: Host> Service<H> {
    async fn open(&self, caller: Caller, mut request: ScanRequest) -> Result<ScanReply> {
        let ranges: Vec<RowRange> = request.ranges.drain(..).map(RowRange::from).collect();
        request.selection.get_or_insert_default().validate(&ranges)?;
        require_some("batch_rows", request.batch_rows.into())?;
        let ranges = RowRange::union(ranges);
        let Some(start) = Spot::start_of(&ranges, request.reverse) else {
            return Ok(ScanReply::default());
        };

        let (table, id) = (TableId(request.table), request.scanner);
        let view = self.host.clone().view(table, start, request.verified, &caller).await?;
        let mut cursor = Cursor::new(&self.node, view, &ranges, request)?;
        let mut reply = self.read(&mut cursor, &caller).await?;
        match id.filter(|_| reply.lease.is_some()) {
            Some(id) => {
                caller.check_deadline()?;
                let (tablet, last) = (cursor.extent.clone(), Ok(ScanReply::default()));
                self.scanners.open(id, tablet, Scanner { cursor, sequence: 0, last })?;
            }
            None => reply.lease = None,
        }
        Ok(reply)
    }

    async fn read_next(
        &self,
        caller: Caller,
        NextBatchRequest { scanner: id, sequence, .. }: NextBatchRequest,
    ) -> Result<ScanReply> {
        let scanner = self.scanners.renew(id)?;
        let mut scanner = scanner.lock().await;
        let has_more =
            |last: &Result<ScanReply>| last.as_ref().is_ok_and(|last| last.lease.is_some());
        if sequence == scanner.sequence + 1 && (scanner.sequence == 0 || has_more(&scanner.last)) {
            (scanner.last, scanner.sequence) =
                (self.read(&mut scanner.cursor, &caller).await, sequence);
            match has_more(&scanner.last) {
                true => _ = self.scanners.renew(id),
                false => self.scanners.close(id),
            }
        } else if sequence != scanner.sequence || sequence == 0 {
            return Err(error!(
                InvalidState,
                "batch {sequence} does not follow batch {}", scanner.sequence
            ));
        }
        scanner.last.clone()
    }

    async fn read(&self, cursor: &mut Cursor, caller: &Caller) -> Result<ScanReply> {
        self.node.breakpoint(Breakpoint::BeforeScanRead, Some(cursor.extent.table)).await?;
        let Batch { cells, rows, resume, is_last } =
            match cursor.next_batch(caller.patience()).await {
                Ok(batch) => batch,
                Err(error) => return Err(self.host.explain(&cursor.extent, error).await),
            };
        if cursor.is_verified {
            self.host.vouch().await?;
        }
        let lease = scan_reply::Lease {
            nanoseconds: self.node.config().scanner_lease.as_nanos() as u64,
            incarnation: self.node.instance().incarnation,
        };
        Ok(ScanReply {
            envelope: None,
            cells: cells.into(),
            rows,
            resume,
            lease: (!is_last).then_some(lease),
        })
    }
}

type Reply<T> = Result<Response<T>, Status>;

#[async_trait]
impl<H: Host> scanner_server::Scanner for Service<H> {
    async fn scan(self: Arc<Self>, request: Request<ScanRequest>) -> Reply<ScanReply> {
        let correct = |assumed| self.host.corrections(assumed);
        serve_rows(&self.node, request, |caller, request| self.open(caller, request), correct).await
    }

    async fn next_batch(self: Arc<Self>, request: Request<NextBatchRequest>) -> Reply<ScanReply> {
        serve(&self.node, request, |caller, request| self.read_next(caller, request)).await
    }

    async fn renew_scanner(
        self: Arc<Self>,
        request: Request<RenewScannerRequest>,
    ) -> Reply<EmptyReply> {
        let renew = |id| self.scanners.renew(id).map(|_| EmptyReply::default());
        serve(&self.node, request, |_, request| ready(renew(request.scanner))).await
    }

    async fn close_scanner(
        self: Arc<Self>,
        request: Request<CloseScannerRequest>,
    ) -> Reply<EmptyReply> {
        serve(&self.node, request, |_, request| {
            self.scanners.close(request.scanner);
            ready(Ok(EmptyReply::default()))
        })
        .await
    }

    async fn pins(self: Arc<Self>, request: Request<PinsRequest>) -> Reply<PinsReply> {
        let list = || PinsReply { envelope: None, files: self.host.files().in_use() };
        serve(&self.node, request, |_, _| ready(Ok(list()))).await
    }
}
