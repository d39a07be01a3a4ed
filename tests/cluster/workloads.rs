//! What a simulation offers to a workload of the user's own.

use std::future::pending;
use std::ops::ControlFlow;
use std::time::Duration;

use minicluster::chaos::{FaultKind, Simulation, Trial, hbase_workload, standard_cluster};
use minicluster::{
    Breakpoint, Condition, ErrorKind, Mutation, NodeKind, NodeState, ReadLevel, Result,
};
use tokio::time::sleep;

use crate::fixture::*;

const SECOND: Duration = Duration::from_secs(1);

fn small() -> Simulation {
    Simulation::new(|| builder(2)).duration(40 * SECOND).faults(8).seeds(0..4)
}

async fn wait_out(trial: &Trial) {
    trial.start_faults();
    while trial.has_faults_to_come() {
        sleep(SECOND).await;
    }
}

#[test]
fn shrinking_keeps_the_failure_that_it_started_with() {
    let deaths = async |trial: &Trial| {
        wait_out(trial).await;
        count!(trial.cluster(), Stopped { .. }).min(1)
    };
    let simulation = small().fault_kinds([FaultKind::Kill]);
    // The two messages differ only in their numbers.
    let asserted = simulation.run(async |trial| {
        let deaths = deaths(&trial).await;
        assert_eq!(deaths, 0);
        assert_eq!(deaths, 2);
        Ok(())
    });
    assert_fails(asserted, ErrorKind::Violation, "right: 0\n  fault");
    let returned = simulation.run_app(async |trial| Err(["calm", "stormy"][deaths(&trial).await]));
    assert_fails(returned, ErrorKind::Violation, "stormy");
    let numbered = simulation.run_app(async |trial| Err([404, 500][deaths(&trial).await]));
    assert_fails(numbered, ErrorKind::Violation, "before shrinking it was: 500");
}

#[test]
fn runs_in_which_no_fault_struck_fail_unless_none_was_asked_for() -> Result<()> {
    let hasty = async |trial: Trial| {
        trial.start_faults();
        trial.heal().await
    };
    assert_fails(small().run(hasty), ErrorKind::Violation, "no fault struck in any of the 4 runs");
    small().faults(0).run(hasty)?;
    small().only_faults([]).run(hasty).map(drop)
}

