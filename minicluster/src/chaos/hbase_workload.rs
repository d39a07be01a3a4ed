//! The built-in workload, with clients that speak HBase's protocol.
//!
//! HBase promises less than the native protocol does, and the history says no more than it promises:
//!
//! - A get or a scan may come from a zombie, so it counts as a read of any age. A check-and-mutate goes through the log,
//!   so one that holds and changes nothing confirms a value.
//! - A write that its client has given up on may land at any time, even after its retry.
//! - A delete also hides a put that follows it within the millisecond. So only rows that are never written again are
//!   deleted.

use std::collections::BTreeMap;

use fastrand::Rng;
use futures_util::TryFutureExt;
use minicluster_hbase_client::{
    self as hbase, Condition, Delete, Get, Increment, Mutation, Put, Scan, Stats, TableDescriptor,
};

use super::Trial;
use super::history::{Action, Answer, Moment, Value};
use super::workload::{
    Actor, COLUMNS, FAMILY, Found, SPLITS, Shared, TABLE, TIMEOUT, any_row, any_rows, row,
};
use crate::error::{Error, Result};

/// The table of counters, and its rows.
const COUNTERS: &str = "counters";
const COUNTER_ROWS: [&str; 2] = ["a", "b"];

/// Like [`standard_workload`](super::standard_workload), through [clients of HBase](crate::MiniCluster::hbase_client).
/// They also increment counters, and so there is one more kind of violation, `miscount`.
pub async fn hbase_workload(trial: Trial) -> Result<()> {
    let admin = trial.cluster().hbase_client().admin();
    admin
        .create_table_with_splits(&TableDescriptor::new(TABLE).family(FAMILY), SPLITS.map(row))
        .await?;
    admin
        .create_table_with_splits(
            &TableDescriptor::new(COUNTERS).family(FAMILY),
            &COUNTER_ROWS[1..],
        )
        .await?;
    let shared = Shared::new(trial);
    shared.run(async || Ok(Worker::new(&shared))).await?;

    let counters = Worker::new(&shared).client.table(COUNTERS);
    for row in COUNTER_ROWS {
        shared.trial.counter(row).read(counters.get(Get::new(row)).map_ok(total)).await?;
    }
    Ok(())
}

struct Worker<'a> {
    shared: &'a Shared,
    client: hbase::Client,
    table: hbase::Table,
}

impl Actor for Worker<'_> {
    async fn act(&mut self, rng: &mut Rng, only_writes: bool) {
        let (row, value) = (any_row(rng), self.shared.next());
        match rng.u8(..if only_writes { 11 } else { 21 }) {
            0..6 => self.write(&row, Some(value)).await,
            6 => {
                let row = format!("{row}/{value}");
                self.write(&row, Some(value)).await;
                self.write(&row, None).await;
            }
            7..9 => {
                self.write_batch((0..4).map(|_| (any_row(rng), self.shared.next())).collect()).await
            }
            9..11 => self.increment(COUNTER_ROWS[rng.usize(..COUNTER_ROWS.len())]).await,
            11..15 => self.compare_and_set(&row, value).await,
            15..19 => self.read_and_confirm(&row).await,
            _ => self.scan(rng).await,
        }
    }
}

fn put(row: &str, value: u64) -> Put {
    COLUMNS.iter().fold(Put::new(row), |put, column| put.column(FAMILY, column, value.to_string()))
}

fn holds(value: Value) -> Condition {
    Condition::equals(FAMILY, COLUMNS[0], value.map(|value| value.to_string()).unwrap_or_default())
}

fn total(row: hbase::Row) -> i64 {
    row.counter(FAMILY, "n").unwrap_or(0)
}

fn found(row: &hbase::Row) -> Found {
    Found {
        row: row.key().clone(),
        values: row.cells().iter().map(|cell| cell.value.clone()).collect(),
    }
}

impl<'a> Worker<'a> {
    fn new(shared: &'a Shared) -> Self {
        let client = shared.trial.cluster().hbase_client().with_timeout(TIMEOUT);
        Self { shared, table: client.table(TABLE), client }
    }

