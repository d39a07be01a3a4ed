//! The cluster's log of what happened, which tests wait on instead of sleeping.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::{Breakpoint, Call, DiskOp, NodeState, Watched, World};
use crate::error::{Error, Result, error};
use crate::schema::{Extent, LockId, NodeId, Step, TransactionId};

/// Something that a node did, or that was done to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Its position in the log, from zero.
    pub index: u64,
    /// How long after the cluster's start it happened.
    pub at: Duration,
    /// The node.
    pub node: NodeId,
    /// What happened.
    pub kind: EventKind,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:9.3}s {:<10} {:?}", self.at.as_secs_f64(), self.node.to_string(), self.kind)
    }
}

/// How a node learned that its lock was gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LossDetection {
    /// The task that watches the lock found out.
    Watch,
    /// It asked ZooKeeper, after a failure or to verify a read.
    Check,
}

/// What an [`Event`] reports. Match each variant with `{ .. }`, since any may gain fields.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum EventKind {
    /// A new incarnation of the node began.
    #[non_exhaustive]
    Started,
    /// The node was paused.
    #[non_exhaustive]
    Paused,
    /// The node was resumed.
    #[non_exhaustive]
    Resumed,
    /// The node died, and is now in `state`.
    #[non_exhaustive]
    Stopped { state: NodeState },
    /// The node is waiting for a lock that another holds. For a manager, that makes it a standby.
    #[non_exhaustive]
    LockQueued,
    /// The node took its lock. For a manager, that makes it the active one.
    #[non_exhaustive]
    LockAcquired { lock: LockId },
    /// The node learned that its lock is gone. It halts next, unless that is suppressed.
    #[non_exhaustive]
    LockLost { detected_by: LossDetection },

    /// A trap took the node at a breakpoint.
    #[non_exhaustive]
    BreakpointHit { breakpoint: Breakpoint },
    /// A trap took a request that the node sent.
    #[non_exhaustive]
    RequestIntercepted { call: Call },
    /// A trap took the reply to a request that the node sent.
    #[non_exhaustive]
    ReplyIntercepted { call: Call },
    /// A trap took one of the node's calls to the filesystem.
    #[non_exhaustive]
    DiskIntercepted { op: DiskOp, path: String },
    /// A watch of the node's has fired, and a trap keeps the news from it.
    #[non_exhaustive]
    WatchEventWithheld,
    /// A hook was used that has no event of its own, such as "partition from zookeeper".
    #[non_exhaustive]
    Hooked { hook: String },

    /// The manager saw a server's lock appear.
    #[non_exhaustive]
    ServerJoined { server: NodeId },
    /// The manager saw a server's lock go.
    #[non_exhaustive]
    ServerLost { server: NodeId },
    /// The manager had a dead server's log closed.
    #[non_exhaustive]
    LogClosed { path: String },
    /// The manager could not close a log, and will try again.
    #[non_exhaustive]
    LogCloseFailed { path: String, error: Error },
    /// The manager chose a server for a tablet.
    #[non_exhaustive]
    TabletAssigned { tablet: Extent, server: NodeId },
    /// The balancer decided to move a tablet to this server, which has fewer tablets than its host.
    #[non_exhaustive]
    TabletRebalanced { tablet: Extent, server: NodeId },
    /// The manager deleted a sorted file that nothing needs.
    #[non_exhaustive]
    FileCollected { path: String },
    /// The manager deleted a dead server's log, after the grace period.
    #[non_exhaustive]
    LogCollected { path: String },
    /// The manager deleted a server's entry in ZooKeeper, which had no lock.
    #[non_exhaustive]
    EntryRemoved { path: String },

    /// The server began serving a tablet, after replaying this many log records.
    #[non_exhaustive]
    TabletLoaded { tablet: Extent, replayed: usize },
    /// The server could not load a tablet. The manager will ask again.
    #[non_exhaustive]
    LoadFailed { tablet: Extent, error: Error },
    /// The server gave a tablet up.
    #[non_exhaustive]
    TabletUnloaded { tablet: Extent },
    /// The server was at odds with the metadata over a tablet, and now follows it.
    #[non_exhaustive]
    TabletRepaired { tablet: Extent },
    /// The server read a tablet's row again, and found other files there.
    #[non_exhaustive]
    Refreshed { tablet: Extent },
    /// The server was asked for a refresh that its file counter showed it had covered.
    #[non_exhaustive]
    RefreshSkipped { tablet: Extent },
    /// The server began a log and published its marker.
    #[non_exhaustive]
    LogOpened { path: String },
    /// The server deleted a log whose writes are all in files.
    #[non_exhaustive]
    LogReleased { path: String },
    /// The server could not log a write, or had no room for it, and answered with `error`.
    #[non_exhaustive]
    WriteRefused { tablet: Extent, error: Error },
    /// The server put a tablet's memtable into a file.
    #[non_exhaustive]
    Flushed { tablet: Extent },
    /// The server could not flush a tablet, and keeps its memtable and logs.
    #[non_exhaustive]
    FlushFailed { tablet: Extent, error: Error },
    /// The server merged this many of a tablet's files into one. A full compaction takes all of them,
    /// and drops what is deleted, expired or surplus.
    #[non_exhaustive]
    Compacted { tablet: Extent, files: usize, is_full: bool },
    /// The server could not compact a tablet, and keeps its files.
    #[non_exhaustive]
    CompactionFailed { tablet: Extent, error: Error },
    /// An iterator failed in a flush, so the server writes the memtable as it is.
    #[non_exhaustive]
    FlushIteratorFailed { tablet: Extent, error: Error },
    /// The server freed a scanner that was idle past its lease, or whose lease a hook has ended.
    #[non_exhaustive]
    ScannerExpired { tablet: Extent },

    /// The manager recorded a new transaction, such as "create table users".
    #[non_exhaustive]
    TransactionStarted { transaction: TransactionId, operation: String },
    /// The manager ran a step, and recorded that.
    #[non_exhaustive]
    StepDone { transaction: TransactionId, step: Step },
    /// A step failed. It is retried, or its transaction is undone.
    #[non_exhaustive]
    StepFailed { transaction: TransactionId, step: Step, error: Error },
    /// A transaction succeeded, or was undone because of `error`.
    #[non_exhaustive]
    TransactionEnded { transaction: TransactionId, error: Option<Error> },

    /// A seeded schedule caused a `fault`, such as "silent-kill". The `target` says to whom, and where.
    #[non_exhaustive]
    FaultInjected { fault: String, target: String },
}

