//! Split points and the paths of an import wait as the rows of a sorted file while their transaction
//! runs: there can be more of them than a ZooKeeper node holds.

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
    pub(in crate::manager) async fn stage(&self, mut rows: Vec<Bytes>) -> Result<Staged> {
        if rows.is_empty() {
            return Ok(Staged(None));
        }
        rows.sort();
        rows.dedup();
        let mut batch = BatchBuilder::after(0);
        rows.iter().for_each(|row| batch.put(row, Column::new(&[], &[]), 0, None, &[]));

        let path = layout::staged(&self.node.unique_name());
        let mut file = SortedFileWriter::create(&*self.fs, &path).await?;
        for entry in batch.finish().entries() {
            file.append(entry.lend()).await?;
        }
        file.finish().await?;
        Ok(Staged(Some(path)))
    }

    /// The rows, sorted and each once.
    pub(super) async fn staged_rows(&self, Staged(path): &Staged) -> Result<Vec<Bytes>> {
        let mut snapshot = Snapshot::default();
        if let Some(path) = path {
            snapshot.add_file(Arc::new(SortedFile::open(&*self.fs, path).await?), RowRange::all());
        }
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
