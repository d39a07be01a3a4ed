//! What a workload sees of its run.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use parking_lot::{Mutex, MutexGuard};
use tokio::time::Instant;
use xxhash_rust::xxh3::Xxh3Default;

use super::history::{History, Moment};
use super::origin::Origin;
use super::{Violation, checker};
use crate::cluster::MiniCluster;
use crate::error::Result;
use crate::node::Watched;

/// One run of a [`Simulation`](super::Simulation). Clones share it.
///
/// A workload sets itself up, [starts the faults](Self::start_faults), works while
/// [more are to come](Self::has_faults_to_come), [heals](Self::heal) the cluster and checks the outcome. To
/// replay, it must take its random numbers from here and its time from tokio, and use `biased` selects.
#[derive(Clone)]
pub struct Trial(Arc<Shared>);

struct Shared {
    cluster: MiniCluster,
    duration: Duration,
    phase: Watched<Phase>,
    notes: Mutex<Notes>,
    history: Mutex<History>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Calm,
    FaultsUntil(Instant),
    Healed,
}

#[derive(Clone)]
pub(super) struct Notes {
    rng: Rng,
    has_started_faults: bool,
    pub(super) operations: u64,
    pub(super) digest: Xxh3Default,
    pub(super) violations: Vec<Violation>,
}

impl Trial {
    pub(super) fn new(cluster: MiniCluster, duration: Duration) -> Self {
        let rng = Rng::with_seed(!cluster.seed());
        let notes = Notes {
            rng,
            has_started_faults: false,
            operations: 0,
            digest: Xxh3Default::new(),
            violations: Vec::new(),
        };
        Self(Arc::new(Shared {
            cluster,
            duration,
            phase: Watched::default(),
            notes: notes.into(),
            history: Mutex::default(),
        }))
    }

    /// The run's cluster. Nodes that the workload [spawns](MiniCluster::spawn_node) get their share of the
    /// faults, and are restarted like the others.
    pub fn cluster(&self) -> &MiniCluster {
        &self.0.cluster
    }

    /// A number below `bound`, or zero, that depends only on the seed and on how many were drawn before.
    pub fn random(&self, bound: u64) -> u64 {
        self.0.notes.lock().rng.u64(..bound.max(1))
    }

    /// Starts the schedule of faults. A workload that never does fails, since it would prove nothing.
    pub fn start_faults(&self) {
        self.0.phase.update(|phase| {
            if *phase == Phase::Calm {
                self.0.notes.lock().has_started_faults = true;
                *phase = Phase::FaultsUntil(Instant::now() + self.0.duration);
            }
        });
    }

    /// Whether the schedule has started, and its [duration](super::Simulation::duration) is not over.
    pub fn has_faults_to_come(&self) -> bool {
        self.0.phase.read(|phase| matches!(phase, Phase::FaultsUntil(end) if Instant::now() < *end))
    }

    /// Ends the schedule, and [every fault](MiniCluster::heal_all). It also restarts the workload's own nodes, if
    /// they are dead or have lost their locks, unless their programs have returned.
    pub async fn heal(&self) -> Result<()> {
        self.0.phase.update(|phase| *phase = Phase::Healed);
        tokio::task::yield_now().await;
        self.cluster().heal_with_apps().await
    }

    /// Counts an operation, and adds it to the run's [digest](super::Run::digest).
    pub fn record(&self, operation: impl fmt::Display) {
        let mut notes = self.0.notes.lock();
        notes.operations += 1;
        notes.digest.update(format!("{operation}\n").as_bytes());
    }

    /// Fails the run, which goes on. An error or a panic of the workload fails it too.
    pub fn violation(&self, kind: &str, message: impl fmt::Display) {
        let violation = Violation {
            kind: kind.into(),
            message: message.to_string(),
            origin: Origin::default(),
        };
        self.0.notes.lock().violations.push(violation);
    }

    /// Notes a panic or an error, which one `kind` does not tell from all others.
    pub(super) fn fail(&self, kind: &str, message: String) {
        let violation = Violation { kind: kind.into(), origin: Origin::of(&message), message };
        self.0.notes.lock().violations.push(violation);
    }

    pub(super) fn has_started_faults(&self) -> bool {
        self.0.notes.lock().has_started_faults
    }

    pub(super) fn history(&self) -> MutexGuard<'_, History> {
        self.0.history.lock()
    }

    pub(super) fn now(&self) -> Moment {
        self.history().moment(self.cluster().world().clock.elapsed())
    }

    pub(super) fn check_histories(&self) {
        checker::check(&self.history()).for_each(|(kind, evidence)| self.violation(kind, evidence));
    }

    pub(super) fn notes(&self) -> Notes {
        self.0.notes.lock().clone()
    }

    /// Runs `faults` from when the workload starts them until it heals the cluster.
    pub(super) async fn while_faulty(&self, faults: impl Future<Output = ()>) {
        self.0.phase.wait_for(|phase| (*phase != Phase::Calm).then_some(())).await;
        tokio::select! {
            biased;
            () = self.0.phase.wait_for(|phase| (*phase == Phase::Healed).then_some(())) => {}
            () = faults => {}
        }
    }
}

impl fmt::Debug for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Trial").field(self.cluster()).finish()
    }
}
