//! Writes: first the log, then the memtable, then the reply.
//!
//! A [group](super::group) that could not be logged is answered *not serving* if nothing was appended, and
//! *unknown* otherwise. The tablet is then *in doubt*: recovery might replay what readers do not see. Its next
//! record settles that by taking the failed ones' place, and nothing is promised about the tablet's
//! contents, by a verified read or a rejected condition, before such a record is durable.

use std::num::NonZeroU64;
use std::sync::atomic::Ordering;

use minicluster_storage::internal::log::Record;
use minicluster_storage::internal::{Batch, BatchBuilder, Column, Scope};

use super::TabletHandle;
use super::group::{Group, Ticket};
use super::log::LogFailure;
use super::tablet::WriteGuard;
use crate::error::{Error, ErrorKind, Result, error};
use crate::node::{Breakpoint, EventKind};
use crate::rpc::proto::Mutation;
use crate::rpc::proto::change::Kind;
use crate::rpc::{Caller, Nonce};
use crate::schema::Conventions;

impl TabletHandle {
    /// Commits what is staged, and makes sure that recovery would replay just what readers then see.
    pub(super) async fn settle(&self, guard: &mut WriteGuard<'_>, caller: &Caller) -> Result<()> {
        let settled = match (&guard.group.records[..], guard.doubt) {
            ([], None) => Ok(()),
            ([], Some(_)) => Box::pin(self.commit_empty(guard, caller)).await,
            _ => Box::pin(self.commit_group(guard)).await,
        };
        settled.map_err(|error| error.into_kind(ErrorKind::NotServing))
    }

    /// Commits a record that only uses up a sequence.
    pub(super) async fn commit_empty(
        &self,
        guard: &mut WriteGuard<'_>,
        caller: &Caller,
    ) -> Result<()> {
        let (_, ticket) = self.stage(guard, &[], None, caller).await?;
        self.commit_group(guard).await?;
        ticket.outcome().expect("its group has just been committed")
    }

    /// Adds `mutations` to the tablet's group as one record, and returns what they come to.
    pub(super) async fn stage(
        &self,
        guard: &mut WriteGuard<'_>,
        mutations: &[Mutation],
        nonce: Option<Nonce>,
        caller: &Caller,
    ) -> Result<(Batch, Ticket)> {
        let conventions = self.rules().settings.conventions;
        if conventions != Conventions::default() {
            mutations.iter().try_for_each(|mutation| mutation.check_against(conventions))?;
        }
        let sequence = guard.group.last_sequence().unwrap_or(guard.sequence);
        let mut record = self.record(sequence, mutations, conventions);
        record.nonce = nonce.map(|Nonce(nonce)| nonce);
        self.server.time.fetch_max(record.time, Ordering::SeqCst);
        let passed = self.breakpoint(Breakpoint::BeforeLogAppend, &record).await;
        // A writer that is too late would have its whole group refused.
        if let Err(error) = passed.and_then(|()| caller.check_deadline()) {
            return Err(Box::pin(self.refuse(LogFailure::clean(error))).await);
        }
        Ok((record.batch.clone(), guard.group.stage(record, caller.deadline)))
    }

    /// Waits until the record with this `ticket` is durable and visible. If no other writer has committed its
    /// group by the time that this one has the write lock, this one does.
    pub(super) async fn commit(&self, ticket: Ticket) -> Result<()> {
        if ticket.outcome().is_none() {
            let mut guard = self.tablet.lock_for_commit().await;
            if ticket.outcome().is_none() {
                _ = self.commit_group(&mut guard).await;
            }
        }
        ticket.outcome().unwrap_or_else(|| Err(error!(UnknownOutcome, "the commit was cut short")))
    }

