//! One client, which does one thing at a time.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use minicluster_storage::RowRange;
use tokio::time::sleep;

use super::{COLUMNS, FAMILY, ROWS, Shared, TABLE, anchors, row};
use crate::chaos::history::{Action, Answer, Moment, Value};
use crate::client::{Client, Condition, Mutation, ReadLevel, Scan, Table};
use crate::error::Result;
use crate::schema::Cell;

/// Long enough to outlast a session, so that most operations get through a failover.
const PATIENCE: Duration = Duration::from_secs(45);

pub(super) struct Worker<'a> {
    pub(super) shared: &'a Shared,
    pub(super) client: Client,
    pub(super) table: Table,
    pub(super) rng: Rng,
}

fn mutation(row: &str, value: Value) -> Mutation {
    match value {
        Some(value) => COLUMNS
            .iter()
            .fold(Mutation::new(row), |m, column| m.put(FAMILY, column, value.to_string())),
        None => Mutation::new(row).delete_row(),
    }
}

impl<'a> Worker<'a> {
    pub(super) async fn new(shared: &'a Shared) -> Result<Self> {
        let client = shared.trial.cluster().new_client().with_timeout(PATIENCE);
        let rng = Rng::with_seed(shared.trial.random(u64::MAX));
        Ok(Self { shared, table: client.table(TABLE).await?, client, rng })
    }

    pub(super) async fn write_anchors(&self) -> Result<()> {
        self.write(&anchors().map(|row| (row, Some(self.shared.next()))).collect::<Vec<_>>()).await;
        self.table.flush().await
    }

    /// Works in bursts, so that clients race each other, and yet the run lasts through its faults.
    pub(super) async fn run(mut self, is_sleepy: bool) {
        while self.shared.trial.has_faults_to_come() {
            for _ in 0..self.rng.u8(1..9) {
                self.act(is_sleepy).await;
            }
            let pause = if is_sleepy { self.rng.u64(40..140) } else { self.rng.u64(1..10) };
            // All wake on whole seconds.
            let past = self.shared.now().time.subsec_nanos();
            sleep(Duration::from_secs(pause) - Duration::from_nanos(past.into())).await;
        }
    }

    async fn act(&mut self, only_writes: bool) {
        let (key, value) = (self.row(), Some(self.shared.next()));
        match self.rng.u8(..if only_writes { 10 } else { 20 }) {
            0..6 => self.write(&[(key, value)]).await,
            6..8 => self.write(&[(key, None)]).await,
            8..10 => {
                let writes: BTreeMap<_, _> =
                    (0..4).map(|_| (self.row(), Some(self.shared.next()))).collect();
                self.write(&Vec::from_iter(writes)).await;
            }
            10..14 => self.compare_and_set(&key).await,
            14..18 => _ = self.read(&key).await,
            _ => {
                let (a, b) = (self.rng.u64(..=ROWS), self.rng.u64(..=ROWS));
                let level = self.level();
                _ = self.scan((row(a.min(b))..row(a.max(b))).into(), level).await;
            }
        }
    }

    pub(super) fn row(&mut self) -> String {
        row(self.rng.u64(..ROWS))
    }

    fn level(&mut self) -> ReadLevel {
        match self.rng.u8(..6) {
            0 => ReadLevel::Immediate,
            1 => ReadLevel::Eventual,
            _ => ReadLevel::Verified,
        }
    }

    async fn write(&self, writes: &[(String, Value)]) {
        let (start, retries) = (self.shared.now(), self.client.stats().retries);
        let written = async {
            let mut writer = self.table.batch_writer();
            for (row, value) in writes {
                writer.write(mutation(row, *value)).await?;
            }
            writer.flush().await
        };
        let answer = match self.shared.outcome(format_args!("write {writes:?}"), written.await) {
            Some(()) if self.client.stats().retries == retries => Answer::Once,
            Some(()) => Answer::AtLeastOnce,
            None => Answer::Unknown,
        };
        writes
            .iter()
            .for_each(|(row, value)| self.shared.note(row, start, Action::Write(*value, answer)));
    }

