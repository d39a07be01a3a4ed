//! The gateway: one port through which other processes reach every node.

use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use prost::Message;
use tokio::net::TcpStream;
use tokio::time::Instant;
use tonic::Status;

use super::files::OpenFiles;
use super::grpc::{self, GATEWAY, decode};
use super::{OnNode, WINDOW_BYTES};
use crate::client::Client;
use crate::cluster::MiniCluster;
use crate::error::Result;
use crate::rpc::PROTOCOL_VERSION;
use crate::rpc::proto::{HelloReply, HelloRequest, Json, ReadZnodeReply, ReadZnodeRequest};

/// The calls that one client can have under way. Further ones wait.
const MAX_CALLS: u32 = 10_000;

impl MiniCluster {
    /// Opens the port that [`Client::connect`] and the `minicluster` command connect to, and returns its
    /// address. Port 0 picks a free one. It needs a real clock, and closes with the cluster.
    ///
    /// **Nobody is authenticated**: whoever reaches the port can read, write and break everything.
    ///
    /// # Panics
    ///
    /// If the cluster's runtime does not have I/O enabled.
    pub fn serve_gateway(&self, address: impl Into<SocketAddr>) -> Result<SocketAddr> {
        let (listener, address) = self.observer().bind("the gateway", address.into())?;
        // Not from the seed, which would make two runs alike.
        let (cluster, run) = (self.share(), RandomState::new().hash_one(address));
        self.observer().accept(listener, move |stream| {
            let (client, files) = (cluster.new_client(), OpenFiles::new(cluster.filesystem()));
            let connection = Arc::new(Connection { cluster: cluster.clone(), run, client, files });
            connection.client.node().spawn(connection.clone().serve(stream));
        });
        Ok(address)
    }
}

/// One connection, and the client that stands in for its process.
struct Connection {
    cluster: Arc<MiniCluster>,
    run: u64,
    client: Client,
    files: OpenFiles,
}

impl Connection {
    async fn serve(self: Arc<Self>, stream: TcpStream) {
        let node = self.client.node();
        let connection = http2::Builder::new(OnNode(node.clone()))
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .max_concurrent_streams(MAX_CALLS)
            .max_pending_accept_reset_streams(MAX_CALLS as usize)
            .serve_connection(
                TokioIo::new(stream),
                service_fn(|request| {
                    let this = self.clone();
                    async move {
                        let answer =
                            |service, method, request| this.answer(service, method, request);
                        Ok::<_, Infallible>(grpc::serve(request, answer).await)
                    }
                }),
            );
        if let Err(error) = connection.await {
            tracing::debug!(client = %node.id(), %error, "a connection to the gateway failed");
        }
        self.files.delete_uploads().await;
        // That drops the calls that are left, and with them the last handles to the client.
        node.kill();
    }

    async fn answer(
        &self,
        service: String,
        method: String,
        request: Bytes,
    ) -> Result<Bytes, Status> {
        let reply = match (&service[..], &method[..]) {
            (GATEWAY, "Hello") => self.hello(decode(request)?).encode_to_vec(),
            (GATEWAY, "ReadZnode") => self.read_znode(decode(request)?).await.encode_to_vec(),
            (GATEWAY, "Control") => self.control(decode(request)?).await.encode_to_vec(),
            (GATEWAY, "File") => self.files.serve(decode(request)?).await.encode_to_vec(),
            _ => return self.client.router().rpc().forward((&service, &method), request).await,
        };
        Ok(reply.into())
    }

    fn hello(&self, HelloRequest {}: HelloRequest) -> HelloReply {
        let world = self.cluster.world();
        HelloReply {
            protocol_version: PROTOCOL_VERSION,
            client: self.client.id().to_string(),
            run: self.run,
            time: world.clock.to_wall(Instant::now()),
            rpc_timeout_ms: world.config.rpc_timeout.as_millis() as u64,
            operation_timeout_ms: world.config.operation_timeout.as_millis() as u64,
        }
    }

    async fn read_znode(
        &self,
        ReadZnodeRequest { path, children }: ReadZnodeRequest,
    ) -> ReadZnodeReply {
        let (catalog, mut reply) = (self.client.router().catalog(), ReadZnodeReply::default());
        let read = match children {
            true => catalog.children(&path).await.map(|names| reply.children = names),
            false => catalog.data(&path).await.map(|found| {
                (reply.data, reply.version) =
                    found.map_or((None, 0), |(data, version)| (Some(data), version));
            }),
        };
        reply.failure = read.err().map(Into::into);
        reply
    }

    async fn control(&self, request: Json) -> Json {
        Json { text: serde_json::json!(self.cluster.answer(&request.text).await).to_string() }
    }
}
