//! Shutting out a log's writer before the log is replayed.

use std::fmt::Debug;
use std::time::Duration;

use async_trait::async_trait;

use super::FileSystem;
use crate::Result;

/// Makes sure that a server which is taken for dead can add nothing more to one of its logs.
///
/// Nothing is replayed until the closer answers [`Closing::Done`], and an error is retried. If the
/// writer can still append after that answer, writes that it acknowledges are lost.
#[async_trait]
pub trait LogCloser: Debug + Send + Sync + 'static {
    /// Closes the log at `path`, or takes a step towards it. May be called again for a closed log.
    async fn close(&self, fs: &dyn FileSystem, path: &str) -> Result<Closing>;
}

/// How far a [`LogCloser`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Closing {
    /// The log can be replayed.
    Done,
    /// Call again after this long.
    RetryAfter(Duration),
}

/// The default closer: [recovers the log's lease](FileSystem::recover_lease).
#[derive(Clone, Copy, Debug, Default)]
pub struct RecoverLease;

#[async_trait]
impl LogCloser for RecoverLease {
    async fn close(&self, fs: &dyn FileSystem, path: &str) -> Result<Closing> {
        let is_final = fs.recover_lease(path).await?;
        Ok(if is_final { Closing::Done } else { Closing::RetryAfter(Duration::from_secs(1)) })
    }
}
