//! Writes: first the log, then the memtable, then the reply.
//!
//! A write that could not be logged is answered *not serving* if nothing was appended, and *unknown*
//! otherwise. The tablet is then *in doubt*: recovery might replay what readers do not see. Its next
//! record settles that by taking the failed one's place, and nothing is promised about the tablet's
//! contents, by a verified read or a rejected condition, before such a record is durable.

use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use minicluster_storage::RowRange;
use minicluster_storage::internal::log::Record;
use minicluster_storage::internal::{BatchBuilder, Column, Scope};

use super::TabletServer;
use super::log::LogFailure;
use super::tablet::{Tablet, Writer};
use super::timestamps::RowClock;
use crate::error::{Error, ErrorKind, Result, error};
use crate::node::{Breakpoint, EventKind};
use crate::rpc::Caller;
use crate::rpc::proto::change::Kind;
use crate::rpc::proto::write_reply::Unwritten;
use crate::rpc::proto::*;
use crate::schema::{Spot, TableId};

impl TabletServer {
    /// Applies each tablet's share of the mutations as one record.
    pub(super) async fn apply_all(
        self: &Arc<Self>,
        caller: Caller,
        WriteRequest { table, mutations, .. }: WriteRequest,
    ) -> Result<WriteReply> {
        let table = TableId(table);
        mutations.iter().try_for_each(|mutation| mutation.validate(table, &[]))?;
        if table == TableId::METADATA {
            return Err(read_only());
        }
        // Sorted by row, so that a row's mutations share one fate whatever order they came in.
        let mut sorted: Vec<(u32, &Mutation)> = (0..).zip(&mutations).collect();
        sorted.sort_by_key(|(_, mutation)| &mutation.row);

        let (mut rest, mut unwritten) = (&sorted[..], Vec::<Unwritten>::new());
        while let Some((_, first)) = rest.first() {
            let tablet = self.tablets.find(table, Spot::At(&first.row), &caller).await;
            let rows = tablet.as_ref().map_or(RowRange::row(&first.row), |t| t.extent.rows.clone());
            let share;
            (share, rest) = rest.split_at(rest.partition_point(|(_, m)| rows.contains(&m.row)));
            let applied = async {
                let tablet = tablet?;
                let mut writer = self.admit(&tablet, &caller).await?;
                self.commit(&tablet, &mut writer, share.iter().map(|(_, m)| *m), &caller).await
            };
            if let Err(error) = applied.await {
                let failure = Some(error.into());
                if unwritten.last().is_none_or(|last| last.failure != failure) {
                    unwritten.push(Unwritten { failure, mutations: Vec::new() });
                }
                let positions = share.iter().map(|(position, _)| *position);
                unwritten
                    .last_mut()
                    .into_iter()
                    .for_each(|u| u.mutations.extend(positions.clone()));
            }
        }
        Ok(WriteReply { envelope: None, unwritten })
    }

    /// Makes sure that recovery would replay just what readers see now.
    pub(super) async fn settle_doubt(
        self: &Arc<Self>,
        tablet: &Arc<Tablet>,
        writer: &mut Writer,
        caller: &Caller,
    ) -> Result<()> {
        if !writer.is_in_doubt {
            return Ok(());
        }
        let settled = Box::pin(self.commit(tablet, writer, [], caller)).await;
        settled.map_err(|error| error.into_kind(ErrorKind::NotServing))
    }

    /// The least timestamp that a write gets now.
    pub(super) fn time_for(&self, tablet: &Tablet) -> u64 {
        self.node.world().clock.millis().max(tablet.earliest_timestamp())
    }

    /// Logs `mutations` as one record, and applies them.
    pub(super) async fn commit(
        self: &Arc<Self>,
        tablet: &Arc<Tablet>,
        writer: &mut Writer,
        mutations: impl IntoIterator<Item = &Mutation>,
        caller: &Caller,
    ) -> Result<()> {
        let table = tablet.extent.table;
        let now = self.time_for(tablet);
        let mut batch = BatchBuilder::after(writer.sequence);
        for mutation in mutations {
            writer
                .timestamps
                .stamp(&mutation.row, now, |clock| encode(mutation, clock, &mut batch));
        }
        let record = Record::new(tablet.stream, writer.timestamps.greatest(), batch.finish());
        self.time.fetch_max(record.time, Ordering::SeqCst);

        let logged = match self.node.breakpoint(Breakpoint::BeforeLogAppend, Some(table)).await {
            Ok(()) => self.log.append(&record, table, caller).await,
            Err(error) => Err(LogFailure { error, may_be_logged: false }),
        };
        let is_log_full = match logged {
            Ok(is_log_full) => is_log_full,
            Err(failure) => return Err(Box::pin(self.refuse(tablet, writer, failure)).await),
        };
        let passed = self.node.breakpoint(Breakpoint::AfterLogSync, Some(table)).await;
        self.allowance.spend(tablet.apply(writer, &record.batch));

        if tablet.memtable_size() >= self.node.config().memtable_size {
            self.schedule_flush(tablet);
        }
        if is_log_full {
            self.trim_logs();
        }
        passed.map_err(|error| error.into_kind(ErrorKind::UnknownOutcome))
    }

    async fn refuse(
        self: &Arc<Self>,
        tablet: &Tablet,
        writer: &mut Writer,
        LogFailure { error, may_be_logged }: LogFailure,
    ) -> Error {
        writer.is_in_doubt |= may_be_logged;
        let kind = if may_be_logged { ErrorKind::UnknownOutcome } else { ErrorKind::NotServing };
        let cause = self.diagnose(error).await;
        let error = Error::new(kind, format_args!("it could not log the write: {cause}"));
        self.node
            .emit(EventKind::WriteRefused { tablet: tablet.extent.clone(), error: error.clone() });
        self.trim_logs();
        error
    }
}

pub(super) fn read_only() -> Error {
    error!(InvalidInput, "only managers and tablet servers may write to the metadata table")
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
