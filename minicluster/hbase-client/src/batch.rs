//! Many gets and mutations at once, each with an outcome of its own.
//!
//! A batch goes in rounds. Each round sends every server one call with the unfinished actions of its regions, and
//! leaves for the next round those that are worth another attempt.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::join_all;
use tokio::time::Instant;

use crate::error::{Error, Result};
use crate::locator::{Region, Spot};
use crate::mutation::{Append, Delete, Increment, Mutation, Put};
use crate::query::Get;
use crate::row::{Row, malformed};
use crate::table::Table;
use crate::transport::{Address, Method, Reply, Request};
use crate::wire::pb::{self, multi_request};

/// A larger batch is sent in parts, one after the other. HBase warns of calls that have more actions.
const PART_ACTIONS: usize = 5000;
/// A server does them one after the other, each perhaps from disk, and has to be done within the RPC timeout.
const PART_GETS: usize = 1000;
const PART_BYTES: usize = 8 << 20;

/// A [`Get`] or any [`Mutation`], for a [batch](Table::batch).
#[derive(Clone, Debug)]
pub struct Action(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Read(Get),
    Write(Mutation),
}

impl From<Get> for Action {
    fn from(get: Get) -> Self {
        Self(Kind::Read(get))
    }
}

macro_rules! write_actions {
    ($($name:ident),*) => {
        $(impl From<$name> for Action {
            fn from(mutation: $name) -> Self {
                Self(Kind::Write(mutation.into()))
            }
        })*
    };
}

write_actions!(Mutation, Put, Delete, Increment, Append);

impl Action {
    pub(crate) fn check(&self) -> Result<()> {
        match &self.0 {
            Kind::Read(get) => get.check(),
            Kind::Write(mutation) => mutation.check(),
        }
    }

    pub(crate) fn size(&self) -> usize {
        match &self.0 {
            Kind::Read(get) => get.size(),
            Kind::Write(mutation) => mutation.size(),
        }
    }

    fn row(&self) -> &Bytes {
        match &self.0 {
            Kind::Read(get) => &get.row,
            Kind::Write(mutation) => &mutation.row,
        }
    }

    /// Increments and appends are sent first, and gets last. A server puts off reading the cells of puts and deletes.
    /// If it then had to skip a later mutation because its reply was full, it would skip the wrong cells.
    fn rank(&self) -> u8 {
        self.mutation().map_or(2, |mutation| u8::from(!mutation.is_delta()))
    }

    fn mutation(&self) -> Option<&Mutation> {
        if let Kind::Write(mutation) = &self.0 { Some(mutation) } else { None }
    }
}

/// An action, and how far it has got.
struct Entry<'a> {
    action: &'a Action,
    /// Its place among the caller's actions.
    place: usize,
    nonce: u64,
    /// That of its latest attempt, if there has been one.
    outcome: Option<Result<Row>>,
}

impl Entry<'_> {
    fn error(&self) -> Option<&Error> {
        self.outcome.as_ref()?.as_ref().err()
    }

    fn is_unfinished(&self) -> bool {
        self.outcome.is_none() || self.error().is_some_and(Error::is_retryable)
    }

    fn note(&mut self, outcome: Result<Row>) {
        let is_in_doubt = self.error().is_some_and(Error::may_have_applied);
        self.outcome = Some(outcome.map_err(|error| match self.action.0 {
            Kind::Read(_) => error.without_effect(),
            Kind::Write(_) => error.in_doubt_if(is_in_doubt),
        }));
    }

    fn message(&self, index: usize) -> multi_request::Action {
        let (get, mutation) = match &self.action.0 {
            Kind::Read(get) => (Some(get.message()), None),
            Kind::Write(mutation) => (None, Some(mutation.message(self.nonce))),
        };
        multi_request::Action { index: index as u32, get, mutation, endpoint_call: None }
    }
}

/// The positions of the entries that a round sends to one region, in ascending order.
struct Share {
    region: Arc<Region>,
    positions: Vec<usize>,
}

