//! Typed reads and conditional updates of tablet rows, for managers and servers.
//!
//! An update reads the row, changes it, and writes it back if its version is still the same. If it is
//! not, or the outcome is unknown, the update starts again from the read. A change must therefore be
//! *idempotent*: shown its own result, it leaves that alone.
//!
//! Reads are verified and writes carry the writer's lock, which is checked where they land: by the
//! metadata tablet's host, or for the root record by ZooKeeper. So a zombie can neither mislead a
//! reader nor change a row. Everything here waits out transient failures, for as long as it takes.

use bytes::Bytes;
use minicluster_storage::RowRange;
use tokio::sync::Semaphore;
use zk_emulator::Op;

use crate::client::{Condition, Mutation, Router, StoredRow};
use crate::coordination::{ZooKeeper, paths};
use crate::error::{Result, error};
use crate::node::{Attempt, Breakpoint, Node, Retry};
use crate::rpc::Rpc;
use crate::rpc::proto::ConditionalWriteRequest;
use crate::schema::{Extent, LockId, Spot, TableId, TabletRow, metadata_key, record};

/// More requests than this would only queue at the metadata tablet until their deadlines.
const CONCURRENT_REQUESTS: usize = 64;
const PAGE_ROWS: u32 = 64;

pub(crate) struct Metadata {
    router: Router,
    zookeeper: ZooKeeper,
    lock: LockId,
    requests: Semaphore,
}

/// What a write to a row is conditional on.
enum Version {
    Root(i32),
    Row(Bytes),
    Absent,
}

impl Metadata {
    pub(crate) fn new(rpc: Rpc, zookeeper: ZooKeeper, lock: LockId) -> Self {
        let router = Router::new(rpc.holding(lock.clone()), zookeeper.clone());
        Self { router, zookeeper, lock, requests: Semaphore::new(CONCURRENT_REQUESTS) }
    }

    fn node(&self) -> &Node {
        self.router.node()
    }

    /// The row of the tablet with exactly this extent.
    pub(crate) async fn tablet(&self, extent: &Extent) -> Result<Option<TabletRow>> {
        Ok(self.read(extent).await?.0.filter(|row| row.extent == *extent))
    }

    /// The row of the tablet that holds `spot`. None while a split is half done.
    pub(crate) async fn tablet_at(
        &self,
        table: TableId,
        spot: Spot<'_>,
    ) -> Result<Option<TabletRow>> {
        if table == TableId::METADATA {
            return self.tablet(&Extent::metadata()).await;
        }
        let (mut rows, _) = self.scan(&metadata_key::from(table, spot), 1).await?;
        Ok(rows.pop().map(|stored| stored.row).filter(|row| row.extent.contains(table, spot)))
    }

    /// The rows of the first few tablets of `table`, from the one that holds `row`.
    pub(crate) async fn page(&self, table: TableId, row: &[u8]) -> Result<Vec<TabletRow>> {
        if table == TableId::METADATA {
            return Ok(self.tablet(&Extent::metadata()).await?.into_iter().collect());
        }
        let (rows, _) = self.scan(&metadata_key::from(table, Spot::At(row)), PAGE_ROWS).await?;
        Ok(rows.into_iter().map(|stored| stored.row).collect())
    }

    /// The rows of the tablets of `table` that hold any of `rows`. This is no snapshot: beside a split
    /// or a merge, it can have gaps or overlaps among the tablets that those have reserved.
    pub(crate) async fn tablets(&self, table: TableId, rows: &RowRange) -> Result<Vec<TabletRow>> {
        if table == TableId::METADATA {
            return self.page(table, rows.start()).await;
        }
        let wanted = Extent { table, rows: rows.clone() };
        let is_last =
            |tablet: &TabletRow| tablet.extent.rows.end().is_none_or(|end| !rows.contains(end));
        let (mut tablets, mut keys) =
            (Vec::new(), Some(metadata_key::from(table, Spot::At(rows.start()))));
        while let Some(page) = keys.filter(|_| !tablets.last().is_some_and(is_last)) {
            let found;
            (found, keys) = self.scan(&page, PAGE_ROWS).await?;
            tablets.extend(found.into_iter().map(|stored| stored.row));
        }
        tablets.retain(|tablet| tablet.extent.overlaps(&wanted));
        Ok(tablets)
    }

    /// The rows of all tablets, from the metadata tablet's on. This is no snapshot either.
    pub(crate) async fn all_tablets(&self) -> Result<Vec<TabletRow>> {
        let mut tablets = self.page(TableId::METADATA, &[]).await?;
        let mut keys = Some(RowRange::all());
        while let Some(page) = keys {
            let found;
            (found, keys) = self.scan(&page, u32::MAX).await?;
            tablets.extend(found.into_iter().map(|stored| stored.row));
        }
        Ok(tablets)
    }

