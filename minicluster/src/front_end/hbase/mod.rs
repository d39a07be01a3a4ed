//! HBase's RPC protocol, translated. Nothing here stores a cell or recovers a tablet.
//!
//! A tablet is a region, a tablet server is a [`region_server`], and the active manager is the [`master`].
//! Each has a port whose tasks belong to its node, so a kill closes the sockets and a pause stalls them.
//! Clients find the first ports in [`znodes`] or the [`registry`], and the rest in `hbase:meta`, one of two
//! [`views`] of the cluster's own records. The native client reaches the same ports through [`pipes`].

mod catalog;
mod descriptor;
mod exception;
mod filter;
mod hadoop;
mod hfile;
mod master;
mod names;
mod options;
mod pipes;
mod region_server;
mod registry;
mod site;
#[cfg(test)]
mod tests;
mod views;
mod wire;
mod znodes;

use std::collections::BTreeMap;
use std::future;
use std::sync::{Arc, OnceLock, Weak};

use async_trait::async_trait;
use minicluster_hbase_client::wire::pb;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use self::catalog::Tables;
pub(super) use self::descriptor::checks::{BLOOM_FILTERS, COMPRESSIONS};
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
use crate::front_end::ports::Ports;
use crate::node::{Call, Node};
use crate::rpc::Rpc;
use crate::schema::{Instance, NodeId, NodeKind};

struct HBase {
    /// Absent if clients come only through pipes.
    outside: Option<Outside>,
    znodes: Arc<Znodes>,
    site: Arc<Site>,
    /// Each node's latest incarnation.
    servers: Mutex<BTreeMap<NodeId, Server>>,
}

/// How clients in other processes reach the nodes.
struct Outside {
    ports: Ports,
    /// Who their calls are from, on the cluster's network.
    clients: NodeId,
}

struct Server {
    instance: Instance,
    name: pb::ServerName,
    /// It goes with the node's tasks.
    port: Weak<Port>,
}

impl FrontEndConfig for HBaseOptions {
    fn open(&self, observer: &Node, clients: NodeId) -> Result<Arc<dyn FrontEnd>> {
        let ports = Ports::new("HBase", self.ip, self.first_port, observer)?;
        Ok(Arc::new(HBase::new(self, Some(Outside { ports, clients }))?))
    }
}

impl HBase {
    fn new(options: &HBaseOptions, outside: Option<Outside>) -> Result<Self> {
        let znodes = Arc::new(Znodes::under(&options.znode_parent)?);
        Ok(Self { outside, znodes, site: Arc::new(Site::new(options)?), servers: Mutex::default() })
    }

    /// Lets clients reach `port`, and returns the name that they know its node by.
    fn open_port(&self, port: &Arc<Port>) -> Result<pb::ServerName> {
        let node = &port.node;
        let (host, number) = match &self.outside {
            Some(Outside { ports, clients }) => {
                let ((listener, number), port, clients) =
                    (ports.open(node)?, port.clone(), *clients);
                node.accept(listener, move |stream| port.serve(clients, stream));
                (ports.host.clone(), number)
            }
            None => pipes::address_of(node.id()),
        };
        // The start code tells two incarnations on one port apart, so it rises even within a millisecond.
        let mut servers = self.servers.lock();
        let least = servers.get(&node.id()).map_or(0, |last| last.name.start_code + 1);
        let name = pb::ServerName {
            host,
            port: number.into(),
            start_code: node.world().clock.millis().max(least),
        };
        let server =
            Server { instance: node.instance(), name: name.clone(), port: Arc::downgrade(port) };
        servers.insert(node.id(), server);
        Ok(name)
    }
}

#[async_trait]
impl FrontEnd for HBase {
    fn attach(&self, rpc: Rpc, zookeeper: ZooKeeper) -> Result<OnLockAcquired> {
        if rpc.node().id().kind() == NodeKind::ScanServer {
            return Ok(Box::new(drop));
        }
        let (node, paths, site) = (rpc.node().clone(), self.znodes.clone(), self.site.clone());
        let registry = Registry { zookeeper: zookeeper.clone(), znodes: paths.clone() };
        let port = Arc::new(Port { node: node.clone(), registry, service: OnceLock::new() });
        let (name, (acquired, role)) = (self.open_port(&port)?, oneshot::channel());

        let kept = port.clone();
        node.spawn(async move {
            let _kept = kept;
            future::pending().await
        });
        node.spawn(async move {
            let node = &port.node;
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
                Role::ScanServer { .. } => {}
                Role::ActiveManager(_) => {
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
        let servers = self.servers.lock();
        servers.get(&node.node).filter(|it| it.instance == node).map(|it| it.name.to_string())
    }

    fn calls(&self) -> &[Call] {
        &wire::CALLS
    }

    async fn check_published(&self, catalog: &dyn Catalog) -> Result<()> {
        self.znodes.check_published(catalog).await
    }
}
