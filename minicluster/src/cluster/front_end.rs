//! How another protocol attaches to managers and tablet servers, and shares their fate.

use std::net::IpAddr;
use std::sync::Arc;

use async_trait::async_trait;

use crate::coordination::{Catalog, ZooKeeper};
use crate::error::Result;
use crate::node::Node;
use crate::rpc::Rpc;
use crate::tablet_server::TabletServer;

#[async_trait]
pub(crate) trait FrontEnd: Send + Sync {
    /// Opens the port of a node that is starting. It tells the result when it has won its lock.
    fn attach(&self, rpc: Rpc, zookeeper: ZooKeeper) -> Result<OnDuty>;

    /// Fails, transiently, until clients can find the nodes.
    async fn check_published(&self, catalog: &dyn Catalog) -> Result<()>;
}

pub(crate) type OnDuty = Box<dyn FnOnce(Role) + Send>;

pub(crate) enum Role {
    ActiveManager,
    TabletServer(Arc<TabletServer>),
}

/// A front end that a builder has been asked for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wanted {
    pub(crate) ip: IpAddr,
    /// Sets it up for the cluster that the node observes.
    pub(crate) open: fn(&Node, IpAddr) -> Result<Arc<dyn FrontEnd>>,
}
