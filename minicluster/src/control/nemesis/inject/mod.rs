//! Carries a schedule out, through the public hooks, and restarts what it kills.

mod targets;

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use futures_util::future::{join, join_all};
use minicluster_storage::fs::PowerLoss;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};
use zk_emulator::OpKind;

use super::Aim;
use super::schedule::{FaultKind, Planned};
use crate::cluster::{BreakpointTrap, CallTrap, FileKind, MiniCluster, NodeHandle};
use crate::config::PRODUCTION_SESSION_TIMEOUT;
use crate::node::{Breakpoint, Call, EventKind, NodeState, Trap};
use crate::schema::{NodeId, NodeKind};

/// How soon a dead node is restarted, unless a fault keeps it down.
const RESTART_PERIOD: Duration = Duration::from_secs(5);
/// How long a trap waits for something to take.
const TRAP_LIFETIME: Duration = Duration::from_secs(60);
/// How long a zombie runs before it may halt.
const ZOMBIE_LIFETIME: Duration = Duration::from_secs(90);

const ZOOKEEPER_CALLS: [OpKind; 4] =
    [OpKind::Multi, OpKind::Create, OpKind::Exists, OpKind::GetData];

/// A fault that found something to act on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// Its place in the seed's schedule, for [`only_faults`](crate::chaos::Simulation::only_faults).
    pub index: usize,
    /// How long after the cluster's start it struck.
    pub at: Duration,
    /// What it did.
    pub kind: FaultKind,
    /// To whom, and where.
    pub target: String,
}

pub(crate) struct Injector<'a> {
    cluster: &'a MiniCluster,
    aim: Aim,
    session_timeout: Duration,
    down_until: Mutex<BTreeMap<NodeId, Instant>>,
    /// The faults that have found something to act on.
    injected: Mutex<Vec<Fault>>,
}

impl<'a> Injector<'a> {
    /// The times in this module and in a schedule suit production's session timeout. The injector scales
    /// them to `session_timeout`.
    pub(crate) fn new(cluster: &'a MiniCluster, aim: Aim, session_timeout: Duration) -> Self {
        cluster.world().traps.start_counting();
        Self {
            cluster,
            aim,
            session_timeout,
            down_until: Mutex::default(),
            injected: Mutex::default(),
        }
    }

    fn scaled(&self, time: Duration) -> Duration {
        let nanos = time.as_nanos() * self.session_timeout.as_nanos()
            / PRODUCTION_SESSION_TIMEOUT.as_nanos();
        Duration::from_nanos(nanos as u64)
    }

    pub(crate) fn injected(&self) -> Vec<Fault> {
        self.injected.lock().clone()
    }

    /// Never ends, since nodes can halt long after their faults.
    pub(crate) async fn run(&self, schedule: &[Planned]) {
        let inject = |plan| async move {
            let mut injection = Injection { injector: self, plan, rng: Rng::with_seed(plan.seed) };
            sleep(plan.at).await;
            injection.run().await
        };
        join(join_all(schedule.iter().map(inject)), self.restart_the_dead()).await;
    }

    async fn restart_the_dead(&self) {
        loop {
            sleep(self.scaled(RESTART_PERIOD)).await;
            for node in self.nodes() {
                let is_finished =
                    node.id().kind() == NodeKind::App && node.state() == NodeState::Exited;
                let is_down = self
                    .down_until
                    .lock()
                    .get(&node.id())
                    .is_some_and(|until| Instant::now() < *until);
                if !node.state().is_alive() && !is_finished && !is_down {
                    // It starts at once. Waiting for its lock would hold up the others.
                    _ = timeout(Duration::ZERO, node.restart()).await;
                }
            }
        }
    }

    fn nodes(&self) -> Vec<NodeHandle> {
        self.cluster
            .world()
            .nodes()
            .iter()
            .filter_map(|node| self.cluster.node(node.id()).ok())
            .collect()
    }
}

struct Injection<'a> {
    injector: &'a Injector<'a>,
    plan: &'a Planned,
    rng: Rng,
}

