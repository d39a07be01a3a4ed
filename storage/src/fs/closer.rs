//! Shutting out a log's writer before the log is replayed.

use std::fmt::Debug;
use std::time::Duration;

use async_trait::async_trait;

use super::FileSystem;
use crate::{ErrorKind, Result};

/// Makes sure that a server which is taken for dead can add nothing more to one of its logs.
///
/// Nothing is replayed until the closer answers [`Closing::Done`] or [`Closing::Holding`], and an error
/// is retried. If the writer can still append after that answer, writes that it acknowledges are lost.
#[async_trait]
pub trait LogCloser: Debug + Send + Sync + 'static {
    /// Closes the log at `path`, or takes a step towards it. May be called again for a closed log.
    async fn close(&self, fs: &dyn FileSystem, path: &str) -> Result<Closing>;

    /// Fails if the closer could never work on `fs`. A cluster then refuses to start.
    async fn check(&self, fs: &dyn FileSystem) -> Result<()> {
        _ = fs;
        Ok(())
    }
}

/// How far a [`LogCloser`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Closing {
    /// The log can be replayed.
    Done,
    /// The log can be replayed, and stays closed only if the closer is called again after this long.
    /// The caller does so for as long as it lives, until the log is deleted.
    Holding(Duration),
    /// Not yet. Call again after this long.
    RetryAfter(Duration),
}

/// The default closer: [recovers the log's lease](FileSystem::recover_lease).
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct RecoverLease;

#[async_trait]
impl LogCloser for RecoverLease {
    async fn close(&self, fs: &dyn FileSystem, path: &str) -> Result<Closing> {
        let is_final = fs.recover_lease(path).await?;
        Ok(if is_final { Closing::Done } else { Closing::RetryAfter(POLL) })
    }

    async fn check(&self, fs: &dyn FileSystem) -> Result<()> {
        probe(self, fs).await
    }
}

const POLL: Duration = Duration::from_secs(1);
/// The longest timed lease that Azure Blob Storage grants.
const DEFAULT_LEASE: Duration = Duration::from_secs(60);
/// All managers take leases under one name, so that none waits for its predecessor's to expire.
const HOLDER: &str = "log closer";

/// Finds out whether `fs` has the operation that `closer` needs, by a file that does not exist.
async fn probe(closer: &dyn LogCloser, fs: &dyn FileSystem) -> Result<()> {
    match closer.close(fs, "/logs/probe").await {
        Err(error) if error.kind() == ErrorKind::Unsupported => Err(error),
        _ => Ok(()),
    }
}

/// [Acquires a timed lease](FileSystem::acquire_lease) once: by default for a minute. A writer that stays
/// quiet until it has expired can append again.
#[derive(Clone, Copy, Debug)]
pub struct AcquireLease(Duration);

impl AcquireLease {
    /// With leases of this length.
    pub fn new(duration: Duration) -> Self {
        Self(duration)
    }
}

impl Default for AcquireLease {
    fn default() -> Self {
        Self(DEFAULT_LEASE)
    }
}

#[async_trait]
impl LogCloser for AcquireLease {
    async fn close(&self, fs: &dyn FileSystem, path: &str) -> Result<Closing> {
        fs.acquire_lease(path, HOLDER, self.0).await.map(|()| Closing::Done)
    }

    async fn check(&self, fs: &dyn FileSystem) -> Result<()> {
        probe(self, fs).await
    }
}

/// Like [`AcquireLease`], and renews the lease at a third of its length until the log is deleted. If the
/// holder dies or stalls, the lease expires.
#[derive(Clone, Copy, Debug, Default)]
pub struct HoldLease(AcquireLease);

impl HoldLease {
    /// With leases of this length.
    pub fn new(duration: Duration) -> Self {
        Self(AcquireLease(duration))
    }
}

#[async_trait]
impl LogCloser for HoldLease {
    async fn close(&self, fs: &dyn FileSystem, path: &str) -> Result<Closing> {
        let Self(once @ AcquireLease(duration)) = self;
        once.close(fs, path).await.map(|_| Closing::Holding(*duration / 3))
    }

    async fn check(&self, fs: &dyn FileSystem) -> Result<()> {
        probe(self, fs).await
    }
}

/// Does nothing, as Accumulo does on a local filesystem. That is safe only if the writer is really dead.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::exhaustive_structs, reason = "doing nothing takes no settings")]
pub struct LeaveOpen;

#[async_trait]
impl LogCloser for LeaveOpen {
    async fn close(&self, _: &dyn FileSystem, _: &str) -> Result<Closing> {
        Ok(Closing::Done)
    }
}
