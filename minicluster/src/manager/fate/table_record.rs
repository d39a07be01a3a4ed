//! Changing a table's record in ZooKeeper.

use zk_emulator::Op;

use crate::Result;
use crate::coordination::paths;
use crate::error::error;
use crate::manager::Manager;
use crate::schema::{TableId, TableRecord, record};

impl Manager {
    /// Applies `change`, atomically with the operations that it returns. Returns whether the table has
    /// a record. Fails transiently if another transaction got in between.
    pub(super) async fn update_table(
        &self,
        table: TableId,
        change: impl FnOnce(&mut TableRecord) -> Result<Vec<Op>>,
    ) -> Result<bool> {
        let path = paths::table(table);
        let Some((mut record, stat)) = self.zookeeper.record(&path).await? else {
            return Ok(false);
        };
        let mut ops = change(&mut record)?;
        ops.push(Op::set_data(&path, record::encode(&record), Some(stat.version)));
        if !self.zookeeper.fenced(&self.lock, ops).await? {
            return Err(error!(Unavailable, "another transaction changed the table just now"));
        }
        Ok(true)
    }
}
