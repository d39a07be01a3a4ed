//! Timing, and tables of results.

use std::fmt::Display;
use std::time::{Duration, Instant};

use crate::Result;

pub async fn timed<T, E>(work: impl Future<Output = std::result::Result<T, E>>) -> Result<Duration>
where
    E: Into<Box<dyn std::error::Error>>,
{
    let started = Instant::now();
    work.await.map_err(Into::into)?;
    Ok(started.elapsed())
}

/// The median of each of a trial's times. Things to compare belong in one trial, so that they take turns.
pub fn medians<const N: usize>(
    rounds: usize,
    mut trial: impl FnMut() -> Result<[Duration; N]>,
) -> Result<[Duration; N]> {
    let mut all = (0..rounds).map(|_| trial()).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|index| {
        all.sort_by_key(|times| times[index]);
        all[rounds / 2][index]
    }))
}

pub fn table(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n{}|", columns.join(" | "), "|---".repeat(columns.len()));
}

pub fn row(cells: &[&dyn Display]) {
    let cells: Vec<_> = cells.iter().map(ToString::to_string).collect();
    println!("| {} |", cells.join(" | "));
}

pub fn time(duration: Duration) -> String {
    format!("{duration:.2?}")
}

pub fn at_most(figure: f64, target: f64, unit: &str) -> String {
    format!("at most {target}{unit}: {}", if figure <= target { "met" } else { "**missed**" })
}

/// A row with two times, their ratio, and the most that it should be.
pub fn compare(work: &str, ours: Duration, baseline: Duration, target: f64) {
    let ratio = ours.div_duration_f64(baseline);
    row(&[
        &work,
        &time(ours),
        &time(baseline),
        &format!("{ratio:.2}"),
        &at_most(ratio, target, ""),
    ]);
}
