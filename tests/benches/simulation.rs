//! How much faster than real time the standard chaos run is, on one core, checking included.

use std::ops::ControlFlow;
use std::time::Duration;

use minicluster::chaos::{Simulation, standard_cluster, standard_workload};

const SEEDS: u64 = 50;
/// Half as long again as the default, so that even a run with long outages does 500 operations.
const DURATION: Duration = Duration::from_secs(450);

#[expect(clippy::disallowed_types, reason = "real time is what is measured")]
fn main() -> minicluster::Result<()> {
    let (mut speedups, mut operations, mut faults) = (Vec::new(), Vec::new(), Vec::new());
    for seed in 0..SEEDS {
        let start = std::time::Instant::now();
        Simulation::new(standard_cluster).duration(DURATION).seeds(seed..=seed).for_each(
            standard_workload,
            |run| {
                assert!(run.violations.is_empty(), "{run}");
                speedups.push(run.elapsed.div_duration_f64(start.elapsed()) as u64);
                operations.push(run.operations);
                faults.push(run.faults.len() as u64);
                ControlFlow::Continue(())
            },
        )?;
    }
    println!("{:<26} {:>8} {:>8} {:>8}", format!("over {SEEDS} seeds"), "least", "median", "most");
    for (name, mut all) in
        [("simulated over real time", speedups), ("operations", operations), ("faults", faults)]
    {
        all.sort();
        println!("{name:<26} {:>8} {:>8} {:>8}", all[0], all[all.len() / 2], all[all.len() - 1]);
    }
    Ok(())
}
