//! Asking a builder for the Accumulo front end.

use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;

use crate::cluster::Builder;

pub(super) const PROTOCOL: &str = "accumulo";

impl Builder {
    /// Has each manager and server also speak the protocol of Accumulo 2.1, on a free port. Accumulo's clients find
    /// them through [ZooKeeper's port](crate::MiniCluster::serve_zookeeper). It needs a real clock.
    ///
    /// To traps and partitions, all those clients together are `client-1`.
    ///
    /// ```
    /// use minicluster::{AccumuloOptions, MiniCluster};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> minicluster::Result<()> {
    /// let options = AccumuloOptions::new([127, 0, 0, 1]).instance("test").root_password("hush");
    /// let cluster = MiniCluster::builder().accumulo(options).start().await?;
    /// let zookeeper = cluster.serve_zookeeper(([127, 0, 0, 1], 0))?;
    /// println!(r#"Accumulo.newClient().to("test", "{zookeeper}").as("root", "hush").build()"#);
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub fn accumulo(mut self, options: AccumuloOptions) -> Self {
        self.front_ends.insert(PROTOCOL, Arc::new(options));
        self
    }
}

/// How a cluster [serves Accumulo's clients](Builder::accumulo).
#[derive(Clone)]
#[must_use]
pub struct AccumuloOptions {
    pub(super) ip: IpAddr,
    pub(super) first_port: u16,
    pub(super) instance: String,
    pub(super) root_password: String,
    pub(super) properties: BTreeMap<String, String>,
}

impl AccumuloOptions {
    /// Listens on `ip`. If that is `0.0.0.0` or `::`, also [advertise](Builder::advertise) a host.
    pub fn new(ip: impl Into<IpAddr>) -> Self {
        Self {
            ip: ip.into(),
            first_port: 0,
            instance: "minicluster".into(),
            root_password: "secret".into(),
            properties: BTreeMap::new(),
        }
    }

    /// Gives the nodes this port and the following ones: first the tablet servers, then the managers, then the
    /// scan servers, and then each node that is added. A node keeps its port when it is restarted. With zero,
    /// which is the default, each start of a node gets any free port.
    pub fn first_port(self, port: u16) -> Self {
        Self { first_port: port, ..self }
    }

    /// The instance's name, which clients connect to. It is `minicluster` by default.
    pub fn instance(self, name: impl Into<String>) -> Self {
        Self { instance: name.into(), ..self }
    }

    /// The password that the user `root` is created with. It is `secret` by default. In a
    /// [directory](Builder::directory) that has the user already, the password stays as it is.
    pub fn root_password(self, password: impl Into<String>) -> Self {
        Self { root_password: password.into(), ..self }
    }

    /// Sets a property as a server's `accumulo.properties` would. Clients can read it, and tables inherit it if its
    /// name starts with `table.`. No other has an effect, since timeouts and sizes have settings of their own.
    pub fn property(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.properties.insert(name.into(), value.into());
        self
    }
}

/// It leaves out the password, and the properties, which can hold secrets too.
impl fmt::Debug for AccumuloOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("AccumuloOptions");
        fields.field("ip", &self.ip).field("instance", &self.instance).finish_non_exhaustive()
    }
}
