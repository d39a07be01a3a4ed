//! Asking a builder for the HBase front end.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use crate::cluster::Builder;

pub(super) const PROTOCOL: &str = "hbase";

impl Builder {
    /// Has each manager and tablet server also speak HBase's protocol, on a free port of `ip`. HBase's
    /// clients find them through [ZooKeeper's port](crate::MiniCluster::serve_zookeeper). It needs a real
    /// clock.
    ///
    /// To traps and partitions, all those clients together are `client-1`. Rust code needs none of this: see
    /// [`hbase_client`](crate::MiniCluster::hbase_client).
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
        self.front_ends.insert(PROTOCOL, Arc::new(options));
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
    pub(super) properties: Vec<(String, String)>,
    pub(super) bulk_load_directory: Option<PathBuf>,
}

impl HBaseOptions {
    /// Listens on `ip`. If that is `0.0.0.0` or `::`, also [advertise](Builder::advertise) a host.
    pub fn new(ip: impl Into<IpAddr>) -> Self {
        Self {
            ip: ip.into(),
            first_port: 0,
            znode_parent: "/hbase".into(),
            properties: Vec::new(),
            bulk_load_directory: None,
        }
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

    /// Sets one of these properties of a server's `hbase-site.xml`. With any other, the cluster does not start.
    ///
    /// | Property | Default | Means |
    /// |---|---|---|
    /// | `hbase.server.keyvalue.maxsize` | 10485760 | The bytes that a cell may have. Zero is no limit. |
    /// | `hbase.table.sanity.checks` | `true` | Whether descriptors are checked. |
    /// | `hbase.coprocessor.region.classes` | none | With HBase's `MultiRowMutationEndpoint`, every table has that. |
    pub fn property(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.properties.push((name.into(), value.into()));
        self
    }

    /// Lets bulk loads read only the files beneath this local directory. Without it they may read any file if
    /// the cluster listens on a loopback address, and none otherwise.
    pub fn bulk_load_directory(self, path: impl Into<PathBuf>) -> Self {
        Self { bulk_load_directory: Some(path.into()), ..self }
    }
}
