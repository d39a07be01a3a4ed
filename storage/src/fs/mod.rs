//! An append-only filesystem with [leases](Leases), and the [closers](LogCloser) that use them.
//!
//! A lease is what stops a server that was wrongly taken for dead from adding to a log that has been
//! replayed elsewhere. Whether it does depends on the filesystem and the closer together;
//! [`check_fencing`] finds out.
//!
//! Paths are absolute and `/`-separated, of at most [`MAX_PATH_BYTES`]. Directories are implicit.
//! Implement the traits with [`macro@async_trait`].

mod catalog;
mod claim;
mod closer;
pub(crate) mod directory;
mod fencing;
mod leased;
mod leases;
mod local;
mod memory;
mod read_cache;
mod temporary;

use std::fmt::Debug;
use std::time::Duration;

pub use async_trait::async_trait;
use bytes::Bytes;

pub use self::closer::{AcquireLease, Closing, HoldLease, LeaveOpen, LogCloser, RecoverLease};
pub use self::fencing::{FencingReport, Scenario, check_fencing};
pub use self::leased::{LeaseFileSystem, MAX_PATH_BYTES};
pub use self::leases::Leases;
use crate::{Error, ErrorKind, Result};

/// Where logs and sorted files live.
#[async_trait]
pub trait FileSystem: Debug + Send + Sync + 'static {
    /// Creates an empty file, whose lease, if writers have one, the returned writer holds. Fails if the
    /// path is taken.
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
    ///
    /// This and the next two are optional. A filesystem without one answers
    /// [`Unsupported`](ErrorKind::Unsupported), whether or not the file exists.
    async fn recover_lease(&self, path: &str) -> Result<bool> {
        Err(unsupported(path, "recover a writer's lease"))
    }

    /// Takes a lease that blocks writes to the file for `duration` from now. The same `holder` can
    /// renew it; another gets [`LeaseHeld`](ErrorKind::LeaseHeld) until it has expired.
    async fn acquire_lease(&self, path: &str, holder: &str, duration: Duration) -> Result<()> {
        _ = (holder, duration);
        Err(unsupported(path, "grant a timed lease"))
    }

    /// Simulates the loss of power of the file's writer. A file that is final is not affected.
    async fn lose_unsynced(&self, path: &str, loss: PowerLoss) -> Result<()> {
        _ = loss;
        Err(unsupported(path, "simulate a loss of power"))
    }
}

fn unsupported(path: &str, what: &str) -> Error {
    Error::new(ErrorKind::Unsupported, path, format_args!("this filesystem cannot {what}"))
}

/// What becomes of the bytes that were appended to a file and not synced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PowerLoss {
    /// They are all lost.
    Drop,
    /// The first half of them stays.
    Tear,
}

/// Appends to one file. Dropping it neither syncs nor gives up the lease, just as a crash would
/// not.
#[async_trait]
pub trait FileWriter: Debug + Send {
    /// Checks the lease and appends, in one atomic step.
    ///
    /// [`LeaseLost`](ErrorKind::LeaseLost), [`LeaseHeld`](ErrorKind::LeaseHeld),
    /// [`NotFound`](ErrorKind::NotFound) and [`Full`](ErrorKind::Full) promise that nothing was
    /// appended; any other error leaves that open.
    async fn append(&mut self, bytes: Bytes) -> Result<()>;

    /// Makes everything appended so far durable. Fails when an append would.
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
    /// Whether a writer holds its lease, or anyone a timed one.
    pub is_leased: bool,
}

impl FileStatus {
    /// The status of a file.
    pub fn new(path: impl Into<String>, size: u64, is_leased: bool) -> Self {
        Self { path: path.into(), size, is_leased }
    }
}
