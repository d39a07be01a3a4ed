//! The nouns of the system, and the records that describe it in ZooKeeper and the metadata table.

mod cell;
mod columns;
mod extent;
mod extent_map;
mod ids;
mod iterator;
pub(crate) mod json;
pub(crate) mod layout;
pub mod limits;
pub(crate) mod record;
mod spot;
mod step;
mod table;
mod tablet_row;
pub(crate) mod transaction;
pub(crate) mod visibility;

pub use self::cell::Cell;
pub(crate) use self::cell::{CellRef, copy};
pub(crate) use self::columns::Columns;
pub use self::extent::Extent;
pub(crate) use self::extent_map::ExtentMap;
pub(crate) use self::ids::{Instance, Server};
pub use self::ids::{LockId, NodeId, NodeKind, TableId, TransactionId};
pub use self::iterator::{CellPart, Comparison, IteratorOptions, IteratorScope};
pub(crate) use self::spot::Spot;
pub use self::step::Step;
pub(crate) use self::table::validate_namespace;
pub(crate) use self::table::{Retention, TableRecord, TableSettings, TableState, validate_name};
pub(crate) use self::tablet_row::{
    FileRef, Location, Recovery, TabletRow, covers_table, metadata_key,
};
pub(crate) use self::transaction::Transaction;
