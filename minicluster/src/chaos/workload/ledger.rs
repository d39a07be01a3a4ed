//! The client of a second table, which has Accumulo's data model.
//!
//! It is that table's only writer, and gives each put a greater value than the last. So whatever the faults, the values
//! in a column have to fall from its first cell to its last. That checks all of the model at once: some puts share a
//! timestamp, those timestamps start out negative, and other puts leave it to the tablet's logical time.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;
use tokio::time::sleep;

use super::{FAMILY, SPLITS, Shared, TIMEOUT, row};
use crate::client::{Import, Mutation, ReadLevel, Scan, SortedFileWriter, Table, TableOptions};
use crate::error::Result;
use crate::schema::{Cell, Conventions, Retention, TableSettings};

const NAME: &str = "ledger";
/// The column in which the client chooses timestamps, and the one in which the tablet does.
const DATED: &str = "dated";
const COUNTED: &str = "counted";
/// No tablet takes so many mutations, and every clock shows more.
const MAX_LOGICAL_TIME: u64 = 1_000_000;

pub(super) struct Ledger<'a> {
    shared: &'a Shared,
    table: Table,
    /// The number of steps so far, and the value that the latest has put.
    step: i64,
    /// By row and column.
    columns: BTreeMap<(String, &'static str), Column>,
}

#[derive(Default)]
struct Column {
    /// What an acknowledged put has written, and no delete may have hidden.
    present: BTreeSet<i64>,
    /// An acknowledged delete has hidden the values below this one.
    floor: i64,
    /// The values of imports that may yet be loaded, at any time.
    pending: BTreeSet<i64>,
}

/// Every eight values share one.
fn date(value: i64) -> i64 {
    value / 8 - 5
}

impl<'a> Ledger<'a> {
    pub(super) async fn create(shared: &'a Shared) -> Result<Self> {
        let conventions = Conventions::accumulo(true);
        let settings = TableSettings {
            default: Retention::UNLIMITED,
            conventions,
            ..TableSettings::default()
        };
        let client = shared.trial.cluster().new_client().with_timeout(TIMEOUT);
        let table =
            client.create_table_with(NAME, TableOptions { splits: Vec::new(), settings }).await?;
        Ok(Self { shared, table, step: 0, columns: BTreeMap::new() })
    }

    pub(super) async fn keep(mut self, mut rng: Rng) -> Self {
        while self.shared.trial.has_faults_to_come() {
            let row = row(SPLITS[rng.usize(..SPLITS.len())]);
            self.step += 1;
            let result = match rng.u8(..24) {
                0..12 => self.put(&row).await,
                12..14 => self.delete(&row).await,
                14 => self.import(&row).await,
                15..17 => self.table.flush().await,
                17 => self.table.compact().await,
                18..20 => self.table.split([&row]).await,
                20 => self.table.merge(..).await,
                _ => self.check().await,
            };
            self.shared.outcome(format_args!("step {} of the ledger, at {row}", self.step), result);
            sleep(Duration::from_secs(rng.u64(..4))).await;
        }
        self
    }

    fn column(&mut self, row: &str, name: &'static str) -> &mut Column {
        self.columns.entry((row.into(), name)).or_default()
    }

    async fn put(&mut self, row: &str) -> Result<()> {
        let (value, text) = (self.step, self.step.to_string());
        let mutation = Mutation::new(row).put(FAMILY, COUNTED, &text);
        self.table
            .mutate(mutation.put_at(FAMILY, DATED, date(value).cast_unsigned(), &text))
            .await?;
        for name in [DATED, COUNTED] {
            self.column(row, name).present.insert(value);
        }
        Ok(())
    }

    /// Hides all that has an earlier date than the next put can have.
    async fn delete(&mut self, row: &str) -> Result<()> {
        let floor = self.step / 8 * 8;
        self.column(row, DATED).present.retain(|value| *value >= floor);
        let newest = (date(floor) - 1).cast_unsigned();
        self.table.mutate(Mutation::new(row).delete_versions(FAMILY, DATED, 0..=newest)).await?;
        self.column(row, DATED).floor = floor;
        Ok(())
    }

    async fn import(&mut self, row: &str) -> Result<()> {
        let (value, fs) = (self.step, self.shared.trial.cluster().filesystem());
        let directory = format!("/import/ledger-{value}");
        let mut file = SortedFileWriter::create(&*fs, &format!("{directory}/file")).await?;
        file.put(row, FAMILY, COUNTED, 0, value.to_string()).await?;
        file.finish().await?;
        self.column(row, COUNTED).pending.insert(value);
        self.table.import(Import::new(directory).stamp_time()).await?;
        self.column(row, COUNTED).pending.remove(&value);
        self.column(row, COUNTED).present.insert(value);
        Ok(())
    }

    pub(super) async fn check(&self) -> Result<()> {
        let scan = Scan::new(..).versions(u32::MAX).level(ReadLevel::Verified);
        let cells = self.table.scan(scan).await?.into_vec().await?;
        for ((row, name), column) in &self.columns {
            let cells = cells.iter().filter(|cell| cell.row == *row && cell.qualifier == *name);
            if let Some((kind, flaw)) = column.flaw(*name == DATED, cells) {
                self.shared
                    .trial
                    .violation(kind, format_args!("{name} in {row} of the ledger {flaw}"));
            }
        }
        let tablets = self.table.tablet_rows().await?;
        let mut ends = tablets.iter().filter_map(|tablet| tablet.extent.rows.end());
        if let Some(end) = ends.find(|end| !end.ends_with(&[0])) {
            let end = end.escape_ascii();
            self.shared
                .trial
                .violation("inconsistent", format_args!("no split point has the image {end}"));
        }
        Ok(())
    }
}

impl Column {
    /// The kind of violation that these cells show, and what is wrong.
    fn flaw<'c>(
        &self,
        is_dated: bool,
        cells: impl Iterator<Item = &'c Cell>,
    ) -> Option<(&'static str, String)> {
        let value = |cell: &Cell| String::from_utf8_lossy(&cell.value).parse().unwrap_or(-1);
        let mut found: Vec<(i64, u64)> = cells.map(|cell| (value(cell), cell.timestamp)).collect();
        found.retain(|(value, _)| !self.pending.contains(value));
        let values = BTreeSet::from_iter(found.iter().map(|(value, _)| *value));
        let has_right_time = |(value, time): &(i64, u64)| match is_dated {
            true => time.cast_signed() == date(*value),
            false => (1..MAX_LOGICAL_TIME).contains(time),
        };
        let is_in_order =
            |a: &(i64, u64), b: &(i64, u64)| a.0 == b.0 || a.0 > b.0 && (is_dated || a.1 > b.1);
        if let Some(lost) = self.present.difference(&values).next() {
            Some(("lost-write", format!("lacks {lost}")))
        } else if let Some(back) = values.first().filter(|value| **value < self.floor) {
            Some(("deleted-data-back", format!("has {back}")))
        } else if !found.iter().all(has_right_time) || !found.is_sorted_by(is_in_order) {
            Some(("bad-read", format!("has these values and timestamps: {found:?}")))
        } else {
            None
        }
    }
}
