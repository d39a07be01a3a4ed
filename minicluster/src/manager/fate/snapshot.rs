//! Snapshots: taking, cloning, restoring and deleting them. No cell is read or copied.
//!
//! A snapshot is a record in ZooKeeper and a *manifest*, which is a file with the row of each tablet. Sorted
//! files never change, so the manifest and any number of tables can refer to the same ones. The
//! [collector](crate::manager::collector) keeps what a manifest lists, and deletes nothing while one of these
//! transactions is carrying references from one place to another.
//!
//! A restore is made of the steps of other operations. It reserves the table's tablets, deletes all their
//! rows, merges them, and splits the result as the snapshot was. Then it gives each tablet its files. A table is
//! cloned through a snapshot that is never published.

use bytes::Bytes;
use zk_emulator::{CreateMode, Op};

use super::write_all;
use crate::coordination::paths;
use crate::error::{Result, error};
use crate::manager::Manager;
use crate::rpc::proto::FlushRequest;
use crate::schema::record::Text;
use crate::schema::transaction::{Operation, Phase};
use crate::schema::{Extent, SnapshotRecord, Step, TabletRow, Transaction, layout, record};

impl Transaction {
    /// Whether it may be taking references to files from tablets to a manifest, or the other way. It is not in
    /// the steps that wait for tablets to load, since a damaged file can make those last for ever.
    pub(in crate::manager) fn is_carrying_files(&self) -> bool {
        use Operation::{CloneSnapshot, CloneTable, RestoreSnapshot, TakeSnapshot};
        matches!(
            self.operation,
            TakeSnapshot { .. } | CloneSnapshot { .. } | RestoreSnapshot { .. } | CloneTable { .. }
        ) && !matches!(self.phase, Phase::Doing(Step::FlushTablets | Step::AwaitHosted))
    }

    /// The snapshot that an earlier step has noted.
    pub(super) fn snapshot(&self) -> Result<&SnapshotRecord> {
        let snapshot = self.notes.snapshot.as_ref();
        snapshot.ok_or_else(|| error!(Corrupt, "transaction {} has lost its snapshot", self.id))
    }
}

impl Manager {
    /// After this step, deleting the table leaves its files to the collector.
    pub(super) async fn share_files(&self, txn: &Transaction) -> Result<()> {
        self.update_table(txn, |table| {
            table.is_shared = true;
            Ok(Vec::new())
        })
        .await
    }

    pub(super) async fn require_no_snapshot(&self, name: &str) -> Result<()> {
        match self.zookeeper.catalog().snapshot(name).await? {
            Some(_) => Err(error!(SnapshotExists, "there is a snapshot {name} already")),
            None => Ok(()),
        }
    }

    /// Gets every write that was acknowledged before this step into a file.
    pub(super) async fn flush_tablets(&self, txn: &Transaction) -> Result<()> {
        let mut walk = self.walk(txn);
        while let Some(tablet) = walk.tablet().await? {
            match (tablet.host(), walk.next.clone()) {
                (Some(host), Some(row)) => {
                    let request = FlushRequest { envelope: None, table: txn.table.0, row };
                    match self.command(host, request).await {
                        // The server may host another tablet by now than the one that was read.
                        Ok(reply) => walk.next = reply.resume,
                        Err(error) if error.is_transient() => walk.wait_for(&tablet).await,
                        Err(error) => return Err(error),
                    }
                }
                _ if tablet.recovery.is_some() => walk.wait_for(&tablet).await,
                _ => walk.pass(&tablet),
            }
        }
        Ok(())
    }

    /// Each run writes a file of a new name, and only the one that gets recorded is used.
    pub(super) async fn write_manifest(
        &self,
        txn: &mut Transaction,
        description: Option<Text>,
    ) -> Result<()> {
        let read_table = || async {
            self.zookeeper.catalog().table(txn.table).await?.ok_or_else(|| txn.table_is_gone())
        };
        let (table, mut walk, mut rows) = (read_table().await?, self.walk(txn), Vec::new());
        while let (Some(tablet), Some(next)) = (walk.tablet().await?, walk.next.clone()) {
            if tablet.operation.is_some() {
                walk.wait_for(&tablet).await;
                continue;
            }
            // A merge may have joined this tablet with one that has been passed.
            let rest = tablet.extent.rows.intersect(&(next..).into());
            let TabletRow { extent, files, sequence, time, .. } =
                tablet.part(Extent { table: txn.table, rows: rest });
            rows.push(
                record::encode(&TabletRow { files, sequence, time, ..TabletRow::empty(extent) })
                    .into(),
            );
            walk.pass(&tablet);
        }
        // The files could otherwise hold a deleted family that the settings no longer hide.
        if read_table().await?.settings != table.settings {
            return Err(error!(Unavailable, "the table was altered just now"));
        }
        let manifest = layout::table_file(txn.table, &self.node.unique_name(), "manifest");
        self.write_list(&manifest, rows).await?;

        let (id, time) = (txn.id, self.node.world().data_time().millis);
        let (table, settings) = (table.name, table.settings);
        txn.notes.snapshot =
            Some(SnapshotRecord { id, table, settings, manifest, time, description });
        Ok(())
    }

