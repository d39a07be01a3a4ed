//! The write-ahead log, which all tablets of a server share.
//!
//! ```text
//! file    = "MCLOG\0\0\0" version:u32 crc:u32 frame*
//! frame   = length:u32 crc:u32 record crc:u32
//! record  = stream:varint time:varint nonce:sized after:varint entry*
//! entry   = key:sized bound:varint value:sized
//! ```
//!
//! A nonce has 16 bytes or none. The records of version 1 lack that field.
//!
//! A file that ends inside its header or a frame was cut short by a crash: that part was never
//! acknowledged, and is dropped. Any other damage is an error. The length has a checksum of its
//! own, so that a damaged length cannot pass for a torn tail and hide the frames after it.

use std::collections::BTreeMap;

use bytes::{BufMut, Bytes};

use crate::codec::{CHECKSUM_LEN, Decoder, Encode, seal, unseal};
use crate::fs::{FileSystem, FileWriter};
use crate::retry::retried;
use crate::{Batch, Error, ErrorKind, Result};

const MAGIC: &[u8; 8] = b"MCLOG\0\0\0";
const VERSION: u32 = 2;
const HEADER_LEN: usize = MAGIC.len() + 4 + CHECKSUM_LEN;
const LENGTH_LEN: usize = 4 + CHECKSUM_LEN;

/// One batch of one tablet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// Tells the tablet from the others that share the log.
    pub stream: u64,
    /// The greatest timestamp that the tablet has assigned, up to and with this batch.
    pub time: u64,
    /// The name that a client has given its call, so that a server can tell when it is sent again.
    pub nonce: Option<u128>,
    /// What was written.
    pub batch: Batch,
}

impl Record {
    /// A record with these fields, and no nonce.
    pub fn new(stream: u64, time: u64, batch: Batch) -> Self {
        Self { stream, time, nonce: None, batch }
    }

    fn decode(bytes: Bytes, version: u32) -> Option<Self> {
        let mut decoder = Decoder::new(bytes);
        let (stream, time) = (decoder.varint()?, decoder.varint()?);
        let nonce = match &(if version == 1 { Bytes::new() } else { decoder.sized()? })[..] {
            [] => None,
            nonce => Some(u128::from_be_bytes(nonce.try_into().ok()?)),
        };
        Some(Self { stream, time, nonce, batch: Batch::decode(decoder)? })
    }
}

/// Appends records to a log. After any error the log may end in a torn frame: start another.
#[derive(Debug)]
pub struct LogWriter {
    file: Box<dyn FileWriter>,
    path: String,
    size: u64,
}

impl LogWriter {
    /// Creates a log and takes its lease.
    pub async fn create(fs: &dyn FileSystem, path: &str) -> Result<Self> {
        let mut header = MAGIC.to_vec();
        header.put_u32(VERSION);
        seal(&mut header, 0);
        let mut file = fs.create(path).await?;
        file.append(header.into()).await?;
        Ok(Self { file, path: path.to_owned(), size: HEADER_LEN as u64 })
    }

    /// The log's path.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The log's size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Appends a record of less than 4 GiB. It is durable after the next [`sync`](Self::sync).
    pub async fn append(&mut self, record: &Record) -> Result<()> {
        self.append_all([record]).await
    }

    /// Appends several records with one write.
    pub async fn append_all(&mut self, records: impl IntoIterator<Item = &Record>) -> Result<()> {
        let mut frames = Vec::new();
        for Record { stream, time, nonce, batch } in records {
            frames.reserve(batch.size() + 64);
            let start = frames.len() + LENGTH_LEN;
            frames.put_bytes(0, LENGTH_LEN);
            frames.put_varint(*stream);
            frames.put_varint(*time);
            frames.put_sized(nonce.map(u128::to_be_bytes).as_slice().as_flattened());
            batch.encode(&mut frames);
            seal(&mut frames, start);

            let length = u32::try_from(frames.len() - start).map_err(|_| {
                Error::new(ErrorKind::InvalidInput, &self.path, "record over 4 GiB")
            })?;
            let mut length = length.to_be_bytes().to_vec();
            seal(&mut length, 0);
            frames[start - LENGTH_LEN..start].copy_from_slice(&length);
        }
        self.size += frames.len() as u64;
        self.file.append(frames.into()).await
    }

    /// Makes the records so far durable.
    pub async fn sync(&mut self) -> Result<()> {
        self.file.sync().await
    }

    /// Syncs, and gives up the lease.
    pub async fn close(self) -> Result<()> {
        self.file.close().await
    }
}

/// A closed log, read into memory, checked and sorted by stream.
#[derive(Debug, Default)]
pub struct Log {
    streams: BTreeMap<u64, Vec<Record>>,
}

impl Log {
    /// Reads the log at `path`.
    pub async fn read(fs: &dyn FileSystem, path: &str) -> Result<Self> {
        retried(|| Self::read_once(fs, path)).await
    }

    async fn read_once(fs: &dyn FileSystem, path: &str) -> Result<Self> {
        let file = fs.open(path).await?;
        let size = usize::try_from(file.size()).unwrap_or(usize::MAX);
        let mut decoder = Decoder::new(file.read_at(0, size).await?);
        let mut log = Self::default();

        let Some(header) = decoder.bytes(HEADER_LEN) else { return Ok(log) };
        let version = unseal(&header)
            .filter(|header| header.starts_with(MAGIC))
            .and_then(|header| Decoder::new(header.slice(MAGIC.len()..)).u32())
            .ok_or_else(|| Error::corrupt(path, "not a log's header"))?;
        Error::check_version(path, version, VERSION)?;

        loop {
            let at = decoder.position();
            let corrupt = || Error::corrupt(path, format_args!("the record at byte {at}"));
            let Some(length) = decoder.bytes(LENGTH_LEN) else { return Ok(log) };
            let length = unseal(&length).and_then(|length| Decoder::new(length).u32());
            let Some(sealed) = decoder.bytes(length.ok_or_else(corrupt)? as usize) else {
                return Ok(log);
            };
            let record = unseal(&sealed).and_then(|record| Record::decode(record, version));
            let record = record.ok_or_else(corrupt)?;
            log.streams.entry(record.stream).or_default().push(record);
        }
    }

    /// The records of all its streams.
    pub fn into_records(self) -> impl Iterator<Item = Record> {
        self.streams.into_values().flatten()
    }
}

/// The records of `stream` to apply, in order, to a tablet whose files hold every write up to
/// sequence `flushed`. `logs` come oldest first.
///
/// Records whose append or sync failed may be in a log although their tablet never applied them. The
/// tablet's next record starts from the same sequence as the first of them, and so takes their place.
pub fn replay<'a>(
    logs: impl IntoIterator<Item = &'a Log>,
    stream: u64,
    flushed: u64,
) -> Vec<&'a Record> {
    let mut records: Vec<&Record> = Vec::new();
    for record in logs.into_iter().filter_map(|log| log.streams.get(&stream)).flatten() {
        records.truncate(records.partition_point(|it| it.batch.after() < record.batch.after()));
        if record.batch.after() >= flushed {
            records.push(record);
        }
    }
    records
}
