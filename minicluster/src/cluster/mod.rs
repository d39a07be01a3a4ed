//! The cluster as a test sees it: a builder, handles to its nodes, and the hooks.
//!
//! Hooks only cause faults. No node hears of one from here; each finds out through ZooKeeper, an RPC or
//! the filesystem, as it would in production.

mod app;
mod background;
mod builder;
mod event_record;
pub(crate) mod front_end;
mod handle;
mod home;
mod inspect;
mod machines;
mod partitions;
mod preflight;
mod remote_faults;
mod settle;
pub mod status;
mod trap_flaws;
mod traps;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use minicluster_storage::fs::{FileSystem, LeaseFileSystem};
use parking_lot::MutexGuard;
use zk_emulator as zk;

pub use self::app::NodeContext;
pub use self::background::BackgroundCluster;
pub use self::builder::Builder;
use self::front_end::FrontEnds;
pub use self::handle::{Ack, NodeHandle};
use self::machines::Machines;
use self::remote_faults::RemoteFaults;
pub(crate) use self::remote_faults::RemoteTrap;
pub use self::traps::{BreakpointTrap, CallTrap, DiskTrap, FileKind};
use crate::client::Client;
use crate::error::{Error, Result, error, listed};
use crate::node::{DataTime, Event, Events, Node, Party, World};
use crate::schema::{Alphabet, NodeId, NodeKind};

/// A running cluster. Dropping it stops every node and removes its temporary directory;
/// [`shutdown`](Self::shutdown) also waits for that and reports crashes.
pub struct MiniCluster {
    machines: Arc<Machines>,
    client: Client,
    /// The filesystem, if the cluster made it and so has to remove or close it.
    own_fs: Option<LeaseFileSystem>,
    /// False for a front end's handle, which the cluster does not end with.
    is_owner: bool,
}

