//! What a test can do to a node.

use std::fmt;
use std::sync::Arc;

use minicluster_storage::fs::PowerLoss;

use super::Machines;
use crate::coordination::found;
use crate::error::{Result, error};
use crate::node::{Action, EventKind, Node, NodeState, Point, Retry, Rule, Trap};
use crate::rpc::proto::MisplaceRequest;
use crate::schema::{Extent, NodeId, NodeKind};

/// A manager, a server or a [user's node](crate::MiniCluster::spawn_node). The handle carries
/// over to each restart.
#[derive(Clone)]
pub struct NodeHandle {
    machines: Arc<Machines>,
    id: NodeId,
}

/// Whether a hook took effect. It can be ignored: a hook that fails changes nothing.
#[derive(Clone, Debug)]
pub struct Ack(Result<()>);

impl Ack {
    /// Fails if the node was in no state for the hook, such as a dead node for `resume`.
    pub fn check(self) -> Result<()> {
        self.0
    }
}

impl NodeHandle {
    pub(super) fn new(machines: Arc<Machines>, id: NodeId) -> Self {
        Self { machines, id }
    }

    /// The node's name.
    pub fn id(&self) -> NodeId {
        self.id
    }

    /// Whether the node is running, and if not, why.
    pub fn state(&self) -> NodeState {
        self.node().map_or(NodeState::Killed, |node| node.state())
    }

    /// How many scanners a tablet server or scan server has open.
    pub fn open_scanners(&self) -> usize {
        self.node().map_or(0, |node| node.counters().open_scanners.get())
    }

    /// Freezes the node, like SIGSTOP. Requests to it queue, and since its heartbeat stops too, its
    /// session expires if the pause outlasts the session timeout.
    pub fn pause(&self) -> Ack {
        Ack(self.node().and_then(|node| node.pause()))
    }

    /// Lets a paused node go on.
    pub fn resume(&self) -> Ack {
        Ack(self.node().and_then(|node| node.resume()))
    }

    /// Ends the node, like SIGKILL: it flushes and releases nothing. Its session expires at once.
    pub fn kill(&self) {
        self.node().iter().for_each(Node::kill);
    }

    /// Ends the node, and leaves its session to time out.
    pub fn kill_silently(&self) {
        self.node().iter().for_each(Node::kill_silently);
    }

    /// Kills the node if it is alive, and starts it again with empty memory. Waits until a
    /// server holds its lock, or a manager is active or stands by.
    pub async fn restart(&self) -> Result<()> {
        self.node()?.kill();
        self.machines.await_ready(&self.machines.start(self.id)).await
    }

    pub(crate) async fn await_ready(&self) -> Result<()> {
        self.machines.await_ready(&self.node()?).await
    }

    /// Kills the node, and cuts back the files that it was writing to what it had synced.
    pub async fn lose_power(&self, loss: PowerLoss) -> Result<()> {
        let node = self.alive("cut the power of")?;
        announce(&node, "lose power");
        // Nobody may hear of the death, and replay the logs, before they are cut.
        node.kill_silently();
        let lost = node.lose_unsynced(&*self.machines.fs, loss).await;
        node.expire_sessions();
        Ok(lost?)
    }

    /// Has the node keep running when it loses its lock, until it is restarted. That makes a *zombie*.
    pub fn suppress_halt(&self) -> Ack {
        Ack(self.alive("suppress the halt of").map(|node| {
            announce(&node, "suppress halt");
            node.suppress_halt();
        }))
    }

    /// Undoes [`suppress_halt`](Self::suppress_halt). A zombie halts.
    pub fn allow_halt(&self) -> Ack {
        Ack(self.alive("allow the halt of").map(|node| {
            announce(&node, "allow halt");
            node.allow_halt();
        }))
    }

    /// Deletes the node's lock in ZooKeeper, so that the others take it for dead.
    pub async fn delete_lock(&self) -> Result<()> {
        let (node, has_none) = (self.node()?, || error!(InvalidState, "{} holds no lock", self.id));
        let lock = node.lock().ok_or_else(has_none)?;
        announce(&node, "delete lock");
        let session = self.machines.zookeeper.session();
        let delete = |_| async { Ok(found(session.delete(lock.path(), None).await)?) };
        let goal = format!("the deletion of the lock of {}", self.id);
        self.machines.wait(goal, delete).await?.ok_or_else(has_none)
    }

    /// Has ZooKeeper expire the node's session now, and with it its lock and its watches. A node that
    /// lives on opens a new session.
    pub fn expire_session(&self) -> Ack {
        Ack(self.node().and_then(|node| {
            announce(&node, "expire session");
            let has_none = || error!(InvalidState, "{} has no session", self.id);
            node.expire_sessions().then_some(()).ok_or_else(has_none)
        }))
    }

    /// Keeps ZooKeeper's watch events from the node until the trap is released. It still finds out what
    /// it asks about, which managers and servers do three times in a session timeout.
    pub fn withhold_watch_events(&self) -> Trap {
        let rule = Rule { node: Some(self.id), times: usize::MAX, ..Rule::default() };
        self.machines.arm(Point::WatchEvent, rule, Action::Hold)
    }

    /// Has a tablet server drop a tablet, memtable and all, while the metadata still names it as the
    /// host. The manager notices within a [maintenance period](crate::Builder::maintenance_period).
    pub async fn forget_tablet(&self, tablet: &Extent) -> Result<()> {
        self.misplace(tablet, false).await
    }

    /// The reverse: has a tablet server flush a tablet and give it up in the metadata, yet go on
    /// serving reads of it, ever more stale.
    pub async fn disown_tablet(&self, tablet: &Extent) -> Result<()> {
        self.misplace(tablet, true).await
    }

    async fn misplace(&self, tablet: &Extent, disown: bool) -> Result<()> {
        let (node, observer) = (self.node()?, &self.machines.observer);
        if self.id.kind() != NodeKind::TabletServer {
            return Err(error!(InvalidInput, "{} is not a tablet server", self.id));
        }
        let request = MisplaceRequest { envelope: None, tablet: Some(tablet.into()), disown };
        let attempt = Retry::forever(observer.node(), &"misplace a tablet").attempt();
        let reply = observer.rpc().call(node.instance(), attempt, request).await;
        reply.map(drop).map_err(|error| error.introduced("the hook is for"))
    }

    fn alive(&self, verb: &str) -> Result<Node> {
        match self.node()? {
            node if node.state().is_alive() => Ok(node),
            node => Err(error!(
                InvalidState,
                "cannot {verb} {}, which {}; restart it",
                self.id,
                node.state()
            )),
        }
    }

    pub(crate) fn node(&self) -> Result<Node> {
        let node = self.machines.world.node(self.id);
        node.ok_or_else(|| error!(Stopped, "the cluster has been shut down"))
    }
}

fn announce(node: &Node, hook: &str) {
    node.emit(EventKind::Hooked { hook: hook.into() });
}

impl fmt::Debug for NodeHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({:?})", self.id, self.state())
    }
}