#[test]
fn aiming_at_a_breakpoint_that_no_run_reaches_fails() {
    let misspelt = small().aim_at_breakpoints([Breakpoint::Custom("raed")]).run(async |trial| {
        wait_out(&trial).await;
        trial.heal().await
    });
    assert_fails(misspelt, ErrorKind::Violation, r#"Custom("raed"), which no run reached"#);
}

#[test]
fn healing_restarts_the_nodes_that_have_not_finished() -> Result<()> {
    let work = async |trial: Trial| {
        let cluster = trial.cluster();
        let (finished, killed) =
            (cluster.spawn_node(async |_| Ok(())), cluster.spawn_node(|_| pending()));
        let zombie = cluster.spawn_node(async |node| {
            node.hold_lock("/leader").await?;
            pending().await
        });
        trial.start_faults();
        sleep(SECOND).await;
        killed.kill();
        zombie.suppress_halt();
        zombie.delete_lock().await?;
        trial.heal().await?;
        sleep(SECOND).await;
        let states = [finished, killed, zombie].map(|node| node.state());
        assert_eq!(states, [NodeState::Exited, NodeState::Running, NodeState::Running]);
        Ok(())
    };
    small().faults(0).run(work).map(drop)
}

/// Of all faults that strike a workload with one node of its own, the percentage whose target includes `words`.
fn share_of(simulation: Simulation, words: &str) -> Result<usize> {
    let work = async |trial: Trial| {
        trial.cluster().spawn_node(async |node| {
            loop {
                node.breakpoint("step").await?;
                sleep(SECOND).await;
            }
        });
        wait_out(&trial).await;
        trial.heal().await
    };
    let mut faults = Vec::new();
    simulation.seeds(0..20).for_each(work, |run| {
        assert_eq!(run.violations, []);
        faults.extend(run.faults);
        ControlFlow::Continue(())
    })?;
    Ok(100 * faults.iter().filter(|fault| fault.target.contains(words)).count() / faults.len())
}

#[test]
fn faults_can_be_aimed_at_nodes_and_breakpoints() -> Result<()> {
    let at_apps = small().aim_at_nodes(|node| node.kind() == NodeKind::App);
    let shares = [share_of(small(), "app-0")?, share_of(at_apps, "app-0")?];
    assert!(shares[0] < 30 && shares[1] > 50, "{shares:?}");
    let at_step = small().aim_at_breakpoints([Breakpoint::Custom("step")]);
    let shares = [share_of(small(), "step")?, share_of(at_step, "step")?];
    assert!(shares[0] < 15 && shares[1] > 30, "{shares:?}");
    Ok(())
}

/// Two clients count up in one cell. Unless `is_careful`, they write without a condition and report a swap.
async fn count_by_swaps(trial: Trial, is_careful: bool) -> Result<()> {
    let table =
        trial.cluster().client().create_table("t").await?.with_read_level(ReadLevel::Verified);
    let cell = trial.register("the cell");
    let step = async || -> Result<bool> {
        let get = async {
            Result::<_>::Ok(table.get("r", "f", "q").await?.map(|value| value.len() as u64))
        };
        let old = cell.read(get).await?;
        let (new, unary) = (old.unwrap_or(0) + 1, |number| "i".repeat(number as usize));
        let holds =
            old.map_or(Condition::absent("f", "q"), |old| Condition::equals("f", "q", unary(old)));
        let holds = if is_careful { holds } else { Condition::absent("f", "other") };
        cell.compare_and_set(
            old,
            new,
            table.mutate_if([holds], Mutation::new("r").put("f", "q", unary(new))),
        )
        .await
    };
    let client = async || {
        while trial.has_faults_to_come() {
            _ = step().await;
            sleep(SECOND).await;
        }
    };
    trial.start_faults();
    futures_util::future::join(client(), client()).await;
    Ok(())
}

#[test]
fn a_registers_history_is_checked() -> Result<()> {
    assert_fails(
        small().run(|trial| count_by_swaps(trial, false)),
        ErrorKind::Violation,
        "the cell",
    );
    small().run(|trial| count_by_swaps(trial, true)).map(drop)
}

#[test]
fn a_counters_history_is_checked_and_allows_for_what_was_never_answered() -> Result<()> {
    let count = async |trial: Trial, attempts: usize| {
        let (table, visits) =
            (trial.cluster().client().create_table("t").await?, trial.counter("visits"));
        trial.start_faults();
        while trial.has_faults_to_come() {
            let add = async {
                for _ in 1..attempts {
                    if let Ok(total) = table.increment("r", "f", "q", 1).await {
                        return Ok(total);
                    }
                }
                table.increment("r", "f", "q", 1).await
            };
            _ = tokio::time::timeout(5 * SECOND * attempts as u32, visits.add(1, add)).await;
            sleep(SECOND).await;
        }
        Ok(())
    };
    let simulation = small().fault_kinds([FaultKind::LostReplies]).seeds(0..8);
    assert_fails(
        simulation.run(|trial| count(trial, 100)),
        ErrorKind::Violation,
        "miscount: visits",
    );
    simulation.run(|trial| count(trial, 1)).map(drop)
}

#[test]
fn the_hbase_workload_replays_and_loses_writes_only_without_fencing() -> Result<()> {
    let zombies = |cluster: fn() -> minicluster::Builder| {
        Simulation::new(cluster)
            .fault_kinds([FaultKind::Zombie])
            .duration(40 * SECOND)
            .faults(3)
            .seeds(0..2)
    };
    zombies(standard_cluster).run(hbase_workload)?;
    let (unfenced, mut runs) =
        (zombies(|| standard_cluster().log_closer(minicluster::fs::LeaveOpen)), Vec::new());
    for _ in 0..2 {
        unfenced.for_each(hbase_workload, |run| {
            runs.push(run);
            ControlFlow::Continue(())
        })?;
    }
    assert_eq!(runs[..2], runs[2..]);
    assert!(
        runs.iter().flat_map(|run| &run.violations).any(|violation| violation.kind == "lost-write")
    );
    Ok(())
}
