//! A node's Accumulo port, and its connections.
//!
//! A connection's calls are served one after the other, because a one-way call must have its effect before the next
//! call. A call that has arrived is served to its end, even if its client goes away.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::time::Instant;

use super::exception::{Answer, Exception};
use crate::front_end::calls::Link;
use crate::front_end::thrift_codec::{
    Codec, Field, Kind, Message, Protocol, Struct, Transport, Undeclared,
};
use crate::node::{Call, InjectedFault, Subject};
use crate::rpc::Caller;

const MAX_FRAME_BYTES: usize = 128 << 20;
pub(super) const CODEC: Codec = Codec {
    protocol: Protocol::Compact,
    transport: Transport::Framed { max_bytes: MAX_FRAME_BYTES },
};
/// How long a client waits for a server by default. A call does not say.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(120);

/// All that [`kind_of`] returns.
pub(super) const CALLS: [Call; 6] = {
    use Call::*;
    [Scan, NextBatch, CloseScanner, Write, ConditionalWrite, Admin]
};

/// What a manager, a tablet server or a scan server offers.
#[async_trait]
pub(super) trait Service: Send + Sync {
    /// Returns nothing if there is no such method here.
    async fn call(self: Arc<Self>, request: Request) -> Option<Answer<Reply>>;

    /// What traps see a call as being about.
    async fn subject(&self, request: Request) -> Subject;
}

#[derive(Clone)]
pub(super) struct Request {
    pub(super) service: String,
    pub(super) method: String,
    pub(super) client: SocketAddr,
    /// They go by the numbers that they have in Accumulo's Thrift files.
    pub(super) arguments: Struct,
}

impl Request {
    pub(super) fn take<T: Field>(&mut self, number: i16) -> Answer<T> {
        self.arguments.take(number).ok_or_else(|| {
            Exception::refused(format_args!(
                "argument {number} of {} is missing or malformed",
                self.method
            ))
        })
    }
}

/// For a step that a server takes on a client's behalf, from now on.
pub(super) fn caller() -> Caller {
    Caller::new(Instant::now() + CLIENT_TIMEOUT, None)
}

/// What a method has returned. That is nothing if it is `void`.
#[derive(Default)]
pub(super) struct Reply(Struct);

impl From<()> for Reply {
    fn from((): ()) -> Self {
        Self::default()
    }
}

impl<T: Field> From<T> for Reply {
    fn from(result: T) -> Self {
        Self(Struct::default().with(0, result))
    }
}

pub(super) fn reply(answer: Answer<impl Into<Reply>>) -> Option<Answer<Reply>> {
    Some(answer.map(Into::into))
}

pub(super) struct Port {
    pub(super) link: Link,
    /// Set once the node holds its lock.
    pub(super) service: OnceLock<Arc<dyn Service>>,
}

impl Port {
    /// Serves a connection as a task of the node. Thrift cannot tell a client why its connection ends, so the log does.
    pub(super) fn serve(self: &Arc<Self>, stream: TcpStream) {
        let port = self.clone();
        self.link.node.spawn(async move {
            match (port.converse(stream).await, port.link.node.id()) {
                (Err(error), node) if error.kind() == io::ErrorKind::InvalidData => {
                    tracing::warn!(
                        "{node}, which speaks Accumulo 2.1, has closed a connection: {error}"
                    );
                }
                (Err(error), node) => {
                    tracing::debug!(%node, %error, "an Accumulo connection has ended")
                }
                (Ok(()), _) => {}
            }
        });
    }

    async fn converse(&self, stream: TcpStream) -> io::Result<()> {
        let (client, mut stream) = (stream.peer_addr()?, BufReader::new(stream));
        while let Some(Message { method, kind, sequence, body }) = CODEC.decode(&mut stream).await?
        {
            let (service, method) = method.split_once(':').unwrap_or(("", &method));
            let request =
                Request { service: service.into(), method: method.into(), client, arguments: body };
            let answer = match self.carry(request, kind == Kind::Oneway).await {
                Ok(answer) => answer,
                Err(InjectedFault::Drop) => continue,
                Err(_) => return Err(io::Error::other("a trap has failed a call")),
            };
            let (reply_kind, body) = match answer {
                Some(Ok(Reply(body))) => (Kind::Reply, body),
                Some(Err(exception)) => {
                    exception.into_reply(service, method).map_err(io::Error::other)?
                }
                None => (Kind::Exception, Undeclared::UnknownMethod.body(unknown(service, method))),
            };
            if kind != Kind::Oneway {
                let reply = Message { method: method.into(), kind: reply_kind, sequence, body };
                let frame = CODEC
                    .encode(&reply)
                    .ok_or_else(|| io::Error::other("a reply has over 2 GiB"))?;
                stream.write_all(&frame).await?;
            }
        }
        Ok(())
    }

    async fn carry(
        &self,
        request: Request,
        is_one_way: bool,
    ) -> Result<Option<Answer<Reply>>, InjectedFault> {
        let Some(service) = self.service.get().cloned() else {
            return Ok(Some(Err(Exception::HangUp("the node is waiting for its lock".into()))));
        };
        let is_watched = !self.link.node.world().traps.is_empty();
        if let Some(kind) = is_watched.then(|| kind_of(&request)).flatten() {
            return self
                .link
                .carry(kind, service.subject(request.clone()).await, service.call(request))
                .await;
        }
        self.link.arrive().await;
        let answer = service.call(request).await;
        if !is_one_way {
            self.link.depart().await;
        }
        Ok(answer)
    }
}

/// What traps take a call for. Where an operation takes several calls, only the one that does the work counts.
fn kind_of(request: &Request) -> Option<Call> {
    const CHANGES: [&str; 8] =
        ["change", "create", "drop", "grant", "modify", "remove", "revoke", "set"];
    Some(match &request.method[..] {
        "startScan" | "startMultiScan" => Call::Scan,
        "continueScan" | "continueMultiScan" => Call::NextBatch,
        "closeScan" | "closeMultiScan" => Call::CloseScanner,
        "closeUpdate" | "update" => Call::Write,
        "conditionalUpdate" => Call::ConditionalWrite,
        "executeFateOperation" | "splitTablet" | "waitForFlush" => Call::Admin,
        method if CHANGES.iter().any(|verb| method.starts_with(verb)) => Call::Admin,
        _ => return None,
    })
}

fn unknown(service: &str, method: &str) -> String {
    let what = match (service, method) {
        ("client" | "fate" | "mgr" | "scan" | "tablet", _) if method.contains("Summaries") => {
            "summaries"
        }
        (_, "getDelegationToken") => "Kerberos",
        (_, "drainReplicationTable") => "replication",
        (_, "bulkImport" | "bulkImportFiles") => "the old bulk import",
        ("client" | "fate" | "mgr" | "scan" | "tablet", _) => {
            &format!("{service}:{method} on this node")
        }
        _ => {
            &format!("{method} as this client calls it; it serves only the clients of Accumulo 2.1")
        }
    };
    format!("minicluster does not support {what}")
}
