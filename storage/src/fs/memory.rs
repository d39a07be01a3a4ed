//! A disk in memory.

use std::collections::BTreeMap;
use std::io;

use bytes::Bytes;

use super::leased::{Disk, FileId};

#[derive(Default)]
pub(super) struct MemoryDisk {
    names: BTreeMap<String, FileId>,
    files: BTreeMap<FileId, File>,
    last_id: FileId,
}

struct File {
    bytes: Vec<u8>,
    leased: bool,
}

impl MemoryDisk {
    fn file(&mut self, file: FileId) -> io::Result<&mut File> {
        self.files.get_mut(&file).ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

impl Disk for MemoryDisk {
    fn lookup(&self, path: &str) -> io::Result<Option<FileId>> {
        Ok(self.names.get(path).copied())
    }

    fn list(&self, prefix: &str) -> io::Result<Vec<(String, FileId)>> {
        let names = self.names.range(prefix.to_owned()..);
        let beneath = names.take_while(|(path, _)| path.starts_with(prefix));
        Ok(beneath.map(|(path, file)| (path.clone(), *file)).collect())
    }

    fn create(&mut self, path: &str) -> io::Result<FileId> {
        self.last_id += 1;
        self.names.insert(path.to_owned(), self.last_id);
        self.files.insert(self.last_id, File { bytes: Vec::new(), leased: true });
        Ok(self.last_id)
    }

    fn rename(&mut self, file: FileId, from: &str, to: &str) -> io::Result<()> {
        self.names.remove(from);
        self.names.insert(to.to_owned(), file);
        Ok(())
    }

    fn remove(&mut self, file: FileId, path: &str) -> io::Result<()> {
        self.names.remove(path);
        self.files.remove(&file);
        Ok(())
    }

    fn is_leased(&self, file: FileId) -> io::Result<Option<bool>> {
        Ok(self.files.get(&file).map(|file| file.leased))
    }

    fn end_lease(&mut self, file: FileId) -> io::Result<()> {
        self.file(file).map(|file| file.leased = false)
    }

    fn size(&mut self, file: FileId) -> io::Result<u64> {
        self.file(file).map(|file| file.bytes.len() as u64)
    }

    fn append(&mut self, file: FileId, bytes: &[u8]) -> io::Result<()> {
        self.file(file).map(|file| file.bytes.extend_from_slice(bytes))
    }

    fn read(&mut self, file: FileId, offset: u64, len: usize) -> io::Result<Bytes> {
        let rest = self.file(file)?.bytes.get(offset as usize..).unwrap_or_default();
        Ok(Bytes::copy_from_slice(&rest[..len.min(rest.len())]))
    }

    fn truncate(&mut self, file: FileId, size: u64) -> io::Result<()> {
        self.file(file).map(|file| file.bytes.truncate(size as usize))
    }
}
