//! A `ConditionalWriter`'s writes.
//!
//! Conditions are read under the tablet's write lock. Mutations of one row are checked in turn, so a call is cut into
//! rounds in which no row comes twice. A client that has lost a reply invalidates its session before it reports that
//! the outcome is unknown. After that, what it reads of the row is final.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Included};
use std::sync::Arc;

use bytes::Bytes;

use super::writes::{stamp, timestamp_policy};
use super::{TabletServer, sessions};
use crate::error::{ErrorKind, Result, error};
use crate::front_end::accumulo::catalog::permissions::Action;
use crate::front_end::accumulo::catalog::{Table, User};
use crate::front_end::accumulo::connection::{Request, caller};
use crate::front_end::accumulo::data_input::DataInput;
use crate::front_end::accumulo::exception::{Answer, Exception, SecurityCode};
use crate::front_end::accumulo::key::{Key, KeyRange, TableId, TabletId};
use crate::front_end::accumulo::mutation::{self, Destination};
use crate::front_end::accumulo::properties::{IteratorSetting, Iterators};
use crate::front_end::accumulo::reading::{
    Data, Families, Limits, Plan, Purpose, Source, Stack, Viewer,
};
use crate::front_end::accumulo::znodes::{Znodes, mirror_name};
use crate::front_end::thrift_codec::{Map, Struct};
use crate::node::Subject;
use crate::rpc::proto::Mutation;
use crate::schema::{Columns, IteratorScope, limits, successor};
use crate::tablet_server::AsOf;

pub(super) struct ConditionalSession {
    user: Arc<User>,
    table: TableId,
    viewer: Arc<Viewer>,
    /// The tablets in which a write may or may not have been logged.
    in_doubt: BTreeSet<TabletId>,
}

/// `TCMStatus` in `data.thrift`.
#[derive(Clone, Copy)]
enum Status {
    Accepted,
    Rejected,
    Violated,
    /// Nothing has happened, and the client sends the mutation again.
    Ignored,
}

struct ConditionalMutation {
    id: i64,
    conditions: Vec<Condition>,
    mutation: Mutation,
}

/// The first value that `iterators` find in `range` has to be `value`.
struct Condition {
    range: KeyRange,
    families: Families,
    iterators: Arc<Iterators>,
    value: Option<Bytes>,
}

impl TabletServer {
    /// Returns a `TConditionalSession`.
    pub(super) async fn start_conditional_update(&self, mut request: Request) -> Answer<Struct> {
        let user = self.cached.authenticate(request.take(2)?).await?;
        let table = request
            .take::<String>(4)?
            .parse()
            .map_err(|_| SecurityCode::NoSuchTable.of(&user.name))?;
        user.authorize(Action::Scan, &self.authorize(&user, Action::Write, table).await?)?;
        let viewer = Arc::new(Viewer {
            authorizations: user.claim(request.take(3)?)?,
            columns: Columns::default(),
        });
        let lock = self.own_mirror().await?;
        let id = self.conditional_updates.add(ConditionalSession {
            user,
            table,
            viewer,
            in_doubt: BTreeSet::new(),
        })?;
        Ok(Struct::default()
            .with(1, id)
            .with(2, lock)
            .with(3, sessions::LIFETIME.as_millis() as i64))
    }

    /// The client watches this while it cannot reach the server.
    async fn own_mirror(&self) -> Result<String> {
        let mirror = format!("{}/{}", self.address, mirror_name(&self.catalog.lock));
        let path =
            format!("{}/{mirror}", Znodes::of(&*self.cached.instance().await?).tablet_servers);
        let owner = self
            .catalog
            .zookeeper
            .session()
            .exists(&path)
            .await?
            .and_then(|stat| stat.ephemeral_owner);
        let owner = owner.ok_or_else(|| error!(NotServing, "the server has lost its lock"))?;
        Ok(format!("{mirror}${:x}", i64::from(owner)))
    }

