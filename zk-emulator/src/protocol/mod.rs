//! What clients and the server say to each other, whether in process or over a socket.

pub(crate) mod acl;
mod op;
pub(crate) mod path;
mod request;
mod session;
mod watch;
mod znode;

pub(crate) use self::op::Action;
pub use self::op::{Op, OpResult};
pub use self::request::OpKind;
pub(crate) use self::request::{Read, Request, Response};
pub use self::session::{SessionId, SessionInfo};
pub use self::watch::{EventKind, WatchEvent};
pub(crate) use self::watch::{KnownWatches, WatchKind, WatchMode};
pub use self::znode::{CreateMode, Stat, Znode};
