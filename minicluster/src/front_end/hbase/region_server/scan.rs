//! Scanners: a query over one region, handed out in numbered batches under a lease.
//!
//! HBase keeps no batch to send again. A client whose reply was lost gets an exception for its old number,
//! and opens a new scanner after the last row that it has.

use std::collections::VecDeque;
use std::ops::Bound;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::ahead::ReadAhead;
use super::query::Query;
use super::{MAX_RESULT_BYTES, RegionServer};
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::pb::scan_response::{Cursor, Metric, Metrics};
use crate::front_end::hbase::pb::{self, ScanRequest, ScanResponse};
use crate::front_end::hbase::wire::{Call, Room};
use crate::node::Node;
use crate::reading::Scanners;
use crate::schema::{Cell, CellRef};
use crate::tablet_server::Hosted;

/// A batch ends with a heartbeat after this many rows that came to nothing.
const MAX_FILTERED_ROWS: i64 = 10_000;
/// Fewer are read too quickly to gain by it.
const MIN_ROWS_AHEAD: usize = 100;
const REMEMBERED_SCANNERS: usize = 1024;

pub(super) struct RegionScanners {
    open: Arc<Scanners<Scanner>>,
    /// The last few that closed themselves, with the number of the call that would have come next.
    finished: Mutex<VecDeque<(u64, u64)>>,
}

impl RegionScanners {
    pub(super) fn start(node: &Node) -> Self {
        Self { open: Scanners::start(node.clone()), finished: Mutex::default() }
    }

    fn finish(&self, id: u64, sequence: u64) {
        let mut finished = self.finished.lock();
        finished.truncate(REMEMBERED_SCANNERS - 1);
        finished.push_front((id, sequence));
    }
}

struct Scanner {
    tablet: Hosted,
    rows: ReadAhead,
    /// What is left of a row that has been cut.
    rest: VecDeque<Cell>,
    max_cells: usize,
    max_bytes: usize,
    needs_cursor: bool,
    /// The number that the next call must have.
    sequence: u64,
}

impl RegionServer {
    pub(super) async fn scan(
        &self,
        mut request: ScanRequest,
        call: &mut Call,
    ) -> Answer<ScanResponse> {
        let (id, mut response) =
            match (request.scanner, request.region.take().zip(request.scan.take())) {
                (Some(id), _) => (id, self.continue_scan(id, &request, call).await?),
                (None, Some((region, scan))) => {
                    // Java and Go both take an id with its top bit set for none.
                    let id = self.node.world().random() >> 1;
                    let scanner = self.new_scanner(&region, scan, call).await?;
                    (id, self.begin_scan(id, scanner, &request, call).await?)
                }
                _ => {
                    return Err(Exception::invalid(
                        "a scan needs a scanner's id, or a region and a scan",
                    ));
                }
            };
        let lease = self.node.config().scanner_lease.as_millis().min(i32::MAX as u128);
        (response.scanner, response.lease) = (Some(id), Some(lease as u32));
        Ok(response)
    }

    async fn new_scanner(
        &self,
        region: &pb::RegionSpecifier,
        scan: pb::Scan,
        call: &Call,
    ) -> Answer<Scanner> {
        let region = self.region(region, &call.caller).await?;
        let bound = |row: &Bytes, is_included| match row.clone() {
            row if row.is_empty() => Bound::Unbounded,
            row if is_included => Bound::Included(row),
            row => Bound::Excluded(row),
        };
        // To a client that does not say, a range from a row to itself is that row.
        let includes_stop = scan.includes_stop.unwrap_or(scan.start == scan.stop);
        let (start, stop) =
            (bound(&scan.start, scan.includes_start()), bound(&scan.stop, includes_stop));
        let pb::Scan { is_reversed, batch, max_result_size, needs_cursor, .. } = scan;
        let bounds = if is_reversed { (stop, start) } else { (start, stop) };
        let query = Query::of_scan(scan, &self.node)?;
        if batch > 0 && query.needs_whole_rows() {
            return Err(Exception::invalid(
                "a scan cannot have both a batch and a filter of whole rows",
            ));
        }
        let or_any = |limit: u64| {
            usize::try_from(limit).ok().filter(|limit| *limit > 0).unwrap_or(usize::MAX)
        };
        Ok(Scanner {
            rows: ReadAhead::new(
                self.read(&region, bounds, is_reversed, query, &call.caller).await?,
            ),
            tablet: region.tablet,
            rest: VecDeque::new(),
            max_cells: or_any(batch.into()),
            max_bytes: or_any(max_result_size).min(MAX_RESULT_BYTES),
            needs_cursor,
            sequence: 0,
        })
    }

