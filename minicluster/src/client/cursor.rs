//! Takes a scan from batch to batch, and from server to server.
//!
//! The client alone knows how far a scan has got: each batch says where the rest starts. A scanner on a
//! server only adds a stable view. Whatever happens to one, another can be opened at that place, so no
//! row is missed or repeated.

use bytes::Bytes;
use minicluster_storage::RowRange;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::remote_scanner::RemoteScanner;
use super::scan::clip;
use super::{Client, Goal, ReadLevel, Scan, Table};
use crate::coordination::paths;
use crate::error::{Error, ErrorKind, Result};
use crate::node::Attempt;
use crate::rpc::CellBlock;
use crate::rpc::proto::{ScanReply, ScanRequest};
use crate::schema::{Instance, Spot};

/// A client does not know a scan server's tablets, so it sends it this many ranges at a time.
const RANGES_FOR_SCAN_SERVER: usize = 1000;

pub(super) struct Cursor {
    table: Table,
    /// What is left to scan.
    scan: Scan,
    /// The scan servers that have not failed this scan.
    scan_servers: Vec<Instance>,
    open: Option<Open>,
}

struct Open {
    scanner: RemoteScanner,
    /// Where the scan goes on after the ranges that the scanner was given.
    beyond: Option<Bytes>,
}

impl Cursor {
    pub(super) async fn new(table: Table, mut scan: Scan) -> Result<Self> {
        scan.selection.authorizations.extend_from_slice(&table.authorizations);
        scan.prepare()?;
        let mut scan_servers = Vec::new();
        if *scan.level.get_or_insert(table.level) == ReadLevel::Eventual
            && table.client.pinned.is_none()
        {
            let group = scan.group.as_deref().unwrap_or(paths::DEFAULT_GROUP);
            let list = |_| table.client.router.catalog().scan_servers(group);
            let servers = table.retry(&Goal("scan", table.name())).run(list).await?;
            scan_servers.extend(servers.iter().map(|server| server.instance));
        }
        Ok(Self { table, scan, scan_servers, open: None })
    }

    pub(super) fn client(&self) -> &Client {
        &self.table.client
    }

