//! The port to the cluster's ZooKeeper, whose clients cross the cluster's links.

use std::future;
use std::net::SocketAddr;
use std::sync::Arc;

use async_trait::async_trait;
use zk_emulator as zk;

use crate::cluster::MiniCluster;
use crate::error::{Result, error};
use crate::node::{Party, World};

impl MiniCluster {
    /// Opens a port to the cluster's ZooKeeper, for any ZooKeeper client, and returns its address. Port 0
    /// picks a free one. It needs a real clock, and closes with the cluster.
    pub fn serve_zookeeper(&self, address: impl Into<SocketAddr>) -> Result<SocketAddr> {
        self.observer().ensure_alive()?;
        let route = Route { world: self.world().clone(), clients: self.outside_party() };
        let server = zk::Server::expose_over(route, self.zookeeper(), address.into());
        let server = server.map_err(|error| error!(Unavailable, "{error}"))?;
        let address = server.address();
        self.observer().spawn(async move {
            let _server = server;
            future::pending().await
        });
        Ok(address)
    }
}

struct Route {
    world: Arc<World>,
    clients: Party,
}

#[async_trait]
impl zk::internal::Route for Route {
    async fn cut(&self) {
        self.world.links.severed(self.clients, Party::ZooKeeper).await;
    }

    async fn inbound(&self) {
        self.world.deliver(self.clients, Party::ZooKeeper).await;
    }

    async fn outbound(&self) {
        self.world.deliver(Party::ZooKeeper, self.clients).await;
    }
}