    /// Changes the row of the tablet with exactly this extent, if there is one, and returns it if it
    /// still has that extent. The change may move its start, but not its end.
    pub(crate) async fn update(
        &self,
        extent: &Extent,
        mut change: impl FnMut(&mut TabletRow),
    ) -> Result<Option<TabletRow>> {
        let is_it = |row: &TabletRow| row.extent == *extent;
        let change = |row: &mut Option<TabletRow>| {
            row.iter_mut().filter(|row| is_it(row)).for_each(&mut change);
        };
        Ok(self.replace(extent, change).await?.filter(is_it))
    }

    /// Adds a row, unless a tablet of its table has the same end.
    pub(crate) async fn create(&self, new: TabletRow) -> Result<()> {
        let create = |row: &mut Option<TabletRow>| _ = row.get_or_insert_with(|| new.clone());
        self.replace(&new.extent, create).await.map(drop)
    }

    /// Removes the row of the tablet with exactly this extent if `is_due` says so.
    pub(crate) async fn delete_if(
        &self,
        extent: &Extent,
        is_due: impl Fn(&TabletRow) -> bool,
    ) -> Result<()> {
        let delete =
            |row: &mut Option<TabletRow>| _ = row.take_if(|r| r.extent == *extent && is_due(r));
        self.replace(extent, delete).await.map(drop)
    }

    /// Changes whatever is stored under the key of `extent`, and returns the result.
    async fn replace(
        &self,
        extent: &Extent,
        mut change: impl FnMut(&mut Option<TabletRow>),
    ) -> Result<Option<TabletRow>> {
        let mut retry = Retry::forever(self.node(), &"update the metadata");
        let mut may_have_landed = false;
        loop {
            let (old, version) = match self.read(extent).await {
                // A caller takes an error to mean that nothing has changed.
                Err(error) if may_have_landed => {
                    retry.back_off(&error).await;
                    continue;
                }
                read => read?,
            };
            let mut new = old.clone();
            change(&mut new);
            if new == old {
                return Ok(new);
            }
            if let (Some(old), Some(new)) = (&old, &mut new) {
                new.revision += u64::from((&old.files, old.sequence) != (&new.files, new.sequence));
            }
            self.node().breakpoint(Breakpoint::BeforeMetadataUpdate, Some(extent.table)).await?;
            let written = self.write(extent, version, new.as_ref(), &retry).await;
            may_have_landed = written.is_err();
            match written {
                Ok(true) => return Ok(new),
                Ok(false) => {}
                Err(error) => retry.after(error).await?,
            }
        }
    }

    async fn read(&self, extent: &Extent) -> Result<(Option<TabletRow>, Version)> {
        let found = if extent.table == TableId::METADATA {
            let read = |_| self.zookeeper.catalog().record(paths::ROOT);
            let root = Retry::forever(self.node(), &"read the root record").run(read).await?;
            root.map(|(row, version)| (Some(row), Version::Root(version)))
        } else {
            let (mut rows, _) = self.scan(&RowRange::row(metadata_key::of(extent)), 1).await?;
            rows.pop().map(|stored| (Some(stored.row), Version::Row(stored.version)))
        };
        Ok(found.unwrap_or((None, Version::Absent)))
    }

    async fn scan(&self, keys: &RowRange, max: u32) -> Result<(Vec<StoredRow>, Option<RowRange>)> {
        let _turn = self.requests.acquire().await;
        let read = |attempt| self.router.read_metadata(keys, max, attempt);
        Retry::forever(self.node(), &"read the metadata").run(read).await
    }

    /// Returns whether the row still had `version`.
    async fn write(
        &self,
        extent: &Extent,
        version: Version,
        row: Option<&TabletRow>,
        retry: &Retry<'_>,
    ) -> Result<bool> {
        let condition = match (version, row) {
            (Version::Root(version), Some(row)) => {
                let set = Op::set_data(paths::ROOT, record::encode(row), Some(version));
                return self.zookeeper.fenced(&self.lock, [set]).await;
            }
            _ if extent.table == TableId::METADATA => {
                return Err(error!(InvalidState, "the root record is neither added nor removed"));
            }
            (Version::Row(version), _) => {
                Condition::equals(TabletRow::FAMILY, TabletRow::VERSION, version)
            }
            _ => Condition::absent(TabletRow::FAMILY, TabletRow::VERSION),
        };
        let _turn = self.requests.acquire().await;
        self.write_row(extent, condition, row, retry.attempt()).await
    }

    async fn write_row(
        &self,
        extent: &Extent,
        condition: Condition,
        row: Option<&TabletRow>,
        attempt: Attempt,
    ) -> Result<bool> {
        let mutation = Mutation::new(metadata_key::of(extent));
        let mutation = match row {
            Some(row) => mutation
                .put(TabletRow::FAMILY, TabletRow::STATE, record::encode(row))
                .put(TabletRow::FAMILY, TabletRow::VERSION, self.node().unique_name()),
            None => mutation.delete_row(),
        };
        let request = ConditionalWriteRequest {
            envelope: None,
            table: TableId::METADATA.0,
            conditions: vec![condition.0],
            mutation: Some(mutation.0),
            authorizations: Vec::new(),
        };
        Ok(self.router.call_metadata(attempt, request).await?.applied)
    }
}