impl Injection<'_> {
    /// A hook that fails has changed nothing, and ends the fault.
    async fn run(&mut self) -> Option<()> {
        use FaultKind::*;
        match self.plan.kind {
            Kill | SilentKill | PowerLoss | Stop => self.end_node().await,
            Pause | LockDeletion | SessionExpiry | WithheldWatches => self.disturb_node().await,
            Zombie | SleepingZombie | CutOffZombie => self.make_zombie().await,
            Partition | OneWayPartition | Delay => self.break_link().await,
            LostRequests | LostReplies | RefusedCalls => self.fail_calls().await,
            DiskError | DiskFull | DiskStall | DiskCorruption => self.break_disk().await,
            KillAtBreakpoint | ZombieAtBreakpoint | HoldAtBreakpoint | FailAtBreakpoint => {
                self.spring_breakpoint().await
            }
        }
    }

    async fn end_node(&mut self) -> Option<()> {
        let (cluster, kind) = (self.injector.cluster, self.plan.kind);
        let node = match kind {
            FaultKind::PowerLoss | FaultKind::Stop => {
                self.victim_among(|kind| kind == NodeKind::TabletServer)?
            }
            _ => self.victim()?,
        };
        match kind {
            FaultKind::Kill => node.kill(),
            FaultKind::SilentKill => node.kill_silently(),
            FaultKind::Stop => {
                // The transaction goes on even if its client gives up, so it is on record from now.
                self.record(node.id());
                return cluster.new_client().stop_server(node.id()).await.ok();
            }
            _ => {
                let unsynced = cluster.at(Breakpoint::BeforeLogSync).on(node.id()).hold();
                _ = timeout(self.lasts(), unsynced.reached()).await;
                node.lose_power(self.rng.choice([PowerLoss::Drop, PowerLoss::Tear])?).await.ok()?;
            }
        }
        self.injector.down_until.lock().insert(node.id(), Instant::now() + self.lasts());
        self.record(node.id());
        Some(())
    }

    async fn disturb_node(&mut self) -> Option<()> {
        let (node, mut _trap) = (self.victim()?, None);
        match self.plan.kind {
            FaultKind::Pause => node.pause().check().ok()?,
            FaultKind::LockDeletion => node.delete_lock().await.ok()?,
            FaultKind::SessionExpiry => node.expire_session().check().ok()?,
            _ => _trap = Some(node.withhold_watch_events()),
        }
        self.record(node.id());
        sleep(self.lasts()).await;
        (self.plan.kind == FaultKind::Pause).then(|| _ = node.resume())
    }

    async fn make_zombie(&mut self) -> Option<()> {
        let (cluster, node) = (self.injector.cluster, self.victim()?);
        node.suppress_halt();
        self.record(node.id());
        match self.plan.kind {
            FaultKind::Zombie => _ = node.delete_lock().await,
            FaultKind::SleepingZombie => {
                node.pause();
                // Often past a blob lease too.
                let seconds = self.rng.u64(35..150);
                self.wait(Duration::from_secs(seconds)).await;
                node.resume();
            }
            _ => {
                cluster.partition(node.id(), "zookeeper").ok()?;
                self.wait(Duration::from_secs(35) + self.plan.lasts).await;
                cluster.heal(node.id(), "zookeeper").ok()?;
            }
        }
        self.wait(ZOMBIE_LIFETIME).await;
        node.allow_halt().check().ok()
    }

    async fn break_link(&mut self) -> Option<()> {
        let (cluster, one) = (self.injector.cluster, self.victim()?.id());
        let nodes = cluster.world().nodes();
        let others = nodes
            .iter()
            .map(|node| node.id())
            .filter(|id| *id != one && id.kind() != NodeKind::Observer);
        let other = self.rng.choice(others.collect::<Vec<_>>())?.to_string();
        // One time in five it is another party, such as a client, that loses ZooKeeper or everyone.
        let (one, other) = match self.rng.u8(..5) {
            0 => (other, "zookeeper".to_owned()),
            _ => (one.to_string(), other),
        };
        let mut ends = [one, self.rng.choice(["zookeeper", "everyone", &other, &other])?.into()];
        self.rng.shuffle(&mut ends);
        let [a, b] = &ends;
        let broken = match self.plan.kind {
            FaultKind::Partition => cluster.partition(a, b),
            FaultKind::OneWayPartition => cluster.partition_one_way(a, b),
            _ => cluster.delay(
                a,
                b,
                self.injector.scaled(Duration::from_millis(1 << self.rng.u8(5..15))),
            ),
        };
        broken.ok()?;
        self.record(format_args!("{a} to {b}"));
        sleep(self.lasts()).await;
        cluster.heal(a, b).ok()
    }

    async fn fail_calls(&mut self) -> Option<()> {
        // Of RPCs, those that this workload makes.
        let mut calls = match self.rng.u8(..4) {
            0 => ZOOKEEPER_CALLS.map(Call::ZooKeeper).into(),
            _ => self.injector.cluster.world().traps.coverage().rpcs,
        };
        let caller = self.aimed_victim(|_| true).map(|node| node.id());
        calls.retain(|call| caller.is_none_or(|caller| call.callers().contains(&caller.kind())));
        let call = self.rng.choice(calls)?;
        let calls = caller.into_iter().fold(self.injector.cluster.intercept(call), CallTrap::from);
        let calls = calls.skip(self.rng.usize(..3)).times(self.rng.usize(1..5));
        let trap = match self.plan.kind {
            FaultKind::LostRequests => calls.lose_request(),
            FaultKind::LostReplies => calls.lose_reply(),
            _ => calls.fail(),
        };
        self.await_hit(&trap, format!("{call:?}")).await?;
        sleep(self.lasts()).await;
        Some(())
    }

    async fn break_disk(&mut self) -> Option<()> {
        let (node, files) = (
            self.victim()?.id(),
            self.rng.choice([FileKind::Log, FileKind::Sorted, FileKind::Any])?,
        );
        let disk = self.injector.cluster.disk(files).on(node).skip(self.rng.usize(..4));
        let trap = match self.plan.kind {
            FaultKind::DiskError => disk.times(self.rng.usize(1..5)).fail(),
            FaultKind::DiskFull => disk.always().full(),
            FaultKind::DiskStall => disk.always().stall(),
            _ => disk.times(self.rng.usize(1..5)).corrupt(),
        };
        self.await_hit(&trap, format!("{files:?} files")).await?;
        sleep(self.lasts()).await;
        Some(())
    }

    async fn spring_breakpoint(&mut self) -> Option<()> {
        let (breakpoint, mut node) = self.choose_breakpoint()?;
        // A user's node would crash if one of its steps failed.
        if self.plan.kind == FaultKind::FailAtBreakpoint
            && breakpoint.passed_by().contains(&NodeKind::App)
        {
            let is_spared = |kind| kind == NodeKind::App || !breakpoint.passed_by().contains(&kind);
            node = Some(self.victim_among(|kind| !is_spared(kind))?.id());
        }
        let at = node.into_iter().fold(self.injector.cluster.at(breakpoint), BreakpointTrap::on);
        let at = at.skip(self.rng.usize(..2));
        let trap = match self.plan.kind {
            FaultKind::KillAtBreakpoint => at.kill(),
            FaultKind::ZombieAtBreakpoint => at.pause(),
            FaultKind::HoldAtBreakpoint => at.hold(),
            _ => at.times(self.rng.usize(1..3)).fail(),
        };
        let node = self.await_hit(&trap, format!("{breakpoint:?}")).await?;
        if self.plan.kind != FaultKind::ZombieAtBreakpoint {
            sleep(self.lasts()).await;
            return Some(());
        }
        let node = self.injector.cluster.node(node).ok()?;
        node.suppress_halt();
        _ = node.delete_lock().await;
        sleep(self.lasts()).await;
        node.resume();
        self.wait(ZOMBIE_LIFETIME).await;
        node.allow_halt().check().ok()
    }

    async fn await_hit(&self, trap: &Trap, what: String) -> Option<NodeId> {
        let node =
            timeout(self.injector.scaled(TRAP_LIFETIME), trap.reached()).await.ok()?.ok()?.node;
        self.record(format_args!("{node}, {what}"));
        Some(node)
    }

    fn record(&self, target: impl std::fmt::Display) {
        let (Planned { index, kind, .. }, cluster) = (*self.plan, self.injector.cluster);
        let (world, target) = (cluster.world(), target.to_string());
        let event =
            EventKind::FaultInjected { fault: <&str>::from(kind).into(), target: target.clone() };
        world.emit(cluster.observer().id(), event);
        self.injector.injected.lock().push(Fault {
            index,
            at: world.clock.elapsed(),
            kind,
            target,
        });
    }

    fn lasts(&self) -> Duration {
        self.injector.scaled(self.plan.lasts)
    }

    async fn wait(&self, time: Duration) {
        sleep(self.injector.scaled(time)).await;
    }
}
