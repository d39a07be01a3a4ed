//! The protocol on one connection, without its socket: bytes in, and bytes into the peer's outbox.

use std::net::SocketAddr;
use std::sync::Arc;

use bytes::{Buf, BytesMut};

use super::decode::{self, Call, Hello};
use super::jute::{Decoded, Malformed};
use super::peer::Peer;
use super::service::Service;
use super::traffic::LastReply;
use super::{encode, words};
use crate::state::{Connection, State, Status};
use crate::{ErrorKind, OpKind, SessionId};

/// How a TLS handshake starts, and the fatal `handshake_failure` alert that declines it.
const TLS_HELLO: [u8; 2] = [0x16, 0x03];
const TLS_ALERT: [u8; 7] = [0x15, 0x03, 0x03, 0x00, 0x02, 0x02, 0x28];
/// The most frames handled at once, while other connections, the hooks and the ticker wait.
const FRAMES_PER_TURN: usize = 128;

pub(super) struct Conversation {
    pub(super) service: Arc<Service>,
    pub(super) peer: Arc<Peer>,
    pub(super) session: Option<SessionId>,
}

/// When requests arrived and when they are handled, in milliseconds since the Unix epoch.
#[derive(Clone, Copy)]
pub(super) struct Times {
    pub(super) arrived: i64,
    pub(super) now: i64,
}

impl Conversation {
    pub(super) fn new(service: Arc<Service>, client: SocketAddr) -> Self {
        Self { peer: service.add(client), service, session: None }
    }

    /// Handles the whole frames at the start of `input`, as many as fit in one turn and as there is
    /// room to answer. Returns whether it needs more input to go on.
    pub(super) fn advance(
        &mut self,
        state: &mut State,
        input: &mut BytesMut,
        times: Times,
    ) -> bool {
        if state.status == Status::Stopped {
            self.hang_up();
        }
        for _ in 0..FRAMES_PER_TURN {
            if !self.peer.outbox().has_room() {
                break;
            }
            match self.step(state, input, times) {
                Ok(0) => return true,
                Ok(used) => input.advance(used),
                Err(Malformed(cause)) => {
                    tracing::warn!(client = %self.peer.address, "closing a connection: {cause}");
                    self.hang_up();
                }
            }
        }
        false
    }

    fn hang_up(&self) {
        self.peer.outbox().is_closing = true;
    }

    fn step(&mut self, state: &mut State, input: &[u8], times: Times) -> Decoded<usize> {
        let Some((prefix, rest)) = input.split_first_chunk::<4>() else { return Ok(0) };
        if self.session.is_none() && prefix.starts_with(&TLS_HELLO) {
            self.peer.outbox().unsent.extend(TLS_ALERT);
            return Err(Malformed("TLS is not implemented"));
        }
        if self.session.is_none() && prefix.iter().all(u8::is_ascii_lowercase) {
            self.peer.outbox().traffic.counts.received += 1;
            let answer = words::answer(prefix, &self.service, state);
            self.peer.outbox().unsent.extend(answer.as_bytes());
            self.hang_up();
            return Ok(prefix.len());
        }

        let length = u32::from_be_bytes(*prefix) as usize;
        if length > self.service.emulator.config().max_frame_bytes {
            return Err(Malformed("a frame is over the size limit"));
        }
        let Some(frame) = rest.get(..length) else { return Ok(0) };
        self.peer.outbox().traffic.counts.received += 1;
        match self.session {
            None => self.greet(state, &decode::hello(frame)?, times)?,
            Some(session) => {
                let (xid, call) = decode::call(frame)?;
                self.answer(state, session, xid, call, times);
            }
        }
        Ok(prefix.len() + length)
    }

    fn greet(&mut self, state: &mut State, hello: &Hello, times: Times) -> Decoded<()> {
        if hello.last_zxid > state.zxid() {
            return Err(Malformed("the client has seen later transactions than this server"));
        }
        let timeout = self.service.emulator.config().negotiate(hello.timeout);
        let connection = Connection::new(self.peer.clone(), Some(self.peer.address));
        self.session = match hello.session {
            None => Some(state.open_session(timeout, connection)),
            Some(id) => {
                // ZooKeeper closes the session's old connection before it looks at the password.
                state.disconnect(id);
                let is_owner = hello.password == self.service.password(id)[..];
                (is_owner && state.resume_session(id, timeout, connection)).then_some(id)
            }
        };

        let mut outbox = self.peer.outbox();
        let granted = self.session.map(|id| (id, timeout, self.service.password(id)));
        encode::welcome(&mut outbox.unsent, hello, granted);
        outbox.traffic.replied(0, times.reply(None, state.zxid()));
        outbox.traffic.session = self.session.zip(Some(timeout));
        outbox.is_closing |= self.session.is_none();
        drop(outbox);
        self.session.inspect(|id| state.flush_events(*id));
        Ok(())
    }

    fn answer(&self, state: &mut State, session: SessionId, xid: i32, call: Call, times: Times) {
        let request = match call {
            Call::Request(request) => request,
            Call::Refused(error) => {
                return encode::refusal(&mut self.peer.outbox().unsent, xid, state.zxid(), error);
            }
            Call::Sasl => return encode::no_sasl(&mut self.peer.outbox().unsent, xid),
            Call::UnknownOpcode => {
                encode::refusal(&mut self.peer.outbox().unsent, xid, -1, ErrorKind::Unimplemented);
                return self.hang_up();
            }
        };
        let result = state.handle(session, &request, times.now);
        let is_lost = state.lost_replies.take(session, &request);

        let mut outbox = self.peer.outbox();
        if !is_lost && !outbox.has_overflowed {
            encode::reply(&mut outbox.unsent, xid, state.zxid(), &request, &result);
            outbox.traffic.replied(xid, times.reply(Some(request.kind()), state.zxid()));
        }
        outbox.is_closing |=
            is_lost || result.is_err_and(|error| error.kind() == ErrorKind::AuthFailed);
    }

    /// Lets go of the session, unless that has let go first and may be another connection's by now.
    pub(super) fn leave(&self) {
        self.service.emulator.with_state(|state, _| {
            let is_attached = !self.peer.outbox().is_detached;
            self.session.filter(|_| is_attached).map(|session| state.disconnect(session))
        });
    }
}

impl Times {
    fn reply(self, kind: Option<OpKind>, zxid: i64) -> LastReply {
        LastReply { kind, zxid, time: self.now, latency: self.now - self.arrived }
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        self.leave();
        self.service.remove(&self.peer);
    }
}
