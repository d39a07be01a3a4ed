//! How other protocols attach to managers and servers, and share their fate.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use minicluster_storage::fs::FileSystem;

use crate::coordination::{Catalog, ZooKeeper};
use crate::error::Result;
use crate::node::{Call, Node, Watched};
use crate::reading::{Host, Scanners};
use crate::rpc::Rpc;
use crate::schema::{Instance, NodeId};
use crate::tablet_server::TabletServer;

/// A front end that a builder has been asked for.
pub(crate) trait FrontEndConfig: fmt::Debug + Send + Sync {
    /// Sets it up for the cluster that `observer` observes, where outside clients go by the name `clients`.
    fn open(&self, observer: &Node, clients: NodeId) -> Result<Arc<dyn FrontEnd>>;
}

#[async_trait]
pub(crate) trait FrontEnd: Any + Send + Sync {
    /// Opens a node's port. Call the returned function once the node has acquired its lock.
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
    ActiveManager(Arc<dyn FileSystem>),
    TabletServer(Arc<TabletServer>),
    ScanServer { group: String, host: Arc<dyn Host>, scanners: Arc<Scanners> },
}

/// A cluster's front ends, by the names of their protocols. One can be added while the nodes are running.
#[derive(Clone, Default)]
pub(crate) struct FrontEnds(Arc<Watched<BTreeMap<&'static str, Arc<dyn FrontEnd>>>>);

impl FrontEnds {
    pub(super) fn all(&self) -> BTreeMap<&'static str, Arc<dyn FrontEnd>> {
        self.0.read(BTreeMap::clone)
    }

    pub(super) fn add(&self, protocol: &'static str, front_end: Arc<dyn FrontEnd>) {
        self.0.update(|all| all.insert(protocol, front_end));
    }

    pub(crate) fn get<F: FrontEnd>(&self, protocol: &str) -> Option<Arc<F>> {
        let front_end = self.0.read(|all| all.get(protocol).cloned())?;
        Arc::<dyn Any + Send + Sync>::downcast(front_end).ok()
    }

    /// The front end of `protocol`. If there is none, it adds one, which must not need a port.
    pub(crate) fn get_or_add<F: FrontEnd>(
        &self,
        protocol: &'static str,
        make: impl FnOnce() -> F,
    ) -> Arc<F> {
        let front_end =
            self.0.update(|all| all.entry(protocol).or_insert_with(|| Arc::new(make())).clone());
        Arc::<dyn Any + Send + Sync>::downcast(front_end)
            .expect("a protocol has one type of front end")
    }

    /// Attaches all to the node of `rpc`, and then awaits the node's own `start`. Those that are added later are
    /// attached once that has returned, which is when the node holds its lock.
    pub(super) async fn start_node(
        self,
        rpc: Rpc,
        zookeeper: ZooKeeper,
        start: impl Future<Output = Result<Role>>,
    ) -> Result<()> {
        let (node, mut known) = (rpc.node().clone(), self.all());
        let attach = move |front_end: &Arc<dyn FrontEnd>| {
            front_end
                .attach(rpc.clone(), zookeeper.clone())
                .map_err(|error| rpc.node().fail_to_start(error))
        };
        let Ok(attached) = known.values().map(&attach).collect::<Result<Vec<_>, ()>>() else {
            return Ok(());
        };
        let role = start.await?;
        attached.into_iter().for_each(|on_lock_acquired| on_lock_acquired(role.clone()));
        node.spawn(async move {
            loop {
                let all =
                    self.0.wait_for(|all| (all.len() > known.len()).then(|| all.clone())).await;
                let added = all.iter().filter(|(protocol, _)| !known.contains_key(*protocol));
                added
                    .flat_map(|(_, front_end)| attach(front_end))
                    .for_each(|acquired| acquired(role.clone()));
                known = all;
            }
        });
        Ok(())
    }
}
