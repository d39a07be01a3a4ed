//! A remote client's connection to the gateway, which it opens again when it has to.
//!
//! Two things keep an abandoned attempt from landing after its retry. Deadlines count by the cluster's
//! clock, which the client sets its own by, erring on the early side. And when the connection breaks under a
//! call, the call fails only if the cluster has ended; otherwise it waits out its deadline.

use std::convert::Infallible;
use std::future;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http_body_util::BodyExt;
use hyper::client::conn::http2::{self, SendRequest};
use hyper_util::rt::{TokioExecutor, TokioIo};
use prost::Message;
use tokio::net::TcpStream;
use tokio::runtime::Handle;
use tokio::sync::Mutex as AsyncMutex;
use tonic::body::Body;
use tonic::codegen::Service;
use tonic::codegen::http::{Request, Response, Uri};
use tonic::{Code, Status};

use super::WINDOW_BYTES;
use super::grpc::{self, GATEWAY};
use crate::config::{Config, LONGEST_WAIT};
use crate::error::{ErrorKind, Result, error};
use crate::node::{Call, Node, World};
use crate::rpc::proto::{EmptyReply, HelloReply, PingRequest, RequestEnvelope};
use crate::rpc::{Answer, PROTOCOL_VERSION, Packet, Unanswered, name_of};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

type Failure = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone)]
pub(super) struct Uplink(Arc<Shared>);

struct Shared {
    address: String,
    world: Weak<World>,
    /// With the run of the cluster that it leads to.
    connection: AsyncMutex<(Connection, u64)>,
}

impl Uplink {
    /// Also returns the client's node, in a world of its own that follows the cluster's time and timeouts.
    pub(super) async fn open(address: &str) -> Result<(Self, Node)> {
        let runtime = Handle::try_current()
            .map_err(|_| error!(InvalidState, "a client must connect on a tokio runtime"))?;
        let (connection, hello) = Connection::open(address).await?;
        let timeout = |millis| Duration::from_millis(millis).min(LONGEST_WAIT);
        let config = Config {
            rpc_timeout: timeout(hello.rpc_timeout_ms),
            operation_timeout: timeout(hello.operation_timeout_ms),
            ..Config::default()
        };
        let world = World::new(config, None, runtime);
        world.clock.set(hello.time);
        let node = world.start_node(hello.client.parse()?);
        let connection = AsyncMutex::new((connection, hello.run));
        Ok((
            Self(Arc::new(Shared {
                address: address.into(),
                world: Arc::downgrade(&world),
                connection,
            })),
            node,
        ))
    }

    pub(super) fn address(&self) -> &str {
        &self.0.address
    }

    /// Has the gateway take a call to the node that its envelope names.
    pub(super) async fn forward(self, call: Call, request: Packet<RequestEnvelope>) -> Answer {
        let request = grpc::join(&PingRequest { envelope: Some(request.envelope) }, &request.body);
        let name = name_of(call).ok_or(Unanswered::Unimplemented)?;
        let body = grpc::call(self, name, request).await.map_err(|status| {
            let diagnosis = Some(status.message().to_owned());
            match status.code() {
                Code::Unavailable => Unanswered::Refused(diagnosis),
                Code::Aborted => Unanswered::Reset(diagnosis),
                Code::Unimplemented => Unanswered::Unimplemented,
                _ => Unanswered::Malformed(status.to_string()),
            }
        })?;
        Ok(Packet {
            envelope: EmptyReply::decode(body.clone())?.envelope.unwrap_or_default(),
            body,
        })
    }

    /// Opens a new connection if the last has closed. Returns the run that it leads to.
    async fn reconnect(&self) -> Result<u64> {
        let mut current = self.0.connection.lock().await;
        if current.0.0.is_closed() {
            let (connection, hello) = Connection::open(self.address()).await?;
            self.0.world.upgrade().inspect(|world| world.clock.set(hello.time));
            *current = (connection, hello.run);
        }
        Ok(current.1)
    }

