//! The in-process client.

mod heartbeat;
mod watch;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;

pub use self::heartbeat::Heartbeat;
pub use self::watch::Watch;
use self::watch::Watchers;
use crate::protocol::{Read, Request, Response, path};
use crate::state::{Connection, Status};
use crate::{
    CreateMode, Delivery, Emulator, Error, ErrorKind, Link, Message, Op, OpResult, Result,
    SessionId, Stat,
};

/// One session with an [`Emulator`]. Clones share the session.
///
/// Nothing is cached: every call asks the server. Dropping the last clone stops the heartbeat and
/// leaves the session to time out, as a crashed process does; [`close`](Self::close) ends it now.
#[derive(Clone)]
pub struct Client(Arc<Session>);

struct Session {
    id: SessionId,
    timeout: Duration,
    emulator: Emulator,
    link: Arc<dyn Link>,
    watchers: Arc<Watchers>,
    names: AtomicU64,
}

/// Sends a request, and takes apart the one kind of response that it can have.
macro_rules! call {
    ($client:expr, $request:expr, $response:pat => $value:expr) => {
        match $client.call($request).await? {
            $response => Ok($value),
            other => unreachable!("mismatched response {other:?}"),
        }
    };
}

impl Client {
    pub(crate) fn open(
        emulator: Emulator,
        link: Arc<dyn Link>,
        timeout: Duration,
    ) -> (Self, Heartbeat) {
        let watchers = Arc::new(Watchers::default());
        let id = emulator
            .with_state(|state, _| {
                state.open_session(timeout, Connection::new(watchers.clone(), None))
            })
            .unwrap_or_else(|| {
                watchers.end();
                SessionId(0)
            });
        let names = AtomicU64::new(0);
        let client = Self(Arc::new(Session { id, timeout, emulator, link, watchers, names }));
        let heartbeat = Heartbeat::new(&client);
        (client, heartbeat)
    }

    /// The id of this session.
    pub fn session_id(&self) -> SessionId {
        self.0.id
    }

    /// The timeout that the server granted.
    pub fn session_timeout(&self) -> Duration {
        self.0.timeout
    }

    /// Whether this client has heard that its session is over.
    pub fn is_expired(&self) -> bool {
        self.0.watchers.has_ended()
    }

    /// A name that no client of this emulator has been given before. Put it in the name of a
    /// sequential node to find that node again when the reply to its creation is lost.
    #[doc(hidden)]
    pub fn unique_name(&self) -> String {
        format!("{}-{}", self.0.id, self.0.names.fetch_add(1, Ordering::Relaxed))
    }

    /// Creates a node that anyone may read and change, and returns its path, which includes any sequence number.
    pub async fn create(
        &self,
        path: &str,
        data: impl AsRef<[u8]>,
        mode: CreateMode,
    ) -> Result<String> {
        let request = Request::Write(Op::create(path, data, mode));
        call!(self, request, (Response::Written(OpResult::Created { path, .. }), _) => path)
    }

    /// Deletes a node that has no children and, if one is given, this version.
    pub async fn delete(&self, path: &str, version: Option<i32>) -> Result<()> {
        self.call(Request::Write(Op::delete(path, version))).await.map(drop)
    }

    /// Replaces the data of a node that has, if one is given, this version.
    pub async fn set_data(
        &self,
        path: &str,
        data: impl AsRef<[u8]>,
        version: Option<i32>,
    ) -> Result<Stat> {
        let request = Request::Write(Op::set_data(path, data, version));
        call!(self, request, (Response::Written(OpResult::Updated { stat }), _) => stat)
    }

    /// Applies all of `ops` in order, or none. See [`Error::failed_op`].
    pub async fn multi(&self, ops: impl IntoIterator<Item = Op>) -> Result<Vec<OpResult>> {
        let request = Request::Multi(ops.into_iter().collect());
        call!(self, request, (Response::Multi(results), _) => results)
    }

    /// The stat of a node, if it exists.
    pub async fn exists(&self, path: &str) -> Result<Option<Stat>> {
        let request = Request::Read { what: Read::Stat, path: path.into(), watch: false };
        call!(self, request, (Response::Stat(stat), _) => stat)
    }

