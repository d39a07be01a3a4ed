//! Reads and writes of one table.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::RowRange;

use super::route::Route;
use super::{Client, Condition, Goal, Mutation, ReadLevel, Scan, TableName};
use crate::error::{Error, ErrorKind, Result, error};
use crate::node::{Attempt, Retry};
use crate::rpc::proto::update_request::Update;
use crate::rpc::proto::{self, ConditionalWriteRequest, GetRequest, Selection, UpdateRequest};
use crate::rpc::{CellBlock, Method, validate_authorizations, validate_row};
use crate::schema::{Cell, Spot, TableId, copy, limits};

/// A handle to a table. It is cheap to clone. It stays with its table through a rename, and does not
/// carry over to a new table of that name.
///
/// Rows, families, qualifiers and values are any bytes. Each method tries again until the client's
/// timeout, so a write whose reply was lost can apply twice. By default a read can be
/// [stale](ReadLevel::Immediate).
#[derive(Clone)]
pub struct Table {
    pub(super) client: Client,
    pub(super) name: TableName,
    pub(super) level: ReadLevel,
    pub(super) authorizations: Arc<[Bytes]>,
}

impl Table {
    pub(crate) fn new(client: Client, name: TableName) -> Self {
        Self { client, name, level: ReadLevel::default(), authorizations: Arc::default() }
    }

    /// The table's id.
    pub fn id(&self) -> TableId {
        self.name.id
    }

    /// The name that the table had when this handle was made.
    pub fn name(&self) -> &str {
        &self.name.name
    }

    /// A clone whose gets and scans are of this level.
    pub fn with_read_level(&self, level: ReadLevel) -> Self {
        Self { level, ..self.clone() }
    }

    /// A clone that sees the cells whose [visibility](Mutation::visibility) these labels satisfy: in
    /// gets, scans, conditions, increments and appends. **Nobody checks that the caller has a right to
    /// them.**
    pub fn with_authorizations(&self, labels: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        Self { authorizations: labels.into_iter().map(copy).collect(), ..self.clone() }
    }

    /// The newest value of a column, of whatever visibility the handle may see.
    pub async fn get(
        &self,
        row: impl AsRef<[u8]>,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
    ) -> Result<Option<Bytes>> {
        let column = proto::Column { family: copy(family), qualifier: copy(qualifier) };
        Ok(self.read(copy(row), Some(column)).await?.pop().map(|cell| cell.value))
    }

    /// The newest version of each column of a row, in order.
    pub async fn get_row(&self, row: impl AsRef<[u8]>) -> Result<Vec<Cell>> {
        self.read(copy(row), None).await
    }

    async fn read(&self, row: Bytes, column: Option<proto::Column>) -> Result<Vec<Cell>> {
        validate_row(self.id(), &row)?;
        if self.level == ReadLevel::Eventual {
            let scan =
                Scan { selection: Selection::newest(column, &[]), ..Scan::new(RowRange::row(row)) };
            return Box::pin(async { self.scan(scan).await?.into_vec().await }).await;
        }
        let selection = Selection::newest(column, &self.authorizations);
        selection.validate(&[])?;
        let (table, verified) = (self.id().0, self.level == ReadLevel::Verified);
        let request = GetRequest {
            envelope: None,
            table,
            row: row.clone(),
            selection: Some(selection),
            verified,
        };
        CellBlock::new(self.call("read from", &row, request).await?.cells).collect()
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
        let authorizations = self.authorizations.to_vec();
        let request =
            ConditionalWriteRequest { envelope: None, table, conditions, mutation, authorizations };
        Ok(self.call_at_most_once(&row, request).await?.applied)
    }

