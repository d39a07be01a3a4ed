//! Keeping a row's successive calls in different milliseconds.
//!
//! HBase stamps writes with its clock. It is slow enough that a put is newer than the delete before it, and
//! that two puts make two versions, and programs rely on both. Running ahead of the clock instead would hide
//! cells from a client that reads or deletes up to its own now. So the rare call that comes too soon waits.

use std::collections::BTreeSet;
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use super::{Region, RegionServer};
use crate::rpc::proto::Mutation;
use crate::rpc::proto::change::Kind;

/// The last millisecond with a write that the next must not share, and the hashes of those writes' rows.
#[derive(Default)]
pub(super) struct LastTick(Mutex<(u64, BTreeSet<u64>)>);

impl RegionServer {
    pub(super) fn note_written(&self, region: &Region, mutations: &[Mutation]) {
        let (now, keeps_history) =
            (self.node.world().clock.millis(), region.tablet.rules().settings.keeps_history());
        let (tick, rows) = &mut *self.last_tick.0.lock();
        if std::mem::replace(tick, now) != now {
            rows.clear();
        }
        let deletes =
            |mutation: &Mutation| mutation.changes.iter().any(|it| it.kind() != Kind::Put);
        rows.extend(
            mutations.iter().filter(|it| keeps_history || deletes(it)).map(|it| xxh3_64(&it.row)),
        );
    }

    pub(super) async fn await_tick(&self, rows: impl IntoIterator<Item = &Bytes>) {
        if self.is_too_soon(rows) {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    fn is_too_soon<'a>(&self, rows: impl IntoIterator<Item = &'a Bytes>) -> bool {
        let (tick, written) = &*self.last_tick.0.lock();
        *tick == self.node.world().clock.millis()
            && rows.into_iter().any(|row| written.contains(&xxh3_64(row)))
    }
}
