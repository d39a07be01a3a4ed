//! The nouns of the system, and the records that describe it in ZooKeeper and the metadata table.

mod cell;
mod columns;
mod conventions;
mod extent;
mod extent_map;
mod ids;
mod iterator;
pub(crate) mod json;
pub(crate) mod layout;
pub mod limits;
mod names;
pub(crate) mod record;
mod snapshot;
mod spot;
mod step;
mod table;
mod tablet_row;
pub(crate) mod transaction;
pub(crate) mod visibility;

pub use self::cell::Cell;
pub(crate) use self::cell::{CellRef, copy};
pub(crate) use self::columns::Columns;
pub(crate) use self::conventions::{Conventions, successor};
pub use self::extent::Extent;
pub(crate) use self::extent_map::ExtentMap;
pub(crate) use self::ids::{Instance, Server};
pub use self::ids::{LockId, NodeId, NodeKind, TableId, TransactionId};
pub use self::iterator::{CellPart, Comparison, IteratorOptions, IteratorScope};
pub(crate) use self::names::Alphabet;
pub(crate) use self::snapshot::SnapshotRecord;
pub(crate) use self::spot::Spot;
pub use self::step::Step;
pub(crate) use self::table::{
    AccumuloTable, KeepDeleted, Retention, TableRecord, TableSettings, TableState,
};
pub(crate) use self::tablet_row::{
    FileRef, Location, NonceFile, Recovery, TabletRow, covers_table, metadata_key,
};
pub(crate) use self::transaction::Transaction;
