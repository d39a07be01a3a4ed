//! Seeded simulation finds a bug, shrinks it, and replays it. `.ci/run` runs many more seeds.

use std::ops::ControlFlow;
use std::time::Duration;

use minicluster::chaos::{FaultKind, Run, Simulation, Trial, standard_cluster, standard_workload};
use minicluster::{ErrorKind, Result};

use crate::fixture::*;

fn runs<F: Future<Output = Result<()>>>(
    simulation: &Simulation,
    workload: impl Fn(Trial) -> F + Sync,
) -> Result<Vec<Run>> {
    let mut runs = Vec::new();
    simulation.for_each(workload, |run| {
        runs.push(run);
        ControlFlow::Continue(())
    })?;
    Ok(runs)
}

/// Has a bug: it repeats an increment whose outcome is unknown.
async fn careless_counter(trial: Trial) -> Result<()> {
    let table = trial.cluster().client().create_table("counts").await?;
    trial.start_faults();
    let mut count = 0;
    while trial.has_faults_to_come() {
        if let Ok(found) = table.increment("r", "f", "q", 1).await {
            count += 1;
            assert_eq!(found, count, "counted twice");
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    Ok(())
}

fn small() -> Simulation {
    Simulation::new(|| builder(2)).duration(Duration::from_secs(40)).faults(8)
}

#[test]
fn a_failure_is_shrunk_to_the_fault_that_matters_and_replays() -> Result<()> {
    let simulation = small()
        .fault_kinds([FaultKind::PowerLoss, FaultKind::OneWayPartition, FaultKind::WithheldWatches])
        .seeds(0..12);
    let failed =
        runs(&simulation, careless_counter)?.into_iter().find(|run| !run.violations.is_empty());
    let failed = failed.expect("some seed loses a reply");
    let shrunk = simulation.shrink(careless_counter, failed.clone())?;
    assert_eq!((failed.scheduled.len(), shrunk.scheduled.len()), (8, 1));
    assert_eq!(shrunk.faults[0].kind, FaultKind::OneWayPartition);

    let one = simulation.seeds(failed.seed..=failed.seed);
    assert_eq!(
        runs(&one.clone().only_faults(shrunk.scheduled.clone()), careless_counter)?,
        std::slice::from_ref(&shrunk)
    );
    let replay =
        format!("MINICLUSTER_SEED={} MINICLUSTER_FAULTS={}", shrunk.seed, shrunk.scheduled[0]);
    let error = assert_fails(one.run(careless_counter), ErrorKind::Violation, &replay);
    assert!(error.to_string().contains("counted twice"), "{error}");
    Ok(())
}

#[test]
fn seeds_differ_in_their_timing_even_without_faults() -> Result<()> {
    let work = |trial: Trial| async move {
        trial.start_faults();
        fill(&spread(trial.cluster()).await?, 0..20).await
    };
    let mut times: Vec<_> =
        runs(&small().faults(0).seeds(0..3), work)?.iter().map(|run| run.elapsed).collect();
    times.dedup();
    assert_eq!(times.len(), 3);
    Ok(())
}

#[test]
fn a_users_nodes_get_faults_and_are_restarted() -> Result<()> {
    let work = |trial: Trial| async move {
        trial.cluster().spawn_node(|_| std::future::pending());
        trial.start_faults();
        tokio::time::sleep(Duration::from_secs(120)).await;
        let starts = events_where(trial.cluster(), |kind| {
            matches!(kind, minicluster::EventKind::Started { .. })
        });
        assert!(starts.iter().filter(|event| event.node.to_string() == "app-0").count() > 1);
        Ok(())
    };
    let report = small().fault_kinds([FaultKind::Kill]).faults(30).seeds(0..1).run(work)?;
    assert_eq!(Vec::from_iter(report.faults.into_keys()), [FaultKind::Kill]);
    Ok(())
}

#[test]
fn a_run_that_would_prove_nothing_or_never_end_fails() {
    let one = || small().faults(0).seeds(0..1);
    assert_fails(
        one().run(|trial| async move { trial.heal().await }),
        ErrorKind::Violation,
        "start_faults",
    );
    let endless = Simulation::new(|| {
        builder(1)
            .session_timeout(Duration::from_secs(3000))
            .maintenance_period(Duration::from_secs(3000))
    });
    assert_fails(
        endless.faults(0).seeds(0..1).run(|_| std::future::pending()),
        ErrorKind::Violation,
        "still running",
    );
    assert_fails(one().seeds(0..0).run(careless_counter), ErrorKind::InvalidInput, "a seed");
    assert_fails(
        Simulation::new(|| builder(0)).run(careless_counter),
        ErrorKind::InvalidInput,
        "tablet_servers",
    );
}

#[test]
fn the_standard_workload_loses_writes_to_a_zombie_only_without_fencing() -> Result<()> {
    let zombies = |cluster: fn() -> minicluster::Builder| {
        Simulation::new(cluster)
            .fault_kinds([FaultKind::Zombie])
            .duration(Duration::from_secs(40))
            .faults(3)
            .seeds(0..2)
    };
    zombies(standard_cluster).run(standard_workload)?;
    let unfenced = runs(
        &zombies(|| standard_cluster().log_closer(minicluster::fs::LeaveOpen)),
        standard_workload,
    )?;
    assert!(
        unfenced
            .iter()
            .flat_map(|run| &run.violations)
            .any(|violation| violation.kind == "lost-write")
    );
    Ok(())
}
