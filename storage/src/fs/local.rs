//! A disk in a local directory: bytes in `files/<id>`, names and leases in sled.
//!
//! Real files are named by id, so no path that a user chooses reaches the operating system. sled
//! maps a path (which starts with `/`) to its id, and `#` followed by an id to its lease.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use tempfile::TempDir;

use super::leased::{Disk, FileId};

/// Descriptors kept open. Few, so that hundreds of filesystems fit in one process's allowance.
const OPEN_FILES: usize = 8;
const LEASED: &[u8] = &[1];
const FINAL: &[u8] = &[0];

pub(super) struct LocalDisk {
    namespace: sled::Db,
    /// Most recently used first.
    open: VecDeque<(FileId, File)>,
    last_id: FileId,
    /// Last, so that everything in it is closed before it is removed.
    directory: TempDir,
}

impl LocalDisk {
    pub(super) fn create_in(parent: &Path) -> io::Result<Self> {
        let directory = tempfile::Builder::new().prefix("minicluster-").tempdir_in(parent)?;
        fs::create_dir(directory.path().join("files"))?;
        let namespace = sled::Config::new()
            .path(directory.path().join("namespace"))
            .temporary(true)
            .flush_every_ms(None)
            .cache_capacity(8 << 20)
            .segment_size(64 << 10)
            .open()?;
        Ok(Self { namespace, open: VecDeque::new(), last_id: 0, directory })
    }

    pub(super) fn directory(&self) -> &Path {
        self.directory.path()
    }

    fn real_path(&self, file: FileId) -> PathBuf {
        self.directory.path().join("files").join(file.to_string())
    }

    fn open(&mut self, id: FileId, create: bool) -> io::Result<&mut File> {
        let position = self.open.iter().position(|(open, _)| *open == id);
        let file = match position.and_then(|position| self.open.remove(position)) {
            Some((_, file)) => file,
            None => File::options()
                .read(true)
                .append(true)
                .create_new(create)
                .open(self.real_path(id))?,
        };
        self.open.truncate(OPEN_FILES - 1);
        self.open.push_front((id, file));
        Ok(&mut self.open[0].1)
    }
}

fn lease_key(file: FileId) -> [u8; 9] {
    let mut key = [b'#'; 9];
    key[1..].copy_from_slice(&file.to_be_bytes());
    key
}

fn decode_id(value: &[u8]) -> io::Result<FileId> {
    value.try_into().map(FileId::from_be_bytes).map_err(io::Error::other)
}

impl Disk for LocalDisk {
    fn lookup(&self, path: &str) -> io::Result<Option<FileId>> {
        if !path.starts_with('/') {
            return Ok(None);
        }
        self.namespace.get(path)?.map(|id| decode_id(&id)).transpose()
    }

    fn list(&self, prefix: &str) -> io::Result<Vec<(String, FileId)>> {
        if !prefix.starts_with('/') {
            return Ok(Vec::new());
        }
        let decode = |entry: sled::Result<(sled::IVec, sled::IVec)>| {
            let (path, id) = entry?;
            Ok((String::from_utf8(path.to_vec()).map_err(io::Error::other)?, decode_id(&id)?))
        };
        self.namespace.scan_prefix(prefix).map(decode).collect()
    }

    fn create(&mut self, path: &str) -> io::Result<FileId> {
        self.last_id += 1;
        let id = self.last_id;
        self.open(id, true)?;
        // The name comes last: until it is there, the file does not exist.
        self.namespace.insert(lease_key(id), LEASED)?;
        self.namespace.insert(path, &id.to_be_bytes())?;
        Ok(id)
    }

    fn rename(&mut self, file: FileId, from: &str, to: &str) -> io::Result<()> {
        let mut batch = sled::Batch::default();
        batch.remove(from);
        batch.insert(to, &file.to_be_bytes());
        Ok(self.namespace.apply_batch(batch)?)
    }

    fn remove(&mut self, file: FileId, path: &str) -> io::Result<()> {
        self.namespace.remove(path)?;
        self.namespace.remove(lease_key(file))?;
        self.open.retain(|(open, _)| *open != file);
        fs::remove_file(self.real_path(file))
    }

    fn is_leased(&self, file: FileId) -> io::Result<Option<bool>> {
        Ok(self.namespace.get(lease_key(file))?.map(|lease| lease == LEASED))
    }

    fn end_lease(&mut self, file: FileId) -> io::Result<()> {
        self.namespace.insert(lease_key(file), FINAL)?;
        Ok(())
    }

    fn size(&mut self, file: FileId) -> io::Result<u64> {
        Ok(fs::metadata(self.real_path(file))?.len())
    }

    fn append(&mut self, file: FileId, bytes: &[u8]) -> io::Result<()> {
        self.open(file, false)?.write_all(bytes)
    }

    fn read(&mut self, file: FileId, offset: u64, len: usize) -> io::Result<Bytes> {
        let file = self.open(file, false)?;
        let mut bytes = Vec::with_capacity(len);
        file.seek(SeekFrom::Start(offset))?;
        file.take(len as u64).read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }

    fn truncate(&mut self, file: FileId, size: u64) -> io::Result<()> {
        File::options().write(true).open(self.real_path(file))?.set_len(size)
    }
}