    /// Adds to a counter, and returns its new value. A counter is a big-endian `i64`, and starts at zero.
    ///
    /// Like [`mutate_if`](Self::mutate_if), it fails with [`UnknownOutcome`](ErrorKind::UnknownOutcome)
    /// if its reply is lost.
    pub async fn increment(
        &self,
        row: impl AsRef<[u8]>,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        by: i64,
    ) -> Result<i64> {
        let value =
            self.update([copy(row), copy(family), copy(qualifier)], Update::Increment(by)).await?;
        let bytes =
            value[..].try_into().map_err(|_| error!(Internal, "the answer is no counter"))?;
        Ok(i64::from_be_bytes(bytes))
    }

    /// Like [`increment`](Self::increment), but adds bytes to the end of a column's value.
    pub async fn append(
        &self,
        row: impl AsRef<[u8]>,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        suffix: impl AsRef<[u8]>,
    ) -> Result<Bytes> {
        limits::check("value", suffix.as_ref().len(), limits::MAX_VALUE_BYTES)?;
        self.update([copy(row), copy(family), copy(qualifier)], Update::Append(copy(suffix))).await
    }

    async fn update(&self, [row, family, qualifier]: [Bytes; 3], update: Update) -> Result<Bytes> {
        validate_row(self.id(), &row)?;
        limits::check_column(&family, &qualifier)?;
        let request = UpdateRequest {
            envelope: None,
            table: self.id().0,
            row: row.clone(),
            column: Some(proto::Column { family, qualifier }),
            authorizations: self.authorizations.to_vec(),
            update: Some(update),
        };
        Ok(self.call_at_most_once(&row, request).await?.value)
    }

    /// Like [`call`](Self::call), but gives up once an attempt may have taken effect.
    async fn call_at_most_once<M: Method + Clone>(
        &self,
        row: &[u8],
        request: M,
    ) -> Result<M::Reply> {
        validate_authorizations(&self.authorizations)?;
        let may_repeat = |error: &Error| error.kind() != ErrorKind::UnknownOutcome;
        self.call_while("write to", row, request, may_repeat).await
    }

    pub(super) fn retry<'a>(&'a self, goal: &'a Goal<'_>) -> Retry<'a> {
        self.client.retry(goal).single(self.client.pinned.is_some())
    }

    pub(super) async fn locate(&self, spot: Spot<'_>, attempt: Attempt) -> Result<Route> {
        match self.known_route(spot) {
            Some(route) => Ok(route),
            None => Box::pin(self.client.router.look_up(&self.name, spot, attempt)).await,
        }
    }

    fn known_route(&self, spot: Spot<'_>) -> Option<Route> {
        match self.client.pinned {
            Some(server) => Some(Route::pinned(self.id(), server)),
            None => self.client.router.cached(self.id(), spot),
        }
    }

    /// Sends `request` to the host of `row` until it is served.
    pub(super) fn call<M: Method + Clone>(
        &self,
        verb: &'static str,
        row: &[u8],
        request: M,
    ) -> impl Future<Output = Result<M::Reply>> {
        self.call_while(verb, row, request, |_| true)
    }

    /// Unlike [`Retry::run`], this sets no second timer beside the RPC's own once the route is known.
    async fn call_while<M: Method + Clone>(
        &self,
        verb: &'static str,
        row: &[u8],
        request: M,
        may_repeat: fn(&Error) -> bool,
    ) -> Result<M::Reply> {
        let goal = Goal(verb, self.name());
        let mut retry = self.retry(&goal);
        loop {
            match self.call_once(row, &retry, request.clone()).await {
                Err(error) if may_repeat(&error) => retry.after(error).await?,
                outcome => return outcome,
            }
        }
    }

    async fn call_once<M: Method>(
        &self,
        row: &[u8],
        retry: &Retry<'_>,
        request: M,
    ) -> Result<M::Reply> {
        let (router, spot, attempt) = (&self.client.router, Spot::At(row), retry.attempt());
        let route = match self.known_route(spot) {
            Some(route) => route,
            None => Box::pin(retry.bounded(router.look_up(&self.name, spot, attempt))).await?,
        };
        router.call(&self.name, &route, attempt, request).await
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("name", &self.name()).field("id", &self.id()).finish()
    }
}
