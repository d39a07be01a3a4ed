//! The protocol of Accumulo 2.1, translated. Nothing here stores a cell or recovers a tablet.
//!
//! Each manager and server has a port whose tasks belong to its node, so a kill closes the sockets and a pause stalls
//! them. Clients find the ports in [`znodes`], and then in the root and metadata tables, which are views of the
//! cluster's own metadata. The active manager is the [`manager`]. A [`tablet_server`] and a scan server share
//! [`scans`]. Iterators are [stacked](reading) here if they are of the simplest kinds, and otherwise in a Java
//! [`host`]. The [`catalog`] has namespaces, properties and users.

mod activities;
mod catalog;
mod connection;
mod data_input;
mod exception;
mod host;
mod key;
mod manager;
mod mutation;
mod options;
mod properties;
mod reading;
mod scans;
mod tablet_server;
#[cfg(test)]
mod tests;
mod znodes;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use parking_lot::Mutex;

use self::catalog::Catalog;
use self::connection::{Port, Service};
use self::host::Hosts;
use self::manager::Manager;
pub use self::options::AccumuloOptions;
use self::options::PROTOCOL;
use self::properties::Level;
use self::scans::{Scans, Tablets};
use self::tablet_server::TabletServer;
use crate::cluster::MiniCluster;
use crate::cluster::front_end::{FrontEnd, FrontEndConfig, OnLockAcquired, Role};
use crate::coordination::{self, ZooKeeper};
use crate::error::{Result, error};
use crate::front_end::calls::Link;
use crate::front_end::ports::Ports;
use crate::front_end::record_cache::RecordCache;
use crate::node::{Call, Node};
use crate::rpc::Rpc;
use crate::schema::{Instance, NodeId};

struct Accumulo {
    options: Arc<AccumuloOptions>,
    ports: Ports,
    /// Who its clients' calls are from, on the cluster's network.
    clients: NodeId,
    hosts: Arc<Hosts>,
    /// Each node's latest incarnation, with the address that clients are told.
    addresses: Mutex<BTreeMap<NodeId, (Instance, String)>>,
}

impl FrontEndConfig for AccumuloOptions {
    fn open(&self, observer: &Node, clients: NodeId) -> Result<Arc<dyn FrontEnd>> {
        let (name, path) = (&self.instance, format!("{}/{}", znodes::INSTANCES, self.instance));
        if name.contains('/') || zk_emulator::internal::validate_path(&path).is_err() {
            return Err(error!(
                InvalidInput,
                "{name:?} cannot name an Accumulo instance, since it cannot name a znode"
            ));
        }
        if let Some(cause) =
            self.properties.iter().find_map(|(key, value)| Level::Site.objection(key, value))
        {
            return Err(error!(InvalidInput, "{cause}"));
        }
        Ok(Arc::new(Accumulo {
            options: Arc::new(self.clone()),
            ports: Ports::new("Accumulo", self.ip, self.first_port, observer)?,
            clients,
            hosts: Arc::default(),
            addresses: Mutex::default(),
        }))
    }
}

#[async_trait]
impl FrontEnd for Accumulo {
    fn attach(&self, rpc: Rpc, zookeeper: ZooKeeper) -> Result<OnLockAcquired> {
        let node = rpc.node().clone();
        let (listener, number) = self.ports.open(&node)?;
        let address = match &self.ports.host {
            host if host.contains(':') => format!("[{host}]:{number}"),
            host => format!("{host}:{number}"),
        };
        self.addresses.lock().insert(node.id(), (node.instance(), address.clone()));
        let link = Link { node: node.clone(), client: self.clients };
        let port = Arc::new(Port { link, service: OnceLock::new() });
        let (served, options, hosts) = (port.clone(), self.options.clone(), self.hosts.clone());
        node.accept(listener, move |stream| served.serve(stream));
        Ok(Box::new(move |role| {
            let Some(lock) = node.lock() else { return };
            _ = port.service.set(start(
                role,
                Catalog::new(&rpc, zookeeper, lock, options),
                hosts,
                address,
            ));
        }))
    }

    fn server_name(&self, node: Instance) -> Option<String> {
        let addresses = self.addresses.lock();
        addresses
            .get(&node.node)
            .filter(|(latest, _)| *latest == node)
            .map(|(_, address)| address.clone())
    }

    fn calls(&self) -> &[Call] {
        &connection::CALLS
    }

    async fn check_published(&self, catalog: &dyn coordination::Catalog) -> Result<()> {
        znodes::check_published(catalog, |node| self.server_name(node)).await
    }
}

/// Takes up a role, and has clients told of it.
fn start(role: Role, catalog: Catalog, hosts: Arc<Hosts>, address: String) -> Arc<dyn Service> {
    let (node, cache) =
        (catalog.node().clone(), Arc::new(RecordCache::new(catalog.zookeeper.clone())));
    let cached = catalog.cached(cache.clone());
    match role {
        Role::ActiveManager(fs) => Manager::start(catalog, cache, hosts, fs, address),
        Role::TabletServer(server) => {
            node.spawn(znodes::register_server(catalog.clone(), address.clone(), None));
            TabletServer::start(server, catalog, cached, hosts, address)
        }
        Role::ScanServer { group, host, scanners } => {
            node.spawn(znodes::register_server(catalog, address, Some(group)));
            Arc::new(Scans::new(Tablets { server: host, catalog: cached, hosts }, scanners))
        }
    }
}

impl MiniCluster {
    /// Opens the port for iterator hosts, and returns its address. Port 0 picks a free one.
    ///
    /// An iterator host is a Java process that runs Accumulo's iterators and constraints for a cluster that
    /// [serves Accumulo's clients](crate::Builder::accumulo). It is part of the artifact `minicluster-accumulo`.
    /// Nothing authenticates a host, and it is shown the cells that its iterators read.
    pub fn serve_accumulo_iterators(&self, address: impl Into<SocketAddr>) -> Result<SocketAddr> {
        let accumulo = self.front_ends().get::<Accumulo>(PROTOCOL);
        let accumulo = accumulo
            .ok_or_else(|| error!(InvalidState, "the cluster does not serve Accumulo's clients"))?;
        accumulo.hosts.listen(self.observer(), address.into())
    }
}
