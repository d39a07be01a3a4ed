//! A cluster in another process.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use minicluster_storage::fs::FileSystem;
use prost::Message;
use serde::de::DeserializeOwned;
use tonic::Code;

use super::control::Request;
use super::files::RemoteFileSystem;
use super::grpc::{self, GATEWAY};
use super::uplink::Uplink;
use crate::client::{Client, Router};
use crate::cluster::status::{EventRecord, Status};
use crate::control::hook::Hook;
use crate::control::{Command, Reply};
use crate::coordination::Catalog;
use crate::error::{Result, error};
use crate::rpc::proto::{Json, ReadZnodeReply, ReadZnodeRequest};
use crate::rpc::{Network, Rpc};
use crate::schema::{NodeId, NodeKind};

/// How long an answer may take, beyond any wait of the cluster's own.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

impl Client {
    /// Connects to a cluster in another process, at the address of its
    /// [gateway](crate::MiniCluster::serve_gateway), such as `127.0.0.1:7070`.
    ///
    /// It routes, retries and suffers faults like a client inside. If the cluster is started again on that
    /// address, it reconnects. It needs a real clock, and works for as long as the current runtime does.
    /// To cause faults too, use [`RemoteCluster`].
    pub async fn connect(address: impl fmt::Display) -> Result<Self> {
        Ok(RemoteCluster::connect(address).await?.client)
    }
}

/// A cluster in another process, such as `minicluster up`: its client, its filesystem and its hooks.
///
/// ```
/// use minicluster::{Hook, MiniCluster, RemoteCluster};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> minicluster::Result<()> {
/// # let elsewhere = MiniCluster::builder().tablet_servers(2).start().await?;
/// # let address = elsewhere.serve_gateway(([127, 0, 0, 1], 0))?;
/// let cluster = RemoteCluster::connect(address).await?;
/// let users = cluster.client().create_table("users").await?;
/// users.put("ada", "info", "city", "London").await?;
///
/// let server = users.tablets().await?[0].server.unwrap();
/// cluster.apply(Hook::Kill(server)).await?;
/// assert_eq!(users.get("ada", "info", "city").await?.unwrap(), "London");
/// # elsewhere.shutdown().await
/// # }
/// ```
#[derive(Clone)]
pub struct RemoteCluster {
    uplink: Uplink,
    client: Client,
}

impl RemoteCluster {
    /// Connects as [`Client::connect`] does. Fails at once if nothing listens there.
    pub async fn connect(address: impl fmt::Display) -> Result<Self> {
        let (uplink, node) = Uplink::open(&address.to_string()).await?;
        let for_network = uplink.clone();
        let network = Arc::new(Network::behind(Box::new(move |call, request| {
            Box::pin(for_network.clone().forward(call, request))
        })));
        let client = Client::owning(Router::new(Rpc::new(node, network), uplink.clone()));
        Ok(Self { uplink, client })
    }

    /// The client. Every call returns the same one.
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// The cluster's filesystem, to write the files of an [import](crate::Table::import) to. Those
    /// beneath `/tmp` are deleted when this connection closes. It has no calls for leases.
    pub fn filesystem(&self) -> Arc<dyn FileSystem> {
        Arc::new(RemoteFileSystem(self.uplink.clone()))
    }

    /// Carries any command out. See [`MiniCluster::execute`](crate::MiniCluster::execute).
    pub async fn execute(&self, command: Command) -> Result<Reply> {
        let operation = self.operation_timeout();
        let wait = match &command {
            Command::Status => Duration::ZERO,
            Command::Events(query) => query.longest_wait(),
            Command::AwaitTrap { timeout: Some(timeout), .. } => *timeout,
            Command::Nemesis { duration, .. } => duration.saturating_add(operation),
            _ => operation,
        };
        self.control(Request::Execute(command), wait).await
    }

    /// Causes or ends a fault. See [`MiniCluster::apply`](crate::MiniCluster::apply).
    pub async fn apply(&self, hook: Hook) -> Result<()> {
        self.control(Request::Apply(hook), self.operation_timeout()).await
    }

