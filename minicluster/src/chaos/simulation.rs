//! Running seeds, and shrinking one that fails.

use std::collections::BTreeMap;
use std::ops::{Bound, ControlFlow, RangeBounds, RangeInclusive};
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt, thread};

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use parking_lot::Mutex;
use strum::VariantArray;

use super::{BreakpointStats, Report, Run, Trial, origin};
use crate::cluster::Builder;
use crate::config::{LONGEST_WAIT, PRODUCTION_SESSION_TIMEOUT};
use crate::control::nemesis::{self, Aim, FaultKind, Injector, MAX_FAULTS};
use crate::error::{Result, describe_panic, error};
use crate::node::{Breakpoint, EventKind};
use crate::schema::NodeId;

/// How long a workload may go on after its faults, in virtual time.
const OVERTIME: Duration = Duration::from_secs(3600);
/// How many runs each thread does before their results are handed over.
const RUNS_PER_ROUND: usize = 16;

/// A workload of any type, whose error has become text.
type Workload<'a> = dyn Fn(Trial) -> LocalBoxFuture<'a, Result<(), String>> + Sync + 'a;

fn erase<'a>(
    work: impl Future<Output = Result<(), impl fmt::Debug>> + 'a,
) -> LocalBoxFuture<'a, Result<(), String>> {
    Box::pin(async { work.await.map_err(|error| format!("{error:?}")) })
}

/// Runs a workload under seeded faults. See the [module](super).
///
/// Each run has a thread and a paused runtime of its own, and several run at once. The methods block
/// until they are done.
#[derive(Clone)]
#[must_use]
pub struct Simulation {
    cluster: Arc<dyn Fn() -> Builder + Send + Sync>,
    seeds: RangeInclusive<u64>,
    duration: Duration,
    faults: usize,
    kinds: Vec<FaultKind>,
    only: Option<Vec<usize>>,
    aim: Aim,
}

impl Simulation {
    /// Calls `cluster` for each run, so that a filesystem or log closer of your own starts afresh. The run
    /// sets its seed, keeps all its events, has its own filesystem in memory, and gives it
    /// [random delays](Builder::random_delays) of up to 4 ms unless it has some.
    pub fn new(cluster: impl Fn() -> Builder + Send + Sync + 'static) -> Self {
        let (cluster, kinds) = (Arc::new(cluster), FaultKind::VARIANTS.into());
        Self {
            cluster,
            seeds: 0..=99,
            duration: Duration::from_secs(300),
            faults: 20,
            kinds,
            only: None,
            aim: Aim::default(),
        }
    }

    /// The seeds to run; `0..100` by default.
    #[expect(clippy::reversed_empty_ranges, reason = "that is what an empty range comes to")]
    pub fn seeds(self, seeds: impl RangeBounds<u64>) -> Self {
        let first = match seeds.start_bound() {
            Bound::Included(first) => Some(*first),
            Bound::Excluded(before) => before.checked_add(1),
            Bound::Unbounded => Some(0),
        };
        let last = match seeds.end_bound() {
            Bound::Included(last) => Some(*last),
            Bound::Excluded(end) => end.checked_sub(1),
            Bound::Unbounded => Some(u64::MAX),
        };
        Self { seeds: first.zip(last).map_or(1..=0, |(first, last)| first..=last), ..self }
    }

    /// The virtual time over which the faults are spread; 300 s by default.
    pub fn duration(self, duration: Duration) -> Self {
        Self { duration: duration.min(LONGEST_WAIT), ..self }
    }

    /// How many faults to schedule for each run; 20 by default, and at most 100,000.
    pub fn faults(self, faults: usize) -> Self {
        Self { faults, ..self }
    }

    /// Uses only these kinds of fault, and not all.
    pub fn fault_kinds(self, kinds: impl IntoIterator<Item = FaultKind>) -> Self {
        Self { kinds: kinds.into_iter().collect(), ..self }
    }