    async fn begin_scan(
        &self,
        id: u64,
        mut scanner: Scanner,
        request: &ScanRequest,
        call: &mut Call,
    ) -> Answer<ScanResponse> {
        let response = scanner.serve(request, call).await?;
        if goes_on(request, &response) {
            self.scanners.open.open(id, scanner.tablet.extent().clone(), scanner)?;
            self.await_next_call(id, &response);
        } else {
            self.scanners.finish(id, scanner.sequence);
        }
        Ok(response)
    }

    async fn continue_scan(
        &self,
        id: u64,
        request: &ScanRequest,
        call: &mut Call,
    ) -> Answer<ScanResponse> {
        let RegionScanners { open, finished } = &self.scanners;
        let scanner = match open.renew(id) {
            Ok(scanner) => scanner,
            Err(expired) => {
                let known = finished.lock().iter().find(|(known, _)| *known == id).copied();
                check_sequence(request, known.ok_or(expired)?.1)?;
                return Ok(ScanResponse::default());
            }
        };
        let mut scanner = scanner.lock().await;
        check_sequence(request, scanner.sequence)?;
        let response = scanner.serve(request, call).await;
        if let Some(response) = response.as_ref().ok().filter(|it| goes_on(request, it)) {
            self.await_next_call(id, response);
        } else {
            open.close(id);
            response.iter().for_each(|_| self.scanners.finish(id, scanner.sequence));
        }
        response
    }

    /// Starts the lease afresh, and reads as many rows again while the client takes in `response`. That ends
    /// when a call takes the scanner, and when a trap is set, so that a disk fault strikes a call.
    fn await_next_call(&self, id: u64, response: &ScanResponse) {
        let rows = response.cell_counts.len() + response.rows.len();
        if let Ok(scanner) = self.scanners.open.renew(id)
            && rows >= MIN_ROWS_AHEAD
        {
            let node = self.node.clone();
            self.node.spawn(async move {
                while node.world().traps.is_empty()
                    && let Ok(mut scanner) = scanner.try_lock()
                    && scanner.rows.prepare(rows).await
                {}
            });
        }
    }
}

fn check_sequence(request: &ScanRequest, expected: u64) -> Answer<()> {
    let sent = request.sequence.unwrap_or(expected);
    let cause = format_args!("the scanner expects call {expected}, and this is {sent}");
    Class::OutOfOrderScannerNext.unless(sent == expected, cause)
}

fn goes_on(request: &ScanRequest, response: &ScanResponse) -> bool {
    request.renew || !request.close && response.has_more() && response.has_more_in_region()
}

impl Scanner {
    async fn serve(&mut self, request: &ScanRequest, call: &mut Call) -> Answer<ScanResponse> {
        self.sequence += u64::from(request.sequence.is_some());
        let wanted = request.results.unwrap_or(u32::from(!request.close));
        let mut response = ScanResponse::default();
        if request.renew {
            return Ok(response);
        }
        (response.has_more, response.has_more_in_region) = (Some(true), Some(true));
        if wanted > 0 {
            self.tablet.before_batch().await?;
            self.fill(&mut response, wanted, request, call).await?;
        }
        Ok(response)
    }

