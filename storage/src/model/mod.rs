//! The data model: keys, the entries stored under them, batches of entries, and ranges of rows.

mod batch;
mod entry;
pub(crate) mod key;
mod range;

pub use self::batch::{Batch, BatchBuilder};
pub(crate) use self::entry::Body;
pub use self::entry::Entry;
pub use self::key::{Column, Key, Scope};
pub(crate) use self::range::FIRST_ROW;
pub use self::range::RowRange;
