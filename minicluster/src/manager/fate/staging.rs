//! Lists that are kept as the rows of a sorted file, since they can be longer than a ZooKeeper node holds.
//! Split points and the paths of an import are *staged* like that while their transaction runs.

use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::RowRange;
use minicluster_storage::internal::{
    BatchBuilder, Column, Query, Snapshot, SortedFile, SortedFileWriter,
};

use crate::error::Result;
use crate::manager::Manager;
use crate::schema::layout;
use crate::schema::transaction::Staged;

impl Manager {
    pub(in crate::manager) async fn stage(&self, rows: Vec<Bytes>) -> Result<Staged> {
        if rows.is_empty() {
            return Ok(Staged(None));
        }
        let path = layout::staged(&self.node.unique_name());
        self.write_list(&path, rows).await.map(|()| Staged(Some(path)))
    }

    pub(super) async fn staged_rows(&self, Staged(path): &Staged) -> Result<Vec<Bytes>> {
        match path {
            Some(path) => self.read_list(path).await,
            None => Ok(Vec::new()),
        }
    }

    pub(super) async fn write_list(&self, path: &str, mut rows: Vec<Bytes>) -> Result<()> {
        rows.sort();
        rows.dedup();
        let mut batch = BatchBuilder::after(0);
        rows.iter().for_each(|row| batch.put(row, Column::new(&[], &[]), 0, None, &[]));

        let mut file = SortedFileWriter::create(&*self.fs, path).await?;
        for entry in batch.finish().entries() {
            file.append(entry.lend()).await?;
        }
        file.finish().await?;
        Ok(())
    }

    /// The rows, sorted and each once.
    pub(super) async fn read_list(&self, path: &str) -> Result<Vec<Bytes>> {
        let mut snapshot = Snapshot::default();
        snapshot.add_file(Arc::new(SortedFile::open(&*self.fs, path).await?), RowRange::all());
        let mut reader = snapshot.read(Query::new(RowRange::all()), Arc::default(), 0);
        let mut rows = Vec::new();
        while let Some(entry) = reader.next().await? {
            rows.push(entry.key().row());
        }
        Ok(rows)
    }

    pub(super) async fn unstage(&self, path: &str) {
        if let Err(error) = self.fs.delete(path).await {
            tracing::debug!(%error, "left a staged file to the collector");
        }
    }
}
