//! Traps: what a test has asked to happen at a breakpoint, to a message or to a call to the disk.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;
use std::{fmt, future};

use bytes::Bytes;
use parking_lot::Mutex;

use super::{Breakpoint, Call, DiskOp, EventKind, Node, Watched, World};
use crate::error::{Result, error};
use crate::schema::{NodeId, NodeKind, TableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Point {
    Breakpoint(Breakpoint),
    Request(Call),
    Reply(Call),
    WatchEvent,
    Disk,
}

/// Who is passing a point, and about what.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    /// The node at the breakpoint, or the caller.
    pub(crate) node: NodeId,
    /// The node that was called.
    pub(crate) peer: Option<NodeId>,
    pub(crate) table: Option<TableId>,
    pub(crate) rows: &'a [Bytes],
    pub(crate) paths: &'a [&'a str],
    pub(crate) disk_op: Option<DiskOp>,
}

impl Site<'_> {
    pub(crate) fn of(node: NodeId) -> Self {
        Self { node, peer: None, table: None, rows: &[], paths: &[], disk_op: None }
    }
}

/// What a request is about.
#[derive(Clone, Default)]
pub(crate) struct Subject {
    pub(crate) table: Option<TableId>,
    /// Those that it gets or changes. They may be left out while no trap is armed.
    pub(crate) rows: Vec<Bytes>,
}

impl Subject {
    pub(crate) fn site(&self, caller: NodeId, callee: NodeId) -> Site<'_> {
        Site { peer: Some(callee), table: self.table, rows: &self.rows, ..Site::of(caller) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Observe,
    Hold,
    Pause,
    Kill,
    Delay(Duration),
    Inject(InjectedFault),
}

/// A failure that a trap asks for. The code that was passing the point makes it happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InjectedFault {
    Fail,
    /// The message is lost in silence.
    Drop,
    NoSpace,
    FlipBit,
}

/// Which passes of a point a trap takes.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(crate) node: Option<NodeId>,
    pub(crate) peer: Option<NodeId>,
    pub(crate) table: Option<TableId>,
    pub(crate) row: Option<Bytes>,
    pub(crate) path_prefix: Option<String>,
    pub(crate) disk_ops: Option<Vec<DiskOp>>,
    /// Stands in for the name in [`Breakpoint::Custom`], for a name that is known only at run time.
    pub(crate) custom_name: Option<String>,
    pub(crate) skip: usize,
    pub(crate) times: usize,
}

impl Default for Rule {
    fn default() -> Self {
        Self {
            node: None,
            peer: None,
            table: None,
            row: None,
            path_prefix: None,
            disk_ops: None,
            custom_name: None,
            skip: 0,
            times: 1,
        }
    }
}

impl Rule {
    /// Counts a pass at `site`, and says whether to take it.
    fn takes(&mut self, site: &Site<'_>) -> bool {
        let has_path = |prefix: &String| site.paths.iter().any(|path| path.starts_with(prefix));
        // A Thrift request goes to the gateway, and from there to a server. Only a trap that names the gateway
        // takes the first hop, so that other traps take the second.
        let is_to_gateway = site.peer.is_some_and(|peer| peer.kind() == NodeKind::ThriftGateway);
        let matches = self.times > 0
            && self.node.is_none_or(|node| node == site.node)
            && self.peer.map_or(!is_to_gateway, |peer| Some(peer) == site.peer)
            && self.table.is_none_or(|table| Some(table) == site.table)
            && self.row.as_ref().is_none_or(|row| site.rows.contains(row))
            && self
                .disk_ops
                .as_ref()
                .is_none_or(|ops| site.disk_op.is_some_and(|op| ops.contains(&op)))
            && self.path_prefix.as_ref().is_none_or(has_path);
        let takes = matches && self.skip == 0;
        self.skip = self.skip.saturating_sub(matches.into());
        self.times -= usize::from(takes);
        takes
    }
}

/// One pass that a [`Trap`] took.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The node at the breakpoint, or the one that made the call.
    pub node: NodeId,
    /// The table that the step or call is about, if any.
    pub table: Option<TableId>,
}

