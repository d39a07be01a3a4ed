//! The primitives of the file formats. Fixed-width integers are big-endian; varints are LEB128.

use bytes::{BufMut, Bytes};

pub(crate) const CHECKSUM_LEN: usize = 4;

pub(crate) trait Encode: BufMut {
    fn put_varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.put_u8(value as u8 | 0x80);
            value >>= 7;
        }
        self.put_u8(value as u8);
    }

    /// Writes a varint length and then the bytes.
    fn put_sized(&mut self, bytes: &[u8]) {
        self.put_varint(bytes.len() as u64);
        self.put_slice(bytes);
    }
}

impl<B: BufMut> Encode for B {}

/// Appends the CRC-32 of everything in `buffer` from `start` on.
pub(crate) fn seal(buffer: &mut Vec<u8>, start: usize) {
    let checksum = crc32fast::hash(&buffer[start..]);
    buffer.put_u32(checksum);
}

/// Strips the checksum that [`seal`] appended, if it matches.
pub(crate) fn unseal(sealed: &Bytes) -> Option<Bytes> {
    let (content, checksum) = sealed.split_last_chunk::<CHECKSUM_LEN>()?;
    (crc32fast::hash(content) == u32::from_be_bytes(*checksum)).then(|| sealed.slice_ref(content))
}

/// Reads untrusted bytes: each method returns `None` where they run out or are malformed.
pub(crate) struct Decoder {
    bytes: Bytes,
    position: usize,
}

impl Decoder {
    pub(crate) fn new(bytes: Bytes) -> Self {
        Self { bytes, position: 0 }
    }

    pub(crate) fn position(&self) -> usize {
        self.position
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.position == self.bytes.len()
    }

    pub(crate) fn slice(&mut self, len: usize) -> Option<&[u8]> {
        let slice = self.bytes.get(self.position..self.position.checked_add(len)?)?;
        self.position += len;
        Some(slice)
    }

    pub(crate) fn bytes(&mut self, len: usize) -> Option<Bytes> {
        self.slice(len)?;
        Some(self.bytes.slice(self.position - len..self.position))
    }

    pub(crate) fn sized(&mut self) -> Option<Bytes> {
        let len = self.len()?;
        self.bytes(len)
    }

    pub(crate) fn rest(self) -> Bytes {
        self.bytes.slice(self.position..)
    }

    pub(crate) fn u32(&mut self) -> Option<u32> {
        Some(u32::from_be_bytes(self.slice(4)?.try_into().ok()?))
    }

    pub(crate) fn u64(&mut self) -> Option<u64> {
        Some(u64::from_be_bytes(self.slice(8)?.try_into().ok()?))
    }

    pub(crate) fn len(&mut self) -> Option<usize> {
        self.varint()?.try_into().ok()
    }

    pub(crate) fn varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.slice(1)?[0];
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }
}
