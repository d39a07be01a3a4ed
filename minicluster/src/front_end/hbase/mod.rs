//! HBase's RPC protocol, translated. Nothing here stores a cell or recovers a tablet.
//!
//! A tablet is a region, a tablet server is a [`region_server`], and the active manager is the [`master`].
//! Each has a port whose tasks belong to its node, so a kill closes the sockets and a pause stalls them.
//! Clients find the first ports in [`znodes`], and the rest in `hbase:meta`, one of two [`views`] of the
//! cluster's own records.

mod catalog;
mod descriptor;
mod exception;
mod filter;
mod master;
mod names;
mod region_server;
#[cfg(test)]
mod tests;
mod views;
mod wire;
mod znodes;

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use tokio::sync::oneshot;

use self::catalog::Tables;
use self::master::Master;
use self::region_server::RegionServer;
use self::wire::{Port, Service};
use crate::cluster::Builder;
use crate::cluster::front_end::{FrontEnd, FrontEndConfig, OnLockAcquired, Role};
use crate::coordination::{Catalog, ZooKeeper};
use crate::error::{Result, error};
use crate::front_end::calls::OutsideLink;
use crate::node::Node;
use crate::rpc::Rpc;
use crate::schema::{NodeId, NodeKind};

#[allow(clippy::all, dead_code, reason = "generated")]
mod pb {
    include!("../../../proto/generated/hbase.pb.rs");
}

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
    pub fn hbase(mut self, ip: impl Into<IpAddr>) -> Self {
        self.front_ends.insert("HBase", Arc::new(HBaseConfig { ip: ip.into() }));
        self
    }
}

#[derive(Debug)]
struct HBaseConfig {
    ip: IpAddr,
}

struct HBase {
    ip: IpAddr,
    /// Who calls from outside are from, on the cluster's network.
    clients: NodeId,
}

impl FrontEndConfig for HBaseConfig {
    fn open(&self, observer: &Node, clients: NodeId) -> Result<Arc<dyn FrontEnd>> {
        let ip = self.ip;
        if ip.is_unspecified() {
            return Err(error!(
                InvalidInput,
                "HBase's clients are told where servers listen, so {ip} will not do; name an address"
            ));
        }
        // Here the error reaches the caller. In a node it would be a crash.
        observer.bind("HBase", (ip, 0).into())?;
        Ok(Arc::new(HBase { ip, clients }))
    }
}

#[async_trait]
impl FrontEnd for HBase {
    fn attach(&self, rpc: Rpc, zookeeper: ZooKeeper) -> Result<OnLockAcquired> {
        let node = rpc.node().clone();
        let (listener, address) = node.bind("HBase", (self.ip, 0).into())?;
        let name = pb::ServerName::new(address, node.world().clock.millis());
        let link = OutsideLink { node: node.clone(), clients: self.clients };
        let port = Arc::new(Port { link, service: OnceLock::new() });
        let (acquired, role) = oneshot::channel();
        port.clone().serve(listener);

        node.spawn(async move {
            let node = &port.link.node;
            if node.id().kind() == NodeKind::Manager {
                znodes::register(&zookeeper, znodes::BACKUP_MASTERS, &name).await;
            }
            let (Ok(role), Some(lock)) = (role.await, node.lock()) else { return };
            let tables = Tables::new(rpc.holding(lock.clone()), zookeeper.clone());
            match role {
                Role::TabletServer(server) => {
                    _ = port.service.set(Service::Region(RegionServer::new(server, tables).into()));
                    znodes::register(&zookeeper, znodes::SERVERS, &name).await;
                }
                Role::ActiveManager => {
                    let master = Arc::new(Master::new(name, lock, tables));
                    _ = port.service.set(Service::Master(master.clone()));
                    master.publish().await;
                }
            }
        });
        Ok(Box::new(|role| _ = acquired.send(role)))
    }

    async fn check_published(&self, catalog: &dyn Catalog) -> Result<()> {
        znodes::check_published(catalog).await
    }
}
