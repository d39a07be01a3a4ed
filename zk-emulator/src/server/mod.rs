//! The server as a state machine: requests and ticks in, responses and notifications out.
//!
//! It does no I/O and reads no clock, so any front end can drive it. A front end supplies a
//! [`Sink`] per session. Sinks are called before the request that caused a change returns, which
//! is how a client sees an event before it can read the change.

mod sessions;
mod tree;
mod watches;

use std::sync::Arc;

use self::sessions::Sessions;
pub(crate) use self::sessions::Sink;
use self::tree::{Tree, Txn};
use self::watches::Watches;
use crate::protocol::{Request, Response};
use crate::{Error, ErrorKind, Op, OpResult, Result, SessionId, path};

#[derive(Default)]
pub(crate) struct Server {
    tree: Tree,
    sessions: Sessions,
    watches: Watches,
    zxid: i64,
}

impl Server {
    /// Opens a session that expires after `timeout_ticks` whole ticks of silence.
    pub(crate) fn open_session(&mut self, timeout_ticks: u64, sink: Arc<dyn Sink>) -> SessionId {
        self.zxid += 1;
        self.sessions.open(timeout_ticks, sink)
    }

    /// Ends a session and deletes its ephemeral nodes. Returns whether it was open.
    pub(crate) fn end_session(&mut self, session: SessionId, now: i64) -> bool {
        let Some(sink) = self.sessions.remove(session) else { return false };
        self.watches.forget(session);
        let deletes: Vec<Op> =
            self.tree.ephemerals_of(session).map(|path| Op::delete(path, None)).collect();
        self.commit(session, &deletes, now).expect("ephemeral nodes exist and have no children");
        sink.session_ended();
        true
    }

    pub(crate) fn sessions(&self) -> Vec<SessionId> {
        self.sessions.ids().collect()
    }

    pub(crate) fn tick(&mut self, now: i64) {
        for session in self.sessions.tick() {
            self.end_session(session, now);
        }
    }

    pub(crate) fn handle(
        &mut self,
        session: SessionId,
        request: &Request,
        now: i64,
    ) -> Result<Response> {
        if !self.sessions.touch(session) {
            return Err(Error::new(ErrorKind::SessionExpired, session));
        }
        let response = match request {
            Request::Write(op) => {
                let results = self.commit(session, std::slice::from_ref(op), now);
                Response::Written(results.map_err(|(_, error)| error)?.remove(0))
            }
            Request::Multi(ops) => {
                let results = self.commit(session, ops, now);
                Response::Multi(results.map_err(|(index, error)| error.in_op(index))?)
            }
            Request::Exists { path, .. } => {
                path::validate(path)?;
                Response::Stat(self.tree.get(path).ok().map(|node| node.stat()))
            }
            Request::GetData { path, .. } => {
                let node = self.tree.get(path)?;
                Response::Data(node.data(), node.stat())
            }
            Request::GetChildren { path, .. } => {
                Response::Children(self.tree.get(path)?.children())
            }
            Request::Ping => Response::Done,
            Request::Close => {
                self.end_session(session, now);
                Response::Done
            }
        };
        if let Some((kind, path)) = request.watch() {
            self.watches.add(session, kind, path);
        }
        Ok(response)
    }

    /// Runs one transaction. As in ZooKeeper, a failed one uses up a transaction id too.
    fn commit(
        &mut self,
        session: SessionId,
        ops: &[Op],
        now: i64,
    ) -> Result<Vec<OpResult>, (usize, Error)> {
        self.zxid += 1;
        let applied = self.tree.apply(ops, Txn { zxid: self.zxid, time: now, session })?;
        for event in &applied.events {
            for watcher in self.watches.fire(event) {
                self.sessions.notify(watcher, event);
            }
        }
        Ok(applied.results)
    }
}
