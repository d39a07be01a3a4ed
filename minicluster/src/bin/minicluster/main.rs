//! The `minicluster` command. It exits with 1 when something fails, and with 2 on a usage error.

mod argument;
mod chaos;
mod command;
mod data;
mod faults;
mod help;
mod inspect;
mod output;
mod reply;
mod shell;
mod snapshots;
mod tables;
mod transfer;
mod traps;
mod up;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use minicluster::RemoteCluster;
use tokio::runtime;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use self::command::{Command, Options};
use self::output::{Failure, Outcome};

const EXAMPLES: &str = "\
Examples:
  minicluster up                             start a cluster; then, in another terminal:
  minicluster create-table users --splits m
  minicluster put users ada info city London
  minicluster kill tserver-0
  minicluster scan users

Set RUST_LOG=info to have `up` print each event, or RUST_LOG=debug for retries too.";

/// An Accumulo/HBase-style cluster in one process, which breaks on request.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    action: Action,
    /// The address of the cluster's gateway
    #[arg(long, global = true, help_heading = command::COMMON, value_name = "ADDRESS")]
    #[arg(env = "MINICLUSTER_ADDR", default_value_t = format!("127.0.0.1:{}", up::GATEWAY_PORT))]
    connect: String,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Action {
    Up(Box<up::Args>),
    /// Takes commands interactively, or from a script on standard input
    #[command(after_help = "Examples:\n  minicluster shell\n  minicluster shell < setup.txt")]
    Shell,
    #[command(flatten)]
    Client(Command),
    Chaos(chaos::Args),
    /// Prints the script that has a shell complete this command
    #[command(after_help = "Example:\n  source <(minicluster completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let mut matches = help::grouped(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches_mut(&mut matches).unwrap_or_else(|error| error.exit());
    // A simulation provokes warnings on purpose.
    let is_chaos = matches!(cli.action, Action::Chaos(_));
    start_logging(if is_chaos { LevelFilter::ERROR } else { LevelFilter::WARN });
    match cli.run() {
        Ok(code) => code,
        Err(failure) if failure.is_closed_pipe() => ExitCode::SUCCESS,
        Err(failure) => {
            output::note(format_args!("error: {failure}"));
            ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
        }
    }
}

impl Cli {
    fn run(self) -> Outcome<ExitCode> {
        let Self { action, connect, options } = self;
        let many_threads = || runtime::Builder::new_multi_thread().enable_all().build();
        match action {
            Action::Up(args) => many_threads()?.block_on(up::run(*args, options.json))?,
            Action::Shell => {
                // Its threads serve the connection while this one waits for a line.
                let runtime = many_threads()?;
                shell::run(&runtime, runtime.block_on(reach(&connect))?, &options)?;
            }
            Action::Client(command) => {
                let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
                runtime.block_on(async { command.run(&reach(&connect).await?, &options).await })?;
            }
            Action::Chaos(args) => return chaos::run(args).map_err(Failure::usage),
            Action::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "minicluster", &mut script);
                io::stdout().write_all(&script)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn reach(address: &str) -> Outcome<RemoteCluster> {
    RemoteCluster::connect(address).await.map_err(|error| match error.kind() {
        minicluster::ErrorKind::InvalidInput => Failure::usage(error),
        _ => Failure::Other(format!(
            "{error}; start one with `minicluster up`, or name one with --connect"
        )),
    })
}

fn start_logging(default: LevelFilter) {
    let quiet = || Targets::new().with_default(default);
    let filter = std::env::var("RUST_LOG").map_or(Ok(quiet()), |setting| setting.parse());
    let filter = filter.unwrap_or_else(|error| {
        output::note(format_args!("warning: RUST_LOG is ignored: {error}"));
        quiet()
    });
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).log_internal_errors(false);
    tracing_subscriber::registry().with(filter).with(lines).init();
}
