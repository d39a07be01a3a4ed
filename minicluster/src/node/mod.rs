//! Nodes: the stand-in for operating-system processes.
//!
//! A [`Node`] owns every task of one component and polls them itself, one at a time, from a single
//! tokio task. That makes it a unit that can be stopped. *Pause* stops the polling, like SIGSTOP;
//! *kill* drops the tasks, like SIGKILL. Every poll holds the node's gate, and both return only
//! once the gate is free, so they mean the same on a multi-thread runtime.
//!
//! What nodes have in common is the [`World`]: the clocks, a seed, the event log, the traps and the state of
//! the links. None of it carries information from one node to another.

mod bell;
mod clock;
mod counters;
mod data_clock;
mod disk;
mod event;
mod executor;
mod links;
mod owned_task;
mod pacer;
mod point;
mod recent;
mod retry;
mod trap;
mod watched;
mod world;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::{fmt, future};

use minicluster_storage::internal::Batch;
use parking_lot::Mutex;
use zk_emulator::SessionId;

pub(crate) use self::counters::Counted;
use self::counters::Counters;
pub(crate) use self::data_clock::DataTime;
pub(crate) use self::disk::NodeDisk;
pub use self::event::{Event, EventKind, Events, LossDetection};
use self::executor::Executor;
pub(crate) use self::links::{LinkFault, Party};
pub(crate) use self::owned_task::OwnedTask;
pub(crate) use self::pacer::Pacer;
pub use self::point::{Breakpoint, Call, DiskOp};
pub(crate) use self::recent::Recent;
pub(crate) use self::retry::{Attempt, Retry};
pub(crate) use self::trap::{Action, InjectedFault, Pass, Point, Rule, Site, Subject};
pub use self::trap::{Hit, Trap};
pub(crate) use self::watched::Watched;
pub(crate) use self::world::{Past, World};
use crate::config::Config;
use crate::error::{Error, ErrorKind, Result, error};
use crate::schema::{Instance, LockId, NodeId, NodeKind, TableId};

/// Whether a node is running, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NodeState {
    /// Its tasks run.
    Running,
    /// None of its tasks runs until it is resumed.
    Paused,
    /// It was killed, or its cluster was shut down.
    Killed,
    /// It stopped itself because it had lost its lock.
    Halted,
    /// It panicked, or its code returned an error. Shutting the cluster down reports that.
    Crashed,
    /// Its code returned, or it was [stopped](crate::Client::stop_server) gracefully.
    Exited,
}

impl NodeState {
    /// Whether the node is running or paused.
    pub fn is_alive(self) -> bool {
        matches!(self, Self::Running | Self::Paused)
    }
}

impl fmt::Display for NodeState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Running => "is running",
            Self::Paused => "is paused",
            Self::Killed => "was killed",
            Self::Halted => "has halted",
            Self::Crashed => "has crashed",
            Self::Exited => "has exited",
        })
    }
}

/// One incarnation of a component.
#[derive(Clone)]
pub(crate) struct Node(Arc<Inner>);

type Expiry = Box<dyn FnOnce() + Send>;

struct Inner {
    instance: Instance,
    world: Arc<World>,
    executor: Executor,
    serial: AtomicU64,
    counters: Counters,
    halt_suppressed: AtomicBool,
    is_queued: AtomicBool,
    is_listening: AtomicBool,
    /// The locks that the node has taken and not released, oldest first. Only a user's node can have several.
    locks: Mutex<Vec<LockId>>,
    knows_lock_is_lost: AtomicBool,
    /// Its ZooKeeper sessions, and what ends each. A death does, unless it is silent.
    sessions: Mutex<Vec<(SessionId, Expiry)>>,
    is_silent: AtomicBool,
    /// For the hooks: ends the leases of a server's scanners, and says how many there were.
    expire_scanners: OnceLock<Box<dyn Fn() -> usize + Send + Sync>>,
    /// Why it could not start, until somebody has been told.
    start_failure: Mutex<Option<Error>>,
    /// The files that it has created and not closed.
    writing: Mutex<BTreeSet<String>>,
}

impl Node {
    fn new(instance: Instance, world: Arc<World>) -> Self {
        Self(Arc::new(Inner {
            instance,
            world,
            executor: Executor::default(),
            serial: AtomicU64::new(0),
            counters: Counters::default(),
            halt_suppressed: AtomicBool::new(false),
            is_queued: AtomicBool::new(false),
            is_listening: AtomicBool::new(false),
            locks: Mutex::default(),
            knows_lock_is_lost: AtomicBool::new(false),
            sessions: Mutex::default(),
            is_silent: AtomicBool::new(false),
            expire_scanners: OnceLock::new(),
            start_failure: Mutex::default(),
            writing: Mutex::default(),
        }))
    }

    pub(crate) fn id(&self) -> NodeId {
        self.0.instance.node
    }

    pub(crate) fn instance(&self) -> Instance {
        self.0.instance
    }

