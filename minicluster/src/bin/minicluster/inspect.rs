//! The commands that show what the cluster is doing.

use std::fmt;
use std::time::Duration;

use minicluster::control::{self, EventQuery, Reply};
use minicluster::status::{EventRecord, NodeStatus, Status};
use minicluster::{NodeId, NodeKind, NodeState, RemoteCluster};

use crate::argument::Argument;
use crate::command::Context;
use crate::output::{Failure, Outcome};
use crate::reply;

/// How many of a server's tablets `status` names.
const TABLETS_NAMED: usize = 6;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Shows the nodes, their tablets, and what is under way or broken
    #[command(after_help = "Example:\n  minicluster status --json")]
    Status,
    /// Prints the server that hosts a row, once there is one
    #[command(after_help = "Example:\n  minicluster server-for users ada")]
    ServerFor { table: String, row: Argument },
    /// Prints what has happened in the cluster
    #[command(after_help = "Examples:
  minicluster events
  minicluster events --follow --new
  minicluster events --from 120 --kind TabletLoaded --table users --wait")]
    Events(Events),
}

#[derive(clap::Args)]
pub(crate) struct Events {
    /// Goes on printing events as they happen, until it is interrupted
    #[arg(long, short, group = "waits")]
    follow: bool,
    /// Waits, for at most --timeout, until there is an event to print
    #[arg(long, group = "waits")]
    wait: bool,
    /// Leaves out what has happened so far
    #[arg(long, requires = "waits")]
    new: bool,
    /// Starts at this index. `status --json` has the next one as next_event
    #[arg(long, value_name = "INDEX", default_value_t = 0, conflicts_with = "new")]
    from: u64,
    /// Only events of these kinds, such as TabletLoaded
    #[arg(long, value_delimiter = ',')]
    kind: Vec<String>,
    /// Only this node's events
    #[arg(long, value_name = "NODE")]
    on: Option<NodeId>,
    /// Only events about this table's tablets
    #[arg(long, value_name = "T")]
    table: Option<String>,
}

impl Command {
    pub(crate) async fn run(self, context: &mut Context<'_>) -> Outcome {
        match self {
            Self::Status => {
                let status = context.cluster.status().await?;
                context.out.print(Summary(&status), &status)
            }
            Self::ServerFor { table, row } => {
                let row = context.bytes(&row)?.into();
                context.execute(control::Command::ServerFor { table, row }).await
            }
            Self::Events(events) => events.print(context).await,
        }
    }
}

impl Events {
    async fn print(self, Context { cluster, out, timeout, .. }: &mut Context<'_>) -> Outcome {
        let mut next =
            if self.new { events(cluster, EventQuery::default()).await?.1 } else { self.from };
        let mut needs_one = self.wait;
        loop {
            let wait = match (needs_one, self.follow) {
                (true, _) => *timeout,
                (_, true) => Duration::from_secs(60),
                _ => Duration::ZERO,
            };
            let page;
            (page, next) = events(cluster, self.query(next).wait(wait)).await?;
            for event @ EventRecord { at, node, kind, detail, .. } in &page {
                let line = format!("{at:9.3}s {:<10} {kind} {detail}", node.to_string());
                out.print(line.trim_end(), event)?;
            }
            if page.is_empty() && needs_one {
                return Err(Failure::Other(format!(
                    "timed out after {timeout:?} waiting for an event"
                )));
            } else if page.is_empty() && !self.follow {
                return Ok(());
            }
            needs_one = false;
            out.flush()?;
        }
    }

    fn query(&self, from: u64) -> EventQuery {
        let query = self.kind.iter().fold(EventQuery::since(from), EventQuery::kind);
        let query = self.on.into_iter().fold(query, EventQuery::node);
        self.table.iter().fold(query, EventQuery::table)
    }
}

/// The events that `query` finds, and the cursor after them.
pub(crate) async fn events(
    cluster: &RemoteCluster,
    query: EventQuery,
) -> Outcome<(Vec<EventRecord>, u64)> {
    match cluster.execute(control::Command::Events(query)).await? {
        Reply::Events { events, next, .. } => Ok((events, next)),
        _ => Err(Failure::Other("the cluster's answer has no events".into())),
    }
}

struct Summary<'a>(&'a Status);

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Status { nodes, tables, tablets, transactions, links, problems, .. } = self.0;
        for node in nodes {
            let line = format!(
                "{:<11} {:<8} {}",
                node.id.to_string(),
                node.condition(),
                remarks(node).join("; ")
            );
            writeln!(f, "{}", line.trim_end())?;
        }
        let names = tables.iter().map(|table| {
            format!("{}{}", table.name, if table.is_enabled { "" } else { " (disabled)" })
        });
        let names: Vec<_> = names.collect();
        let is_unknown = problems.iter().any(|it| it.starts_with("cannot read the tables"));
        let none = if is_unknown { "unknown" } else { "none" };
        write!(f, "\ntables: {}", if names.is_empty() { none.into() } else { names.join(", ") })?;

        let is_wanted = |name| !tables.iter().any(|table| table.name == name && !table.is_enabled);
        for tablet in
            tablets.iter().filter(|tablet| tablet.server.is_none() && is_wanted(&*tablet.table))
        {
            write!(f, "\nunassigned: {}{}", tablet.table, tablet.rows)?;
        }
        transactions
            .iter()
            .try_for_each(|transaction| write!(f, "\ntransaction: {transaction}"))?;
        for link in links {
            let fault = link.delay_ms.map_or("cut".into(), |delay| format!("slowed by {delay} ms"));
            write!(f, "\nlink: from {} to {} is {fault}", link.from, link.to)?;
        }
        if self.0.is_zookeeper_paused {
            write!(f, "\nzookeeper: paused")?;
        }
        if let Some(millis) = self.0.clock_frozen_at_ms {
            write!(f, "\nclock: frozen at {}", reply::time(millis))?;
        }
        problems.iter().try_for_each(|problem| write!(f, "\nproblem: {problem}"))
    }
}

fn remarks(node: &NodeStatus) -> Vec<String> {
    let mut remarks = Vec::new();
    match (node.state, node.id.kind()) {
        (state, _) if !state.is_alive() => return vec![format!("it {state}")],
        (NodeState::Paused, _) if node.is_zombie => remarks.push("has lost its lock".into()),
        (_, NodeKind::Manager) if node.has_lock => remarks.push("active".into()),
        (_, NodeKind::Manager) if !node.is_zombie => remarks.push("standby".into()),
        _ => {}
    }
    if !node.serving.is_empty() {
        let (named, rest) = node.serving.split_at(node.serving.len().min(TABLETS_NAMED));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        remarks.push(format!("serves {}{more}", named.join(" ")));
    }
    remarks.extend(node.server_names.iter().map(|(protocol, name)| format!("{protocol}: {name}")));
    if node.open_scanners > 0 {
        remarks.push(format!("open scanners: {}", node.open_scanners));
    }
    if node.is_halt_suppressed && !node.is_zombie {
        remarks.push("will not halt".into());
    }
    remarks
}
