//! How much faster than real time the standard chaos run is, on one core, checking included.

use std::ops::ControlFlow;
use std::time::Duration;

use minicluster::chaos::{Simulation, standard_cluster, standard_workload};

use crate::report::{row, table};

const SEEDS: u64 = 50;
/// Half as long again as the default, so that even a run with long outages does 500 operations.
const DURATION: Duration = Duration::from_secs(450);

pub fn report() -> crate::Result {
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
    table(&format!("Simulation, over {SEEDS} seeds"), &["Of a run", "Least", "Median", "Most"]);
    for (name, mut all) in [
        ("Simulated time over real time", speedups),
        ("Operations", operations),
        ("Faults that struck", faults),
    ] {
        all.sort();
        row(&[&name, &all[0], &all[all.len() / 2], &all[all.len() - 1]]);
    }
    Ok(())
}
