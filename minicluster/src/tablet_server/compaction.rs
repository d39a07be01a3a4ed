//! Compaction: some of a tablet's files become one.
//!
//! One conditional update swaps them, provided that the server is still the host. An unload therefore
//! need not wait for a compaction, which just loses its work. The old files are left for the manager to
//! collect, since a scan or another tablet may still be reading them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;

use super::tablet::Tablet;
use super::{TabletHandle, TabletServer};
use crate::error::{ErrorKind, Result};
use crate::node::{Breakpoint, EventKind, Retry};
use crate::reading::{Families, OpenFile, Rewrite, RewritePlan, add_files};
use crate::rpc::Caller;
use crate::rpc::proto::CollectRequest;
use crate::schema::{FileRef, IteratorScope, TabletRow};

/// How many a tablet remembers while it is hosted, and how many its row does.
const REMEMBERED_REQUESTS: usize = 64;
const RECORDED_REQUESTS: usize = 8;

/// Given the sizes of a tablet's files, oldest first: the first of those to merge, if it is time.
///
/// An old file is left alone until it would be at most a third of the merge, which is Accumulo's ratio. That
/// keeps rewriting logarithmic, and under steady overwrites the files near three times the live cells.
pub(super) fn choose(sizes: &[u64], threshold: usize) -> Option<usize> {
    if sizes.len() < threshold {
        return None;
    }
    let mut newer: u64 = sizes.iter().sum();
    let is_outweighed = |size: &u64| {
        newer -= size;
        2 * size <= newer
    };
    let last_pair = sizes.len() - 2;
    Some(sizes[..last_pair].iter().position(is_outweighed).unwrap_or(last_pair))
}

/// How to merge the files. The default is for a compaction that nobody has asked for.
#[derive(Default)]
pub(super) struct Compaction {
    pub(super) families: Families,
    /// See [`RewriteJob::instructions`](crate::reading::RewriteJob::instructions).
    pub(super) instructions: Option<Bytes>,
    /// What the tablet's row is to record, because the instructions may do something else a second time.
    pub(super) token: Option<u64>,
}

impl TabletHandle {
    /// Merges all the tablet's files, after a flush if it `flushes`, unless a request with this `token` has done so.
    pub(super) async fn compact_once(
        &self,
        token: u64,
        flushes: bool,
        compaction: Compaction,
        caller: &Caller,
    ) -> Result<()> {
        let Self { server, tablet } = self;
        let compacted = async {
            let mut done = tablet.compacting.lock().await;
            tablet.ensure_open()?;
            if let Some((_, outcome)) = done.iter().find(|(earlier, _)| *earlier == token) {
                return outcome.clone();
            }
            caller.check_deadline()?;
            if flushes {
                server.flush_tablet(tablet).await?;
            }
            let outcome = match self.row_with(compaction.token).await? {
                Some(row) => server.install(tablet, &row).await,
                None => server.compact_from(tablet, 0, compaction).await,
            };
            // The attempt may have timed out, and the next would run a failing iterator all over again.
            if outcome.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::IteratorFailed)
            {
                done.insert(0, (token, outcome.clone()));
                done.truncate(REMEMBERED_REQUESTS);
            }
            outcome.and(tablet.ensure_open())
        };
        let compacted = compacted.await;
        server.confirm_lock().await.and(compacted)
    }

    /// The tablet's row, if that records a compaction with this token.
    async fn row_with(&self, token: Option<u64>) -> Result<Option<TabletRow>> {
        let Some(token) = token else { return Ok(None) };
        let row = self.server.update_as_host(&self.tablet, |_| {}).await?;
        Ok(row.compactions.contains(&token).then_some(row))
    }

    /// Merges all the tablet's files, and leaves its memtable alone.
    pub(crate) async fn compact_files(&self, families: Families) -> Result<()> {
        let Self { server, tablet } = self;
        let _compacting = tablet.compacting.lock().await;
        tablet.ensure_open()?;
        let compaction = Compaction { families, ..Compaction::default() };
        let compacted = server.compact_from(tablet, 0, compaction).await;
        server.confirm_lock().await.and(compacted)
    }
}

