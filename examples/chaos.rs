//! A counter that retries after any error looks right. A seed shows that it is not.
//!
//! Run with `cargo run --example chaos`, and then replay the failure as it says.

use std::time::Duration;

use minicluster::chaos::FaultKind::{Kill, LostReplies, LostRequests, Pause, Zombie};
use minicluster::chaos::{Simulation, Trial};
use minicluster::{Condition, ErrorKind, MiniCluster, Mutation, ReadLevel, Result, Table};

pub(crate) fn main() -> Result<()> {
    let cluster = || MiniCluster::builder().tablet_servers(2);
    let simulation =
        Simulation::new(cluster).seeds(0..8).duration(Duration::from_secs(60)).faults(12);
    let simulation = simulation.fault_kinds([Kill, Pause, Zombie, LostRequests, LostReplies]);

    println!("First, a counter that repeats an increment until it is acknowledged:\n");
    let failure = simulation.run(|trial| count(trial, increment)).unwrap_err();
    println!("{failure}");
    assert_eq!(failure.kind(), ErrorKind::Violation);

    println!(
        "\nThe increment had applied, and only its reply was lost. Now one that is safe to repeat:\n"
    );
    let report = simulation.run(|trial| count(trial, compare_and_set))?;
    println!(
        "{} runs passed, through {} faults.",
        report.runs,
        report.faults.values().sum::<u64>()
    );
    Ok(())
}

/// Takes the counter from `from` to the next number, or fails.
async fn increment(table: &Table, _from: i64) -> Result<()> {
    table.increment("visits", "n", "total", 1).await.map(drop)
}

/// If the condition no longer holds, an earlier attempt has done the work.
async fn compare_and_set(table: &Table, from: i64) -> Result<()> {
    let next = Mutation::new("visits").put("n", "total", (from + 1).to_be_bytes());
    table.mutate_if([Condition::equals("n", "total", from.to_be_bytes())], next).await.map(drop)
}

async fn count(trial: Trial, step: impl AsyncFn(&Table, i64) -> Result<()>) -> Result<()> {
    let table = trial.cluster().client().create_table("counters").await?;
    table.increment("visits", "n", "total", 0).await?;

    trial.start_faults();
    let mut visits = 0;
    while trial.has_faults_to_come() {
        while step(&table, visits).await.is_err() {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        visits += 1;
        tokio::time::sleep(Duration::from_secs(1)).await;
    }

    trial.heal().await?;
    let stored = table.with_read_level(ReadLevel::Verified).get("visits", "n", "total").await?;
    if stored.as_deref() != Some(&visits.to_be_bytes()) {
        trial.violation("miscount", format_args!("the counter is not at {visits}"));
    }
    Ok(())
}