/// What a trap holds: a [`Site`], with the first of its rows and paths.
pub(crate) struct Pass {
    pub(crate) node: NodeId,
    pub(crate) peer: Option<NodeId>,
    pub(crate) table: Option<TableId>,
    pub(crate) row: Option<Bytes>,
    pub(crate) path: Option<String>,
}

struct Armed {
    point: Point,
    action: Action,
    /// How many passes it takes in all. The rule counts down.
    times: usize,
    rule: Mutex<Rule>,
    /// Set when it takes a pass to act on, which is before it acts and counts the hit.
    has_fired: AtomicBool,
    /// The passes that it is acting on.
    holding: Mutex<Vec<Weak<Pass>>>,
    progress: Watched<Progress>,
}

impl Armed {
    fn takes(&self, point: Point, site: &Site<'_>) -> bool {
        let mut rule = self.rule.lock();
        let is_here = match (point, &rule.custom_name) {
            (Point::Breakpoint(Breakpoint::Custom(name)), Some(wanted)) => name == wanted,
            _ => point == self.point,
        };
        is_here && rule.takes(site)
    }

    /// Returns the hit's number, from one.
    fn count(&self, hit: Hit) -> usize {
        self.progress.update(|progress| {
            progress.first_hit.get_or_insert(hit);
            progress.hits += 1;
            progress.hits
        })
    }

    fn has_fired(&self) -> bool {
        self.has_fired.load(Ordering::SeqCst)
    }

    fn is_used_up(&self) -> bool {
        self.rule.lock().times == 0
            && self.holding.lock().iter().all(|pass| pass.strong_count() == 0)
    }

    /// The pass counts as held until the result is dropped.
    fn hold(&self, site: &Site<'_>) -> Arc<Pass> {
        let Site { node, peer, table, rows, paths, .. } = *site;
        let (row, path) = (rows.first().cloned(), paths.first().map(|path| path.to_string()));
        let (pass, mut holding) =
            (Arc::new(Pass { node, peer, table, row, path }), self.holding.lock());
        if holding.len() == holding.capacity() {
            holding.retain(|pass| pass.strong_count() > 0);
        }
        holding.push(Arc::downgrade(&pass));
        pass
    }
}

#[derive(Default)]
struct Progress {
    first_hit: Option<Hit>,
    hits: usize,
    /// How many of the hits, from the first on, have been let go.
    released: usize,
    is_disarmed: bool,
}

#[derive(Default)]
pub(crate) struct Traps {
    any: AtomicBool,
    armed: Mutex<Vec<Arc<Armed>>>,
    /// Kept only if anyone wants to know.
    coverage: OnceLock<Mutex<Coverage>>,
}

/// Where there has been something to trap.
#[derive(Clone, Default)]
pub(crate) struct Coverage {
    /// With how often each has been passed.
    pub(crate) breakpoints: BTreeMap<Breakpoint, u64>,
    pub(crate) rpcs: Vec<Call>,
}

impl Traps {
    pub(crate) fn is_empty(&self) -> bool {
        !self.any.load(Ordering::Acquire)
    }

    /// Whether a trap at `point` has taken a pass, and has not been disarmed since.
    pub(crate) fn has_fired(&self, point: Point) -> bool {
        self.armed.lock().iter().any(|trap| trap.point == point && trap.has_fired())
    }

    /// Whether a trap at `point` may do more than observe the next pass.
    pub(crate) fn may_act_at(&self, point: Point) -> bool {
        let may_act = |trap: &Arc<Armed>| {
            trap.point == point && trap.action != Action::Observe && !trap.is_used_up()
        };
        !self.is_empty() && self.armed.lock().iter().any(may_act)
    }

    /// Whether any trap has begun to take passes, and still holds one or will take more.
    pub(crate) fn are_interfering(&self) -> bool {
        self.armed.lock().iter().any(|trap| trap.has_fired() && !trap.is_used_up())
    }

