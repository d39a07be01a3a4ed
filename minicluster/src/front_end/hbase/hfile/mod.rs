//! Reads HBase's own sorted files, in version 3, from the first cell to the last.
//!
//! ```text
//! file     block…  trailer
//! trailer  "TRABLK\"$"  FileTrailer  padding  minor version:u8  major version:u24      (4 KiB in all)
//! ```
//!
//! Some [blocks](block) hold [cells], and one holds the `FileInfo`, which says how cells are laid out.
//! The others are indexes and Bloom filters. A single pass needs none of those, but checks them too, so that a
//! file which HBase could not read is not taken for sound.

mod block;
mod cells;
#[cfg(test)]
mod tests;

use std::io::{self, Read, Seek, SeekFrom};

use bytes::Bytes;
use minicluster_hbase_client::wire::PROTOBUF_MAGIC;
use prost::Message;

use self::block::{Block, Compression};
pub(super) use self::cells::FileCell;
use self::cells::{Cells, Layout};
use super::pb::{FileInfo, FileTrailer};

const TRAILER_BYTES: u64 = 4096;
const TRAILER_MAGIC: &[u8] = b"TRABLK\"$";
const VERSION: u32 = 3;

/// The error for a file that is damaged, or uses something that is not implemented.
fn unreadable(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

pub(super) struct HFile<F> {
    file: F,
    compression: Compression,
    layout: Layout,
    /// Where the next block starts, and where the trailer does.
    position: u64,
    end: u64,
    /// What is left of the current block.
    cells: Cells,
    /// How many more cells the trailer has promised.
    cells_left: u64,
}

impl<F: Read + Seek> HFile<F> {
    pub(super) fn open(mut file: F) -> io::Result<Self> {
        let end = file.seek(SeekFrom::End(0))?.checked_sub(TRAILER_BYTES);
        let end = end.ok_or_else(|| unreadable("it is too short for an HFile"))?;
        let trailer = read_trailer(&mut file, end)?;
        if trailer.encryption_key.is_some() {
            return Err(unreadable("minicluster does not support encrypted HFiles"));
        }
        let compression = Compression::numbered(trailer.compression())?;
        let info = Block::read(&mut file, trailer.info_offset..end)?;
        let info = (info.kind == *b"FILEINF2").then(|| info.contents(compression)).transpose()?;
        let info = info.and_then(|info| {
            FileInfo::decode_length_delimited(info.strip_prefix(PROTOBUF_MAGIC)?).ok()
        });
        let layout = Layout::of(&info.ok_or_else(|| unreadable("its file info is damaged"))?);
        let (cells, cells_left) = (Cells::plain(Bytes::new(), layout), trailer.cell_count);
        Ok(Self { file, compression, layout, position: 0, end, cells, cells_left })
    }

    /// Only when this returns `None` has the whole file been found sound.
    pub(super) fn next(&mut self) -> io::Result<Option<FileCell>> {
        while self.cells.is_empty() && self.position < self.end {
            let block = Block::read(&mut self.file, self.position..self.end)?;
            self.position = block.end;
            self.cells = match &block.kind {
                b"DATABLK*" => Cells::plain(block.contents(self.compression)?, self.layout),
                b"DATABLKE" => Cells::encoded(block.contents(self.compression)?, self.layout)?,
                _ => continue,
            };
        }
        if self.cells.is_empty() != (self.cells_left == 0) {
            return Err(unreadable("it does not have as many cells as its trailer says"));
        }
        self.cells_left = self.cells_left.saturating_sub(1);
        (!self.cells.is_empty()).then(|| self.cells.next()).transpose()
    }
}

fn read_trailer(file: &mut (impl Read + Seek), at: u64) -> io::Result<FileTrailer> {
    let mut trailer = [0; TRAILER_BYTES as usize];
    file.seek(SeekFrom::Start(at))?;
    file.read_exact(&mut trailer)?;
    let [ref body @ .., _minor, high, middle, low] = trailer;
    let body = body
        .strip_prefix(TRAILER_MAGIC)
        .filter(|_| u32::from_be_bytes([0, high, middle, low]) == VERSION);
    let body = body.ok_or_else(|| unreadable("it does not end like an HFile of version 3"))?;
    FileTrailer::decode_length_delimited(body).map_err(|_| unreadable("its trailer is damaged"))
}
