//! Reading the cluster's records in ZooKeeper, which is all that a client does there.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use serde::de::DeserializeOwned;

use super::{ServiceLock, paths};
use crate::error::{Result, error};
use crate::schema::{
    Alphabet, Instance, Server, SnapshotRecord, TableId, TableRecord, TableState, Transaction,
    record,
};

/// Uncached reads of the tree: by a session of one's own, or through the gateway.
#[async_trait]
pub(crate) trait Catalog: Send + Sync + 'static {
    /// The data at `path` and its version, if it exists.
    async fn data(&self, path: &str) -> Result<Option<(Bytes, i32)>>;

    /// The names beneath `path`, sorted. None if it does not exist.
    async fn children(&self, path: &str) -> Result<Vec<String>>;

    /// Resolves when the data at `path` may have another version than `version`.
    async fn changed(&self, _path: &str, _version: i32) -> Result<()> {
        tokio::time::sleep(Duration::from_millis(200)).await;
        Ok(())
    }
}

impl dyn Catalog {
    pub(crate) async fn record<T: DeserializeOwned>(&self, path: &str) -> Result<Option<(T, i32)>> {
        let Some((data, version)) = self.data(path).await? else { return Ok(None) };
        Ok(Some((record::decode(&data, path)?, version)))
    }

    pub(crate) async fn table(&self, table: TableId) -> Result<Option<TableRecord>> {
        Ok(self.record(&paths::table(table)).await?.map(|(record, _)| record))
    }

    pub(crate) async fn table_state(&self, table: TableId) -> Result<Option<TableState>> {
        Ok(self.table(table).await?.map(|record| record.state))
    }

    /// The table that has reserved `name`, whether or not clients see it yet.
    pub(crate) async fn name_holder(&self, name: &str) -> Result<Option<(TableId, TableRecord)>> {
        let Some((id, _)) = self.record(&paths::name(name)).await? else { return Ok(None) };
        Ok(self.table(id).await?.map(|record| (id, record)))
    }

    /// The table that clients know by `name`.
    pub(crate) async fn find_table(&self, name: &str) -> Result<TableId> {
        Alphabet::AnyLanguage.check_table_name(name)?;
        if let Some((id, _)) = self.visible_table(name).await? {
            return Ok(id);
        }
        Alphabet::Ascii.check_table_name(name)?;
        Err(error!(TableNotFound, "there is no table {name}"))
    }

    pub(crate) async fn snapshot(&self, name: &str) -> Result<Option<SnapshotRecord>> {
        Alphabet::AnyLanguage.check("snapshot name", name)?;
        Ok(self.record(&paths::snapshot(name)).await?.map(|(record, _)| record))
    }

    pub(crate) async fn find_snapshot(&self, name: &str) -> Result<SnapshotRecord> {
        self.snapshot(name)
            .await?
            .ok_or_else(|| error!(SnapshotNotFound, "there is no snapshot {name}"))
    }

    /// Every snapshot, by name.
    pub(crate) async fn snapshots(&self) -> Result<Vec<(String, SnapshotRecord)>> {
        let mut snapshots = Vec::new();
        for name in self.children(paths::SNAPSHOTS).await? {
            snapshots.extend(self.snapshot(&name).await?.map(|snapshot| (name, snapshot)));
        }
        Ok(snapshots)
    }

    pub(crate) async fn visible_table(&self, name: &str) -> Result<Option<(TableId, TableRecord)>> {
        Ok(self.name_holder(name).await?.filter(|(_, record)| record.is_visible()))
    }

    pub(crate) async fn transaction(&self, token: u64) -> Result<Option<Transaction>> {
        Ok(self.record(&paths::transaction(token)).await?.map(|(transaction, _)| transaction))
    }

    /// Every transaction that has a record, oldest first.
    pub(crate) async fn transactions(&self) -> Result<Vec<Transaction>> {
        let mut transactions = Vec::<Transaction>::new();
        for name in self.children(paths::FATE).await? {
            let found = self.record(&format!("{}/{name}", paths::FATE)).await?;
            transactions.extend(found.map(|(transaction, _)| transaction));
        }
        transactions.sort_by_key(|transaction| transaction.id);
        Ok(transactions)
    }

    /// The manager that holds the lock.
    pub(crate) async fn active_manager(&self) -> Result<Instance> {
        let manager = self.lock_holder(paths::MANAGERS).await?.map(|holder| holder.instance);
        manager.ok_or_else(|| error!(Unavailable, "no manager holds the lock"))
    }

    /// The scan servers of `group` that hold their locks.
    pub(crate) async fn scan_servers(&self, group: &str) -> Result<Vec<Server>> {
        let (directory, mut servers) = (paths::scan_group(group), Vec::new());
        for address in self.children(&directory).await? {
            servers.extend(self.lock_holder(&format!("{directory}/{address}")).await?);
        }
        Ok(servers)
    }

    pub(crate) async fn lock_holder(&self, directory: &str) -> Result<Option<Server>> {
        while let Some(lock) = ServiceLock::first(directory, self.children(directory).await?) {
            if let Some((data, _)) = self.data(lock.path()).await? {
                let instance = str::from_utf8(&data).ok().and_then(Instance::parse);
                return Ok(instance.map(|instance| Server { instance, lock }));
            }
        }
        Ok(None)
    }
}
