//! Thrift's binary and compact protocols, over its buffered and framed transports. Nothing here knows a service.
//!
//! A message describes itself, so it is decoded into a tree of [values](value::Value) without a schema. A service then takes the
//! fields that it knows by their numbers, and so ignores the others, as generated code does.
//!
//! The decoder believes no length. What it allocates grows with the bytes that have arrived, up to these limits.

mod decode;
mod encode;
#[cfg(test)]
mod tests;
mod value;

pub(super) use self::value::{Field, Map, Record, Set, Struct};

/// The bytes of a message, if the transport has no frames. It is the default of Thrift's libraries.
const MAX_MESSAGE_BYTES: usize = 100 << 20;
/// How deep structs and containers may be nested. It is the default of Thrift's libraries.
const MAX_DEPTH: usize = 64;
/// How many fields and elements of containers a message may have in all.
const MAX_VALUES: usize = 10_000_000;
const MAX_NAME_BYTES: usize = 256;

/// What the top half of a message's first word is in the binary protocol.
const BINARY_VERSION: u32 = 0x8001;
/// What a message's first byte is in the compact protocol.
const COMPACT_ID: u8 = 0x82;
const COMPACT_VERSION: u8 = 1;

/// How messages are written. A client and a server have to agree on it, since nothing negotiates it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Codec {
    pub(super) protocol: Protocol,
    pub(super) transport: Transport,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Protocol {
    Binary,
    Compact,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Transport {
    /// Messages follow each other with nothing between them.
    Buffered,
    /// Each message has its length before it. One that is read may have `max_bytes`.
    Framed { max_bytes: usize },
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Message {
    pub(super) method: String,
    pub(super) kind: Kind,
    /// A reply repeats that of its call.
    pub(super) sequence: i32,
    /// The arguments of a call. In a reply, field 0 is the result and the others are the declared exceptions.
    pub(super) body: Struct,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::FromRepr)]
#[repr(u8)]
pub(super) enum Kind {
    Call = 1,
    Reply = 2,
    /// A failure that the method does not declare.
    Exception = 3,
    Oneway = 4,
}

/// The failures that any method can have. Thrift calls them application exceptions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Undeclared {
    UnknownMethod = 1,
    InternalError = 6,
}

impl Undeclared {
    /// The body of a message of the kind [`Kind::Exception`].
    pub(super) fn body(self, message: String) -> Struct {
        Struct::default().with(1, message).with(2, self as i32)
    }
}
