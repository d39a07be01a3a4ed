//! The storage engine, for minicluster alone. **Any release may change it**, which is why minicluster
//! depends on one exact version of this crate.
//!
//! A write is a [`Batch`] of [`Entry`]s. It goes to a write-ahead [`log`] and then to a
//! [`Memtable`], which is in time written out as a [`SortedFile`]. A [`Snapshot`] merges memtables
//! and files, and hides what is deleted, expired or surplus. All bytes live on a
//! [`FileSystem`](crate::fs::FileSystem), whose leases let a [`LogCloser`](crate::fs::LogCloser) shut out a
//! log's writer before the log is replayed.
//!
//! ```
//! use std::sync::Arc;
//! use minicluster_storage::RowRange;
//! use minicluster_storage::internal::{BatchBuilder, Column, Memtable, Query, Scope, Snapshot};
//!
//! # futures_util::FutureExt::now_or_never(async {
//! let city = Column::new(b"info", b"city");
//! let mut batch = BatchBuilder::after(0);
//! batch.put(b"ada", city, 10, None, b"London");
//! batch.put(b"alan", city, 10, None, b"Wilmslow");
//! batch.delete(b"ada", Scope::Row, 0..=10);
//! let memtable = Arc::new(Memtable::default());
//! memtable.insert(&batch.finish());
//!
//! let mut snapshot = Snapshot::default();
//! snapshot.add_memtable(memtable);
//! let mut reader = snapshot.read(Query::new(RowRange::all()), Default::default(), 20);
//! assert_eq!(reader.next().await?.unwrap().value(), b"Wilmslow");
//! assert_eq!(reader.next().await?, None);
//! # Ok::<_, minicluster_storage::Error>(())
//! # }).unwrap().unwrap();
//! ```

pub use crate::fs::directory::Directory;
pub use crate::memtable::Memtable;
pub use crate::model::{
    Batch, BatchBuilder, Column, ColumnSet, CurrentRow, Entry, EntryKind, EntryRef, Key, Scope,
};
pub use crate::read::{
    FamilyCells, KeepDeleted, Policy, Pruning, Query, Reader, Retention, Skip, Snapshot, Window,
};
pub use crate::sorted::{SortedFile, SortedFileWriter};

/// Drives a log closer.
pub mod closing {
    pub use crate::closing::*;
}

/// The write-ahead log.
pub mod log {
    pub use crate::log::*;
}