    async fn fill(
        &mut self,
        response: &mut ScanResponse,
        wanted: u32,
        request: &ScanRequest,
        call: &mut Call,
    ) -> Answer<()> {
        let may_cut = request.takes_partial_rows && !self.rows.query().needs_whole_rows();
        let cut_at = if may_cut { self.max_bytes } else { usize::MAX };
        let (patience, mut is_heartbeat) = (call.caller.patience(), false);
        let limit = Some(request.row_limit).filter(|limit| *limit > 0).unwrap_or(u32::MAX);
        let (mut results, mut whole_rows, mut scanned, mut filtered) = (0, 0, 0, 0);
        while results < wanted && whole_rows < limit && call.sent < self.max_bytes {
            let most = (wanted - results).min(limit - whole_rows);
            if let ready @ 1.. = self.send_ready(response, most, call) {
                (results, whole_rows) = (results + ready, whole_rows + ready);
                scanned += i64::from(ready);
                continue;
            }
            let is_new_row = self.rest.is_empty();
            let Some(row) = self.send_part(call, cut_at).await? else { break };
            scanned += i64::from(is_new_row);
            if row.count() == 0 {
                filtered += 1;
                is_heartbeat = request.takes_heartbeats
                    && (filtered >= MAX_FILTERED_ROWS || Instant::now() > patience);
                if is_heartbeat {
                    break;
                }
                continue;
            }
            let is_partial = !self.rest.is_empty();
            response.add(row, is_partial);
            (results, whole_rows) = (results + 1, whole_rows + u32::from(!is_partial));
        }

        let next = self.rows.peek().await?;
        response.has_more_in_region = Some(!self.rest.is_empty() || next.is_some());
        // A client resumes at the cursor's row, so that is the first which has not been looked at.
        if let Some(row) = next.filter(|_| is_heartbeat) {
            response.is_heartbeat = Some(true);
            response.cursor = self.needs_cursor.then_some(Cursor { row });
        }
        // A filter that ends after some rows starts afresh in the next region, as in HBase.
        let is_done = results == 0 && self.rows.query().is_done();
        response.has_more = Some(whole_rows < limit && !is_done);
        response.metrics = request.wants_metrics.then(|| {
            let counts = [("ROWS_SCANNED", scanned), ("ROWS_FILTERED", filtered)];
            Metrics {
                metrics: counts.map(|(name, value)| Metric { name: name.into(), value }).into(),
            }
        });
        Ok(())
    }

    /// Sends up to so many `rows` that have been read ahead and need not be cut, and returns how many.
    fn send_ready(&mut self, response: &mut ScanResponse, rows: u32, call: &mut Call) -> u32 {
        let ScanResponse { cell_counts, are_partial, .. } = response;
        let before = cell_counts.len();
        if self.rest.is_empty() {
            let room = Room { rows, cells: self.max_cells, size: self.max_bytes };
            self.rows.send_ready(call, room, cell_counts);
            are_partial.resize(cell_counts.len(), false);
        }
        (cell_counts.len() - before) as u32
    }

    /// Sends what is left of a row, or else the next row, up to the cell that takes the reply to `cut_at`
    /// bytes. Returns nothing after the last row.
    async fn send_part(&mut self, call: &mut Call, cut_at: usize) -> Answer<Option<pb::Row>> {
        let Self { rows, rest, max_cells, .. } = self;
        let has_room =
            |call: &Call, part: &pb::Row| part.count() < *max_cells && call.sent < cut_at;
        let (mut part, mut sent) = (call.new_row(), Ok(()));
        if !rest.is_empty() {
            while has_room(call, &part)
                && let Some(cell) = rest.pop_front()
            {
                call.send_cell(&mut part, cell.lend())?;
            }
            return Ok(Some(part));
        }
        let send = |cell: CellRef<'_>| {
            if !has_room(call, &part) {
                rest.push_back(cell.to_cell());
            } else if let Err(refusal) = call.send_cell(&mut part, cell) {
                sent = Err(refusal);
            }
        };
        let is_row = rows.visit(send).await?;
        sent.map(|()| is_row.then_some(part))
    }
}

impl pb::Row {
    fn count(&self) -> usize {
        self.cell_count.map_or(self.cells.len(), |count| count as usize)
    }
}

impl ScanResponse {
    fn add(&mut self, row: pb::Row, is_partial: bool) {
        match row.cell_count {
            Some(count) => {
                self.cell_counts.push(count);
                self.are_partial.push(is_partial);
            }
            None => self.rows.push(pb::Row { is_partial: Some(is_partial), ..row }),
        }
    }
}
