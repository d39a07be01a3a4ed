//! What clusters cost while they do nothing, and what they leave behind.

use std::time::Duration;

use minicluster::MiniCluster;

use crate::process::{cpu_time, fresh, memory};
use crate::report::{at_most, row, table};
use crate::{Result, block_on, life};

const CLUSTERS: usize = 200;
const LIVES: [usize; 4] = [10, 3000, 10_000, 30_000];
/// Long enough for each periodic task to run.
const IDLE: Duration = Duration::from_secs(35);

pub fn report() -> Result {
    table("Idle clusters", &["", "Figure", "Target"]);
    let [first, further, cpu] = fresh("idle")?;
    row(&[&"A process with one cluster", &format!("{first:.1} MiB"), &""]);
    let label = format!("Each further cluster, of {CLUSTERS}");
    row(&[&label, &format!("{further:.2} MiB"), &at_most(further, 3.0, " MiB")]);
    row(&[&"CPU of one cluster", &format!("{cpu:.3}%"), &at_most(cpu, 1.0, "%")]);
    for (lives, memory) in LIVES.iter().zip(fresh::<4>("lives")?) {
        row(&[
            &format!("A process after {lives} starts and stops"),
            &format!("{memory:.1} MiB"),
            &"",
        ]);
    }
    Ok(())
}

pub fn run(job: &str) -> Option<Result<Vec<f64>>> {
    match job {
        "idle" => Some(block_on(idle())),
        "lives" => Some(lives()),
        _ => None,
    }
}

async fn idle() -> Result<Vec<f64>> {
    let mut clusters = vec![life::start(MiniCluster::builder()).await?];
    let before = cpu_time()?;
    tokio::time::sleep(IDLE).await;
    let (cpu, first) =
        (cpu_time()?.saturating_sub(before).div_duration_f64(IDLE), memory("VmRSS")?);
    while clusters.len() < CLUSTERS {
        clusters.push(life::start(MiniCluster::builder()).await?);
    }
    Ok(vec![first, (memory("VmRSS")? - first) / (CLUSTERS - 1) as f64, 100.0 * cpu])
}

fn lives() -> Result<Vec<f64>> {
    let mut figures = Vec::new();
    for count in 1..=LIVES[LIVES.len() - 1] {
        block_on(life::live(MiniCluster::builder()))?;
        if LIVES.contains(&count) {
            figures.push(memory("VmRSS")?);
        }
    }
    Ok(figures)
}
