//! Operations on one table's tablets and settings.

use minicluster_storage::RowRange;

use super::{Goal, Table, TableOptions};
use crate::error::{Result, error};
use crate::rpc::proto::admin_request::{self as request, Operation, Plain};
use crate::rpc::proto::{CompactRequest, FlushRequest};
use crate::rpc::{validate_row, validate_rows, validate_splits};
use crate::schema::{Extent, NodeId, Spot, TabletRow, copy, covers_table};

/// What the metadata says of a tablet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TabletInfo {
    /// Its table and rows.
    pub extent: Extent,
    /// The server that has loaded it. That one may have died since.
    pub server: Option<NodeId>,
    /// Its sorted files, as paths in the cluster's [filesystem](crate::MiniCluster::filesystem).
    /// Tablets can share a file, and one that uses several parts of a file lists it for each.
    pub files: Vec<String>,
    /// The logs of a dead server that its next host has to replay.
    pub logs: Vec<String>,
}

impl TabletInfo {
    pub(crate) fn new(row: TabletRow) -> Self {
        Self {
            server: row.host().map(|host| host.instance.node),
            files: row.files.into_iter().map(|file| file.path).collect(),
            logs: row.recovery.map(|recovery| recovery.logs).unwrap_or_default(),
            extent: row.extent,
        }
    }
}

impl Table {
    /// The table's tablets, in order. Each row is in exactly one.
    pub async fn tablets(&self) -> Result<Vec<TabletInfo>> {
        Ok(self.tablet_rows().await?.into_iter().map(TabletInfo::new).collect())
    }

    pub(crate) async fn tablet_rows(&self) -> Result<Vec<TabletRow>> {
        let router = &self.client.router;
        let list = |attempt| async move {
            let tablets = router.tablets(self.id(), attempt).await?;
            router.require_table(&self.name).await?;
            let overlap = tablets.windows(2).any(|pair| pair[0].extent.overlaps(&pair[1].extent));
            if overlap || !covers_table(&tablets) {
                return Err(error!(Unavailable, "a split or a merge is half done"));
            }
            Ok(tablets)
        };
        self.client.retry(&Goal("list the tablets of", self.name())).run(list).await
    }

    /// The row of the tablet that holds `spot`, and then those of a few tablets before it, going down. The list
    /// ends before any tablet that is being split or merged, so it may be empty.
    pub(crate) async fn tablet_rows_down_from(
        &self,
        spot: Spot<'_>,
        count: u32,
    ) -> Result<Vec<TabletRow>> {
        let read = |attempt| self.client.router.tablets_down_from(self.id(), spot, count, attempt);
        let mut rows =
            self.client.retry(&Goal("list the tablets of", self.name())).run(read).await?;
        let is_sound = |position: &usize| {
            let TabletRow { extent, operation, .. } = &rows[*position];
            let above = position.checked_sub(1).map(|above| rows[above].extent.rows.start());
            let is_next = match above {
                Some(start) => extent.rows.end() == Some(start),
                None => extent.contains(self.id(), spot),
            };
            is_next && operation.is_none()
        };
        rows.truncate((0..rows.len()).take_while(is_sound).count());
        Ok(rows)
    }

    /// Puts every write that has been acknowledged into files.
    pub async fn flush(&self) -> Result<()> {
        self.flush_rows(&RowRange::all()).await
    }

    /// Flushes the tablets that hold any of `rows`.
    pub(crate) async fn flush_rows(&self, rows: &RowRange) -> Result<()> {
        let mut next = Some(rows.start().clone());
        while let Some(row) = next.filter(|row| rows.contains(row)) {
            let request = FlushRequest { envelope: None, table: self.id().0, row: row.clone() };
            next = self.call("flush", &row, request).await?.resume;
        }
        Ok(())
    }

    /// Flushes each tablet and merges all its files into one, without the cells that are deleted,
    /// expired or surplus, and without the deletes themselves.
    pub async fn compact(&self) -> Result<()> {
        self.compact_rows(&RowRange::all(), CompactRequest::default()).await
    }

    /// Compacts the tablets that hold any of `rows`, with the options of `request`. It draws a token unless that has one.
    pub(crate) async fn compact_rows(
        &self,
        rows: &RowRange,
        request: CompactRequest,
    ) -> Result<()> {
        let table = self.id().0;
        let token =
            if request.token == 0 { self.client.node().world().random() } else { request.token };
        let mut next = Some(rows.start().clone());
        while let Some(row) = next.filter(|row| rows.contains(row)) {
            let request = CompactRequest { table, row: row.clone(), token, ..request.clone() };
            next = self.call("compact", &row, request).await?.resume;
        }
        Ok(())
    }