    /// The rows of the snapshot's tablets, in order.
    pub(in crate::manager) async fn read_manifest(
        &self,
        snapshot: &SnapshotRecord,
    ) -> Result<Vec<TabletRow>> {
        let rows = self.read_list(&snapshot.manifest).await?.into_iter();
        let rows = rows.map(|row| record::decode(&row, &snapshot.manifest));
        let mut rows = rows.collect::<Result<Vec<TabletRow>>>()?;
        rows.sort_by(|a, b| a.extent.rows.start().cmp(b.extent.rows.start()));
        Ok(rows)
    }

    pub(super) async fn publish_snapshot(&self, txn: &Transaction, name: &str) -> Result<()> {
        if self.is_applied(txn).await? {
            return Ok(());
        }
        self.require_no_snapshot(name).await?;
        self.zookeeper.ensure_path(paths::SNAPSHOTS).await?;
        let data = record::encode(txn.snapshot()?);
        self.apply_once(txn, vec![Op::create(&paths::snapshot(name), data, CreateMode::Persistent)])
            .await
    }

    /// Fixes the snapshot, so that no later step acts on a successor of the same name.
    pub(super) async fn find_snapshot(&self, txn: &mut Transaction, name: &str) -> Result<()> {
        let snapshot = self.zookeeper.catalog().find_snapshot(name).await?;
        let is_restore = matches!(txn.operation, Operation::RestoreSnapshot { .. });
        if is_restore && snapshot.table != txn.target.to_string() {
            return Err(error!(InvalidState, "{name} is now a snapshot of {}", snapshot.table));
        }
        // Damage must show while the transaction can still fail. A damaged snapshot can be deleted, though.
        if txn.is_carrying_files() {
            self.read_manifest(&snapshot).await?;
        }
        txn.notes.snapshot = Some(snapshot);
        Ok(())
    }

    pub(super) async fn remove_snapshot(&self, txn: &Transaction, name: &str) -> Result<()> {
        // This keeps the snapshot from being deleted and taken again between the read and the delete.
        let _removing = self.transactions.removing_snapshot.lock().await;
        let (found, id) = (self.zookeeper.catalog().snapshot(name).await?, txn.snapshot()?.id);
        if found.is_some_and(|found| found.id == id) {
            self.zookeeper.fenced(&self.lock, [Op::delete(&paths::snapshot(name), None)]).await?;
        }
        self.collector.wake.notify_one();
        Ok(())
    }

    pub(super) async fn write_cloned_tablets(&self, txn: &Transaction) -> Result<()> {
        let create = |mut row: TabletRow| {
            row.extent.table = txn.table;
            self.metadata.create(row)
        };
        write_all(self.read_manifest(txn.snapshot()?).await?.into_iter().map(create).collect())
            .await
    }

    /// The rows at which the snapshot's tablets start.
    pub(super) async fn snapshot_splits(&self, txn: &Transaction) -> Result<Vec<Bytes>> {
        let rows = self.read_manifest(txn.snapshot()?).await?;
        Ok(rows.iter().skip(1).map(|row| row.extent.rows.start().clone()).collect())
    }

    pub(super) async fn restore_files(&self, txn: &Transaction) -> Result<()> {
        let restore = |saved: TabletRow| async move {
            let restore = |row: &mut TabletRow| {
                row.files.clone_from(&saved.files);
                row.sequence = row.sequence.max(saved.sequence);
                row.time = row.time.max(saved.time);
                // The merge has left all tablets with one destination, and they are better spread anew.
                (row.destination, row.nonces) = (None, Vec::new());
            };
            let extent = Extent { table: txn.table, rows: saved.extent.rows.clone() };
            self.metadata.update(&extent, restore).await.map(drop)
        };
        write_all(self.read_manifest(txn.snapshot()?).await?.into_iter().map(restore).collect())
            .await
    }
}
