//! The storage engine of [minicluster](https://docs.rs/minicluster). It knows nothing of
//! ZooKeeper or RPC.
//!
//! A write is a [`Batch`] of [`Entry`]s. It goes to a write-ahead [`log`] and then to a
//! [`Memtable`], which is in time written out as a [`SortedFile`]. A [`Snapshot`] merges memtables
//! and files, and hides what is deleted, expired or surplus. All bytes live on a
//! [`FileSystem`](fs::FileSystem), whose leases let a [`LogCloser`](fs::LogCloser) shut out a
//! log's writer before the log is replayed.
//!
//! ```
//! use std::sync::Arc;
//! use minicluster_storage::{BatchBuilder, Column, Memtable, Query, RowRange, Scope, Snapshot};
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
//! assert_eq!(reader.next().await?.unwrap().value(), "Wilmslow");
//! assert_eq!(reader.next().await?, None);
//! # Ok::<_, minicluster_storage::Error>(())
//! # }).unwrap().unwrap();
//! ```

pub mod closing;
mod codec;
mod error;
pub mod fs;
pub mod log;
mod memtable;
mod model;
mod read;
mod sorted;
#[cfg(test)]
mod tests;

pub use error::{Error, ErrorKind, Result};
pub use fs::directory::Directory;
pub use memtable::Memtable;
pub use model::{Batch, BatchBuilder, Column, Entry, Key, RowRange, Scope};
pub use read::{Policy, Query, Reader, Retention, Snapshot};
pub use sorted::{SortedFile, SortedFileWriter};
