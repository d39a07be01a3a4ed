//! What the cluster keeps in ZooKeeper, and how a node gets at it.

mod lock;
pub(crate) mod paths;
mod zookeeper;

pub use self::lock::ServiceLock;
pub(crate) use self::zookeeper::{ZooKeeper, found};