    pub(crate) fn world(&self) -> &Arc<World> {
        &self.0.world
    }

    pub(crate) fn config(&self) -> &Config {
        &self.0.world.config
    }

    pub(crate) fn counters(&self) -> &Counters {
        &self.0.counters
    }

    pub(crate) fn state(&self) -> NodeState {
        self.0.executor.state()
    }

    /// Whether it is a manager, a server, a Thrift gateway, or a user's node whose program has not returned.
    pub(crate) fn is_meant_to_run(&self) -> bool {
        match self.id().kind {
            NodeKind::App => !matches!(self.state(), NodeState::Exited | NodeState::Crashed),
            NodeKind::Client | NodeKind::Observer => false,
            _ => true,
        }
    }

    /// Fails once the node is dead. For code that acts in its name from outside its tasks.
    pub(crate) fn ensure_alive(&self) -> Result<()> {
        match self.state() {
            state if state.is_alive() => Ok(()),
            _ if self.world().is_stopped() => {
                Err(error!(Stopped, "the cluster has been shut down"))
            }
            state => Err(error!(Stopped, "{} {state}", self.id())),
        }
    }

    /// A number, from one, that this incarnation has not used before.
    pub(crate) fn serial(&self) -> u64 {
        self.0.serial.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// A name that no node uses twice. Those of one incarnation sort in the order they were made.
    pub(crate) fn unique_name(&self) -> String {
        format!("{}-{:012}", self.instance(), self.serial())
    }

    pub(crate) fn emit(&self, kind: EventKind) {
        if self.id().kind != NodeKind::Observer {
            self.world().emit(self.id(), kind);
        }
    }

    /// Adds a task, unless the node is dead. A panic in the task crashes the node.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> bool {
        self.0.executor.spawn(self.clone(), Box::pin(task))
    }

    /// Adds a task that does `chore` once in each maintenance period. One that fails waits its next turn.
    pub(crate) fn maintain<F>(&self, name: &'static str, chore: impl Fn() -> F + Send + 'static)
    where
        F: Future<Output = Result<()>> + Send,
    {
        let (node, period) = (self.id(), self.config().maintenance_period);
        self.spawn(async move {
            loop {
                tokio::time::sleep(period).await;
                if let Err(error) = chore().await {
                    tracing::debug!(%node, %error, "could not {name}");
                }
            }
        });
    }

    pub(crate) fn pause(&self) -> Result<()> {
        self.set_paused(true, "pause", EventKind::Paused)
    }

    pub(crate) fn resume(&self) -> Result<()> {
        self.set_paused(false, "resume", EventKind::Resumed)
    }

    fn set_paused(&self, paused: bool, verb: &str, event: EventKind) -> Result<()> {
        self.0.executor.set_paused(paused, || self.emit(event)).map_err(|state| {
            error!(InvalidState, "cannot {verb} {}, which {state}; restart it", self.id())
        })
    }

    pub(crate) fn kill(&self) {
        self.stop(NodeState::Killed);
    }

    /// Kills the node, and leaves the others to find out by its silence.
    pub(crate) fn kill_silently(&self) {
        self.0.is_silent.store(true, Ordering::SeqCst);
        self.kill();
    }

    pub(crate) fn crash(&self, cause: &str) {
        self.world().record_crash(error!(NodeCrashed, "{} crashed: {cause}", self.id()));
        self.stop(NodeState::Crashed);
    }

    /// Ends a node that cannot start for a reason that is no bug, such as a busy port.
    pub(crate) fn fail_to_start(&self, cause: Error) {
        let kind = if cause.is_transient() { ErrorKind::InvalidState } else { cause.kind() };
        let failure = Error::new(kind, format_args!("{} cannot start: {cause}", self.id()));
        *self.0.start_failure.lock() = Some(failure);
        self.stop(NodeState::Exited);
    }

    /// Why the node [could not start](Self::fail_to_start), unless that has been taken before.
    pub(crate) fn take_start_failure(&self) -> Option<Error> {
        self.0.start_failure.lock().take()
    }

    pub(crate) fn stop(&self, state: NodeState) {
        self.0.executor.stop(self, state, || self.emit(EventKind::Stopped { state }));
        if !self.0.is_silent.load(Ordering::SeqCst) {
            self.expire_sessions();
        }
    }

    pub(crate) fn add_session(&self, id: SessionId, expire: impl FnOnce() + Send + 'static) {
        self.0.sessions.lock().push((id, Box::new(expire)));
    }

    /// The ZooKeeper session that it opened last. That may have timed out since.
    pub(crate) fn session(&self) -> Option<SessionId> {
        self.0.sessions.lock().last().map(|(id, _)| *id)
    }

    /// Returns whether there were any.
    pub(crate) fn expire_sessions(&self) -> bool {
        let sessions = std::mem::take(&mut *self.0.sessions.lock());
        sessions.into_iter().map(|(_, expire)| expire()).count() > 0
    }

