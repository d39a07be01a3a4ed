//! Snapshots: a table's cells, tablets and options, kept under a name.

use super::{Client, Goal, Table, TableName};
use crate::error::Result;
use crate::rpc::proto::admin_request::{Operation, TakeSnapshot};
use crate::schema::Alphabet;

/// A snapshot, as [`Client::list_snapshots`] lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SnapshotInfo {
    /// Its name.
    pub name: String,
    /// The name that its table had when it was taken.
    pub table: String,
    /// When it was taken, in milliseconds since the Unix epoch.
    pub timestamp: u64,
}

impl Table {
    /// Flushes the table, and keeps its cells, tablets and options under `name`. The snapshot has every write
    /// that was acknowledged before this call. It shares the table's files, and outlives the table.
    ///
    /// ```
    /// # use minicluster::MiniCluster;
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> minicluster::Result<()> {
    /// # let cluster = MiniCluster::builder().start().await?;
    /// # let client = cluster.client();
    /// let users = client.create_table("users").await?;
    /// users.put("ada", "info", "city", "London").await?;
    /// users.snapshot("seeded").await?;
    ///
    /// users.put("ada", "info", "city", "Paris").await?;
    /// let copy = client.clone_snapshot("seeded", "copy").await?;
    /// assert_eq!(copy.get("ada", "info", "city").await?.unwrap(), "London");
    ///
    /// client.restore_snapshot("seeded").await?;
    /// assert_eq!(users.get("ada", "info", "city").await?.unwrap(), "London");
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub async fn snapshot(&self, name: &str) -> Result<()> {
        Alphabet::Ascii.check("snapshot name", name)?;
        self.take_snapshot(TakeSnapshot { name: name.into(), ..TakeSnapshot::default() }).await
    }

    pub(crate) async fn take_snapshot(&self, request: TakeSnapshot) -> Result<()> {
        self.admin("take a snapshot of", Operation::TakeSnapshot(request)).await
    }
}

impl Client {
    /// All [snapshots](Table::snapshot), sorted by name.
    pub async fn list_snapshots(&self) -> Result<Vec<SnapshotInfo>> {
        let list = |_| self.router.catalog().snapshots();
        let snapshots = self.retry(&Goal("list", "the snapshots")).run(list).await?.into_iter();
        Ok(snapshots
            .map(|(name, it)| SnapshotInfo { name, table: it.table, timestamp: it.time })
            .collect())
    }

    /// Creates a table from a snapshot, and waits until servers host all its tablets. Neither the snapshot nor
    /// its table is affected by what happens to the new one.
    pub async fn clone_snapshot(&self, snapshot: &str, table: &str) -> Result<Table> {
        Alphabet::Ascii.check_table_name(table)?;
        self.clone_as(snapshot, table).await
    }

    /// Like [`clone_snapshot`](Self::clone_snapshot), with any name that HBase allows.
    pub(crate) async fn clone_as(&self, snapshot: &str, table: &str) -> Result<Table> {
        let clone = Operation::CloneSnapshot(snapshot.into());
        let id = self.admin_by_name("clone a snapshot as", table, clone).await?;
        Ok(Table::new(self.clone(), TableName::new(id, table)))
    }

    /// Gives the table that a snapshot [names](SnapshotInfo::table) the snapshot's cells, tablets and options in
    /// place of its own. Reads and writes wait meanwhile, open handles keep working, and a disabled table stays
    /// disabled. If there is no such table any more, this creates it.
    pub async fn restore_snapshot(&self, snapshot: &str) -> Result<Table> {
        let catalog = self.router.catalog();
        let find = |_| async move {
            let table = catalog.find_snapshot(snapshot).await?.table;
            Ok((catalog.visible_table(&table).await?.is_some(), table))
        };
        let (exists, table) = self.retry(&Goal("find the snapshot", snapshot)).run(find).await?;
        if !exists {
            return self.clone_as(snapshot, &table).await;
        }
        let id = self
            .admin_by_name("restore", &table, Operation::RestoreSnapshot(snapshot.into()))
            .await?;
        Ok(Table::new(self.clone(), TableName::new(id, &table)))
    }

    /// Deletes a snapshot. Tables that were cloned or restored from it keep their cells.
    pub async fn delete_snapshot(&self, name: &str) -> Result<()> {
        let delete = Operation::DeleteSnapshot(name.into());
        self.admin(Goal("delete the snapshot", name), None, delete).await.map(drop)
    }
}
