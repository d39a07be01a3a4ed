//! Deleting a table. It disappears for clients at once; its files go only when no server has a tablet.

use std::sync::Arc;

use zk_emulator::Op;

use super::write_all;
use crate::coordination::paths;
use crate::error::Result;
use crate::manager::Manager;
use crate::schema::{TableId, TableRecord, TableState, TabletRow, Transaction, layout};

impl Manager {
    pub(super) async fn retire_table(&self, txn: &Transaction) -> Result<()> {
        let retire = |table: &mut TableRecord| {
            table.state = TableState::Deleting;
            Ok(vec![Op::delete(&paths::name(&table.name), None)])
        };
        self.update_table(txn, retire).await
    }

    /// A transaction that has reserved a tablet gets to finish or undo its work first.
    pub(super) async fn delete_tablets(self: &Arc<Self>, txn: &Transaction) -> Result<()> {
        let is_due = |row: &TabletRow| row.location.is_none() && row.operation.is_none();
        self.review(txn.table);
        loop {
            let mark = self.progress.mark();
            let rows = self.metadata.tablets(txn.table, &txn.rows).await?;
            let (due, others): (Vec<_>, Vec<_>) = rows.into_iter().partition(is_due);
            write_all(due.iter().map(|row| self.metadata.delete_if(&row.extent, is_due)).collect())
                .await?;
            match others.first() {
                Some(row) => self.wait(txn, mark, self.describe(row)).await,
                None if due.is_empty() => return Ok(()),
                None => {}
            }
        }
    }

    pub(super) async fn delete_files(&self, txn: &Transaction) -> Result<()> {
        self.delete_unshared(txn.table, "").await
    }

    /// Deletes the table's files whose paths start with `prefix`. Where a snapshot or a clone may use any of
    /// them, only the collector can tell which must stay.
    pub(super) async fn delete_unshared(&self, table: TableId, prefix: &str) -> Result<()> {
        if self.zookeeper.catalog().table(table).await?.is_none_or(|table| table.is_shared) {
            self.collector.wake.notify_one();
            return Ok(());
        }
        for file in self.fs.list(&layout::table(table)).await? {
            if file.path.starts_with(prefix) {
                self.fs.delete(&file.path).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn forget_table(&self, txn: &Transaction) -> Result<()> {
        let delete = Op::delete(&paths::table(txn.table), None);
        self.zookeeper.fenced(&self.lock, [delete]).await.map(drop)
    }
}
