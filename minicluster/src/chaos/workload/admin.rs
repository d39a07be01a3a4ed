//! The client that reshapes the table, imports into it, and takes snapshots of it.

use std::time::Duration;

use fastrand::Rng;
use tokio::time::sleep;

use super::snapshots::Saved;
use super::worker::Worker;
use super::{COLUMNS, FAMILY, any_row};
use crate::chaos::history::{Action, Answer};
use crate::client::{Import, SortedFileWriter};
use crate::error::Result;

/// What the administrator has left for the audit.
#[derive(Default)]
pub(super) struct Made {
    /// The rows of each import.
    pub(super) imports: Vec<Vec<String>>,
    pub(super) snapshots: Vec<Saved>,
}

impl Worker<'_> {
    pub(super) async fn administer(self, mut rng: Rng) -> Made {
        let (cluster, mut made) = (self.shared.trial.cluster(), Made::default());
        while self.shared.trial.has_faults_to_come() {
            let (a, b, servers) = (any_row(&mut rng), any_row(&mut rng), cluster.tablet_servers());
            let server = servers[rng.usize(..servers.len())].id();
            let (table, metadata) = (self.table.clone(), self.client.metadata_table());
            let (what, result) = match rng.u8(..13) {
                0..3 => ("split", table.split([&a, &b]).await),
                3..6 => ("merge", table.merge((&a).min(&b)..=(&a).max(&b)).await),
                6 => ("compact", table.compact().await),
                7 => ("move", table.move_tablet(&a, server).await),
                8 => ("move the metadata", metadata.move_tablet("", server).await),
                9 => ("flush", table.flush().await),
                10 => {
                    ("snapshot", self.save(&mut rng).await.map(|saved| made.snapshots.push(saved)))
                }
                _ => ("import", self.import(&mut rng, &mut made.imports).await),
            };
            self.shared.outcome(format_args!("{what} {a} {b} {server}"), result);
            sleep(Duration::from_secs(rng.u64(1..16))).await;
        }
        made
    }

    /// Imports a few new rows, among the others.
    async fn import(&self, rng: &mut Rng, imports: &mut Vec<Vec<String>>) -> Result<()> {
        let (value, fs) = (self.shared.next(), self.shared.trial.cluster().filesystem());
        let mut rows: Vec<_> =
            (0..3).map(|index| format!("{}/{value}-{index}", any_row(rng))).collect();
        rows.sort();
        let mut file = SortedFileWriter::create(&*fs, &format!("/import/{value}/file")).await?;
        for (row, column) in rows.iter().flat_map(|row| COLUMNS.map(|column| (row, column))) {
            file.put(row, FAMILY, column, 0, value.to_string()).await?;
        }
        file.finish().await?;

        let (import, start) = (Import::new(format!("/import/{value}")), self.shared.trial.now());
        let result = self.table.import(if rng.bool() { import.stamp_time() } else { import }).await;
        let answer = if result.is_ok() { Answer::Once } else { Answer::Pending };
        rows.iter()
            .for_each(|row| self.shared.note(row, start, Action::Write(Some(value), answer)));
        imports.push(rows);
        result
    }
}
