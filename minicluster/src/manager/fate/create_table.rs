//! Creating a table. Its name is taken first and shown last, so clients see a whole table or none.

use futures_util::{StreamExt, TryStreamExt, stream};
use zk_emulator::{CreateMode, Op};

use super::staging::Staged;
use super::store::Transaction;
use crate::Result;
use crate::coordination::paths;
use crate::error::error;
use crate::manager::Manager;
use crate::schema::{Extent, TableRecord, TableSettings, TableState, TabletRow, record};

/// How many metadata rows a step writes at a time.
pub(super) const CONCURRENT_ROWS: usize = 16;

impl Manager {
    pub(super) async fn reserve_name(
        &self,
        txn: &Transaction,
        name: &str,
        settings: &TableSettings,
    ) -> Result<()> {
        let state = TableState::Creating;
        let table =
            record::encode(&TableRecord { name: name.into(), state, settings: settings.clone() });
        loop {
            let progress = self.progress.changed();
            match self.zookeeper.name_holder(name).await? {
                Some((holder, _)) if holder == txn.table => return Ok(()),
                // That creation may yet be undone, and until it is done there is no such table.
                Some((_, other)) if other.state == TableState::Creating => {
                    self.wait(txn, progress, "another is creating a table of that name").await;
                }
                Some(_) => return Err(error!(TableExists, "there is a table {name} already")),
                None => {
                    let mode = CreateMode::Persistent;
                    let name = Op::create(&paths::name(name), record::encode(&txn.table), mode);
                    let table = Op::create(&paths::table(txn.table), &table, mode);
                    if !self.zookeeper.fenced(&self.lock, [name, table]).await? {
                        return Err(error!(Unavailable, "the name was taken just now"));
                    }
                }
            }
        }
    }

    /// The table's record exists only together with its name, so this frees no other table's.
    pub(super) async fn release_name(&self, txn: &Transaction, name: &str) -> Result<()> {
        let ops = [paths::table(txn.table), paths::name(name)].map(|path| Op::delete(&path, None));
        self.zookeeper.fenced(&self.lock, ops).await.map(drop)
    }

    pub(super) async fn write_tablets(&self, txn: &Transaction, splits: &Staged) -> Result<()> {
        let extents = Extent::whole(txn.table).divide(&self.staged_rows(splits).await?);
        let writes =
            stream::iter(extents).map(|extent| self.metadata.create(TabletRow::empty(extent)));
        // Not cut short by a failure: a write that is still in flight could land after the undo.
        let outcomes: Vec<_> = writes.buffer_unordered(CONCURRENT_ROWS).collect().await;
        stream::iter(outcomes).try_collect().await
    }

    pub(super) async fn publish_table(&self, txn: &Transaction) -> Result<()> {
        let publish = |table: &mut TableRecord| {
            if table.state == TableState::Creating {
                table.state = TableState::Online;
            }
            Ok(Vec::new())
        };
        self.update_table(txn.table, publish).await.map(drop)
    }
}