    async fn write(&self, row: &str, value: Value) {
        let (start, before) = (self.shared.trial.now(), self.client.stats());
        let written = match value {
            Some(value) => self.table.put(put(row, value)).await,
            None => self.table.delete(Delete::new(row)).await,
        };
        self.note_write(row, value, start, before, written);
    }

    async fn write_batch(&self, writes: BTreeMap<String, u64>) {
        let (start, before) = (self.shared.trial.now(), self.client.stats());
        let outcomes = self.table.batch(writes.iter().map(|(row, value)| put(row, *value))).await;
        for ((row, value), written) in writes.into_iter().zip(outcomes) {
            self.note_write(&row, Some(value), start, before, written.map(drop));
        }
    }

    /// A write whose error says that it has not applied is left out, so the checker holds the client to that.
    fn note_write(
        &self,
        row: &str,
        value: Value,
        start: Moment,
        before: Stats,
        written: hbase::Result<()>,
    ) {
        let after = self.client.stats();
        let answer = match &written {
            Ok(()) if after.retries == before.retries => Some(Answer::Once),
            Ok(()) if after.abandoned_writes == before.abandoned_writes => {
                Some(Answer::AtLeastOnce)
            }
            Ok(()) => Some(Answer::Lingering),
            Err(error) => error.may_have_applied().then_some(Answer::Pending),
        };
        self.outcome(format_args!("write {row} {value:?}"), written);
        answer
            .into_iter()
            .for_each(|answer| self.shared.note(row, start, Action::Write(value, answer)));
    }

    async fn compare_and_set(&self, row: &str, new: u64) {
        let Some(expected) = self.read(row).await else { return };
        let start = self.shared.trial.now();
        let swapped = self.table.check_and_mutate(holds(expected), [put(row, new)]).await;
        match &swapped {
            Ok(applied) => self.shared.note(
                row,
                start,
                Action::CompareAndSet { expected, new, applied: Some(*applied) },
            ),
            Err(error) if error.may_have_applied() => {
                self.shared.note(row, start, Action::PendingSwap { expected, new })
            }
            Err(_) => {}
        }
        self.outcome(format_args!("swap {row} {expected:?} {new}"), swapped);
    }

    async fn read(&self, row: &str) -> Option<Value> {
        let start = self.shared.trial.now();
        let read = self.outcome(format_args!("read {row}"), self.table.get(Get::new(row)).await)?;
        let value = self.shared.value_of(&found(&read));
        self.shared.note(row, start, Action::StaleRead(value));
        Some(value)
    }

    async fn read_and_confirm(&self, row: &str) {
        let Some(value) = self.read(row).await else { return };
        let (start, nothing) =
            (self.shared.trial.now(), Mutation::from(Delete::new(row).column(FAMILY, "unused")));
        let confirmed = self.table.check_and_mutate(holds(value), [nothing]).await;
        if self.outcome(format_args!("confirm {row} {value:?}"), confirmed) == Some(true) {
            self.shared.note(row, start, Action::Read(value));
        }
    }

    async fn scan(&self, rng: &mut Rng) {
        let (start, rows, is_reverse) = (self.shared.trial.now(), any_rows(rng), rng.bool());
        let scan = Scan::range(rows.clone()).batch_rows(rng.u32(1..6));
        let scanned =
            self.table.scan(if is_reverse { scan.reverse() } else { scan }).into_vec().await;
        let Some(scanned) = self.outcome(format_args!("scan {rows:?}"), scanned) else { return };
        for (row, value) in self.shared.values_in(
            &rows.into(),
            &Vec::from_iter(scanned.iter().map(found)),
            is_reverse,
        ) {
            self.shared.note(&row, start, Action::StaleRead(value));
        }
    }

    async fn increment(&self, row: &str) {
        let (counters, increment) =
            (self.client.table(COUNTERS), Increment::new(row).column(FAMILY, "n", 1));
        let (counter, added) =
            (self.shared.trial.counter(row), counters.increment(increment).map_ok(total));
        let added = counter.add_unless(1, added, |error| !error.may_have_applied()).await;
        self.outcome(format_args!("increment {row}"), added);
    }

    fn outcome<T: std::fmt::Debug>(
        &self,
        what: std::fmt::Arguments<'_>,
        result: hbase::Result<T>,
    ) -> Option<T> {
        self.shared.outcome(what, result.map_err(Error::from))
    }
}
