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

#![cfg_attr(not(feature = "server"), allow(dead_code, reason = "only sockets make some requests"))]

mod client;
mod config;
mod emulator;
mod error;
mod link;
mod lost_reply;
mod protocol;
mod state;
#[cfg(test)]
mod tests;
#[cfg(feature = "server")]
mod wire;

pub use client::{Client, Heartbeat, Watch};
pub use config::Config;
pub use emulator::Emulator;
pub use error::{Error, ErrorKind, Result};
pub use link::{Delivery, Link, Message};
pub use lost_reply::{LostReply, RequestFilter};
pub use protocol::{
    CreateMode, EventKind, Op, OpKind, OpResult, SessionId, SessionInfo, Stat, WatchEvent, Znode,
};
#[cfg(feature = "server")]
pub use wire::Server;
