//! An in-memory ZooKeeper for tests.
//!
//! An [`Emulator`] is one standalone server: a tree of versioned nodes, ephemeral and sequential
//! nodes, one-shot watches, atomic multi-operations, and sessions that live by heartbeat. It keeps
//! time with `tokio::time`, so on a paused clock a session timeout costs nothing.
//!
//! ```
//! use std::time::Duration;
//! use zk_emulator::{Config, CreateMode, Emulator, EventKind};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> zk_emulator::Result<()> {
//! let zookeeper = Emulator::start(Config::default());
//! let leader = zookeeper.connect(Duration::from_secs(30));
//! let follower = zookeeper.connect(Duration::from_secs(30));
//!
//! leader.create("/leader", "me", CreateMode::Ephemeral).await?;
//! let (_, watch) = follower.watch_exists("/leader").await?;
//!
//! zookeeper.expire(leader.session_id());
//! assert_eq!(watch.await?.kind, EventKind::Deleted);
//! # Ok(())
//! # }
//! ```
//!
//! To lose or delay a client's messages, or to run its heartbeat somewhere that can be paused,
//! use [`Emulator::connect_over`] with a [`Link`].

mod client;
mod emulator;
mod error;
mod link;
mod path;
mod protocol;
mod server;
#[cfg(test)]
mod tests;

pub use client::{Client, Heartbeat, Watch};
pub use emulator::{Config, Emulator};
pub use error::{Error, ErrorKind, Result};
pub use link::{Delivery, Link, Message};
pub use protocol::{
    CreateMode, EventKind, MAX_REQUEST_BYTES, Op, OpKind, OpResult, SessionId, Stat, WatchEvent,
};
