//! Names and describes sessions.

use std::fmt;
use std::net::SocketAddr;
use std::num::ParseIntError;
use std::str::FromStr;
use std::time::Duration;

/// Identifies a session. An emulator never gives out the same id twice.
///
/// It converts from and to the `i64` that other ZooKeeper clients report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionId(pub(crate) i64);

impl From<i64> for SessionId {
    fn from(id: i64) -> Self {
        Self(id)
    }
}

impl From<SessionId> for i64 {
    fn from(id: SessionId) -> Self {
        id.0
    }
}

/// Reads an id in decimal, or in hexadecimal after `0x`, which is how one displays.
impl FromStr for SessionId {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        text.strip_prefix("0x").map_or(text.parse(), |hex| i64::from_str_radix(hex, 16)).map(Self)
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// An open session, as [`Emulator::sessions`](crate::Emulator::sessions) lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SessionInfo {
    /// Its id.
    pub id: SessionId,
    /// The timeout that the server granted.
    pub timeout: Duration,
    /// Where its client connects from. None for an in-process client, and between connections.
    pub client: Option<SocketAddr>,
    /// The paths of its ephemeral nodes, sorted.
    pub ephemerals: Vec<String>,
    /// The paths that it watches, sorted.
    pub watches: Vec<String>,
}
