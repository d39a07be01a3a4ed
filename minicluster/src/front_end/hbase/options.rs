//! Asking a builder for the HBase front end.

use std::net::IpAddr;
use std::sync::Arc;

use crate::cluster::Builder;

impl Builder {
    /// Has each manager and tablet server also speak HBase's protocol, on a free port of `ip`. HBase's
    /// clients find them through [ZooKeeper's port](crate::MiniCluster::serve_zookeeper). It needs a real
    /// clock.
    ///
    /// To traps and partitions, all those clients together are `client-1`.
    ///
    /// ```
    /// use minicluster::MiniCluster;
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> minicluster::Result<()> {
    /// let cluster = MiniCluster::builder().hbase([127, 0, 0, 1]).start().await?;
    /// let quorum = cluster.serve_zookeeper(([127, 0, 0, 1], 0))?;
    /// println!("hbase.zookeeper.quorum={quorum}");
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub fn hbase(self, ip: impl Into<IpAddr>) -> Self {
        self.hbase_with(HBaseOptions::new(ip))
    }

    /// Like [`hbase`](Self::hbase), with more choices.
    pub fn hbase_with(mut self, options: HBaseOptions) -> Self {
        self.front_ends.insert("hbase", Arc::new(options));
        self
    }
}

/// How a cluster [serves HBase's clients](Builder::hbase_with).
#[derive(Clone, Debug)]
#[must_use]
pub struct HBaseOptions {
    pub(super) ip: IpAddr,
    pub(super) first_port: u16,
    pub(super) znode_parent: String,
}

impl HBaseOptions {
    /// Listens on `ip`. If that is `0.0.0.0` or `::`, also [advertise](Builder::advertise) a host.
    pub fn new(ip: impl Into<IpAddr>) -> Self {
        Self { ip: ip.into(), first_port: 0, znode_parent: "/hbase".into() }
    }

    /// Gives the nodes this port and the following ones: first the tablet servers, then the managers, and
    /// then each node that is added. A node keeps its port when it is restarted. With zero, which is the
    /// default, each start of a node gets any free port.
    pub fn first_port(self, port: u16) -> Self {
        Self { first_port: port, ..self }
    }

    /// What clients have as `zookeeper.znode.parent`. It is `/hbase` by default.
    pub fn znode_parent(self, path: impl Into<String>) -> Self {
        Self { znode_parent: path.into(), ..self }
    }
}
