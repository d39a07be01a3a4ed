//! Which sessions are alive.
//!
//! Expiry counts ticks, not elapsed time. When the clock jumps or the process stalls, the ticker
//! skips what it missed, so sessions that had no chance to send a heartbeat survive.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{SessionId, WatchEvent};

/// Where a session's notifications go. Called with the server locked, so it must not block.
pub(crate) trait Sink: Send + Sync {
    fn watch_fired(&self, event: &WatchEvent);
    fn session_ended(&self);
}

struct Session {
    timeout_ticks: u64,
    silent_ticks: u64,
    sink: Arc<dyn Sink>,
}

#[derive(Default)]
pub(super) struct Sessions {
    open: BTreeMap<SessionId, Session>,
    last_id: i64,
}

impl Sessions {
    pub(super) fn open(&mut self, timeout_ticks: u64, sink: Arc<dyn Sink>) -> SessionId {
        self.last_id += 1;
        let id = SessionId(self.last_id);
        self.open.insert(id, Session { timeout_ticks, silent_ticks: 0, sink });
        id
    }

    pub(super) fn remove(&mut self, id: SessionId) -> Option<Arc<dyn Sink>> {
        self.open.remove(&id).map(|session| session.sink)
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = SessionId> {
        self.open.keys().copied()
    }

    /// Records a sign of life. Returns whether the session is open.
    pub(super) fn touch(&mut self, id: SessionId) -> bool {
        self.open.get_mut(&id).map(|session| session.silent_ticks = 0).is_some()
    }

    /// Returns the sessions that have now been silent for too long. The first tick after a sign of
    /// life ends only part of an interval, so it does not count.
    pub(super) fn tick(&mut self) -> Vec<SessionId> {
        let mut overdue = Vec::new();
        for (id, session) in &mut self.open {
            session.silent_ticks += 1;
            if session.silent_ticks > session.timeout_ticks {
                overdue.push(*id);
            }
        }
        overdue
    }

    pub(super) fn notify(&self, id: SessionId, event: &WatchEvent) {
        if let Some(session) = self.open.get(&id) {
            session.sink.watch_fired(event);
        }
    }
}