    /// Returns a `TCMResult` for each mutation.
    pub(super) async fn conditional_update(&self, mut request: Request) -> Answer<Vec<Struct>> {
        let session_id = request.take(2)?;
        let mut session = self.conditional_updates.reserve(session_id).await?;
        let Map::<TabletId, Vec<Struct>>(batch) = request.take(3)?;
        let (mut decoder, mut rounds) = (
            Decoder {
                symbols: request.take(4)?,
                known: BTreeMap::new(),
                symbol_bytes: Cell::new(0),
            },
            Vec::new(),
        );
        for (tablet, mutations) in batch {
            if tablet.table != session.table {
                return Err(Exception::refused("a conditional session is for one table"));
            }
            let mutations =
                mutations.into_iter().map(|it| decoder.mutation(it)).collect::<Result<_>>()?;
            rounds.extend(into_rounds(mutations).into_iter().map(|round| (tablet.clone(), round)));
        }
        let mut results = Vec::new();
        for (tablet, round) in rounds {
            let ids: Vec<_> = round.iter().map(|mutation| mutation.id).collect();
            let statuses = match self.apply_round(session_id, &session, &tablet, round).await {
                Err(error) if error.kind() == ErrorKind::UnknownOutcome => {
                    session.in_doubt.insert(tablet);
                    return Err(error.into());
                }
                // An error would be reported for the earlier rounds too, which have been written. This one comes again.
                Err(error) if error.is_transient() || !results.is_empty() => {
                    vec![Status::Ignored; ids.len()]
                }
                statuses => statuses?,
            };
            let result =
                |(id, status): (i64, Status)| Struct::default().with(1, id).with(2, status as i32);
            results.extend(ids.into_iter().zip(statuses).map(result));
        }
        Ok(results)
    }

    async fn apply_round(
        &self,
        session_id: i64,
        session: &ConditionalSession,
        id: &TabletId,
        round: Vec<ConditionalMutation>,
    ) -> Result<Vec<Status>> {
        let (tablet, table) = (&self.tablet(id).await?, self.cached.table(id.table).await?);
        let table = &table.ok_or_else(|| error!(NotServing, "the table has been deleted"))?;
        let (conditions, mutations): (Vec<_>, Vec<_>) =
            round.into_iter().map(|it| (it.conditions, it.mutation)).unzip();
        let destination = Destination { table, tablet: id, user: &session.user };
        let violations = destination.check(&mutations, &self.hosts, &self.cached).await?;
        tablet.await_tick(mutations.iter().map(|mutation| &mutation.row)).await;

        let (policy, mut all_statuses) = (timestamp_policy(tablet), Vec::new());
        let statuses = &mut all_statuses;
        let decide = |update| async move {
            let (view, mut accepted) = (tablet.view_as_of(AsOf::Update(&update))?, Vec::new());
            let source = Source::for_viewer(
                Data::Tablet(view),
                session.viewer.clone(),
                &table.configuration(),
            );
            for ((conditions, mutation), violations) in
                conditions.iter().zip(mutations).zip(violations)
            {
                statuses.push(
                    match tablet.explain(self.all_hold(conditions, table, &source).await).await? {
                        false => Status::Rejected,
                        true if !violations.is_empty() => Status::Violated,
                        true => {
                            accepted.push(mutation);
                            Status::Accepted
                        }
                    },
                );
            }
            if self.conditional_updates.is_interrupted(session_id) {
                return Err(error!(Unavailable, "the client has invalidated its session"));
            }
            Ok(Some(stamp(policy, &update, accepted)))
        };
        tablet.update_rows::<_, crate::error::Error>(policy, None, &caller(), decide).await?;
        Ok(all_statuses)
    }

