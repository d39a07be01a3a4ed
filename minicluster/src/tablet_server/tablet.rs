//! A hosted tablet: its memtables and files, and the order of its writes.
//!
//! A write is in a memtable or in a file, never in both or neither: the step that shows a flush's
//! file to readers also takes that flush's memtable away. That holds whoever takes the step, the flush
//! itself or a refresh that has overtaken it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use minicluster_storage::internal::log::Record;
use minicluster_storage::internal::{Memtable, Snapshot};
use parking_lot::Mutex;
use tokio::sync::{Mutex as AsyncMutex, MutexGuard};

use super::group::Group;
use super::read_point::ReadPoints;
use super::timestamps::Timestamps;
use crate::error::{Result, error};
use crate::node::Watched;
use crate::reading::{Files, OpenFile, Rules, View, add_files};
use crate::schema::{Extent, TableSettings, TabletRow};

pub(super) struct Tablet {
    pub(super) extent: Extent,
    pub(super) epoch: u64,
    pub(super) generation: u32,
    /// See [`TabletRow::merged`].
    pub(super) merged: u32,
    /// Tells the records of this load of the tablet from all others in the server's logs.
    pub(super) stream: u64,
    writer: AsyncMutex<Writer>,
    /// Changed only under the write lock.
    pub(super) timestamps: Mutex<Timestamps>,
    contents: Watched<Contents>,
    /// The records with nonces that are in the active memtable.
    nonces: Mutex<Vec<Record>>,
    /// The last sequence that readers see.
    visible_sequence: AtomicU64,
    pub(super) read_points: ReadPoints,
    access: Mutex<Access>,
    /// Held for the whole of a flush.
    pub(super) flushing: AsyncMutex<()>,
    /// Held for the whole of a compaction. Has the tokens of the last few that were asked for.
    pub(super) compacting: AsyncMutex<Vec<(u64, Result<()>)>>,
    pub(super) is_flush_scheduled: AtomicBool,
    pub(super) is_compaction_scheduled: AtomicBool,
    pub(super) is_split_scheduled: AtomicBool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Open,
    ReadOnly,
    Closed,
}

/// The tablet's write lock. It is held while a write is decided, and from before a [`Group`] is logged until that
/// is in the memtable.
pub(super) type WriteGuard<'a> = MutexGuard<'a, Writer>;

pub(super) struct Writer {
    /// The last sequence that is in a memtable or a file.
    pub(super) sequence: u64,
    /// If records have failed that may yet be in a log, the last sequence that they use. The next record takes
    /// their place.
    pub(super) doubt: Option<u64>,
    pub(super) group: Group,
}

#[derive(Default)]
struct Contents {
    active: Arc<Memtable>,
    frozen: Option<Frozen>,
    files: Vec<OpenFile>,
    /// The revision, sequence and time of the metadata row that `files` come from.
    revision: u64,
    flushed: u64,
    time: u64,
    rules: Arc<Rules>,
}

/// A memtable that takes no more writes, and what its tablet's row says once it is in a file.
#[derive(Clone)]
pub(super) struct Frozen {
    pub(super) memtable: Arc<Memtable>,
    pub(super) nonces: Arc<[Record]>,
    pub(super) sequence: u64,
    pub(super) time: u64,
}

impl Tablet {
    /// A tablet that goes on from `row`. It has no files until they are installed.
    pub(super) fn new(row: &TabletRow, stream: u64, settings: &TableSettings) -> Self {
        let timestamps = Timestamps::after(row.time, settings.keeps_history());
        let contents = Watched::<Contents>::default();
        contents.update(|contents| contents.rules = Rules::new(settings.clone()));
        Self {
            extent: row.extent.clone(),
            epoch: row.epoch,
            generation: row.generation,
            merged: row.merged,
            stream,
            writer: Writer { sequence: row.sequence, doubt: None, group: Group::default() }.into(),
            timestamps: timestamps.into(),
            contents,
            nonces: Mutex::default(),
            visible_sequence: row.sequence.into(),
            read_points: ReadPoints::default(),
            access: Mutex::new(Access::Open),
            flushing: AsyncMutex::new(()),
            compacting: AsyncMutex::default(),
            is_flush_scheduled: AtomicBool::new(false),
            is_compaction_scheduled: AtomicBool::new(false),
            is_split_scheduled: AtomicBool::new(false),
        }
    }

