//! Other systems' protocols, and what they have in common.
//!
//! A front end translates, and does nothing else. It reads and writes through a
//! [`TabletHandle`](crate::tablet_server::TabletHandle), and changes tables as a client of the manager.

mod calls;
#[cfg(feature = "hbase")]
pub(crate) mod hbase;
mod listener;
mod ports;
mod procedures;
mod table_names;
mod zookeeper;
