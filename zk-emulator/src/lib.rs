//! An in-memory ZooKeeper for tests.
//!
//! An [`Emulator`] behaves like one standalone ZooKeeper 3.8, and has hooks for what is hard to provoke in
//! a real one: an expired session, a lost reply, late events, a pause.
//!
//! # For any client
//!
//! `Server` (the feature `server`, on by default) puts an emulator on a port. It works in synchronous
//! tests too, and the command `zk-emulator` does the same for other languages.
//!
//! ```
//! # #[cfg(feature = "server")]
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use zk_emulator::{Config, OpKind, Server};
//! use zookeeper_client::{Acls, Client, CreateMode, Error};
//!
//! let server = Server::start(Config::default(), 0)?;
//! let client = Client::connect(&server.address().to_string()).await?;
//!
//! server.emulator().lose_reply(OpKind::Create);
//! let options = CreateMode::Ephemeral.with_acls(Acls::anyone_all());
//! assert_eq!(client.create("/leader", b"", &options).await, Err(Error::ConnectionLoss));
//! assert!(client.check_stat("/leader").await?.is_some()); // it was created all the same
//! # Ok(())
//! # }
//! # #[cfg(not(feature = "server"))] fn main() {}
//! ```
//!
//! # In process
//!
//! The emulator's own [`Client`] needs no socket. All time is `tokio::time`, so on a paused clock a
//! session timeout costs nothing.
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
//! zookeeper.expire_session(leader.session_id());
//! assert_eq!(watch.await?.kind, EventKind::Deleted);
//! # Ok(())
//! # }
//! ```

#![cfg_attr(not(feature = "server"), allow(dead_code, reason = "only sockets make some requests"))]

mod client;
mod config;
mod emulator;
mod error;
#[doc(hidden)]
pub mod internal;
mod journal;
mod link;
mod lost_reply;
mod protocol;
mod state;
#[cfg(test)]
mod tests;
#[cfg(feature = "server")]
mod wire;

pub use bytes::Bytes;
pub use client::{Client, Watch};
pub use config::Config;
pub use emulator::Emulator;
pub use error::{Error, ErrorKind, Result};
use internal::*;
pub use lost_reply::{LostReply, RequestFilter};
pub use protocol::{
    CreateMode, EventKind, Op, OpKind, OpResult, SessionId, SessionInfo, Stat, WatchEvent, Znode,
};
#[cfg(feature = "server")]
pub use wire::Server;
