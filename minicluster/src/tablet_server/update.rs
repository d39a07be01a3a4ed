//! Updating rows: the one path that every write takes, whatever protocol it came by.
//!
//! A protocol supplies a function that reads what it needs and decides what to write. That function runs
//! under the tablet's write lock and sees every write before its own, so what it has read is true when its
//! mutations apply. They are logged with those of others, in a [group](super::group).
//!
//! The log's lease keeps a zombie from acknowledging a write. An answer that logs nothing, such as a failed
//! condition, has no such fence, so the server confirms its lock before it gives one.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use minicluster_storage::internal::{Batch, BatchBuilder, Memtable};

use super::TabletHandle;
use super::group::Ticket;
use super::tablet::Tablet;
use super::timestamps::TimestampPolicy;
use crate::error::Error;
use crate::node::{Breakpoint, DataTime, Point};
use crate::rpc::proto::Mutation;
use crate::rpc::{Caller, Nonce};

/// A group that has reached this size is committed before another write joins it.
const GROUP_BYTES: usize = 4 << 20;

/// An update that is being decided. It reads the tablet [as of](super::AsOf::Update) itself.
pub(crate) struct Update<'a> {
    tablet: &'a Tablet,
    /// The writes before it that have yet to be committed.
    pub(super) staged: Option<Arc<Memtable>>,
    clock: DataTime,
    /// See [`Tablet::earliest_timestamp`].
    earliest: u64,
}

/// An update that has been decided. It must be [committed](Self::commit) before its client is told anything.
#[must_use]
pub(crate) struct Staged<'a> {
    tablet: &'a TabletHandle,
    batch: Option<Batch>,
    /// Absent if it has nothing to log.
    ticket: Option<Ticket>,
}

impl Staged<'_> {
    /// The size of what it writes, in bytes.
    pub(crate) fn size(&self) -> usize {
        self.batch.as_ref().map_or(0, Batch::size)
    }

    /// See [`TabletHandle::update_rows`].
    pub(crate) async fn commit(self) -> Result<Option<Batch>, Error> {
        if let Some(ticket) = self.ticket {
            self.tablet.commit(ticket).await?;
        }
        Ok(self.batch)
    }
}

impl Update<'_> {
    /// The server's timestamp for a write to `row`. Each row keeps its timestamp while the update is decided.
    pub(crate) fn time_of(&self, row: &[u8]) -> u64 {
        let Self { tablet, clock: DataTime { millis, is_frozen }, earliest, .. } = *self;
        let mut timestamps = tablet.timestamps.lock();
        let next = timestamps.next_of(row, millis.max(earliest));
        // On a frozen clock no later millisecond will come, so calls share the last one that has been used, as
        // they do in HBase when they are quick enough. That is never above `next`, which later writes get.
        let shared = millis.max(earliest - 1).max(timestamps.greatest());
        if is_frozen { shared.min(next) } else { next }
    }
}

impl TabletHandle {
    /// Commits the mutations that `decide` has validated and returned, as one record, and returns what they came
    /// to. Returns `None` if `decide` does, which means that a condition did not hold. Otherwise a `nonce` that
    /// has been seen writes nothing, and gets what it wrote the first time.
    pub(crate) async fn update_rows<'a, F, E>(
        &'a self,
        policy: TimestampPolicy,
        nonce: Option<Nonce>,
        caller: &Caller,
        decide: impl FnOnce(Update<'a>) -> F,
    ) -> Result<Option<Batch>, E>
    where
        F: Future<Output = Result<Option<Vec<Mutation>>, E>>,
        E: From<Error>,
    {
        Ok(self.stage_update(policy, nonce, caller, decide).await?.commit().await?)
    }

    /// The first half of [`update_rows`](Self::update_rows), for a caller with several updates that can share a sync.
    pub(crate) async fn stage_update<'a, F, E>(
        &'a self,
        policy: TimestampPolicy,
        nonce: Option<Nonce>,
        caller: &Caller,
        decide: impl FnOnce(Update<'a>) -> F,
    ) -> Result<Staged<'a>, E>
    where
        F: Future<Output = Result<Option<Vec<Mutation>>, E>>,
        E: From<Error>,
    {
        let Self { server, tablet } = self;
        let mut guard = server.admit(tablet, caller).await?;
        if guard.group.size() >= GROUP_BYTES {
            self.settle(&mut guard, caller).await?;
        }
        let earlier = nonce.and_then(|nonce| {
            guard.group.answer(nonce).or_else(|| server.answers.lock().get(nonce).cloned())
        });
        let (clock, earliest) = (server.node.world().data_time(), tablet.earliest_timestamp());
        tablet.timestamps.lock().enter_tick(clock);
        let update = Update { tablet, staged: None, clock, earliest };
        let unwritten = match decide(Update { staged: guard.group.memtable(), ..update }).await {
            Ok(Some(_)) | Err(_) if earlier.is_some() => Ok(earlier),
            Ok(Some(mutations)) if !mutations.is_empty() => {
                if policy == TimestampPolicy::FollowClock {
                    let times: Vec<_> =
                        mutations.iter().map(|it| update.time_of(&it.row)).collect();
                    // Deciding can take a while, and the next call is compared with the time at its end.
                    let clock = server.node.world().data_time();
                    tablet.timestamps.lock().note_chosen(mutations.iter().zip(times), clock);
                }
                let (batch, ticket) = self.stage(&mut guard, &mutations, nonce, caller).await?;
                if self.must_commit_alone() {
                    // The ticket has the outcome.
                    _ = Box::pin(self.commit_group(&mut guard)).await;
                }
                return Ok(Staged { tablet: self, batch: Some(batch), ticket: Some(ticket) });
            }
            unwritten => unwritten.map(|held| held.map(|_| BatchBuilder::after(0).finish())),
        };
        // The answer may rest on writes that are only staged.
        self.settle(&mut guard, caller).await?;
        drop(guard);
        server.confirm_lock().await?;
        Ok(Staged { tablet: self, batch: unwritten?, ticket: None })
    }

    /// A trap in the middle of one write must not hold up or fail another, so no groups form while one is set.
    fn must_commit_alone(&self) -> bool {
        let points = [Breakpoint::BeforeLogAppend, Breakpoint::AfterLogSync].map(Point::Breakpoint);
        points.into_iter().any(|point| self.server.node.world().traps.may_act_at(point))
    }

    /// Waits for the next millisecond, if a call that [follows the clock](TimestampPolicy::FollowClock) would
    /// otherwise give one of `rows` the same timestamp as the call before it did. Nothing waits on a frozen clock.
    pub(crate) async fn await_tick<'a>(&self, rows: impl IntoIterator<Item = &'a Bytes>) {
        let clock = self.server.node.world().data_time();
        if !clock.is_frozen && self.tablet.timestamps.lock().is_too_soon(rows, clock.millis) {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }
}

/// Reads a counter, which is a big-endian 64-bit integer, or zero if it is absent. Fails with the length
/// of any other value.
pub(crate) fn counter(value: Option<&[u8]>) -> Result<i64, usize> {
    value.map_or(Ok(0), |value| value.try_into().map(i64::from_be_bytes).map_err(|_| value.len()))
}
