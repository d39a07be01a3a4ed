//! Jute, ZooKeeper's encoding: big-endian numbers, and lengths before buffers, strings and lists.
//!
//! A length is only a claim. Nothing here allocates for bytes that have not arrived.

use bytes::{BufMut, Bytes};

/// A frame that cannot be decoded, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Malformed(pub(super) &'static str);

pub(super) type Decoded<T> = Result<T, Malformed>;

pub(super) struct Reader<'a>(pub(super) &'a [u8]);

impl<'a> Reader<'a> {
    const SHORT: Malformed = Malformed("a frame ends in the middle of a field");

    fn array<const N: usize>(&mut self) -> Decoded<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk().ok_or(Self::SHORT)?;
        self.0 = rest;
        Ok(*array)
    }

    pub(super) fn bool(&mut self) -> Decoded<bool> {
        self.array().map(|[byte]| byte != 0)
    }

    pub(super) fn int(&mut self) -> Decoded<i32> {
        self.array().map(i32::from_be_bytes)
    }

    pub(super) fn long(&mut self) -> Decoded<i64> {
        self.array().map(i64::from_be_bytes)
    }

    /// None stands for null.
    fn length(&mut self) -> Decoded<Option<usize>> {
        match self.int()? {
            -1 => Ok(None),
            length => length.try_into().map(Some).map_err(|_| Malformed("a length is negative")),
        }
    }

    fn slice(&mut self) -> Decoded<Option<&'a [u8]>> {
        self.length()?.map(|length| self.0.split_off(..length).ok_or(Self::SHORT)).transpose()
    }

    /// Copies, so that a small node does not keep a whole read buffer alive.
    pub(super) fn buffer(&mut self) -> Decoded<Option<Bytes>> {
        Ok(self.slice()?.map(Bytes::copy_from_slice))
    }

    /// Null reads as empty, since some clients send one for the other.
    pub(super) fn string(&mut self) -> Decoded<String> {
        Ok(String::from_utf8_lossy(self.slice()?.unwrap_or_default()).into_owned())
    }

    pub(super) fn list<T>(&mut self, item: fn(&mut Self) -> Decoded<T>) -> Decoded<Vec<T>> {
        let mut items = Vec::new();
        for _ in 0..self.length()?.unwrap_or(0) {
            items.push(item(self)?);
        }
        Ok(items)
    }
}

pub(super) struct Writer<'a>(&'a mut Vec<u8>);

impl Writer<'_> {
    /// Appends to `out` what `body` writes, with its length in front.
    pub(super) fn frame(out: &mut Vec<u8>, body: impl FnOnce(&mut Writer<'_>)) {
        out.put_i32(0);
        let start = out.len();
        body(&mut Writer(out));
        let length = (out.len() - start) as i32;
        out[start - 4..start].copy_from_slice(&length.to_be_bytes());
    }

    pub(super) fn bool(&mut self, value: bool) -> &mut Self {
        self.0.put_u8(value.into());
        self
    }

    pub(super) fn int(&mut self, value: i32) -> &mut Self {
        self.0.put_i32(value);
        self
    }

    pub(super) fn long(&mut self, value: i64) -> &mut Self {
        self.0.put_i64(value);
        self
    }

    pub(super) fn buffer(&mut self, value: Option<&[u8]>) -> &mut Self {
        self.int(value.map_or(-1, |value| value.len() as i32));
        self.0.put_slice(value.unwrap_or_default());
        self
    }

    pub(super) fn string(&mut self, value: &str) -> &mut Self {
        self.buffer(Some(value.as_bytes()))
    }

    pub(super) fn list<T>(&mut self, items: &[T], item: impl Fn(&mut Self, &T)) -> &mut Self {
        self.int(items.len() as i32);
        items.iter().for_each(|value| item(self, value));
        self
    }
}
