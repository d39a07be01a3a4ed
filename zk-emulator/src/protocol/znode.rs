//! Describes the nodes of the tree.

use std::time::Duration;

use bytes::Bytes;

use crate::SessionId;

/// How long a new node lives, and whether its name gets a sequence number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CreateMode {
    /// Lives until it is deleted.
    Persistent,
    /// Lives until it is deleted or its session ends.
    Ephemeral,
    /// Persistent, with ten digits that rise with each child of the parent added to its name.
    PersistentSequential,
    /// Ephemeral, with ten digits that rise with each child of the parent added to its name.
    EphemeralSequential,
    /// Lives until a [sweep](crate::Emulator::sweep) finds that its last child has gone.
    Container,
    /// Lives until a [sweep](crate::Emulator::sweep) finds it childless, with data that has not been
    /// set for longer than this: from a millisecond to 34 years.
    PersistentWithTtl(Duration),
    /// The same, with a sequence number added to its name.
    PersistentSequentialWithTtl(Duration),
}

impl CreateMode {
    pub(crate) fn is_ephemeral(self) -> bool {
        matches!(self, Self::Ephemeral | Self::EphemeralSequential)
    }

    pub(crate) fn is_sequential(self) -> bool {
        matches!(
            self,
            Self::PersistentSequential
                | Self::EphemeralSequential
                | Self::PersistentSequentialWithTtl(_)
        )
    }

    pub(crate) fn ttl(self) -> Option<Duration> {
        match self {
            Self::PersistentWithTtl(ttl) | Self::PersistentSequentialWithTtl(ttl) => Some(ttl),
            _ => None,
        }
    }
}

/// A node's versions and history, under ZooKeeper's own names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stat {
    /// The transaction that created the node.
    pub czxid: i64,
    /// The transaction that last set its data.
    pub mzxid: i64,
    /// The transaction that last added or removed a child.
    pub pzxid: i64,
    /// When it was created, in milliseconds since the Unix epoch.
    pub ctime: i64,
    /// When its data was last set, in milliseconds since the Unix epoch.
    pub mtime: i64,
    /// How often its data has been set.
    pub version: i32,
    /// How often a child has been added or removed.
    pub cversion: i32,
    /// How often its access control list has been set.
    pub aversion: i32,
    /// The session that owns it, if it is ephemeral.
    pub ephemeral_owner: Option<SessionId>,
    /// The size of its data.
    pub data_length: usize,
    /// How many children it has.
    pub num_children: usize,
}

/// A node, as [`Emulator::dump`](crate::Emulator::dump) lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Znode {
    /// Its path.
    pub path: String,
    /// Its data. None if a client gave it null, which ZooKeeper tells from empty data.
    pub data: Option<Bytes>,
    /// Its versions and history.
    pub stat: Stat,
}
