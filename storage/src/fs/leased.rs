//! The rules of names and leases, over a [`Disk`] that only stores things.
//!
//! One mutex spans each operation, which is what makes the lease check and the append one step.
//! Only the wait for a device is outside it, so that one log's sync holds up no other file.
//! All other I/O runs inline, and on a current-thread runtime so does that wait: no thread is involved, so
//! a paused clock stays deterministic.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;
use tokio::runtime::{self, RuntimeFlavor};

use super::catalog::Catalog;
use super::leases::LeaseTable;
use super::local::LocalDisk;
use super::memory::MemoryDisk;
use super::{FileReader, FileStatus, FileSystem, FileWriter, Leases, PowerLoss, unsupported};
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

    /// Whether the file is neither closed nor recovered. `None` if it has been removed.
    fn is_leased(&self, file: FileId) -> io::Result<Option<bool>>;
    fn end_lease(&mut self, file: FileId) -> io::Result<()>;

    fn size(&mut self, file: FileId) -> io::Result<u64>;
    fn append(&mut self, file: FileId, bytes: &[u8]) -> io::Result<()>;
    fn truncate(&mut self, file: FileId, size: u64) -> io::Result<()>;
    /// Reads fewer bytes where the file ends.
    fn read(&mut self, file: FileId, offset: u64, len: usize) -> io::Result<Bytes>;

    /// The real file to sync, if the disk outlives the process.
    fn device(&mut self, _: FileId) -> io::Result<Option<Arc<File>>> {
        Ok(None)
    }

    fn catalog(&mut self) -> Option<&mut Catalog> {
        None
    }
}

struct Volume {
    disk: Box<dyn Disk>,
    leases: LeaseTable,
    /// How many of the last bytes of a file that is being written are not synced.
    unsynced: BTreeMap<FileId, u64>,
}

impl Volume {
    fn find(&self, path: &str) -> Result<FileId, Fault> {
        self.disk.lookup(path)?.ok_or(Fault::NotFound)
    }

    fn is_open(&self, file: FileId) -> Result<bool, Fault> {
        self.disk.is_leased(file)?.ok_or(Fault::NotFound)
    }

    fn make_final(&mut self, file: FileId) -> io::Result<()> {
        self.unsynced.remove(&file);
        self.disk.end_lease(file)
    }
}

/// A [`FileSystem`] with [`Leases`] of any kind, in memory, in a temporary directory or in a
/// cluster's named one. Clones share it.
///
/// Only in a named directory does `sync` wait for the device. Everywhere it checks the lease, and notes
/// what a [loss of power](FileSystem::lose_unsynced) would spare.
#[derive(Clone)]
pub struct LeaseFileSystem {
    volume: Arc<Mutex<Option<Volume>>>,
    directory: Option<Arc<PathBuf>>,
}

impl LeaseFileSystem {
    /// An empty filesystem in memory.
    pub fn memory() -> Self {
        Self::new(MemoryDisk::default(), None)
    }

    /// An empty filesystem in a new directory under the system's temporary one: bytes in real
    /// files, names and leases in memory. The directory goes with the last handle.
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

    pub(super) fn new(disk: impl Disk + 'static, directory: Option<PathBuf>) -> Self {
        let volume = Volume {
            disk: Box::new(disk),
            leases: LeaseTable::default(),
            unsynced: BTreeMap::new(),
        };
        Self { volume: Arc::new(Mutex::new(Some(volume))), directory: directory.map(Arc::new) }
    }

    /// Has the filesystem keep writers out in this way, and not as HDFS does.
    pub fn with_leases(self, leases: Leases) -> Self {
        self.volume.lock().iter_mut().for_each(|volume| volume.leases.kind = leases);
        self
    }

    /// Has the recovery of a lease take this many calls, and not one. The writer can append until the last.
    pub fn with_lease_recovery_polls(self, polls: u32) -> Self {
        self.volume
            .lock()
            .iter_mut()
            .for_each(|volume| volume.leases.slow_polls = polls.saturating_sub(1));
        self
    }

    /// The directory that holds the files, unless they are in memory.
    pub fn directory(&self) -> Option<&Path> {
        self.directory.as_deref().map(PathBuf::as_path)
    }

    /// Discards every file and the directory now, whatever handles remain. Those then fail.
    ///
    /// A named directory is only closed: it keeps its files, and can be opened again at once.
    pub fn destroy(&self) {
        self.volume.lock().take();
    }

    /// Runs one operation on the file at `path`, and names that file in its errors.
    fn with<T>(&self, path: &str, f: impl FnOnce(&mut Volume) -> Result<T, Fault>) -> Result<T> {
        let result = match self.volume.lock().as_mut() {
            Some(volume) => f(volume),
            None => Err(Fault::Destroyed),
        };
        result.map_err(|fault| {
            let (kind, cause) = match fault {
                Fault::NotFound => (ErrorKind::NotFound, "no such file"),
                Fault::Exists => (ErrorKind::AlreadyExists, "the file exists"),
                Fault::LeaseLost => (ErrorKind::LeaseLost, "the lease was recovered"),
                Fault::LeaseHeld => (ErrorKind::LeaseHeld, "another holds a lease on it"),
                Fault::Destroyed => (ErrorKind::Io, "the filesystem was destroyed"),
                Fault::Io(error) => return Error::io(path, error),
            };
            Error::new(kind, path, cause)
        })
    }

    pub(super) fn with_catalog<T>(
        &self,
        f: impl FnOnce(&mut Catalog) -> io::Result<T>,
    ) -> Result<T> {
        let name = self.directory().map(Path::to_string_lossy).unwrap_or_default();
        self.with(&name, |volume| Ok(f(volume.disk.catalog().ok_or(Fault::NotFound)?)?))
    }

