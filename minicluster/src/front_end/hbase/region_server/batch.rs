//! `Multi`: a batch of gets and writes for each of several regions, each with an outcome of its own.

use std::mem::take;

use bytes::Bytes;

use super::transaction::{self, Pending, Transaction};
use super::write::Write;
use super::{MAX_RESULT_BYTES, Region, RegionServer};
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::pb::multi_response::{Batch, EndpointResult, Outcome};
use crate::front_end::hbase::pb::{self, MultiRequest, MultiResponse, multi_request};
use crate::front_end::hbase::wire::Call;
use crate::rpc::Caller;
use crate::schema::limits;
use crate::tablet_server::Staged;
use crate::tablet_server::TimestampPolicy::FollowClock;

/// Where the reply ends for a client that cannot be told that it is full. HBase has no such limit.
const MAX_OLD_CLIENTS_BYTES: usize = 512 << 20;

/// Increments and appends are committed once they have written this much, so that the reply's limit holds.
const UNSENT_BYTES: usize = 1 << 20;

enum Action {
    Get(pb::Get),
    Write(Write),
    Endpoint(pb::EndpointCall),
    Refused(Exception),
}

impl Action {
    fn claim(action: multi_request::Action, call: &mut Call) -> Answer<(u32, Self)> {
        let claimed = match (action.mutation, action.get, action.endpoint_call) {
            (Some(mutation), ..) => Self::Write(Write::claim(mutation, call)?),
            (_, Some(get), _) => Self::Get(get),
            (.., Some(call)) => Self::Endpoint(call),
            _ => Self::Refused(Exception::invalid("an action is empty")),
        };
        Ok((action.index, claimed))
    }

    fn written_row(&self) -> Option<&Bytes> {
        if let Self::Write(write) = self { Some(write.row()) } else { None }
    }
}

fn outcome_of(index: u32, answer: Answer<pb::Row>) -> Outcome {
    let exception = answer.as_ref().err().map(Exception::for_batch);
    Outcome { index, exception, row: answer.ok(), ..Outcome::default() }
}

/// The outcomes of a region's actions. Its writes are staged one by one, and committed only when something needs
/// their outcomes, so most batches sync the log once.
#[derive(Default)]
struct Outcomes<'a> {
    done: Vec<Outcome>,
    /// Records of puts and deletes, each with the indexes of its actions.
    plain: Vec<(Vec<u32>, Staged<'a>)>,
    deltas: Vec<(u32, Pending<'a>)>,
    unsent_bytes: usize,
}

impl Outcomes<'_> {
    fn fail(&mut self, indexes: impl IntoIterator<Item = u32>, failure: &Exception) {
        self.done.extend(indexes.into_iter().map(|index| outcome_of(index, Err(failure.clone()))));
    }

    async fn commit(&mut self, call: &mut Call) {
        for (indexes, staged) in self.plain.drain(..) {
            let logged = staged.commit().await.map(|_| pb::Row::default()).map_err(Exception::from);
            self.done.extend(indexes.into_iter().map(|index| outcome_of(index, logged.clone())));
        }
        for (index, pending) in self.deltas.drain(..) {
            let row = pending.commit().await.and_then(|it| call.send(it.cells.unwrap_or_default()));
            self.done.push(outcome_of(index, row));
        }
        self.unsent_bytes = 0;
    }
}

impl RegionServer {
    pub(super) async fn multi(
        &self,
        request: MultiRequest,
        call: &mut Call,
    ) -> Answer<MultiResponse> {
        let MultiRequest { batches, nonce_group, mut condition } = request;
        // All cells are claimed first, so that a request which is short of some changes nothing.
        let mut claimed = Vec::new();
        for mut batch in batches {
            let actions = batch.actions.drain(..).map(|action| Action::claim(action, call));
            claimed.push((actions.collect::<Answer<Vec<_>>>()?, batch));
        }
        let mut response = MultiResponse::default();
        for (actions, batch) in claimed {
            let condition = batch.condition.or(condition.take());
            let served = async {
                let region = self.region(&batch.region, &call.caller).await?;
                let rows = actions.iter().filter_map(|(_, action)| action.written_row());
                region.tablet.await_tick(rows.collect::<Vec<_>>()).await;
                if batch.is_atomic || condition.is_some() {
                    self.apply_together(&region, actions, condition, nonce_group, call).await
                } else {
                    Ok(self.apply_each(&region, actions, nonce_group, call).await)
                }
            };
            let batch = served.await.unwrap_or_else(|exception| Batch {
                exception: Some(exception.for_batch()),
                ..Batch::default()
            });
            response.is_applied = response.is_applied.or(batch.is_applied);
            response.batches.push(batch);
        }
        Ok(response)
    }

