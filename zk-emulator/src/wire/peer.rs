//! One connection as the rest of the server sees it: what waits to be sent, and its statistics.

use std::net::SocketAddr;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

use super::encode;
use super::traffic::Traffic;
use crate::WatchEvent;
use crate::state::Sink;

/// Requests wait while this much is unsent, which holds back a client that does not read.
const HIGH_WATER_BYTES: usize = 256 << 10;
/// A client that lets this much pile up is cut off. Only events can take it there, since requests wait
/// while much less is unsent. The client can come back and set its watches again.
const MAX_UNSENT_BYTES: usize = 32 << 20;

pub(super) struct Peer {
    pub(super) address: SocketAddr,
    /// When it connected, in milliseconds since the Unix epoch.
    pub(super) established: i64,
    outbox: Mutex<Outbox>,
    /// Tells the connection's task that another task has changed the outbox.
    pub(super) changed: Notify,
}

/// Replies and events share one buffer, and enter it under the state's lock. That keeps their order.
#[derive(Default)]
pub(super) struct Outbox {
    pub(super) unsent: Vec<u8>,
    /// No more requests are handled. The socket closes when what is unsent has gone.
    pub(super) is_closing: bool,
    /// The session has let go of this connection, and may have another.
    pub(super) is_detached: bool,
    /// An event was dropped, so nothing more may be added.
    pub(super) has_overflowed: bool,
    pub(super) traffic: Traffic,
}

impl Outbox {
    /// Whether to handle another request.
    pub(super) fn has_room(&self) -> bool {
        !self.is_closing && self.unsent.len() < HIGH_WATER_BYTES
    }
}

impl Peer {
    pub(super) fn new(address: SocketAddr, established: i64) -> Self {
        Self { address, established, outbox: Mutex::default(), changed: Notify::new() }
    }

    pub(super) fn outbox(&self) -> MutexGuard<'_, Outbox> {
        self.outbox.lock()
    }
}

impl Sink for Peer {
    fn watch_fired(&self, event: &WatchEvent) {
        let mut outbox = self.outbox();
        if outbox.unsent.len() > MAX_UNSENT_BYTES {
            (outbox.is_closing, outbox.has_overflowed) = (true, true);
        }
        if !outbox.has_overflowed {
            encode::event(&mut outbox.unsent, event);
            outbox.traffic.counts.sent += 1;
        }
        self.changed.notify_one();
    }

    fn detached(&self) {
        let mut outbox = self.outbox();
        (outbox.is_closing, outbox.is_detached) = (true, true);
        self.changed.notify_one();
    }
}
