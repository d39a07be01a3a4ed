//! A counter that retries after any error looks right. A seed shows that it is not.
//!
//! Run with `cargo run --example chaos`, and then replay the failure as it says.

use std::time::Duration;

use minicluster::chaos::FaultKind::{Kill, LostReplies, LostRequests, Pause, Zombie};
use minicluster::chaos::{Simulation, Trial};
use minicluster::{ErrorKind, MiniCluster, Mutation, ReadLevel, Result, Table};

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
    let report = simulation.run(|trial| count(trial, set_own_count))?;
    println!(
        "{} runs passed, through {} faults.",
        report.runs,
        report.faults.values().sum::<u64>()
    );
    Ok(())
}

/// Counts the visit that `writer` knows by this number.
async fn increment(table: &Table, _writer: &str, _visit: u64) -> Result<()> {
    table.increment("visits", "n", "total", 1).await.map(drop)
}

/// Each writer has a column of its own, and the total is their sum.
async fn set_own_count(table: &Table, writer: &str, visit: u64) -> Result<()> {
    table.mutate(Mutation::new("visits").put_at("n", writer, visit, visit.to_be_bytes())).await
}

async fn count(trial: Trial, step: impl AsyncFn(&Table, &str, u64) -> Result<()>) -> Result<()> {
    let table = trial.cluster().client().create_table("counters").await?;
    let write = async |writer| {
        let mut visits = 0;
        while trial.has_faults_to_come() {
            visits += 1;
            while step(&table, writer, visits).await.is_err() {
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        visits
    };

    trial.start_faults();
    let (a, b) = tokio::join!(write("a"), write("b"));
    trial.heal().await?;

    let cells = table.with_read_level(ReadLevel::Verified).get_row("visits").await?;
    let numbers = cells.iter().map(|cell| cell.value[..].try_into().expect("it has 8 bytes"));
    let stored: u64 = numbers.map(u64::from_be_bytes).sum();
    if stored != a + b {
        trial.violation("miscount", format_args!("{} visits were counted as {stored}", a + b));
    }
    Ok(())
}
