//! The commands that read and write cells.

use std::fmt;

use clap::ValueEnum;
use minicluster::{Cell, Mutation, ReadLevel, RowRange, Scan};
use serde::Serialize;

use crate::argument::{Argument, Rows};
use crate::command::Context;
use crate::output::{self, Escaped, Json, Outcome};

// Building the arguments of every command would delay the start of each by a millisecond.
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Sets a column
    #[command(
        allow_negative_numbers = true,
        after_help = r"Examples:
  minicluster put users ada info city London
  minicluster put users ada info salary 100 --visibility 'hr|audit'
  minicluster put users ada info photo '\x89PNG' --escapes"
    )]
    Put {
        table: String,
        row: Argument,
        family: Argument,
        qualifier: Argument,
        value: Argument,
        /// Shows the cell only to readers whose --auth labels satisfy this
        #[arg(long, value_name = "EXPR")]
        visibility: Option<Argument>,
        /// Milliseconds since the Unix epoch [default: the server's time]
        #[arg(long, value_name = "MS")]
        timestamp: Option<u64>,
    },
    /// Prints a column's value, or the cells of a row or a family
    #[command(
        allow_negative_numbers = true,
        after_help = "Examples:
  minicluster get users ada info city
  minicluster get users ada"
    )]
    Get {
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        reader: Reader,
    },
    /// Deletes a column, a family or a row
    #[command(
        allow_negative_numbers = true,
        after_help = "Examples:
  minicluster delete users ada info city
  minicluster delete users ada"
    )]
    Delete {
        #[command(flatten)]
        place: Place,
        /// The visibility that the column was put with
        #[arg(long, value_name = "EXPR", requires = "qualifier")]
        visibility: Option<Argument>,
    },
    /// Prints cells in order: row, column, timestamp and value
    #[command(after_help = "Examples:
  minicluster scan users --prefix a --auth hr
  minicluster scan users --reverse --limit 10 --json
  minicluster scan '!metadata'")]
    Scan {
        table: String,
        #[command(flatten)]
        rows: Rows,
        /// Only this family; can be repeated
        #[arg(long)]
        family: Vec<Argument>,
        /// Ends after this many rows
        #[arg(long, value_name = "ROWS")]
        limit: Option<u64>,
        /// From the last row to the first
        #[arg(long)]
        reverse: bool,
        #[command(flatten)]
        reader: Reader,
    },
}

#[derive(clap::Args)]
pub(crate) struct Place {
    table: String,
    row: Argument,
    family: Option<Argument>,
    qualifier: Option<Argument>,
}

#[derive(clap::Args)]
pub(crate) struct Reader {
    /// A label that visibility expressions may ask for; can be repeated
    #[arg(long, value_name = "LABEL")]
    auth: Vec<Argument>,
    /// How many versions of each column, as far as the table keeps them
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    versions: u32,
    /// How fresh the answer must be
    #[arg(long, value_enum, default_value_t = Level::Immediate)]
    level: Level,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    /// From the tablet's server, which may be a zombie
    Immediate,
    /// From a scan server, which sees only flushed cells
    Eventual,
    /// From the tablet's server, which confirms its lock
    Verified,
}

impl Reader {
    fn apply_to(&self, scan: Scan, context: &Context<'_>) -> Outcome<Scan> {
        let level = match self.level {
            Level::Immediate => ReadLevel::Immediate,
            Level::Eventual => ReadLevel::Eventual,
            Level::Verified => ReadLevel::Verified,
        };
        Ok(scan.authorizations(context.all_bytes(&self.auth)?).versions(self.versions).level(level))
    }
}

