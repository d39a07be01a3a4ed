//! Tables' names, for a tablet server, which knows tables only by their ids.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::coordination::{ZooKeeper, found, paths};
use crate::error::Result;
use crate::schema::{TableId, TableRecord, record};

pub(super) struct TableNames {
    zookeeper: ZooKeeper,
    /// Each is forgotten when its table's record changes.
    known: Arc<Mutex<BTreeMap<TableId, Arc<str>>>>,
}

impl TableNames {
    pub(super) fn new(zookeeper: ZooKeeper) -> Self {
        Self { zookeeper, known: Arc::default() }
    }

    /// Returns `None` if the table has been deleted.
    pub(super) async fn of(&self, table: TableId) -> Result<Option<Arc<str>>> {
        if let Some(name) = self.known.lock().get(&table) {
            return Ok(Some(name.clone()));
        }
        let (path, known) = (paths::table(table), self.known.clone());
        let watched = found(self.zookeeper.session().watch_data(&path).await)?;
        let Some((data, _, changed)) = watched else { return Ok(None) };
        let name = Arc::<str>::from(record::decode::<TableRecord>(&data, path)?.name);
        known.lock().insert(table, name.clone());
        self.zookeeper.node().spawn(async move {
            _ = changed.await;
            known.lock().remove(&table);
        });
        Ok(Some(name))
    }
}
