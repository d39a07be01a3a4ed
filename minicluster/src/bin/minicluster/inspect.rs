//! The commands that show what the cluster is doing.

use std::fmt;
use std::time::Duration;

use minicluster::status::{EventRecord, NodeStatus, Status};
use minicluster::{NodeKind, NodeState};

use crate::command::Context;
use crate::output::Outcome;

/// How many of a server's tablets `status` names.
const TABLETS_NAMED: usize = 6;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Shows the nodes, their tablets, and what is under way or broken
    #[command(after_help = "Example:\n  minicluster status --json")]
    Status,
    /// Prints what has happened in the cluster
    #[command(after_help = "Examples:\n  minicluster events\n  minicluster events --follow --new")]
    Events {
        /// Goes on printing events as they happen, until it is interrupted
        #[arg(long, short)]
        follow: bool,
        /// Leaves out what has happened so far
        #[arg(long, requires = "follow")]
        new: bool,
    },
}

impl Command {
    pub(crate) async fn run(self, Context { cluster, out, .. }: &mut Context<'_>) -> Outcome {
        let Self::Events { follow, new } = self else {
            let status = cluster.status().await?;
            return out.print(Summary(&status), &status);
        };
        let mut next = if new { cluster.status().await?.next_event } else { 0 };
        loop {
            let events =
                cluster.events(next, Duration::from_secs(if follow { 60 } else { 0 })).await?;
            for event @ EventRecord { index, at, node, kind, detail, .. } in &events {
                let line = format!("{at:9.3}s {:<10} {kind} {detail}", node.to_string());
                out.print(line.trim_end(), event)?;
                next = index + 1;
            }
            if events.is_empty() && !follow {
                return Ok(());
            }
            out.flush()?;
        }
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
        write!(f, "\ntables: {}", if names.is_empty() { "none".into() } else { names.join(", ") })?;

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
    if node.open_scanners > 0 {
        remarks.push(format!("open scanners: {}", node.open_scanners));
    }
    if node.is_halt_suppressed && !node.is_zombie {
        remarks.push("will not halt".into());
    }
    remarks
}
