//! The commands that break the cluster, mend it, and change its nodes.

use std::time::Duration;

use minicluster::{Hook, NodeId};
use serde_json::json;

use crate::argument;
use crate::command::Context;
use crate::output::Outcome;

const EVERYONE: &str = "everyone";

#[derive(clap::Subcommand)]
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
        /// Ends every fault: also resumes the paused, and restarts zombies and the dead
        #[arg(long, conflicts_with = "a")]
        all: bool,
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

impl Command {
    pub(crate) async fn run(
        self,
        Context { cluster, client, out, .. }: &mut Context<'_>,
    ) -> Outcome {
        let mut added = |node: NodeId| out.print(node, &json!({ "node": node }));
        match self {
            Self::Kill { node, silently: false } => cluster.apply(Hook::Kill(node)).await?,
            Self::Kill { node, silently: true } => cluster.apply(Hook::KillSilently(node)).await?,
            Self::Pause { node } => cluster.apply(Hook::Pause(node)).await?,
            Self::Resume { node } => cluster.apply(Hook::Resume(node)).await?,
            Self::Restart { node } => cluster.apply(Hook::Restart(node)).await?,
            Self::SuppressHalt { node } => cluster.apply(Hook::SuppressHalt(node)).await?,
            Self::AllowHalt { node } => cluster.apply(Hook::AllowHalt(node)).await?,
            Self::Expire { node } => cluster.apply(Hook::ExpireSession(node)).await?,
            Self::DeleteLock { node } => cluster.apply(Hook::DeleteLock(node)).await?,
            Self::Zombie { node } => cluster.apply(Hook::MakeZombie(node)).await?,
            Self::Partition { a, b, delay: Some(delay), .. } => {
                cluster.apply(Hook::Delay(a, b, delay)).await?
            }
            Self::Partition { a, b, one_way: true, .. } => {
                cluster.apply(Hook::PartitionOneWay(a, b)).await?
            }
            Self::Partition { a, b, .. } => cluster.apply(Hook::Partition(a, b)).await?,
            Self::Heal { all: true, .. } => cluster.apply(Hook::HealAll).await?,
            Self::Heal { a, b, .. } => cluster.apply(Hook::Heal(a, b)).await?,
            Self::Settle => cluster.settle().await?,
            Self::StopServer { node } => client.stop_server(node).await?,
            Self::AddServer { scan: None } => return added(cluster.add_tablet_server().await?),
            Self::AddServer { scan: Some(group) } => {
                return added(cluster.add_scan_server(&group).await?);
            }
            Self::AddManager => return added(cluster.add_manager().await?),
        }
        out.done("ok")
    }
}
