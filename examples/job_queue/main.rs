//! A seed finds the bug in a job queue, and the fixed queue runs unchanged on a real HBase.
//!
//! `cargo run --example job_queue` simulates it. With `HBASE_NODE=HOST:PORT`, the address of a master or a region
//! server, it runs on that cluster instead, where it creates the table `jobs`.

mod queue;

use std::env;
use std::error::Error;
use std::time::Duration;

use minicluster::chaos::{Simulation, Trial};
use minicluster::{MiniCluster, NodeKind};
use minicluster_hbase_client::Client;

use self::queue::{Charging, Queue};

type Outcome = Result<(), Box<dyn Error>>;

const WORKERS: usize = 2;

fn main() -> Outcome {
    env::var("HBASE_NODE").map_or_else(|_| simulate(), run_on_hbase)
}

fn simulate() -> Outcome {
    let simulation = Simulation::new(|| MiniCluster::builder().tablet_servers(2))
        .seeds(0..12)
        .duration(Duration::from_secs(40))
        .faults(12)
        .aim_at_nodes(|node| node.kind() == NodeKind::App);

    println!("First, workers that charge for a job and then mark it as done:\n");
    let failure =
        simulation.run_app(|trial| under_faults(trial, Charging::BeforeFinishing)).unwrap_err();
    println!("{failure}");
    assert!(failure.to_string().contains("was charged 2 times"));

    println!("\nNow workers that do both in one check-and-mutate:\n");
    let report = simulation.run_app(|trial| under_faults(trial, Charging::WhileFinishing))?;
    println!(
        "{} runs passed, through {} faults.",
        report.runs,
        report.faults.values().sum::<u64>()
    );
    Ok(())
}

async fn under_faults(trial: Trial, charging: Charging) -> Outcome {
    let queue = Queue::create(&trial.cluster().hbase_client()).await?;
    for _ in 0..WORKERS {
        trial.cluster().spawn_app(move |node| {
            Queue::open(&node.hbase_client()).work(node.id().to_string(), charging)
        });
    }
    trial.start_faults();
    let mut jobs = 0;
    while trial.has_faults_to_come() {
        jobs += usize::from(submit(&queue, jobs).await.is_ok());
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    trial.heal().await?;
    check(&queue, jobs).await
}

#[tokio::main(flavor = "current_thread")]
async fn run_on_hbase(node: String) -> Outcome {
    const JOBS: usize = 20;
    let queue = Queue::create(&Client::connect([&node]).await?).await?;
    for worker in 0..WORKERS {
        tokio::spawn(queue.clone().work(format!("worker-{worker}"), Charging::WhileFinishing));
    }
    for job in 0..JOBS {
        submit(&queue, job).await?;
    }
    tokio::time::timeout(Duration::from_secs(120), check(&queue, JOBS)).await??;
    println!("{JOBS} jobs were done and each charged once, on {node}.");
    Ok(())
}

async fn submit(queue: &Queue, number: usize) -> minicluster_hbase_client::Result<()> {
    queue.submit(&format!("job-{number:03}"), "send an invoice").await
}

async fn check(queue: &Queue, submitted: usize) -> Outcome {
    let charges = queue.drain().await?;
    if let Some((job, count)) = charges.iter().find(|(_, count)| **count != 1) {
        return Err(format!("{} was charged {count} times", job.escape_ascii()).into());
    }
    assert!(charges.len() >= submitted, "a job was lost");
    Ok(())
}
