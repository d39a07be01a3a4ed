//! The sorted files that the server is reading or writing, which the manager must not collect.
//!
//! A file is in use for as long as something refers to it: a tablet, a scan's view, a compaction, or
//! the task that wrote it and has yet to get it into the metadata.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use minicluster_storage::RowRange;
use minicluster_storage::fs::FileSystem;
use minicluster_storage::internal::{Snapshot, SortedFile, SortedFileWriter};
use parking_lot::Mutex;

use super::Rewrite;
use crate::error::Result;
use crate::node::Node;
use crate::schema::{FileRef, TableId, layout};

pub(crate) struct Files {
    node: Node,
    fs: Arc<dyn FileSystem>,
    open: Mutex<BTreeMap<String, Weak<SortedFile>>>,
    new: Mutex<BTreeMap<String, Weak<()>>>,
}

/// The part of a file that a tablet reads.
#[derive(Clone)]
pub(crate) struct OpenFile {
    pub(crate) reference: FileRef,
    pub(crate) file: Arc<SortedFile>,
}

/// Adds `files`, which are oldest first, so that the newest wins a tie.
pub(crate) fn add_files(snapshot: &mut Snapshot, files: &[OpenFile]) {
    for OpenFile { reference, file } in files.iter().rev() {
        snapshot.add_file(file.clone(), reference.rows.clone());
    }
}

impl Files {
    pub(crate) fn new(node: Node, fs: Arc<dyn FileSystem>) -> Self {
        Self { node, fs, open: Mutex::default(), new: Mutex::default() }
    }

    /// Tablets that share a file also share its index.
    pub(crate) async fn open(&self, reference: &FileRef) -> Result<OpenFile> {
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

    pub(crate) async fn open_all(&self, references: &[FileRef]) -> Result<Vec<OpenFile>> {
        let mut files = Vec::with_capacity(references.len());
        for reference in references {
            files.push(self.open(reference).await?);
        }
        Ok(files)
    }

    /// A path for a new file in the directory of `table`.
    pub(crate) fn pin_new(&self, table: TableId, extension: &str) -> PinnedPath {
        let (path, pin) =
            (layout::table_file(table, &self.node.unique_name(), extension), Arc::new(()));
        self.new.lock().insert(path.clone(), Arc::downgrade(&pin));
        PinnedPath { path, _pin: pin }
    }

    /// Writes what `rewrite` yields to a new file, for as long as `is_wanted` does not object.
    pub(crate) async fn write(
        &self,
        mut rewrite: Rewrite,
        is_wanted: impl Fn() -> Result<()>,
    ) -> Result<NewFile> {
        let PinnedPath { path, _pin: pin } = self.pin_new(rewrite.table, "sst");
        let mut file = None;
        while let Some(entry) = rewrite.next().await? {
            is_wanted()?;
            let file = match &mut file {
                Some(file) => file,
                none => none.insert(SortedFileWriter::create(&*self.fs, &path).await?),
            };
            // Of entries with one key, which imports and iterators can make, the first counts.
            if file.last_key() != Some(entry.key()) {
                file.append(entry).await?;
            }
        }
        let Some(file) = file else { return Ok(NewFile::default()) };
        let file = FileRef { size: file.finish().await?, path, rows: RowRange::all() };
        Ok(NewFile { file: Some(file), _pin: pin })
    }

    pub(crate) fn in_use(&self) -> Vec<String> {
        self.forget_unused();
        self.open.lock().keys().chain(self.new.lock().keys()).cloned().collect()
    }

    pub(crate) fn forget_unused(&self) {
        self.open.lock().retain(|_, file| file.strong_count() > 0);
        self.new.lock().retain(|_, pin| pin.strong_count() > 0);
    }
}

/// A path that is in use until this is dropped.
pub(crate) struct PinnedPath {
    pub(crate) path: String,
    _pin: Arc<()>,
}

/// A finished file, which is in use until this is dropped.
#[derive(Default)]
pub(crate) struct NewFile {
    /// Absent if there was nothing to write.
    pub(crate) file: Option<FileRef>,
    _pin: Arc<()>,
}