    /// Fails as the gateway does, with words that complete "tserver-0, which …".
    async fn exchange(&self, request: Request<Body>) -> Result<Response<Body>, Status> {
        let (mut connection, run) = self.0.connection.lock().await.clone();
        if connection.0.is_closed() {
            // Even if that works, this request has its deadline by the old clock.
            let cause = self
                .reconnect()
                .await
                .map_or_else(|error| error.to_string(), |_| "the connection was lost".into());
            return Err(Status::unavailable(format!("is out of reach: {cause}")));
        }
        let error = match connection.call(request).await {
            Ok(reply) => return Ok(reply),
            Err(error) => error,
        };
        // Gives the connection's own task time to notice. If it has not, waiting is safe.
        tokio::time::sleep(Duration::from_millis(10)).await;
        let run_now = self.reconnect().await;
        if !run_now.map_or_else(|error| error.kind() == ErrorKind::Unavailable, |now| now != run) {
            future::pending::<()>().await;
        }
        Err(Status::aborted(format!("has stopped with its cluster: {error}")))
    }
}

impl Service<Request<Body>> for Uplink {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let uplink = self.clone();
        Box::pin(
            async move { Ok(uplink.exchange(request).await.unwrap_or_else(Status::into_http)) },
        )
    }
}

/// It closes when its last clone is dropped.
#[derive(Clone)]
struct Connection(SendRequest<Body>);

impl Connection {
    async fn open(address: &str) -> Result<(Self, HelloReply)> {
        let opened = tokio::time::timeout(CONNECT_TIMEOUT, Self::greet(address)).await;
        let opened = opened
            .map_err(|_| error!(TimedOut, "{address} did not answer within {CONNECT_TIMEOUT:?}"))?;
        let (connection, hello) = opened?;
        match hello.protocol_version {
            PROTOCOL_VERSION => Ok((connection, hello)),
            version => Err(error!(
                Unsupported,
                "the cluster at {address} speaks protocol version {version}, and this client {PROTOCOL_VERSION}"
            )),
        }
    }

    async fn greet(address: &str) -> Result<(Self, HelloReply)> {
        let stream = TcpStream::connect(address).await.map_err(|error| match error.kind() {
            std::io::ErrorKind::InvalidInput => {
                error!(InvalidInput, "{address:?} is not an address like 127.0.0.1:7070")
            }
            _ => error!(Unavailable, "there is no cluster at {address}: {error}"),
        })?;
        let greeted = async {
            stream.set_nodelay(true)?;
            let (sender, driver) = http2::Builder::new(TokioExecutor::new())
                .initial_stream_window_size(WINDOW_BYTES)
                .initial_connection_window_size(WINDOW_BYTES)
                .handshake(TokioIo::new(stream))
                .await?;
            tokio::spawn(driver);
            let hello = grpc::call(Self(sender.clone()), (GATEWAY, "Hello"), Bytes::new()).await;
            let hello =
                hello.and_then(grpc::decode).map_err(|status| status.message().to_owned())?;
            Ok::<_, Failure>((Self(sender), hello))
        };
        greeted.await.map_err(|error| {
            error!(Unavailable, "{address} does not answer as a cluster's gateway: {error}")
        })
    }
}

impl Service<Request<Body>> for Connection {
    type Response = Response<Body>;
    type Error = Failure;
    type Future = BoxFuture<'static, Result<Response<Body>, Failure>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        Poll::Ready(Ok(()))
    }

    /// Reads the whole reply, so that a connection that breaks does so here.
    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        let mut sender = self.0.clone();
        Box::pin(async move {
            let uri = Uri::builder().scheme("http").authority("minicluster");
            *request.uri_mut() = uri.path_and_query(request.uri().path()).build()?;
            let (head, body) = sender.send_request(request).await?.into_parts();
            Ok(Response::from_parts(head, Body::new(body.collect().await?)))
        })
    }
}
