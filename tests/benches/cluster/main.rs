//! A cluster in this process, beside its baselines. Prints a Markdown table for each section.
//!
//! `cargo bench --bench cluster` runs them all, and `-- life calls` some. `docs/performance.md` has the method.

#![expect(clippy::disallowed_types, reason = "real time is what is measured")]

mod bulk;
mod calls;
mod cells;
mod idle;
mod life;
mod process;
mod report;
mod scale;
mod simulation;
mod tablets;

use std::error::Error;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;
type Section = (&'static str, fn() -> Result);

const SECTIONS: [Section; 9] = [
    ("life", life::report),
    ("idle", idle::report),
    ("calls", calls::report),
    ("bulk", bulk::report),
    ("recovery", bulk::report_recovery),
    ("scale", scale::report),
    ("tablets", tablets::report),
    ("tables", tablets::report_tables),
    ("simulation", simulation::report),
];

fn main() -> Result {
    if let Some(job) = process::job() {
        let figures = [idle::run, scale::run, tablets::run].into_iter().find_map(|run| run(&job));
        return process::answer(&figures.ok_or("no such job")??);
    }
    let mut chosen: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if chosen.is_empty() {
        chosen = SECTIONS.map(|(name, _)| name.into()).into();
    }
    for name in chosen {
        let section = SECTIONS.iter().find(|(known, _)| *known == name);
        section.ok_or_else(|| format!("choose from {:?}", SECTIONS.map(|(name, _)| name)))?.1()?;
    }
    Ok(())
}

/// Runs `work` as `#[tokio::test]` would: on one thread, with a real clock.
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(work)
}
