//! Changing a table's record: its name, its state or its settings.
//!
//! A step that ran twice could undo a later transaction's change, so each is [applied once](Manager::apply_once).

use std::sync::Arc;

use zk_emulator::{CreateMode, Op};

use super::waiting::unless_deleted;
use crate::coordination::paths;
use crate::error::Result;
use crate::manager::Manager;
use crate::schema::{TableRecord, TableSettings, TableState, TabletRow, Transaction, record};

impl Manager {
    /// Applies `change` once, atomically with the operations that it returns. Fails transiently if
    /// another transaction gets in between.
    pub(super) async fn update_table(
        &self,
        txn: &Transaction,
        change: impl FnOnce(&mut TableRecord) -> Result<Vec<Op>>,
    ) -> Result<()> {
        let path = paths::table(txn.table);
        let found = self.zookeeper.catalog().record::<TableRecord>(&path).await?;
        if self.is_applied(txn).await? {
            return Ok(());
        }
        let found = found.filter(|(table, _)| table.state != TableState::Deleting);
        let (mut table, version) = found.ok_or_else(|| txn.table_is_gone())?;
        let mut ops = change(&mut table)?;
        ops.push(Op::set_data(&path, record::encode(&table), Some(version)));
        self.apply_once(txn, ops).await
    }

    pub(super) async fn rename_table(&self, txn: &Transaction, to: &str) -> Result<()> {
        if self.is_applied(txn).await? {
            return Ok(());
        }
        self.await_free_name(txn, to).await?;
        let rename = |table: &mut TableRecord| {
            let from = std::mem::replace(&mut table.name, to.into());
            let take =
                Op::create(&paths::name(to), record::encode(&txn.table), CreateMode::Persistent);
            Ok(vec![take, Op::delete(&paths::name(&from), None)])
        };
        self.update_table(txn, rename).await
    }

    pub(super) async fn alter_table(
        &self,
        txn: &Transaction,
        settings: impl FnOnce(&TableSettings) -> Result<TableSettings>,
    ) -> Result<()> {
        let alter = |table: &mut TableRecord| {
            table.settings = settings(&table.settings)?;
            Ok(Vec::new())
        };
        self.update_table(txn, alter).await
    }

    pub(super) async fn set_state(
        self: &Arc<Self>,
        txn: &Transaction,
        state: TableState,
    ) -> Result<()> {
        let set = |table: &mut TableRecord| {
            table.state = state;
            Ok(Vec::new())
        };
        self.update_table(txn, set).await?;
        self.review(txn.table);
        Ok(())
    }

    /// A tablet that is assigned after this has passed it is not loaded: its server sees the state.
    pub(super) async fn await_disabled(&self, txn: &Transaction) -> Result<()> {
        let is_ready = |row: &TabletRow, state| row.is_idle() || state != TableState::Disabled;
        unless_deleted(self.await_tablets(txn, is_ready).await)
    }
}
