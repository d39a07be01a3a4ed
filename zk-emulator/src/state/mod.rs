//! The server as a state machine: requests and ticks in, responses and notifications out.
//!
//! It does no I/O but through a [`Journal`] and reads no clock, so any front end can drive it. A front end supplies a
//! [`Sink`] per connection. Sinks are called before the request that caused a change returns, which
//! is how a client sees an event before it can read the change.

mod inspect;
mod reads;
mod sessions;
mod stored;
mod transaction;
mod tree;
mod watches;

use std::collections::BTreeMap;
use std::time::Duration;

use self::sessions::Session;
pub(crate) use self::sessions::{Connection, Sink};
use self::transaction::{Notice, Transaction};
use self::tree::Tree;
use self::watches::Watches;
use crate::lost_reply::LostReplies;
use crate::protocol::acl::Permissions;
use crate::protocol::{Request, Response};
use crate::{Error, ErrorKind, Journal, Result, SessionId};

/// Whether the server answers. Front ends look before each request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Status {
    #[default]
    Running,
    Paused,
    Stopped,
}

/// What becomes of a removal that the journal refuses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unrecorded {
    /// The nodes are ephemeral, so no restart brings them back.
    Stands,
    IsUndone,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) status: Status,
    pub(crate) lost_replies: LostReplies,
    pub(crate) journal: Option<Box<dyn Journal>>,
    tree: Tree,
    sessions: BTreeMap<SessionId, Session>,
    last_session: i64,
    watches: Watches,
    /// The last transaction. As in ZooKeeper, one that fails uses up an id too.
    zxid: i64,
}

impl State {
    pub(crate) fn skip_session_ids(&mut self, count: i64) {
        self.last_session += count;
    }

    pub(crate) fn open_session(&mut self, timeout: Duration, connection: Connection) -> SessionId {
        self.zxid += 1;
        self.last_session += 1;
        let id = SessionId(self.last_session);
        self.sessions.insert(id, Session::new(timeout, connection));
        id
    }

    /// Gives a new connection to a session that has none. Returns whether there was such a session.
    pub(crate) fn resume_session(
        &mut self,
        id: SessionId,
        timeout: Duration,
        connection: Connection,
    ) -> bool {
        let session = self.sessions.get_mut(&id).filter(|session| session.connection.is_none());
        let Some(session) = session else { return false };
        (session.timeout, session.connection, session.silent_ticks) =
            (timeout, Some(connection), 0);
        true
    }

    /// Takes a session's socket away, and its watches with it. Returns whether it had one.
    pub(crate) fn disconnect(&mut self, id: SessionId) -> bool {
        let session = self.sessions.get_mut(&id).filter(|session| !session.is_in_process());
        let Some(connection) = session.and_then(|session| session.connection.take()) else {
            return false;
        };
        self.watches.forget(id);
        connection.sink.detached();
        true
    }

    /// Ends a session without telling it of its nodes' deletion. Returns whether it was open.
    pub(crate) fn expire(&mut self, id: SessionId, now: i64) -> bool {
        self.watches.forget(id);
        self.close(id, now)
    }

    fn close(&mut self, id: SessionId, now: i64) -> bool {
        if !self.sessions.contains_key(&id) {
            return false;
        }
        let ephemerals: Vec<_> = self.tree.ephemerals_of(id).cloned().collect();
        self.remove_nodes(&ephemerals, Unrecorded::Stands, now);
        self.watches.forget(id);
        if let Some(connection) = self.sessions.remove(&id).and_then(|session| session.connection) {
            connection.sink.detached();
        }
        true
    }

    /// Starts or stops holding a session's events. Returns whether it is open.
    pub(crate) fn hold_events(&mut self, id: SessionId, holds: bool) -> bool {
        let Some(session) = self.sessions.get_mut(&id) else { return false };
        session.holds_events = holds;
        session.flush();
        true
    }

    /// Delivers the events that were released while the session had no connection.
    pub(crate) fn flush_events(&mut self, id: SessionId) {
        self.sessions.entry(id).and_modify(Session::flush);
    }

    /// Closes every socket, and gives each session its whole timeout to come back in.
    pub(crate) fn stop(&mut self) {
        self.status = Status::Stopped;
        for id in self.session_ids() {
            self.disconnect(id);
        }
        self.sessions.values_mut().for_each(|session| session.silent_ticks = 0);
    }

    pub(crate) fn tick(&mut self, tick: Duration, now: i64) {
        self.expire_where(|session| session.tick(tick), now);
    }

    fn expire_where(&mut self, mut is_over: impl FnMut(&mut Session) -> bool, now: i64) {
        let over =
            self.sessions.iter_mut().filter_map(|(id, session)| is_over(session).then_some(*id));
        for id in over.collect::<Vec<_>>() {
            self.expire(id, now);
        }
    }

