//! Deleting a table. It disappears for clients at once; its files go only when no server has a tablet.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use minicluster_storage::RowRange;
use zk_emulator::Op;

use super::create_table::CONCURRENT_ROWS;
use super::store::Transaction;
use crate::Result;
use crate::coordination::paths;
use crate::manager::Manager;
use crate::schema::{TableRecord, TableState, TabletRow, layout};

impl Manager {
    pub(super) async fn retire_table(&self, txn: &Transaction) -> Result<()> {
        let retire = |table: &mut TableRecord| match table.state {
            TableState::Deleting(by) if by == txn.id => Ok(Vec::new()),
            _ if table.is_visible() => {
                table.state = TableState::Deleting(txn.id);
                Ok(vec![Op::delete(&paths::name(&table.name), None)])
            }
            _ => Err(txn.table_is_gone()),
        };
        let exists = self.update_table(txn.table, retire).await?;
        exists.then_some(()).ok_or_else(|| txn.table_is_gone())
    }

    pub(super) async fn delete_tablets(self: &Arc<Self>, txn: &Transaction) -> Result<()> {
        let is_idle = |row: &TabletRow| row.location.is_none();
        loop {
            self.review(txn.table);
            self.await_tablets(txn, &RowRange::all(), is_idle).await?;
            let rows = self.metadata.tablets(Some(txn.table)).await?;
            if rows.is_empty() {
                return Ok(());
            }
            let delete =
                |row: TabletRow| async move { self.metadata.delete_if(&row.extent, is_idle).await };
            let deletes = stream::iter(rows).map(delete).buffer_unordered(CONCURRENT_ROWS);
            deletes.try_collect::<()>().await?;
        }
    }

    pub(super) async fn delete_files(&self, txn: &Transaction) -> Result<()> {
        for file in self.fs.list(&layout::table(txn.table)).await? {
            self.fs.delete(&file.path).await?;
        }
        Ok(())
    }

    pub(super) async fn forget_table(&self, txn: &Transaction) -> Result<()> {
        let delete = Op::delete(&paths::table(txn.table), None);
        self.zookeeper.fenced(&self.lock, [delete]).await.map(drop)
    }
}
