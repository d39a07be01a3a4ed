//! The service `scan`, which tablet servers and scan servers both offer.
//!
//! A scan is one of the server's [`Scanners`], under their lease and budget. A batch can take any length of time,
//! since an iterator may be slow or stopped in a debugger. After a second the client gets an empty batch, and its next
//! call goes on waiting for the same work.

mod multi;
mod offline;
mod single;
mod system_tables;
mod tablets;

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use self::multi::MultiScan;
use self::single::SingleScan;
use self::tablets::Query;
pub(super) use self::tablets::Tablets;
use super::activities::{Activities, Listing};
use super::catalog::permissions::{Action, SystemPermission};
use super::catalog::{Table, User};
use super::connection::{Reply, Request, Service, reply};
use super::exception::{Answer, Exception, SecurityCode};
use super::key::{Entry, KeyRange, TabletId};
use super::properties::Iterators;
use super::reading::Viewer;
use crate::front_end::thrift_codec::{Map, Struct};
use crate::node::{Node, OwnedTask, Subject};
use crate::reading::{Ending, Footprint, OpenScanner, Scanners};

const HEARTBEAT: Duration = Duration::from_secs(1);

pub(super) struct Scans {
    tablets: Arc<Tablets>,
    scanners: Arc<Scanners>,
    active: Activities<ActiveScan>,
}

/// What is particular to a scan of one range, or of many.
#[async_trait]
trait Scan: Send {
    /// Reads a batch. Returns the result for the client, and whether there may be more.
    async fn advance(&mut self) -> Answer<(Struct, bool)>;

    /// A result with no entries, and with more to come.
    fn heartbeat(&self) -> Struct;

    /// What it holds between batches.
    fn footprint(&self) -> Footprint;
}

type Advanced = (Box<dyn Scan>, Answer<(Struct, bool)>);

struct Session {
    /// Reads the next batch. It starts when a call waits for it.
    next: BoxFuture<'static, Advanced>,
    /// Present while a batch outlasts its call.
    task: Option<OwnedTask>,
    heartbeat: Struct,
    /// That of the scan before its next batch.
    footprint: Footprint,
    listing: Listing<ActiveScan>,
}

struct ActiveScan {
    /// The fields of Thrift's `ActiveScan` that do not change.
    description: Struct,
    tablet: TabletId,
    started: Instant,
    last_call: Instant,
    is_running: bool,
}

/// The numbers of the arguments that `startScan` and `startMultiScan` have in common.
struct Numbers {
    columns: i16,
    /// It is followed by their options, the authorizations, and whether to wait for writes.
    iterators: i16,
    /// It is followed by the batch's timeout.
    sampler: i16,
}

#[async_trait]
impl Service for Scans {
    async fn call(self: Arc<Self>, mut request: Request) -> Option<Answer<Reply>> {
        match (&request.service[..], &request.method[..]) {
            ("scan", "startScan") => reply(self.start_scan(request).await),
            ("scan", "startMultiScan") => reply(self.start_multi_scan(request).await),
            ("scan", "continueScan" | "continueMultiScan") => {
                reply(async { self.advance(request.take::<i64>(1)?.cast_unsigned()).await }.await)
            }
            ("scan", "closeScan" | "closeMultiScan") => reply(
                request
                    .take(1)
                    .map(|id: i64| self.scanners.close(id.cast_unsigned(), Ending::Closed)),
            ),
            ("scan", "getActiveScans") => reply(self.list(request).await),
            _ => None,
        }
    }

    async fn subject(&self, mut request: Request) -> Subject {
        let tablet = match &request.method[..] {
            "startScan" => request.take(2).ok(),
            "startMultiScan" => request
                .take(2)
                .ok()
                .and_then(|Map::<_, Vec<Struct>>(batch)| Some(batch.into_iter().next()?.0)),
            _ => request
                .take(1)
                .ok()
                .and_then(|id: i64| self.active.get(id.cast_unsigned(), |it| it.tablet.clone())),
        };
        Subject { table: tablet.and_then(|tablet: TabletId| tablet.table.user()), rows: Vec::new() }
    }
}

impl Scans {
    pub(super) fn new(tablets: Tablets, scanners: Arc<Scanners>) -> Self {
        Self { tablets: Arc::new(tablets), scanners, active: Activities::new() }
    }

    async fn start_scan(&self, mut request: Request) -> Answer<Struct> {
        let tablet: TabletId = request.take(2)?;
        let table = self.tablets.catalog.table(tablet.table).await?;
        let table = table.ok_or_else(|| Exception::NotServing(tablet.clone()))?;
        let user = self.tablets.catalog.authenticate(request.take(1)?).await?;
        let numbers = Numbers { columns: 4, iterators: 6, sampler: 13 };
        let (query, description) = parse_query(&mut request, &user, &table, numbers)?;
        let (range, batch_size, is_isolated) =
            (request.take(3)?, request.take(5)?, request.take(10)?);
        let scan = SingleScan::new(
            self.tablets.clone(),
            query,
            tablet.clone(),
            range,
            batch_size,
            is_isolated,
        );
        self.start(Box::new(scan), tablet, description.with(7, 0)).await
    }

    async fn start_multi_scan(&self, mut request: Request) -> Answer<Struct> {
        let Map::<TabletId, Vec<KeyRange>>(batch) = request.take(2)?;
        let first = batch.first().map(|(tablet, _)| tablet.clone());
        let first =
            first.filter(|first| batch.iter().all(|(tablet, _)| tablet.table == first.table));
        let first =
            first.ok_or_else(|| Exception::refused("a batch scan has to be of one table"))?;
        let user = self.tablets.catalog.authenticate(request.take(1)?).await?;
        let table = self.tablets.catalog.table(first.table).await?;
        let table = table.ok_or_else(|| SecurityCode::NoSuchTable.of(&user.name))?;
        let numbers = Numbers { columns: 3, iterators: 4, sampler: 9 };
        let (query, description) = parse_query(&mut request, &user, &table, numbers)?;
        let scan = MultiScan::new(self.tablets.clone(), query, batch);
        self.start(Box::new(scan), first, description.with(7, 1)).await
    }