    /// Logs the staged records and applies them. Returns whether they were logged, and gives each ticket its outcome.
    pub(super) async fn commit_group(&self, guard: &mut WriteGuard<'_>) -> Result<()> {
        let Self { server, tablet } = self;
        let last_sequence = guard.group.last_sequence();
        let Group { records, deadline: Some(deadline), outcomes, .. } =
            std::mem::take(&mut guard.group)
        else {
            return Ok(());
        };
        let refuse_all = |error: &Error| _ = outcomes.set(vec![Err(error.clone()); records.len()]);
        tablet.ensure_open().inspect_err(refuse_all)?;
        let is_log_full = match server.log.append(&records, tablet.extent.table, deadline).await {
            Ok(is_log_full) => is_log_full,
            Err(failure) => {
                guard.doubt = guard.doubt.max(last_sequence.filter(|_| failure.may_be_logged));
                return Err(Box::pin(self.refuse(failure)).await).inspect_err(refuse_all);
            }
        };
        let mut passed = Vec::with_capacity(records.len());
        for record in &records {
            let outcome = self.breakpoint(Breakpoint::AfterLogSync, record).await;
            passed.push(outcome.map_err(|error| error.into_kind(ErrorKind::UnknownOutcome)));
            server.allowance.spend(tablet.apply(guard, record));
            server.remember(record);
        }
        // The failed records may outlast the log that replaces them. A flush has to cover their sequences too.
        guard.sequence = guard.sequence.max(guard.doubt.take().unwrap_or(0));
        _ = outcomes.set(passed);

        if tablet.memtable_size() >= server.node.config().memtable_size {
            server.schedule_flush(tablet);
        }
        if is_log_full {
            server.trim_logs();
        }
        Ok(())
    }

    async fn breakpoint(&self, point: Breakpoint, record: &Record) -> Result<()> {
        self.server.node.breakpoint_in_write(point, self.extent().table, &record.batch).await
    }

    /// Encodes `mutations` as the record that follows `sequence`, and assigns the timestamps that they lack.
    fn record(&self, sequence: u64, mutations: &[Mutation], conventions: Conventions) -> Record {
        let (earliest, mut batch) =
            (self.tablet.earliest_timestamp(), BatchBuilder::after(sequence));
        let now = self.server.node.world().data_time().millis.max(earliest);
        let mut timestamps = self.tablet.timestamps.lock();
        for mutation in mutations {
            if conventions.logical_time {
                let time = timestamps.count(earliest);
                encode(mutation, conventions, |_| time, &mut batch);
            } else {
                timestamps.stamp(&mutation.row, now, |clock| {
                    encode(mutation, conventions, |kind| clock.next(kind), &mut batch);
                });
            }
        }
        Record::new(self.tablet.stream, timestamps.greatest(), batch.finish())
    }

    async fn refuse(&self, failure: LogFailure) -> Error {
        let (LogFailure { error, may_be_logged }, server) = (failure, &self.server);
        let kind = if may_be_logged { ErrorKind::UnknownOutcome } else { ErrorKind::NotServing };
        let cause = server.diagnose(error).await;
        let error = Error::new(kind, format_args!("it could not log the write: {cause}"));
        let tablet = self.extent().clone();
        server.node.emit(EventKind::WriteRefused { tablet, error: error.clone() });
        server.trim_logs();
        error
    }
}

/// `stamp` gives the server's timestamp for the next change of some kind.
fn encode(
    mutation: &Mutation,
    conventions: Conventions,
    mut stamp: impl FnMut(Kind) -> u64,
    batch: &mut BatchBuilder,
) {
    let Mutation { row, changes, ttl, .. } = mutation;
    for change in changes {
        let column = Column::new(&change.family, &change.qualifier)
            .visibility(mutation.visibility_of(change));
        let scope = match change.kind() {
            Kind::Put => {
                let time = change.timestamp.unwrap_or_else(|| stamp(Kind::Put).max(change.oldest));
                batch.put(
                    row,
                    column,
                    conventions.flip(time),
                    ttl.and_then(NonZeroU64::new),
                    &change.value,
                );
                continue;
            }
            Kind::DeleteColumn => Scope::Column(column),
            Kind::DeleteFamily => Scope::Family(&change.family),
            Kind::DeleteRow => Scope::Row,
        };
        let newest = change.timestamp.unwrap_or_else(|| stamp(change.kind()));
        // Zero stands for no bound, so it also takes in negative timestamps.
        let oldest = if change.oldest == 0 { 0 } else { conventions.flip(change.oldest) };
        batch.delete(row, scope, oldest..=conventions.flip(newest));
    }
}