impl Command {
    pub(crate) async fn run(self, context: &mut Context<'_>) -> Outcome {
        match self {
            Self::Put { table, row, family, qualifier, value, visibility, timestamp } => {
                let [row, family, qualifier, value] =
                    [row, family, qualifier, value].map(|a| context.bytes(&a));
                let mutation = match timestamp {
                    Some(timestamp) => {
                        Mutation::new(row?).put_at(family?, qualifier?, timestamp, value?)
                    }
                    None => Mutation::new(row?).put(family?, qualifier?, value?),
                };
                write(context, &table, mutation, visibility).await
            }
            Self::Delete { place, visibility } => {
                let row = Mutation::new(context.bytes(&place.row)?);
                let mutation = match &place.column(context)?[..] {
                    [family, qualifier] => row.delete(family, qualifier),
                    [family] => row.delete_family(family),
                    _ => row.delete_row(),
                };
                write(context, &place.table, mutation, visibility).await
            }
            Self::Get { place, reader } => {
                let row = Scan::new(RowRange::row(context.bytes(&place.row)?));
                let scan = match &place.column(context)?[..] {
                    [family, qualifier] => row.column(family, qualifier),
                    [family] => row.family(family),
                    _ => row,
                };
                let scan = reader.apply_to(scan, context)?;
                match &context.table(&place.table).await?.scan(scan).await?.into_vec().await?[..] {
                    [] if !context.out.is_json => output::note("no cells"),
                    [cell] if place.qualifier.is_some() => {
                        context.out.print(Escaped(&cell.value), &Line::of(cell))?
                    }
                    cells => cells.iter().try_for_each(|cell| print(context, cell))?,
                }
                Ok(())
            }
            Self::Scan { table, rows, family, limit, reverse, reader } => {
                // A pager may hold the output up for longer than a scanner's lease.
                let scan = reader
                    .apply_to(Scan::new(rows.range(context)?).resume_if_expired(), context)?;
                let scan = context.all_bytes(&family)?.iter().fold(scan, Scan::family);
                let scan = limit
                    .into_iter()
                    .fold(if reverse { scan.reverse() } else { scan }, Scan::limit);
                let mut scanner = context.table(&table).await?.scan(scan).await?;
                while let Some(cell) = scanner.next().await {
                    print(context, &cell?)?;
                }
                Ok(())
            }
        }
    }
}

impl Place {
    /// As much of the family and the qualifier as is given.
    fn column(&self, context: &Context<'_>) -> Outcome<Vec<Vec<u8>>> {
        context.all_bytes(self.family.iter().chain(&self.qualifier))
    }
}

async fn write(
    context: &mut Context<'_>,
    table: &str,
    mutation: Mutation,
    visibility: Option<Argument>,
) -> Outcome {
    let mutation = context.all_bytes(&visibility)?.iter().fold(mutation, Mutation::visibility);
    context.table(table).await?.mutate(mutation).await?;
    context.out.done("ok")
}

fn print(context: &mut Context<'_>, cell: &Cell) -> Outcome {
    let line = Line::of(cell);
    context.out.print(&line, &line)
}

/// A cell as it is printed.
#[derive(Serialize)]
pub(crate) struct Line<'a> {
    row: Json<'a>,
    family: Json<'a>,
    qualifier: Json<'a>,
    value: Json<'a>,
    visibility: Json<'a>,
    timestamp: u64,
}

impl<'a> Line<'a> {
    pub(crate) fn of(cell: &'a Cell) -> Self {
        let [row, family, qualifier, value, visibility] =
            [&cell.row, &cell.family, &cell.qualifier, &cell.value, &cell.visibility]
                .map(|bytes| Json(bytes));
        Self { row, family, qualifier, value, visibility, timestamp: cell.timestamp }
    }
}

impl fmt::Display for Line<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\t{}:{}",
            Escaped(self.row.0),
            Escaped(self.family.0),
            Escaped(self.qualifier.0)
        )?;
        if !self.visibility.0.is_empty() {
            write!(f, " [{}]", Escaped(self.visibility.0))?;
        }
        write!(f, "\t{}\t{}", self.timestamp, Escaped(self.value.0))
    }
}
