//! The commands that manage tables and their tablets.

use std::time::Duration;

use minicluster::{FamilyOptions, NodeId, TableOptions};
use serde_json::json;

use crate::argument::{self, Argument, Rows};
use crate::command::Context;
use crate::output::{Json, Outcome};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Lists the tables
    #[command(after_help = "Example:\n  minicluster tables --json")]
    Tables,
    /// Creates a table
    #[command(after_help = "Examples:
  minicluster create-table users --splits g,p
  minicluster create-table orders --families info,items
  minicluster create-table sessions --versions 3 --ttl 10m")]
    CreateTable {
        table: String,
        /// Starts a tablet at each of these rows
        #[arg(long, value_name = "A,B", value_delimiter = ',')]
        splits: Vec<Argument>,
        /// Declares these families, which HBase's clients then find in the table's descriptor
        #[arg(long, visible_alias = "family", value_name = "A,B", value_delimiter = ',')]
        families: Vec<Argument>,
        /// How many versions of each column to keep
        #[arg(long, value_name = "N", default_value_t = 1)]
        versions: u32,
        /// Has each cell expire this long after its timestamp
        #[arg(long, value_name = "DURATION", value_parser = argument::duration)]
        ttl: Option<Duration>,
    },
    /// Deletes a table and its data
    #[command(after_help = "Example:\n  minicluster delete-table users")]
    DeleteTable { table: String },
    /// Gives a table another name
    #[command(after_help = "Example:\n  minicluster rename-table users people")]
    RenameTable { table: String, to: String },
    /// Takes a table off its servers
    #[command(after_help = "Example:\n  minicluster disable users")]
    Disable { table: String },
    /// Has a disabled table served again
    #[command(after_help = "Example:\n  minicluster enable users")]
    Enable { table: String },
    /// Lists a table's tablets, with their servers and files
    #[command(after_help = "Example:\n  minicluster tablets users")]
    Tablets { table: String },
    /// Writes a table's memtables to files
    #[command(after_help = "Example:\n  minicluster flush users")]
    Flush { table: String },
    /// Merges each tablet's files into one, without what is deleted or expired
    #[command(after_help = "Example:\n  minicluster compact users")]
    Compact { table: String },
    /// Starts a tablet at each of these rows
    #[command(
        allow_negative_numbers = true,
        after_help = "Example:\n  minicluster split users g p"
    )]
    Split {
        table: String,
        #[arg(required = true, value_name = "ROW")]
        rows: Vec<Argument>,
    },
    /// Makes one tablet of all that hold any of the rows, by default of the whole table
    #[command(after_help = "Example:\n  minicluster merge users --start g")]
    Merge {
        table: String,
        #[command(flatten)]
        rows: Rows,
    },
    /// Moves the tablet that holds a row to a server
    #[command(
        allow_negative_numbers = true,
        after_help = "Example:\n  minicluster move users ada tserver-1"
    )]
    Move { table: String, row: Argument, server: NodeId },
    /// Evens out the servers' tablets
    #[command(after_help = "Example:\n  minicluster balance")]
    Balance,
}

impl Command {
    pub(crate) async fn run(self, context: &mut Context<'_>) -> Outcome {
        let client = &context.client;
        match self {
            Self::Tables => {
                let tables = client.list_tables().await?;
                return tables
                    .iter()
                    .try_for_each(|name| context.out.print(name, &json!({ "name": name })));
            }
            Self::Tablets { table } => return list_tablets(context, &table).await,
            Self::CreateTable { table, splits, families, versions, ttl } => {
                let family = ttl
                    .into_iter()
                    .fold(FamilyOptions::new().max_versions(versions), FamilyOptions::ttl);
                let mut options = TableOptions::new().splits(context.all_bytes(&splits)?);
                for name in &families {
                    options = options.family(context.family(name)?, family.clone());
                }
                let options = options.default_family(family);
                client.create_table_with(&table, options).await?;
            }
            Self::DeleteTable { table } => client.delete_table(&table).await?,
            Self::RenameTable { table, to } => client.rename_table(&table, &to).await?,
            Self::Disable { table } => context.table(&table).await?.disable().await?,
            Self::Enable { table } => context.table(&table).await?.enable().await?,
            Self::Flush { table } => context.table(&table).await?.flush().await?,
            Self::Compact { table } => context.table(&table).await?.compact().await?,
            Self::Split { table, rows } => {
                context.table(&table).await?.split(context.all_bytes(&rows)?).await?
            }
            Self::Merge { table, rows } => {
                context.table(&table).await?.merge(rows.range(context)?).await?
            }
            Self::Move { table, row, server } => {
                context.table(&table).await?.move_tablet(context.bytes(&row)?, server).await?;
            }
            Self::Balance => client.balance().await?,
        }
        context.out.done("ok")
    }
}

async fn list_tablets(context: &mut Context<'_>, table: &str) -> Outcome {
    for tablet in context.table(table).await?.tablets().await? {
        let (rows, files) = (tablet.extent.rows(), tablet.files);
        let server = tablet.server.map_or("no server".into(), |server| server.to_string());
        let (start, end) = (Json(rows.start()), rows.end().map(|end| Json(end)));
        let json = json!({ "start": start, "end": end, "server": tablet.server, "files": files });
        context.out.print(format_args!("{rows}\t{server}\t{}", files.join(" ")), &json)?;
    }
    Ok(())
}