impl MiniCluster {
    /// Configures a cluster. The default is one manager and one tablet server, on temporary files.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn world(&self) -> &Arc<World> {
        &self.machines.world
    }

    /// A handle that the cluster does not end with.
    pub(crate) fn share(&self) -> Arc<Self> {
        let (machines, client) = (self.machines.clone(), self.client());
        Arc::new(Self { machines, client, own_fs: None, is_owner: false })
    }

    /// The node that no fault reaches. Its tasks end when the cluster does.
    pub(crate) fn observer(&self) -> &Node {
        self.machines.observer.node()
    }

    pub(crate) fn front_ends(&self) -> &FrontEnds {
        &self.machines.front_ends
    }

    pub(crate) fn remote_faults(&self) -> MutexGuard<'_, RemoteFaults> {
        self.machines.remote_faults.lock()
    }

    /// Sets the data clock to what `change` makes of its time.
    pub(crate) fn set_data_time(
        &self,
        change: impl Fn(DataTime) -> Result<DataTime>,
    ) -> Result<DataTime> {
        let (world, home) = (self.world(), &self.machines.home);
        let _alone = self.machines.setting_clock.lock();
        // Expired cells must not come back at the next start, so the time is recorded before it is shown.
        let record = |time: DataTime| {
            home.as_ref().map_or(Ok(()), |home| home.record_time(world, time.millis))
        };
        record(change(world.data_time())?)?;
        world.set_data_time(change)
    }

    /// The cluster's own client, `client-0`. Every call returns the same one.
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// A further client, with its own location cache and its own [name](Client::id).
    pub fn new_client(&self) -> Client {
        self.machines.new_client()
    }

    /// The seed that was given to the builder, or else the one that it drew.
    pub fn seed(&self) -> u64 {
        self.world().seed
    }

    /// The cluster's ZooKeeper, for its hooks. `serve_zookeeper` opens a port to it. The cluster uses
    /// `/minicluster`.
    pub fn zookeeper(&self) -> &zk::Emulator {
        &self.machines.emulator
    }

    /// A new session with the cluster's ZooKeeper, which no trap or fault touches.
    pub fn connect_zookeeper(&self) -> zk::Client {
        self.machines.zookeeper.open_session()
    }

    /// The cluster's filesystem. It uses `/logs`, `/tables` and `/fate`.
    pub fn filesystem(&self) -> Arc<dyn FileSystem> {
        self.machines.fs.clone()
    }

    /// The directory that holds the files: the [named](Builder::directory) one, or a temporary one.
    pub fn directory(&self) -> Option<&Path> {
        self.own_fs.as_ref()?.directory()
    }

    /// A cursor at the end of the event log.
    pub fn events(&self) -> Events {
        Events::from_now(self.world().clone())
    }

    /// The event log, as far back as its [capacity](Builder::event_capacity) reaches.
    pub fn event_log(&self) -> Vec<Event> {
        self.world().events.all()
    }

    /// The node with this name, such as `"tserver-0"`, or this [`NodeId`].
    pub fn node(&self, name: impl fmt::Display) -> Result<NodeHandle> {
        let find = |id: NodeId| {
            let node = self.world().node(id).filter(|_| is_controllable(id));
            node.ok_or_else(|| {
                error!(InvalidInput, "{id} is no manager, server or app of this cluster")
            })
        };
        let node = name.to_string().parse().and_then(find);
        node.map(|node| self.handle(&node)).map_err(|error| self.with_valid_nodes(error))
    }

    pub(crate) fn with_valid_nodes(&self, error: Error) -> Error {
        let valid = self.world().node_ids().into_iter().filter(|id| is_controllable(*id));
        error!(InvalidInput, "{error}; the cluster has {}", listed(valid))
    }

    /// Who the clients of its front ends and of ZooKeeper's port are on its network. Without a front end
    /// they have no name, and only a fault between ZooKeeper and everyone reaches them.
    pub(crate) fn outside_party(&self) -> Party {
        self.machines.outside_clients().map_or(Party::Everyone, Party::Node)
    }

    /// Returns the node id that all clients in other processes share. The first call creates it.
    pub(crate) fn name_outside_clients(&self) -> NodeId {
        self.machines.name_outside_clients()
    }

    /// All tablet servers, dead ones included, in order of their names.
    pub fn tablet_servers(&self) -> Vec<NodeHandle> {
        self.handles(NodeKind::TabletServer)
    }

    /// All scan servers, dead ones included, in order of their names.
    pub fn scan_servers(&self) -> Vec<NodeHandle> {
        self.handles(NodeKind::ScanServer)
    }

    /// All managers, dead ones and standbys included, in order of their names.
    pub fn managers(&self) -> Vec<NodeHandle> {
        self.handles(NodeKind::Manager)
    }

    /// Starts another tablet server, and waits until it holds its lock.
    pub async fn add_tablet_server(&self) -> Result<NodeHandle> {
        self.add(NodeKind::TabletServer).await
    }

    /// Starts a scan server in `group`, and waits until it holds its lock. Scans use the group `default`
    /// unless they [name](crate::Scan::group) another.
    pub async fn add_scan_server(&self, group: &str) -> Result<NodeHandle> {
        Alphabet::Ascii.check("group name", group)?;
        self.start(self.machines.new_scan_server(group)).await
    }

    /// Starts another manager, and waits until it is active or stands by.
    pub async fn add_manager(&self) -> Result<NodeHandle> {
        self.add(NodeKind::Manager).await
    }

    async fn add(&self, kind: NodeKind) -> Result<NodeHandle> {
        self.start(self.world().next_id(kind)).await
    }

    async fn start(&self, id: NodeId) -> Result<NodeHandle> {
        let node = self.machines.start(id);
        self.machines.await_ready(&node).await?;
        Ok(self.handle(&node))
    }

    /// Stops every node, and lets go of users' programs.
    pub(crate) fn stop(&self) {
        self.machines.stop();
    }

    fn handles(&self, kind: NodeKind) -> Vec<NodeHandle> {
        let nodes = self.world().nodes();
        nodes.iter().filter(|node| node.id().kind() == kind).map(|node| self.handle(node)).collect()
    }

    fn handle(&self, node: &Node) -> NodeHandle {
        NodeHandle::new(self.machines.clone(), node.id())
    }

    /// Stops every node, whatever state it is in, and removes the temporary directory.
    ///
    /// Fails if any node has crashed since the start, so that a panic cannot go unnoticed.
    pub async fn shutdown(self) -> Result<()> {
        let world = self.world().clone();
        let drivers = world.stop();
        drop(self);
        for driver in drivers {
            _ = driver.await;
        }
        world.check_crashes()
    }
}

fn is_controllable(node: NodeId) -> bool {
    !matches!(node.kind(), NodeKind::Client | NodeKind::Observer)
}

impl Drop for MiniCluster {
    fn drop(&mut self) {
        if !self.is_owner {
            return;
        }
        if std::thread::panicking() {
            eprint!("{}", self.timeline(50));
        }
        self.stop();
        self.own_fs.iter().for_each(LeaseFileSystem::destroy);
    }
}

impl fmt::Debug for MiniCluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("MiniCluster");
        fields.field("seed", &self.seed()).field("nodes", &self.world().nodes()).finish()
    }
}
