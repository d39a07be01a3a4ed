//! A hosted tablet: its memtables and files, and the order of its writes.
//!
//! A write is in a memtable or in a file, never in both or neither: the step that shows a flush's
//! file to readers also takes that flush's memtable away.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use minicluster_storage::fs::FileSystem;
use minicluster_storage::{Batch, Memtable, Policy, Query, Reader, RowRange, Snapshot, SortedFile};
use parking_lot::Mutex;
use tokio::sync::{Mutex as AsyncMutex, MutexGuard};

use super::timestamps::Timestamps;
use crate::Result;
use crate::error::error;
use crate::schema::{Extent, TableSettings, TabletRow};

pub(super) struct Tablet {
    pub(super) extent: Extent,
    /// Tells this stay of the tablet from all else in the server's logs.
    pub(super) stream: u64,
    policy: Arc<Policy>,
    writer: AsyncMutex<Writer>,
    view: Mutex<View>,
    is_closed: AtomicBool,
    /// Held for the whole of a flush.
    pub(super) flushing: AsyncMutex<()>,
    pub(super) is_flush_scheduled: AtomicBool,
}

/// Held from before a write's conditions are checked until it is in the memtable.
pub(super) struct Writer {
    /// The last sequence that is in a memtable or a file.
    pub(super) sequence: u64,
    pub(super) timestamps: Timestamps,
    /// The last record failed, yet may be in a log. The next one takes its place.
    pub(super) is_in_doubt: bool,
}

#[derive(Default)]
struct View {
    active: Arc<Memtable>,
    frozen: Option<Frozen>,
    files: Vec<(Arc<SortedFile>, RowRange)>,
    /// The revision and the sequence of the metadata row that `files` come from.
    revision: u64,
    flushed: u64,
}

/// A memtable that takes no more writes, and what its tablet's row says once it is in a file.
#[derive(Clone)]
pub(super) struct Frozen {
    pub(super) memtable: Arc<Memtable>,
    pub(super) sequence: u64,
    pub(super) time: u64,
}

impl Tablet {
    /// A tablet that goes on from `sequence` and `time`. It has no files until they are installed.
    pub(super) fn new(
        extent: Extent,
        stream: u64,
        settings: &TableSettings,
        sequence: u64,
        time: u64,
    ) -> Self {
        let timestamps = Timestamps::after(time, settings.keeps_history());
        Self {
            extent,
            stream,
            policy: Arc::new(settings.policy()),
            writer: AsyncMutex::new(Writer { sequence, timestamps, is_in_doubt: false }),
            view: Mutex::default(),
            is_closed: AtomicBool::new(false),
            flushing: AsyncMutex::new(()),
            is_flush_scheduled: AtomicBool::new(false),
        }
    }

    /// Waits for the turn to write.
    pub(super) async fn writer(&self) -> Result<MutexGuard<'_, Writer>> {
        let writer = self.writer.lock().await;
        self.ensure_open()?;
        Ok(writer)
    }

    pub(super) fn ensure_open(&self) -> Result<()> {
        if self.is_closed.load(Ordering::SeqCst) {
            return Err(error!(NotServing, "it is unloading {}", self.extent));
        }
        Ok(())
    }

    /// Refuses or admits reads and writes, once the write in progress is done.
    pub(super) async fn set_closed(&self, is_closed: bool) {
        let _writer = self.writer.lock().await;
        self.is_closed.store(is_closed, Ordering::SeqCst);
    }

    /// Makes a logged batch visible.
    pub(super) fn apply(&self, writer: &mut Writer, batch: &Batch) {
        self.view.lock().active.insert(batch);
        writer.sequence = batch.last_sequence();
        writer.is_in_doubt = false;
    }

    pub(super) fn memtable_size(&self) -> usize {
        self.view.lock().active.size()
    }

    /// Reads the tablet as it is now.
    pub(super) fn read(&self, query: Query, now: u64) -> Reader {
        let mut snapshot = Snapshot::default();
        let view = self.view.lock();
        snapshot.add_memtable(view.active.clone());
        view.frozen.iter().for_each(|frozen| snapshot.add_memtable(frozen.memtable.clone()));
        view.files.iter().for_each(|(file, rows)| snapshot.add_file(file.clone(), rows.clone()));
        drop(view);
        snapshot.read(query, self.policy.clone(), now)
    }

    /// The sequence that a flush must reach to cover every write so far.
    pub(super) async fn sequence(&self) -> u64 {
        self.writer.lock().await.sequence
    }

    /// The memtable to flush next, unless files hold everything up to `sequence`. That is the one
    /// that a failed flush left, or else the active one, which a new one replaces.
    pub(super) async fn freeze(&self, sequence: u64) -> Option<Frozen> {
        let mut writer = self.writer.lock().await;
        let mut view = self.view.lock();
        if view.flushed >= sequence {
            return None;
        }
        let View { active, frozen, .. } = &mut *view;
        let freeze = || Frozen {
            memtable: std::mem::take(active),
            sequence: writer.sequence,
            time: writer.timestamps.checkpoint(),
        };
        Some(frozen.get_or_insert_with(freeze).clone())
    }

    /// After an unload: leaves nothing for a flush that is still scheduled.
    pub(super) fn abandon_memtables(&self) {
        *self.view.lock() = View { flushed: u64::MAX, revision: u64::MAX, ..View::default() };
    }

    /// Reads from the files that `row` lists, unless a newer row has been installed.
    pub(super) async fn install(&self, fs: &dyn FileSystem, row: &TabletRow) -> Result<()> {
        let open = self.view.lock().files.clone();
        let mut files = Vec::with_capacity(row.files.len());
        for wanted in &row.files {
            let file = match open.iter().find(|(file, _)| file.path() == wanted.path) {
                Some((file, _)) => file.clone(),
                None => Arc::new(SortedFile::open(fs, &wanted.path).await?),
            };
            files.push((file, wanted.rows.clone()));
        }
        let mut view = self.view.lock();
        if row.revision >= view.revision {
            view.frozen.take_if(|frozen| frozen.sequence <= row.sequence);
            (view.files, view.revision, view.flushed) = (files, row.revision, row.sequence);
        }
        Ok(())
    }
}
