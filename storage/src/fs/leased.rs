//! The rules of names and leases, over a [`Disk`] that only stores things.
//!
//! One mutex spans each operation, which is what makes the lease check and the append one step.
//! I/O runs inline: no thread is involved, so a paused clock stays deterministic.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;

use super::local::LocalDisk;
use super::memory::MemoryDisk;
use super::{FileReader, FileStatus, FileSystem, FileWriter};
use crate::{Error, ErrorKind, Result};

/// The longest path that a [`LeaseFileSystem`] accepts.
pub const MAX_PATH_BYTES: usize = 4096;

/// Identifies a file for life, across renames. Never reused.
pub(super) type FileId = u64;

/// Stores names, leases and bytes, and checks nothing.
pub(super) trait Disk: Send {
    fn lookup(&self, path: &str) -> io::Result<Option<FileId>>;
    fn list(&self, prefix: &str) -> io::Result<Vec<(String, FileId)>>;
    /// Adds an empty, leased file.
    fn create(&mut self, path: &str) -> io::Result<FileId>;
    fn rename(&mut self, file: FileId, from: &str, to: &str) -> io::Result<()>;
    fn remove(&mut self, file: FileId, path: &str) -> io::Result<()>;

    /// `None` if the file has been removed.
    fn is_leased(&self, file: FileId) -> io::Result<Option<bool>>;
    fn end_lease(&mut self, file: FileId) -> io::Result<()>;

    fn size(&mut self, file: FileId) -> io::Result<u64>;
    fn append(&mut self, file: FileId, bytes: &[u8]) -> io::Result<()>;
    fn read(&mut self, file: FileId, offset: u64, len: usize) -> io::Result<Bytes>;
}

/// A [`FileSystem`] with HDFS's leases, in memory or in a temporary directory. Clones share it.
///
/// Neither kind outlives the process, so `sync` checks the lease and does not wait for a device.
#[derive(Clone)]
pub struct LeaseFileSystem {
    disk: Arc<Mutex<Option<Box<dyn Disk>>>>,
    directory: Option<Arc<PathBuf>>,
}

impl LeaseFileSystem {
    /// An empty filesystem in memory.
    pub fn memory() -> Self {
        Self::new(MemoryDisk::default(), None)
    }

    /// An empty filesystem in a new directory under the system's temporary one: bytes in real
    /// files, names and leases in sled. The directory goes with the last handle.
    pub fn temporary() -> Result<Self> {
        Self::temporary_in(std::env::temp_dir())
    }

    /// Like [`temporary`](Self::temporary), under `parent`, which must exist and is never removed.
    pub fn temporary_in(parent: impl AsRef<Path>) -> Result<Self> {
        let parent = parent.as_ref();
        let disk = LocalDisk::create_in(parent)
            .map_err(|error| Error::new(ErrorKind::Io, &parent.to_string_lossy(), error))?;
        let directory = disk.directory().to_owned();
        Ok(Self::new(disk, Some(directory)))
    }

    fn new(disk: impl Disk + 'static, directory: Option<PathBuf>) -> Self {
        Self {
            disk: Arc::new(Mutex::new(Some(Box::new(disk)))),
            directory: directory.map(Arc::new),
        }
    }

    /// The directory that holds the files, unless they are in memory.
    pub fn directory(&self) -> Option<&Path> {
        self.directory.as_deref().map(PathBuf::as_path)
    }

    /// Discards every file and the directory now, whatever handles remain. Those then fail.
    pub fn destroy(&self) {
        self.disk.lock().take();
    }

    /// Runs one operation on the file at `path`, and names that file in its errors.
    fn with<T>(&self, path: &str, f: impl FnOnce(&mut dyn Disk) -> Result<T, Fault>) -> Result<T> {
        let result = match self.disk.lock().as_deref_mut() {
            Some(disk) => f(disk),
            None => Err(Fault::Destroyed),
        };
        result.map_err(|fault| {
            let (kind, cause) = match fault {
                Fault::NotFound => (ErrorKind::NotFound, "no such file".into()),
                Fault::Exists => (ErrorKind::AlreadyExists, "the file exists".into()),
                Fault::LeaseLost => (ErrorKind::LeaseLost, "the lease was recovered".into()),
                Fault::Destroyed => (ErrorKind::Io, "the filesystem was destroyed".into()),
                Fault::Io(error) => (ErrorKind::Io, error.to_string()),
            };
            Error::new(kind, path, cause)
        })
    }

    fn handle(&self, file: FileId, path: &str, size: u64) -> Box<Handle> {
        Box::new(Handle { fs: self.clone(), file, path: path.to_owned(), size })
    }
}