    /// Disarms every trap, and lets go of all that they hold.
    pub(crate) fn release_all(&self) {
        let mut released = Vec::new();
        self.change(|traps| released.append(traps));
        for trap in released {
            trap.progress.update(|progress| progress.is_disarmed = true);
        }
    }

    pub(crate) fn start_counting(&self) {
        self.coverage.get_or_init(Mutex::default);
    }

    pub(crate) fn coverage(&self) -> Coverage {
        self.coverage.get().map(|coverage| coverage.lock().clone()).unwrap_or_default()
    }

    fn count(&self, point: Point) {
        let Some(mut coverage) = self.coverage.get().map(Mutex::lock) else { return };
        match point {
            Point::Breakpoint(breakpoint) => {
                *coverage.breakpoints.entry(breakpoint).or_default() += 1
            }
            Point::Request(Call::ZooKeeper(_)) => {}
            Point::Request(call) if !coverage.rpcs.contains(&call) => coverage.rpcs.push(call),
            _ => {}
        }
    }

    /// Shows this pass to all traps that only observe, and finds the oldest of the others that takes it.
    pub(super) fn spring(&self, point: Point, site: &Site<'_>) -> Option<Sprung> {
        self.count(point);
        if self.is_empty() || site.node.kind == NodeKind::Observer {
            return None;
        }
        let (armed, hit) = (self.armed.lock(), Hit { node: site.node, table: site.table });
        let takers = |observes| {
            armed.iter().filter(move |trap| {
                (trap.action == Action::Observe) == observes && trap.takes(point, site)
            })
        };
        takers(true).for_each(|trap| _ = trap.count(hit.clone()));
        let trap = takers(false).next()?;
        trap.has_fired.store(true, Ordering::SeqCst);
        let event = match (point, site.disk_op) {
            (Point::Breakpoint(breakpoint), _) => EventKind::BreakpointHit { breakpoint },
            (Point::Request(call), _) => EventKind::RequestIntercepted { call },
            (Point::Reply(call), _) => EventKind::ReplyIntercepted { call },
            (_, Some(op)) => EventKind::DiskIntercepted { op, path: site.paths.concat() },
            (_, None) => EventKind::WatchEventWithheld,
        };
        Some(Sprung { trap: trap.clone(), hit, event, _held: trap.hold(site) })
    }

    fn change(&self, change: impl FnOnce(&mut Vec<Arc<Armed>>)) {
        let mut armed = self.armed.lock();
        change(&mut armed);
        self.any.store(!armed.is_empty(), Ordering::Release);
    }
}

pub(super) struct Sprung {
    trap: Arc<Armed>,
    hit: Hit,
    event: EventKind,
    _held: Arc<Pass>,
}

impl Sprung {
    /// Does to the current task of `node` what the trap asks, or leaves that to the caller.
    pub(super) async fn act(self, node: &Node) -> Result<(), InjectedFault> {
        let Self { trap, hit, event, _held } = self;
        node.world().emit(hit.node, event);
        match trap.action {
            Action::Pause => drop(node.pause()),
            Action::Kill => node.kill(),
            Action::Observe | Action::Hold | Action::Delay(_) | Action::Inject(_) => {}
        }
        let number = trap.count(hit);
        let released = trap.progress.wait_for(|progress| {
            (progress.is_disarmed || progress.released >= number).then_some(())
        });
        match trap.action {
            Action::Observe => {}
            Action::Hold => released.await,
            Action::Pause => tokio::task::yield_now().await,
            Action::Kill => future::pending().await,
            Action::Delay(delay) => _ = tokio::time::timeout(delay, released).await,
            Action::Inject(fault) => return Err(fault),
        }
        Ok(())
    }
}

/// An armed [breakpoint](crate::MiniCluster::at), [interception](crate::MiniCluster::intercept) or
/// [disk fault](crate::MiniCluster::disk).
/// Dropping it disarms it, and lets go of whatever it holds.
#[must_use = "a trap is disarmed when it is dropped"]
pub struct Trap {
    world: Arc<World>,
    armed: Arc<Armed>,
    /// Why no pass can ever match it, if none can.
    flaw: Option<String>,
}

