//! Creating a table. Its name is taken first and shown last, so clients see a whole table or none.

use zk_emulator::{CreateMode, Op};

use super::write_all;
use crate::coordination::paths;
use crate::error::{Result, error};
use crate::manager::Manager;
use crate::schema::transaction::Staged;
use crate::schema::{
    Extent, TableRecord, TableSettings, TableState, TabletRow, Transaction, record,
};

impl Manager {
    pub(super) async fn reserve_name(
        &self,
        txn: &Transaction,
        name: &str,
        settings: &TableSettings,
    ) -> Result<()> {
        if self.zookeeper.catalog().table(txn.table).await?.is_some() {
            return Ok(());
        }
        self.await_free_name(txn, name).await?;
        let (state, mode) = (TableState::Creating, CreateMode::Persistent);
        let table = TableRecord::new(name, state, settings.clone());
        let name = Op::create(&paths::name(name), record::encode(&txn.table), mode);
        let table = Op::create(&paths::table(txn.table), record::encode(&table), mode);
        let is_taken = self.zookeeper.fenced(&self.lock, [name, table]).await?;
        is_taken.then_some(()).ok_or_else(|| error!(Unavailable, "the name was taken just now"))
    }

    /// Refuses if a table has the name.
    pub(super) async fn await_free_name(&self, txn: &Transaction, name: &str) -> Result<()> {
        loop {
            let mark = self.progress.mark();
            match self.zookeeper.catalog().name_holder(name).await? {
                None => return Ok(()),
                // That creation may yet be undone, and until it is done there is no such table.
                Some((_, other)) if other.state == TableState::Creating => {
                    self.wait(txn, mark, "another is creating a table of that name").await;
                }
                Some(_) => return Err(error!(TableExists, "there is a table {name} already")),
            }
        }
    }

    /// The table's record exists only together with its name, so this frees no other table's.
    pub(super) async fn release_name(&self, txn: &Transaction, name: &str) -> Result<()> {
        let ops = [paths::table(txn.table), paths::name(name)].map(|path| Op::delete(&path, None));
        self.zookeeper.fenced(&self.lock, ops).await.map(drop)
    }

    pub(super) async fn write_tablets(
        &self,
        txn: &Transaction,
        splits: &Staged,
        settings: &TableSettings,
    ) -> Result<()> {
        let extents =
            Extent::whole(txn.table).divide(&self.boundaries(settings.conventions, splits).await?);
        let create = |extent| self.metadata.create(TabletRow::empty(extent));
        write_all(extents.into_iter().map(create).collect()).await
    }
}
