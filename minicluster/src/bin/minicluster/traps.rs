//! `minicluster trap`.

use std::fmt::Display;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use minicluster::control::{self, Reply};
use minicluster::{Breakpoint, Call, ErrorKind, NodeId};
use serde_json::{Value, json};

use crate::argument::{self, Argument};
use crate::command::Context;
use crate::output::{Failure, Outcome};

pub(crate) const EXAMPLES: &str = "Examples:
  minicluster trap at after-log-sync hold --table users
  minicluster trap call write lose-reply --times 2
  minicluster trap disk log stall --on tserver-0 --only sync
  minicluster trap wait 1 && minicluster kill tserver-0";

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Arms a trap for the next node that reaches a breakpoint, and prints its id
    #[command(after_help = names("Breakpoints", Breakpoint::all()))]
    At {
        breakpoint: String,
        #[arg(value_parser = ["hold", "delay", "pause", "kill", "fail", "observe"])]
        action: String,
        #[command(flatten)]
        choices: Choices,
    },
    /// Arms a trap for the next request of a kind, and prints its id
    #[command(after_help = names("Calls", Call::all()))]
    Call {
        call: String,
        #[arg(value_parser = ["lose-request", "lose-reply", "hold-request", "hold-reply", "delay", "fail", "observe"])]
        action: String,
        #[command(flatten)]
        choices: Choices,
        /// Only from this node or client. All of HBase's clients are client-1
        #[arg(long, value_name = "PARTY")]
        from: Option<NodeId>,
        /// Only a request to ZooKeeper for a path that starts like this
        #[arg(long, value_name = "PREFIX")]
        path_prefix: Option<String>,
    },
    /// Arms a trap for a node's next call to the filesystem, and prints its id
    Disk {
        #[arg(value_parser = ["log", "sorted", "any"])]
        files: String,
        #[arg(value_parser = ["fail", "full", "stall", "corrupt", "observe"])]
        action: String,
        #[command(flatten)]
        choices: Choices,
        /// Only these calls, such as append,sync
        #[arg(long, value_name = "OP", value_delimiter = ',')]
        only: Option<Vec<String>>,
    },
    /// Waits, for at most --timeout, until a trap has taken a pass
    Wait {
        id: u64,
        /// Waits for this many passes
        #[arg(long, value_name = "N")]
        hits: Option<usize>,
    },
    /// Lets go of what a trap holds now. If it has passes left to take, it stays armed
    Release { id: u64 },
    /// Disarms a trap, lets go of what it holds, and forgets it
    Remove { id: u64 },
    /// Lists the traps, with their hits
    List,
}

#[derive(clap::Args)]
pub(crate) struct Choices {
    /// Only on this node. For a call, that is the node that is called
    #[arg(long, value_name = "NODE")]
    on: Option<NodeId>,
    /// Only when it is about this table
    #[arg(long, value_name = "T")]
    table: Option<String>,
    /// Only when it gets or changes this row
    #[arg(long, value_name = "ROW")]
    row: Option<Argument>,
    /// Lets this many pass first
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: usize,
    /// Takes this many, and not just one
    #[arg(long, value_name = "N")]
    times: Option<usize>,
    /// Takes all, until the trap is removed
    #[arg(long, conflicts_with = "times")]
    always: bool,
    /// How long the action `delay` holds each
    #[arg(long, value_name = "DURATION", value_parser = argument::duration)]
    delay: Option<Duration>,
}

impl Command {
    pub(crate) async fn run(self, context: &mut Context<'_>) -> Outcome {
        use control::Command::*;
        let (spec, choices) = match self {
            Self::At { breakpoint, action, choices } => {
                (json!({ "at": breakpoint, "action": action }), choices)
            }
            Self::Call { call, action, choices, from, path_prefix } => (
                json!({ "call": call, "action": action, "from": from, "path_prefix": path_prefix }),
                choices,
            ),
            Self::Disk { files, action, choices, only } => {
                (json!({ "disk": files, "action": action, "only": only }), choices)
            }
            Self::Wait { id, hits } => {
                return context
                    .execute(AwaitTrap { trap: id, hits, timeout: Some(context.timeout) })
                    .await;
            }
            Self::Release { id } => return context.execute(ReleaseTrap { trap: id }).await,
            Self::Remove { id } => return context.execute(RemoveTrap { trap: id }).await,
            Self::List => return context.execute(ListTraps).await,
        };
        let spec =
            serde_json::from_value(choices.added_to(spec, context)?).map_err(Failure::usage)?;
        arm(context, ArmTrap(spec)).await
    }
}

impl Choices {
    fn added_to(self, mut spec: Value, context: &Context<'_>) -> Outcome<Value> {
        let Self { on, table, row, skip, times, always, delay } = self;
        if let Some(row) = row {
            spec["row"] = json!({ "base64": BASE64_STANDARD.encode(context.bytes(&row)?) });
        }
        (spec["on"], spec["table"], spec["skip"]) = (json!(on), json!(table), json!(skip));
        (spec["times"], spec["always"]) = (json!(times), json!(always));
        spec["delay_ms"] =
            json!(delay.map(|delay| u64::try_from(delay.as_millis()).unwrap_or(u64::MAX)));
        Ok(spec)
    }
}

/// Prints the id alone, for a script to keep.
pub(crate) async fn arm(context: &mut Context<'_>, command: control::Command) -> Outcome {
    match context.cluster.execute(command).await {
        Ok(Reply::Trap(armed)) => context.out.print(armed.trap, &json!({ "trap": armed.trap })),
        Ok(other) => context.out.reply(other),
        Err(error) if error.kind() == ErrorKind::InvalidInput => Err(Failure::usage(error)),
        Err(error) => Err(error.into()),
    }
}

fn names(heading: &str, all: impl Iterator<Item: Display>) -> String {
    all.fold(format!("{heading}:"), |text, name| format!("{text}\n  {name}"))
}