    async fn start(
        &self,
        scan: Box<dyn Scan>,
        tablet: TabletId,
        description: Struct,
    ) -> Answer<Struct> {
        let (id, extent, now) = (self.scanners.new_id(), tablet.extent(), Instant::now());
        let description = description.with(14, id.cast_signed());
        let active =
            ActiveScan { description, tablet, started: now, last_call: now, is_running: false };
        let (heartbeat, footprint) = (scan.heartbeat(), scan.footprint());
        let mut session = Session {
            next: advance(scan),
            task: None,
            heartbeat,
            footprint,
            listing: self.active.add(id, active),
        };
        let (result, has_more) = session.wait(self.tablets.catalog.node()).await?;
        if has_more {
            self.scanners.open(id, extent, session)?;
        }
        Ok(Struct::default().with(1, id.cast_signed()).with(2, result))
    }

    async fn advance(&self, id: u64) -> Answer<Struct> {
        let session = self.scanners.renew::<Session>(id).map_err(|_| Exception::NoSuchSession)?;
        let mut session = session
            .try_lock()
            .map_err(|_| Exception::refused("another call is reading the scan"))?;
        let outcome = session.wait(self.tablets.catalog.node()).await;
        match outcome {
            Ok((_, true)) => self.scanners.park(id, &mut *session),
            _ => self.scanners.close(id, Ending::Closed),
        }
        outcome.map(|(result, _)| result)
    }

    async fn list(&self, mut request: Request) -> Answer<Vec<Struct>> {
        let user = self.tablets.catalog.authenticate(request.take(1)?).await?;
        user.require_system(SystemPermission::System)?;
        let millis = |since: Instant| since.elapsed().as_millis() as i64;
        Ok(self.active.describe(
            |ActiveScan { description, tablet, started, last_call, is_running }| {
                let times =
                    description.clone().with(5, millis(*started)).with(6, millis(*last_call));
                times
                    .with(8, i32::from(*is_running))
                    .with(4, tablet.table.to_string())
                    .with(9, tablet.clone())
            },
        ))
    }
}

fn advance(mut scan: Box<dyn Scan>) -> BoxFuture<'static, Advanced> {
    let next = async move {
        let outcome = scan.advance().await;
        (scan, outcome)
    };
    next.boxed()
}

impl Session {
    async fn wait(&mut self, node: &Node) -> Answer<(Struct, bool)> {
        self.listing.update(|scan| (scan.last_call, scan.is_running) = (Instant::now(), true));
        let Ok((scan, outcome)) = timeout(HEARTBEAT, &mut self.next).await else {
            self.detach(node);
            return Ok((self.heartbeat.clone(), true));
        };
        self.listing.update(|scan| scan.is_running = false);
        (self.footprint, self.next, self.task) = (scan.footprint(), advance(scan), None);
        outcome
    }

    /// The batch may be holding a lock or waiting for one, so it has to go on even if the client never calls again.
    fn detach(&mut self, node: &Node) {
        if self.task.is_none() {
            let (sender, result) = oneshot::channel();
            let result =
                async { if let Ok(advanced) = result.await { advanced } else { pending().await } };
            let work = std::mem::replace(&mut self.next, result.boxed());
            self.task = Some(node.spawn_owned(work.map(|advanced| drop(sender.send(advanced)))));
        }
    }
}

impl OpenScanner for Session {
    fn shrink(&mut self) -> Footprint {
        self.footprint.clone()
    }
}

/// Also returns the query's part of an `ActiveScan`.
fn parse_query(
    request: &mut Request,
    user: &User,
    table: &Table,
    at: Numbers,
) -> Answer<(Query, Struct)> {
    user.authorize(Action::Scan, table)?;
    if request.take::<Struct>(at.sampler).is_ok() {
        return Err(Exception::unsupported("samples"));
    }
    let columns: Vec<Struct> = request.take(at.columns)?;
    let iterators = Iterators {
        settings: request.take(at.iterators)?,
        options: request.take(at.iterators + 1)?,
    };
    let authorizations: Vec<Bytes> = request.take(at.iterators + 2)?;
    let description = Struct::default()
        .with(2, request.client.to_string())
        .with(3, user.name.clone())
        .with(10, columns.clone())
        .with(11, iterators.settings.clone())
        .with(12, iterators.options.clone())
        .with(13, authorizations.clone());
    let column = |mut fields: Struct| (fields.take(1).unwrap_or_default(), fields.take(2));
    let viewer = Viewer {
        authorizations: user.claim(authorizations)?,
        columns: columns.into_iter().map(column).collect(),
    };
    let batch_time =
        Some(request.take(at.sampler + 1)?).filter(|millis| (1..i64::MAX).contains(millis));
    let query = Query {
        viewer: Arc::new(viewer),
        iterators,
        waits_for_writes: request.take(at.iterators + 3)?,
        batch_time: batch_time.map(|millis| Duration::from_millis(millis.cast_unsigned())),
    };
    Ok((query, description))
}

/// A list of `TKeyValue`.
fn encode(entries: Vec<Entry>) -> Vec<Struct> {
    entries
        .into_iter()
        .map(|Entry { key, value }| Struct::default().with(1, key).with(2, value))
        .collect()
}