impl Trap {
    pub(crate) fn arm(
        world: Arc<World>,
        point: Point,
        rule: Rule,
        action: Action,
        flaw: Option<String>,
    ) -> Self {
        let armed = Arc::new(Armed {
            point,
            action,
            times: rule.times,
            rule: rule.into(),
            has_fired: AtomicBool::new(false),
            holding: Mutex::default(),
            progress: Watched::default(),
        });
        world.traps.change(|traps| traps.push(armed.clone()));
        Self { world, armed, flaw }
    }

    /// Waits, for at most the operation timeout, until the trap has taken a pass. Returns the first.
    ///
    /// Fails at once if the trap can never take one, and says why.
    pub async fn reached(&self) -> Result<Hit> {
        self.await_hits(1, self.world.config.operation_timeout, &format!("{self:?}")).await
    }

    /// Waits until the trap has taken `count` passes, and at least one. Returns the first. Errors call the
    /// trap by `name`.
    pub(crate) async fn await_hits(
        &self,
        count: usize,
        timeout: Duration,
        name: &str,
    ) -> Result<Hit> {
        self.check()?;
        let times = self.armed.times;
        if count > times {
            return Err(error!(
                InvalidInput,
                "{name} takes {times} in all, and so never has {count} hits"
            ));
        }
        let outcome = |progress: &mut Progress| match &progress.first_hit {
            Some(first) if progress.hits >= count => Some(Ok(first.clone())),
            _ => progress.is_disarmed.then_some(Err(progress.hits)),
        };
        match tokio::time::timeout(timeout, self.armed.progress.wait_for(outcome)).await {
            Ok(Ok(first)) => Ok(first),
            Ok(Err(hits)) => Err(error!(InvalidState, "{name} was disarmed with {hits} hits")),
            Err(_) => {
                let so_far = if count > 1 {
                    format!(", which has {} of {count} hits", self.hits())
                } else {
                    String::new()
                };
                Err(error!(TimedOut, "timed out after {timeout:?} waiting for {name}{so_far}"))
            }
        }
    }

    /// Fails if the trap can never take a pass.
    pub(crate) fn check(&self) -> Result<()> {
        let never = |flaw| Err(error!(InvalidInput, "the trap can never fire: {flaw}"));
        self.flaw.as_ref().map_or(Ok(()), never)
    }

    /// How many passes it has taken.
    pub fn hits(&self) -> usize {
        self.armed.progress.read(|progress| progress.hits)
    }

    pub(crate) fn first_hit(&self) -> Option<Hit> {
        self.armed.progress.read(|progress| progress.first_hit.clone())
    }

    /// Whether what it holds waits for its node to be resumed, and not for a release.
    pub(crate) fn pauses(&self) -> bool {
        self.armed.action == Action::Pause
    }

    /// The passes that it holds now, oldest first.
    pub(crate) fn held(&self) -> Vec<Arc<Pass>> {
        self.armed.holding.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// Whether it holds nothing, and will take no more passes.
    pub(crate) fn is_used_up(&self) -> bool {
        self.armed.is_used_up()
    }

    /// Lets go of what the trap holds now, and leaves it armed.
    pub(crate) fn let_go(&self) {
        self.armed.progress.update(|progress| progress.released = progress.hits);
    }

    pub(crate) fn disarm(&self) {
        self.world.traps.change(|traps| traps.retain(|trap| !Arc::ptr_eq(trap, &self.armed)));
        self.armed.progress.update(|progress| progress.is_disarmed = true);
    }

    /// Disarms the trap and lets held tasks and messages go on. A node that it paused stays paused.
    pub fn release(self) {}
}

impl Drop for Trap {
    fn drop(&mut self) {
        self.disarm();
    }
}

impl fmt::Debug for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a trap at {:?}", self.armed.point)?;
        self.armed.rule.lock().node.map_or(Ok(()), |node| write!(f, " on {node}"))
    }
}
