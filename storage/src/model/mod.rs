//! The data model: keys, the entries stored under them, batches and runs of entries, and ranges of rows.

mod batch;
mod entry;
pub(crate) mod key;
mod range;
mod row;
mod run;

pub use self::batch::{Batch, BatchBuilder};
pub(crate) use self::entry::encode_body;
pub use self::entry::{Entry, EntryKind, EntryRef};
pub use self::key::{Column, ColumnSet, Key, Scope};
pub(crate) use self::range::FIRST_ROW;
pub use self::range::RowRange;
pub use self::row::CurrentRow;
pub(crate) use self::run::{Clip, Run, Slot};
