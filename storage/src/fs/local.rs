//! A disk in a local directory: bytes in `files/<id>`, names and leases in a [`Catalog`].
//!
//! Real files are named by id, so no path that a user chooses reaches the operating system. The catalog
//! maps a path (which starts with `/`) to its id, and `#` followed by an id to its lease. A real file
//! is made before its name and removed after it, so a crash can leave only a file without a name.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::catalog::{Catalog, damaged, numbered_entries, sync_directory};
use super::claim::Claim;
use super::leased::{Disk, FileId};
use super::read_cache::ReadCache;
use super::temporary::Temporary;

/// Descriptors kept open. Few, so that hundreds of filesystems fit in one process's allowance.
const OPEN_FILES: usize = 8;
const FILES: &str = "files";
const LAST_ID: &[u8] = b"last id";
const LEASED: &[u8] = &[1];
const FINAL: &[u8] = &[0];

pub(super) struct LocalDisk {
    catalog: Catalog,
    /// Most recently used first.
    open: VecDeque<(FileId, Arc<File>)>,
    cache: ReadCache,
    /// Last, so that everything in it is closed before it is removed or given up.
    home: Home,
}

enum Home {
    Temporary(Temporary),
    Named { path: PathBuf, _claim: Claim },
}

impl LocalDisk {
    pub(super) fn create_in(parent: &Path) -> io::Result<Self> {
        let directory = Temporary::create_in(parent)?;
        fs::create_dir(directory.path().join(FILES))?;
        Ok(Self::new(Catalog::default(), Home::Temporary(directory)))
    }

    /// Changes nothing in a directory that has been used. Also returns the [orphans](Self::orphans).
    pub(super) fn open_named(path: PathBuf, claim: Claim) -> io::Result<(Self, Vec<PathBuf>)> {
        let catalog = Catalog::load(path.join("catalog"))?;
        let disk = Self::new(catalog, Home::Named { path, _claim: claim });
        let files = disk.directory().join(FILES);
        if disk.last_id()? == 0 {
            fs::create_dir_all(files)?;
        } else if !files.is_dir() {
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                format!("its directory {FILES}/ is missing"),
            ));
        }
        let orphans = disk.orphans()?;
        Ok((disk, orphans))
    }

    fn new(catalog: Catalog, home: Home) -> Self {
        Self { catalog, open: VecDeque::new(), cache: ReadCache::default(), home }
    }

    pub(super) fn directory(&self) -> &Path {
        match &self.home {
            Home::Temporary(directory) => directory.path(),
            Home::Named { path, .. } => path,
        }
    }

    fn is_named(&self) -> bool {
        matches!(self.home, Home::Named { .. })
    }

    /// The real files that have no name. Fails if that is because the catalog has lost its latest
    /// changes, for sled drops a damaged tail in silence.
    fn orphans(&self) -> io::Result<Vec<PathBuf>> {
        let (last_id, mut orphans) = (self.last_id()?, Vec::new());
        for (id, path) in numbered_entries(&self.directory().join(FILES))? {
            if id > last_id && fs::metadata(&path)?.len() > 0 {
                return Err(damaged(&format!("it has no record of {FILES}/{id}")));
            }
            orphans.extend(self.is_leased(id)?.is_none().then_some(path));
        }
        Ok(orphans)
    }

    fn last_id(&self) -> io::Result<FileId> {
        self.catalog.get(LAST_ID).map_or(Ok(0), decode_id)
    }

    fn real_path(&self, file: FileId) -> PathBuf {
        self.directory().join(FILES).join(file.to_string())
    }

    fn open(&mut self, id: FileId, create: bool) -> io::Result<&Arc<File>> {
        let position = self.open.iter().position(|(open, _)| *open == id);
        let file = match position.and_then(|position| self.open.remove(position)) {
            Some((_, file)) => file,
            None => Arc::new(
                File::options().read(true).append(true).create(create).open(self.real_path(id))?,
            ),
        };
        self.open.truncate(OPEN_FILES - 1);
        self.open.push_front((id, file));
        Ok(&self.open[0].1)
    }
}

