//! A table, and the operations on one of its rows.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use tokio::time::Instant;

use crate::client::Client;
use crate::error::{Error, Result, error};
use crate::filter::Condition;
use crate::locator::{Locator, Region, Spot};
use crate::mutation::{Append, Delete, Increment, Mutation, Put};
use crate::query::Get;
use crate::retry::Retry;
use crate::row::{Row, malformed};
use crate::transport::{Method, Reply, Request};
use crate::wire::pb::{self, RegionSpecifier, multi_request};

/// A table. It is cheap to clone, and any number of operations can run on it at once.
#[derive(Clone)]
pub struct Table {
    pub(crate) client: Client,
    pub(crate) locator: Arc<Locator>,
}

impl Table {
    pub(crate) fn new(client: Client, locator: Arc<Locator>) -> Self {
        Self { client, locator }
    }

    /// The table's name, with its namespace unless that is the default one.
    pub fn name(&self) -> &str {
        &self.locator.table
    }

    /// Reads a row. One that does not exist is [empty](Row::is_empty).
    pub async fn get(&self, get: Get) -> Result<Row> {
        get.check()?;
        let request =
            |region| Request::new(Method::GET, &pb::GetRequest { region, get: get.message() });
        let mut retry = self.retry("read from");
        let (_, Reply::<pb::GetResponse> { message, mut cells }) =
            retry.run(|deadline| self.call(&get.row, request, deadline)).await?;
        Row::decode(get.row, message.row, &mut cells).map_err(Error::without_effect)
    }

    /// Writes a row's columns together.
    pub async fn put(&self, put: Put) -> Result<()> {
        self.mutate(put.into()).await.map(drop)
    }

    /// Deletes a row, or parts of it.
    pub async fn delete(&self, delete: Delete) -> Result<()> {
        self.mutate(delete.into()).await.map(drop)
    }

    /// Adds to counters, and returns their [new values](Row::counter).
    pub async fn increment(&self, increment: Increment) -> Result<Row> {
        self.mutate(increment.into()).await
    }

    /// Appends to values, and returns the new ones.
    pub async fn append(&self, append: Append) -> Result<Row> {
        self.mutate(append.into()).await
    }

    /// Applies several mutations of one row together. Returns the new cells of the increments and appends among them.
    pub async fn mutate_row(
        &self,
        mutations: impl IntoIterator<Item: Into<Mutation>>,
    ) -> Result<Row> {
        let mutations: Vec<_> = mutations.into_iter().map(Into::into).collect();
        let applied = self.transact(None, &mutations).await?;
        applied.ok_or_else(|| malformed("it rejects a transaction that has no condition"))
    }

    /// Applies one or more mutations of one row together, if the row meets the `condition`. Returns whether it did.
    ///
    /// After an attempt that gets no answer, this fails with [`UnknownOutcome`](crate::ErrorKind::UnknownOutcome).
    pub async fn check_and_mutate(
        &self,
        condition: Condition,
        mutations: impl IntoIterator<Item: Into<Mutation>>,
    ) -> Result<bool> {
        let mutations: Vec<_> = mutations.into_iter().map(Into::into).collect();
        Ok(self.transact(Some(condition), &mutations).await?.is_some())
    }

    async fn mutate(&self, mutation: Mutation) -> Result<Row> {
        mutation.check()?;
        let (nonce_group, nonce) = (self.client.nonce_group(), self.client.random());
        let request = |region| {
            let message = pb::MutateRequest {
                region,
                mutation: mutation.message(nonce),
                condition: None,
                nonce_group,
            };
            Request::new(Method::MUTATE, &message).with_cells(&mutation.cells)
        };
        let mut retry = self.retry("write to");
        let (_, Reply::<pb::MutateResponse> { message, mut cells }) =
            retry.run(|deadline| self.call(&mutation.row, request, deadline)).await?;
        Row::decode(mutation.row, message.row.unwrap_or_default(), &mut cells)
    }

    /// Returns nothing if the condition has not held.
    async fn transact(
        &self,
        condition: Option<Condition>,
        mutations: &[Mutation],
    ) -> Result<Option<Row>> {
        mutations.iter().try_for_each(Mutation::check)?;
        let row = match mutations {
            [first, rest @ ..] if rest.iter().all(|other| other.row == first.row) => &first.row,
            _ => {
                return Err(error!(
                    InvalidInput,
                    "a transaction takes one or more mutations of one row"
                ));
            }
        };
        let (nonce_group, nonce) = (self.client.nonce_group(), self.client.random());
        let condition = condition.map(|condition| condition.on(row.clone()));
        let block: Vec<u8> =
            mutations.iter().flat_map(|mutation| &mutation.cells).copied().collect();
        let request = |region| {
            let action = |(index, mutation): (_, &Mutation)| multi_request::Action {
                index,
                mutation: Some(mutation.message(nonce)),
                ..Default::default()
            };
            let actions = (0..).zip(mutations).map(action).collect();
            let batch = multi_request::Batch {
                region,
                is_atomic: true,
                actions,
                condition: condition.clone(),
            };
            let message = pb::MultiRequest { batches: vec![batch], nonce_group, condition: None };
            Request::new(Method::multi(true), &message).with_cells(&block)
        };
        let attempt = |deadline| async move {
            let (region, reply) = self.call(row, request, deadline).await?;
            outcome_of_transaction(row, reply)
                .inspect_err(|error| self.locator.note_failure(&region, error))
        };
        let retry = self.retry("write to");
        (if condition.is_some() { retry.at_most_once() } else { retry }).run(attempt).await
    }

    pub(crate) fn retry(&self, verb: &'static str) -> Retry<'_> {
        Retry::new(&self.client, verb, self.name())
    }

    /// Makes one attempt at a call to the region that has `row`.
    async fn call<'a, M: Message + Default>(
        &self,
        row: &[u8],
        request: impl Fn(RegionSpecifier) -> Request<'a>,
        deadline: Instant,
    ) -> Result<(Arc<Region>, Reply<M>)> {
        let region = self.locator.locate(&self.client, Spot::At(row), deadline).await?;
        let reply = self.call_region(&region, &request(region.name.clone()), deadline).await?;
        Ok((region, reply))
    }

    pub(crate) async fn call_region<M: Message + Default>(
        &self,
        region: &Arc<Region>,
        request: &Request<'_>,
        deadline: Instant,
    ) -> Result<Reply<M>> {
        let reply = self.client.transport().call(&region.server, request, deadline).await;
        reply.inspect_err(|error| self.locator.note_failure(region, error))
    }
}

fn outcome_of_transaction(row: &Bytes, reply: Reply<pb::MultiResponse>) -> Result<Option<Row>> {
    let Reply { message, mut cells } = reply;
    let [batch] =
        message.batches.try_into().map_err(|_| malformed("it is not about one region"))?;
    let pb::multi_response::Batch { outcomes, exception, is_applied } = batch;
    if let Some(exception) =
        exception.iter().chain(outcomes.iter().flat_map(|it| &it.exception)).next()
    {
        return Err(Error::of_action(exception));
    }
    let mut made = Row::empty(row.clone());
    for result in outcomes.into_iter().filter_map(|outcome| outcome.row) {
        made.extend(Row::decode(row.clone(), result, &mut cells)?);
    }
    made.sort();
    let is_applied = is_applied
        .ok_or_else(|| malformed("it does not say whether the transaction has applied"))?;
    Ok(is_applied.then_some(made))
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Table").field(&self.name()).finish()
    }
}
