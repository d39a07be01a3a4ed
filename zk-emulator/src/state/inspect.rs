//! Looks at the state without changing it.

use std::time::Duration;

use bytes::Bytes;

use super::State;
use crate::{SessionId, SessionInfo, Znode};

/// How much the server holds.
pub(crate) struct Totals {
    pub(crate) nodes: usize,
    pub(crate) ephemerals: usize,
    pub(crate) watches: usize,
    pub(crate) sessions: usize,
    pub(crate) bytes: usize,
}

impl State {
    pub(crate) fn zxid(&self) -> i64 {
        self.zxid
    }

    pub(crate) fn session_ids(&self) -> Vec<SessionId> {
        self.sessions.keys().copied().collect()
    }

    pub(crate) fn sessions(&self) -> Vec<SessionInfo> {
        let sessions = self.sessions.iter().map(|(id, session)| SessionInfo {
            id: *id,
            timeout: session.timeout,
            client: session.connection.as_ref().and_then(|connection| connection.client),
            ephemerals: self.tree.ephemerals_of(*id).cloned().collect(),
            watches: self.watches.paths_of(*id),
        });
        sessions.collect()
    }

    pub(crate) fn time_left(&self, id: SessionId, tick: Duration) -> Option<Duration> {
        let session = self.sessions.get(&id)?;
        Some((session.timeout + tick).saturating_sub(tick * session.silent_ticks))
    }

    pub(crate) fn dump(&self) -> Vec<Znode> {
        self.tree.dump()
    }

    pub(crate) fn data(&self, path: &str) -> Option<Bytes> {
        self.tree.find(path)?.content.data.clone()
    }

    pub(crate) fn totals(&self) -> Totals {
        Totals {
            // ZooKeeper counts the root twice, under its two names.
            nodes: self.tree.len() + 1,
            ephemerals: self.tree.ephemeral_count(),
            watches: self.watches.len(),
            sessions: self.sessions.len(),
            bytes: self.tree.size(),
        }
    }
}
