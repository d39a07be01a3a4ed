//! Bulk import: cells that reach a table in sorted files, past its servers' logs and memtables.

use minicluster_storage::fs::FileSystem;
use minicluster_storage::{RowRange, internal as storage};

use super::Table;
use crate::error::{Result, error};
use crate::rpc::proto::admin_request::{self as request, Operation};
use crate::schema::{Cell, copy, layout};

/// Writes a file for [`Table::import`].
#[derive(Debug)]
#[must_use = "a file that is not finished cannot be imported"]
pub struct SortedFileWriter {
    file: storage::SortedFileWriter,
    path: String,
}

impl SortedFileWriter {
    /// Creates the file at `path` in the cluster's [filesystem](crate::MiniCluster::filesystem), outside
    /// the cluster's own directories.
    pub async fn create(fs: &dyn FileSystem, path: &str) -> Result<Self> {
        layout::ensure_outside(path)?;
        Ok(Self { file: storage::SortedFileWriter::create(fs, path).await?, path: path.into() })
    }

    /// Adds a cell. Cells must come in order of row, family and qualifier, and a column's versions
    /// newest first. One that is refused leaves the file as it was.
    pub async fn put(
        &mut self,
        row: impl AsRef<[u8]>,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        timestamp: u64,
        value: impl AsRef<[u8]>,
    ) -> Result<()> {
        self.put_with_visibility(row, family, qualifier, "", timestamp, value).await
    }

    /// Like [`put`](Self::put). [Visibility](crate::Mutation::visibility) sorts after the qualifier.
    pub async fn put_with_visibility(
        &mut self,
        row: impl AsRef<[u8]>,
        family: impl AsRef<[u8]>,
        qualifier: impl AsRef<[u8]>,
        visibility: impl AsRef<[u8]>,
        timestamp: u64,
        value: impl AsRef<[u8]>,
    ) -> Result<()> {
        let (row, family, qualifier) = (copy(row), copy(family), copy(qualifier));
        let (visibility, value) = (copy(visibility), copy(value));
        let cell = Cell { row, family, qualifier, visibility, timestamp, value, ..Cell::default() };
        cell.validate()?;
        let entry = cell.to_entry();
        if let Some(last) = self.file.last_key().filter(|last| *last >= entry.key()) {
            let (path, rows) =
                (self.path.escape_debug(), RowRange::new(last.row(), Some(cell.row)));
            return Err(error!(
                InvalidInput,
                "{path}: a cell is out of order or repeated, at rows {rows}"
            ));
        }
        Ok(self.file.append(entry.lend()).await?)
    }

    /// Completes the file.
    pub async fn finish(self) -> Result<()> {
        self.file.finish().await?;
        Ok(())
    }
}

/// What to [import](Table::import). A directory's path converts to one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Import(request::Import);

impl Import {
    /// Every file beneath `directory` in the cluster's filesystem. Cells keep their timestamps.
    pub fn new(directory: impl Into<String>) -> Self {
        Self(request::Import { directory: directory.into(), ..Default::default() })
    }

    /// Gives all cells the time of the import, so that they replace earlier writes and later writes
    /// replace them. Of a column's versions only the newest is loaded.
    pub fn stamp_time(mut self) -> Self {
        self.0.stamp_time = true;
        self
    }
}

impl<D: Into<String>> From<D> for Import {
    fn from(directory: D) -> Self {
        Self::new(directory)
    }
}

impl Table {
    /// Adds the cells of a directory of [sorted files](SortedFileWriter), each exactly once. When this
    /// returns, every server that holds its lock shows them; until then, some tablets may and some not.
    ///
    /// The files may overlap, and need not match the tablets. They are left as they are. If one is
    /// damaged or out of order, the error names it and nothing is loaded.
    ///
    /// ```
    /// use minicluster::{Import, MiniCluster, SortedFileWriter};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> minicluster::Result<()> {
    /// # let cluster = MiniCluster::builder().start().await?;
    /// # let users = cluster.client().create_table("users").await?;
    /// let mut file = SortedFileWriter::create(&*cluster.filesystem(), "/census/part-0").await?;
    /// file.put("ada", "info", "city", 0, "London").await?;
    /// file.put("alan", "info", "city", 0, "Wilmslow").await?;
    /// file.finish().await?;
    ///
    /// users.import(Import::new("/census").stamp_time()).await?;
    /// assert_eq!(users.get("alan", "info", "city").await?.unwrap(), "Wilmslow");
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub async fn import(&self, import: impl Into<Import>) -> Result<()> {
        self.admin("import into", Operation::Import(import.into().0)).await
    }

    /// For a tablet server: imports files that it keeps pinned, with their tombstones and write sequences.
    pub(crate) async fn import_own_files(&self, files: Vec<String>) -> Result<()> {
        self.import(Import(request::Import { files, ..Default::default() })).await
    }
}
