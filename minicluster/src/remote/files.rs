//! The cluster's filesystem over the gateway: both ends.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use minicluster_storage::fs::{FileReader, FileStatus, FileSystem, FileWriter};
use minicluster_storage::{Error, ErrorKind, Result};
use tokio::sync::Mutex as AsyncMutex;

use super::uplink::Uplink;
use crate::rpc::proto::file_reply::failure::Kind;
use crate::rpc::proto::file_reply::{Entry, Failure};
use crate::rpc::proto::file_request::Operation;
use crate::rpc::proto::{FileReply, FileRequest};

const UPLOADS: &str = "/tmp/";
/// The most that one call reads.
const READ_BYTES: u32 = 16 << 20;

const KINDS: [(Kind, ErrorKind); 7] = [
    (Kind::NotFound, ErrorKind::NotFound),
    (Kind::AlreadyExists, ErrorKind::AlreadyExists),
    (Kind::LeaseLost, ErrorKind::LeaseLost),
    (Kind::LeaseHeld, ErrorKind::LeaseHeld),
    (Kind::Full, ErrorKind::Full),
    (Kind::InvalidInput, ErrorKind::InvalidInput),
    (Kind::Unsupported, ErrorKind::Unsupported),
];

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let kind = KINDS
            .iter()
            .find(|(_, kind)| *kind == error.kind())
            .map_or(Kind::Io, |(kind, _)| *kind);
        let named = Error::new(error.kind(), error.path(), "").to_string();
        let cause = error.to_string().split_off(named.len());
        Self { kind: kind.into(), path: error.path().into(), cause }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let kind = KINDS.iter().find(|(kind, _)| *kind == failure.kind());
        Self::new(kind.map_or(ErrorKind::Io, |(_, kind)| *kind), &failure.path, failure.cause)
    }
}

/// The gateway's end: the files of one connection.
pub(super) struct OpenFiles {
    fs: Arc<dyn FileSystem>,
    own: AsyncMutex<Own>,
}

#[derive(Default)]
struct Own {
    /// By the path that each was created at.
    writers: BTreeMap<String, Box<dyn FileWriter>>,
    uploads: BTreeSet<String>,
}

impl OpenFiles {
    pub(super) fn new(fs: Arc<dyn FileSystem>) -> Self {
        Self { fs, own: AsyncMutex::default() }
    }

    pub(super) async fn serve(&self, request: FileRequest) -> FileReply {
        let mut reply = FileReply::default();
        reply.failure = self.run(request, &mut reply).await.err().map(Into::into);
        reply
    }

    async fn run(&self, request: FileRequest, reply: &mut FileReply) -> Result<()> {
        let FileRequest { operation, path, data, offset, length, to } = request;
        let (fs, Own { writers, uploads }) = (&self.fs, &mut *self.own.lock().await);
        let not_open =
            || Error::new(ErrorKind::LeaseLost, &path, "it is not open on this connection");
        let unknown = |_| Error::new(ErrorKind::Unsupported, &path, "the operation is unknown");
        match Operation::try_from(operation).map_err(unknown)? {
            Operation::Stat => reply.size = fs.open(&path).await?.size(),
            Operation::Read => {
                reply.data =
                    fs.open(&path).await?.read_at(offset, length.min(READ_BYTES) as usize).await?
            }
            Operation::List => {
                let entry =
                    |FileStatus { path, size, is_leased: leased, .. }| Entry { path, size, leased };
                reply.files = fs.list(&path).await?.into_iter().map(entry).collect();
            }
            Operation::Create => {
                writers.insert(path.clone(), fs.create(&path).await?);
                uploads.extend(path.starts_with(UPLOADS).then_some(path));
            }
            Operation::Append => writers.get_mut(&path).ok_or_else(not_open)?.append(data).await?,
            Operation::Sync => writers.get_mut(&path).ok_or_else(not_open)?.sync().await?,
            Operation::Close => writers.remove(&path).ok_or_else(not_open)?.close().await?,
            Operation::Rename => {
                fs.rename(&path, &to).await?;
                uploads.remove(&path);
                uploads.extend(to.starts_with(UPLOADS).then_some(to));
            }
            Operation::Delete => {
                reply.existed = fs.delete(&path).await?;
                uploads.remove(&path);
            }
        }
        Ok(())
    }

