//! A client of the native protocol.

use std::collections::BTreeMap;

use fastrand::Rng;
use minicluster_storage::RowRange;

use super::{Actor, COLUMNS, FAMILY, Found, Shared, TABLE, TIMEOUT, anchors, any_row, any_rows};
use crate::chaos::history::{Action, Answer, Moment, Value};
use crate::client::{Client, Condition, Mutation, ReadLevel, Scan, Table};
use crate::error::Result;

pub(super) struct Worker<'a> {
    pub(super) shared: &'a Shared,
    pub(super) client: Client,
    pub(super) table: Table,
}

fn mutation(row: &str, value: Value) -> Mutation {
    match value {
        Some(value) => COLUMNS
            .iter()
            .fold(Mutation::new(row), |m, column| m.put(FAMILY, column, value.to_string())),
        None => Mutation::new(row).delete_row(),
    }
}

fn any_level(rng: &mut Rng) -> ReadLevel {
    match rng.u8(..6) {
        0 => ReadLevel::Immediate,
        1 => ReadLevel::Eventual,
        _ => ReadLevel::Verified,
    }
}

impl Actor for Worker<'_> {
    async fn act(&mut self, rng: &mut Rng, only_writes: bool) {
        let (row, value) = (any_row(rng), Some(self.shared.next()));
        match rng.u8(..if only_writes { 10 } else { 20 }) {
            0..6 => self.write(&[(row, value)]).await,
            6..8 => self.write(&[(row, None)]).await,
            8..10 => {
                let writes: BTreeMap<_, _> =
                    (0..4).map(|_| (any_row(rng), Some(self.shared.next()))).collect();
                self.write(&Vec::from_iter(writes)).await;
            }
            10..14 => self.compare_and_set(&row, any_level(rng)).await,
            14..18 => _ = self.read(&row, any_level(rng)).await,
            _ => _ = self.scan(any_rows(rng).into(), any_level(rng), rng).await,
        }
    }
}

impl<'a> Worker<'a> {
    pub(super) async fn new(shared: &'a Shared) -> Result<Self> {
        let client = shared.trial.cluster().new_client().with_timeout(TIMEOUT);
        Ok(Self { shared, table: client.table(TABLE).await?, client })
    }

    pub(super) async fn write_anchors(&self) -> Result<()> {
        self.write(&anchors().map(|row| (row, Some(self.shared.next()))).collect::<Vec<_>>()).await;
        self.table.flush().await
    }

    async fn write(&self, writes: &[(String, Value)]) {
        let (start, retries) = (self.shared.trial.now(), self.client.stats().retries);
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

    async fn compare_and_set(&self, row: &str, level: ReadLevel) {
        let Some(expected) = self.read(row, level).await else { return };
        let condition = match expected {
            Some(value) => Condition::equals(FAMILY, COLUMNS[0], value.to_string()),
            None => Condition::absent(FAMILY, COLUMNS[0]),
        };
        let (start, new) = (self.shared.trial.now(), self.shared.next());
        let result = self.table.mutate_if([condition], mutation(row, Some(new))).await;
        let applied = self.shared.outcome(format_args!("swap {row} {expected:?} {new}"), result);
        self.shared.note(row, start, Action::CompareAndSet { expected, new, applied });
    }

    async fn read(&self, row: &str, level: ReadLevel) -> Option<Value> {
        let start = self.shared.trial.now();
        let result = self.table.with_read_level(level).get_row(row).await;
        let cells = self.shared.outcome(format_args!("read {row} {level:?}"), result)?;
        let value = Found::in_cells(&cells).first().and_then(|found| self.shared.value_of(found));
        self.note_read(row, start, level, value);
        Some(value)
    }

    pub(super) async fn scan(&self, rows: RowRange, level: ReadLevel, rng: &mut Rng) -> Result<()> {
        let (start, is_reverse) = (self.shared.trial.now(), rng.bool());
        let scan = Scan::new(rows.clone()).level(level).batch_rows(rng.u32(1..6));
        let result = async {
            self.table.scan(if is_reverse { scan.reverse() } else { scan }).await?.into_vec().await
        }
        .await;
        self.shared.outcome(format_args!("scan {rows} {level:?}"), result.clone());

        for (row, value) in self.shared.values_in(&rows, &Found::in_cells(&result?), is_reverse) {
            self.note_read(&row, start, level, value);
        }
        Ok(())
    }

    fn note_read(&self, row: &str, start: Moment, level: ReadLevel, value: Value) {
        let action = if level == ReadLevel::Verified { Action::Read } else { Action::StaleRead };
        self.shared.note(row, start, action(value));
    }
}
