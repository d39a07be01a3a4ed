//! The messages between a server and an iterator host. `Link.java` in the Java kit is the other end.
//!
//! A message is its length as an `int`, a byte for its kind, and fields as Java's `DataOutput` writes them. Bytes
//! and strings follow their length, and lists their count.

use bytes::BufMut;

use crate::error::Result;
use crate::front_end::accumulo::data_input::DataInput;
use crate::front_end::accumulo::key::{Entry, Key, KeyRange, bound, key_of};
use crate::front_end::accumulo::properties::Properties;
use crate::front_end::accumulo::reading::Families;

#[derive(Clone, Copy)]
pub(super) enum ToHost {
    /// Describes a stack of iterators. It gets no answer of its own.
    Open = 1,
    /// These two ask for a batch of the stack's results.
    Seek,
    Next,
    /// The job is over. It gets no answer.
    End,
    CheckClass,
    CheckConstraints,
    /// Makes a stack of a bulk import's files.
    OpenFiles,
    RemoveFiles,
    /// Has the host write all entries beneath the stack to an RFile.
    WriteFile,
    /// Answers the host's latest question.
    Answer,
}

#[derive(Clone, Copy, strum::FromRepr)]
#[repr(u8)]
pub(super) enum FromHost {
    Done = 1,
    Failed,
    /// Asks for entries from beneath the stack.
    Read,
    /// Asks for the configuration of a table or of the system.
    Describe,
}

pub(super) struct Message(Vec<u8>);

impl Message {
    pub(super) fn new(kind: ToHost) -> Self {
        Self(vec![0, 0, 0, 0, kind as u8])
    }

    pub(super) fn into_frame(mut self) -> Vec<u8> {
        let len = self.0.len() as u32 - 4;
        self.0[..4].copy_from_slice(&len.to_be_bytes());
        self.0
    }

    pub(super) fn byte(mut self, byte: impl Into<u8>) -> Self {
        self.0.push(byte.into());
        self
    }

    /// A count that is too large for an `int` stands for no limit.
    pub(super) fn count(mut self, count: usize) -> Self {
        self.0.put_i32(count.try_into().unwrap_or(i32::MAX));
        self
    }

    pub(super) fn long(mut self, number: i64) -> Self {
        self.0.put_i64(number);
        self
    }

    pub(super) fn bytes(self, bytes: impl AsRef<[u8]>) -> Self {
        let mut message = self.count(bytes.as_ref().len());
        message.0.extend(bytes.as_ref());
        message
    }

    pub(super) fn optional<T>(self, value: Option<T>, write: impl Fn(Self, T) -> Self) -> Self {
        let message = self.byte(value.is_some());
        value.into_iter().fold(message, write)
    }

    pub(super) fn list<T>(
        self,
        elements: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        write: impl Fn(Self, T) -> Self,
    ) -> Self {
        let elements = elements.into_iter();
        let message = self.count(elements.len());
        elements.fold(message, write)
    }

    pub(super) fn properties(self, properties: &Properties) -> Self {
        self.list(properties, |message, (key, value)| message.bytes(key).bytes(value))
    }

    fn key(self, key: &Key) -> Self {
        key.column().into_iter().fold(self, Self::bytes).long(key.timestamp).byte(key.is_delete)
    }

    pub(super) fn entry(self, entry: &Entry) -> Self {
        self.key(&entry.key).bytes(&entry.value)
    }

    pub(super) fn range(self, range: &KeyRange) -> Self {
        [&range.start, &range.end].into_iter().fold(self, |message, end| {
            message
                .optional(key_of(end), Self::key)
                .byte(!matches!(end, std::ops::Bound::Excluded(_)))
        })
    }

    pub(super) fn families(self, families: &Families) -> Self {
        self.list(&families.names, Self::bytes).byte(families.is_inclusive)
    }
}

impl DataInput {
    pub(super) fn key(&mut self) -> Result<Key> {
        Ok(Key {
            row: self.bytes()?,
            family: self.bytes()?,
            qualifier: self.bytes()?,
            visibility: self.bytes()?,
            timestamp: self.long()?,
            is_delete: self.boolean()?,
        })
    }

    pub(super) fn entry(&mut self) -> Result<Entry> {
        Ok(Entry { key: self.key()?, value: self.bytes()? })
    }

    pub(super) fn range(&mut self) -> Result<KeyRange> {
        let start = bound(self.optional(Self::key)?, self.boolean()?);
        Ok(KeyRange { start, end: bound(self.optional(Self::key)?, self.boolean()?) })
    }

    pub(super) fn families(&mut self) -> Result<Families> {
        Ok(Families {
            names: self.repeated(Self::int, Self::bytes)?,
            is_inclusive: self.boolean()?,
        })
    }
}