    /// Deletes the container and TTL nodes that are due, each in a transaction of its own.
    pub(crate) fn sweep(&mut self, now: i64) {
        for path in self.tree.due(now) {
            self.remove_nodes(&[path], Unrecorded::IsUndone, now);
        }
    }

    fn remove_nodes(&mut self, paths: &[String], unrecorded: Unrecorded, now: i64) {
        self.zxid += 1;
        let mut transaction = Transaction::begin(&mut self.tree, self.zxid, now);
        for path in paths {
            transaction.remove(path).expect("the tree's indexes list only nodes that exist");
        }
        if transaction.record(&mut self.journal).is_err() && unrecorded == Unrecorded::IsUndone {
            transaction.roll_back();
        }
        let notices = transaction.commit();
        self.publish(&notices);
    }

    /// Records a sign of life, and returns the session's connection.
    fn connection(
        sessions: &mut BTreeMap<SessionId, Session>,
        id: SessionId,
    ) -> Result<&mut Connection> {
        let connection = sessions.get_mut(&id).and_then(|session| {
            session.silent_ticks = 0;
            session.connection.as_mut()
        });
        connection.ok_or_else(|| Error::new(ErrorKind::SessionExpired, id))
    }

    pub(crate) fn handle(
        &mut self,
        id: SessionId,
        request: &Request,
        now: i64,
    ) -> Result<Response> {
        let caller = &mut Self::connection(&mut self.sessions, id)?.caller;
        let done_if = |done, kind, detail: &str| {
            if done { Ok(Response::Done) } else { Err(Error::at(kind, detail)) }
        };
        match request {
            Request::Write(_) | Request::Multi(_) => {
                self.zxid += 1;
                let mut transaction = Transaction::begin(&mut self.tree, self.zxid, now);
                let results = transaction.apply(request.ops(), id, caller);
                transaction.record(&mut self.journal).inspect_err(|_| transaction.roll_back())?;
                let notices = transaction.commit();
                if self.publish(&notices) {
                    self.expire_where(|session| session.has_overflowed(), now);
                }
                match request {
                    Request::Multi(_) => results.map(Response::Multi),
                    _ => Ok(Response::Written(results.map_err(Error::alone)?.remove(0))),
                }
            }
            Request::Read { what, path, .. } => {
                let response = reads::read(&self.tree, *what, path, caller)?;
                if let Some((kind, path)) = request.watch() {
                    self.watches.add_once(id, kind, path);
                }
                Ok(response)
            }
            Request::MultiRead(reads) => reads::read_all(&self.tree, reads, caller),
            Request::GetEphemerals { prefix } => {
                let is_all = matches!(prefix.trim(), "" | "/");
                let paths =
                    self.tree.ephemerals_of(id).filter(|path| is_all || path.starts_with(prefix));
                Ok(Response::Names(paths.cloned().collect(), None))
            }
            Request::Sync { path } => Ok(Response::Path(path.clone())),
            Request::AddWatch { path, mode } => {
                self.watches.add_lasting(id, path, *mode);
                Ok(Response::Done)
            }
            Request::CheckWatches { path, kinds } => {
                let is_watched = kinds.iter().any(|kind| self.watches.is_watched(*kind, path));
                done_if(is_watched, ErrorKind::NoWatcher, path)
            }
            Request::RemoveWatches { path, kinds } => {
                let removed = kinds.iter().filter(|kind| self.watches.remove(id, **kind, path));
                done_if(removed.count() > 0, ErrorKind::NoWatcher, path)
            }
            Request::SetWatches(known) => {
                for event in self.watches.restore(id, known, &self.tree) {
                    self.sessions.entry(id).and_modify(|session| session.notify(&event));
                }
                self.expire_where(|session| session.has_overflowed(), now);
                Ok(Response::Done)
            }
            Request::Auth { scheme, credentials } => {
                let is_accepted = caller.authenticate(scheme, credentials.as_deref());
                done_if(is_accepted, ErrorKind::AuthFailed, scheme)
            }
            Request::WhoAmI => Ok(Response::Identities(caller.identities())),
            Request::Ping => Ok(Response::Done),
            Request::Close => {
                self.close(id, now);
                Ok(Response::Done)
            }
        }
    }

    /// Tells each watcher of the changes that it may read. Returns whether any has too many held.
    fn publish(&mut self, notices: &[Notice]) -> bool {
        let mut has_overflowed = false;
        for (event, acl) in notices {
            for watcher in self.watches.fire(event) {
                let Some(session) = self.sessions.get_mut(&watcher) else { continue };
                if session
                    .connection
                    .as_ref()
                    .is_some_and(|to| acl.allows(&to.caller, Permissions::READ))
                {
                    session.notify(event);
                    has_overflowed |= session.has_overflowed();
                }
            }
        }
        has_overflowed
    }
}