    pub(crate) fn set_scanners(&self, expire: impl Fn() -> usize + Send + Sync + 'static) {
        _ = self.0.expire_scanners.set(Box::new(expire));
    }

    /// Returns how many there were.
    pub(crate) fn expire_scanners(&self) -> usize {
        self.0.expire_scanners.get().map_or(0, |expire| expire())
    }

    pub(crate) fn suppress_halt(&self) {
        self.0.halt_suppressed.store(true, Ordering::SeqCst);
    }

    /// A node that knows that it has lost its lock halts as soon as it runs.
    pub(crate) fn allow_halt(&self) {
        if self.0.halt_suppressed.swap(false, Ordering::SeqCst) {
            let node = self.clone();
            self.spawn(async move {
                if node.knows_lock_is_lost() {
                    node.halt().await;
                }
            });
        }
    }

    pub(crate) fn knows_lock_is_lost(&self) -> bool {
        self.0.knows_lock_is_lost.load(Ordering::SeqCst)
    }

    pub(crate) fn is_halt_suppressed(&self) -> bool {
        self.0.halt_suppressed.load(Ordering::SeqCst)
    }

    /// Stops the node and never returns, unless halting is suppressed.
    pub(crate) async fn halt(&self) {
        if !self.is_halt_suppressed() {
            self.stop(NodeState::Halted);
            future::pending().await
        }
    }

    /// The newest of its [locks](Self::locks).
    pub(crate) fn lock(&self) -> Option<LockId> {
        self.0.locks.lock().last().cloned()
    }

    /// The locks that it has taken and not released. It may have lost them.
    pub(crate) fn locks(&self) -> Vec<LockId> {
        self.0.locks.lock().clone()
    }

    /// Whether the node has taken its lock, or a place in the queue for it. A gateway has no lock, and has
    /// registered once its port is open.
    pub(crate) fn has_registered(&self) -> bool {
        let Inner { is_queued, is_listening, .. } = &*self.0;
        is_queued.load(Ordering::SeqCst)
            || is_listening.load(Ordering::SeqCst)
            || self.lock().is_some()
    }

    pub(crate) fn opened_port(&self) {
        self.0.is_listening.store(true, Ordering::SeqCst);
        self.world().events.wake();
    }

    pub(crate) fn queued_for_lock(&self) {
        if !self.0.is_queued.swap(true, Ordering::SeqCst) {
            self.emit(EventKind::LockQueued);
        }
    }

    pub(crate) fn acquired_lock(&self, lock: &LockId) {
        self.0.locks.lock().push(lock.clone());
        self.0.is_queued.store(false, Ordering::SeqCst);
        self.emit(EventKind::LockAcquired { lock: lock.clone() });
    }

    pub(crate) fn released_lock(&self, lock: &LockId) {
        self.0.locks.lock().retain(|held| held != lock);
    }

    /// Reports that the node's lock is gone, and [halts](Self::halt).
    pub(crate) async fn lost_lock(&self, detected_by: LossDetection) {
        if !self.0.knows_lock_is_lost.swap(true, Ordering::SeqCst) {
            self.emit(EventKind::LockLost { detected_by });
        }
        self.halt().await;
    }

    /// Gives a trap the chance to hold this task, to pause or kill this node, or to fail the step.
    pub(crate) async fn breakpoint(&self, at: Breakpoint, table: Option<TableId>) -> Result<()> {
        self.breakpoint_about(at, &Subject { table, rows: Vec::new() }).await
    }

    /// Like [`breakpoint`](Self::breakpoint), in the middle of writing `batch`.
    pub(crate) async fn breakpoint_in_write(
        &self,
        at: Breakpoint,
        table: TableId,
        batch: &Batch,
    ) -> Result<()> {
        let mut rows = Vec::new();
        if !self.world().traps.is_empty() {
            rows.extend(batch.entries().map(|entry| entry.key().row()));
        }
        self.breakpoint_about(at, &Subject { table: Some(table), rows }).await
    }

    async fn breakpoint_about(
        &self,
        at: Breakpoint,
        Subject { table, rows }: &Subject,
    ) -> Result<()> {
        debug_assert!(
            at.passed_by().contains(&self.id().kind) && (table.is_some() || !at.has_table())
        );
        let site = Site { table: *table, rows, ..Site::of(self.id()) };
        let passed = self.passes(Point::Breakpoint(at), site).await;
        passed.map_err(|_| error!(Injected, "a trap failed {} at {at:?}", self.id()))
    }

    /// Waits until any trap at `point` lets the step or message go ahead, or injects a fault.
    pub(crate) async fn passes(&self, point: Point, site: Site<'_>) -> Result<(), InjectedFault> {
        match self.world().traps.spring(point, &site) {
            None => Ok(()),
            Some(sprung) => Box::pin(sprung.act(self)).await,
        }
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({:?})", self.instance(), self.state())
    }
}
