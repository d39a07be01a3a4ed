//! Immutable files of entries in key order.
//!
//! ```text
//! file    = block* index footer
//! block   = (shared:varint key_rest:sized bound:varint value:sized)* crc:u32
//! index   = bloom:sized (last_key:sized block_length:varint)* crc:u32
//! footer  = index_offset:u64 version:u32 "MCSORTED" crc:u32
//! ```
//!
//! Within a block each key gives the number of bytes that it shares with the one before. Every
//! byte of the file is under a checksum, which is verified before anything is decoded.

mod block;
mod bloom;
mod cursor;
mod file;
mod writer;

pub(crate) use self::bloom::RowHash;
pub(crate) use self::cursor::FileCursor;
pub use self::file::SortedFile;
pub use self::writer::SortedFileWriter;
use crate::codec::CHECKSUM_LEN;

const MAGIC: &[u8; 8] = b"MCSORTED";
const VERSION: u32 = 1;
const FOOTER_LEN: usize = 8 + 4 + MAGIC.len() + CHECKSUM_LEN;
