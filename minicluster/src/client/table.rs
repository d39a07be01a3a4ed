//! Reads and writes of one table.

use std::fmt;

use bytes::Bytes;

use super::cell::copy;
use super::route::Route;
use super::{Cell, Client, Condition, Goal, Mutation, TableName};
use crate::node::{Attempt, Retry};
use crate::rpc::proto::{self, ConditionalWriteRequest, GetRequest};
use crate::rpc::{Method, validate_column, validate_row};
use crate::schema::TableId;
use crate::{ErrorKind, Result};

/// A handle to a table. It is cheap to clone. It stays with its table through a rename, and does not
/// carry over to a new table of that name.
///
/// Rows, families, qualifiers and values are any bytes. Each method tries again until the client's
/// timeout, so a write whose reply was lost can apply twice. A read can be stale if the client still
/// knows a zombie as the tablet's host.
#[derive(Clone)]
pub struct Table {
    pub(super) client: Client,
    pub(super) name: TableName,
}

impl Table {
    pub(crate) fn new(client: Client, name: TableName) -> Self {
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
