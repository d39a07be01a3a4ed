//! Updating rows: the one path that every write takes, whatever protocol it came by.
//!
//! A protocol supplies a function that reads what it needs and decides what to write. That function runs
//! under the tablet's write lock, so what it has read stays true until its mutations are logged.
//!
//! The log's lease keeps a zombie from acknowledging a write. An answer that logs nothing, such as a failed
//! condition, has no such fence, so the server confirms its lock before it gives one.

use std::time::Duration;

use bytes::Bytes;
use minicluster_storage::internal::{Batch, BatchBuilder};

use super::TabletHandle;
use super::tablet::Tablet;
use super::timestamps::TimestampPolicy;
use crate::error::Error;
use crate::node::DataTime;
use crate::rpc::proto::Mutation;
use crate::rpc::{Caller, Nonce};

/// The server's time for one update. Each row keeps its timestamp while the update is decided.
#[derive(Clone, Copy)]
pub(crate) struct WriteTime<'a> {
    tablet: &'a Tablet,
    clock: DataTime,
    /// See [`Tablet::earliest_timestamp`].
    earliest: u64,
}

impl WriteTime<'_> {
    /// The timestamp for a write to `row`.
    pub(crate) fn of(self, row: &[u8]) -> u64 {
        let Self { tablet, clock: DataTime { millis, is_frozen }, earliest } = self;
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
        decide: impl FnOnce(WriteTime<'a>) -> F,
    ) -> Result<Option<Batch>, E>
    where
        F: Future<Output = Result<Option<Vec<Mutation>>, E>>,
        E: From<Error>,
    {
        let Self { server, tablet } = self;
        let mut guard = server.admit(tablet, caller).await?;
        let earlier = nonce.and_then(|nonce| server.answers.lock().get(nonce).cloned());
        let (clock, earliest) = (server.node.world().data_time(), tablet.earliest_timestamp());
        tablet.timestamps.lock().enter_tick(clock);
        let time = WriteTime { tablet, clock, earliest };
        match decide(time).await {
            Ok(Some(_)) | Err(_) if earlier.is_some() => Ok(earlier),
            Ok(Some(mutations)) if !mutations.is_empty() => {
                if policy == TimestampPolicy::FollowClock {
                    let times: Vec<_> = mutations.iter().map(|it| time.of(&it.row)).collect();
                    // Deciding can take a while, and the next call is compared with the time of the commit.
                    let clock = server.node.world().data_time();
                    tablet.timestamps.lock().note_chosen(mutations.iter().zip(times), clock);
                }
                Ok(Some(self.commit(&mut guard, &mutations, nonce, caller).await?))
            }
            unwritten => {
                self.settle_doubt(&mut guard, caller).await?;
                drop(guard);
                server.confirm_lock().await?;
                Ok(unwritten?.map(|_| BatchBuilder::after(0).finish()))
            }
        }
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
