//! A directory that outlives the process: a filesystem, and small records beside it.

use std::path::Path;

use super::LeaseFileSystem;
use super::claim::Claim;
use super::local::LocalDisk;
use crate::{Error, Result};

/// A named directory, in which whatever has been synced, closed, named or recorded survives the death
/// of the process. Clones share it.
///
/// It is never removed. Others are kept out until the last handle is dropped, or until its filesystem
/// is [destroyed](LeaseFileSystem::destroy).
#[derive(Clone, Debug)]
pub struct Directory(LeaseFileSystem);

impl Directory {
    /// Opens the directory at `path`, or sets one up if `path` is missing or empty.
    ///
    /// Refuses, without changing a byte, one that is open elsewhere
    /// ([`LeaseHeld`](crate::ErrorKind::LeaseHeld)), is in a newer format
    /// ([`Unsupported`](crate::ErrorKind::Unsupported)) or holds something else
    /// ([`InvalidInput`](crate::ErrorKind::InvalidInput)).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let claim = Claim::take(path)?;
        // Absolute, so that the process may change its working directory.
        let disk = std::path::absolute(path).and_then(|path| LocalDisk::open_named(path, claim));
        let disk = disk.map_err(|error| Error::io(&path.to_string_lossy(), error))?;
        let path = disk.directory().to_owned();
        Ok(Self(LeaseFileSystem::new(disk, Some(path))))
    }

    /// Its files. One that was being written when the directory was last closed is still leased.
    pub fn filesystem(&self) -> LeaseFileSystem {
        self.0.clone()
    }

    /// The keys and values of the records in `group`, in order.
    pub fn records(&self, group: &str) -> Result<Vec<(String, Vec<u8>)>> {
        let prefix = record_key(group, "");
        let entries = self.0.with_catalog(|catalog| catalog.scan(&prefix))?.into_iter();
        let name = |key: &[u8]| String::from_utf8_lossy(&key[prefix.len()..]).into_owned();
        Ok(entries.map(|(key, value)| (name(&key), value.to_vec())).collect())
    }

    /// Sets or removes records of `group`, durably, and all or none. All records are held in memory.
    ///
    /// Changes that failed are not seen, unless the directory is reopened before any record or name
    /// changes again.
    pub fn record(&self, group: &str, changes: &[(String, Option<Vec<u8>>)]) -> Result<()> {
        let changes = changes.iter().map(|(key, value)| (record_key(group, key), value.clone()));
        self.0.with_catalog(|catalog| catalog.apply(&changes.collect::<Vec<_>>()))
    }
}

/// The group has its length in front, so that no group's keys start like another's.
fn record_key(group: &str, key: &str) -> Vec<u8> {
    format!("@{}:{group}{key}", group.len()).into_bytes()
}
