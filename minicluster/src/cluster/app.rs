//! Users' own code as a node.

use std::fmt;
use std::sync::Arc;

use futures_util::TryFutureExt;
use minicluster_storage::fs::FileSystem;
use zk_emulator as zk;

use super::front_end::FrontEnds;
use super::{MiniCluster, NodeHandle};
use crate::client::{Client, Router};
use crate::coordination::{ServiceLock, ZooKeeper};
use crate::error::{Result, error};
use crate::node::{Breakpoint, Node};
use crate::rpc::Rpc;
use crate::schema::{NodeId, NodeKind};

impl MiniCluster {
    /// Runs `program` as a node, `app-N`, which can be paused, killed and trapped like any other. Each
    /// restart calls `program` again. The node exits when that returns, and an error counts as a crash.
    ///
    /// ```
    /// use minicluster::{Breakpoint, MiniCluster, NodeState};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> minicluster::Result<()> {
    /// let cluster = MiniCluster::builder().start().await?;
    /// let jobs = cluster.client().create_table("jobs").await?;
    ///
    /// let crash = cluster.at(Breakpoint::Custom("claimed")).kill();
    /// let worker = cluster.spawn_node(|node| async move {
    ///     node.hold_lock("/workers/leader").await?;
    ///     let jobs = node.client().table("jobs").await?;
    ///     jobs.put("job-1", "job", "state", "claimed").await?;
    ///     node.breakpoint("claimed").await?;
    ///     jobs.put("job-1", "job", "state", "done").await
    /// });
    /// crash.reached().await?;
    ///
    /// assert_eq!(worker.state(), NodeState::Killed);
    /// assert_eq!(jobs.get("job-1", "job", "state").await?.unwrap(), "claimed");
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub fn spawn_node<F>(
        &self,
        program: impl Fn(NodeContext) -> F + Send + Sync + 'static,
    ) -> NodeHandle
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        self.spawn(NodeKind::App, program)
    }

    pub(crate) fn spawn<F>(
        &self,
        kind: NodeKind,
        program: impl Fn(NodeContext) -> F + Send + Sync + 'static,
    ) -> NodeHandle
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let id = self.machines.install(kind, Arc::new(move |node| Box::pin(program(node))));
        self.handle(&self.machines.start(id))
    }

    /// Like [`spawn_node`](Self::spawn_node), for a program with an error type of its own.
    pub fn spawn_app<F, E>(
        &self,
        program: impl Fn(NodeContext) -> F + Send + Sync + 'static,
    ) -> NodeHandle
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: fmt::Debug,
    {
        self.spawn_node(move |node| program(node).map_err(|cause| error!(NodeCrashed, "{cause:?}")))
    }
}

/// What a [user's node](MiniCluster::spawn_node) reaches the cluster through.
#[derive(Clone)]
pub struct NodeContext {
    zookeeper: ZooKeeper,
    client: Client,
    fs: Arc<dyn FileSystem>,
    front_ends: FrontEnds,
}

impl NodeContext {
    pub(super) fn new(
        rpc: Rpc,
        zookeeper: ZooKeeper,
        fs: Arc<dyn FileSystem>,
        front_ends: FrontEnds,
    ) -> Self {
        Self { client: Client::new(Router::new(rpc, zookeeper.clone())), zookeeper, fs, front_ends }
    }

    pub(crate) fn front_ends(&self) -> &FrontEnds {
        &self.front_ends
    }

    pub(crate) fn node(&self) -> &Node {
        self.zookeeper.node()
    }

    /// The node's name.
    pub fn id(&self) -> NodeId {
        self.node().id()
    }

    /// A client that calls in this node's name.
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// The node's ZooKeeper session, whose heartbeat stops when the node does. Once it has expired,
    /// the next call returns a new one.
    pub fn zookeeper(&self) -> zk::Client {
        self.zookeeper.session()
    }

    /// The cluster's filesystem.
    pub fn filesystem(&self) -> Arc<dyn FileSystem> {
        self.fs.clone()
    }

    /// Waits, for as long as it takes, for the lock at `directory`. The node then halts if it loses the
    /// lock, and [`delete_lock`](NodeHandle::delete_lock) acts on it, until it is [released](ServiceLock::release).
    pub async fn hold_lock(&self, directory: &str) -> Result<ServiceLock> {
        self.zookeeper.hold_lock(directory).await
    }

    /// Passes [`Breakpoint::Custom`] with this name. Fails if a trap says so.
    pub async fn breakpoint(&self, name: &'static str) -> Result<()> {
        self.node().breakpoint(Breakpoint::Custom(name), None).await
    }

    /// Adds a task to the node. One that `tokio::spawn` starts would escape pauses and kills.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.node().spawn(task);
    }
}

impl fmt::Debug for NodeContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("NodeContext").field(self.node()).finish()
    }
}