    async fn compare_and_set(&mut self, row: &str) {
        let Some(expected) = self.read(row).await else { return };
        let condition = match expected {
            Some(value) => Condition::equals(FAMILY, COLUMNS[0], value.to_string()),
            None => Condition::absent(FAMILY, COLUMNS[0]),
        };
        let (start, new) = (self.shared.now(), self.shared.next());
        let result = self.table.mutate_if([condition], mutation(row, Some(new))).await;
        let applied = self.shared.outcome(format_args!("swap {row} {expected:?} {new}"), result);
        self.shared.note(row, start, Action::CompareAndSet { expected, new, applied });
    }

    async fn read(&mut self, row: &str) -> Option<Value> {
        let (level, start) = (self.level(), self.shared.now());
        let result = self.table.with_read_level(level).get_row(row).await;
        let cells = self.shared.outcome(format_args!("read {row} {level:?}"), result)?;
        let value = self.value_of(&cells);
        self.note_read(row, start, level, value);
        Some(value)
    }

    /// Notes a read of every row in the range that any client has ever used, found or not.
    pub(super) async fn scan(&mut self, rows: RowRange, level: ReadLevel) -> Result<()> {
        let (start, is_reverse) = (self.shared.now(), self.rng.bool());
        let scan = Scan::new(rows.clone()).level(level).batch_rows(self.rng.u32(1..6));
        let result = async {
            self.table.scan(if is_reverse { scan.reverse() } else { scan }).await?.into_vec().await
        }
        .await;
        self.shared.outcome(format_args!("scan {rows} {level:?}"), result.clone());

        for (row, value) in self.values_in(&rows, &result?, is_reverse) {
            self.note_read(&row, start, level, value);
        }
        Ok(())
    }

    /// Checks the `cells` that a scan has returned, and says what it has shown each row to hold.
    pub(super) fn values_in(
        &self,
        rows: &RowRange,
        cells: &[Cell],
        is_reverse: bool,
    ) -> BTreeMap<String, Value> {
        let found: Vec<_> = cells
            .chunk_by(|a, b| a.row == b.row)
            .map(|cells| (&cells[0].row, self.value_of(cells)))
            .collect();
        let is_ordered = found.is_sorted_by(|a, b| if is_reverse { a.0 > b.0 } else { a.0 < b.0 });
        let mut anchors = anchors().filter(|anchor| rows.contains(anchor.as_bytes()));
        let is_complete = anchors.all(|anchor| found.iter().any(|(row, _)| **row == anchor));
        if !is_ordered || !is_complete || !found.iter().all(|(row, _)| rows.contains(row)) {
            self.shared
                .trial
                .violation("bad-read", format_args!("a scan of {rows} returned {found:?}"));
        }
        let known = self
            .shared
            .history
            .borrow()
            .keys()
            .filter(|row| rows.contains(row.as_bytes()))
            .cloned()
            .collect::<Vec<_>>();
        let mut values: BTreeMap<_, Value> = known.into_iter().map(|row| (row, None)).collect();
        values
            .extend(found.into_iter().map(|(row, value)| (row.escape_ascii().to_string(), value)));
        values
    }

    fn note_read(&self, row: &str, start: Moment, level: ReadLevel, value: Value) {
        let action = if level == ReadLevel::Verified { Action::Read } else { Action::StaleRead };
        self.shared.note(row, start, action(value));
    }

    fn value_of(&self, row: &[Cell]) -> Value {
        let number = |cell: &Cell| str::from_utf8(&cell.value).ok()?.parse().ok();
        match row {
            [] => None,
            [left, right] if left.value == right.value && number(left).is_some() => number(left),
            torn => {
                self.shared.trial.violation("bad-read", format_args!("a row is torn: {torn:?}"));
                number(&torn[0])
            }
        }
    }
}
