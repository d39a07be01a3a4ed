//! The sorted files that the server is reading or writing, which the manager must not collect.
//!
//! A file is in use for as long as something refers to it: a tablet, a scan's view, a compaction, or
//! the task that wrote it and has yet to get it into the metadata.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use minicluster_storage::fs::FileSystem;
use minicluster_storage::{Entry, Memtable, RowRange, Snapshot, SortedFile, SortedFileWriter};
use parking_lot::Mutex;

use crate::Result;
use crate::node::{Node, Pacer};
use crate::schema::{FileRef, TableId, layout};

pub(super) struct Files {
    node: Node,
    fs: Arc<dyn FileSystem>,
    open: Mutex<BTreeMap<String, Weak<SortedFile>>>,
    new: Mutex<BTreeMap<String, Weak<()>>>,
}

/// The part of a file that a tablet reads.
#[derive(Clone)]
pub(super) struct OpenFile {
    pub(super) reference: FileRef,
    pub(super) file: Arc<SortedFile>,
}

/// Adds `files`, which are oldest first, so that the newest wins a tie.
pub(super) fn add_to(snapshot: &mut Snapshot, files: &[OpenFile]) {
    for OpenFile { reference, file } in files.iter().rev() {
        snapshot.add_file(file.clone(), reference.rows.clone());
    }
}

impl Files {
    pub(super) fn new(node: Node, fs: Arc<dyn FileSystem>) -> Self {
        Self { node, fs, open: Mutex::default(), new: Mutex::default() }
    }

    /// Tablets that share a file also share its index.
    pub(super) async fn open(&self, reference: &FileRef) -> Result<OpenFile> {
        let shared = || self.open.lock().get(&reference.path).and_then(Weak::upgrade);
        let file = match shared() {
            Some(file) => file,
            None => {
                let opened = SortedFile::open(&*self.fs, &reference.path).await?;
                shared().unwrap_or_else(|| Arc::new(opened))
            }
        };
        self.open.lock().insert(reference.path.clone(), Arc::downgrade(&file));
        Ok(OpenFile { reference: reference.clone(), file })
    }

    pub(super) fn create(&self, table: TableId) -> Draft<'_> {
        let (path, pin) = (layout::sorted_file(table, &self.node.unique_name()), Arc::new(()));
        self.new.lock().insert(path.clone(), Arc::downgrade(&pin));
        Draft { fs: &*self.fs, path, pin, writer: None, pacer: Pacer::default() }
    }

    pub(super) async fn write(&self, table: TableId, memtable: &Arc<Memtable>) -> Result<NewFile> {
        let mut draft = self.create(table);
        for entry in memtable.entries() {
            draft.append(&entry).await?;
        }
        draft.finish().await
    }

    pub(super) fn in_use(&self) -> Vec<String> {
        self.forget_unused();
        self.open.lock().keys().chain(self.new.lock().keys()).cloned().collect()
    }

    pub(super) fn forget_unused(&self) {
        self.open.lock().retain(|_, file| file.strong_count() > 0);
        self.new.lock().retain(|_, pin| pin.strong_count() > 0);
    }
}

/// A file in the making. It is created with its first entry.
pub(super) struct Draft<'a> {
    fs: &'a dyn FileSystem,
    path: String,
    pin: Arc<()>,
    writer: Option<SortedFileWriter>,
    pacer: Pacer,
}

impl Draft<'_> {
    /// Of entries with one key, which only imports can make, the first is kept.
    pub(super) async fn append(&mut self, entry: &Entry) -> Result<()> {
        self.pacer.step().await;
        let writer = match &mut self.writer {
            Some(writer) => writer,
            none => none.insert(SortedFileWriter::create(self.fs, &self.path).await?),
        };
        if writer.last_key() != Some(entry.key()) {
            writer.append(entry).await?;
        }
        Ok(())
    }

    pub(super) async fn finish(self) -> Result<NewFile> {
        let Some(writer) = self.writer else { return Ok(NewFile::default()) };
        let file = FileRef { size: writer.finish().await?, path: self.path, rows: RowRange::all() };
        Ok(NewFile { file: Some(file), _pin: self.pin })
    }
}

/// A finished file, which is in use until this is dropped.
#[derive(Default)]
pub(super) struct NewFile {
    /// Absent if there was nothing to write.
    pub(super) file: Option<FileRef>,
    _pin: Arc<()>,
}
