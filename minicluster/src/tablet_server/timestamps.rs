//! The timestamps that a server assigns.
//!
//! They are the clock's milliseconds, but one millisecond is not always enough. A put must be newer than the
//! delete before it, and in a table that keeps history, newer than the put before it. A [`TimestampPolicy`]
//! says what a write does about that. A table with logical time counts mutations instead.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::node::DataTime;
use crate::rpc::proto::Mutation;
use crate::rpc::proto::change::Kind;
use crate::schema::copy;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TimestampPolicy {
    /// The server stamps each change that has no timestamp, and lets a row run ahead of the clock where it
    /// has to. On a paused clock that is the rule, not the exception.
    RunAhead,
    /// The writer stamps all of a row's changes with one [time](super::Update::time_of), as HBase does. HBase is
    /// slow enough that successive calls get different times, and programs rely on that. Running ahead would
    /// hide cells from a client that reads up to its own now, so the rare call that comes too soon
    /// [waits](super::TabletHandle::await_tick).
    FollowClock,
}

#[derive(Debug, Default)]
pub(super) struct Timestamps {
    /// The least timestamp for any row.
    base: u64,
    /// The least for rows that are ahead of it.
    ahead: BTreeMap<Bytes, u64>,
    greatest: u64,
    keeps_history: bool,
    /// A millisecond of the clock, and the rows whose next call must not share it, with the timestamps they got.
    tick: u64,
    rows_of_tick: BTreeMap<Bytes, u64>,
}

impl Timestamps {
    /// Goes on from a tablet's `greatest` timestamp so far.
    pub(super) fn after(greatest: u64, keeps_history: bool) -> Self {
        Self { base: greatest.saturating_add(1), greatest, keeps_history, ..Self::default() }
    }

    pub(super) fn greatest(&self) -> u64 {
        self.greatest
    }

    /// Returns the greatest timestamp so far, and moves every row past it. That bounds the memory
    /// for rows that are ahead, should the clock never move.
    pub(super) fn checkpoint(&mut self) -> u64 {
        self.base = self.greatest.saturating_add(1);
        self.ahead.clear();
        self.greatest
    }

    /// The timestamp that a write to `row` would get.
    pub(super) fn next_of(&mut self, row: &[u8], now: u64) -> u64 {
        if now > self.base {
            self.base = now;
            self.ahead.retain(|_, next| *next > now);
        }
        self.ahead.get(row).copied().unwrap_or(self.base)
    }

    /// If a millisecond has passed, moves the rows that were written in it past their timestamps. A row that is
    /// ahead of the clock would otherwise give every call the same timestamp until the clock had caught up.
    pub(super) fn enter_tick(&mut self, clock: DataTime) {
        if self.tick == clock.millis && !clock.is_frozen {
            return;
        }
        self.tick = clock.millis;
        for (row, time) in std::mem::take(&mut self.rows_of_tick) {
            if !clock.is_frozen && time >= self.base.max(clock.millis) {
                self.ahead
                    .entry(row)
                    .and_modify(|next| *next = (time + 1).max(*next))
                    .or_insert(time + 1);
            }
        }
    }

    /// Notes where a writer has itself stamped a mutation with the server's time for it.
    pub(super) fn note_chosen<'a>(
        &mut self,
        mutations: impl Iterator<Item = (&'a Mutation, u64)>,
        clock: DataTime,
    ) {
        self.enter_tick(clock);
        for (Mutation { row, changes, .. }, time) in mutations {
            for change in changes.iter().filter(|change| change.timestamp == Some(time)) {
                self.greatest = self.greatest.max(time);
                if change.kind() != Kind::Put {
                    self.ahead.insert(copy(row), time + 1);
                }
            }
            if self.keeps_history || changes.iter().any(|change| change.kind() != Kind::Put) {
                self.rows_of_tick.insert(copy(row), time);
            }
        }
    }

    pub(super) fn is_too_soon<'a>(
        &self,
        rows: impl IntoIterator<Item = &'a Bytes>,
        clock: u64,
    ) -> bool {
        self.tick == clock && rows.into_iter().any(|row| self.rows_of_tick.contains_key(row))
    }

    /// The logical time of the next mutation, which is at least `earliest`. All its changes share it.
    pub(super) fn count(&mut self, earliest: u64) -> u64 {
        self.greatest = self.greatest.saturating_add(1).max(earliest);
        self.greatest
    }

    /// Assigns the timestamps of one mutation of `row`, through `assign`.
    pub(super) fn stamp(&mut self, row: &[u8], now: u64, assign: impl FnOnce(&mut RowClock)) {
        let first = self.next_of(row, now);
        let mut clock = RowClock { next: first, last: None, is_after_delete: false };
        assign(&mut clock);

        let Some(last) = clock.last else { return };
        self.greatest = self.greatest.max(last);
        let next = last + u64::from(clock.is_after_delete || self.keeps_history);
        if next > first {
            self.ahead.insert(copy(row), next);
        }
    }
}

/// Gives out one mutation's timestamps.
pub(super) struct RowClock {
    next: u64,
    last: Option<u64>,
    is_after_delete: bool,
}

impl RowClock {
    pub(super) fn next(&mut self, kind: Kind) -> u64 {
        if kind == Kind::Put { self.put() } else { self.delete() }
    }

    fn put(&mut self) -> u64 {
        self.next += u64::from(std::mem::take(&mut self.is_after_delete));
        *self.last.insert(self.next)
    }

    fn delete(&mut self) -> u64 {
        self.is_after_delete = true;
        *self.last.insert(self.next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stamps a mutation that is written as a string of `p`uts and `d`eletes.
    fn stamp(timestamps: &mut Timestamps, row: &str, now: u64, changes: &str) -> Vec<u64> {
        let mut assigned = Vec::new();
        timestamps.stamp(row.as_bytes(), now, |clock| {
            assigned.extend(
                changes.chars().map(|c| if c == 'p' { clock.put() } else { clock.delete() }),
            );
        });
        assigned
    }

    #[test]
    fn only_the_row_with_a_delete_runs_ahead_and_only_until_the_clock_catches_up() {
        let timestamps = &mut Timestamps::after(0, false);
        assert_eq!(stamp(timestamps, "a", 100, "pdpp"), [100, 100, 101, 101]);
        assert_eq!(stamp(timestamps, "a", 100, "d"), [101]);
        assert_eq!(stamp(timestamps, "a", 101, "p"), [102]);
        assert_eq!(stamp(timestamps, "b", 101, "p"), [101]);
        assert_eq!(stamp(timestamps, "a", 110, "p"), [110]);
        assert!(timestamps.ahead.is_empty());
    }

    #[test]
    fn with_history_each_mutation_is_a_version() {
        let timestamps = &mut Timestamps::after(0, true);
        assert_eq!(stamp(timestamps, "a", 100, "pp"), [100, 100]);
        assert_eq!(stamp(timestamps, "a", 100, "p"), [101]);
        assert_eq!(timestamps.checkpoint(), 101);
        assert_eq!(stamp(timestamps, "a", 100, "p"), [102]);
    }
}
