//! A directory that outlives the process: a filesystem, and small records beside it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::LeaseFileSystem;
use super::claim::{self, Claim};
use super::local::LocalDisk;
use crate::{Error, ErrorKind, Result};

/// A named directory, in which whatever has been synced, closed, named or recorded survives the death
/// of the process. Clones share it.
///
/// It is never removed. Others are kept out until the last handle is dropped, or until its filesystem
/// is [destroyed](LeaseFileSystem::destroy).
#[derive(Clone, Debug)]
pub struct Directory {
    fs: LeaseFileSystem,
    path: PathBuf,
    /// The real files that had lost their names when it was opened.
    orphans: Vec<PathBuf>,
}

impl Directory {
    /// Opens the directory at `path`, or sets one up if `path` is missing or empty.
    ///
    /// Refuses, without changing a byte, one that is open elsewhere
    /// ([`LeaseHeld`](crate::ErrorKind::LeaseHeld)), is in a newer format
    /// ([`Unsupported`](crate::ErrorKind::Unsupported)) or holds something else
    /// ([`InvalidInput`](crate::ErrorKind::InvalidInput)).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_untouched(path.as_ref())?.tidy()
    }

    /// Like [`open`](Self::open), and changes nothing in a directory that has been used, so that the caller
    /// can still refuse it. Call [`tidy`](Self::tidy) before writing.
    pub fn open_untouched(path: &Path) -> Result<Self> {
        let claim = Claim::take(path)?;
        // Absolute, so that the process may change its working directory.
        let disk = std::path::absolute(path).and_then(|path| LocalDisk::open_named(path, claim));
        let (disk, orphans) = disk.map_err(|error| Error::io(&path.to_string_lossy(), error))?;
        let path = disk.directory().to_owned();
        Ok(Self { fs: LeaseFileSystem::new(disk, Some(path.clone())), path, orphans })
    }

    /// Marks it as being in this release's format, and removes what a crash has left behind.
    pub fn tidy(mut self) -> Result<Self> {
        claim::upgrade(&self.path).map_err(|error| self.failure(error))?;
        let removed = std::mem::take(&mut self.orphans).iter().try_for_each(fs::remove_file);
        removed.map_err(|error| self.failure(error)).map(|()| self)
    }

    /// Fails unless there is room for new files of these sizes.
    pub fn check_room(&self, sizes: &[u64]) -> Result<()> {
        let free = fs2::available_space(&self.path).map_err(|error| self.failure(error))?;
        let needed: u64 = sizes.iter().sum();
        if free < needed {
            let cause = format!(
                "the disk is full: a start needs about {needed} bytes, and {free} are free"
            );
            return Err(Error::new(ErrorKind::Full, &self.path.to_string_lossy(), cause));
        }
        // A process can also have a limit on the size of each file.
        let largest = sizes.iter().copied().max().unwrap_or(0);
        let probe = tempfile::tempfile_in(&self.path).and_then(|file| file.set_len(largest));
        probe.map_err(|error| self.failure(error))
    }

    fn failure(&self, error: io::Error) -> Error {
        Error::io(&self.path.to_string_lossy(), error)
    }

    /// Its files. One that was being written when the directory was last closed is still leased.
    pub fn filesystem(&self) -> LeaseFileSystem {
        self.fs.clone()
    }

    /// The keys and values of the records in `group`, in order.
    pub fn records(&self, group: &str) -> Result<Vec<(String, Vec<u8>)>> {
        let prefix = record_key(group, "");
        let record = |(key, value): (&[u8], &[u8])| {
            (String::from_utf8_lossy(&key[prefix.len()..]).into_owned(), value.to_vec())
        };
        self.fs.with_catalog(|catalog| Ok(catalog.scan(&prefix).map(record).collect()))
    }

    /// Sets or removes records of `group`, durably, and all or none. All records are held in memory.
    ///
    /// Changes that failed are not seen, unless the directory is reopened before any record or name
    /// changes again.
    pub fn record(&self, group: &str, changes: &[(String, Option<Vec<u8>>)]) -> Result<()> {
        let changes = changes.iter().map(|(key, value)| (record_key(group, key), value.clone()));
        self.fs.with_catalog(|catalog| catalog.apply(changes.collect::<Vec<_>>()))
    }
}

/// The group has its length in front, so that no group's keys start like another's.
fn record_key(group: &str, key: &str) -> Vec<u8> {
    format!("@{}:{group}{key}", group.len()).into_bytes()
}
