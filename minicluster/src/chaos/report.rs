//! What came of one run, and of many.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use super::origin::Origin;
use crate::control::nemesis::{Fault, FaultKind};
use crate::node::Breakpoint;

/// A promise that was broken.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// Which, such as `lost-write`.
    pub kind: String,
    /// The evidence.
    pub message: String,
    /// Tells failures of the kinds `workload` and `crash` apart.
    pub(super) origin: Origin,
}

impl Violation {
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && self.origin == other.origin
    }
}

/// How often a breakpoint was reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BreakpointStats {
    /// How often a node passed it.
    pub passes: u64,
    /// How many of those passes a trap took.
    pub hits: u64,
}

/// One seed's run. It displays as its violations and its faults.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// The seed.
    pub seed: u64,
    /// A hash of every event and [operation](super::Trial::record). Equal runs have equal digests, in any
    /// process.
    pub digest: u64,
    /// Empty if the run passed.
    pub violations: Vec<Violation>,
    /// The faults that struck, in order.
    pub faults: Vec<Fault>,
    /// The indexes of all that were scheduled. A trap that takes nothing can still change the timing.
    pub scheduled: Vec<usize>,
    /// How many operations the workload recorded.
    pub operations: u64,
    /// How much virtual time passed.
    pub elapsed: Duration,
    /// The breakpoints that were reached.
    pub breakpoints: BTreeMap<Breakpoint, BreakpointStats>,
    /// All its events, a line each, if it failed.
    pub timeline: String,
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 5;
        let Self { seed, digest, operations, violations, faults, .. } = self;
        write!(
            f,
            "seed {seed}: digest {digest:016x}, {operations} operations, {} faults",
            faults.len()
        )?;
        for Violation { kind, message, .. } in violations.iter().take(SHOWN) {
            write!(f, "\n  {kind}: {message}")?;
        }
        if violations.len() > SHOWN {
            write!(f, "\n  and {} more violations", violations.len() - SHOWN)?;
        }
        for Fault { index, at, kind, target } in faults.iter().filter(|_| !violations.is_empty()) {
            write!(f, "\n  fault {index} at {:.3}s: {kind:?} ({target})", at.as_secs_f64())?;
        }
        Ok(())
    }
}

/// What many runs have covered. It displays as tables.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// How many runs there were.
    pub runs: u64,
    /// How many of them failed.
    pub failures: u64,
    /// Their operations.
    pub operations: u64,
    /// Their virtual time.
    pub elapsed: Duration,
    /// How many faults of each kind struck.
    pub faults: BTreeMap<FaultKind, u64>,
    /// The breakpoints that were reached.
    pub breakpoints: BTreeMap<Breakpoint, BreakpointStats>,
}

impl Report {
    /// Counts one more run.
    pub fn add(&mut self, run: &Run) {
        self.runs += 1;
        self.failures += u64::from(!run.violations.is_empty());
        self.operations += run.operations;
        self.elapsed += run.elapsed;
        run.faults.iter().for_each(|fault| *self.faults.entry(fault.kind).or_default() += 1);
        for (breakpoint, BreakpointStats { passes, hits }) in &run.breakpoints {
            let total = self.breakpoints.entry(*breakpoint).or_default();
            total.passes += passes;
            total.hits += hits;
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:<32} {:>10}", "fault", "struck")?;
        for (kind, count) in &self.faults {
            writeln!(f, "{:<32} {count:>10}", format!("{kind:?}"))?;
        }
        writeln!(f, "\n{:<32} {:>10} {:>8}", "breakpoint", "passed", "trapped")?;
        for (breakpoint, BreakpointStats { passes, hits }) in &self.breakpoints {
            writeln!(f, "{:<32} {passes:>10} {hits:>8}", format!("{breakpoint:?}"))?;
        }
        let (Self { runs, failures, operations, .. }, faults) =
            (self, self.faults.values().sum::<u64>());
        let seconds = self.elapsed.as_secs();
        write!(
            f,
            "\n{runs} runs, {failures} failed: {operations} operations and {faults} faults in {seconds} simulated seconds"
        )
    }
}
