//! Other systems' protocols, and what they have in common.
//!
//! A front end translates, and does nothing else. It reads and writes through a
//! [`TabletHandle`](crate::tablet_server::TabletHandle), and changes tables as a client of the manager. The
//! Thrift gateway is a node of its own, and a client of the HBase front end.

#[cfg(feature = "accumulo")]
pub(crate) mod accumulo;
mod calls;
#[cfg(test)]
mod fixtures;
#[cfg(test)]
mod fuzz;
#[cfg(feature = "hbase")]
pub(crate) mod hbase;
mod listener;
mod ports;
mod procedures;
mod publishing;
mod record_cache;
#[cfg(feature = "hbase")]
pub(crate) mod thrift;
#[cfg(any(feature = "accumulo", feature = "hbase"))]
mod thrift_codec;
mod zookeeper;
