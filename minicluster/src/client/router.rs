//! Finds the server that has a row, and takes one request there.
//!
//! ZooKeeper says where the metadata tablet is, and the metadata table where the others are. Lookups
//! are verified reads, so a zombie that holds the metadata tablet cannot send anyone round in circles.
//! Each request says which tablets it expects, and its reply corrects that where the server knows
//! better, which often saves the lookup.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use minicluster_storage::RowRange;
use parking_lot::Mutex;

use super::route::{Route, RouteCache};
use crate::coordination::{Catalog, paths};
use crate::error::{Error, ErrorKind, Result, error};
use crate::node::{Attempt, Node};
use crate::rpc::proto::{self, ScanRequest};
use crate::rpc::{CellBlock, Method, Rpc, has_effect};
use crate::schema::{
    Cell, Instance, Spot, TableId, TableRecord, TableState, TabletRow, metadata_key, record,
};

/// How many tablets a lookup fetches, since their neighbours tend to be wanted next.
const LOOKUP_ROWS: u32 = 8;
/// How long the metadata's host may be silent before a caller begins to watch for its replacement.
const METADATA_SILENCE: Duration = Duration::from_millis(50);

/// A table, with the name that messages call it by.
#[derive(Clone, Debug)]
pub(crate) struct TableName {
    pub(crate) id: TableId,
    pub(crate) name: Arc<str>,
}

impl TableName {
    pub(crate) fn new(id: TableId, name: &str) -> Self {
        Self { id, name: name.into() }
    }