    pub(super) async fn lock_writes(&self) -> Result<WriteGuard<'_>> {
        let writer = self.lock_for_commit().await;
        self.ensure_open()?;
        Ok(writer)
    }

    /// Takes the write lock even if the tablet takes no more writes, since its group then has to be refused.
    pub(super) async fn lock_for_commit(&self) -> WriteGuard<'_> {
        self.writer.lock().await
    }

    pub(super) fn ensure_open(&self) -> Result<()> {
        match *self.access.lock() {
            Access::Open => Ok(()),
            Access::ReadOnly => Err(error!(NotServing, "it has given {} up", self.extent)),
            Access::Closed => Err(error!(NotServing, "it is unloading {}", self.extent)),
        }
    }

    pub(super) fn ensure_readable(&self) -> Result<()> {
        let is_read_only = *self.access.lock() == Access::ReadOnly;
        if is_read_only { Ok(()) } else { self.ensure_open() }
    }

    /// Takes effect once the commit in progress is done. Writes that are only staged will be refused.
    pub(super) async fn set_access(&self, access: Access) {
        let _writer = self.writer.lock().await;
        *self.access.lock() = access;
    }

    pub(super) fn is_busy(&self) -> bool {
        let chores =
            [&self.is_flush_scheduled, &self.is_compaction_scheduled, &self.is_split_scheduled];
        chores.iter().any(|is_scheduled| is_scheduled.load(Ordering::SeqCst))
    }

    pub(super) fn configure(&self, _: &WriteGuard<'_>, settings: &TableSettings) {
        let mut timestamps = self.timestamps.lock();
        *timestamps = Timestamps::after(timestamps.greatest(), settings.keeps_history());
        drop(timestamps);
        self.contents.update(|contents| contents.rules = Rules::new(settings.clone()));
    }

    pub(super) fn rules(&self) -> Arc<Rules> {
        self.contents.read(|contents| contents.rules.clone())
    }

    /// The least timestamp for a write: one that readers' files may hold would not replace it.
    pub(super) fn earliest_timestamp(&self) -> u64 {
        self.contents.read(|contents| contents.time.saturating_add(1))
    }

    /// Makes a logged record visible, and returns how much memory that takes.
    pub(super) fn apply(&self, writer: &mut Writer, record: &Record) -> usize {
        writer.sequence = record.batch.last_sequence();
        self.visible_sequence.store(writer.sequence, Ordering::SeqCst);
        self.nonces.lock().extend(record.nonce.map(|_| record.clone()));
        self.contents.read(|contents| contents.active.insert(&record.batch))
    }

    pub(super) fn visible_sequence(&self) -> u64 {
        self.visible_sequence.load(Ordering::SeqCst)
    }

    pub(super) fn memtable_size(&self) -> usize {
        self.contents.read(|contents| contents.active.size())
    }

    /// With the memtable that is being flushed.
    pub(super) fn unflushed_size(&self) -> usize {
        self.contents.read(|Contents { active, frozen, .. }| {
            active.size() + frozen.as_ref().map_or(0, |frozen| frozen.memtable.size())
        })
    }

    /// Waits until the memtable that takes writes is smaller than `limit`.
    pub(super) async fn room(&self, limit: usize) {
        self.contents.wait_for(|contents| (contents.active.size() < limit).then_some(())).await;
    }

    /// The tablet as it is now.
    pub(super) fn view(&self) -> View {
        self.contents.read(|Contents { active, frozen, files, rules, .. }| {
            let mut snapshot = Snapshot::default();
            snapshot.add_memtable(active.clone());
            frozen.iter().for_each(|frozen| snapshot.add_memtable(frozen.memtable.clone()));
            add_files(&mut snapshot, files);
            View { extent: self.extent.clone(), snapshot, rules: rules.clone() }
        })
    }

    /// A view of only some of the tablet's data, to rewrite it.
    pub(super) fn view_of(&self, fill: impl FnOnce(&mut Snapshot)) -> View {
        let mut snapshot = Snapshot::default();
        fill(&mut snapshot);
        View { extent: self.extent.clone(), snapshot, rules: self.rules() }
    }

    /// The last sequence that is in its files.
    pub(super) fn flushed_sequence(&self) -> u64 {
        self.contents.read(|contents| contents.flushed)
    }

    /// Oldest first.
    pub(super) fn files(&self) -> Vec<OpenFile> {
        self.contents.read(|contents| contents.files.clone())
    }

    /// The file counter of the newest row that readers see.
    pub(super) fn revision(&self) -> u64 {
        self.contents.read(|contents| contents.revision)
    }

    /// The sequence that a flush must reach to cover every write so far.
    pub(super) async fn sequence(&self) -> u64 {
        self.writer.lock().await.sequence
    }

    /// The memtable to flush next, unless files hold everything up to `sequence`. That is the one
    /// that a failed flush left, or else the active one, which a new one replaces.
    pub(super) async fn freeze(&self, sequence: u64) -> Option<Frozen> {
        let writer = self.writer.lock().await;
        self.contents.update(|Contents { active, frozen, flushed, .. }| {
            let freeze = || Frozen {
                memtable: std::mem::take(active),
                nonces: std::mem::take(&mut *self.nonces.lock()).into(),
                sequence: writer.sequence,
                time: self.timestamps.lock().checkpoint(),
            };
            (*flushed < sequence).then(|| frozen.get_or_insert_with(freeze).clone())
        })
    }

    /// After an unload: leaves nothing for a flush or a compaction that is still scheduled.
    pub(super) fn abandon(&self) {
        let empty = Contents { flushed: u64::MAX, revision: u64::MAX, ..Contents::default() };
        self.contents.update(|contents| *contents = empty);
    }

    /// Reads from the files that `row` lists, unless a newer row has been installed.
    pub(super) async fn install(&self, pool: &Files, row: &TabletRow) -> Result<()> {
        let files = match pool.open_all(&row.files).await {
            Ok(files) => files,
            // A newer row may have replaced a file, which was then collected.
            Err(_) if self.revision() > row.revision => return Ok(()),
            Err(error) => return Err(error),
        };
        self.contents.update(|contents| {
            if row.revision >= contents.revision {
                contents.frozen.take_if(|frozen| frozen.sequence <= row.sequence);
                contents.files = files;
                (contents.revision, contents.flushed, contents.time) =
                    (row.revision, row.sequence, row.time);
            }
        });
        Ok(())
    }
}
