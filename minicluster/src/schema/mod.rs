//! The nouns of the system, and the records that describe it in ZooKeeper and the metadata table.

mod extent;
mod extent_map;
mod ids;
pub(crate) mod layout;
pub mod limits;
pub(crate) mod record;
mod step;
mod table;
mod tablet_row;
pub(crate) mod transaction;

pub use self::extent::Extent;
pub(crate) use self::extent_map::ExtentMap;
pub(crate) use self::ids::{Instance, Server};
pub use self::ids::{LockId, NodeId, NodeKind, TableId, TransactionId};
pub use self::step::Step;
pub(crate) use self::table::{Retention, TableRecord, TableSettings, TableState};
pub(crate) use self::tablet_row::{
    FileRef, Location, Recovery, TabletRow, covers_table, metadata_key,
};
pub(crate) use self::transaction::Transaction;
