//! A client's connection. Its calls are served one after the other.

use std::io;
use std::sync::Arc;

use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::ThriftOptions;
use super::exception::Exception;
use super::service::{Gateway, kind_of};
use crate::front_end::calls::Link;
use crate::front_end::thrift_codec::{Codec, Kind, Message, Protocol, Struct, Transport};
use crate::node::{InjectedFault, Subject};

pub(super) struct Port {
    pub(super) gateway: Gateway,
    pub(super) link: Link,
    pub(super) options: ThriftOptions,
}

impl Port {
    /// Serves a connection as a task of the node. Thrift cannot tell a client why its connection ends, so the log does.
    pub(super) fn serve(self: &Arc<Self>, stream: TcpStream) {
        let port = self.clone();
        self.link.node.spawn(async move {
            let (Err(error), node) = (port.converse(stream).await, port.link.node.id()) else {
                return;
            };
            match error.kind() {
                io::ErrorKind::InvalidData => {
                    let settings = describe(port.options.codec);
                    tracing::warn!(
                        "{node}, which speaks {settings}, has closed a connection: {error}"
                    );
                }
                io::ErrorKind::TimedOut => {
                    tracing::warn!("{node} has closed a connection: {error}")
                }
                _ => tracing::debug!(%node, %error, "a Thrift connection has ended"),
            }
        });
    }

    async fn converse(&self, stream: TcpStream) -> io::Result<()> {
        let (ThriftOptions { codec, idle_timeout }, mut stream) =
            (self.options, BufReader::new(stream));
        let idle = |_| {
            io::Error::new(
                io::ErrorKind::TimedOut,
                format!("it brought no whole call for {idle_timeout:?}"),
            )
        };
        while let Some(call) =
            timeout(idle_timeout, codec.decode(&mut stream)).await.map_err(idle)??
        {
            let Message { method, sequence, body, .. } = call;
            let serve = self.gateway.call(&method, body);
            let answer = match self.link.carry(kind_of(&method), Subject::default(), serve).await {
                Ok(answer) => answer,
                Err(InjectedFault::Drop) => continue,
                Err(_) => return Err(io::Error::other("a trap has failed a call")),
            };
            let encode = |answer: Result<Struct, Exception>| {
                let (kind, body) =
                    answer.map_or_else(|it| it.into_reply(&method), |it| (Kind::Reply, it));
                codec.encode(&Message { method: method.clone(), kind, sequence, body })
            };
            let too_long =
                || encode(Err(Exception::Internal("the reply would have over 2 GiB".into())));
            stream.write_all(&encode(answer).or_else(too_long).unwrap_or_default()).await?;
        }
        Ok(())
    }
}

fn describe(Codec { protocol, transport }: Codec) -> String {
    let protocol = if protocol == Protocol::Binary { "binary" } else { "compact" };
    let transport = if matches!(transport, Transport::Buffered) { "buffered" } else { "framed" };
    format!("the {protocol} protocol over the {transport} transport")
}