    /// Has three in four of the faults that can strike a running node for which `is_target` holds do so. Among
    /// them are lost calls from that node, and traps at the breakpoints that it passes.
    ///
    /// ```
    /// # use minicluster::{MiniCluster, NodeKind, chaos::Simulation};
    /// let simulation = Simulation::new(MiniCluster::builder).aim_at_nodes(|node| node.kind() == NodeKind::App);
    /// ```
    pub fn aim_at_nodes(
        mut self,
        is_target: impl Fn(NodeId) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.aim.nodes = Some(Arc::new(is_target));
        self
    }

    /// Has half of all faults be traps at breakpoints, as far as the [kinds](Self::fault_kinds) allow that, and three
    /// in four of those wait at one of these.
    pub fn aim_at_breakpoints(mut self, breakpoints: impl IntoIterator<Item = Breakpoint>) -> Self {
        self.aim.breakpoints = breakpoints.into_iter().collect();
        self
    }

    /// Leaves out all of a schedule's faults but those with these indexes.
    pub fn only_faults(self, indexes: impl IntoIterator<Item = usize>) -> Self {
        Self { only: Some(indexes.into_iter().collect()), ..self }
    }

    /// Runs every seed. The first run that fails is [shrunk](Self::shrink), and returned as an error of
    /// the kind [`Violation`](crate::ErrorKind::Violation). It is also such an error if faults were asked for and none struck
    /// in any run, or if no run reached a breakpoint that they were aimed at, since the runs then prove nothing.
    ///
    /// The environment variables `MINICLUSTER_SEED` and `MINICLUSTER_FAULTS` replay one run instead, and
    /// add its timeline to the error.
    pub fn run<F: Future<Output = Result<()>>>(
        &self,
        workload: impl Fn(Trial) -> F + Sync,
    ) -> Result<Report> {
        self.run_app(workload)
    }

