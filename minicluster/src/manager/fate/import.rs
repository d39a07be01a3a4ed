//! Bulk import: the transaction itself adds a file to tablets' rows, hosted or not.
//!
//! The update that adds the file also adds a load marker for the same rows. Markers outlive the file
//! through compactions, and follow their rows through splits and merges, so a step that runs again loads
//! nothing twice. They are removed only when loading is recorded as done.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::RowRange;
use minicluster_storage::internal::{Query, Snapshot, SortedFile};

use crate::error::Result;
use crate::manager::Manager;
use crate::rpc::proto::StatusRequest;
use crate::schema::transaction::Operation;
use crate::schema::{FileRef, TabletRow, Transaction};

impl Transaction {
    /// Whether it is an import that stamps its cells, and has chosen no one time for them all.
    fn takes_logical_ticks(&self) -> bool {
        matches!(self.operation, Operation::Import { stamps_time: true, .. })
            && self.notes.time.is_none()
    }
}

impl Manager {
    /// Servers' timestamps can run ahead of the clock, so the clock alone could lose to an earlier write. Logical
    /// time is each tablet's own, so there is none to choose, but a flush has to bring it into the tablet's row.
    pub(super) async fn choose_time(&self, txn: &mut Transaction) -> Result<()> {
        if self.conventions(txn).await?.logical_time {
            return self.flush_tablets(txn).await;
        }
        let (mut greatest, mut hosts) = (0, BTreeSet::new());
        self.visit_recovered(txn, |tablet| {
            greatest = greatest.max(tablet.time);
            hosts.extend(tablet.host().cloned());
        })
        .await?;
        for host in &hosts {
            greatest = greatest.max(self.command(host, StatusRequest::default()).await?.time);
        }
        txn.notes.time = Some(self.node.world().data_time().millis.max(greatest.saturating_add(1)));
        Ok(())
    }

    /// The timestamp that an import gives to the rows from each key on. It is empty if cells keep their own.
    pub(super) async fn import_times(&self, txn: &Transaction) -> Result<BTreeMap<Bytes, u64>> {
        let mut times = BTreeMap::from_iter(txn.notes.time.map(|time| (Bytes::new(), time)));
        if txn.takes_logical_ticks() {
            let note = |tablet: &TabletRow| {
                _ = times.insert(tablet.extent.rows.start().clone(), tablet.time + 1)
            };
            self.visit_recovered(txn, note).await?;
        }
        Ok(times)
    }

    async fn visit_recovered(
        &self,
        txn: &Transaction,
        mut visit: impl FnMut(&TabletRow),
    ) -> Result<()> {
        let mut walk = self.walk(txn);
        while let Some(tablet) = walk.tablet().await? {
            if tablet.recovery.is_some() {
                walk.wait_for(&tablet).await;
            } else {
                visit(&tablet);
                walk.pass(&tablet);
            }
        }
        Ok(())
    }

    pub(super) async fn load_files(&self, txn: &Transaction) -> Result<()> {
        // A table's deletion takes the copy with it.
        self.table_state(txn).await?;
        let Some(file) = &txn.notes.file else { return Ok(()) };
        let file = &FileRef { rows: txn.rows.clone(), ..file.clone() };
        let copy = Arc::new(SortedFile::open(&*self.fs, &file.path).await?);
        let load = |row: &mut TabletRow| {
            // Neither a split nor a merge lowers a tablet's time, so one tick covers what the copy has for it.
            let ticks = u64::from(row.load(txn.id, file) && txn.takes_logical_ticks());
            row.time = row.time.saturating_add(ticks).max(txn.notes.time.unwrap_or(0));
        };
        let mut walk = self.walk(txn);
        while let Some(tablet) = walk.tablet().await? {
            if walk.change(&tablet, load).await?
                && let Some(next) = walk.next.take()
            {
                walk.next = first_row(&copy, next).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn remove_markers(&self, txn: &Transaction) -> Result<()> {
        let unmark = |row: &mut TabletRow| row.markers.retain(|marker| marker.import != txn.id);
        let mut walk = self.walk(txn);
        while let Some(tablet) = walk.tablet().await? {
            if tablet.is_marked_by(txn.id) {
                walk.change(&tablet, unmark).await?;
            } else {
                walk.pass(&tablet);
            }
        }
        Ok(())
    }
}

/// The first row of `file` that is not before `from`. Tablets in between get nothing.
async fn first_row(file: &Arc<SortedFile>, from: Bytes) -> Result<Option<Bytes>> {
    let mut snapshot = Snapshot::default();
    snapshot.add_file(file.clone(), RowRange::all());
    let mut reader = snapshot.read(Query::new(RowRange::new(from, None)).raw(), Arc::default(), 0);
    Ok(reader.next().await?.map(|entry| entry.key().row()))
}