    /// Where the rest of the scan starts, if there is any.
    fn spot(&self) -> Option<Spot<'_>> {
        Spot::start_of(&self.scan.ranges, self.scan.is_reverse)
            .filter(|_| self.scan.limit != Some(0))
    }

    /// Fetches some whole rows. Returns them with the cursor, unless the scan has ended.
    pub(super) async fn fetch(mut self) -> Result<(CellBlock, Option<Self>)> {
        let Some(spot) = self.spot() else { return Ok((CellBlock::default(), None)) };
        let key = Bytes::copy_from_slice(spot.key());
        let (open, reply) = match self.go_on().await.map_err(|error| self.explain(error, key))? {
            Some(next) => next,
            None => self.open_scanner().await?,
        };
        match reply.resume.or_else(|| open.beyond.clone()) {
            Some(key) => self.scan.skip_to(key),
            None => self.scan.ranges.clear(),
        }
        if let Some(limit) = &mut self.scan.limit {
            *limit = limit.saturating_sub(reply.rows.into());
        }
        self.open = reply.lease.map(|_| open);
        Ok((CellBlock::new(reply.cells), self.spot().is_some().then_some(self)))
    }

    /// The open scanner's next batch, or `None` if it is time for a new scanner.
    async fn go_on(&mut self) -> Result<Option<(Open, ScanReply)>> {
        let Some(mut open) = self.open.take() else { return Ok(None) };
        let goal = Goal("scan", self.table.name());
        let retry = self.table.retry(&goal);
        let mut reply = open.scanner.next_batch(retry.brief_attempt()).await;
        let may_retry = self.table.client.pinned.is_none();
        let is_retried =
            may_retry && reply.as_ref().is_err_and(|e| e.kind() == ErrorKind::Unavailable);
        if is_retried {
            self.table.client.node().counters().retries.increment();
            reply = open.scanner.next_batch(retry.brief_attempt()).await;
        }
        match reply {
            Ok(reply) => Ok(Some((open, reply))),
            // If the lost batch was the last, the scanner has closed and not expired.
            Err(error) if error.kind() == ErrorKind::ScannerExpired => {
                match is_retried || self.scan.resumes {
                    true => Ok(None),
                    false => Err(error),
                }
            }
            Err(error) if may_retry && is_worth_another_server(&error) => {
                self.scan_servers.retain(|server| *server != open.scanner.server);
                Ok(None)
            }
            Err(error) => Err(error.introduced("the scanner is on")),
        }
    }

    fn explain(&self, error: Error, key: Bytes) -> Error {
        if error.kind() != ErrorKind::ScannerExpired {
            return error;
        }
        let (table, advice) =
            (self.table.name(), "read faster, or use Scan::renew or Scan::resume_if_expired");
        Error::new(error.kind(), format_args!("the scan of {table} has expired: {error}; {advice}"))
            .resuming_at(key)
    }

    async fn open_scanner(&mut self) -> Result<(Open, ScanReply)> {
        let table = self.table.clone();
        let goal = Goal("scan", table.name());
        let retry = table.retry(&goal);
        while let Some(server) = self.choose_scan_server() {
            match self.open_on_scan_server(server, retry.brief_attempt()).await {
                Err(error) if is_worth_another_server(&error) => {
                    table.client.node().counters().retries.increment();
                    self.scan_servers.retain(|other| *other != server);
                }
                opened => return opened,
            }
        }
        retry.run(|attempt| self.open_on_tablet_server(attempt)).await
    }

    /// By rendezvous hashing, so that reads from one row keep going to the server that has its tablet cached.
    fn choose_scan_server(&self) -> Option<Instance> {
        let place = xxh3_64_with_seed(self.spot()?.key(), self.table.id().0);
        let weight = |server: &Instance| xxh3_64_with_seed(&server.node.index.to_be_bytes(), place);
        self.scan_servers.iter().copied().max_by_key(weight)
    }

    async fn open_on_scan_server(
        &self,
        server: Instance,
        attempt: Attempt,
    ) -> Result<(Open, ScanReply)> {
        let (all, count) = (&self.scan.ranges, self.scan.ranges.len().min(RANGES_FOR_SCAN_SERVER));
        let ranges = if self.scan.is_reverse { &all[all.len() - count..] } else { &all[..count] };
        let send = |request| self.table.client.router.rpc().call(server, attempt, request);
        self.open_on(server, ranges, send).await
    }

    async fn open_on_tablet_server(&self, attempt: Attempt) -> Result<(Open, ScanReply)> {
        let Table { client, name, .. } = &self.table;
        let route = &self.table.locate(self.spot().unwrap_or(Spot::At(&[])), attempt).await?;
        let send = |request| client.router.call(name, route, attempt, request);
        self.open_on(route.server, &clip(&self.scan.ranges, &route.extent.rows), send).await
    }

    async fn open_on<F: Future<Output = Result<ScanReply>>>(
        &self,
        server: Instance,
        ranges: &[RowRange],
        send: impl FnOnce(ScanRequest) -> F,
    ) -> Result<(Open, ScanReply)> {
        let Self { table, scan, .. } = self;
        let mut scanner = RemoteScanner::new(table.client.clone(), server, table.id());
        let request = ScanRequest {
            envelope: None,
            table: table.id().0,
            ranges: ranges.iter().map(Into::into).collect(),
            reverse: scan.is_reverse,
            selection: Some(scan.selection.clone()),
            batch_rows: scan.batch_rows,
            limit: scan.limit,
            verified: scan.level == Some(ReadLevel::Verified),
            scanner: Some(scanner.id),
        };
        let reply = send(request).await;
        scanner.observe(&reply);
        let reply = reply?;
        reply.lease.into_iter().for_each(|lease| scanner.hold(lease, scan.renewal));
        let beyond = match scan.is_reverse {
            true => ranges.first().map(RowRange::start),
            false => ranges.last().and_then(RowRange::end),
        };
        Ok((Open { scanner, beyond: beyond.cloned() }, reply))
    }
}

/// A server's files may have been deleted under it, so a failure of storage counts too.
fn is_worth_another_server(error: &Error) -> bool {
    error.is_transient() || error.kind() == ErrorKind::Storage
}
