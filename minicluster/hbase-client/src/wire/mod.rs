//! HBase's wire format. minicluster's servers use it too, and it is no part of this crate's API.

#![allow(
    missing_docs,
    clippy::exhaustive_enums,
    clippy::exhaustive_structs,
    reason = "only minicluster uses it, and depends on this very version"
)]

pub mod cells;
pub mod frames;
pub mod names;

use bytes::{Buf, Bytes};

/// The messages of HBase's services.
#[allow(clippy::all, reason = "generated")]
pub mod pb {
    include!("../../proto/generated/hbase.pb.rs");
}

/// The messages of HBase's filters and comparators.
#[allow(clippy::all, reason = "generated")]
pub mod filter {
    /// The Java package of all their classes.
    pub const PACKAGE: &str = "org.apache.hadoop.hbase.filter.";

    include!("../../proto/generated/hbase.filter.rs");
}

/// What HBase writes before a protobuf that it stores in a cell or a znode.
pub const PROTOBUF_MAGIC: &[u8] = b"PBUF";

pub fn take(bytes: &mut Bytes, len: usize) -> Option<Bytes> {
    (len <= bytes.len()).then(|| bytes.split_to(len))
}

/// Takes a length of four bytes, and then that many.
pub fn take_sized(bytes: &mut Bytes) -> Option<Bytes> {
    let len = bytes.try_get_u32().ok()?;
    take(bytes, len as usize)
}
