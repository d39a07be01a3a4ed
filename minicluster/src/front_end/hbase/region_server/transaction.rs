//! Writes that apply together, perhaps under conditions.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::write::{Circumstances, Write, WriteRules};
use super::{Region, RegionServer};
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::filter::Comparator;
use crate::front_end::hbase::pb::condition::Comparison;
use crate::front_end::hbase::pb::{self, Condition, QueryMetrics};
use crate::front_end::hbase::wire::Call;
use crate::rpc::proto::{Change, Mutation};
use crate::rpc::{Caller, Nonce};
use crate::schema::{Cell, limits};
use crate::tablet_server::TimestampPolicy::FollowClock;
use crate::tablet_server::{AsOf, Staged, Update};

pub(super) struct Transaction {
    pub(super) conditions: Vec<Condition>,
    pub(super) writes: Vec<Write>,
    pub(super) nonce: Option<Nonce>,
    /// Whether its puts take the timestamp of the cell that a condition went by, if that is in the future.
    pub(super) follows_condition: bool,
}

pub(super) struct Outcome {
    /// The new cells of its increments and appends. Absent if a condition did not hold.
    pub(super) cells: Option<Vec<Cell>>,
    /// What a condition has read, if it asks for that.
    pub(super) metrics: Option<QueryMetrics>,
}

/// A transaction that has been decided, and waits for its commit.
pub(super) struct Pending<'a> {
    pub(super) staged: Staged<'a>,
    /// For each of its puts, whether that is returned to the client.
    returned: Vec<bool>,
    metrics: Option<QueryMetrics>,
}

impl Pending<'_> {
    pub(super) async fn commit(self) -> Answer<Outcome> {
        // The cells come from what was logged, so that a call which is sent again gets the same ones.
        let cells = self.staged.commit().await?.map(|batch| {
            let puts = batch.entries().filter(|entry| !entry.key().is_tombstone());
            let puts = self.returned.into_iter().zip(puts).filter(|(is_returned, _)| *is_returned);
            puts.map(|(_, put)| Cell::stored(put.lend())).collect()
        });
        Ok(Outcome { cells, metrics: self.metrics })
    }
}

/// An update that is being put together.
pub(super) struct Prepared<'a> {
    region: &'a Region,
    update: Update<'a>,
    rules: WriteRules,
    /// The timestamp of the cell that a condition went by, which must not hide the update's puts.
    oldest: u64,
    mutations: Vec<Mutation>,
    pub(super) size: usize,
}

impl Prepared<'_> {
    /// Of puts with one key in one update, HBase keeps only the last. Here all are stored, so the earlier ones
    /// get the last one's time to live. They would otherwise show once it had expired.
    pub(super) fn finish(self) -> Vec<Mutation> {
        if self.mutations.iter().all(|mutation| mutation.ttl.is_none()) {
            return self.mutations;
        }
        let (mut lifetimes, mut parts) = (BTreeMap::new(), Vec::new());
        for Mutation { row, changes, ttl, .. } in self.mutations.into_iter().rev() {
            for change in changes.into_iter().rev() {
                let Change { kind, family, qualifier, timestamp, .. } = change.clone();
                let key = (row.clone(), family, qualifier, timestamp, kind);
                let (ttl, changes) = (*lifetimes.entry(key).or_insert(ttl), vec![change]);
                parts.push(Mutation { row: row.clone(), changes, ttl, ..Mutation::default() });
            }
        }
        parts.reverse();
        parts
    }
}

impl Transaction {
    pub(super) fn on_one_row(
        condition: Option<Condition>,
        writes: Vec<Write>,
        nonce_group: u64,
    ) -> Answer<Self> {
        let mut rows = writes.iter().map(Write::row).chain(condition.as_ref().map(|it| &it.row));
        let first = rows.next();
        Class::DoNotRetry
            .unless(rows.all(|row| Some(row) == first), "a transaction takes one row")?;
        let nonce = writes.iter().find_map(|write| Nonce::new(nonce_group, write.nonce()));
        Ok(Self { conditions: Vec::from_iter(condition), writes, nonce, follows_condition: true })
    }
}

impl RegionServer {
    pub(super) async fn mutate(
        &self,
        request: pb::MutateRequest,
        call: &mut Call,
    ) -> Answer<pb::MutateResponse> {
        let pb::MutateRequest { region, mutation, condition, nonce_group } = request;
        let (region, write) =
            (self.region(&region, &call.caller).await?, Write::claim(mutation, call)?);
        region.tablet.await_tick([write.row()]).await;
        let is_delta = write.is_delta();
        let transaction = Transaction::on_one_row(condition, vec![write], nonce_group)?;
        let Outcome { cells, metrics } = self.transact(&region, transaction, &call.caller).await?;
        let is_applied = cells.is_some();
        let row = cells.filter(|_| is_delta).map(|cells| call.send(cells)).transpose()?;
        Ok(pb::MutateResponse { row, is_applied, metrics })
    }

    pub(super) async fn transact(
        &self,
        region: &Region,
        transaction: Transaction,
        caller: &Caller,
    ) -> Answer<Outcome> {
        self.stage(region, transaction, caller).await?.commit().await
    }

