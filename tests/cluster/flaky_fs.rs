//! A filesystem whose reads and appends fail on request.

use std::sync::{Arc, Mutex};

use minicluster::Bytes;
use minicluster::fs::*;

#[derive(Clone, Debug)]
pub struct FlakyFs {
    inner: LeaseFileSystem,
    faults: Arc<Mutex<Faults>>,
}

/// The directories in which each kind of call fails.
#[derive(Debug, Default)]
struct Faults {
    reads: Option<String>,
    appends: Option<String>,
}

impl Default for FlakyFs {
    fn default() -> Self {
        Self { inner: LeaseFileSystem::memory(), faults: Arc::default() }
    }
}

impl FlakyFs {
    pub fn fail_reads(&self, directory: &str) {
        self.faults.lock().unwrap().reads = Some(directory.into());
    }

    /// Each append there writes half its bytes, and fails.
    pub fn tear_appends(&self, directory: &str) {
        self.faults.lock().unwrap().appends = Some(directory.into());
    }

    pub fn heal(&self) {
        *self.faults.lock().unwrap() = Faults::default();
    }

    fn wrap<T>(&self, file: T, path: &str) -> Box<Flaky<T>> {
        Box::new(Flaky { file, path: path.into(), faults: self.faults.clone() })
    }
}

#[async_trait]
impl FileSystem for FlakyFs {
    async fn create(&self, path: &str) -> Result<Box<dyn FileWriter>> {
        Ok(self.wrap(self.inner.create(path).await?, path))
    }

    async fn open(&self, path: &str) -> Result<Box<dyn FileReader>> {
        Ok(self.wrap(self.inner.open(path).await?, path))
    }

    async fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.inner.rename(from, to).await
    }

    async fn delete(&self, path: &str) -> Result<bool> {
        self.inner.delete(path).await
    }

    async fn list(&self, directory: &str) -> Result<Vec<FileStatus>> {
        self.inner.list(directory).await
    }

    async fn recover_lease(&self, path: &str) -> Result<bool> {
        self.inner.recover_lease(path).await
    }
}

#[derive(Debug)]
struct Flaky<T> {
    file: T,
    path: String,
    faults: Arc<Mutex<Faults>>,
}

impl<T> Flaky<T> {
    fn check(&self, fault: fn(&Faults) -> &Option<String>) -> Result<()> {
        match fault(&self.faults.lock().unwrap()) {
            Some(directory) if self.path.starts_with(directory) => {
                Err(Error::new(ErrorKind::Io, &self.path, "the disk is flaky"))
            }
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl FileWriter for Flaky<Box<dyn FileWriter>> {
    async fn append(&mut self, bytes: Bytes) -> Result<()> {
        let outcome = self.check(|faults| &faults.appends);
        let written = if outcome.is_ok() { bytes.len() } else { bytes.len() / 2 };
        self.file.append(bytes.slice(..written)).await.and(outcome)
    }

    async fn sync(&mut self) -> Result<()> {
        self.file.sync().await
    }

    async fn close(self: Box<Self>) -> Result<()> {
        self.file.close().await
    }
}

#[async_trait]
impl FileReader for Flaky<Box<dyn FileReader>> {
    fn size(&self) -> u64 {
        self.file.size()
    }

    async fn read_at(&self, offset: u64, len: usize) -> Result<Bytes> {
        self.check(|faults| &faults.reads)?;
        self.file.read_at(offset, len).await
    }
}
