//! Scanners: a query over one region, handed out in numbered batches under a lease.
//!
//! HBase keeps no batch to send again. A client whose reply was lost gets an exception for its old number,
//! and opens a new scanner after the last row that it has, at the same read point.

use std::ops::Bound;

use bytes::Bytes;

use super::query::Query;
use super::rows::{Progress, Rows};
use super::{MAX_RESULT_BYTES, RegionServer};
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::filter::Filter;
use crate::front_end::hbase::pb::scan_response::{self, Metric, Metrics};
use crate::front_end::hbase::pb::{self, ScanRequest, ScanResponse};
use crate::front_end::hbase::wire::Call;
use crate::reading::{Cursor, Ending, Footprint, Limits, OpenScanner, RowSource, Sink};
use crate::schema::CellRef;
use crate::tablet_server::{AsOf, ReadPoint, TabletHandle};

struct Scanner {
    tablet: TabletHandle,
    cursor: Cursor<Rows>,
    max_cells: usize,
    max_bytes: usize,
    needs_cursor: bool,
    /// The number that the next call must have.
    sequence: u64,
    /// What its client has been told of its progress.
    reported: Progress,
    read_point: Option<ReadPoint>,
}

impl RegionServer {
    pub(super) async fn scan(&self, request: ScanRequest, call: &mut Call) -> Answer<ScanResponse> {
        let (id, mut response) =
            match (request.scanner, request.region.as_ref().zip(request.scan.clone())) {
                (Some(id), _) => (id, self.continue_scan(id, &request, call).await?),
                (None, Some((region, scan))) => {
                    // Java and Go would both take an id with its top bit set for none.
                    let id = self.server.scanners.new_id();
                    let scanner =
                        self.new_scanner(region, scan, request.wants_metrics, call).await?;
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
        counts_rows: bool,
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
        let pb::Scan { is_reversed, max_result_size, needs_cursor, read_point, .. } = scan;
        let batch = scan.batch();
        let bounds = if is_reversed { (stop, start) } else { (start, stop) };
        let mut query = Query::of_scan(scan, &self.node)?;
        query.counts_rows = counts_rows;
        if batch > 0 && query.filter.as_ref().is_some_and(Filter::judges_whole_rows) {
            return Err(Exception::invalid(
                "a scan cannot have both a batch and a filter of whole rows",
            ));
        }
        let or_any = |limit: u64| {
            usize::try_from(limit).ok().filter(|limit| *limit > 0).unwrap_or(usize::MAX)
        };
        let read_point = region.tablet.hold_read_point(read_point);
        let as_of = read_point.as_ref().map_or(AsOf::Now, AsOf::ReadPoint);
        let rows = self.read(&region, (bounds, is_reversed), query, as_of, &call.caller).await?;
        Ok(Scanner {
            cursor: Cursor::new(rows),
            tablet: region.tablet,
            max_cells: or_any(batch.into()),
            max_bytes: or_any(max_result_size).min(MAX_RESULT_BYTES),
            needs_cursor,
            sequence: 0,
            reported: Progress::default(),
            read_point,
        })
    }

    async fn begin_scan(
        &self,
        id: u64,
        mut scanner: Scanner,
        request: &ScanRequest,
        call: &mut Call,
    ) -> Answer<ScanResponse> {
        let mut response = scanner.serve(request, call).await?;
        response.read_point = scanner.read_point.as_ref().and_then(ReadPoint::token);
        if goes_on(request, &response) {
            self.server.scanners.open(id, Some(scanner.tablet.extent().clone()), scanner)?;
        } else {
            self.server.scanners.close(id, Ending::Finished { next_call: scanner.sequence });
        }
        Ok(response)
    }

    async fn continue_scan(
        &self,
        id: u64,
        request: &ScanRequest,
        call: &mut Call,
    ) -> Answer<ScanResponse> {
        let scanners = &self.server.scanners;
        let scanner = match scanners.renew::<Scanner>(id) {
            Ok(scanner) => scanner,
            Err(Ending::Finished { next_call }) => {
                return check_sequence(request, next_call).map(|()| ScanResponse::default());
            }
            Err(Ending::Unknown) => return Err(scanners.explain(scanners.origin_of(id)).into()),
            Err(ending) => return Err(scanners.explain(ending).into()),
        };
        let mut scanner = scanner.lock().await;
        check_sequence(request, scanner.sequence)?;
        let response = scanner.serve(request, call).await;
        match &response {
            Ok(response) if goes_on(request, response) => scanners.park(id, &mut *scanner),
            Ok(_) => scanners.close(id, Ending::Finished { next_call: scanner.sequence }),
            Err(exception) => scanners.close(id, Ending::Failed { cause: exception.to_string() }),
        }
        response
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

impl OpenScanner for Scanner {
    fn shrink(&mut self) -> Footprint {
        self.cursor.shrink()
    }

    fn read_point(&self) -> Option<Box<dyn Send>> {
        Some(Box::new(self.read_point.clone()?))
    }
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
        let cursor = &mut self.cursor;
        let row_limit = Some(request.row_limit).filter(|limit| *limit > 0).unwrap_or(u32::MAX);
        let limits = Limits {
            results: wanted.into(),
            rows: row_limit.into(),
            bytes: self.max_bytes,
            may_cut_rows: request.takes_partial_rows && !cursor.source.needs_whole_rows(),
            cells_per_result: self.max_cells,
            soft_deadline: request.takes_heartbeats.then(|| call.caller.soft_deadline()),
        };
        let batch =
            cursor.fill(&mut Results { row: call.new_row(), call, response }, limits).await?;

        let next = if cursor.is_within_row() { None } else { cursor.source.peek().await? };
        response.has_more_in_region = Some(cursor.is_within_row() || next.is_some());
        // A client resumes at the cursor's row, so that is the first which has not been looked at.
        if let Some(row) = next.filter(|_| batch.is_early) {
            response.is_heartbeat = Some(true);
            response.cursor = self.needs_cursor.then_some(scan_response::Cursor { row });
        }
        // A filter that ends after some rows starts afresh in the next region, as in HBase.
        let is_done = batch.results == 0 && cursor.source.is_done();
        response.has_more = Some(batch.rows < limits.rows && !is_done);
        self.report_progress(response, request);
        Ok(())
    }

    fn report_progress(&mut self, response: &mut ScanResponse, request: &ScanRequest) {
        let now = self.cursor.source.progress();
        let before = std::mem::replace(&mut self.reported, now);
        let mut block_bytes = now.block_bytes.saturating_sub(before.block_bytes);
        response.metrics = request.wants_metrics.then(|| {
            let counts = [
                ("ROWS_SCANNED", now.scanned - before.scanned),
                ("ROWS_FILTERED", now.filtered - before.filtered),
                ("BLOCK_BYTES_SCANNED", block_bytes),
            ];
            let metric =
                |(name, count): (&str, u64)| Metric { name: name.into(), value: count as i64 };
            Metrics { metrics: counts.map(metric).into() }
        });
        if request.scan.as_ref().is_some_and(|scan| scan.wants_query_metrics) {
            // The first result stands for all the blocks of its batch.
            let metrics = |_| pb::QueryMetrics { block_bytes: std::mem::take(&mut block_bytes) };
            response.query_metrics =
                (0..response.cell_counts.len() + response.rows.len()).map(metrics).collect();
        }
    }
}

/// A response that is being filled, and the result that is being added to it.
struct Results<'a> {
    call: &'a mut Call,
    response: &'a mut ScanResponse,
    row: pb::Row,
}

impl Sink<Exception> for Results<'_> {
    fn size(&self) -> usize {
        self.call.sent
    }

    fn push(&mut self, cell: CellRef<'_>) -> Answer<()> {
        self.call.send_cell(&mut self.row, cell)
    }

    fn end_result(&mut self, is_partial: bool) {
        let row = std::mem::replace(&mut self.row, self.call.new_row());
        match row.cell_count {
            Some(count) => {
                self.response.cell_counts.push(count);
                self.response.are_partial.push(is_partial);
            }
            None => self.response.rows.push(pb::Row { is_partial: Some(is_partial), ..row }),
        }
    }
}