    async fn all_hold(
        &self,
        conditions: &[Condition],
        table: &Table,
        source: &Source,
    ) -> Result<bool> {
        for Condition { range, families, iterators, value } in conditions {
            if range.start_key().is_some_and(|key| key.timestamp == i64::MIN) {
                return Err(error!(
                    InvalidInput,
                    "as in Accumulo, no condition can be on the least timestamp"
                ));
            }
            let iterators = table.configuration().iterators(IteratorScope::Scan, iterators)?;
            let plan = Plan {
                table: table.id,
                purpose: Purpose::Condition,
                iterators,
                source: source.clone(),
            };
            let mut stack = Stack::open(plan, &self.hosts, &self.cached).await?;
            let first =
                stack.seek(range, families, Limits { entries: 1, ..Limits::STREAM }).await?;
            if first.entries.first().map(|entry| &entry.value) != value.as_ref() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A call that is still checking conditions writes nothing. This waits for it, and settles what is in doubt.
    pub(super) async fn invalidate_conditional_update(&self, mut request: Request) -> Answer<()> {
        let id = request.take(2)?;
        self.conditional_updates.interrupt(id);
        let Ok(session) = self.conditional_updates.reserve(id).await else { return Ok(()) };
        for tablet in &session.in_doubt {
            // Whoever loads a tablet that has left this server settles it.
            if let Ok(tablet) = self.tablet(tablet).await {
                tablet.view(true, &caller()).await?;
            }
        }
        self.conditional_updates.remove(id);
        Ok(())
    }

    pub(super) fn close_conditional_update(&self, mut request: Request) -> Answer<()> {
        request.take(2).map(|id| self.conditional_updates.remove(id))
    }
}

pub(super) fn subject(mut request: Request) -> Option<Subject> {
    let Map::<TabletId, Vec<Struct>>(batch) = request.take(3).ok()?;
    let table = batch.first()?.0.table.user();
    let rows = batch
        .into_iter()
        .flat_map(|(_, mutations)| mutations)
        .filter_map(|mut it| it.take::<Struct>(2)?.take(1));
    Some(Subject { table, rows: rows.collect() })
}

/// The first round has the first mutation of each row, and so on.
fn into_rounds(mutations: Vec<ConditionalMutation>) -> Vec<Vec<ConditionalMutation>> {
    let (mut rounds, mut earlier) = (Vec::new(), BTreeMap::<Bytes, usize>::new());
    for mutation in mutations {
        let turn = earlier.entry(mutation.mutation.row.clone()).or_default();
        rounds.resize_with(rounds.len().max(*turn + 1), Vec::new);
        rounds[*turn].push(mutation);
        *turn += 1;
    }
    rounds
}

/// A call lists each string of its conditions' iterators once, and refers to them by their places.
struct Decoder {
    symbols: Vec<String>,
    /// By their encoding. Many conditions tend to have the same.
    known: BTreeMap<Bytes, Arc<Iterators>>,
    /// How much it has copied from the symbols.
    symbol_bytes: Cell<usize>,
}

impl Decoder {
    fn mutation(&mut self, mut fields: Struct) -> Result<ConditionalMutation> {
        let malformed = || error!(InvalidInput, "a conditional mutation is malformed");
        let mutation = mutation::decode(fields.take(2).ok_or_else(malformed)?)?;
        let conditions = fields.take::<Vec<Struct>>(1).ok_or_else(malformed)?.into_iter();
        let conditions =
            conditions.map(|it| self.condition(&mutation.row, it)).collect::<Result<_>>()?;
        Ok(ConditionalMutation { id: fields.take(3).ok_or_else(malformed)?, conditions, mutation })
    }

    fn condition(&mut self, row: &Bytes, mut fields: Struct) -> Result<Condition> {
        let [family, qualifier, visibility, encoded] =
            [1, 2, 3, 7].map(|it| fields.take::<Bytes>(it).unwrap_or_default());
        let families = Families { names: [family.clone()].into(), is_inclusive: true };
        let column = Key { family, qualifier, visibility, ..Key::first_of(row.clone()) };
        let timestamp = fields.take::<i64>(4).filter(|_| fields.take(5) == Some(true));
        let end = match timestamp {
            Some(timestamp) => Key { timestamp: timestamp.saturating_sub(1), ..column.clone() },
            None => Key { visibility: successor(&column.visibility), ..column.clone() },
        };
        let start = Key { timestamp: timestamp.unwrap_or(i64::MAX), ..column };
        if !self.known.contains_key(&encoded) {
            self.known.insert(encoded.clone(), Arc::new(self.iterators(encoded.clone())?));
        }
        let (range, iterators) =
            (KeyRange { start: Included(start), end: Excluded(end) }, self.known[&encoded].clone());
        Ok(Condition { range, families, iterators, value: fields.take(6) })
    }

    fn iterators(&self, encoded: Bytes) -> Result<Iterators> {
        let symbol = |input: &mut DataInput| -> Result<String> {
            let place = usize::try_from(input.vlong()?).ok();
            let symbol =
                place.and_then(|place| self.symbols.get(place)).ok_or_else(|| input.malformed())?;
            self.symbol_bytes.update(|bytes| bytes + symbol.len());
            limits::check(
                "text of the conditions' iterators",
                self.symbol_bytes.get(),
                limits::MAX_SCAN_BYTES,
            )?;
            Ok(symbol.clone())
        };
        let mut iterators = Iterators::default();
        DataInput::new("the list of a condition's iterators", encoded).repeated::<_, _, ()>(
            DataInput::vlong,
            |input| {
                let setting = IteratorSetting {
                    name: symbol(input)?,
                    class: symbol(input)?,
                    priority: input.vlong()? as i32,
                };
                iterators.push(
                    setting,
                    input
                        .repeated(DataInput::vlong, |input| Ok((symbol(input)?, symbol(input)?)))?,
                );
                Ok(())
            },
        )?;
        Ok(iterators)
    }
}
