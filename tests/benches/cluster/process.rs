//! Measurements that need a process to themselves. They read Linux's `/proc`.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use crate::Result;

const JOB: &str = "MINICLUSTER_BENCH_JOB";

/// Runs `job` in a new process of this program, and returns its figures.
pub fn fresh<const N: usize>(job: &str) -> Result<[f64; N]> {
    let output =
        Command::new(env::current_exe()?).env(JOB, job).stderr(Stdio::inherit()).output()?;
    let figures: Vec<f64> =
        serde_json::from_slice(&output.stdout).map_err(|_| format!("{job} failed"))?;
    Ok(figures[..].try_into()?)
}

pub fn job() -> Option<String> {
    env::var(JOB).ok()
}

pub fn answer(figures: &[f64]) -> Result {
    println!("{}", serde_json::to_string(figures)?);
    Ok(())
}

/// Resident memory in MiB: `VmRSS` now, or `VmHWM` at its peak.
pub fn memory(field: &str) -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find(|line| line.starts_with(field));
    let kibibytes = line.and_then(|line| line.split_whitespace().nth(1)).ok_or("no such field")?;
    Ok(kibibytes.parse::<f64>()? / 1024.0)
}

/// How long the threads that are alive have run.
pub fn cpu_time() -> Result<Duration> {
    let mut total = Duration::ZERO;
    for thread in fs::read_dir("/proc/self/task")? {
        let counters = fs::read_to_string(thread?.path().join("schedstat"))?;
        total += Duration::from_nanos(counters.split(' ').next().unwrap_or_default().parse()?);
    }
    Ok(total)
}
