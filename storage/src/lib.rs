//! The storage of [minicluster](https://docs.rs/minicluster), which re-exports all that is documented
//! here. Depend on this crate only to write or check a [`FileSystem`](fs::FileSystem) or a
//! [`LogCloser`](fs::LogCloser) without a cluster: see [`fs`].
//!
//! The engine on top of the filesystem, with its logs, memtables and sorted files, is not part of the API.

mod closing;
mod codec;
mod error;
pub mod fs;
#[doc(hidden)]
pub mod internal;
mod log;
mod memtable;
mod model;
mod read;
mod retry;
mod sorted;
#[cfg(test)]
mod tests;

pub use bytes::Bytes;
pub use error::{Error, ErrorKind, Result};
use internal::*;
pub use model::RowRange;
