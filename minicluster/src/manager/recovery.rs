//! Takes a tablet back from a dead server.
//!
//! The order is what makes it safe, for the server may be a zombie:
//!
//! 1. See its lock gone. From now on it can publish no marker and withdraw none.
//! 2. List its markers, and close each of those logs. From now on it can get no write acknowledged.
//! 3. In one update, clear the tablet's location and attach the logs, for the next host to replay.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use minicluster_storage::fs::LogCloser;
use minicluster_storage::internal::closing;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::Manager;
use crate::coordination::paths;
use crate::error::{Error, Result, error};
use crate::node::{Breakpoint, EventKind};
use crate::schema::{Extent, Instance, Location, Recovery, TabletRow, layout};

/// Each dead server's logs, closed once for all its tablets.
pub(super) struct ClosedLogs {
    closer: Arc<dyn LogCloser>,
    by_server: Mutex<BTreeMap<Instance, Arc<OnceCell<Vec<String>>>>>,
    /// The logs that a task of this manager keeps closed.
    held: Mutex<BTreeSet<String>>,
}

impl ClosedLogs {
    pub(super) fn new(closer: Arc<dyn LogCloser>) -> Self {
        Self { closer, by_server: Mutex::default(), held: Mutex::default() }
    }

    pub(super) fn forget(&self, server: Instance) {
        self.by_server.lock().remove(&server);
        self.held.lock().retain(|path| layout::log_writer(path) != Some(server));
    }
}

impl Manager {
    pub(super) async fn reclaim(&self, extent: &Extent, location: &Location) -> Result<()> {
        let server = location.server();
        if self.zookeeper.is_held(&server.lock).await? {
            return Err(error!(Unavailable, "the manager has yet to see {} join", server.instance));
        }
        // A server that never became the host accepted no write, and earlier logs stay attached.
        let mut recovery = None;
        if let Location::Current { stream, .. } = *location {
            let cell =
                self.closed_logs.by_server.lock().entry(server.instance).or_default().clone();
            let logs = cell.get_or_try_init(|| self.close_logs(server.instance)).await?.clone();
            recovery = (!logs.is_empty()).then_some(Recovery { logs, stream });
            self.node.breakpoint(Breakpoint::BeforeLogAttach, Some(extent.table)).await?;
        }
        let attach = |row: &mut TabletRow| {
            if row.location.take_if(|current| current == location).is_some() && recovery.is_some() {
                row.recovery = recovery.clone();
            }
        };
        self.metadata.update(extent, attach).await.map(drop)
    }

    /// Returns the logs' paths, oldest first.
    async fn close_logs(&self, server: Instance) -> Result<Vec<String>> {
        let markers = self.zookeeper.catalog().children(&paths::log_markers(server)).await?;
        let logs: Vec<_> = markers.iter().map(|name| layout::log(server, name)).collect();
        for path in logs.iter().cloned() {
            if let Err(error) = self.close_log(&path).await {
                self.node.emit(EventKind::LogCloseFailed { path, error: error.clone() });
                return Err(Error::new(error.kind(), format_args!("cannot close a log: {error}")));
            }
            self.node.emit(EventKind::LogClosed { path });
        }
        Ok(logs)
    }

    async fn close_log(&self, path: &str) -> Result<()> {
        self.node.breakpoint(Breakpoint::BeforeLogClose, None).await?;
        let (closer, fs, path) =
            (self.closed_logs.closer.clone(), self.fs.clone(), path.to_owned());
        if let Some(delay) = closing::close(&*closer, &*fs, &path).await?
            && self.closed_logs.held.lock().insert(path.clone())
        {
            self.node.spawn(async move { closing::hold(&*closer, &*fs, &path, delay).await });
        }
        Ok(())
    }
}
