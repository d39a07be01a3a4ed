//! The figures that four-letter words report.

use std::time::Duration;

use crate::{OpKind, SessionId};

/// Packets, and the latency of replies in milliseconds.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub(super) received: u64,
    pub(super) sent: u64,
    replies: u64,
    total_latency: i64,
    pub(super) min_latency: i64,
    pub(super) max_latency: i64,
}

impl Counts {
    pub(super) fn of_reply(latency: i64) -> Self {
        Self {
            received: 0,
            sent: 1,
            replies: 1,
            total_latency: latency,
            min_latency: latency,
            max_latency: latency,
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        if self.replies == 0 || other.replies > 0 && other.min_latency < self.min_latency {
            self.min_latency = other.min_latency;
        }
        self.max_latency = self.max_latency.max(other.max_latency);
        self.received += other.received;
        self.sent += other.sent;
        self.replies += other.replies;
        self.total_latency += other.total_latency;
    }

    pub(super) fn mean_latency(&self) -> f64 {
        self.total_latency as f64 / self.replies.max(1) as f64
    }
}

/// What has passed over one connection.
#[derive(Clone, Copy, Default)]
pub(super) struct Traffic {
    pub(super) counts: Counts,
    /// Its session and that one's timeout, after the handshake.
    pub(super) session: Option<(SessionId, Duration)>,
    /// The client's number for its last ordinary request.
    pub(super) last_xid: Option<i32>,
    pub(super) last: LastReply,
}

#[derive(Clone, Copy, Default)]
pub(super) struct LastReply {
    /// None for the handshake.
    pub(super) kind: Option<OpKind>,
    pub(super) zxid: i64,
    pub(super) time: i64,
    pub(super) latency: i64,
}

impl Traffic {
    pub(super) fn replied(&mut self, xid: i32, reply: LastReply) {
        self.counts.add(&Counts::of_reply(reply.latency));
        self.last_xid = Some(xid).filter(|xid| *xid >= 0).or(self.last_xid);
        self.last = reply;
    }
}