impl TabletServer {
    /// Merges the tablet's files from the `first` on. The caller holds its `compacting` lock.
    pub(super) async fn compact_from(
        self: &Arc<Self>,
        tablet: &Arc<Tablet>,
        first: usize,
        compaction: Compaction,
    ) -> Result<()> {
        let inputs: Vec<_> = tablet.files().into_iter().skip(first).collect();
        if inputs.is_empty() {
            return Ok(());
        }
        let (extent, files, is_full) = (tablet.extent.clone(), inputs.len(), first == 0);
        let size = inputs.iter().map(|input| input.reference.size).sum();
        if let Err(error) = self.replace_files(tablet, inputs, is_full, compaction).await {
            let error = self.diagnose(error).await;
            self.node.emit(EventKind::CompactionFailed { tablet: extent, error: error.clone() });
            return Err(error);
        }
        self.node.emit(EventKind::Compacted { tablet: extent, files, is_full });
        self.report_garbage(size);
        Ok(())
    }

    async fn replace_files(
        self: &Arc<Self>,
        tablet: &Arc<Tablet>,
        inputs: Vec<OpenFile>,
        is_full: bool,
        Compaction { families, instructions, token }: Compaction,
    ) -> Result<()> {
        let table = Some(tablet.extent.table);
        self.node.breakpoint(Breakpoint::BeforeCompactionWrite, table).await?;
        let view = tablet.view_of(|snapshot| add_files(snapshot, &inputs));
        let plan = self.plan(tablet, IteratorScope::Compaction, tablet.flushed_sequence());
        let plan = RewritePlan { is_full, families, instructions, ..plan };
        let rewrite = Rewrite::new(&self.node, view, plan).await?;
        let output = self.files.write(rewrite, || tablet.ensure_open()).await?;
        self.node.breakpoint(Breakpoint::BeforeCompactionCommit, table).await?;

        let inputs: Vec<FileRef> = inputs.into_iter().map(|input| input.reference).collect();
        let now = self.node.world().data_time().millis;
        let swap = |row: &mut TabletRow| {
            // While a tablet is hosted others only append files, so the inputs are still in a run.
            if let Some(at) = row.files.windows(inputs.len()).position(|run| run == inputs) {
                row.files.splice(at..at + inputs.len(), output.file.clone());
                row.compacted = if is_full { now } else { row.compacted };
                row.compactions.splice(..0, token);
                row.compactions.truncate(RECORDED_REQUESTS);
            }
        };
        let row = self.update_as_host(tablet, swap).await?;
        self.node.breakpoint(Breakpoint::AfterCompactionCommit, table).await?;
        self.install(tablet, &row).await
    }

    /// Wakes the collector once a memtable's worth of files has been replaced. Its period alone would
    /// not bound the disk: on a paused clock, it never comes round.
    fn report_garbage(self: &Arc<Self>, bytes: u64) {
        let config = self.node.config();
        let total = self.garbage.fetch_add(bytes, Ordering::SeqCst) + bytes;
        if config.garbage_collection && total >= config.memtable_size as u64 {
            self.garbage.store(0, Ordering::SeqCst);
            let server = self.clone();
            self.node.spawn(async move {
                if let Ok(manager) = server.zookeeper.catalog().active_manager().await {
                    let attempt = Retry::forever(&server.node, &"wake the collector").attempt();
                    _ = server.rpc.call(manager, attempt, CollectRequest::default()).await;
                }
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::choose;

    #[test]
    fn a_large_old_file_is_rewritten_only_when_the_others_weigh_twice_as_much() {
        assert_eq!(choose(&[1, 1, 1], 4), None);
        assert_eq!(choose(&[1, 1, 1, 1], 4), Some(0));
        assert_eq!(choose(&[100, 1, 1, 1], 4), Some(1));
        assert_eq!(choose(&[100, 90, 60, 50], 4), Some(0));
        assert_eq!(choose(&[100, 66, 66, 67], 4), Some(1));
        assert_eq!(choose(&[1000, 100, 10, 1], 4), Some(2));
        assert_eq!(choose(&[100, 1], 2), Some(0));
    }
}