    fn require(&self, leases: Leases, path: &str, what: &str) -> Result<()> {
        let is_so = self.with(path, |volume| Ok(volume.leases.kind == leases))?;
        is_so.then_some(()).ok_or_else(|| unsupported(path, what))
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

pub(super) enum Fault {
    NotFound,
    Exists,
    LeaseLost,
    LeaseHeld,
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
        let file = self.with(path, |Volume { disk, .. }| match disk.lookup(path)? {
            Some(_) => Err(Fault::Exists),
            None => Ok(disk.create(path)?),
        })?;
        Ok(self.handle(file, path, 0))
    }

    async fn open(&self, path: &str) -> Result<Box<dyn FileReader>> {
        let (file, size) = self.with(path, |volume| {
            let file = volume.find(path)?;
            Ok((file, volume.disk.size(file)?))
        })?;
        Ok(self.handle(file, path, size))
    }

    async fn rename(&self, from: &str, to: &str) -> Result<()> {
        validate(to)?;
        let renamed = self.with(from, |volume| {
            let (file, is_free) = (volume.find(from)?, volume.disk.lookup(to)?.is_none());
            Ok(is_free.then(|| volume.disk.rename(file, from, to)).transpose()?)
        })?;
        renamed.ok_or_else(|| Error::new(ErrorKind::AlreadyExists, to, "the file exists"))
    }

    async fn delete(&self, path: &str) -> Result<bool> {
        self.with(path, |Volume { disk, leases, unsynced }| {
            let Some(file) = disk.lookup(path)? else { return Ok(false) };
            leases.forget(file);
            unsynced.remove(&file);
            Ok(disk.remove(file, path).map(|()| true)?)
        })
    }

    async fn list(&self, directory: &str) -> Result<Vec<FileStatus>> {
        let prefix = format!("{}/", directory.trim_end_matches('/'));
        self.with(directory, |volume| {
            let files = volume.disk.list(&prefix)?.into_iter();
            let status = |(path, file)| {
                let is_leased = volume.leases.is_leased(file, volume.is_open(file)?);
                Ok(FileStatus::new(path, volume.disk.size(file)?, is_leased))
            };
            files.map(status).collect()
        })
    }

    async fn recover_lease(&self, path: &str) -> Result<bool> {
        self.require(Leases::Hdfs, path, "recover a writer's lease")?;
        self.with(path, |volume| {
            let file = volume.find(path)?;
            let is_done = !volume.is_open(file)? || volume.leases.poll_recovery(file);
            Ok(is_done.then(|| volume.make_final(file)).transpose()?.is_some())
        })
    }

    async fn acquire_lease(&self, path: &str, holder: &str, duration: Duration) -> Result<()> {
        self.require(Leases::Blob, path, "grant a timed lease")?;
        self.with(path, |volume| volume.leases.acquire(volume.find(path)?, holder, duration))
    }

    async fn lose_unsynced(&self, path: &str, loss: PowerLoss) -> Result<()> {
        self.with(path, |volume| {
            let file = volume.find(path)?;
            let unsynced = volume.unsynced.remove(&file).unwrap_or(0);
            let lost = if loss == PowerLoss::Tear { unsynced.div_ceil(2) } else { unsynced };
            let size = volume.disk.size(file)?;
            Ok(volume.disk.truncate(file, size.saturating_sub(lost))?)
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
    /// The caller checks the lease once more, for it may have been recovered meanwhile.
    async fn await_device(&self) -> Result<()> {
        let Some(file) = self.write(|volume| volume.disk.device(self.file))? else { return Ok(()) };
        let synced = match runtime::Handle::try_current() {
            Ok(runtime) if runtime.runtime_flavor() == RuntimeFlavor::MultiThread => {
                let synced = runtime.spawn_blocking(move || file.sync_data()).await;
                synced.unwrap_or_else(|stopped| Err(stopped.into()))
            }
            _ => file.sync_data(),
        };
        synced.map_err(|error| Error::new(ErrorKind::Io, &self.path, error))
    }

    fn write<T>(&self, f: impl FnOnce(&mut Volume) -> io::Result<T>) -> Result<T> {
        self.fs.with(&self.path, |volume| {
            volume.leases.check_write(self.file, volume.is_open(self.file)?)?;
            Ok(f(volume)?)
        })
    }
}

#[async_trait]
impl FileWriter for Handle {
    async fn append(&mut self, bytes: Bytes) -> Result<()> {
        self.write(|Volume { disk, unsynced, .. }| {
            disk.append(self.file, &bytes)?;
            *unsynced.entry(self.file).or_default() += bytes.len() as u64;
            Ok(())
        })
    }

    async fn sync(&mut self) -> Result<()> {
        self.await_device().await?;
        self.write(|volume| {
            volume.unsynced.insert(self.file, 0);
            Ok(())
        })
    }

    async fn close(self: Box<Self>) -> Result<()> {
        self.await_device().await?;
        self.write(|volume| volume.make_final(self.file))
    }
}

#[async_trait]
impl FileReader for Handle {
    fn size(&self) -> u64 {
        self.size
    }

    async fn read_at(&self, offset: u64, len: usize) -> Result<Bytes> {
        self.fs.with(&self.path, |Volume { disk, .. }| {
            disk.is_leased(self.file)?.ok_or(Fault::NotFound)?;
            // The size is looked up only for a read past the known end.
            let is_known = offset.saturating_add(len as u64) <= self.size;
            let size = if is_known { self.size } else { disk.size(self.file)? };
            match size.saturating_sub(offset).min(len as u64) {
                0 => Ok(Bytes::new()),
                len => Ok(disk.read(self.file, offset, len as usize)?),
            }
        })
    }
}
