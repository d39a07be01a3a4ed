//! Reading what Java's `DataOutput` and Hadoop's `Writable` have written. Numbers are big-endian.

use bytes::{Buf, Bytes};

use crate::error::{Error, Result, error};

pub(super) struct DataInput {
    bytes: Bytes,
    /// What errors call the input.
    name: &'static str,
}

impl DataInput {
    pub(super) fn new(name: &'static str, bytes: Bytes) -> Self {
        Self { bytes, name }
    }

    pub(super) fn malformed(&self) -> Error {
        error!(InvalidInput, "{} is malformed", self.name)
    }

    pub(super) fn byte(&mut self) -> Result<u8> {
        self.bytes.try_get_u8().map_err(|_| self.malformed())
    }

    pub(super) fn boolean(&mut self) -> Result<bool> {
        Ok(self.byte()? != 0)
    }

    pub(super) fn int(&mut self) -> Result<i32> {
        self.bytes.try_get_i32().map_err(|_| self.malformed())
    }

    pub(super) fn long(&mut self) -> Result<i64> {
        self.bytes.try_get_i64().map_err(|_| self.malformed())
    }

    /// Hadoop's variable-length number. One that does not fit in the first byte has its sign and width there.
    pub(super) fn vlong(&mut self) -> Result<i64> {
        let (width, is_negative) = match self.byte()?.cast_signed() {
            first @ -112.. => return Ok(first.into()),
            first @ -120.. => (-112 - first, false),
            first => (-120 - first, true),
        };
        let bits = self.bytes.try_get_uint(width as usize).map_err(|_| self.malformed())?;
        Ok(if is_negative { !bits } else { bits }.cast_signed())
    }

    pub(super) fn take(&mut self, len: impl TryInto<usize>) -> Result<Bytes> {
        let len = len.try_into().ok().filter(|len| *len <= self.bytes.len());
        let len = len.ok_or_else(|| self.malformed())?;
        Ok(self.bytes.split_to(len))
    }

    /// Bytes after their length as an `int`.
    pub(super) fn bytes(&mut self) -> Result<Bytes> {
        self.int().and_then(|len| self.take(len))
    }

    /// Bytes after their length as a [`vlong`](Self::vlong), which is how Hadoop writes a `Text`.
    pub(super) fn text(&mut self) -> Result<Bytes> {
        self.vlong().and_then(|len| self.take(len))
    }

    pub(super) fn string(&mut self) -> Result<String> {
        self.bytes().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// What `writeUTF` has written.
    pub(super) fn utf(&mut self) -> Result<String> {
        let len = self.bytes.try_get_u16().map_err(|_| self.malformed())?;
        self.take(len).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// A flag, and if that is set, what `read` reads.
    pub(super) fn optional<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.boolean()?.then(|| read(self)).transpose()
    }

    /// As many elements as `count` reads. A false count does no harm, since each element uses up some input.
    pub(super) fn repeated<N: Into<i64>, T, C: FromIterator<T>>(
        &mut self,
        count: fn(&mut Self) -> Result<N>,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<C> {
        (0..count(self)?.into()).map(|_| read(self)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variable_length_numbers_are_read_as_hadoop_writes_them() {
        let cases: [(&[u8], i64); 7] = [
            (b"\x7f", 127),
            (b"\x90", -112),
            (b"\x8f\x80", 128),
            (b"\x87\x70", -113),
            (b"\x8e\x01\x00", 256),
            (b"\x88\x7f\xff\xff\xff\xff\xff\xff\xff", i64::MAX),
            (b"\x80\x7f\xff\xff\xff\xff\xff\xff\xff", i64::MIN),
        ];
        for (bytes, number) in cases {
            assert_eq!(DataInput::new("it", bytes.into()).vlong(), Ok(number));
            assert!(DataInput::new("it", bytes[..bytes.len() - 1].into()).vlong().is_err());
        }
    }
}
