//! What one cluster's nodes have in common, and the register of those nodes.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use super::clock::Clock;
use super::data_clock::DataClock;
use super::event::EventLog;
use super::executor::Executor;
use super::links::Links;
use super::trap::Traps;
use super::{EventKind, Node};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::schema::{Instance, NodeId, NodeKind};

pub(crate) struct World {
    pub(crate) config: Config,
    pub(crate) seed: u64,
    /// Whether the user has chosen the seed.
    pub(crate) is_seeded: bool,
    pub(crate) clock: Clock,
    pub(super) data_clock: DataClock,
    pub(crate) events: EventLog,
    pub(crate) traps: Traps,
    pub(crate) links: Links,
    pub(crate) runtime: Handle,
    random: Mutex<fastrand::Rng>,
    register: Mutex<Register>,
    past: Past,
}

/// What earlier worlds on the same data have used up.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Past {
    pub(crate) starts: u64,
    /// No node had a greater one.
    pub(crate) incarnation: u32,
    /// No clock showed a later time.
    pub(crate) millis: u64,
}

#[derive(Default)]
struct Register {
    /// The latest incarnation of each node.
    nodes: BTreeMap<NodeId, Node>,
    next_index: BTreeMap<NodeKind, u32>,
    drivers: Vec<JoinHandle<()>>,
    first_crash: Option<Error>,
    is_stopped: bool,
}

impl World {
    pub(crate) fn new(config: Config, seed: Option<u64>, runtime: Handle) -> Arc<Self> {
        Self::after(Past::default(), config, seed, runtime)
    }

    pub(crate) fn after(
        past: Past,
        config: Config,
        seed: Option<u64>,
        runtime: Handle,
    ) -> Arc<Self> {
        let is_seeded = seed.is_some();
        let clock = Clock::start(is_seeded, Duration::from_millis(past.millis));
        let seed = seed.unwrap_or_else(|| RandomState::new().hash_one(()));
        // Each start draws other numbers, or its tokens would name an earlier one's transactions.
        let random =
            fastrand::Rng::with_seed(seed ^ past.starts.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        Arc::new(Self {
            events: EventLog::new(config.event_capacity),
            config,
            seed,
            is_seeded,
            clock,
            data_clock: DataClock::default(),
            traps: Traps::default(),
            links: Links::default(),
            runtime,
            random: Mutex::new(random),
            register: Mutex::default(),
            past,
        })
    }

    pub(crate) fn random(&self) -> u64 {
        self.random.lock().u64(..)
    }

    pub(crate) fn emit(&self, node: NodeId, kind: EventKind) {
        self.events.push(self.clock.elapsed(), node, kind);
    }

    /// Names a new node.
    pub(crate) fn next_id(&self, kind: NodeKind) -> NodeId {
        let mut register = self.register.lock();
        let next = register.next_index.entry(kind).or_default();
        *next += 1;
        NodeId { kind, index: *next - 1 }
    }

    /// Starts the next incarnation of a node, with no tasks, and kills the one before. In a world
    /// that has stopped, the new one is dead on arrival.
    pub(crate) fn start_node(self: &Arc<Self>, id: NodeId) -> Node {
        let mut register = self.register.lock();
        let last = register.nodes.get(&id).map(|last| last.instance().incarnation);
        let incarnation = last.unwrap_or(self.past.incarnation) + 1;
        let node = Node::new(Instance { node: id, incarnation }, self.clone());
        let doomed = if register.is_stopped {
            Some(node.clone())
        } else {
            register.drivers.retain(|driver| !driver.is_finished());
            register.drivers.push(self.runtime.spawn(Executor::drive(node.clone())));
            register.nodes.insert(id, node.clone())
        };
        drop(register);
        doomed.inspect(Node::kill);
        node.emit(EventKind::Started);
        node
    }

    pub(crate) fn node(&self, id: NodeId) -> Option<Node> {
        self.register.lock().nodes.get(&id).cloned()
    }

    pub(crate) fn nodes(&self) -> Vec<Node> {
        self.register.lock().nodes.values().cloned().collect()
    }

    pub(crate) fn node_ids(&self) -> Vec<NodeId> {
        self.register.lock().nodes.keys().copied().collect()
    }

    /// Drops a node that will not be started again from the register.
    pub(crate) fn forget(&self, id: NodeId) {
        self.register.lock().nodes.remove(&id);
    }

    pub(super) fn record_crash(&self, crash: Error) {
        self.register.lock().first_crash.get_or_insert(crash);
    }

    /// Fails with the first crash of any node.
    pub(crate) fn check_crashes(&self) -> Result<()> {
        self.register.lock().first_crash.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.register.lock().is_stopped
    }

    /// Kills every node for good. Returns the tokio tasks that drove them, which are about to end.
    pub(crate) fn stop(&self) -> Vec<JoinHandle<()>> {
        let mut register = self.register.lock();
        register.is_stopped = true;
        let nodes = std::mem::take(&mut register.nodes);
        let drivers = std::mem::take(&mut register.drivers);
        drop(register);
        nodes.values().for_each(Node::kill_silently);
        drivers
    }
}
