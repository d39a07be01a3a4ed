//! An HFile's blocks: their checksums and their compression.
//!
//! ```text
//! block   header  contents  checksum:u32…
//! header  kind:8  length after the header:u32  plain length:u32  offset of the previous:u64
//!         checksum's kind:u8  bytes per checksum:u32  length before the checksums:u32
//! ```

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use bytes::{Buf, Bytes};
use flate2::read::MultiGzDecoder;

use super::unreadable;
use crate::front_end::hbase::hadoop::Codec;

const HEADER_BYTES: usize = 33;
/// A block ends with the cell that takes it past the family's block size, which is at most 16 MiB.
const MAX_BYTES: usize = 256 << 20;

#[derive(Clone, Copy)]
pub(super) enum Compression {
    None,
    Gzip,
    Framed(Codec),
}

impl Compression {
    pub(super) fn numbered(number: u32) -> io::Result<Self> {
        let name = match number {
            1 => return Ok(Self::Gzip),
            2 => return Ok(Self::None),
            3 => return Ok(Self::Framed(Codec::Snappy)),
            4 => return Ok(Self::Framed(Codec::Lz4)),
            0 => "LZO",
            5 => "BZIP2",
            6 => "ZSTD",
            7 => "LZMA",
            8 => "BROTLI",
            _ => return Err(unreadable("its trailer names no known compression")),
        };
        Err(unreadable(format_args!("minicluster does not support HFiles with {name} compression")))
    }
}

pub(super) struct Block {
    pub(super) kind: [u8; 8],
    /// Where in the file it starts and ends.
    start: u64,
    pub(super) end: u64,
    stored: Bytes,
    plain_len: usize,
}

impl Block {
    /// Reads the block at the start of `within`, and verifies its checksums.
    pub(super) fn read(file: &mut (impl Read + Seek), within: Range<u64>) -> io::Result<Self> {
        let start = within.start;
        if within.end.saturating_sub(start) < HEADER_BYTES as u64 {
            return Err(damaged(start));
        }
        let (mut bytes, mut kind) = (vec![0; HEADER_BYTES], [0; 8]);
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut bytes)?;
        let mut header = &bytes[..];
        header.copy_to_slice(&mut kind);
        let (len, plain_len, _previous) =
            (HEADER_BYTES + header.get_u32() as usize, header.get_u32() as usize, header.get_u64());
        let (checksum, chunk_len, checked_len) =
            (header.get_u8(), header.get_u32() as usize, header.get_u32() as usize);

        let end = start + len as u64;
        let is_sound = end <= within.end
            && len.max(plain_len) <= MAX_BYTES
            && (HEADER_BYTES..=len).contains(&checked_len);
        if !is_sound {
            return Err(damaged(start));
        }
        bytes.resize(len, 0);
        file.read_exact(&mut bytes[HEADER_BYTES..])?;
        let (checked, sums) = bytes.split_at(checked_len);
        if !has_checksums(checked, checksum, chunk_len, sums) {
            return Err(unreadable(format_args!("the block at byte {start} fails its checksum")));
        }
        Ok(Self {
            kind,
            start,
            end,
            stored: Bytes::from(bytes).slice(HEADER_BYTES..checked_len),
            plain_len,
        })
    }

    pub(super) fn contents(self, compression: Compression) -> io::Result<Bytes> {
        let plain = match compression {
            Compression::None => Some(self.stored),
            Compression::Framed(codec) => codec.decompress(self.stored, self.plain_len),
            Compression::Gzip => {
                let mut plain = Vec::new();
                let mut gzip =
                    MultiGzDecoder::new(&self.stored[..]).take(self.plain_len as u64 + 1);
                gzip.read_to_end(&mut plain).ok().map(|_| plain.into())
            }
        };
        plain.filter(|plain| plain.len() == self.plain_len).ok_or_else(|| damaged(self.start))
    }
}

fn damaged(start: u64) -> io::Error {
    unreadable(format_args!("the block at byte {start} is damaged"))
}

fn has_checksums(checked: &[u8], kind: u8, chunk_len: usize, sums: &[u8]) -> bool {
    let sum: fn(&[u8]) -> u32 = match kind {
        0 => return true,
        1 => crc32fast::hash,
        2 => crc32c::crc32c,
        _ => return false,
    };
    chunk_len > 0
        && checked
            .chunks(chunk_len)
            .flat_map(|chunk| sum(chunk).to_be_bytes())
            .eq(sums.iter().copied())
}
