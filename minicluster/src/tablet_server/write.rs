//! Writes: first the log, then the memtable, then the reply.
//!
//! A write that could not be logged is answered *not serving* if nothing was appended, and *unknown*
//! otherwise. The tablet is then *in doubt*: recovery might replay what readers do not see. Its next
//! record settles that by taking the failed one's place, and nothing is promised about the tablet's
//! contents, by a verified read or a rejected condition, before such a record is durable.

use std::num::NonZeroU64;
use std::sync::atomic::Ordering;

use minicluster_storage::internal::log::Record;
use minicluster_storage::internal::{Batch, BatchBuilder, Column, Scope};

use super::TabletHandle;
use super::log::LogFailure;
use super::tablet::WriteGuard;
use super::timestamps::RowClock;
use crate::error::{Error, ErrorKind, Result};
use crate::node::{Breakpoint, EventKind};
use crate::rpc::proto::Mutation;
use crate::rpc::proto::change::Kind;
use crate::rpc::{Caller, Nonce};

impl TabletHandle {
    /// Makes sure that recovery would replay just what readers see now.
    pub(super) async fn settle_doubt(
        &self,
        guard: &mut WriteGuard<'_>,
        caller: &Caller,
    ) -> Result<()> {
        if !guard.is_in_doubt {
            return Ok(());
        }
        let settled = Box::pin(self.commit(guard, &[], None, caller)).await;
        settled.map(drop).map_err(|error| error.into_kind(ErrorKind::NotServing))
    }

    /// The least timestamp that a write gets now.
    fn now(&self) -> u64 {
        self.server.node.world().data_time().millis.max(self.tablet.earliest_timestamp())
    }

    /// Logs `mutations` as one record, and applies them.
    pub(super) async fn commit(
        &self,
        guard: &mut WriteGuard<'_>,
        mutations: &[Mutation],
        nonce: Option<Nonce>,
        caller: &Caller,
    ) -> Result<Batch> {
        let Self { server, tablet } = self;
        let (table, mut record) = (tablet.extent.table, self.record(guard.sequence, mutations));
        record.nonce = nonce.map(|Nonce(nonce)| nonce);
        server.time.fetch_max(record.time, Ordering::SeqCst);

        let logged = match server
            .node
            .breakpoint_in_write(Breakpoint::BeforeLogAppend, table, &record.batch)
            .await
        {
            Ok(()) => server.log.append(&record, table, caller).await,
            Err(error) => Err(LogFailure { error, may_be_logged: false }),
        };
        let is_log_full = match logged {
            Ok(is_log_full) => is_log_full,
            Err(failure) => return Err(Box::pin(self.refuse(guard, failure)).await),
        };
        let passed =
            server.node.breakpoint_in_write(Breakpoint::AfterLogSync, table, &record.batch).await;
        server.allowance.spend(tablet.apply(guard, &record));
        server.remember(&record);

        if tablet.memtable_size() >= server.node.config().memtable_size {
            server.schedule_flush(tablet);
        }
        if is_log_full {
            server.trim_logs();
        }
        passed.map(|()| record.batch).map_err(|error| error.into_kind(ErrorKind::UnknownOutcome))
    }

    /// Encodes `mutations` as the record that follows `sequence`, and assigns the timestamps that they lack.
    fn record(&self, sequence: u64, mutations: &[Mutation]) -> Record {
        let (now, mut batch) = (self.now(), BatchBuilder::after(sequence));
        let mut timestamps = self.tablet.timestamps.lock();
        for mutation in mutations {
            timestamps.stamp(&mutation.row, now, |clock| encode(mutation, clock, &mut batch));
        }
        Record::new(self.tablet.stream, timestamps.greatest(), batch.finish())
    }

    async fn refuse(&self, guard: &mut WriteGuard<'_>, failure: LogFailure) -> Error {
        let (LogFailure { error, may_be_logged }, server) = (failure, &self.server);
        guard.is_in_doubt |= may_be_logged;
        let kind = if may_be_logged { ErrorKind::UnknownOutcome } else { ErrorKind::NotServing };
        let cause = server.diagnose(error).await;
        let error = Error::new(kind, format_args!("it could not log the write: {cause}"));
        let tablet = self.extent().clone();
        server.node.emit(EventKind::WriteRefused { tablet, error: error.clone() });
        server.trim_logs();
        error
    }
}

fn encode(mutation: &Mutation, clock: &mut RowClock, batch: &mut BatchBuilder) {
    let Mutation { row, changes, ttl, .. } = mutation;
    for change in changes {
        let column = Column::new(&change.family, &change.qualifier)
            .visibility(mutation.visibility_of(change));
        let scope = match change.kind() {
            Kind::Put => {
                let timestamp = change.timestamp.unwrap_or_else(|| clock.put().max(change.oldest));
                batch.put(row, column, timestamp, ttl.and_then(NonZeroU64::new), &change.value);
                continue;
            }
            Kind::DeleteColumn => Scope::Column(column),
            Kind::DeleteFamily => Scope::Family(&change.family),
            Kind::DeleteRow => Scope::Row,
        };
        batch.delete(
            row,
            scope,
            change.oldest..=change.timestamp.unwrap_or_else(|| clock.delete()),
        );
    }
}
