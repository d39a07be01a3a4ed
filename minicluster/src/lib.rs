//! A whole Accumulo/HBase-style cluster that starts inside a test, and breaks on request.
//!
//! A [`MiniCluster`] has managers, tablet and scan servers, a ZooKeeper and a filesystem with leases.
//! They run the real protocols and share no memory, so a fault that a test causes is recovered from as
//! in production.
//!
//! ```
//! use minicluster::MiniCluster;
//!
//! # #[tokio::main(flavor = "current_thread", start_paused = true)]
//! # async fn main() -> minicluster::Result<()> {
//! let cluster = MiniCluster::builder().tablet_servers(2).start().await?;
//! let users = cluster.client().create_table("users").await?;
//! users.put("ada", "info", "city", "London").await?;
//!
//! cluster.server_for("users", "ada").await?.kill();
//! assert_eq!(users.get("ada", "info", "city").await?.unwrap(), "London");
//! cluster.shutdown().await
//! # }
//! ```
//!
//! # Where to look
//!
//! | To | Use |
//! |---|---|
//! | start and inspect a cluster | [`Builder`], [`MiniCluster`] |
//! | read and write | [`Client`], [`Table`], [`Mutation`], [`Scan`], [`BatchWriter`], [`limits`] |
//! | filter or combine cells on the servers | [`IteratorOptions`], [`RowIterator`] |
//! | split, merge, compact or import | [`Table::split`], [`Table::merge`], [`Table::compact`], [`Table::import`] |
//! | pause, kill or restart a node, or make it a zombie | [`NodeHandle`] |
//! | stop a node at an exact step | [`MiniCluster::at`], [`Breakpoint`] |
//! | lose or delay a message | [`MiniCluster::intercept`], [`Call`] |
//! | cut the network, or break a disk | [`MiniCluster::partition`], [`MiniCluster::disk`], [`MiniCluster::heal_all`] |
//! | freeze or advance the clock, or give any hook as a value | [`MiniCluster::execute`], [`control`] |
//! | wait for something to happen | [`MiniCluster::settle`], [`Events`] |
//! | put your own code through the same faults | [`MiniCluster::spawn_node`], [`ServiceLock`], [`zk`] |
//! | share a cluster among tests, or use it without `async` | [`BackgroundCluster`] |
//! | reach a cluster from another process | `MiniCluster::serve_gateway`, `Client::connect`, `RemoteCluster` |
//! | test code that also runs on a real HBase | `MiniCluster::hbase_client`, the module `hbase` |
//! | serve HBase's own clients | `Builder::hbase`, `MiniCluster::serve_thrift` |
//! | serve Accumulo's clients | `Builder::accumulo`, `MiniCluster::serve_accumulo_iterators` |
//! | watch a cluster in a browser | `MiniCluster::serve_monitor` |
//! | run your own workload under seeded faults | the module `chaos` |
//! | try another filesystem or way of fencing | [`fs`] |
//!
//! # Time and replay
//!
//! All time is `tokio::time`. Under `#[tokio::test(start_paused = true)]`, which needs tokio's
//! `test-util` feature, a 30-second session timeout passes in an instant. There, with a
//! [seed](Builder::seed), a test also runs the same way every time, provided that its own `select!`s are
//! `biased`. Sockets and threads of your own need a real clock: a paused one jumps ahead whenever the
//! runtime is idle.
//!
//! # Stability
//!
//! A program that compiles against what is documented here keeps compiling. Enums and structs grow, so match
//! them with `_` and `..`. The text of errors, and the run that a seed gives, can differ between releases.

#![cfg_attr(
    not(all(feature = "accumulo", feature = "chaos", feature = "hbase", feature = "monitor")),
    allow(
        dead_code,
        unnameable_types,
        unused_imports,
        reason = "the lower layers do not know which features are on"
    )
)]

#[cfg(feature = "chaos")]
pub mod chaos;
mod client;
mod cluster;
mod config;
pub mod control;
mod coordination;
mod error;
#[cfg(feature = "net")]
mod front_end;
mod iterators;
mod manager;
mod metadata;
#[cfg(feature = "monitor")]
mod monitor;
mod node;
mod reading;
#[cfg(feature = "net")]
mod remote;
#[allow(
    unnameable_types,
    reason = "generated messages are `pub`, and only conversions mention them"
)]
mod rpc;
mod scan_server;
mod schema;
mod tablet_server;

pub use bytes::Bytes;
/// A client for any HBase. [`MiniCluster::hbase_client`] connects one to a cluster in a test.
#[cfg(feature = "hbase")]
pub use minicluster_hbase_client as hbase;
pub use minicluster_storage::RowRange;
/// The ZooKeeper emulator and its client.
pub use zk_emulator as zk;

pub use crate::client::{
    BatchWriter, Client, ClientStats, Condition, FamilyOptions, Import, Mutation, ReadLevel, Scan,
    Scanner, SnapshotInfo, SortedFileWriter, Table, TableOptions, TabletInfo, TransactionInfo,
};
pub use crate::cluster::{
    Ack, BackgroundCluster, BreakpointTrap, Builder, CallTrap, DiskTrap, FileKind, MiniCluster,
    NodeContext, NodeHandle, status,
};
pub use crate::control::hook::Hook;
pub use crate::coordination::ServiceLock;
pub use crate::error::{Error, ErrorKind, Result};
#[cfg(feature = "accumulo")]
pub use crate::front_end::accumulo::AccumuloOptions;
#[cfg(feature = "hbase")]
pub use crate::front_end::hbase::HBaseOptions;
#[cfg(feature = "hbase")]
pub use crate::front_end::thrift::ThriftOptions;
pub use crate::iterators::{IteratorContext, RowIterator};
pub use crate::node::{
    Breakpoint, Call, DiskOp, Event, EventKind, Events, Hit, LossDetection, NodeState, Trap,
};
#[cfg(feature = "net")]
pub use crate::remote::RemoteCluster;
pub use crate::schema::{
    Cell, CellPart, Comparison, Extent, IteratorOptions, IteratorScope, LockId, NodeId, NodeKind,
    Step, TableId, TransactionId, limits,
};

/// The filesystem with leases, and the traits for [your own](Builder::filesystem).
pub mod fs {
    pub use minicluster_storage::fs::*;
    pub use minicluster_storage::{Error, ErrorKind, Result};
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "hbase"))]
#[doc = include_str!("../../docs/rust.md")]
struct RustApplications;

#[cfg(doctest)]
#[doc = include_str!("../../docs/faults.md")]
struct Faults;

#[cfg(doctest)]
#[doc = include_str!("../../docs/fencing.md")]
struct Fencing;

#[cfg(all(doctest, feature = "chaos"))]
#[doc = include_str!("../../docs/simulation.md")]
struct Simulation;

#[cfg(all(doctest, feature = "net"))]
#[doc = include_str!("../../docs/zookeeper.md")]
struct ZooKeeperEmulator;
