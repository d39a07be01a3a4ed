//! Single calls to single servers, over connections that are opened as they are needed. Nothing is retried here.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use tokio::time::{Instant, timeout};

use crate::connection::Connection;
use crate::connector::{Connector, Task};
use crate::error::{Error, Result, error};
use crate::wire::cells::CODEC;
use crate::wire::frames::{Header, MAX_REQUEST_BYTES};
use crate::wire::pb::connection_header::{User, Version};
use crate::wire::pb::{CellBlock, ConnectionHeader, RequestHeader, ServerName};

/// The version of HBase whose Java client this one stands in for. Servers leave features out for older ones.
const VERSION: (u32, u32) = (2, 5);

/// What a [`Client`](crate::Client) and its clones have done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Calls to servers, lookups of regions included.
    pub calls: u64,
    /// Attempts after the first of an operation.
    pub retries: u64,
    /// Writes that were sent, and got no answer in time. HBase may still apply each of them, even after a retry
    /// has succeeded.
    pub abandoned_writes: u64,
}

/// Where a server listens.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Address {
    pub(crate) host: Arc<str>,
    pub(crate) port: u16,
}

impl Address {
    /// From `host:port`, where an IPv6 address may have brackets.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (host, port) = text.rsplit_once(':')?;
        let host = host.trim_start_matches('[').trim_end_matches(']');
        let is_host = !host.is_empty() && !host.contains([',', '/', ' ']);
        is_host.then_some(Self { host: host.into(), port: port.parse().ok()? })
    }

    pub(crate) fn of(server: &ServerName) -> Option<Self> {
        Self::parse(&server.address())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name =
            ServerName { host: self.host.to_string(), port: self.port.into(), start_code: 0 };
        f.write_str(&name.address())
    }
}

/// A method of one of HBase's services.
#[derive(Clone, Copy)]
pub(crate) struct Method {
    service: &'static str,
    name: &'static str,
    has_effect: bool,
}

impl Method {
    pub(crate) const GET: Self = Self::new("ClientService", "Get", false);
    pub(crate) const SCAN: Self = Self::new("ClientService", "Scan", false);
    pub(crate) const MUTATE: Self = Self::new("ClientService", "Mutate", true);
    pub(crate) const COMPACT: Self = Self::new("AdminService", "CompactRegion", false);

    pub(crate) const fn multi(has_effect: bool) -> Self {
        Self::new("ClientService", "Multi", has_effect)
    }

    pub(crate) const fn master(name: &'static str, has_effect: bool) -> Self {
        Self::new("MasterService", name, has_effect)
    }

    pub(crate) const fn registry(name: &'static str) -> Self {
        Self::new("ClientMetaService", name, false)
    }

    const fn new(service: &'static str, name: &'static str, has_effect: bool) -> Self {
        Self { service, name, has_effect }
    }
}

/// A call, ready to be sent any number of times.
pub(crate) struct Request<'a> {
    method: Method,
    message: Vec<u8>,
    cells: &'a [u8],
}

impl<'a> Request<'a> {
    pub(crate) fn new(method: Method, message: &impl Message) -> Self {
        Self { method, message: message.encode_length_delimited_to_vec(), cells: &[] }
    }

    pub(crate) fn with_cells(self, cells: &'a [u8]) -> Self {
        Self { cells, ..self }
    }

    fn frame(&self, call_id: u32, timeout: Duration) -> Vec<u8> {
        let header = RequestHeader {
            call_id,
            method: self.method.name.into(),
            has_message: true,
            cells: CellBlock::announcing(self.cells),
            timeout: timeout.as_millis().clamp(1, i32::MAX as u128) as u32,
        };
        let mut frame = header.frame(&self.message);
        frame.extend(self.cells);
        frame
    }
}

/// A server's answer, with the cell block that it refers to.
pub(crate) struct Reply<M> {
    pub(crate) message: M,
    pub(crate) cells: Bytes,
}

