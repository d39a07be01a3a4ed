//! A temporary directory that goes with its owner, even one that is killed.
//!
//! The owner holds a lock on a file in the directory, which the system releases when the process ends.
//! Whoever makes the next directory removes those whose lock is free. The file gets its name only once it is
//! locked, so a directory that is being made is never taken for abandoned.

use std::fs::{self, DirEntry, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::TempDir;

const PREFIX: &str = "minicluster-";
/// It holds the name of its directory, so that a copy which somebody has kept is left alone.
const LOCK_FILE: &str = "owner.lock";

pub(super) struct Temporary {
    directory: TempDir,
    /// After the directory, which is removed first.
    _lock: File,
}

impl Temporary {
    pub(super) fn create_in(parent: &Path) -> io::Result<Self> {
        // Another user's directories cannot be removed, and nor need `parent` be readable.
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            _ = remove_if_abandoned(&entry);
        }
        let directory = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        let (path, draft) = (directory.path(), directory.path().join("owner.new"));
        let mut lock = File::create(&draft)?;
        fs2::FileExt::try_lock_exclusive(&lock)?;
        lock.write_all(path.file_name().unwrap_or_default().as_encoded_bytes())?;
        fs::rename(draft, path.join(LOCK_FILE))?;
        Ok(Self { directory, _lock: lock })
    }

    pub(super) fn path(&self) -> &Path {
        self.directory.path()
    }
}

fn remove_if_abandoned(entry: &DirEntry) -> io::Result<()> {
    let name = entry.file_name();
    let name = name.as_encoded_bytes();
    if !name.starts_with(PREFIX.as_bytes()) || !entry.file_type()?.is_dir() {
        return Ok(());
    }
    let path = entry.path().join(LOCK_FILE);
    let found = fs::symlink_metadata(&path)?;
    if !found.is_file() || found.len() != name.len() as u64 || fs::read(&path)? != name {
        return Ok(());
    }
    let lock = File::open(path)?;
    fs2::FileExt::try_lock_exclusive(&lock)?;
    fs::remove_dir_all(entry.path())
}
