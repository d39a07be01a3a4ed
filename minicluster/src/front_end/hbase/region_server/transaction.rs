//! Writes to one row that apply together, perhaps under a condition.

use bytes::Bytes;

use super::query::Query;
use super::write::Write;
use super::{Region, RegionServer};
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::filter::Comparator;
use crate::front_end::hbase::pb::condition::Comparison;
use crate::front_end::hbase::pb::{self, Condition};
use crate::front_end::hbase::wire::Call;
use crate::rpc::{Caller, Nonce};
use crate::schema::{Cell, copy, limits};
use crate::tablet_server::TimestampPolicy::FollowClock;
use crate::tablet_server::{Update, WriteTime};

pub(super) struct Transaction {
    pub(super) condition: Option<Condition>,
    pub(super) writes: Vec<Write>,
    pub(super) nonce_group: u64,
}

/// An update that is being put together, and the size of its mutations.
#[derive(Default)]
pub(super) struct Prepared {
    pub(super) update: Update,
    pub(super) size: usize,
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
        let transaction = Transaction { condition, writes: vec![write], nonce_group };
        let cells = self.transact(&region, transaction, &call.caller).await?;
        let is_applied = cells.is_some();
        let row = cells.filter(|_| is_delta).map(|cells| call.send(cells)).transpose()?;
        Ok(pb::MutateResponse { row, is_applied })
    }

    /// Returns the new cells of its increments and appends, or nothing if its condition does not hold.
    pub(super) async fn transact(
        &self,
        region: &Region,
        transaction: Transaction,
        caller: &Caller,
    ) -> Answer<Option<Vec<Cell>>> {
        let Transaction { condition, writes, nonce_group } = &transaction;
        let mut rows = writes.iter().map(Write::row).chain(condition.as_ref().map(|it| &it.row));
        let first = rows.next();
        Class::DoNotRetry
            .unless(rows.all(|row| Some(row) == first), "a transaction takes one row")?;
        let nonce = writes.iter().find_map(|write| Nonce::new(*nonce_group, write.nonce()));
        let decide = |time| self.prepare_all(region, time, transaction, caller);
        region.tablet.update_rows(FollowClock, nonce, caller, decide).await
    }

    async fn prepare_all(
        &self,
        region: &Region,
        time: WriteTime<'_>,
        Transaction { condition, writes, .. }: Transaction,
        caller: &Caller,
    ) -> Answer<Option<Update>> {
        writes.iter().try_for_each(|write| region.check(write))?;
        let oldest = match condition {
            Some(condition) => self.evaluate(region, condition, caller).await?,
            None => Some(0),
        };
        let (Some(oldest), mut prepared) = (oldest, Prepared::default()) else { return Ok(None) };
        for write in writes {
            self.prepare(region, time, write, oldest, &mut prepared, caller).await?;
            limits::check("transaction", prepared.size, limits::MAX_MUTATION_BYTES)?;
        }
        // Of two for one column, the later is the one that is stored.
        let cells = &mut prepared.update.answer;
        cells.reverse();
        cells.sort_by(|a, b| a.order().0.cmp(&b.order().0));
        cells.dedup_by(|a, b| a.shares_column(b));
        Ok(Some(prepared.update))
    }

    /// Adds a [checked](Region::check) `write` to what is `prepared`, or else leaves that as it was.
    pub(super) async fn prepare(
        &self,
        region: &Region,
        time: WriteTime<'_>,
        write: Write,
        oldest: u64,
        prepared: &mut Prepared,
        caller: &Caller,
    ) -> Answer<()> {
        let stored = match write.reads() {
            Some(get) => {
                self.read_row(region, write.row().clone(), Query::of_get(get, &self.node)?, caller)
                    .await?
            }
            None => Vec::new(),
        };
        let (returns_cells, now) = (write.returns_cells(), time.of(write.row()));
        let mutations = write.translate(stored, now, oldest)?;
        mutations
            .iter()
            .try_for_each(|mutation| mutation.validate(region.tablet.extent().table, &[]))?;
        for mutation in &mutations {
            prepared.size += mutation.size();
            // Copies, since a nonce's answer would otherwise keep the whole request in memory.
            prepared.update.answer.extend(mutation.changes.iter().filter(|_| returns_cells).map(
                |change| Cell {
                    row: copy(&mutation.row),
                    family: copy(&change.family),
                    qualifier: copy(&change.qualifier),
                    timestamp: change.timestamp(),
                    value: change.value.clone(),
                    ..Cell::default()
                },
            ));
        }
        prepared.update.mutations.extend(mutations);
        Ok(())
    }

    /// If the condition holds, the timestamp of the cell that it went by, which must not hide the write.
    async fn evaluate(
        &self,
        region: &Region,
        condition: Condition,
        caller: &Caller,
    ) -> Answer<Option<u64>> {
        let comparison = Comparison::try_from(condition.comparison);
        let Condition { row, family, qualifier, comparator, time_range, filter, .. } = condition;
        region.require_row(&row)?;
        let has_filter = filter.is_some();
        let column =
            (!has_filter).then(|| pb::Family { name: family, qualifiers: vec![qualifier] });
        let get = pb::Get {
            families: column.into_iter().collect(),
            time_range,
            filter,
            ..Default::default()
        };
        let cells = self.read_row(region, row, Query::of_get(get, &self.node)?, caller).await?;
        let holds = match (comparison, comparator) {
            _ if has_filter => !cells.is_empty(),
            (Ok(comparison), Some(comparator)) => holds(
                Comparator::decode(comparator)?.operand(),
                comparison,
                cells.first().map(|cell| &cell.value),
            ),
            _ => {
                return Err(Exception::invalid(
                    "a condition needs a filter, or a comparison and a value",
                ));
            }
        };
        Ok(holds.then(|| cells.first().map_or(0, |cell| cell.timestamp)))
    }
}

impl Region {
    /// Call this under the tablet's write lock, so that the table's families cannot change before the commit.
    pub(super) fn check(&self, write: &Write) -> Answer<()> {
        if self.view().is_some() {
            return Err(Exception::unsupported(format_args!(
                "writes to {}, which is a view",
                self.table
            )));
        }
        write.check(&self.tablet.rules().settings)?;
        self.require_row(write.row())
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