pub(crate) struct Transport {
    connector: Arc<dyn Connector>,
    pub(crate) user: String,
    rpc_timeout: Duration,
    connections: Mutex<BTreeMap<(Address, &'static str), Arc<Connection>>>,
    pub(crate) stats: Mutex<Stats>,
}

impl Transport {
    pub(crate) fn new(connector: Arc<dyn Connector>, user: String, rpc_timeout: Duration) -> Self {
        Self {
            connector,
            user,
            rpc_timeout,
            connections: Mutex::default(),
            stats: Mutex::default(),
        }
    }

    pub(crate) fn spawn(&self, task: Task) {
        self.connector.spawn(task);
    }

    /// Makes one call, and waits for the RPC timeout or until `deadline`, whichever ends first.
    pub(crate) async fn call<M: Message + Default>(
        &self,
        to: &Address,
        request: &Request<'_>,
        deadline: Instant,
    ) -> Result<Reply<M>> {
        let reply = self.exchange(to, request, deadline).await;
        reply
            .map_err(|error| if request.method.has_effect { error } else { error.without_effect() })
    }

    async fn exchange<M: Message + Default>(
        &self,
        to: &Address,
        request: &Request<'_>,
        deadline: Instant,
    ) -> Result<Reply<M>> {
        let (method, size) = (request.method, request.message.len() + request.cells.len());
        if size > MAX_REQUEST_BYTES {
            return Err(error!(
                InvalidInput,
                "the request has {size} bytes; the limit is {MAX_REQUEST_BYTES}"
            ));
        }
        let wait = deadline.saturating_duration_since(Instant::now()).min(self.rpc_timeout);
        let connection = self.connection(to, method.service);
        // Callers with shorter timeouts of their own would never find this out.
        if self.abandon_if_silent(&connection, self.rpc_timeout) {
            return Err(error!(Unavailable, "{to} has not answered earlier calls"));
        }
        let mut call = connection.start(|id| request.frame(id, wait))?;
        self.stats.lock().calls += 1;
        let Ok(reply) = timeout(wait, call.reply()).await else {
            self.abandon_if_silent(&connection, wait);
            if call.withdraw() {
                return Err(error!(Unavailable, "{to} has not accepted the call"));
            }
            self.stats.lock().abandoned_writes += u64::from(method.has_effect);
            return Err(error!(UnknownOutcome, "{to} has not answered"));
        };
        let reply = reply?;
        if let Some(exception) = &reply.header.exception {
            return Err(Error::of_call(exception));
        }
        let message = M::decode(reply.message).map_err(|cause| {
            error!(MalformedReply, "the reply from {to} to {} is malformed: {cause}", method.name)
        })?;
        Ok(Reply { message, cells: reply.cells })
    }

    /// The host of a silent server may be gone, which TCP takes many minutes to report.
    fn abandon_if_silent(&self, connection: &Arc<Connection>, period: Duration) -> bool {
        let is_silent = connection.is_silent_for(period);
        if is_silent {
            self.connections.lock().retain(|_, other| !Arc::ptr_eq(other, connection));
        }
        is_silent
    }

    fn connection(&self, to: &Address, service: &'static str) -> Arc<Connection> {
        let (key, mut connections) = ((to.clone(), service), self.connections.lock());
        if let Some(open) = connections.get(&key).filter(|it| !it.has_failed()) {
            return open.clone();
        }
        connections.retain(|_, connection| !connection.has_failed());
        let connection = Connection::open(&self.connector, to.clone(), self.header(service));
        let connection = Arc::new(connection);
        connections.insert(key, connection.clone());
        connection
    }

    fn header(&self, service: &str) -> ConnectionHeader {
        let (major, minor) = VERSION;
        let text = format!("{major}.{minor}.0");
        ConnectionHeader {
            user: Some(User { name: self.user.clone() }),
            service: service.into(),
            codec: Some(CODEC.into()),
            version: Some(Version {
                text,
                major: Some(major),
                minor: Some(minor),
                ..Default::default()
            }),
            ..Default::default()
        }
    }
}
