//! What reads return.

use bytes::Bytes;

use crate::rpc::proto;

/// One version of one column of a row.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cell {
    /// The row's key.
    pub row: Bytes,
    /// The column's family.
    pub family: Bytes,
    /// The column's name within its family.
    pub qualifier: Bytes,
    /// Milliseconds since the Unix epoch, unless the writer chose it.
    pub timestamp: u64,
    /// The value.
    pub value: Bytes,
}

impl Cell {
    pub(super) fn new(
        proto::Cell { row, family, qualifier, timestamp, value }: proto::Cell,
    ) -> Self {
        Self { row, family, qualifier, timestamp, value }
    }
}

pub(super) fn copy(bytes: impl AsRef<[u8]>) -> Bytes {
    Bytes::copy_from_slice(bytes.as_ref())
}