impl Table {
    /// Carries out gets and mutations, on all their servers at once. Returns the outcome of each, in the order given:
    /// the row that a get has found, the new cells of an increment or an append, and otherwise an empty row.
    ///
    /// A batch is not atomic, and its actions apply in no particular order, even those of one row.
    pub async fn batch(&self, actions: impl IntoIterator<Item: Into<Action>>) -> Vec<Result<Row>> {
        let actions: Vec<_> = actions.into_iter().map(Into::into).collect();
        self.run_batch(&actions).await
    }

    pub(crate) async fn run_batch(&self, mut actions: &[Action]) -> Vec<Result<Row>> {
        let mut outcomes = Vec::with_capacity(actions.len());
        while !actions.is_empty() {
            let part;
            (part, actions) = actions.split_at(first_part_len(actions));
            let (finished, timeout) = self.run_part(part).await;
            outcomes.extend(finished);
            // Each of the other parts might take as long to fail.
            if let Some(timeout) = timeout {
                outcomes
                    .extend(actions.iter().map(|action| action.check().and(Err(timeout.clone()))));
                break;
            }
        }
        outcomes
    }

    /// If the time runs out, this also returns an error for actions that were never sent.
    async fn run_part(&self, actions: &[Action]) -> (Vec<Result<Row>>, Option<Error>) {
        let entry = |(place, action)| Entry {
            action,
            place,
            nonce: self.client.random(),
            outcome: action.check().err().map(Err),
        };
        let (mut entries, mut retry): (Vec<_>, _) =
            (actions.iter().enumerate().map(entry).collect(), self.retry("run a batch on"));
        entries.sort_by_key(|entry| entry.action.rank());
        let mut unfinished = entries.len();
        let last_error = loop {
            self.run_round(&mut entries, retry.deadline).await;
            let mut errors =
                entries.iter().filter_map(Entry::error).filter(|error| error.is_retryable());
            let Some(error) = errors.next() else { break None };
            if std::mem::replace(&mut unfinished, 1 + errors.count()) > unfinished {
                retry.note_progress();
            }
            if !retry.back_off(error).await {
                break Some(error.clone());
            }
        };
        entries.sort_by_key(|entry| entry.place);
        let finish =
            |entry: Entry<'_>| match entry.outcome.expect("a round leaves each entry an outcome") {
                Err(error) if error.is_retryable() => Err(retry.timed_out(error)),
                outcome => outcome,
            };
        (
            entries.into_iter().map(finish).collect(),
            last_error.map(|error| retry.timed_out(error.without_effect())),
        )
    }

    async fn run_round(&self, entries: &mut [Entry<'_>], deadline: Instant) {
        let servers = self.share_out(entries, deadline).await;
        let calls =
            servers.iter().map(|(server, shares)| self.send(server, shares, entries, deadline));
        let replies = join_all(calls).await;
        for (shares, mut outcomes) in servers.values().zip(replies) {
            let sent = shares
                .iter()
                .flat_map(|share| share.positions.iter().map(|at| (&share.region, *at)));
            for (region, position) in sent {
                let outcome =
                    outcomes.as_mut().map_err(|error| error.clone()).and_then(|outcomes| {
                        outcomes
                            .remove(&position)
                            .unwrap_or_else(|| Err(malformed("it leaves out an action")))
                    });
                entries[position]
                    .note(outcome.inspect_err(|error| self.locator.note_failure(region, error)));
            }
        }
    }

    /// Groups the unfinished entries by server and region. Those whose regions cannot be found get the error.
    async fn share_out(
        &self,
        entries: &mut [Entry<'_>],
        deadline: Instant,
    ) -> BTreeMap<Address, Vec<Share>> {
        let mut regions = BTreeMap::<_, Share>::new();
        // After one failed lookup a round makes no more, since a thousand actions may be waiting for that region.
        // Each round starts somewhere else, so that one region without a server does not hold up the others.
        let (mut failure, first) = (None::<Error>, self.client.random() as usize % entries.len());
        for position in (first..entries.len()).chain(0..first) {
            let Some(entry) = entries.get_mut(position).filter(|it| it.is_unfinished()) else {
                continue;
            };
            let spot = Spot::At(entry.action.row());
            let located = match &failure {
                None => self.locator.locate(&self.client, spot, deadline).await,
                Some(failure) => self.locator.cached(spot).ok_or_else(|| failure.clone()),
            };
            match located {
                Ok(region) => {
                    let name = region.name.value.clone();
                    regions
                        .entry(name)
                        .or_insert(Share { region, positions: Vec::new() })
                        .positions
                        .push(position);
                }
                Err(error) => entry.note(Err(failure.insert(error).clone())),
            }
        }
        let mut servers = BTreeMap::<_, Vec<_>>::new();
        for mut share in regions.into_values() {
            share.positions.sort();
            servers.entry(share.region.server.clone()).or_default().push(share);
        }
        servers
    }

    /// Returns the outcomes by the positions of their entries.
    async fn send(
        &self,
        server: &Address,
        shares: &[Share],
        entries: &[Entry<'_>],
        deadline: Instant,
    ) -> Result<BTreeMap<usize, Result<Row>>> {
        let batch = |share: &Share| multi_request::Batch {
            region: share.region.name.clone(),
            actions: share.positions.iter().map(|at| entries[*at].message(*at)).collect(),
            ..Default::default()
        };
        let (batches, nonce_group) =
            (shares.iter().map(batch).collect(), self.client.nonce_group());
        let positions = shares.iter().flat_map(|share| &share.positions);
        let blocks: Vec<_> = positions
            .filter_map(|at| entries[*at].action.mutation())
            .map(|it| &it.cells[..])
            .collect();
        let (message, block) =
            (pb::MultiRequest { batches, nonce_group, condition: None }, blocks.concat());
        let request = Request::new(Method::multi(!blocks.is_empty()), &message).with_cells(&block);
        read_outcomes(
            self.client.transport().call(server, &request, deadline).await?,
            shares,
            entries,
        )
    }
}

fn first_part_len(actions: &[Action]) -> usize {
    let (mut bytes, mut gets) = (0, 0);
    let fits = |action: &&Action| {
        bytes += action.size();
        gets += usize::from(action.mutation().is_none());
        bytes <= PART_BYTES && gets <= PART_GETS
    };
    actions.iter().take(PART_ACTIONS).take_while(fits).count().max(1)
}

fn read_outcomes(
    Reply { message, mut cells }: Reply<pb::MultiResponse>,
    shares: &[Share],
    entries: &[Entry<'_>],
) -> Result<BTreeMap<usize, Result<Row>>> {
    if message.batches.len() != shares.len() {
        return Err(malformed("it is not about the regions of its call"));
    }
    let mut outcomes = BTreeMap::new();
    for (batch, Share { positions, .. }) in message.batches.into_iter().zip(shares) {
        if let Some(error) = batch.exception.as_ref().map(Error::of_action) {
            outcomes.extend(positions.iter().map(|position| (*position, Err(error.clone()))));
        }
        for pb::multi_response::Outcome { index, row, exception, .. } in batch.outcomes {
            let position = index as usize;
            positions
                .binary_search(&position)
                .map_err(|_| malformed("it answers an action that was not sent"))?;
            let outcome = match (exception.as_ref().map(Error::of_action), row) {
                // HBase applies a region's puts a few at a time, and blames them all if it has to stop.
                (Some(error), _) if error.is_retryable() => Err(error.in_doubt_if(true)),
                (Some(error), _) => Err(error),
                (None, Some(row)) => {
                    Ok(Row::decode(entries[position].action.row().clone(), row, &mut cells)?)
                }
                (None, None) => {
                    return Err(malformed("an action has neither a result nor an exception"));
                }
            };
            outcomes.insert(position, outcome);
        }
    }
    Ok(outcomes)
}
