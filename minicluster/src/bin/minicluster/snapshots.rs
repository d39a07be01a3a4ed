//! `minicluster snapshot`.

use std::time::{Duration, UNIX_EPOCH};

use minicluster::SnapshotInfo;
use serde_json::json;

use crate::command::Context;
use crate::output::Outcome;

pub(crate) const EXAMPLES: &str = "Examples:
  minicluster snapshot create users seeded
  minicluster snapshot clone seeded scratch
  minicluster snapshot restore seeded";

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Keeps a table's cells, tablets and options under a name
    #[command(after_help = "Example:\n  minicluster snapshot create users seeded")]
    Create {
        /// The table to take it of
        table: String,
        /// The name to give the snapshot
        name: String,
    },
    /// Creates a table from a snapshot
    #[command(after_help = "Example:\n  minicluster snapshot clone seeded scratch")]
    Clone {
        /// The snapshot's name
        name: String,
        /// The name to give the new table
        table: String,
    },
    /// Sets the snapshot's table back to what it was, and creates it if it has been deleted
    #[command(after_help = "Example:\n  minicluster snapshot restore seeded")]
    Restore {
        /// The snapshot's name
        name: String,
    },
    /// Deletes a snapshot. Tables that were made from it keep their cells
    #[command(after_help = "Example:\n  minicluster snapshot delete seeded")]
    Delete {
        /// The snapshot's name
        name: String,
    },
    /// Lists the snapshots, each with its table and when it was taken
    #[command(after_help = "Example:\n  minicluster snapshot list --json")]
    List,
}

impl Command {
    pub(crate) async fn run(self, context: &mut Context<'_>) -> Outcome {
        let client = &context.client;
        match self {
            Self::Create { table, name } => context.table(&table).await?.snapshot(&name).await?,
            Self::Clone { name, table } => _ = client.clone_snapshot(&name, &table).await?,
            Self::Restore { name } => _ = client.restore_snapshot(&name).await?,
            Self::Delete { name } => client.delete_snapshot(&name).await?,
            Self::List => return list(context).await,
        }
        context.out.done("ok")
    }
}

async fn list(context: &mut Context<'_>) -> Outcome {
    for SnapshotInfo { name, table, timestamp, .. } in context.client.list_snapshots().await? {
        // The data clock can be advanced beyond the last year that RFC 3339 can write.
        const YEAR_10000: Duration = Duration::from_secs(253_402_300_800);
        let since_epoch = Duration::from_millis(timestamp).min(YEAR_10000 - Duration::from_secs(1));
        let time = humantime::format_rfc3339_seconds(UNIX_EPOCH + since_epoch);
        let json = json!({ "name": name, "table": table, "timestamp": timestamp });
        context.out.print(format_args!("{name}\t{table}\t{time}"), &json)?;
    }
    Ok(())
}
