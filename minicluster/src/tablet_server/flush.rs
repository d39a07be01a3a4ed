//! Flushing: a memtable becomes a file, and the logs that backed it can go.
//!
//! One conditional update adds the file and raises the tablet's flushed sequence. Before it, recovery
//! replays the writes and knows no such file; after it, recovery reads the file and skips them. Logs
//! stay pinned until then.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::tablet::{Frozen, Tablet};
use super::{TabletHandle, TabletServer};
use crate::error::{ErrorKind, Result};
use crate::node::{Breakpoint, EventKind, Retry};
use crate::reading::{NewFile, Rewrite};
use crate::schema::{IteratorScope, TabletRow};

impl TabletHandle {
    /// Puts every write so far into files.
    pub(crate) async fn flush(&self) -> Result<()> {
        self.tablet.ensure_open()?;
        let flushed = self.server.flush_tablet(&self.tablet).await;
        // A zombie with an empty memtable would otherwise claim to have flushed its successor's writes.
        self.server.confirm_lock().await.and(flushed)
    }
}

impl TabletServer {
    /// Flushes `tablet` in the background, until that works or the tablet is no longer this server's.
    pub(super) fn schedule_flush(self: &Arc<Self>, tablet: &Arc<Tablet>) {
        if tablet.is_flush_scheduled.swap(true, Ordering::SeqCst) {
            return;
        }
        let (server, tablet) = (self.clone(), tablet.clone());
        self.node.spawn(async move {
            let mut retry = Retry::forever(&server.node, &"flush");
            while let Err(error) = server.flush_tablet(&tablet).await {
                if matches!(error.kind(), ErrorKind::LockLost | ErrorKind::NotServing) {
                    return;
                }
                retry.back_off(&error).await;
            }
            tablet.is_flush_scheduled.store(false, Ordering::SeqCst);
            server.allowance.reconsider();
            server.node.world().events.nudge();
            let is_full = tablet.memtable_size() >= server.node.config().memtable_size;
            if is_full || server.log.laggards().contains(&tablet.stream) {
                server.schedule_flush(&tablet);
            }
        });
    }

    /// Deletes the logs that are not needed, and flushes the tablets that keep too many others.
    pub(super) fn trim_logs(self: &Arc<Self>) {
        let laggards = self.log.laggards();
        if !laggards.is_empty() {
            let tablets = self.tablets.all();
            let lagging = tablets.iter().filter(|tablet| laggards.contains(&tablet.stream));
            lagging.for_each(|tablet| self.schedule_flush(tablet));
        }
        let server = self.clone();
        self.node.spawn(async move {
            if let Err(error) = server.log.release().await {
                tracing::debug!(node = %server.node.id(), %error, "left a log behind");
            }
        });
    }

    /// Puts every write so far into files.
    pub(super) async fn flush_tablet(self: &Arc<Self>, tablet: &Arc<Tablet>) -> Result<()> {
        let sequence = tablet.sequence().await;
        let _flushing = tablet.flushing.lock().await;
        while let Some(frozen) = tablet.freeze(sequence).await {
            let extent = tablet.extent.clone();
            if let Err(error) = self.flush_frozen(tablet, &frozen).await {
                let error = self.diagnose(error).await;
                self.node.emit(EventKind::FlushFailed { tablet: extent, error: error.clone() });
                return Err(error);
            }
            self.node.emit(EventKind::Flushed { tablet: extent });
        }
        Ok(())
    }

    async fn flush_frozen(self: &Arc<Self>, tablet: &Arc<Tablet>, frozen: &Frozen) -> Result<()> {
        let table = tablet.extent.table;
        self.node.breakpoint(Breakpoint::BeforeFlushWrite, Some(table)).await?;
        let new = self.write_frozen(tablet, frozen).await?;
        let nonces = self.save_nonces(table, &frozen.nonces).await?;
        self.node.breakpoint(Breakpoint::BeforeFlushCommit, Some(table)).await?;

        let now = self.node.world().clock.millis();
        let commit = |row: &mut TabletRow| {
            if row.sequence < frozen.sequence {
                row.files.extend(new.file.clone());
                row.nonces.retain(|file| !file.has_expired(now));
                row.add_nonces(nonces.file.clone());
                row.sequence = frozen.sequence;
                row.time = row.time.max(frozen.time);
            }
        };
        let row = self.update_as_host(tablet, commit).await?;
        self.node.breakpoint(Breakpoint::AfterFlushCommit, Some(table)).await?;
        self.install(tablet, &row).await
    }

    /// A flush that an iterator could fail would block the tablet's writes and its unload for good.
    async fn write_frozen(&self, tablet: &Tablet, frozen: &Frozen) -> Result<NewFile> {
        let view = tablet.view_of(|snapshot| snapshot.add_memtable(frozen.memtable.clone()));
        let plan = self.plan(tablet, IteratorScope::Flush, frozen.sequence);
        let error = match Rewrite::new(&self.node, view.clone(), plan).await {
            Err(error) => error,
            Ok(rewrite) => match self.files.write(rewrite, || Ok(())).await {
                Err(error) if error.kind() == ErrorKind::IteratorFailed => error,
                written => return written,
            },
        };
        self.node.emit(EventKind::FlushIteratorFailed { tablet: tablet.extent.clone(), error });
        self.files.write(Rewrite::copy(view), || Ok(())).await
    }
}
