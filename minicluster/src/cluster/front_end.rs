//! How other protocols attach to managers and tablet servers, and share their fate.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;

use crate::coordination::{Catalog, ZooKeeper};
use crate::error::Result;
use crate::node::{Call, Node};
use crate::rpc::Rpc;
use crate::schema::{Instance, NodeId};
use crate::tablet_server::TabletServer;

/// A front end that a builder has been asked for.
pub(crate) trait FrontEndConfig: fmt::Debug + Send + Sync {
    /// Sets it up for the cluster that `observer` observes, where outside clients go by the name `clients`.
    fn open(&self, observer: &Node, clients: NodeId) -> Result<Arc<dyn FrontEnd>>;
}

#[async_trait]
pub(crate) trait FrontEnd: Send + Sync {
    /// Opens the port of a node that is starting. Call the returned function once the node has acquired its
    /// lock.
    fn attach(&self, rpc: Rpc, zookeeper: ZooKeeper) -> Result<OnLockAcquired>;

    /// What its clients call this incarnation of a node, if that has a port.
    fn server_name(&self, node: Instance) -> Option<String>;

    /// What traps take its clients' requests for.
    fn calls(&self) -> &[Call];

    /// Fails, transiently, until clients can find the nodes.
    async fn check_published(&self, catalog: &dyn Catalog) -> Result<()>;
}

pub(crate) type OnLockAcquired = Box<dyn FnOnce(Role) + Send>;

#[derive(Clone)]
pub(crate) enum Role {
    ActiveManager,
    TabletServer(Arc<TabletServer>),
}