    pub(crate) fn metadata() -> Self {
        Self::new(TableId::METADATA, "metadata")
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A row of the metadata table, with the version that an update to it must name.
#[derive(Clone, Debug)]
pub(crate) struct StoredRow {
    pub(crate) row: TabletRow,
    pub(crate) version: Bytes,
}

impl StoredRow {
    fn decode(cells: &[Cell]) -> Result<Self> {
        let column = |name: &str| {
            let cell = cells.iter().find(|cell| cell.qualifier == name);
            cell.map(|cell| cell.value.clone()).unwrap_or_default()
        };
        let key = cells[0].row.escape_ascii();
        let row = record::decode(&column(TabletRow::STATE), format_args!("metadata row {key}"))?;
        Ok(Self { row, version: column(TabletRow::VERSION) })
    }
}

pub(crate) struct Router {
    rpc: Rpc,
    catalog: Box<dyn Catalog>,
    cache: Mutex<RouteCache>,
}

impl Router {
    pub(crate) fn new(rpc: Rpc, catalog: impl Catalog) -> Self {
        Self { rpc, catalog: Box::new(catalog), cache: Mutex::default() }
    }

    pub(crate) fn node(&self) -> &Node {
        self.rpc.node()
    }

    pub(crate) fn rpc(&self) -> &Rpc {
        &self.rpc
    }

    pub(crate) fn catalog(&self) -> &dyn Catalog {
        &*self.catalog
    }

    /// Makes one call to the server that `route` names.
    pub(super) async fn call<M: Method>(
        &self,
        table: &TableName,
        route: &Route,
        attempt: Attempt,
        request: M,
    ) -> Result<M::Reply> {
        let reply = self.exchange(route.server, [route], attempt, request).await;
        reply.map_err(|error| self.failed(table, route, error))
    }

    /// Makes one call that relies on `routes`, and learns from its reply.
    pub(super) async fn exchange<'a, M: Method>(
        &self,
        server: Instance,
        routes: impl IntoIterator<Item = &'a Route>,
        attempt: Attempt,
        request: M,
    ) -> Result<M::Reply> {
        let mut locations = routes.into_iter().filter_map(Route::assumption).collect();
        let reply = self.rpc.exchange(server, attempt, request, &mut locations).await;
        let is_news = locations.into_iter().map(|hint| self.cache.lock().follow(hint));
        if is_news.filter(|is_news| *is_news).count() > 0 {
            self.node().counters().hints_followed.increment();
        }
        reply
    }

    /// Forgets a route that did not work, and names its tablet in the error.
    pub(super) fn failed(&self, table: &TableName, route: &Route, error: Error) -> Error {
        if route.is_pinned() {
            return error.introduced("the client is pinned to");
        }
        if error.kind() != ErrorKind::Busy {
            self.cache.lock().forget(route);
        }
        error.introduced(format_args!("tablet {table}{} is on", route.extent.rows))
    }

    pub(super) fn cached(&self, table: TableId, spot: Spot<'_>) -> Option<Route> {
        self.cache.lock().find(table, spot)
    }

    /// Finds the route to the tablet that holds `spot`, which is not in the cache.
    pub(super) async fn look_up(
        &self,
        table: &TableName,
        spot: Spot<'_>,
        attempt: Attempt,
    ) -> Result<Route> {
        if table.id == TableId::METADATA {
            return self.locate_metadata().await;
        }
        self.node().counters().lookups.increment();
        let keys = metadata_key::from(table.id, spot);
        let (found, _) = self.read_metadata(&keys, LOOKUP_ROWS, attempt).await?;
        let mut tablets = found.iter().map(|stored| &stored.row);
        tablets.clone().filter_map(Route::of).for_each(|route| self.cache.lock().remember(route));

        let tablet = tablets.next().filter(|tablet| spot.is_in(&tablet.extent.rows));
        if let Some(route) = tablet.and_then(Route::of) {
            return Ok(route);
        }
        if self.require_table(table).await?.state == TableState::Disabled {
            return Err(error!(TableDisabled, "the table {table} is disabled; enable it first"));
        }
        let rows =
            tablet.map_or_else(|| RowRange::row(spot.key()), |tablet| tablet.extent.rows.clone());
        Err(error!(Unavailable, "tablet {table}{rows} is not assigned to a server"))
    }

    pub(super) async fn require_table(&self, table: &TableName) -> Result<TableRecord> {
        match self.catalog.table(table.id).await? {
            Some(record) if record.is_visible() => Ok(record),
            _ => Err(error!(TableNotFound, "the table {table} has been deleted")),
        }
    }

    async fn locate_metadata(&self) -> Result<Route> {
        if let Some(route) = self.cached(TableId::METADATA, Spot::At(&[])) {
            return Ok(route);
        }
        self.node().counters().lookups.increment();
        let root = self.catalog.record(paths::ROOT).await?;
        let route = root.and_then(|(root, _)| Route::of(&root));
        route
            .inspect(|route| self.cache.lock().remember(route.clone()))
            .ok_or_else(|| error!(Unavailable, "the metadata tablet is not assigned to a server"))
    }

    pub(crate) fn forget_routes(&self) {
        *self.cache.lock() = RouteCache::default();
    }

    /// Makes one call to the host of the metadata tablet. If that host is silent, the call ends as soon as
    /// the tablet has been taken from it, because the recovery of every other tablet waits for such calls.
    pub(crate) async fn call_metadata<M: Method>(
        &self,
        attempt: Attempt,
        request: M,
    ) -> Result<M::Reply> {
        let route = self.locate_metadata().await?;
        let table = TableName::metadata();
        let is_replaced = async {
            tokio::time::sleep(METADATA_SILENCE).await;
            Box::pin(self.await_replacement(route.server, has_effect(M::CALL))).await
        };
        tokio::select! {
            biased;
            reply = self.call(&table, &route, attempt, request) => reply,
            Ok(()) = is_replaced => {
                let kind = if has_effect(M::CALL) { ErrorKind::UnknownOutcome } else { ErrorKind::Unavailable };
                let error = Error::new(kind, format_args!("{}, which has been replaced", route.server.node));
                Err(self.failed(&table, &route, error))
            }
        }
    }

    /// Waits until the root record no longer names `host`. A call that `has_effect` must not land after its
    /// caller has given up, so for that the host must also have lost its lock: the manager has then closed
    /// its logs before changing the record.
    async fn await_replacement(&self, host: Instance, has_effect: bool) -> Result<()> {
        while let Some((root, version)) = self.catalog.record::<TabletRow>(paths::ROOT).await? {
            if root.server().is_none_or(|server| server.instance != host)
                && !(has_effect && self.catalog.lock_holder(&paths::server(host)).await?.is_some())
            {
                return Ok(());
            }
            self.catalog.changed(paths::ROOT, version).await?;
        }
        Err(error!(Unavailable, "there is no root record"))
    }

    /// One verified read of the metadata table: the first rows in `keys`, and the keys after them.
    pub(crate) async fn read_metadata(
        &self,
        keys: &RowRange,
        max_rows: u32,
        attempt: Attempt,
    ) -> Result<(Vec<StoredRow>, Option<RowRange>)> {
        let request = |keys: &RowRange| metadata_scan(keys, max_rows);
        let mut reply = self.call_metadata(attempt, request(keys)).await?;
        // A batch can end among deleted rows, and callers take an empty one for the end.
        while let Some(start) = reply.resume.take_if(|_| reply.cells.is_empty()) {
            reply = self
                .call_metadata(attempt, request(&RowRange::new(start, keys.end().cloned())))
                .await?;
        }
        let rest = reply.resume.map(|start| RowRange::new(start, keys.end().cloned()));
        Ok((stored_rows(reply.cells)?, rest))
    }

    /// The row of the tablet that holds `spot`, and then those of up to `count` tablets before it, going down.
    /// Beside a split or a merge, they can have gaps or overlaps.
    pub(crate) async fn tablets_down_from(
        &self,
        table: TableId,
        spot: Spot<'_>,
        count: u32,
        attempt: Attempt,
    ) -> Result<Vec<TabletRow>> {
        let from_spot = metadata_key::from(table, spot);
        let (mut rows, _) = self.read_metadata(&from_spot, 1, attempt).await?;
        let first = metadata_key::from(table, Spot::At(&[])).start().clone();
        let below = RowRange::new(first, Some(from_spot.start().clone()));
        let request = ScanRequest { reverse: true, ..metadata_scan(&below, count) };
        rows.extend(stored_rows(self.call_metadata(attempt, request).await?.cells)?);
        Ok(rows.into_iter().map(|stored| stored.row).collect())
    }

    /// Every row that describes a tablet of `table`.
    pub(crate) async fn tablets(&self, table: TableId, attempt: Attempt) -> Result<Vec<TabletRow>> {
        if table == TableId::METADATA {
            let root = self.catalog.record(paths::ROOT).await?;
            return Ok(root.into_iter().map(|(root, _)| root).collect());
        }
        self.scan_metadata(metadata_key::from(table, Spot::At(&[])), attempt).await
    }

    /// All rows in `keys`, read within one attempt.
    pub(crate) async fn scan_metadata(
        &self,
        keys: RowRange,
        attempt: Attempt,
    ) -> Result<Vec<TabletRow>> {
        let (mut tablets, mut keys) = (Vec::new(), Some(keys));
        while let Some(page) = &keys {
            let (rows, rest) = self.read_metadata(page, u32::MAX, attempt).await?;
            tablets.extend(rows.into_iter().map(|stored| stored.row));
            keys = rest;
        }
        Ok(tablets)
    }
}

fn metadata_scan(keys: &RowRange, max_rows: u32) -> ScanRequest {
    ScanRequest {
        table: TableId::METADATA.0,
        ranges: vec![keys.into()],
        selection: Some(proto::Selection::newest(None, &[])),
        batch_rows: max_rows,
        verified: true,
        ..ScanRequest::default()
    }
}

fn stored_rows(cells: Bytes) -> Result<Vec<StoredRow>> {
    let cells: Vec<_> = CellBlock::new(cells).collect::<Result<_>>()?;
    cells.chunk_by(|a, b| a.row == b.row).map(StoredRow::decode).collect()
}
