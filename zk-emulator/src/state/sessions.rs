//! Which sessions are alive, and where their events go.
//!
//! Expiry counts ticks, not elapsed time. When the clock jumps or the process stalls, the ticker
//! skips what it missed, so sessions that had no chance to send a heartbeat survive.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use crate::WatchEvent;
use crate::protocol::acl::Caller;

/// The most memory that one session's undelivered events may take.
const MAX_HELD_BYTES: usize = 32 << 20;

/// Where a session's notifications go. Called with the state locked, so it must not block.
pub(crate) trait Sink: Send + Sync {
    fn watch_fired(&self, event: &WatchEvent);
    /// The session has ended, or will go on without this sink.
    fn detached(&self);
}

/// A session's link to its client. Identities and watches belong to it, and end with it.
pub(crate) struct Connection {
    pub(super) sink: Arc<dyn Sink>,
    pub(super) caller: Caller,
    /// None for an in-process client, which cannot be disconnected or replaced.
    pub(super) client: Option<SocketAddr>,
}

impl Connection {
    pub(crate) fn new(sink: Arc<dyn Sink>, client: Option<SocketAddr>) -> Self {
        Self {
            sink,
            caller: client.map_or(Caller::LOCAL, |client| Caller::at(client.ip())),
            client,
        }
    }
}

pub(super) struct Session {
    pub(super) timeout: Duration,
    pub(super) connection: Option<Connection>,
    /// The ticks since its last sign of life.
    pub(super) silent_ticks: u32,
    pub(super) holds_events: bool,
    /// Events that wait for their release, or after that for a connection.
    held: Vec<WatchEvent>,
    held_bytes: usize,
}

impl Session {
    pub(super) fn new(timeout: Duration, connection: Connection) -> Self {
        Self {
            timeout,
            connection: Some(connection),
            silent_ticks: 0,
            holds_events: false,
            held: Vec::new(),
            held_bytes: 0,
        }
    }

    pub(super) fn is_in_process(&self) -> bool {
        self.connection.as_ref().is_some_and(|connection| connection.client.is_none())
    }

    /// Returns whether it has now been silent for too long. The first tick after a sign of life ends
    /// only part of an interval, so it does not count.
    pub(super) fn tick(&mut self, tick: Duration) -> bool {
        self.silent_ticks += 1;
        tick * (self.silent_ticks - 1) >= self.timeout
    }

    /// Whether so many events are held that the session has to end, since none may be dropped.
    pub(super) fn has_overflowed(&self) -> bool {
        self.held_bytes > MAX_HELD_BYTES
    }

    pub(super) fn notify(&mut self, event: &WatchEvent) {
        match &self.connection {
            Some(connection) if !self.holds_events => connection.sink.watch_fired(event),
            _ => {
                self.held_bytes += size_of::<WatchEvent>() + event.path.len();
                self.held.push(event.clone());
            }
        }
    }

    /// Delivers the events that were held, if it now can.
    pub(super) fn flush(&mut self) {
        self.held_bytes = 0;
        std::mem::take(&mut self.held).iter().for_each(|event| self.notify(event));
    }
}
