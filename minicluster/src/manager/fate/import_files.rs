//! An import's input: checking it, and copying it into the table's directory.
//!
//! Tablets never refer to the user's files. The copy is what the collector may delete, and what no
//! change to the source can reach once it has been checked.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::RowRange;
use minicluster_storage::fs::MAX_PATH_BYTES;
use minicluster_storage::internal::{Entry, Query, Reader, Snapshot, SortedFile, SortedFileWriter};

use crate::error::{Error, Result, error};
use crate::manager::Manager;
use crate::node::Pacer;
use crate::schema::transaction::{Operation, Staged};
use crate::schema::{Cell, Conventions, FileRef, Transaction, layout, limits};

/// The cells of some files, merged, as a table would store them.
struct Input<'a> {
    /// What errors call it.
    name: &'a str,
    reader: Reader,
    /// See [`Manager::import_times`].
    times: BTreeMap<Bytes, u64>,
    conventions: Conventions,
    is_verbatim: bool,
    pacer: Pacer,
    /// The entry to return next, once it is known that no other has its key.
    last: Option<Entry>,
}

impl<'a> Input<'a> {
    /// Of cells with one key and timestamp, that of the last file counts. Of tombstones, the widest does.
    fn new(
        name: &'a str,
        files: &[Arc<SortedFile>],
        txn: &Transaction,
        conventions: Conventions,
    ) -> Self {
        let mut snapshot = Snapshot::default();
        files.iter().rev().for_each(|file| snapshot.add_file(file.clone(), RowRange::all()));
        let reader = snapshot.read(Query::new(RowRange::all()).raw(), Arc::default(), 0);
        let is_verbatim = matches!(txn.operation, Operation::Import { is_verbatim: true, .. });
        Self {
            name,
            reader,
            times: BTreeMap::new(),
            conventions,
            is_verbatim,
            pacer: Pacer::default(),
            last: None,
        }
    }

    async fn next(&mut self) -> Result<Option<Entry>> {
        while let Some(stored) = self.reader.next().await? {
            self.pacer.step().await;
            let named = |error: Error| {
                Error::new(error.kind(), format_args!("{}: {error}", self.name.escape_debug()))
            };
            let entry = self.convert(&stored).map_err(named)?;
            let oldest_hidden = |entry: &Entry| entry.hides().map(|times| *times.start());
            let is_repeat = self.last.as_ref().is_some_and(|last| last.key() == entry.key());
            if is_repeat {
                self.last = self.last.take().into_iter().chain([entry]).min_by_key(oldest_hidden);
            } else if let Some(previous) = self.last.replace(entry) {
                return Ok(Some(previous));
            }
        }
        Ok(self.last.take())
    }

    fn convert(&self, stored: &Entry) -> Result<Entry> {
        if self.is_verbatim && self.times.is_empty() {
            return Ok(stored.clone());
        }
        let mut cell = Cell::stored(stored.lend());
        if !self.is_verbatim {
            if cell.is_delete() {
                return Err(error!(InvalidInput, "holds a delete, and an import takes only cells"));
            }
            cell.validate()?;
            cell.sequence = 0;
        }
        let time = self.times.range::<Bytes, _>(..=&cell.row).next_back().map(|(_, time)| *time);
        let timestamp = self.conventions.flip(time.unwrap_or(cell.timestamp));
        let entry = Cell { timestamp, ..cell }.to_entry();
        match self.last.as_ref().filter(|last| last.key() > entry.key()) {
            Some(last) => {
                let rows = RowRange::new(last.key().row(), Some(entry.key().row()));
                Err(error!(InvalidInput, "is not sorted, at rows {rows}"))
            }
            None => Ok(entry),
        }
    }
}

/// Widens `span` to take in the row of `entry`, which is the last so far.
fn extend(span: &mut RowRange, entry: &Entry) {
    let row = entry.key().row();
    if span.is_empty() {
        *span = RowRange::row(row);
    } else if !span.contains(&row) {
        *span = span.span(&RowRange::row(row));
    }
}

impl Manager {
    /// Fixes which files an import is of, so that one that then goes missing is an error.
    pub(in crate::manager) async fn list_input(&self, directory: &str) -> Result<Vec<Bytes>> {
        limits::check("directory's path", directory.len(), MAX_PATH_BYTES)?;
        let name = directory.escape_debug();
        if !directory.starts_with('/') {
            return Err(error!(InvalidInput, "\"{name}\" is not an absolute path"));
        }
        let (files, limit) = (self.fs.list(directory).await?, limits::MAX_IMPORT_FILES);
        files.iter().try_for_each(|file| layout::ensure_outside(&file.path))?;
        match files.len() {
            0 => Err(error!(InvalidInput, "{name}: there are no files to import")),
            count if count > limit => {
                Err(error!(TooLarge, "{name}: there are {count} files; the limit is {limit}"))
            }
            _ => Ok(files.into_iter().map(|file| file.path.into()).collect()),
        }
    }

    async fn open_input(&self, paths: &Staged) -> Result<Vec<Arc<SortedFile>>> {
        let mut files = Vec::new();
        for path in self.staged_rows(paths).await? {
            files.push(Arc::new(
                SortedFile::open(&*self.fs, &String::from_utf8_lossy(&path)).await?,
            ));
        }
        Ok(files)
    }

    /// Reads each file by itself, so that an error can name it. Notes the rows that they span.
    pub(super) async fn check_files(&self, txn: &mut Transaction, paths: &Staged) -> Result<()> {
        let (conventions, mut spans) = (self.conventions(txn).await?, Vec::new());
        for file in self.open_input(paths).await? {
            let mut input = Input::new(file.path(), std::slice::from_ref(&file), txn, conventions);
            let mut span = RowRange::empty();
            while let Some(entry) = input.next().await? {
                extend(&mut span, &entry);
            }
            spans.extend((!span.is_empty()).then_some(span));
        }
        txn.rows = spans.into_iter().reduce(|a, b| a.span(&b)).unwrap_or_else(RowRange::empty);
        Ok(())
    }

    /// Each run writes a file of a new name. Only the one that gets recorded is ever loaded.
    pub(super) async fn copy_files(&self, txn: &mut Transaction, paths: &Staged) -> Result<()> {
        let conventions = self.conventions(txn).await?;
        let mut input = Input::new("the input", &self.open_input(paths).await?, txn, conventions);
        input.times = self.import_times(txn).await?;
        let path =
            format!("{}{}.sst", layout::imported(txn.table, txn.id), self.node.unique_name());
        let (mut copy, mut span) =
            (SortedFileWriter::create(&*self.fs, &path).await?, RowRange::empty());
        while let Some(entry) = input.next().await? {
            extend(&mut span, &entry);
            copy.append(entry.lend()).await?;
        }
        txn.notes.file = Some(FileRef { size: copy.finish().await?, path, rows: RowRange::all() });
        txn.rows = span;
        Ok(())
    }

    pub(super) async fn delete_copies(&self, txn: &Transaction) -> Result<()> {
        self.delete_unshared(txn.table, &layout::imported(txn.table, txn.id)).await
    }
}
