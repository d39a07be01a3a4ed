//! The Rust client of HBase, connected through in-memory pipes.
//!
//! A pipe carries the same bytes as a socket, to the same [`Port`](super::wire::Port). The client's tasks run on a
//! node, its time is tokio's and its random numbers come from the cluster's seed, so it pauses, dies and replays like
//! any other part of the cluster.

use std::io;
use std::sync::Arc;

use async_trait::async_trait;
use minicluster_hbase_client::{self as hbase, Connector, Socket, Task};

use super::options::PROTOCOL;
use super::{HBase, HBaseOptions};
use crate::client::Client;
use crate::cluster::front_end::FrontEnds;
use crate::cluster::{MiniCluster, NodeContext};
use crate::error::{Error, ErrorKind};
use crate::node::Party;
use crate::schema::{NodeId, NodeKind};

/// How many bytes a pipe holds in each direction, as a socket's buffers would.
const PIPE_BYTES: usize = 256 << 10;

impl MiniCluster {
    /// A new [client of HBase](crate::hbase), which reaches the cluster without a port. Code that is written against it
    /// runs unchanged on a real HBase.
    ///
    /// It works on a paused clock, and has the cluster's RPC and operation timeouts. Traps and partitions know each
    /// such client by a name of its own, which is its [`user`](hbase::Client::user).
    ///
    /// ```
    /// use minicluster::hbase::{Increment, TableDescriptor};
    /// use minicluster::{Call, MiniCluster};
    ///
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> minicluster::Result<()> {
    /// let cluster = MiniCluster::builder().start().await?;
    /// let client = cluster.hbase_client();
    /// client.admin().create_table(&TableDescriptor::new("pages").family("n")).await?;
    ///
    /// let lost = cluster.intercept(Call::Write).from(client.user().parse()?).lose_reply();
    /// let page = client.table("pages").increment(Increment::new("home").column("n", "views", 1)).await?;
    ///
    /// assert_eq!(lost.hits(), 1);
    /// assert_eq!(page.counter("n", "views"), Some(1)); // the retry had the same nonce
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub fn hbase_client(&self) -> hbase::Client {
        connect(self.new_client(), self.front_ends())
    }
}

impl NodeContext {
    /// A new [client of HBase](MiniCluster::hbase_client) that calls in this node's name, and pauses and dies with it.
    pub fn hbase_client(&self) -> hbase::Client {
        connect(self.client(), self.front_ends())
    }
}

/// Where a client finds `node` if it has no real port. The numbers are HBase's defaults.
pub(super) fn address_of(node: NodeId) -> (String, u16) {
    (node.to_string(), if node.kind() == NodeKind::Manager { 16000 } else { 16020 })
}

fn connect(owner: Client, front_ends: &FrontEnds) -> hbase::Client {
    let without_ports =
        || HBase::new(&HBaseOptions::new([127, 0, 0, 1]), None).expect("the defaults are valid");
    let (node, front_end) = (owner.node().clone(), front_ends.get_or_add(PROTOCOL, without_ports));
    let mut servers = node.world().node_ids();
    servers.retain(|id| matches!(id.kind(), NodeKind::Manager | NodeKind::TabletServer));
    // A cluster that has been shut down has no nodes left, and a client needs an address.
    servers.extend(servers.is_empty().then_some(node.id()));
    hbase::Client::builder(
        servers.into_iter().map(address_of).map(|(host, port)| format!("{host}:{port}")),
    )
    .user(node.id())
    .seed(node.world().random())
    .timeout(node.config().operation_timeout)
    .rpc_timeout(node.config().rpc_timeout)
    .connector(Pipes { owner, front_end })
    .build()
    .expect("the cluster has checked its own settings")
}

struct Pipes {
    /// Its node is the one that the HBase client runs on, and lives for as long as this does.
    owner: Client,
    front_end: Arc<HBase>,
}

#[async_trait]
impl Connector for Pipes {
    async fn connect(&self, host: &str, port: u16) -> io::Result<Box<dyn Socket>> {
        let (me, servers) = (self.owner.node(), &self.front_end.servers);
        let listening = || {
            let servers = servers.lock();
            servers
                .iter()
                .find(|(_, it)| it.name.host == host && it.name.port == u32::from(port))
                .map(|(id, _)| *id)
        };
        let target =
            host.parse().ok().or_else(listening).ok_or(io::ErrorKind::ConnectionRefused)?;
        // Even a refusal needs a way there and back.
        let [from, to] = [me.id(), target].map(Party::Node);
        me.world().deliver(from, to).await;
        me.world().deliver(to, from).await;
        let port = servers.lock().get(&target).and_then(|server| server.port.upgrade());
        let (ours, theirs) = tokio::io::duplex(PIPE_BYTES);
        port.ok_or(io::ErrorKind::ConnectionRefused)?.serve(me.id(), theirs);
        Ok(Box::new(ours))
    }

    fn spawn(&self, task: Task) {
        self.owner.node().spawn(task);
    }
}

/// So that a test or a workload can use `?` on both.
impl From<hbase::Error> for Error {
    fn from(error: hbase::Error) -> Self {
        let kind = match error.kind() {
            hbase::ErrorKind::TableNotFound => ErrorKind::TableNotFound,
            hbase::ErrorKind::TableExists => ErrorKind::TableExists,
            hbase::ErrorKind::TableDisabled => ErrorKind::TableDisabled,
            hbase::ErrorKind::TableEnabled => ErrorKind::InvalidState,
            hbase::ErrorKind::Unavailable => ErrorKind::Unavailable,
            hbase::ErrorKind::TimedOut => ErrorKind::TimedOut,
            hbase::ErrorKind::MalformedReply => ErrorKind::Internal,
            _ if error.may_have_applied() => ErrorKind::UnknownOutcome,
            _ => ErrorKind::InvalidInput,
        };
        Self::new(kind, error)
    }
}