    /// The data of a node. Null, which other clients can store, reads as empty.
    pub async fn get_data(&self, path: &str) -> Result<(Bytes, Stat)> {
        let request = Request::Read { what: Read::Data, path: path.into(), watch: false };
        call!(self, request, (Response::Data(data, stat), _) => (data.unwrap_or_default(), stat))
    }

    /// The names of a node's children. Real servers promise no order; these are sorted.
    pub async fn get_children(&self, path: &str) -> Result<Vec<String>> {
        let request = Request::Read { what: Read::Children, path: path.into(), watch: false };
        call!(self, request, (Response::Names(names, _), _) => names)
    }

    /// Like [`exists`](Self::exists), and watches for the node's creation, change or deletion.
    pub async fn watch_exists(&self, path: &str) -> Result<(Option<Stat>, Watch)> {
        let request = Request::Read { what: Read::Stat, path: path.into(), watch: true };
        call!(self, request, (Response::Stat(stat), Some(watch)) => (stat, watch))
    }

    /// Like [`get_data`](Self::get_data), and watches for the node's change or deletion.
    pub async fn watch_data(&self, path: &str) -> Result<(Bytes, Stat, Watch)> {
        let request = Request::Read { what: Read::Data, path: path.into(), watch: true };
        call!(self, request, (Response::Data(data, stat), Some(watch)) => (data.unwrap_or_default(), stat, watch))
    }

    /// Like [`get_children`](Self::get_children), and watches for a child to come or go, or for
    /// the node's deletion.
    pub async fn watch_children(&self, path: &str) -> Result<(Vec<String>, Watch)> {
        let request = Request::Read { what: Read::Children, path: path.into(), watch: true };
        call!(self, request, (Response::Names(names, _), Some(watch)) => (names, watch))
    }

    /// Ends the session, which deletes its ephemeral nodes.
    pub async fn close(&self) -> Result<()> {
        self.call(Request::Close).await.map(drop)
    }

    async fn call(&self, request: Request) -> Result<(Response, Option<Watch>)> {
        let Session { id, emulator, link, watchers, .. } = &*self.0;
        check(&request, emulator.config().max_frame_bytes)?;
        let lost = || {
            let detail = format!("during {:?} {:?}", request.kind(), request.paths());
            Error::new(ErrorKind::ConnectionLoss, detail)
        };
        let delivered = |delivery| if delivery == Delivery::Deliver { Ok(()) } else { Err(lost()) };

        // As over a network, others get to run in between, and a loop of calls starves nobody.
        tokio::task::yield_now().await;
        delivered(link.request(Message(&request)).await)?;
        // The watcher is added under the state's lock, so that no event can come in between.
        let reply = emulator.when_unpaused(|state, now| {
            if state.status == Status::Stopped {
                return Err(lost());
            }
            let response = state.handle(*id, &request, now);
            if state.lost_replies.take(*id, &request) {
                return Err(lost());
            }
            let (response, watch) = (response?, request.watch());
            Ok((response, watch.map(|(kind, path)| watchers.add(*id, link.clone(), kind, path))))
        });
        let reply = reply.await;
        delivered(link.reply(Message(&request)).await)?;
        reply.unwrap_or_else(|| Err(Error::new(ErrorKind::SessionExpired, "server shut down")))
    }
}

/// Makes the checks that ZooKeeper's own client makes before it sends a request.
fn check(request: &Request, max_bytes: usize) -> Result<()> {
    let size: usize = request.ops().iter().map(Op::size).sum();
    if size > max_bytes {
        let detail = format!("a request of {size} bytes is over {max_bytes}");
        return Err(Error::new(ErrorKind::BadArguments, detail));
    }
    let check_op = |op: &Op| match op.is_sequential() {
        true => path::validate(&format!("{}0", op.path)),
        false => path::validate(&op.path),
    };
    match request {
        Request::Read { path, .. } => path::validate(path),
        Request::Write(op) => check_op(op),
        _ => (request.ops().iter().enumerate())
            .try_for_each(|(index, op)| check_op(op).map_err(|error| error.in_op(index))),
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("session", &self.0.id).finish_non_exhaustive()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.watchers.end();
    }
}
