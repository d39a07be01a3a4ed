//! The frames of a connection.
//!
//! ```text
//! connection  "HBas"  version:u8  authentication:u8  length:u32  ConnectionHeader  call…
//! call        length:u32  RequestHeader  [message]  [cell block]
//! reply       length:u32  ResponseHeader  [message]  [cell block]
//! ```
//!
//! In calls and replies, each protobuf has its length before it, as a varint.

use std::io;

use bytes::Bytes;
use prost::Message;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::pb::{CellBlock, RequestHeader, ResponseHeader};
use super::take;

/// How a connection starts whose client does not authenticate.
pub const PREAMBLE: &[u8; 6] = b"HBas\0\x50";
/// The id of a reply that is about the whole connection.
pub const NO_CALL: u32 = u32::MAX;
/// HBase's default limit.
pub const MAX_REQUEST_BYTES: usize = 256 << 20;
pub const MAX_REPLY_BYTES: usize = 1 << 30;

/// What the header of a call or a reply says about the rest of its frame.
pub trait Header: Message + Default {
    fn has_message(&self) -> bool;
    fn cell_bytes(&self) -> usize;

    /// All of a frame but the cell block. `message` has its length before it.
    fn frame(&self, message: &[u8]) -> Vec<u8> {
        let header = self.encode_length_delimited_to_vec();
        let len = (header.len() + message.len() + self.cell_bytes()) as u32;
        [&len.to_be_bytes(), &header[..], message].concat()
    }
}

impl Header for RequestHeader {
    fn has_message(&self) -> bool {
        self.has_message
    }

    fn cell_bytes(&self) -> usize {
        self.cells.map_or(0, |cells| cells.length as usize)
    }
}

impl Header for ResponseHeader {
    fn has_message(&self) -> bool {
        self.exception.is_none()
    }

    fn cell_bytes(&self) -> usize {
        self.cells.map_or(0, |cells| cells.length as usize)
    }
}

impl CellBlock {
    /// What a header says about `block`.
    pub fn announcing(block: &[u8]) -> Option<Self> {
        (!block.is_empty()).then_some(Self { length: block.len() as u32 })
    }
}

/// A call or a reply, cut into its parts.
#[derive(Debug)]
pub struct Frame<H> {
    pub header: H,
    pub message: Bytes,
    pub cells: Bytes,
}

impl<H: Header> Frame<H> {
    /// `frame` is what follows the length.
    pub fn decode(mut frame: Bytes) -> io::Result<Self> {
        let header = H::decode_length_delimited(&mut frame).map_err(malformed)?;
        let len =
            if header.has_message() { prost::decode_length_delimiter(&mut frame) } else { Ok(0) };
        // HBase lets a message end with its frame, and Python's hbase-driver overstates the length of most.
        let message = frame.split_to(len.map_err(malformed)?.min(frame.len()));
        let cells = take(&mut frame, header.cell_bytes());
        let cells = cells.ok_or_else(|| malformed("a frame is shorter than its parts"))?;
        Ok(Self { header, message, cells })
    }
}

pub fn malformed(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

/// Takes memory only for the bytes that arrive, whatever `len` the peer has claimed.
pub async fn read_bytes(reader: &mut (impl AsyncRead + Unpin), len: usize) -> io::Result<Bytes> {
    let mut bytes = Vec::with_capacity(len.min(64 << 10));
    if reader.take(len as u64).read_to_end(&mut bytes).await? < len {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(bytes.into())
}
