//! Reading a scan from its servers, region by region.
//!
//! The client holds the scan's position: the range shrinks as whole rows arrive. After any failure it gives up the
//! server's scanner and any part of a row, and opens a new scanner for the range that is left. So no row is missed
//! or repeated, and each row comes from one view.
//!
//! Java's client has the new scanner read at the old one's point in time. That loses a cell if it has been overwritten
//! since, and its old version has been flushed away. This client reads the present instead.

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::time::Instant;

use crate::error::Result;
use crate::locator::{Region, Spot};
use crate::query::{MAX_COUNT, Scan, row_of};
use crate::row::{Row, malformed};
use crate::table::Table;
use crate::transport::{Method, Reply, Request};
use crate::wire::pb::{ScanRequest, ScanResponse};

/// A lease that a server says is shorter is renewed as if it were this long.
const SHORTEST_LEASE: Duration = Duration::from_millis(3);

/// A scan in progress. It reads only when it is asked to, and after an error it can be asked again.
///
/// minicluster's Thrift gateway uses it, and it is no part of this crate's API.
pub struct Cursor {
    table: Table,
    /// What is left of the scan.
    rest: Scan,
    scanner: Option<RemoteScanner>,
    /// The first cells of a row whose others may still come.
    partial: Option<Row>,
}

/// A scanner that a server keeps open.
struct RemoteScanner {
    region: Arc<Region>,
    id: u64,
    /// The number that its next call must have.
    sequence: u64,
    lease: Duration,
}

impl RemoteScanner {
    fn next_request(&mut self) -> ScanRequest {
        self.sequence += 1;
        ScanRequest {
            scanner: Some(self.id),
            sequence: Some(self.sequence - 1),
            ..Default::default()
        }
    }
}

impl Cursor {
    /// Calls no server yet.
    pub fn new(table: Table, scan: Scan) -> Self {
        Self { table, rest: scan, scanner: None, partial: None }
    }

    pub(crate) fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    /// Returns one or more rows, or none if the scan is done.
    pub async fn next_batch(&mut self) -> Result<Vec<Row>> {
        let table = self.table.clone();
        let fresh_deadline = || Instant::now() + table.client.timeout;
        let (mut deadline, mut retry) = (fresh_deadline(), None);
        self.rest.check()?;
        while !self.is_done() {
            match self.fetch(deadline).await {
                Ok(Fetched::Rows(rows)) => return Ok(rows),
                Ok(Fetched::EndOfRegion) => (deadline, retry) = (fresh_deadline(), None),
                // The retries keep their deadline. Each new scanner could send a heartbeat, and then fail as the last did.
                Ok(Fetched::Heartbeat) => deadline = fresh_deadline(),
                Ok(Fetched::PartOfRow) => {}
                Err(error) => {
                    self.close();
                    let retry = retry.get_or_insert_with(|| table.retry("scan").until(deadline));
                    retry.after(error.without_effect()).await?;
                }
            }
        }
        Ok(Vec::new())
    }

    /// How long the cursor may be idle before it has to [renew](Self::renew) its lease, if it is to do that.
    pub(crate) fn renewal_period(&self) -> Option<Duration> {
        Some(self.scanner.as_ref().filter(|_| self.rest.renews)?.lease / 3)
    }

    pub(crate) async fn renew(&mut self) {
        let Some(scanner) = &mut self.scanner else { return };
        let message = ScanRequest { renew: true, results: Some(0), ..scanner.next_request() };
        let (request, deadline) =
            (Request::new(Method::SCAN, &message), Instant::now() + scanner.lease);
        if self
            .table
            .call_region::<ScanResponse>(&scanner.region, &request, deadline)
            .await
            .is_err()
        {
            self.close();
        }
    }

    /// Gives up the server's scanner, without waiting for that. If the call fails, the lease frees the scanner.
    pub fn close(&mut self) {
        self.partial = None;
        let Some(RemoteScanner { region, id, lease, .. }) = self.scanner.take() else { return };
        let client = self.table.client.clone();
        self.table.client.transport().spawn(Box::pin(async move {
            let message = ScanRequest {
                scanner: Some(id),
                close: true,
                results: Some(0),
                ..Default::default()
            };
            let (request, deadline) =
                (Request::new(Method::SCAN, &message), Instant::now() + lease);
            _ = client.transport().call::<ScanResponse>(&region.server, &request, deadline).await;
        }));
    }