    async fn apply_together(
        &self,
        region: &Region,
        actions: Vec<(u32, Action)>,
        condition: Option<pb::Condition>,
        nonce_group: u64,
        call: &mut Call,
    ) -> Answer<Batch> {
        let count = actions.len() as u32;
        let writes = actions.into_iter().map(|(_, action)| match action {
            Action::Write(write) => Ok(write),
            Action::Refused(exception) => Err(exception),
            _ => Err(Exception::invalid("a transaction can hold only mutations")),
        });
        let transaction =
            Transaction::on_one_row(condition, writes.collect::<Answer<_>>()?, nonce_group)?;
        let transaction::Outcome { cells, mut metrics } =
            self.transact(region, transaction, &call.caller).await?;
        let is_applied = Some(cells.is_some());
        // Java looks for the cells of all in the first outcome, and sends no indexes to echo.
        let mut row =
            cells.filter(|cells| !cells.is_empty()).map(|cells| call.send(cells)).transpose()?;
        let outcomes = (0..count).map(|index| Outcome {
            metrics: metrics.take(),
            ..outcome_of(index, Ok(row.take().unwrap_or_default()))
        });
        Ok(Batch { outcomes: outcomes.collect(), exception: None, is_applied })
    }

    /// As in HBase, puts and deletes wait for the next increment or append, so a get can overtake them.
    async fn apply_each(
        &self,
        region: &Region,
        actions: Vec<(u32, Action)>,
        nonce_group: u64,
        call: &mut Call,
    ) -> Batch {
        let (mut outcomes, mut plain) = (Outcomes::default(), Vec::new());
        for (index, action) in actions {
            if action.written_row().is_none() || outcomes.unsent_bytes >= UNSENT_BYTES {
                outcomes.commit(call).await;
            }
            let outcome = match (check_room(call), action) {
                (Err(refusal), _) | (_, Action::Refused(refusal)) => {
                    outcome_of(index, Err(refusal))
                }
                (_, Action::Write(write)) if !write.is_delta() => {
                    plain.push((index, write));
                    continue;
                }
                (_, Action::Write(write)) => {
                    self.stage_plain(region, take(&mut plain), &mut outcomes, &call.caller).await;
                    match self.stage_delta(region, write, nonce_group, &call.caller).await {
                        Ok(pending) => {
                            outcomes.unsent_bytes += pending.staged.size();
                            outcomes.deltas.push((index, pending));
                            continue;
                        }
                        Err(exception) => outcome_of(index, Err(exception)),
                    }
                }
                (_, Action::Get(get)) => outcome_of(index, self.get(region, get, call).await),
                (_, Action::Endpoint(request)) => {
                    match Box::pin(self.call_endpoint(region, request, call)).await {
                        Ok(value) => {
                            let endpoint_result = Some(EndpointResult { value });
                            Outcome { index, endpoint_result, ..Outcome::default() }
                        }
                        Err(exception) => outcome_of(index, Err(exception)),
                    }
                }
            };
            outcomes.done.push(outcome);
        }
        self.stage_plain(region, plain, &mut outcomes, &call.caller).await;
        outcomes.commit(call).await;
        Batch { outcomes: outcomes.done, ..Batch::default() }
    }

    async fn stage_delta<'a>(
        &self,
        region: &'a Region,
        write: Write,
        nonce_group: u64,
        caller: &Caller,
    ) -> Answer<Pending<'a>> {
        self.stage(region, Transaction::on_one_row(None, vec![write], nonce_group)?, caller).await
    }

    /// Stages puts and deletes in as few records as will hold them. Once they are
    /// [admitted](super::write::WriteRules::admit), one that is invalid fails alone.
    async fn stage_plain<'a>(
        &self,
        region: &'a Region,
        writes: Vec<(u32, Write)>,
        outcomes: &mut Outcomes<'a>,
        caller: &Caller,
    ) {
        if writes.is_empty() {
            return;
        } else if let Err(refusal) =
            self.write_rules(region).admit(writes.iter().map(|(_, write)| write))
        {
            return outcomes.fail(writes.iter().map(|(index, _)| *index), &refusal);
        }
        let mut rest = writes.into_iter();
        while rest.len() > 0 {
            let (mut indexes, before) = (Vec::new(), rest.len());
            let (writes, taken, invalid) = (&mut rest, &mut indexes, &mut *outcomes);
            let decide = |update| async move {
                let mut prepared = self.begin(region, update);
                while prepared.size < limits::MAX_MUTATION_BYTES
                    && let Some((index, write)) = writes.next()
                {
                    let checked = match region.check(&write) {
                        Ok(()) => self.prepare(write, &mut prepared, caller).await,
                        refusal => refusal,
                    };
                    checked.map_or_else(|why| invalid.fail([index], &why), |()| taken.push(index));
                }
                Answer::Ok(Some(prepared.finish()))
            };
            match region.tablet.stage_update(FollowClock, None, caller, decide).await {
                Ok(staged) => outcomes.plain.push((indexes, staged)),
                Err(refusal) if rest.len() < before => outcomes.fail(indexes, &refusal),
                // The tablet has admitted no write, and would refuse the others too.
                Err(refusal) => outcomes.fail(rest.by_ref().map(|(index, _)| index), &refusal),
            }
        }
    }
}

/// Fails if the reply is full. The client then sends the action again.
fn check_room(call: &Call) -> Answer<()> {
    let (class, limit) = match call.version {
        Some(version) if version >= (1, 2) => (Class::ResultTooLarge, MAX_RESULT_BYTES),
        _ => (Class::RegionTooBusy, MAX_OLD_CLIENTS_BYTES),
    };
    class.unless(call.sent <= limit, "the reply is full")
}