    /// Like [`run`](Self::run), for a workload with an error type of its own.
    pub fn run_app<F: Future<Output = Result<(), E>>, E: fmt::Debug>(
        &self,
        workload: impl Fn(Trial) -> F + Sync,
    ) -> Result<Report> {
        let replay = self.replay_from_environment()?;
        let (mut report, mut failed) = (Report::default(), None);
        let workload = |trial| erase(workload(trial));
        replay.as_ref().unwrap_or(self).run_each(&workload, |run| {
            report.add(&run);
            failed = Some(run).filter(|run| !run.violations.is_empty());
            if failed.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        match (failed, replay) {
            (None, None) if report.faults.is_empty() && self.asks_for_faults() => Err(error!(
                Violation,
                "no fault struck in any of the {} runs, so they prove nothing. The faults are spread over {:?} \
                 from start_faults, and end with heal: work for as long as has_faults_to_come, or ask for faults(0)",
                report.runs,
                self.duration
            )),
            (None, None) => {
                match self.aim.breakpoints.iter().find(|at| !report.breakpoints.contains_key(at)) {
                    Some(at) => {
                        Err(error!(Violation, "faults were aimed at {at:?}, which no run reached"))
                    }
                    None => Ok(report),
                }
            }
            (None, Some(_)) => Ok(report),
            (Some(run), Some(_)) => Err(error!(Violation, "{}{run}", run.timeline)),
            (Some(run), None) => {
                let (before, original) = (run.scheduled.len(), run.violations[0].clone());
                let run = self.shrink_run(&workload, run)?;
                // The other kinds say by themselves what has failed.
                let is_ambiguous = ["workload", "crash"].contains(&&*original.kind);
                let changed = (is_ambiguous && !run.violations.contains(&original))
                    .then(|| format!("\nbefore shrinking it was: {}", original.message));
                let faults: Vec<_> = run.scheduled.iter().map(usize::to_string).collect();
                Err(error!(
                    Violation,
                    "{run}{}\nshrunk from {before} faults; replay with MINICLUSTER_SEED={} MINICLUSTER_FAULTS={}",
                    changed.unwrap_or_default(),
                    run.seed,
                    faults.join(",")
                ))
            }
        }
    }

    /// Runs every seed, and hands the runs to `each` in order until it breaks off. Fails only if a setting is
    /// invalid, or a cluster cannot start. It ignores `MINICLUSTER_SEED`.
    pub fn for_each<F: Future<Output = Result<()>>>(
        &self,
        workload: impl Fn(Trial) -> F + Sync,
        each: impl FnMut(Run) -> ControlFlow<()>,
    ) -> Result<()> {
        self.run_each(&|trial| erase(workload(trial)), each)
    }

    /// Leaves faults out of a failed run for as long as it still has its first violation: one of the same kind, and
    /// if that is a panic or an error, from the same assertion or with the same words, whatever numbers they have. Returns a run from which no
    /// single fault can be left out.
    pub fn shrink<F: Future<Output = Result<()>>>(
        &self,
        workload: impl Fn(Trial) -> F + Sync,
        run: Run,
    ) -> Result<Run> {
        self.shrink_run(&|trial| erase(workload(trial)), run)
    }

    fn asks_for_faults(&self) -> bool {
        self.faults > 0 && self.only.as_ref().is_none_or(|only| !only.is_empty())
    }

    fn run_each(
        &self,
        workload: &Workload<'_>,
        mut each: impl FnMut(Run) -> ControlFlow<()>,
    ) -> Result<()> {
        if self.seeds.is_empty() || self.kinds.is_empty() || self.faults > MAX_FAULTS {
            return Err(error!(
                InvalidInput,
                "a simulation needs a seed, a kind of fault, and at most {MAX_FAULTS} faults"
            ));
        }
        let (mut seeds, threads) =
            (self.seeds.clone(), thread::available_parallelism().map_or(1, usize::from));
        while !seeds.is_empty() {
            let round: Vec<_> = seeds.by_ref().take(threads * RUNS_PER_ROUND).collect();
            for run in self.run_in_parallel(workload, round, threads) {
                if each(run?).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn shrink_run(&self, workload: &Workload<'_>, mut run: Run) -> Result<Run> {
        let Some(original) = run.violations.first().cloned() else { return Ok(run) };
        let mut stride = run.scheduled.len();
        while stride > 0 {
            let (before, mut start) = (run.scheduled.len(), 0);
            while start < run.scheduled.len() {
                let mut fewer = run.scheduled.clone();
                fewer.drain(start..fewer.len().min(start + stride));
                let trial = self
                    .clone()
                    .only_faults(fewer)
                    .run_in_parallel(workload, vec![run.seed], 1)
                    .remove(0)?;
                match trial.violations.iter().any(|violation| violation.is_like(&original)) {
                    true => run = trial,
                    false => start += stride,
                }
            }
            // Leaving one fault out can make another dispensable that has been tried already.
            stride = if stride == 1 && run.scheduled.len() < before { 1 } else { stride / 2 };
        }
        Ok(run)
    }

    fn replay_from_environment(&self) -> Result<Option<Self>> {
        let Ok(seed) = env::var("MINICLUSTER_SEED") else { return Ok(None) };
        let invalid =
            |name, text: &str| error!(InvalidInput, "{name} has {text:?} where a number should be");
        let seed: u64 = seed.parse().map_err(|_| invalid("MINICLUSTER_SEED", &seed))?;
        let replay = self.clone().seeds(seed..=seed);
        let Ok(faults) = env::var("MINICLUSTER_FAULTS") else { return Ok(Some(replay)) };
        let parse = |index: &str| match index.parse() {
            Ok(index) if index < self.faults => Ok(index),
            Ok(_) => Err(error!(
                InvalidInput,
                "MINICLUSTER_FAULTS has {index}, and there are only {} faults", self.faults
            )),
            Err(_) => Err(invalid("MINICLUSTER_FAULTS", index)),
        };
        Ok(Some(
            replay
                .only_faults(faults.split_terminator(',').map(parse).collect::<Result<Vec<_>>>()?),
        ))
    }

    fn run_in_parallel(
        &self,
        workload: &Workload<'_>,
        seeds: Vec<u64>,
        threads: usize,
    ) -> Vec<Result<Run>> {
        let (seeds, runs) = (Mutex::new(seeds.into_iter()), Mutex::new(BTreeMap::new()));
        let work = || {
            for seed in std::iter::from_fn(|| seeds.lock().next()) {
                let runtime = tokio::runtime::Builder::new_current_thread()
                    .enable_time()
                    .start_paused(true)
                    .build();
                let run =
                    runtime.map_err(|cause| error!(Internal, "cannot start a runtime: {cause}"));
                let run = run.and_then(|runtime| runtime.block_on(self.run_seed(workload, seed)));
                runs.lock().insert(seed, run);
            }
        };
        thread::scope(|scope| {
            let threads: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            threads
                .into_iter()
                .for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        });
        runs.into_inner().into_values().collect()
    }

    async fn run_seed(&self, workload: &Workload<'_>, seed: u64) -> Result<Run> {
        origin::watch_panics();
        let trial = Trial::new((self.cluster)().simulated(seed).start().await?, self.duration);
        let (world, injector) = (
            trial.cluster().world(),
            Injector::new(trial.cluster(), self.aim.clone(), PRODUCTION_SESSION_TIMEOUT),
        );
        let mut schedule = nemesis::plan(seed, &self.kinds, &self.aim, self.faults, self.duration);
        schedule.retain(|fault| self.only.as_ref().is_none_or(|only| only.contains(&fault.index)));

        let faults = trial.while_faulty(injector.run(&schedule)).then(|()| std::future::pending());
        let work = AssertUnwindSafe(async { workload(trial.clone()).await }).catch_unwind();
        let outcome = tokio::select! {
            biased;
            outcome = faults => outcome,
            outcome = tokio::time::timeout(self.duration + OVERTIME, work) => outcome,
        };
        let failure = match outcome {
            Ok(Ok(Ok(()))) => {
                (!trial.has_started_faults()).then(|| "it never called start_faults".into())
            }
            Ok(Ok(Err(error))) => Some(error),
            Ok(Err(panic)) => Some(describe_panic(&*panic)),
            Err(_) => Some(format!("it was still running {OVERTIME:?} after its faults")),
        };
        failure.into_iter().for_each(|failure| trial.fail("workload", failure));
        if let Err(crash) = world.check_crashes() {
            trial.fail("crash", crash.to_string());
        }
        trial.check_histories();

        let (mut notes, events) = (trial.notes(), trial.cluster().event_log());
        let mut breakpoints: BTreeMap<_, _> = world
            .traps
            .coverage()
            .breakpoints
            .into_iter()
            .map(|(at, passes)| (at, BreakpointStats { passes, hits: 0 }))
            .collect();
        for event in &events {
            notes.digest.update(format!("{event:?}").as_bytes());
            if let EventKind::BreakpointHit { breakpoint } = event.kind {
                breakpoints.entry(breakpoint).or_default().hits += 1;
            }
        }
        let run = Run {
            seed,
            digest: notes.digest.digest(),
            timeline: if notes.violations.is_empty() {
                String::new()
            } else {
                trial.cluster().timeline(usize::MAX)
            },
            violations: notes.violations,
            faults: injector.injected(),
            scheduled: schedule.iter().map(|fault| fault.index).collect(),
            operations: notes.operations,
            elapsed: world.clock.elapsed(),
            breakpoints,
        };
        // The workload's nodes may hold the trial, and so keep the cluster from being dropped.
        trial.cluster().stop();
        Ok(run)
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation").field("seeds", &self.seeds).finish_non_exhaustive()
    }
}
