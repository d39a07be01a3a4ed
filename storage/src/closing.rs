//! Calling a [`LogCloser`] as often as it asks.

use std::time::Duration;

use tokio::time::sleep;

use crate::fs::{Closing, FileSystem, LogCloser};
use crate::{ErrorKind, Result};

/// Waits until the log at `path` can be replayed. Returns when to [`hold`] it, if it needs that.
pub async fn close(
    closer: &dyn LogCloser,
    fs: &dyn FileSystem,
    path: &str,
) -> Result<Option<Duration>> {
    loop {
        match closer.close(fs, path).await? {
            Closing::Done => return Ok(None),
            Closing::Holding(delay) => return Ok(Some(delay)),
            Closing::RetryAfter(delay) => wait(delay).await,
        }
    }
}

/// Keeps a log closed, starting after `delay`, until it is deleted or the closer is done.
pub async fn hold(closer: &dyn LogCloser, fs: &dyn FileSystem, path: &str, mut delay: Duration) {
    loop {
        wait(delay).await;
        delay = match close(closer, fs, path).await {
            Ok(Some(delay)) => delay,
            Err(error) if error.kind() != ErrorKind::NotFound => delay.min(Duration::from_secs(1)),
            _ => return,
        };
    }
}

/// Never for no time at all, or a paused clock would stand still for ever.
async fn wait(delay: Duration) {
    sleep(delay.clamp(Duration::from_millis(1), Duration::from_secs(86_400))).await;
}