    /// Makes one call, which opens a scanner if there is none.
    async fn fetch(&mut self, deadline: Instant) -> Result<Fetched> {
        let (region, message) = match &mut self.scanner {
            Some(scanner) => (scanner.region.clone(), scanner.next_request()),
            None => {
                let region = self
                    .table
                    .locator
                    .locate(&self.table.client, self.position(), deadline)
                    .await?;
                let (name, scan) = (Some(region.name.clone()), Some(self.rest.message()));
                (region, ScanRequest { region: name, scan, ..Default::default() })
            }
        };
        let message = ScanRequest {
            results: Some(self.rest.batch_rows),
            row_limit: u32::try_from(self.rest.limit)
                .ok()
                .filter(|limit| *limit <= MAX_COUNT)
                .unwrap_or(0),
            // A server sends heartbeats only to a client that also takes parts of rows.
            takes_heartbeats: true,
            takes_partial_rows: true,
            ..message
        };
        let reply = self
            .table
            .call_region(&region, &Request::new(Method::SCAN, &message), deadline)
            .await?;
        self.accept(region, reply)
    }

    fn position(&self) -> Spot<'_> {
        match (self.rest.is_reversed, &self.rest.high) {
            (false, _) => Spot::At(row_of(&self.rest.low).map_or(&[], |row| row)),
            (true, Bound::Included(row)) => Spot::At(row),
            (true, Bound::Excluded(row)) => Spot::Before(row),
            (true, Bound::Unbounded) => Spot::End,
        }
    }

    fn accept(&mut self, region: Arc<Region>, reply: Reply<ScanResponse>) -> Result<Fetched> {
        let ScanResponse { scanner: id, lease, has_more, has_more_in_region, is_heartbeat, .. } =
            reply.message;
        let is_scan_over = has_more == Some(false);
        let is_region_over = is_scan_over
            || !has_more_in_region
                .ok_or_else(|| malformed("it does not say whether its region has more rows"))?;
        if is_region_over {
            // The server has closed the scanner itself.
            self.scanner = None;
        } else if self.scanner.is_none() {
            let id = id.ok_or_else(|| malformed("it names no scanner"))?;
            let lease = Duration::from_millis(lease.unwrap_or(u32::MAX).into()).max(SHORTEST_LEASE);
            self.scanner = Some(RemoteScanner { region: region.clone(), id, sequence: 0, lease });
        }

        let mut rows = self.assemble(Row::parts_of_scan(reply)?);
        rows.extend(self.partial.take_if(|_| is_region_over));
        rows.truncate(self.rest.limit.try_into().unwrap_or(usize::MAX));
        self.pass(&rows)?;
        if is_scan_over {
            self.rest.limit = 0;
        } else if is_region_over {
            self.leave(&region);
        }
        Ok(match rows.is_empty() {
            false => Fetched::Rows(rows),
            true if is_region_over => Fetched::EndOfRegion,
            true if is_heartbeat == Some(true) => Fetched::Heartbeat,
            true => Fetched::PartOfRow,
        })
    }

    /// Returns the rows that are now known to be whole.
    fn assemble(&mut self, parts: Vec<(Row, bool)>) -> Vec<Row> {
        let mut rows = Vec::with_capacity(parts.len());
        for (part, is_partial) in parts {
            // A server cannot always tell that a part is the last of its row.
            rows.extend(self.partial.take_if(|partial| partial.key() != part.key()));
            match &mut self.partial {
                Some(partial) => partial.extend(part),
                none => *none = Some(part),
            }
            rows.extend(self.partial.take_if(|_| !is_partial));
        }
        rows.iter_mut().for_each(Row::sort);
        rows
    }

    /// Moves the position past `rows`.
    fn pass(&mut self, rows: &[Row]) -> Result<()> {
        let Scan { low, high, is_reversed, limit, .. } = &mut self.rest;
        let Some((first, last)) = rows.first().zip(rows.last()) else { return Ok(()) };
        let is_in_order = rows
            .is_sorted_by(|a, b| if *is_reversed { a.key() > b.key() } else { a.key() < b.key() });
        let range = (low.as_ref(), high.as_ref());
        if !is_in_order
            || ![first, last].iter().all(|row| RangeBounds::<Bytes>::contains(&range, row.key()))
        {
            return Err(malformed(
                "a scan has returned rows that are out of order or out of range",
            ));
        }
        *limit -= rows.len() as u64;
        *(if *is_reversed { high } else { low }) = Bound::Excluded(last.key().clone());
        Ok(())
    }

    /// Moves the position past `region`.
    fn leave(&mut self, region: &Region) {
        match (self.rest.is_reversed, &region.end) {
            (true, _) => self.rest.high = Bound::Excluded(region.start.clone()),
            (false, Some(end)) => self.rest.low = Bound::Included(end.clone()),
            (false, None) => self.rest.limit = 0,
        }
    }
}

impl fmt::Debug for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cursor").field(&self.rest).finish()
    }
}

/// What one call has brought.
enum Fetched {
    Rows(Vec<Row>),
    EndOfRegion,
    /// No row, though the server has got further.
    Heartbeat,
    PartOfRow,
}