    /// Starts a tablet at each of these rows, and waits until servers host the new tablets. They stay
    /// on their parent's server until they are moved or balanced.
    ///
    /// ```
    /// # use minicluster::MiniCluster;
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> minicluster::Result<()> {
    /// # let cluster = MiniCluster::builder().start().await?;
    /// # let users = cluster.client().create_table("users").await?;
    /// users.split(["g", "p"]).await?;
    /// assert_eq!(users.tablets().await?.len(), 3);
    /// users.merge("h"..).await?;
    /// assert_eq!(users.tablets().await?[1].extent.rows().to_string(), "[g..]");
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub async fn split(&self, rows: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        let rows: Vec<_> = rows.into_iter().map(copy).collect();
        validate_splits(&rows)?;
        self.admin("split", Operation::Split(request::Split { rows })).await
    }

    /// Makes one tablet of all that hold any of `rows`, and waits until a server hosts it.
    pub async fn merge(&self, rows: impl Into<RowRange>) -> Result<()> {
        let rows = rows.into();
        validate_rows(&rows)?;
        self.admin("merge tablets of", Operation::Merge((&rows).into())).await
    }

    /// Deletes all cells in `rows`, whatever their timestamps. It leaves no tombstone, and takes no
    /// longer for many cells than for few. The tablets stay as they are.
    pub async fn delete_rows(&self, rows: impl Into<RowRange>) -> Result<()> {
        let rows = rows.into();
        validate_rows(&rows)?;
        self.admin("delete rows of", Operation::DeleteRows((&rows).into())).await
    }

    /// [Deletes](Self::delete_rows) all rows.
    pub async fn truncate(&self) -> Result<()> {
        self.delete_rows(..).await
    }

    /// Moves the tablet that holds `row` to `server`, and waits until it is there. It stays until it
    /// is [balanced](crate::Builder::balancing).
    pub async fn move_tablet(&self, row: impl AsRef<[u8]>, server: NodeId) -> Result<()> {
        validate_row(self.id(), row.as_ref())?;
        let request = request::MoveTablet { row: copy(row), server: server.to_string() };
        self.admin("move a tablet of", Operation::MoveTablet(request)).await
    }

    /// Flushes the table and takes it off its servers. Reads, writes, flushes, compactions and moves
    /// then fail with [`TableDisabled`](crate::ErrorKind::TableDisabled); other operations work.
    pub async fn disable(&self) -> Result<()> {
        self.admin("disable table", Operation::DisableTable(Plain {})).await
    }

    /// Undoes [`disable`](Self::disable), and waits until servers host all tablets.
    pub async fn enable(&self) -> Result<()> {
        self.admin("enable table", Operation::EnableTable(Plain {})).await
    }

    /// What the table's families keep. The result has no split points.
    pub async fn options(&self) -> Result<TableOptions> {
        let read = |_| self.client.router.require_table(&self.name);
        let table = self.client.retry(&Goal("describe", self.name())).run(read).await?;
        Ok(TableOptions { splits: Vec::new(), settings: table.settings })
    }

    /// Replaces what the table's families keep, and waits until every host knows. Raising a limit
    /// shows the older cells that no compaction has dropped yet.
    ///
    /// ```
    /// # use minicluster::{FamilyOptions, MiniCluster};
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> minicluster::Result<()> {
    /// # let cluster = MiniCluster::builder().start().await?;
    /// # let users = cluster.client().create_table("users").await?;
    /// let history = FamilyOptions::new().max_versions(5);
    /// users.alter(users.options().await?.family("address", history)).await?;
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub async fn alter(&self, options: TableOptions) -> Result<()> {
        if !options.splits.is_empty() {
            return Err(error!(InvalidInput, "alter takes no split points; use split"));
        }
        self.admin("alter table", Operation::AlterTable((&options.settings).into())).await
    }

    pub(crate) async fn admin(&self, verb: &'static str, operation: Operation) -> Result<()> {
        let table = Some(request::Target::Id(self.id().0));
        self.client.admin(Goal(verb, self.name()), table, operation).await.map(drop)
    }
}
