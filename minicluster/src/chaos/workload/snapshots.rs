//! Snapshots of the table, taken while it is being written and reshaped.
//!
//! A snapshot is a read of every row, at some moment while it was being taken. What it has read shows only when
//! the healed cluster is audited. By then its files have been compacted out of the table, and the collector has
//! had many chances to take them.

use std::ops::Range;

use fastrand::Rng;
use minicluster_storage::RowRange;

use super::worker::Worker;
use super::{Found, any_row};
use crate::chaos::history::{Action, Moment};
use crate::client::{ReadLevel, Scan};
use crate::error::Result;

/// A snapshot, or a table that has been cloned from one under the same name.
pub(super) struct Saved {
    name: String,
    is_table: bool,
    taken: Range<Moment>,
}

impl Worker<'_> {
    /// Takes a snapshot. It may then trade that for a clone, and empty the clone and restore it.
    pub(super) async fn save(&self, rng: &mut Rng) -> Result<Saved> {
        let (name, start) = (format!("saved-{}", self.shared.next()), self.shared.trial.now());
        self.table.snapshot(&name).await?;
        let (taken, is_table) = (start..self.shared.trial.now(), rng.u8(..3) > 0);
        if is_table {
            let clone = self.client.clone_snapshot(&name, &name).await?;
            self.client.delete_snapshot(&name).await?;
            if rng.bool() {
                clone.snapshot(&name).await?;
                clone.delete_rows(any_row(rng)..).await?;
                self.client.restore_snapshot(&name).await?;
            }
        }
        Ok(Saved { name, is_table, taken })
    }

    /// Notes what each snapshot has read. Then deletes all snapshots, also those whose outcome was unknown.
    pub(super) async fn audit_snapshots(&self, saved: &[Saved]) -> Result<()> {
        for Saved { name, is_table, taken } in saved {
            let table = match is_table {
                true => self.client.table(name).await?,
                false => self.client.clone_snapshot(name, name).await?,
            };
            let scan = Scan::new(..).level(ReadLevel::Verified);
            let cells = table.scan(scan).await?.into_vec().await?;
            for (row, value) in
                self.shared.values_in(&RowRange::all(), &Found::in_cells(&cells), false)
            {
                self.shared.note_during(&row, taken.clone(), Action::Read(value));
            }
        }
        for snapshot in self.client.list_snapshots().await? {
            self.client.delete_snapshot(&snapshot.name).await?;
        }
        Ok(())
    }
}