fn read_up_to(file: &File, offset: u64, len: usize) -> io::Result<Bytes> {
    let (mut bytes, mut filled) = (vec![0; len], 0);
    while filled < len {
        match read_at(file, &mut bytes[filled..], offset + filled as u64) {
            Ok(0) => break,
            Ok(more) => filled += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    bytes.truncate(filled);
    Ok(bytes.into())
}

fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, offset);
}

fn lease_key(file: FileId) -> [u8; 9] {
    let mut key = [b'#'; 9];
    key[1..].copy_from_slice(&file.to_be_bytes());
    key
}

fn encode_id(file: FileId) -> Option<Vec<u8>> {
    Some(file.to_be_bytes().into())
}

fn decode_id(value: &[u8]) -> io::Result<FileId> {
    value.try_into().map(FileId::from_be_bytes).map_err(io::Error::other)
}

impl Disk for LocalDisk {
    fn lookup(&self, path: &str) -> io::Result<Option<FileId>> {
        if !path.starts_with('/') {
            return Ok(None);
        }
        self.catalog.get(path.as_bytes()).map(decode_id).transpose()
    }

    fn list(&self, prefix: &str) -> io::Result<Vec<(String, FileId)>> {
        if !prefix.starts_with('/') {
            return Ok(Vec::new());
        }
        let decode = |(path, id): (&[u8], &[u8])| {
            Ok((String::from_utf8(path.to_vec()).map_err(io::Error::other)?, decode_id(id)?))
        };
        self.catalog.scan(prefix.as_bytes()).map(decode).collect()
    }

    fn create(&mut self, path: &str) -> io::Result<FileId> {
        // If naming it fails, the real file stays empty, and the next call takes it.
        let id = self.last_id()? + 1;
        self.open(id, true)?;
        if self.is_named() {
            sync_directory(&self.directory().join(FILES))?;
        }
        self.catalog.apply([
            (LAST_ID.into(), encode_id(id)),
            (lease_key(id).into(), Some(LEASED.into())),
            (path.into(), encode_id(id)),
        ])?;
        Ok(id)
    }

    fn rename(&mut self, file: FileId, from: &str, to: &str) -> io::Result<()> {
        self.catalog.apply([(from.into(), None), (to.into(), encode_id(file))])
    }

    fn remove(&mut self, file: FileId, path: &str) -> io::Result<()> {
        self.catalog.apply([(path.into(), None), (lease_key(file).into(), None)])?;
        self.open.retain(|(open, _)| *open != file);
        self.cache.forget(file);
        fs::remove_file(self.real_path(file))
    }

    fn is_leased(&self, file: FileId) -> io::Result<Option<bool>> {
        Ok(self.catalog.get(&lease_key(file)).map(|lease| lease == LEASED))
    }

    fn end_lease(&mut self, file: FileId) -> io::Result<()> {
        self.catalog.apply([(lease_key(file).into(), Some(FINAL.into()))])
    }

    fn size(&mut self, file: FileId) -> io::Result<u64> {
        let real = self.real_path(file);
        let name_it =
            |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", real.display()));
        Ok(fs::metadata(&real).map_err(name_it)?.len())
    }

    fn append(&mut self, file: FileId, bytes: &[u8]) -> io::Result<()> {
        let mut real = &**self.open(file, false)?;
        let size = real.seek(SeekFrom::End(0))?;
        // A full disk takes what fits. Unless that is undone, the error must not say "full".
        real.write_all(bytes).map_err(|error| match self.truncate(file, size) {
            Ok(()) => error,
            Err(_) => io::Error::other(error),
        })
    }

    fn read(&mut self, file: FileId, offset: u64, len: usize) -> io::Result<Bytes> {
        let mut cache = std::mem::take(&mut self.cache);
        let fetch = |len| read_up_to(self.open(file, false)?, offset, len);
        let bytes = cache.read((file, offset, len), fetch);
        self.cache = cache;
        bytes
    }

    fn truncate(&mut self, file: FileId, size: u64) -> io::Result<()> {
        self.cache.forget(file);
        File::options().write(true).open(self.real_path(file))?.set_len(size)
    }

    fn device(&mut self, file: FileId) -> io::Result<Option<Arc<File>>> {
        self.is_named().then(|| self.open(file, false).cloned()).transpose()
    }

    fn catalog(&mut self) -> Option<&mut Catalog> {
        Some(&mut self.catalog)
    }
}