    pub(super) async fn delete_uploads(&self) {
        for path in std::mem::take(&mut self.own.lock().await.uploads) {
            _ = self.fs.delete(&path).await;
        }
    }
}

/// The client's end.
#[derive(Clone)]
pub(super) struct RemoteFileSystem(pub(super) Uplink);

impl RemoteFileSystem {
    async fn call(&self, operation: Operation, path: &str, rest: FileRequest) -> Result<FileReply> {
        let request = &FileRequest { operation: operation.into(), path: path.into(), ..rest };
        let reply = self.0.ask::<FileReply>("File", request, Duration::from_secs(60)).await;
        let mut reply = reply.map_err(|error| Error::new(ErrorKind::Io, path, error))?;
        reply.failure.take().map_or(Ok(reply), |failure| Err(failure.into()))
    }

    async fn plain(&self, operation: Operation, path: &str) -> Result<FileReply> {
        self.call(operation, path, FileRequest::default()).await
    }

    fn file(&self, path: &str, size: u64) -> Box<RemoteFile> {
        Box::new(RemoteFile { fs: self.clone(), path: path.into(), size })
    }
}

impl fmt::Debug for RemoteFileSystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RemoteFileSystem").field(&self.0.address()).finish()
    }
}

#[async_trait]
impl FileSystem for RemoteFileSystem {
    async fn create(&self, path: &str) -> Result<Box<dyn FileWriter>> {
        self.plain(Operation::Create, path).await?;
        Ok(self.file(path, 0))
    }

    async fn open(&self, path: &str) -> Result<Box<dyn FileReader>> {
        Ok(self.file(path, self.plain(Operation::Stat, path).await?.size))
    }

    async fn rename(&self, from: &str, to: &str) -> Result<()> {
        let request = FileRequest { to: to.into(), ..FileRequest::default() };
        self.call(Operation::Rename, from, request).await.map(drop)
    }

    async fn delete(&self, path: &str) -> Result<bool> {
        Ok(self.plain(Operation::Delete, path).await?.existed)
    }

    async fn list(&self, directory: &str) -> Result<Vec<FileStatus>> {
        let files = self.plain(Operation::List, directory).await?.files.into_iter();
        Ok(files.map(|file| FileStatus::new(file.path, file.size, file.leased)).collect())
    }
}

#[derive(Debug)]
struct RemoteFile {
    fs: RemoteFileSystem,
    path: String,
    size: u64,
}

#[async_trait]
impl FileWriter for RemoteFile {
    async fn append(&mut self, data: Bytes) -> Result<()> {
        let request = FileRequest { data, ..FileRequest::default() };
        self.fs.call(Operation::Append, &self.path, request).await.map(drop)
    }

    async fn sync(&mut self) -> Result<()> {
        self.fs.plain(Operation::Sync, &self.path).await.map(drop)
    }

    async fn close(self: Box<Self>) -> Result<()> {
        self.fs.plain(Operation::Close, &self.path).await.map(drop)
    }
}

#[async_trait]
impl FileReader for RemoteFile {
    fn size(&self) -> u64 {
        self.size
    }

    async fn read_at(&self, offset: u64, len: usize) -> Result<Bytes> {
        let mut bytes = Vec::new();
        loop {
            let length = (len - bytes.len()).min(READ_BYTES as usize) as u32;
            let offset = offset.saturating_add(bytes.len() as u64);
            let request = FileRequest { offset, length, ..FileRequest::default() };
            let part = self.fs.call(Operation::Read, &self.path, request).await?.data;
            bytes.extend_from_slice(&part);
            if bytes.len() >= len || part.len() < length as usize {
                return Ok(bytes.into());
            }
        }
    }
}
