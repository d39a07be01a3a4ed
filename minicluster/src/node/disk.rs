//! The cluster's filesystem as one node sees it: through that node's faults.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use minicluster_storage::fs::{FileReader, FileStatus, FileSystem, FileWriter, PowerLoss};
use minicluster_storage::{Error, ErrorKind, Result};

use super::{DiskOp, InjectedFault, Node, Point, Site};
use crate::schema::layout;

#[derive(Debug)]
pub(crate) struct NodeDisk {
    node: Node,
    fs: Arc<dyn FileSystem>,
}

impl NodeDisk {
    pub(crate) fn mount(node: &Node, fs: Arc<dyn FileSystem>) -> Arc<dyn FileSystem> {
        Arc::new(Self { node: node.clone(), fs })
    }

    fn wrap<T>(&self, file: T, path: &str) -> Box<Open<T>> {
        Box::new(Open { node: self.node.clone(), path: path.into(), file })
    }
}

impl Node {
    async fn touch_disk(&self, op: DiskOp, path: &str) -> Result<(), InjectedFault> {
        if self.world().traps.is_empty() {
            return Ok(());
        }
        let site = Site {
            table: layout::written_for(path),
            paths: &[path],
            disk_op: Some(op),
            ..Site::of(self.id())
        };
        self.passes(Point::Disk, site).await
    }

    /// For a call that a fault keeps from having any effect.
    async fn use_disk(&self, op: DiskOp, path: &str) -> Result<()> {
        self.touch_disk(op, path).await.map_err(|fault| failure(fault, path))
    }

    /// Does to the files that the node was writing what a loss of power would. It must be dead.
    pub(crate) async fn lose_unsynced(&self, fs: &dyn FileSystem, loss: PowerLoss) -> Result<()> {
        let paths = std::mem::take(&mut *self.0.writing.lock());
        for path in paths {
            match fs.lose_unsynced(&path, loss).await {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    fn flip_bit(&self, bytes: Bytes) -> Bytes {
        let (mut bytes, random) = (bytes.to_vec(), self.world().random() as usize);
        if let Some(at) = (random / 8).checked_rem(bytes.len()) {
            bytes[at] ^= 1 << (random % 8);
        }
        bytes.into()
    }
}

fn failure(fault: InjectedFault, path: &str) -> Error {
    match fault {
        InjectedFault::NoSpace => {
            Error::new(ErrorKind::Full, path, "a trap says that the disk is full")
        }
        _ => Error::new(ErrorKind::Io, path, "a trap failed the disk"),
    }
}

#[async_trait]
impl FileSystem for NodeDisk {
    async fn create(&self, path: &str) -> Result<Box<dyn FileWriter>> {
        self.node.use_disk(DiskOp::Create, path).await?;
        let file = self.fs.create(path).await?;
        self.node.0.writing.lock().insert(path.into());
        Ok(self.wrap(file, path))
    }

    async fn open(&self, path: &str) -> Result<Box<dyn FileReader>> {
        self.node.use_disk(DiskOp::Open, path).await?;
        Ok(self.wrap(self.fs.open(path).await?, path))
    }

    async fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.node.use_disk(DiskOp::Rename, from).await?;
        self.fs.rename(from, to).await?;
        let mut writing = self.node.0.writing.lock();
        if writing.remove(from) {
            writing.insert(to.into());
        }
        Ok(())
    }

    async fn delete(&self, path: &str) -> Result<bool> {
        self.node.use_disk(DiskOp::Delete, path).await?;
        self.node.0.writing.lock().remove(path);
        self.fs.delete(path).await
    }

    async fn list(&self, directory: &str) -> Result<Vec<FileStatus>> {
        self.node.use_disk(DiskOp::List, directory).await?;
        self.fs.list(directory).await
    }

    async fn recover_lease(&self, path: &str) -> Result<bool> {
        self.node.use_disk(DiskOp::Lease, path).await?;
        self.fs.recover_lease(path).await
    }

    async fn acquire_lease(&self, path: &str, holder: &str, duration: Duration) -> Result<()> {
        self.node.use_disk(DiskOp::Lease, path).await?;
        self.fs.acquire_lease(path, holder, duration).await
    }

    async fn lose_unsynced(&self, path: &str, loss: PowerLoss) -> Result<()> {
        self.fs.lose_unsynced(path, loss).await
    }
}

#[derive(Debug)]
struct Open<T> {
    node: Node,
    path: String,
    file: T,
}

#[async_trait]
impl FileWriter for Open<Box<dyn FileWriter>> {
    async fn append(&mut self, bytes: Bytes) -> Result<()> {
        match self.node.touch_disk(DiskOp::Append, &self.path).await {
            Ok(()) => self.file.append(bytes).await,
            Err(InjectedFault::FlipBit) => self.file.append(self.node.flip_bit(bytes)).await,
            Err(InjectedFault::NoSpace) => Err(failure(InjectedFault::NoSpace, &self.path)),
            Err(fault) => self
                .file
                .append(bytes.slice(..bytes.len() / 2))
                .await
                .and(Err(failure(fault, &self.path))),
        }
    }

    async fn sync(&mut self) -> Result<()> {
        let delay = self.node.world().random_delay();
        if !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
        self.node.use_disk(DiskOp::Sync, &self.path).await?;
        self.file.sync().await
    }

    async fn close(self: Box<Self>) -> Result<()> {
        let Self { node, path, file } = *self;
        node.use_disk(DiskOp::Sync, &path).await?;
        file.close().await?;
        node.0.writing.lock().remove(&path);
        Ok(())
    }
}

#[async_trait]
impl FileReader for Open<Box<dyn FileReader>> {
    fn size(&self) -> u64 {
        self.file.size()
    }

    async fn read_at(&self, offset: u64, len: usize) -> Result<Bytes> {
        match self.node.touch_disk(DiskOp::Read, &self.path).await {
            Ok(()) => self.file.read_at(offset, len).await,
            Err(InjectedFault::FlipBit) => {
                Ok(self.node.flip_bit(self.file.read_at(offset, len).await?))
            }
            Err(fault) => Err(failure(fault, &self.path)),
        }
    }
}
