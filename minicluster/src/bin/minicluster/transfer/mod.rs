//! `import` and `export`: a table as CSV, TSV or JSON Lines, with a cell or a row on each line.
//!
//! What is exported imports as the same bytes. What a person saved means what it says; where it could mean
//! two things, the import stops at that line, before the table has changed.
//!
//! ```text
//! file -> text -> delimited | json_lines -> record | rows -> runs -> Table::import
//! Table::scan -> export | row_export -> standard output | replacement
//! ```

mod delimited;
mod delimited_writer;
mod export;
mod header;
mod import;
mod json_lines;
mod layout;
mod percent;
mod record;
mod replacement;
mod report;
mod row_export;
mod rows;
mod runs;
mod splitter;
mod text;

use std::fmt::Display;
use std::io;
use std::path::Path;

use clap::ValueEnum;
use minicluster::{Error, ErrorKind};

use self::export::{ExportArgs, export};
use self::import::{ImportArgs, import};
use self::report::Report;
use crate::command::Context;
use crate::output::Outcome;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Import(ImportArgs),
    Export(ExportArgs),
}

impl Command {
    pub(crate) async fn run(self, context: &mut Context<'_>) -> Outcome {
        let report = match self {
            Self::Import(args) => import(args, context).await?,
            Self::Export(args) => match export(args, context).await? {
                Some(cells) => Report { verb: "exported", cells, rows: None, undeclared: None },
                None => return Ok(()),
            },
        };
        report.print(&mut context.out)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    /// Comma-separated values under a header
    Csv,
    /// Tab-separated values under a header
    Tsv,
    /// JSON Lines: an object on each line
    #[value(alias = "json", alias = "ndjson")]
    Jsonl,
}

impl Format {
    /// The format that a file's extension names.
    fn of(path: &Path) -> Option<Self> {
        Self::from_str(path.extension()?.to_str()?, true).ok()
    }
}

fn invalid(cause: impl Display) -> Error {
    Error::new(ErrorKind::InvalidInput, cause)
}

fn io_failure(error: io::Error) -> Error {
    Error::new(ErrorKind::Storage, error)
}

fn at_line(line: u64, error: Error) -> Error {
    Error::new(error.kind(), format_args!("line {line}: {error}"))
}

fn in_file(name: &Path, error: Error) -> Error {
    Error::new(error.kind(), format_args!("{}: {error}", name.display()))
}

/// The start of a user's text, quoted and safe for a terminal.
fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
