//! The commands that break the cluster, mend it, and change its nodes.

use std::pin::pin;
use std::time::Duration;

use minicluster::control::{self, EventQuery};
use minicluster::{NodeId, NodeKind};

use crate::argument::{self, Argument};
use crate::command::Context;
use crate::inspect::events;
use crate::output::Outcome;
use crate::traps;

const EVERYONE: &str = "everyone";

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Ends a node, like SIGKILL
    #[command(
        after_help = "Examples:\n  minicluster kill tserver-0\n  minicluster kill manager-0 --silently"
    )]
    Kill {
        node: NodeId,
        /// Leaves its ZooKeeper session to time out, instead of expiring it at once
        #[arg(long)]
        silently: bool,
    },
    /// Kills a node, and cuts the files that it was writing back to what it had synced
    #[command(after_help = "Example:\n  minicluster lose-power tserver-0 --tear")]
    LosePower {
        node: NodeId,
        /// Keeps half of what was not synced
        #[arg(long)]
        tear: bool,
    },
    /// Freezes a node, like SIGSTOP
    #[command(after_help = "Example:\n  minicluster pause tserver-0")]
    Pause { node: NodeId },
    /// Lets a paused node go on
    #[command(after_help = "Example:\n  minicluster resume tserver-0")]
    Resume { node: NodeId },
    /// Starts a node again with empty memory, and kills it first if it is alive
    #[command(after_help = "Example:\n  minicluster restart tserver-0")]
    Restart { node: NodeId },
    /// Has a node keep running when it loses its lock
    #[command(after_help = "Example:\n  minicluster suppress-halt tserver-0")]
    SuppressHalt { node: NodeId },
    /// Undoes suppress-halt; a zombie halts
    #[command(after_help = "Example:\n  minicluster allow-halt tserver-0")]
    AllowHalt { node: NodeId },
    /// Expires a node's ZooKeeper session, and with it its lock
    #[command(after_help = "Example:\n  minicluster expire tserver-0")]
    Expire { node: NodeId },
    /// Deletes a node's lock, and leaves its session
    #[command(after_help = "Example:\n  minicluster delete-lock tserver-0")]
    DeleteLock { node: NodeId },
    /// Suppresses a node's halt and deletes its lock
    #[command(after_help = "Example:\n  minicluster zombie tserver-0")]
    Zombie { node: NodeId },
    /// Arms a trap that keeps ZooKeeper's watch events from a node, and prints its id
    #[command(after_help = "Example:\n  minicluster withhold-watch-events manager-0")]
    WithholdWatchEvents { node: NodeId },
    /// Has the server of a row drop its tablet, while the metadata still names it as the host
    #[command(after_help = "Example:\n  minicluster forget-tablet users ada")]
    ForgetTablet { table: String, row: Argument },
    /// Has the server of a row give its tablet up in the metadata, and go on serving reads of it
    #[command(after_help = "Example:\n  minicluster disown-tablet users ada")]
    DisownTablet { table: String, row: Argument },
    /// Loses every message between two parties: nodes, `zookeeper` or `everyone`
    #[command(after_help = "Examples:
  minicluster partition tserver-0
  minicluster partition manager-0 zookeeper
  minicluster partition tserver-0 tserver-1 --delay 500ms")]
    Partition {
        a: String,
        #[arg(default_value = EVERYONE)]
        b: String,
        /// Only the messages from A to B
        #[arg(long)]
        one_way: bool,
        /// Slows the messages instead
        #[arg(long, value_name = "DURATION", value_parser = argument::duration, conflicts_with = "one_way")]
        delay: Option<Duration>,
    },
    /// Ends partitions: all, those of one party, or that between two
    #[command(after_help = "Examples:\n  minicluster heal tserver-0\n  minicluster heal --all")]
    Heal {
        #[arg(default_value = EVERYONE)]
        a: String,
        #[arg(default_value = EVERYONE)]
        b: String,
        /// Ends every fault: also removes the traps, resumes the paused, and restarts zombies and the dead
        #[arg(long, conflicts_with = "a")]
        all: bool,
    },
    /// Stops or moves the data clock, which gives timestamps and ends times to live
    #[command(
        subcommand,
        after_help = "Examples:
  minicluster clock freeze
  minicluster clock advance 2days"
    )]
    Clock(Clock),
    /// Ends the lease of every open scanner, on one server or Thrift gateway or on all, and prints their number
    #[command(after_help = "Example:\n  minicluster expire-scanners")]
    ExpireScanners { node: Option<NodeId> },
    /// Causes faults in the cluster's ZooKeeper
    #[command(
        subcommand,
        after_help = "Examples:
  minicluster zookeeper pause
  minicluster zookeeper expire 0x7
  minicluster zookeeper lose-reply --op get-data --path-prefix /hbase"
    )]
    Zookeeper(ZooKeeper),
    /// Causes the faults that a seed gives, prints each, and heals the cluster at the end
    #[command(after_help = "Example:\n  minicluster nemesis --seed 7 --for 2m")]
    Nemesis {
        /// It decides the kinds of fault and their times
        #[arg(long, value_name = "N")]
        seed: u64,
        /// How long to go on. Interrupting the command heals the cluster too
        #[arg(long = "for", value_name = "DURATION", value_parser = argument::duration)]
        duration: Duration,
    },
    /// Waits until the cluster has dealt with all that has happened to it
    #[command(after_help = "Example:\n  minicluster kill tserver-0 && minicluster settle")]
    Settle,
    /// Starts another tablet server or scan server, and prints its name
    #[command(after_help = "Examples:\n  minicluster add-server\n  minicluster add-server --scan")]
    AddServer {
        /// A scan server, in this group or else in `default`
        #[arg(long, value_name = "GROUP", num_args = 0..=1, default_missing_value = "default")]
        scan: Option<String>,
    },
    /// Starts another manager, and prints its name
    #[command(after_help = "Example:\n  minicluster add-manager")]
    AddManager,
    /// Moves a tablet server's tablets to others, and has it exit
    #[command(after_help = "Example:\n  minicluster stop-server tserver-0")]
    StopServer { node: NodeId },
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Clock {
    /// Stops it
    Freeze,
    /// Lets it go on from where it stands
    Run,
    /// Moves it forwards, whether it runs or not
    Advance {
        #[arg(value_parser = argument::duration)]
        duration: Duration,
    },
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum ZooKeeper {
    /// Has it stop answering. Connections stay open, and no session ages
    Pause,
    /// Ends a pause
    Resume,
    /// Lists the open sessions
    Sessions,
    /// Expires a session now
    Expire { session: String },
    /// Closes the connection of an outside client's session, and leaves the session open
    Disconnect { session: String },
    /// Applies the next request that matches, and closes its connection in place of the reply
    LoseReply {
        /// Only a request of this kind, such as create or get-data
        #[arg(long)]
        op: Option<String>,
        /// Only a request for a path that starts like this
        #[arg(long, value_name = "PREFIX")]
        path_prefix: Option<String>,
        /// Only a request of this session
        #[arg(long)]
        session: Option<String>,
    },
}

impl Command {
    pub(crate) async fn run(self, context: &mut Context<'_>) -> Outcome {
        use control::Command::*;
        let add = |kind, group| AddNode { kind, group };
        let command = match self {
            Self::Kill { node, silently: false } => Kill { node },
            Self::Kill { node, silently: true } => KillSilently { node },
            Self::LosePower { node, tear } => LosePower { node, tear },
            Self::Pause { node } => Pause { node },
            Self::Resume { node } => Resume { node },
            Self::Restart { node } => Restart { node },
            Self::SuppressHalt { node } => SuppressHalt { node },
            Self::AllowHalt { node } => AllowHalt { node },
            Self::Expire { node } => ExpireSession { node },
            Self::DeleteLock { node } => DeleteLock { node },
            Self::Zombie { node } => MakeZombie { node },
            Self::WithholdWatchEvents { node } => {
                return traps::arm(context, WithholdWatchEvents { node }).await;
            }
            Self::ForgetTablet { table, row } => {
                ForgetTablet { table, row: context.bytes(&row)?.into() }
            }
            Self::DisownTablet { table, row } => {
                DisownTablet { table, row: context.bytes(&row)?.into() }
            }
            Self::Partition { a, b, delay: Some(delay), .. } => Delay { a, b, delay },
            Self::Partition { a, b, one_way: true, .. } => PartitionOneWay { from: a, to: b },
            Self::Partition { a, b, .. } => Partition { a, b },
            Self::Heal { all: true, .. } => HealAll,
            Self::Heal { a, b, .. } => Heal { a, b },
            Self::Clock(Clock::Freeze) => FreezeClock,
            Self::Clock(Clock::Run) => RunClock,
            Self::Clock(Clock::Advance { duration }) => AdvanceClock { by: duration },
            Self::ExpireScanners { node } => ExpireScanners { node },
            Self::Zookeeper(ZooKeeper::Pause) => PauseZookeeper,
            Self::Zookeeper(ZooKeeper::Resume) => ResumeZookeeper,
            Self::Zookeeper(ZooKeeper::Sessions) => ListZookeeperSessions,
            Self::Zookeeper(ZooKeeper::Expire { session }) => ExpireZookeeperSession { session },
            Self::Zookeeper(ZooKeeper::Disconnect { session }) => {
                DisconnectZookeeperSession { session }
            }
            Self::Zookeeper(ZooKeeper::LoseReply { op, path_prefix, session }) => {
                LoseZookeeperReply { op, path_prefix, session }
            }
            Self::Nemesis { seed, duration } => {
                return nemesis(context, Nemesis { seed, duration }).await;
            }
            Self::Settle => Settle,
            Self::AddServer { scan: None } => add(NodeKind::TabletServer, None),
            Self::AddServer { scan: group } => add(NodeKind::ScanServer, group),
            Self::AddManager => add(NodeKind::Manager, None),
            Self::StopServer { node } => {
                context.client.stop_server(node).await?;
                return context.out.done("ok");
            }
        };
        context.execute(command).await
    }
}

/// Runs a nemesis, and prints its faults from the event log meanwhile.
async fn nemesis(
    Context { cluster, out, .. }: &mut Context<'_>,
    nemesis: control::Command,
) -> Outcome {
    let faults =
        |from, wait| events(cluster, EventQuery::since(from).kind("FaultInjected").wait(wait));
    let (_, mut next) = events(cluster, EventQuery::default()).await?;
    let (mut running, mut outcome) = (pin!(cluster.execute(nemesis)), None);
    loop {
        let wait = Duration::from_secs(if outcome.is_none() { 60 } else { 0 });
        let page;
        (page, next) = tokio::select! {
            biased;
            ended = &mut running, if outcome.is_none() => {
                outcome = Some(ended);
                continue;
            }
            found = faults(next, wait) => found?,
        };
        for event in &page {
            let [fault, target] = [&event.fields.fault, &event.fields.target]
                .map(|it| it.as_deref().unwrap_or_default());
            out.print(format_args!("{:9.3}s {fault} {target}", event.at), event)?;
        }
        out.flush()?;
        if let Some(outcome) = outcome.take_if(|_| page.is_empty()) {
            outcome?;
            return out.done("healed");
        }
    }
}
