//! A bulk load that a front end converts from another system's files, and that counts as one write.
//!
//! Its cells take write sequences of their own, so they win a tie against earlier writes and lose one against
//! later writes. The server writes them to sorted files, which it keeps pinned while the manager imports them.

use minicluster_storage::internal::{EntryKind, SortedFileWriter};

use super::TabletHandle;
use crate::error::Result;
use crate::reading::PinnedPath;
use crate::rpc::Caller;

/// Dropping it loads nothing, and leaves its files to the collector.
pub(crate) struct BulkLoad<'a> {
    tablet: &'a TabletHandle,
    /// The later of its two sequences.
    sequence: u64,
    files: Vec<PinnedPath>,
}

impl TabletHandle {
    pub(crate) async fn begin_bulk_load(&self, caller: &Caller) -> Result<BulkLoad<'_>> {
        let mut guard = self.server.admit(&self.tablet, caller).await?;
        self.settle(&mut guard, caller).await?;
        for _ in 0..2 {
            self.commit_empty(&mut guard, caller).await?;
        }
        let sequence = guard.sequence;
        drop(guard);
        // The tablet's row then covers the sequences, so no later host gives them out again.
        self.flush().await?;
        Ok(BulkLoad { tablet: self, sequence, files: Vec::new() })
    }
}

impl BulkLoad<'_> {
    /// The sequence for its entries of this `kind`. A key does not say how many timestamps its tombstone hides,
    /// so only the sequence parts one for a single version from one for that and all older versions.
    pub(crate) fn sequence(&self, kind: EntryKind) -> u64 {
        let is_for_one = matches!(kind, EntryKind::DeleteVersion | EntryKind::DeleteFamilyVersion);
        self.sequence - u64::from(is_for_one)
    }

    /// Starts another file. Of entries with one key, that of the later file counts.
    pub(crate) async fn create_file(&mut self) -> Result<SortedFileWriter> {
        let TabletHandle { server, tablet } = self.tablet;
        let pinned = server.files.pin_new(tablet.extent.table, "sst");
        let writer = SortedFileWriter::create(&*server.fs, &pinned.path).await?;
        self.files.push(pinned);
        Ok(writer)
    }

    /// Loads the files, all of which must have been finished.
    pub(crate) async fn commit(self) -> Result<()> {
        let TabletHandle { server, tablet } = self.tablet;
        let paths = self.files.iter().map(|file| file.path.clone()).collect();
        server.table(tablet).import_own_files(paths).await
    }
}
