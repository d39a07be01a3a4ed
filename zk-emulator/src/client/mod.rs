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
use crate::protocol::{Request, Response};
use crate::{
    CreateMode, Delivery, Emulator, Error, ErrorKind, Link, MAX_REQUEST_BYTES, Message, Op,
    OpResult, Result, SessionId, Stat,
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
        timeout_ticks: u64,
    ) -> (Self, Heartbeat) {
        let watchers = Arc::new(Watchers::default());
        let id = emulator
            .with_server(|server, _| server.open_session(timeout_ticks, watchers.clone()))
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
    pub fn unique_name(&self) -> String {
        format!("{}-{}", self.0.id, self.0.names.fetch_add(1, Ordering::Relaxed))
    }

    /// Creates a node and returns its path, which includes any sequence number.
    pub async fn create(
        &self,
        path: &str,
        data: impl AsRef<[u8]>,
        mode: CreateMode,
    ) -> Result<String> {
        let request = Request::Write(Op::create(path, data, mode));
        call!(self, request, (Response::Written(OpResult::Created(path, _)), _) => path)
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
        call!(self, request, (Response::Written(OpResult::DataSet(stat)), _) => stat)
    }

    /// Applies all of `ops` in order, or none. See [`Error::failed_op`].
    pub async fn multi(&self, ops: impl IntoIterator<Item = Op>) -> Result<Vec<OpResult>> {
        let request = Request::Multi(ops.into_iter().collect());
        call!(self, request, (Response::Multi(results), _) => results)
    }

    /// The stat of a node, if it exists.
    pub async fn exists(&self, path: &str) -> Result<Option<Stat>> {
        let request = Request::Exists { path: path.into(), watch: false };
        call!(self, request, (Response::Stat(stat), _) => stat)
    }

    /// The data of a node.
    pub async fn get_data(&self, path: &str) -> Result<(Bytes, Stat)> {
        let request = Request::GetData { path: path.into(), watch: false };
        call!(self, request, (Response::Data(data, stat), _) => (data, stat))
    }

    /// The names of a node's children. Real servers promise no order; these are sorted.
    pub async fn get_children(&self, path: &str) -> Result<Vec<String>> {
        let request = Request::GetChildren { path: path.into(), watch: false };
        call!(self, request, (Response::Children(names), _) => names)
    }

    /// Like [`exists`](Self::exists), and watches for the node's creation, change or deletion.
    pub async fn watch_exists(&self, path: &str) -> Result<(Option<Stat>, Watch)> {
        let request = Request::Exists { path: path.into(), watch: true };
        call!(self, request, (Response::Stat(stat), Some(watch)) => (stat, watch))
    }

    /// Like [`get_data`](Self::get_data), and watches for the node's change or deletion.
    pub async fn watch_data(&self, path: &str) -> Result<(Bytes, Stat, Watch)> {
        let request = Request::GetData { path: path.into(), watch: true };
        call!(self, request, (Response::Data(data, stat), Some(watch)) => (data, stat, watch))
    }

    /// Like [`get_children`](Self::get_children), and watches for a child to come or go, or for
    /// the node's deletion.
    pub async fn watch_children(&self, path: &str) -> Result<(Vec<String>, Watch)> {
        let request = Request::GetChildren { path: path.into(), watch: true };
        call!(self, request, (Response::Children(names), Some(watch)) => (names, watch))
    }

    /// Ends the session, which deletes its ephemeral nodes.
    pub async fn close(&self) -> Result<()> {
        self.call(Request::Close).await.map(drop)
    }

    async fn call(&self, request: Request) -> Result<(Response, Option<Watch>)> {
        let Session { id, emulator, link, watchers, .. } = &*self.0;
        let size = request.written_bytes();
        if size > MAX_REQUEST_BYTES {
            let detail = format!("a request of {size} bytes is over {MAX_REQUEST_BYTES}");
            return Err(Error::new(ErrorKind::BadArguments, detail));
        }
        let delivered = |delivery| match delivery {
            Delivery::Deliver => Ok(()),
            Delivery::Lose => Err(Error::new(
                ErrorKind::ConnectionLoss,
                format!("during {:?} {:?}", request.kind(), request.paths()),
            )),
        };

        // As over a network, others get to run in between, and a loop of calls starves nobody.
        tokio::task::yield_now().await;
        delivered(link.request(Message(&request)).await)?;
        // The watcher is added under the server's lock, so that no event can come in between.
        let reply = emulator.with_server(|server, now| {
            let response = server.handle(*id, &request, now)?;
            Ok((
                response,
                request.watch().map(|(kind, path)| watchers.add(*id, link.clone(), kind, path)),
            ))
        });
        delivered(link.reply(Message(&request)).await)?;
        reply.unwrap_or_else(|| Err(Error::new(ErrorKind::SessionExpired, "server shut down")))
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
