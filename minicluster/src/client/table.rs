//! Reads and writes of one table.

use std::fmt;

use bytes::Bytes;

use super::cell::copy;
use super::router::Route;
use super::{Cell, Client, Condition, Goal, Mutation, TableName};
use crate::node::{Attempt, Retry};
use crate::rpc::proto::admin_request::{self, Operation};
use crate::rpc::proto::{self, ConditionalWriteRequest, FlushRequest, GetRequest};
use crate::rpc::{Method, validate_column, validate_row};
use crate::schema::{Extent, NodeId, TableId, TabletRow};
use crate::{ErrorKind, Result};

/// A handle to a table. It is cheap to clone, and does not carry over to a new table of that name.
///
/// Rows, families, qualifiers and values are any bytes. Each method tries again until the client's
/// timeout, so a write whose reply was lost can apply twice. A read can be stale if the client still
/// knows a zombie as the tablet's host.
#[derive(Clone)]
pub struct Table {
    pub(super) client: Client,
    pub(super) name: TableName,
}

/// What the metadata says of a tablet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TabletInfo {
    /// Its table and rows.
    pub extent: Extent,
    /// The server that has loaded it. That one may have died since.
    pub server: Option<NodeId>,
    /// Its sorted files, as paths in the cluster's [filesystem](crate::MiniCluster::filesystem).
    pub files: Vec<String>,
}

impl TabletInfo {
    fn new(row: TabletRow) -> Self {
        Self {
            server: row.host().map(|host| host.instance.node),
            files: row.files.into_iter().map(|file| file.path).collect(),
            extent: row.extent,
        }
    }
}

impl Table {
    pub(super) fn new(client: Client, name: TableName) -> Self {
        Self { client, name }
    }

    /// The table's id.
    pub fn id(&self) -> TableId {
        self.name.id
    }

    /// The name that the table had when this handle was made.
    pub fn name(&self) -> &str {
        &self.name.name
    }

    /// The newest value of a column.
    pub async fn get(
        &self,
        row: impl AsRef<[u8]>,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
    ) -> Result<Option<Bytes>> {
        validate_column(family.as_ref(), qualifier.as_ref())?;
        let column = proto::Column { family: copy(family), qualifier: copy(qualifier) };
        Ok(self.read(copy(row), Some(column)).await?.into_iter().next().map(|cell| cell.value))
    }

    /// The newest version of each column of a row, in order.
    pub async fn get_row(&self, row: impl AsRef<[u8]>) -> Result<Vec<Cell>> {
        Ok(self.read(copy(row), None).await?.into_iter().map(Cell::new).collect())
    }

    async fn read(&self, row: Bytes, column: Option<proto::Column>) -> Result<Vec<proto::Cell>> {
        validate_row(self.id(), &row)?;
        let request = GetRequest { envelope: None, table: self.id().0, row: row.clone(), column };
        Ok(self.call("read from", &row, request).await?.cells)
    }

    /// Sets a column. When this returns, the write is in a log.
    pub async fn put(
        &self,
        row: impl AsRef<[u8]>,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        value: impl AsRef<[u8]>,
    ) -> Result<()> {
        self.mutate(Mutation::new(row).put(family, qualifier, value)).await
    }

    /// Deletes a column.
    pub async fn delete(
        &self,
        row: impl AsRef<[u8]>,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
    ) -> Result<()> {
        self.mutate(Mutation::new(row).delete(family, qualifier)).await
    }

    /// Deletes a row.
    pub async fn delete_row(&self, row: impl AsRef<[u8]>) -> Result<()> {
        self.mutate(Mutation::new(row).delete_row()).await
    }

    /// Applies a mutation.
    pub async fn mutate(&self, mutation: Mutation) -> Result<()> {
        mutation.0.validate(self.id(), &[])?;
        self.write_all(&mut vec![mutation.0], &mut None).await
    }

    /// Applies a mutation if all `conditions` hold of its row, and returns whether they did.
    ///
    /// A zombie can give neither answer. If the reply is lost this fails with
    /// [`UnknownOutcome`](ErrorKind::UnknownOutcome): a second try could be turned down because
    /// the first one applied.
    pub async fn mutate_if(
        &self,
        conditions: impl IntoIterator<Item = Condition>,
        mutation: Mutation,
    ) -> Result<bool> {
        let conditions: Vec<_> = conditions.into_iter().map(|condition| condition.0).collect();
        mutation.0.validate(self.id(), &conditions)?;
        let row = mutation.0.row.clone();
        let (table, mutation) = (self.id().0, Some(mutation.0));
        let request = ConditionalWriteRequest { envelope: None, table, conditions, mutation };

        let goal = Goal("write to", self.name());
        let mut retry = self.retry(&goal);
        loop {
            match retry.bounded(self.call_once(&row, retry.attempt(), request.clone())).await {
                Ok(reply) => return Ok(reply.applied),
                Err(error) if error.kind() == ErrorKind::UnknownOutcome => return Err(error),
                Err(error) => retry.after(error).await?,
            }
        }
    }

    /// Puts every write that has been acknowledged into files.
    pub async fn flush(&self) -> Result<()> {
        let mut next = Some(Bytes::new());
        while let Some(row) = next {
            let request = FlushRequest { envelope: None, table: self.id().0, row: row.clone() };
            next = self.call("flush", &row, request).await?.resume;
        }
        Ok(())
    }

    /// Moves the tablet that holds `row` to `server`, and waits until it is there.
    pub async fn move_tablet(&self, row: impl AsRef<[u8]>, server: NodeId) -> Result<()> {
        validate_row(self.id(), row.as_ref())?;
        let request = admin_request::MoveTablet { row: copy(row), server: server.to_string() };
        self.admin("move a tablet of", Operation::MoveTablet(request)).await
    }

    /// The table's tablets, in order.
    pub async fn tablets(&self) -> Result<Vec<TabletInfo>> {
        let router = &self.client.router;
        let list = |attempt| async move {
            let tablets = router.tablets(self.id(), attempt).await?;
            router.require_table(&self.name).await?;
            Ok(tablets.into_iter().map(TabletInfo::new).collect())
        };
        self.client.retry(&Goal("list the tablets of", self.name())).run(list).await
    }

    async fn admin(&self, verb: &'static str, operation: Operation) -> Result<()> {
        let table = admin_request::Table::Id(self.id().0);
        self.client.admin(Goal(verb, self.name()), table, operation).await.map(drop)
    }

    pub(super) fn retry<'a>(&'a self, goal: &'a Goal<'_>) -> Retry<'a> {
        self.client.retry(goal).single(self.client.pinned.is_some())
    }

    pub(super) async fn locate(&self, row: &[u8], attempt: Attempt) -> Result<Route> {
        match self.client.pinned {
            Some(server) => Ok(Route::pinned(self.id(), server)),
            None => self.client.router.locate(&self.name, row, attempt).await,
        }
    }

    /// Sends `request` to the host of `row` until it is served.
    pub(super) async fn call<M: Method + Clone>(
        &self,
        verb: &'static str,
        row: &[u8],
        request: M,
    ) -> Result<M::Reply> {
        let send = move |attempt| self.call_once(row, attempt, request.clone());
        self.retry(&Goal(verb, self.name())).run(send).await
    }

    async fn call_once<M: Method>(
        &self,
        row: &[u8],
        attempt: Attempt,
        request: M,
    ) -> Result<M::Reply> {
        let route = self.locate(row, attempt).await?;
        self.client.router.call(&self.name, &route, attempt, request).await
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("name", &self.name()).field("id", &self.id()).finish()
    }
}
