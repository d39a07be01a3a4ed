//! The commands that act on a running cluster, from the command line and in the shell alike.

use std::time::Duration;

use minicluster::{Client, RemoteCluster, Table, control};

use crate::argument::{self, Argument};
use crate::output::{Escaped, Failure, Outcome, Output};
use crate::{data, faults, inspect, snapshots, tables, transfer, traps};

pub(crate) const COMMON: &str = "Common options";
const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = COMMON, about = None, long_about = None)]
pub(crate) struct Options {
    /// Prints a line of JSON for each result, and nothing else
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Reads \xNN in rows, columns and values as that byte, and \\ as a backslash
    #[arg(long, global = true)]
    escapes: bool,
    /// How long a read, a write or a table operation keeps trying, or a wait for a trap or event lasts [default: 60s]
    #[arg(long, global = true, value_name = "DURATION", value_parser = argument::duration)]
    timeout: Option<Duration>,
}

impl Options {
    /// These, and where they say nothing, `outer`.
    pub(crate) fn within(self, outer: &Self) -> Self {
        Self {
            json: self.json || outer.json,
            escapes: self.escapes || outer.escapes,
            timeout: self.timeout.or(outer.timeout),
        }
    }
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    #[command(flatten)]
    Data(data::Command),
    #[command(flatten)]
    Transfer(transfer::Command),
    #[command(flatten)]
    Tables(tables::Command),
    /// Keeps a table as it is, to clone or restore it later
    #[command(subcommand, after_help = snapshots::EXAMPLES)]
    Snapshot(snapshots::Command),
    #[command(flatten)]
    Inspect(inspect::Command),
    #[command(flatten)]
    Faults(faults::Command),
    /// Stops a node at an exact step, loses a message, or breaks a disk
    #[command(subcommand, after_help = traps::EXAMPLES)]
    Trap(traps::Command),
}

/// What one command works with.
pub(crate) struct Context<'a> {
    pub(crate) cluster: &'a RemoteCluster,
    pub(crate) client: Client,
    pub(crate) out: Output,
    pub(crate) timeout: Duration,
    escapes: bool,
}

impl Context<'_> {
    /// Has the cluster carry `command` out, and prints its reply.
    pub(crate) async fn execute(&mut self, command: control::Command) -> Outcome {
        self.out.reply(self.cluster.execute(command).await?)
    }

    pub(crate) async fn table(&self, name: &str) -> Outcome<Table> {
        match name {
            // No other table can have this name.
            "!metadata" => Ok(self.client.metadata_table()),
            _ => Ok(self.client.table(name).await?),
        }
    }

    pub(crate) fn bytes(&self, argument: &Argument) -> Outcome<Vec<u8>> {
        argument.bytes(self.escapes)
    }

    /// A family that is being declared, or given to columns. It has to fit in a name such as `info:city`.
    pub(crate) fn family(&self, argument: &Argument) -> Outcome<Vec<u8>> {
        let name = self.bytes(argument)?;
        if name.is_empty() || name.trim_ascii() != name || name.contains(&b':') {
            let rule = "it must not be empty, contain a colon, or start or end with a space";
            return Err(Failure::usage(format_args!(
                "\"{}\" cannot be a family: {rule}",
                Escaped(&name)
            )));
        }
        Ok(name)
    }

    pub(crate) fn all_bytes<'a>(
        &self,
        arguments: impl IntoIterator<Item = &'a Argument>,
    ) -> Outcome<Vec<Vec<u8>>> {
        arguments.into_iter().map(|argument| self.bytes(argument)).collect()
    }
}

impl Command {
    pub(crate) async fn run(self, cluster: &RemoteCluster, options: &Options) -> Outcome {
        let timeout = options.timeout.unwrap_or(TIMEOUT);
        let client = cluster.client().with_timeout(timeout);
        let mut context = Context {
            cluster,
            client,
            out: Output::new(options.json),
            timeout,
            escapes: options.escapes,
        };
        let outcome = match self {
            Self::Data(command) => command.run(&mut context).await,
            Self::Transfer(command) => command.run(&mut context).await,
            Self::Tables(command) => command.run(&mut context).await,
            Self::Snapshot(command) => command.run(&mut context).await,
            Self::Inspect(command) => command.run(&mut context).await,
            Self::Faults(command) => command.run(&mut context).await,
            Self::Trap(command) => command.run(&mut context).await,
        };
        outcome.and(context.out.flush())
    }
}