impl fmt::Debug for LeaseFileSystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LeaseFileSystem").field("directory", &self.directory).finish()
    }
}

enum Fault {
    NotFound,
    Exists,
    LeaseLost,
    Destroyed,
    Io(io::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

fn validate(path: &str) -> Result<()> {
    let is_name = |name: &str| !matches!(name, "" | "." | "..");
    let flaw = if path.len() > MAX_PATH_BYTES {
        format!("the path is longer than {MAX_PATH_BYTES} bytes")
    } else if !path.strip_prefix('/').is_some_and(|names| names.split('/').all(is_name)) {
        "a path starts with '/', and has no empty, '.' or '..' names".into()
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::InvalidInput, path, flaw))
}

#[async_trait]
impl FileSystem for LeaseFileSystem {
    async fn create(&self, path: &str) -> Result<Box<dyn FileWriter>> {
        validate(path)?;
        let file = self.with(path, |disk| match disk.lookup(path)? {
            Some(_) => Err(Fault::Exists),
            None => Ok(disk.create(path)?),
        })?;
        Ok(self.handle(file, path, 0))
    }

    async fn open(&self, path: &str) -> Result<Box<dyn FileReader>> {
        let (file, size) = self.with(path, |disk| {
            let file = disk.lookup(path)?.ok_or(Fault::NotFound)?;
            Ok((file, disk.size(file)?))
        })?;
        Ok(self.handle(file, path, size))
    }

    async fn rename(&self, from: &str, to: &str) -> Result<()> {
        validate(to)?;
        let renamed = self.with(from, |disk| {
            let file = disk.lookup(from)?.ok_or(Fault::NotFound)?;
            let is_free = disk.lookup(to)?.is_none();
            Ok(is_free.then(|| disk.rename(file, from, to)).transpose()?)
        })?;
        renamed.ok_or_else(|| Error::new(ErrorKind::AlreadyExists, to, "the file exists"))
    }

    async fn delete(&self, path: &str) -> Result<bool> {
        self.with(path, |disk| {
            Ok(disk.lookup(path)?.map(|file| disk.remove(file, path)).transpose()?.is_some())
        })
    }

    async fn list(&self, directory: &str) -> Result<Vec<FileStatus>> {
        let prefix = format!("{}/", directory.trim_end_matches('/'));
        self.with(directory, |disk| {
            let files = disk.list(&prefix)?.into_iter();
            files
                .map(|(path, file)| {
                    Ok(FileStatus::new(path, disk.size(file)?, disk.is_leased(file)? == Some(true)))
                })
                .collect()
        })
    }

    async fn recover_lease(&self, path: &str) -> Result<bool> {
        self.with(path, |disk| {
            let file = disk.lookup(path)?.ok_or(Fault::NotFound)?;
            disk.end_lease(file)?;
            Ok(true)
        })
    }
}

/// An open file: the writer if it came from `create`, a reader if from `open`.
#[derive(Debug)]
struct Handle {
    fs: LeaseFileSystem,
    file: FileId,
    path: String,
    size: u64,
}

impl Handle {
    fn with_lease(&self, f: impl FnOnce(&mut dyn Disk) -> io::Result<()>) -> Result<()> {
        self.fs.with(&self.path, |disk| match disk.is_leased(self.file)? {
            Some(true) => Ok(f(disk)?),
            Some(false) => Err(Fault::LeaseLost),
            None => Err(Fault::NotFound),
        })
    }
}

#[async_trait]
impl FileWriter for Handle {
    async fn append(&mut self, bytes: Bytes) -> Result<()> {
        self.with_lease(|disk| disk.append(self.file, &bytes))
    }

    async fn sync(&mut self) -> Result<()> {
        self.with_lease(|_| Ok(()))
    }

    async fn close(self: Box<Self>) -> Result<()> {
        self.with_lease(|disk| disk.end_lease(self.file))
    }
}

#[async_trait]
impl FileReader for Handle {
    fn size(&self) -> u64 {
        self.size
    }

    async fn read_at(&self, offset: u64, len: usize) -> Result<Bytes> {
        self.fs.with(&self.path, |disk| {
            disk.is_leased(self.file)?.ok_or(Fault::NotFound)?;
            // Files only grow, so the size is looked up only for a read past the known end.
            let is_known = offset.saturating_add(len as u64) <= self.size;
            let size = if is_known { self.size } else { disk.size(self.file)? };
            match size.saturating_sub(offset).min(len as u64) {
                0 => Ok(Bytes::new()),
                len => Ok(disk.read(self.file, offset, len as usize)?),
            }
        })
    }
}