    pub(super) async fn stage<'a>(
        &self,
        region: &'a Region,
        Transaction { conditions, writes, nonce, follows_condition }: Transaction,
        caller: &Caller,
    ) -> Answer<Pending<'a>> {
        let has_deltas = writes.iter().any(Write::is_delta);
        let returned: Vec<_> =
            writes.iter().filter(|_| has_deltas).flat_map(Write::returned_puts).collect();
        let mut metrics = None;
        let decide = |update| {
            let (mut prepared, metrics) = (self.begin(region, update), &mut metrics);
            async move {
                prepared.rules.admit(&writes)?;
                for condition in conditions {
                    if !self.evaluate(condition, &mut prepared, metrics, caller).await? {
                        return Answer::Ok(None);
                    }
                }
                prepared.oldest = if follows_condition { prepared.oldest } else { 0 };
                writes.iter().try_for_each(|write| region.check(write))?;
                for write in writes {
                    self.prepare(write, &mut prepared, caller).await?;
                    limits::check("transaction", prepared.size, limits::MAX_MUTATION_BYTES)?;
                }
                Ok(Some(prepared.finish()))
            }
        };
        let staged = region.tablet.stage_update(FollowClock, nonce, caller, decide).await?;
        Ok(Pending { staged, returned, metrics })
    }

    pub(super) fn write_rules(&self, region: &Region) -> WriteRules {
        WriteRules::new(&region.tablet.rules().settings, &self.tables.site)
    }

    pub(super) fn begin<'a>(&self, region: &'a Region, update: Update<'a>) -> Prepared<'a> {
        Prepared {
            region,
            update,
            rules: self.write_rules(region),
            oldest: 0,
            mutations: Vec::new(),
            size: 0,
        }
    }

    /// Adds a [checked](Region::check) `write` to what is `prepared`, or else leaves that as it was.
    pub(super) async fn prepare(
        &self,
        write: Write,
        prepared: &mut Prepared<'_>,
        caller: &Caller,
    ) -> Answer<()> {
        let Prepared { region, ref update, rules, oldest, .. } = *prepared;
        let stored = match write.reads() {
            Some(get) => {
                self.read_row(region, write.row().clone(), get, AsOf::Update(update), caller)
                    .await?
                    .0
            }
            None => Vec::new(),
        };
        let (settings, now) = (&region.tablet.rules().settings, update.time_of(write.row()));
        let mutations = write.translate(Circumstances { settings, rules, stored, now, oldest })?;
        mutations
            .iter()
            .try_for_each(|mutation| mutation.validate(region.tablet.extent().table, &[]))?;
        prepared.size += mutations.iter().map(Mutation::size).sum::<usize>();
        prepared.mutations.extend(mutations);
        Ok(())
    }

    /// Returns whether the condition holds.
    async fn evaluate(
        &self,
        condition: Condition,
        prepared: &mut Prepared<'_>,
        metrics: &mut Option<QueryMetrics>,
        caller: &Caller,
    ) -> Answer<bool> {
        let (comparison, wants_metrics) =
            (Comparison::try_from(condition.comparison), condition.wants_query_metrics);
        let Condition { row, family, qualifier, comparator, time_range, filter, .. } = condition;
        prepared.region.require_row(&row)?;
        let has_filter = filter.is_some();
        let column =
            (!has_filter).then(|| pb::Family { name: family, qualifiers: vec![qualifier] });
        let get =
            pb::Get { families: Vec::from_iter(column), time_range, filter, ..Default::default() };
        let as_of = AsOf::Update(&prepared.update);
        let (cells, read) = self.read_row(prepared.region, row, get, as_of, caller).await?;
        *metrics = wants_metrics.then_some(read);
        prepared.oldest = cells.first().map_or(0, |cell| cell.timestamp);
        match (comparison, comparator) {
            _ if has_filter => Ok(!cells.is_empty()),
            (Ok(comparison), Some(comparator)) => Ok(holds(
                Comparator::decode(comparator)?.operand(),
                comparison,
                cells.first().map(|cell| &cell.value),
            )),
            _ => Err(Exception::invalid("a condition needs a filter, or a comparison and a value")),
        }
    }
}

impl Region {
    /// Call this under the tablet's write lock, so that the table's families cannot change before the commit.
    pub(super) fn check(&self, write: &Write) -> Answer<()> {
        self.require_stored()?;
        write.check(&self.tablet.rules().settings)?;
        self.require_row(write.row())
    }

    pub(super) fn require_stored(&self) -> Answer<()> {
        match self.view() {
            Some(_) => Err(Exception::unsupported(format_args!(
                "writes to {}, which is a view",
                self.table
            ))),
            None => Ok(()),
        }
    }
}

/// The supplied value stands on the left. An empty one asks whether the column is absent or empty.
fn holds(supplied: &[u8], comparison: Comparison, stored: Option<&Bytes>) -> bool {
    if supplied.is_empty() {
        return stored.is_none_or(Bytes::is_empty) != (comparison == Comparison::NotEqual);
    }
    stored.map(|stored| supplied.cmp(stored)).is_some_and(|order| match comparison {
        Comparison::Less => order.is_lt(),
        Comparison::LessOrEqual => order.is_le(),
        Comparison::Equal => order.is_eq(),
        Comparison::NotEqual => order.is_ne(),
        Comparison::GreaterOrEqual => order.is_ge(),
        Comparison::Greater => order.is_gt(),
    })
}
