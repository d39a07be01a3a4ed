//! What nodes run on: the network, ZooKeeper and the filesystem. Starts each kind of node there.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use minicluster_storage::fs::{FileSystem, LogCloser};
use parking_lot::Mutex;
use zk_emulator::{self as zk, Emulator};

use super::NodeContext;
use super::front_end::{FrontEndConfig, FrontEnds, Role};
use super::home::Home;
use super::remote_faults::RemoteFaults;
use crate::client::{Client, Router};
use crate::coordination::ZooKeeper;
use crate::error::{ErrorKind, Result};
use crate::node::{Node, NodeDisk, NodeState, World};
use crate::rpc::{Network, Rpc};
use crate::schema::{NodeId, NodeKind};
use crate::{manager, scan_server, tablet_server};

/// A user's node or a gateway, ready to be started any number of times.
pub(super) type Program = Arc<dyn Fn(NodeContext) -> BoxFuture<'static, Result<()>> + Send + Sync>;

pub(super) struct Machines {
    pub(super) world: Arc<World>,
    pub(super) emulator: Emulator,
    pub(super) fs: Arc<dyn FileSystem>,
    /// How hooks and waits look at the cluster.
    pub(super) observer: Router,
    pub(super) zookeeper: ZooKeeper,
    pub(super) front_ends: FrontEnds,
    pub(super) remote_faults: Mutex<RemoteFaults>,
    /// Held while the data clock is recorded and set.
    pub(super) setting_clock: Mutex<()>,
    /// The name on the cluster's network of all the clients of its front ends.
    outside_clients: OnceLock<NodeId>,
    pub(super) home: Option<Arc<Home>>,
    network: Arc<Network>,
    closer: Arc<dyn LogCloser>,
    programs: Mutex<BTreeMap<NodeId, Program>>,
    /// Each scan server's group.
    groups: Mutex<BTreeMap<NodeId, String>>,
}

impl Machines {
    pub(super) fn new(
        world: Arc<World>,
        fs: Arc<dyn FileSystem>,
        closer: Arc<dyn LogCloser>,
        home: Option<Arc<Home>>,
    ) -> Result<Self> {
        let time = zk::Config::default().tick(world.config.zookeeper_tick());
        let time = time.start_time(world.clock.now());
        let time = time.session_ids_from_time(home.is_some() || !world.is_seeded);
        let emulator = match &home {
            Some(home) => home.start(&world, time)?,
            None => Emulator::start(time),
        };
        let network = Arc::<Network>::default();
        let node = world.start_node(world.next_id(NodeKind::Observer));
        let rpc = Rpc::new(node.clone(), network.clone());
        if let Some(home) = home.clone() {
            home.track_clock(&node);
        }
        let zookeeper = ZooKeeper::new(node, emulator.clone());
        Ok(Self {
            world,
            home,
            emulator,
            fs,
            observer: Router::new(rpc, zookeeper.clone()),
            zookeeper,
            front_ends: FrontEnds::default(),
            remote_faults: Mutex::default(),
            setting_clock: Mutex::default(),
            outside_clients: OnceLock::new(),
            network,
            closer,
            programs: Mutex::default(),
            groups: Mutex::default(),
        })
    }

    fn boot(&self, id: NodeId) -> (Node, Rpc, ZooKeeper) {
        let node = self.world.start_node(id);
        let rpc = Rpc::new(node.clone(), self.network.clone());
        (node.clone(), rpc, ZooKeeper::new(node, self.emulator.clone()))
    }

    pub(super) fn new_client(&self) -> Client {
        let (_, rpc, zookeeper) = self.boot(self.world.next_id(NodeKind::Client));
        Client::owning(Router::new(rpc, zookeeper))
    }

    pub(super) fn open_front_end(
        &self,
        protocol: &'static str,
        config: &dyn FrontEndConfig,
    ) -> Result<()> {
        let clients = self.name_outside_clients();
        self.front_ends.add(protocol, config.open(self.observer.node(), clients)?);
        Ok(())
    }

    /// Returns the node id that all clients in other processes share. The first call creates it.
    pub(super) fn name_outside_clients(&self) -> NodeId {
        let start = || self.world.start_node(self.world.next_id(NodeKind::Client)).id();
        *self.outside_clients.get_or_init(start)
    }

    pub(super) fn outside_clients(&self) -> Option<NodeId> {
        self.outside_clients.get().copied()
    }

    pub(super) fn install(&self, kind: NodeKind, program: Program) -> NodeId {
        let id = self.world.next_id(kind);
        self.programs.lock().insert(id, program);
        id
    }

    pub(super) fn new_scan_server(&self, group: &str) -> NodeId {
        let id = self.world.next_id(NodeKind::ScanServer);
        self.groups.lock().insert(id, group.into());
        id
    }

    /// Starts the next incarnation of a manager, server, gateway or app.
    pub(super) fn start(&self, id: NodeId) -> Node {
        let (node, rpc, zookeeper) = self.boot(id);
        let (fs, closer) = (NodeDisk::mount(&node, self.fs.clone()), self.closer.clone());
        let program = self.programs.lock().get(&id).cloned();
        let (this, group) = (node.clone(), self.groups.lock().get(&id).cloned());
        let (home, front_ends) = (self.home.clone(), self.front_ends.clone());
        node.spawn(async move {
            if let Some(home) = home
                && home.admit(&this).await.is_err()
            {
                return;
            }
            let is_app = program.is_some();
            let result = match program {
                Some(program) => program(NodeContext::new(rpc, zookeeper, fs, front_ends)).await,
                None => {
                    let start = start_server(rpc.clone(), zookeeper.clone(), fs, closer, group);
                    front_ends.start_node(rpc, zookeeper, start).await
                }
            };
            match result {
                Ok(()) if is_app => this.stop(NodeState::Exited),
                Ok(()) => {}
                Err(error) if is_app => this.crash(&error.to_string()),
                // Faults that a test has caused, and no bugs.
                Err(error) if error.kind() == ErrorKind::LockLost => this.halt().await,
                Err(error) if error.kind() == ErrorKind::Injected => this.stop(NodeState::Exited),
                Err(error) => this.crash(&error.to_string()),
            }
        });
        node
    }

    pub(super) fn stop(&self) {
        self.world.stop();
        self.emulator.shutdown();
        self.home.iter().for_each(|home| home.stop(&self.world));
        // A program may hold a handle to a node, and through it to this.
        drop(std::mem::take(&mut *self.programs.lock()));
    }
}

/// Starts a manager, a tablet server, or a scan server in `group`.
async fn start_server(
    rpc: Rpc,
    zookeeper: ZooKeeper,
    fs: Arc<dyn FileSystem>,
    closer: Arc<dyn LogCloser>,
    group: Option<String>,
) -> Result<Role> {
    match (rpc.node().id().kind(), group) {
        (NodeKind::Manager, _) => {
            manager::start(rpc, zookeeper, fs.clone(), closer).await?;
            Ok(Role::ActiveManager(fs))
        }
        (_, Some(group)) => {
            let (host, scanners) = scan_server::start(rpc, zookeeper, fs, &group).await?;
            Ok(Role::ScanServer { group, host, scanners })
        }
        _ => tablet_server::start(rpc, zookeeper, fs).await.map(Role::TabletServer),
    }
}