/// The most recent events.
pub(crate) struct EventLog {
    capacity: usize,
    events: Watched<VecDeque<Event>>,
}

impl EventLog {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, events: Watched::default() }
    }

    pub(super) fn push(&self, at: Duration, node: NodeId, kind: EventKind) {
        tracing::info!(%node, "{kind:?}");
        self.events.update(|events| {
            events.push_back(Event { index: end(events), at, node, kind });
            if events.len() > self.capacity {
                events.pop_front();
            }
        });
    }

    pub(crate) fn all(&self) -> Vec<Event> {
        self.events.read(|events| events.iter().cloned().collect())
    }

    /// Up to `limit` of the events from the index `from` on.
    pub(crate) fn since(&self, from: u64, limit: usize) -> Vec<Event> {
        self.events.read(|events| {
            let skipped = events.partition_point(|event| event.index < from);
            events.range(skipped..).take(limit).cloned().collect()
        })
    }

    /// The index of the next event.
    pub(crate) fn end(&self) -> u64 {
        self.events.read(end)
    }

    pub(crate) fn find_last<T>(&self, find: impl FnMut(&Event) -> Option<T>) -> Option<T> {
        self.events.read(|events| events.iter().rev().find_map(find))
    }

    /// Wakes those that wait for the cluster to settle, for a change that is not worth an event.
    pub(crate) fn nudge(&self) {
        self.events.update(|_| {});
    }

    /// Resolves at the first event or nudge after this call.
    pub(crate) fn changed(&self) -> impl Future<Output = ()> {
        self.events.changed()
    }

    /// Wakes the tasks that wait on [`changed`](Self::changed). Call it after a change of state that emits no event.
    pub(crate) fn wake(&self) {
        self.events.update(|_| ());
    }
}

fn end(events: &VecDeque<Event>) -> u64 {
    events.back().map_or(0, |last| last.index + 1)
}

/// A position in the event log. Take one before causing something, and no event can be missed
/// between the cause and the wait. A clone goes on from the same position by itself.
#[derive(Clone)]
pub struct Events {
    world: Arc<World>,
    next: u64,
}

impl Events {
    pub(crate) fn from_now(world: Arc<World>) -> Self {
        Self { next: world.events.end(), world }
    }

    /// Moves past the next event that `matches`, and returns it.
    ///
    /// Fails after the operation timeout, naming the caller's line, or if the cursor has fallen
    /// further behind than the log's [capacity](crate::Builder::event_capacity).
    #[track_caller]
    pub fn wait_for(
        &mut self,
        matches: impl FnMut(&Event) -> bool,
    ) -> impl Future<Output = Result<Event>> {
        self.wait_for_within(self.world.config.operation_timeout, matches)
    }

    /// Like [`wait_for`](Self::wait_for), with a timeout of its own. It suits an event that comes long after its cause,
    /// as [`LogCollected`](EventKind::LogCollected) does.
    #[track_caller]
    pub fn wait_for_within(
        &mut self,
        timeout: Duration,
        mut matches: impl FnMut(&Event) -> bool,
    ) -> impl Future<Output = Result<Event>> {
        let caller = std::panic::Location::caller();
        async move {
            let (world, first) = (self.world.clone(), self.next);
            let search = async {
                loop {
                    let event = world.events.events.wait_for(|log| self.take(log)).await?;
                    if matches(&event) {
                        return Ok(event);
                    }
                }
            };
            tokio::time::timeout(timeout, search).await.unwrap_or_else(|_| {
                Err(error!(
                    TimedOut,
                    "timed out after {timeout:?} waiting for the event asked for at {caller}; {} \
                     others came",
                    self.next - first
                ))
            })
        }
    }

    /// Moves past all events so far, and returns them.
    pub fn drain(&mut self) -> Result<Vec<Event>> {
        let world = self.world.clone();
        world.events.events.read(|log| std::iter::from_fn(|| self.take(log)).collect())
    }

    fn take(&mut self, log: &VecDeque<Event>) -> Option<Result<Event>> {
        let oldest = log.front()?.index;
        let Some(offset) = self.next.checked_sub(oldest) else {
            let missed = oldest - std::mem::replace(&mut self.next, oldest);
            let advice = "read sooner, or raise event_capacity";
            return Some(Err(error!(
                InvalidState,
                "{missed} events left the log unread; {advice}"
            )));
        };
        let event = log.get(offset as usize)?.clone();
        self.next += 1;
        Some(Ok(event))
    }
}

impl fmt::Debug for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Events").field("next", &self.next).finish_non_exhaustive()
    }
}
