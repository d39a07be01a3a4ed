//! HBase's RPC protocol, translated. Nothing here stores a cell or recovers a tablet.
//!
//! A tablet is a region, a tablet server is a [`region_server`], and the active manager is the [`master`].
//! Each has a port whose tasks belong to its node, so a kill closes the sockets and a pause stalls them.
//! Clients find the first ports in [`znodes`] or the [`registry`], and the rest in `hbase:meta`, one of two
//! [`views`] of the cluster's own records.

mod catalog;
mod descriptor;
mod exception;
mod filter;
mod hadoop;
mod hfile;
mod master;
mod names;
mod options;
mod region_server;
mod registry;
mod site;
#[cfg(test)]
mod tests;
mod views;
mod wire;
mod znodes;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use self::catalog::Tables;
use self::master::Master;
pub use self::options::HBaseOptions;
use self::region_server::RegionServer;
use self::registry::Registry;
use self::site::Site;
use self::wire::{Port, Service};
use self::znodes::Znodes;
use crate::cluster::front_end::{FrontEnd, FrontEndConfig, OnLockAcquired, Role};
use crate::coordination::{Catalog, ZooKeeper};
use crate::error::Result;
use crate::front_end::calls::OutsideLink;
use crate::front_end::ports::Ports;
use crate::node::{Call, Node};
use crate::rpc::Rpc;
use crate::schema::{Instance, NodeId, NodeKind};

#[allow(clippy::all, dead_code, reason = "generated")]
mod pb {
    include!("../../../proto/generated/hbase.pb.rs");
}

struct HBase {
    ports: Ports,
    znodes: Arc<Znodes>,
    site: Arc<Site>,
    /// Who calls from outside are from, on the cluster's network.
    clients: NodeId,
    /// The name of each node's latest incarnation.
    names: Mutex<BTreeMap<NodeId, (Instance, pb::ServerName)>>,
}

impl FrontEndConfig for HBaseOptions {
    fn open(&self, observer: &Node, clients: NodeId) -> Result<Arc<dyn FrontEnd>> {
        let ports = Ports::new("HBase", self.ip, self.first_port, observer)?;
        let znodes = Arc::new(Znodes::under(&self.znode_parent)?);
        let site = Arc::new(Site::new(self)?);
        Ok(Arc::new(HBase { ports, znodes, site, clients, names: Mutex::default() }))
    }
}

impl HBase {
    /// The start code tells two incarnations on one port apart, so it rises even within a millisecond.
    fn new_name(&self, node: &Node, port: u16) -> pb::ServerName {
        let mut names = self.names.lock();
        let least = names.get(&node.id()).map_or(0, |(_, last)| last.start_code + 1);
        let start_code = node.world().clock.millis().max(least);
        let name = pb::ServerName { host: self.ports.host.clone(), port: port.into(), start_code };
        names.insert(node.id(), (node.instance(), name.clone()));
        name
    }
}

#[async_trait]
impl FrontEnd for HBase {
    fn attach(&self, rpc: Rpc, zookeeper: ZooKeeper) -> Result<OnLockAcquired> {
        let node = rpc.node().clone();
        let (listener, port) = self.ports.open(&node)?;
        let (name, paths, site) =
            (self.new_name(&node, port), self.znodes.clone(), self.site.clone());
        let link = OutsideLink { node: node.clone(), clients: self.clients };
        let registry = Registry { zookeeper: zookeeper.clone(), znodes: paths.clone() };
        let port = Arc::new(Port { link, registry, service: OnceLock::new() });
        let (acquired, role) = oneshot::channel();
        port.clone().serve(listener);

        node.spawn(async move {
            let node = &port.link.node;
            if node.id().kind() == NodeKind::Manager {
                znodes::register(&zookeeper, &paths.backup_masters, &name).await;
            }
            let (Ok(role), Some(lock)) = (role.await, node.lock()) else { return };
            let tables =
                Tables::new(rpc.holding(lock.clone()), zookeeper.clone(), paths.clone(), site);
            match role {
                Role::TabletServer(server) => {
                    _ = port.service.set(Service::Region(
                        RegionServer::new(name.clone(), server, tables).into(),
                    ));
                    znodes::register(&zookeeper, &paths.servers, &name).await;
                }
                Role::ActiveManager => {
                    let master = Arc::new(Master::new(name, lock, tables));
                    _ = port.service.set(Service::Master(master.clone()));
                    node.spawn(master.clone().publish_table_states());
                    master.publish().await;
                }
            }
        });
        Ok(Box::new(|role| _ = acquired.send(role)))
    }

    fn server_name(&self, node: Instance) -> Option<String> {
        let names = self.names.lock();
        names.get(&node.node).filter(|(named, _)| *named == node).map(|(_, name)| name.to_string())
    }

    fn calls(&self) -> &[Call] {
        &wire::CALLS
    }

    async fn check_published(&self, catalog: &dyn Catalog) -> Result<()> {
        self.znodes.check_published(catalog).await
    }
}
