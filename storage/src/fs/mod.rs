//! An append-only filesystem with leases, after HDFS.
//!
//! Whoever creates a file holds its lease, and only the holder can append. A crashed writer keeps
//! the lease until someone recovers it; from then on the file is final, and the old writer's
//! appends fail. That is what stops a server that was wrongly taken for dead from adding to a log
//! that has been replayed elsewhere.
//!
//! Paths are absolute and `/`-separated, of at most [`MAX_PATH_BYTES`]. Directories are implicit.
//! Implement the traits with [`async_trait`](https://docs.rs/async-trait).

mod closer;
mod leased;
mod local;
mod memory;

use std::fmt::Debug;

use async_trait::async_trait;
use bytes::Bytes;

pub use self::closer::{Closing, LogCloser, RecoverLease};
pub use self::leased::{LeaseFileSystem, MAX_PATH_BYTES};
use crate::Result;

/// Where logs and sorted files live.
#[async_trait]
pub trait FileSystem: Debug + Send + Sync + 'static {
    /// Creates an empty file, whose lease the returned writer holds. Fails if the path is taken.
    async fn create(&self, path: &str) -> Result<Box<dyn FileWriter>>;

    /// Opens a file for reading.
    async fn open(&self, path: &str) -> Result<Box<dyn FileReader>>;

    /// Moves a file atomically, with its lease and its readers. Fails if `to` is taken.
    async fn rename(&self, from: &str, to: &str) -> Result<()>;

    /// Deletes a file, which fails its writer and readers. Returns whether it existed.
    async fn delete(&self, path: &str) -> Result<bool>;

    /// The files beneath `directory`, at any depth, sorted by path.
    async fn list(&self, directory: &str) -> Result<Vec<FileStatus>>;

    /// Revokes the writer's lease for good. Returns whether the file is now final; if it is not
    /// yet, ask again.
    async fn recover_lease(&self, path: &str) -> Result<bool>;
}

/// Appends to one file. Dropping it neither syncs nor gives up the lease, just as a crash would
/// not.
#[async_trait]
pub trait FileWriter: Debug + Send {
    /// Checks the lease and appends, in one atomic step.
    ///
    /// [`LeaseLost`](crate::ErrorKind::LeaseLost) and [`NotFound`](crate::ErrorKind::NotFound)
    /// promise that nothing was appended; any other error leaves that open.
    async fn append(&mut self, bytes: Bytes) -> Result<()>;

    /// Makes everything appended so far durable. Fails if the lease is lost.
    async fn sync(&mut self) -> Result<()>;

    /// Syncs, and gives up the lease.
    async fn close(self: Box<Self>) -> Result<()>;
}

/// Reads one file.
#[async_trait]
pub trait FileReader: Debug + Send + Sync {
    /// The file's size when it was opened.
    fn size(&self) -> u64;

    /// Reads `len` bytes from `offset`, or fewer where the file ends.
    async fn read_at(&self, offset: u64, len: usize) -> Result<Bytes>;
}

/// One file of a [listing](FileSystem::list).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileStatus {
    /// Its full path.
    pub path: String,
    /// How many bytes have been appended to it.
    pub size: u64,
    /// Whether a writer holds its lease.
    pub leased: bool,
}

impl FileStatus {
    /// The status of a file.
    pub fn new(path: impl Into<String>, size: u64, leased: bool) -> Self {
        Self { path: path.into(), size, leased }
    }
}
