//! `minicluster chaos`.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::process::ExitCode;

use clap::ValueEnum;
use minicluster::chaos::{
    Report, Run, Simulation, Trial, hbase_workload, standard_cluster, standard_workload,
};
use minicluster::{Error, ErrorKind, Result};
use serde_json::json;

use crate::up::settings::{Closer, Fs, fenced};

/// Runs a built-in workload under seeded faults, in virtual time, and checks what its clients saw
#[derive(clap::Args)]
#[command(after_help = "Examples:
  minicluster chaos --seed 0 --runs 100
  minicluster chaos --seed 0 --runs 100 --client hbase
  minicluster chaos --seed 0 --runs 200 --fs blob --log-closer acquire

Exits with 1 if any run has a violation.")]
pub(crate) struct Args {
    /// The first seed
    #[arg(long, value_name = "N")]
    seed: u64,
    /// How many seeds to run
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
    /// Which protocol the workload's clients speak
    #[arg(long, value_enum, default_value_t = Protocol::Native)]
    client: Protocol,
    /// How the filesystem keeps a writer out
    #[arg(long, value_enum, default_value_t = Fs::Hdfs)]
    fs: Fs,
    /// How a dead server is shut out of its logs
    #[arg(long, value_enum, default_value_t = Closer::Recover)]
    log_closer: Closer,
    /// Injects only the faults with these indexes, such as 2,7; with no index, none
    #[arg(long, value_name = "INDEXES", value_delimiter = ',', num_args = 0..=1)]
    faults: Option<Vec<usize>>,
    /// Prints the events of each run that fails
    #[arg(long, conflicts_with = "json")]
    timeline: bool,
    #[arg(from_global)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Protocol {
    Native,
    Hbase,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let (simulation, mut out) = (args.simulation()?, io::stdout());
    let (mut report, mut first_failure, mut is_heard) = (Report::default(), None, true);
    let workload = async |trial: Trial| match args.client {
        Protocol::Native => standard_workload(trial).await,
        Protocol::Hbase => hbase_workload(trial).await,
    };
    simulation.for_each(workload, |run| {
        report.add(&run);
        is_heard = args.print(&mut out, &run).is_ok();
        if !run.violations.is_empty() {
            first_failure.get_or_insert(run);
        }
        if is_heard { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    if is_heard && !args.json {
        _ = writeln!(out, "\n{report}");
        if let Some(run) = first_failure.filter(|_| args.faults.is_none()) {
            let run = simulation.shrink(workload, run)?;
            _ = writeln!(out, "\nThe first failure, with only the faults that it needs:\n{run}");
            _ = writeln!(out, "Replay it with: {}", args.replay(&run));
        }
    }
    Ok(ExitCode::from(u8::from(report.failures > 0)))
}

impl Args {
    fn simulation(&self) -> Result<Simulation> {
        let (fs, closer) = (self.fs, self.log_closer);
        let too_many =
            || Error::new(ErrorKind::InvalidInput, "the last seed would not fit in 64 bits");
        let last = self.seed.checked_add(self.runs - 1).ok_or_else(too_many)?;
        let simulation =
            Simulation::new(move || fenced(standard_cluster(), fs, closer)).seeds(self.seed..=last);
        Ok(self.faults.iter().cloned().fold(simulation, Simulation::only_faults))
    }

    fn print(&self, out: &mut impl Write, run: &Run) -> io::Result<()> {
        if !self.json {
            return writeln!(out, "{}{run}", if self.timeline { &run.timeline } else { "" });
        }
        let violations: Vec<_> = run
            .violations
            .iter()
            .map(|v| json!({ "kind": v.kind, "message": v.message }))
            .collect();
        let line = json!({
            "seed": run.seed,
            "digest": format!("{:016x}", run.digest),
            "operations": run.operations,
            "faults": run.faults.len(),
            "violations": violations,
        });
        writeln!(out, "{line}")
    }

    fn replay(&self, run: &Run) -> String {
        let faults: Vec<_> = run.scheduled.iter().map(usize::to_string).collect();
        let (seed, fs, closer, faults) =
            (run.seed, name(self.fs), name(self.log_closer), faults.join(","));
        let client = if self.client == Protocol::Hbase { " --client hbase" } else { "" };
        format!(
            "minicluster chaos --seed {seed}{client} --fs {fs} --log-closer {closer} --timeline --faults {faults}"
        )
    }
}

fn name(choice: impl ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}