    /// See [`MiniCluster::add_tablet_server`](crate::MiniCluster::add_tablet_server).
    pub async fn add_tablet_server(&self) -> Result<NodeId> {
        self.add(NodeKind::TabletServer, None).await
    }

    /// See [`MiniCluster::add_scan_server`](crate::MiniCluster::add_scan_server).
    pub async fn add_scan_server(&self, group: &str) -> Result<NodeId> {
        self.add(NodeKind::ScanServer, Some(group.into())).await
    }

    /// See [`MiniCluster::add_manager`](crate::MiniCluster::add_manager).
    pub async fn add_manager(&self) -> Result<NodeId> {
        self.add(NodeKind::Manager, None).await
    }

    /// See [`MiniCluster::settle`](crate::MiniCluster::settle).
    pub async fn settle(&self) -> Result<()> {
        self.control(Request::Settle, self.operation_timeout()).await
    }

    /// See [`MiniCluster::status`](crate::MiniCluster::status).
    pub async fn status(&self) -> Result<Status> {
        self.control(Request::Status, Duration::ZERO).await
    }

    /// The next events from the index `from` on, a thousand at most, but for clients' comings and goings.
    /// If there are none, it waits up to `wait` for one.
    pub async fn events(&self, from: u64, wait: Duration) -> Result<Vec<EventRecord>> {
        self.control(Request::Events { from, wait }, wait).await
    }

    async fn add(&self, kind: NodeKind, group: Option<String>) -> Result<NodeId> {
        self.control(Request::Add { kind, group }, self.operation_timeout()).await
    }

    fn operation_timeout(&self) -> Duration {
        self.client.node().config().operation_timeout
    }

    /// The cluster may `wait` this long before it answers.
    async fn control<T: DeserializeOwned>(&self, request: Request, wait: Duration) -> Result<T> {
        let text = serde_json::json!(request).to_string();
        let reply: Json = self.uplink.ask("Control", &Json { text }, wait).await?;
        serde_json::from_str(&reply.text).unwrap_or_else(|error| {
            Err(error!(Unsupported, "cannot read the cluster's answer: {error}"))
        })
    }
}

impl fmt::Debug for RemoteCluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RemoteCluster").field("address", &self.uplink.address()).finish()
    }
}

impl Uplink {
    /// Makes a call to the gateway itself, and once more if it went nowhere, as the first after a restart does.
    pub(super) async fn ask<T: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
        wait: Duration,
    ) -> Result<T> {
        let request = Bytes::from(request.encode_to_vec());
        let call = || grpc::call(self.clone(), (GATEWAY, method), request.clone());
        let calls = async {
            grpc::decode(match call().await {
                Err(status) if status.code() == Code::Unavailable => call().await?,
                reply => reply?,
            })
        };
        let (address, limit) = (self.address(), wait.saturating_add(ANSWER_TIMEOUT));
        match tokio::time::timeout(limit, calls).await {
            Ok(Ok(reply)) => Ok(reply),
            Ok(Err(status)) => Err(error!(Unavailable, "the gateway {}", status.message())),
            Err(_) => {
                Err(error!(Unavailable, "the gateway at {address} did not answer within {limit:?}"))
            }
        }
    }

    async fn read_znode(&self, path: &str, children: bool) -> Result<ReadZnodeReply> {
        let request = ReadZnodeRequest { path: path.into(), children };
        let mut reply: ReadZnodeReply = self.ask("ReadZnode", &request, Duration::ZERO).await?;
        reply.failure.take().map_or(Ok(reply), |failure| Err(failure.into()))
    }
}

#[async_trait]
impl Catalog for Uplink {
    async fn data(&self, path: &str) -> Result<Option<(Bytes, i32)>> {
        let reply = self.read_znode(path, false).await?;
        Ok(reply.data.zip(Some(reply.version)))
    }

    async fn children(&self, path: &str) -> Result<Vec<String>> {
        Ok(self.read_znode(path, true).await?.children)
    }
}
