//! Sorting in bounded memory. Records are sorted a run at a time, and each run becomes a file in the cluster's
//! filesystem. The cluster merges them as it imports them.
//!
//! Of records with one key the last in the input wins: within a run by its line, and between runs because an
//! import prefers the later path.

use std::cmp::Reverse;
use std::hash::{BuildHasher, RandomState};

use minicluster::fs::FileSystem;
use minicluster::limits::MAX_IMPORT_FILES;
use minicluster::{Error, ErrorKind, Result, SortedFileWriter};

use super::at_line;
use super::record::Record;

pub(super) struct Runs<'a> {
    fs: &'a dyn FileSystem,
    directory: String,
    /// The files that have been started.
    files: usize,
    run: Vec<Record>,
    size: usize,
    capacity: usize,
}

impl<'a> Runs<'a> {
    /// Holds about `capacity` bytes of records at a time.
    pub(super) fn new(fs: &'a dyn FileSystem, capacity: usize) -> Self {
        let unique = RandomState::new().hash_one(std::process::id());
        let directory = format!("/tmp/import-{unique:016x}");
        Self { fs, directory, files: 0, run: Vec::new(), size: 0, capacity }
    }

    pub(super) async fn add(&mut self, record: Record) -> Result<()> {
        self.size += record.size();
        self.run.push(record);
        if self.size >= self.capacity {
            self.flush().await?;
        }
        Ok(())
    }

    /// Writes the last run, and returns the directory to import.
    pub(super) async fn finish(&mut self) -> Result<&str> {
        self.flush().await?;
        // The gateway deletes the uploads of a connection that breaks. The rest must not pass for the whole.
        if self.fs.list(&self.directory).await?.len() != self.files {
            let cause = "some of its sorted runs have vanished from the cluster; import it again";
            return Err(Error::new(ErrorKind::Storage, cause));
        }
        Ok(&self.directory)
    }

    async fn flush(&mut self) -> Result<()> {
        if self.run.is_empty() {
            return Ok(());
        }
        if self.files == MAX_IMPORT_FILES {
            let cause =
                format!("it takes over {MAX_IMPORT_FILES} runs to sort; raise --sort-memory");
            return Err(Error::new(ErrorKind::TooLarge, cause));
        }
        self.run.sort_unstable_by(|a, b| key(a).cmp(&key(b)).then(b.line.cmp(&a.line)));
        self.run.dedup_by(|a, b| key(a) == key(b));

        let path = self.path(self.files);
        self.files += 1;
        let mut file = SortedFileWriter::create(self.fs, &path).await?;
        for record in self.run.drain(..) {
            let Record { line, row, family, qualifier, visibility, timestamp, value } = record;
            let timestamp = timestamp.unwrap_or_default();
            let put =
                file.put_with_visibility(row, family, qualifier, visibility, timestamp, value);
            put.await.map_err(|error| match error.kind() {
                ErrorKind::InvalidInput | ErrorKind::TooLarge => at_line(line, error),
                _ => error,
            })?;
        }
        self.size = 0;
        file.finish().await
    }

    /// Deletes the files, finished or not.
    pub(super) async fn delete(self) -> Result<()> {
        for number in 0..self.files {
            self.fs.delete(&self.path(number)).await?;
        }
        Ok(())
    }

    fn path(&self, number: usize) -> String {
        format!("{}/{number:05}.sst", self.directory)
    }
}

/// The order of a sorted file.
fn key(record: &Record) -> ([&[u8]; 4], Reverse<Option<u64>>) {
    let Record { row, family, qualifier, visibility, timestamp, .. } = record;
    ([row, family, qualifier, visibility], Reverse(*timestamp))
}
