//! The `minicluster` command. It exits with 1 when it finds a violation, and with 2 on a usage error.

mod chaos;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// An Accumulo/HBase-style cluster in one process, which breaks on request.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Chaos(chaos::Args),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Chaos(args) => chaos::run(args),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}
