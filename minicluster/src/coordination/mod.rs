//! What the cluster keeps in ZooKeeper, and how a node gets at it.

mod catalog;
mod lock;
pub(crate) mod paths;
mod switch;
mod zookeeper;

pub(crate) use self::catalog::Catalog;
pub use self::lock::ServiceLock;
pub(crate) use self::switch::Switch;
pub(crate) use self::zookeeper::{ZooKeeper, found};
