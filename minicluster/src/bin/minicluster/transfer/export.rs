//! `minicluster export`. It streams a scan, so it takes little memory, and no row is torn.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use minicluster::{Cell, Scan, Scanner, Table};

use super::delimited_writer::Writer;
use super::layout::Layout;
use super::record::Column;
use super::replacement::Replacement;
use super::{Format, row_export};
use crate::argument::Argument;
use crate::command::Context;
use crate::data::Line;
use crate::output::{self, Failure, Outcome};

const EXAMPLES: &str = "\
Cells with a visibility are left out unless --auth satisfies it. In CSV and TSV, a cell with binary data, \
control characters or a spreadsheet formula is percent-encoded, and says so in the column \"encoding\".

Examples:
  minicluster export users
  minicluster export users users.csv
  minicluster export users users.csv --layout rows
  minicluster export users backup.jsonl --all-versions --auth admin --auth audit
  minicluster export users --format tsv | cut -f 1,4";

/// Writes a table's cells as CSV, TSV or JSON Lines, which import reads back
#[derive(Clone, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ExportArgs {
    /// The table
    table: String,
    /// The file to create or replace [default: standard output]
    file: Option<PathBuf>,
    /// The format [default: by the file's extension, or else csv; with --json and no file, jsonl]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// What each line holds
    #[arg(long, default_value = "cells")]
    layout: Layout,
    /// Reads with this authorization; can be repeated
    #[arg(long, value_name = "LABEL")]
    auth: Vec<Argument>,
    /// Writes every version that the table keeps, and not only the newest
    #[arg(long)]
    all_versions: bool,
}

/// Returns how many cells it wrote, if that was to a file and not to standard output.
pub(super) async fn export(args: ExportArgs, context: &mut Context<'_>) -> Outcome<Option<u64>> {
    if args.all_versions && args.layout == Layout::Rows {
        return Err(Failure::usage(
            "a line for each row has room for one version; --all-versions needs --layout cells",
        ));
    }
    let scan = Scan::new(..)
        .versions(if args.all_versions { u32::MAX } else { 1 })
        .authorizations(context.all_bytes(&args.auth)?)
        // A pager may hold the output up for longer than a scanner's lease.
        .resume_if_expired();
    let source = Source { table: context.table(&args.table).await?, scan, layout: args.layout };

    let Some(path) = args.file.filter(|file| file != Path::new("-")) else {
        let usual = if context.out.is_json { Format::Jsonl } else { Format::Csv };
        source.write(args.format.unwrap_or(usual), &mut context.out.writer).await?;
        return Ok(None);
    };
    let format = args.format.or(Format::of(&path)).unwrap_or(Format::Csv);
    source.replace(format, &path).await.map(Some).map_err(|failure| match failure {
        Failure::Io(error) => {
            io::Error::new(error.kind(), format!("{}: {error}", path.display())).into()
        }
        _ => failure,
    })
}

struct Source {
    table: Table,
    scan: Scan,
    layout: Layout,
}

impl Source {
    async fn replace(self, format: Format, path: &Path) -> Outcome<u64> {
        let replacement = Replacement::start(path)?;
        let cells = self.write(format, &mut BufWriter::new(&replacement.file)).await?;
        replacement.commit()?;
        Ok(cells)
    }

    async fn write(self, format: Format, out: &mut dyn Write) -> Outcome<u64> {
        let cells = match self.layout {
            Layout::Cells => {
                write_cells(self.table.scan(self.scan).await?, format, &mut *out).await?
            }
            Layout::Rows => row_export::write(&self.table, self.scan, format, &mut *out).await?,
        };
        out.flush()?;
        Ok(cells)
    }
}

async fn write_cells(scanner: Scanner, format: Format, mut out: impl Write) -> Outcome<u64> {
    if format == Format::Jsonl {
        return each(scanner, |cell| output::write_json(&mut out, &Line::of(cell))).await;
    }
    let mut writer = Writer::start(out, format, &Column::ALL.map(Column::name))?;
    let cells = each(scanner, |cell| {
        let Cell { row, family, qualifier, value, visibility, timestamp, .. } = cell;
        let timestamp = timestamp.to_string();
        Ok(writer.line_with_encoding(&[
            row,
            family,
            qualifier,
            value,
            visibility,
            timestamp.as_bytes(),
        ])?)
    })
    .await?;
    writer.finish()?;
    Ok(cells)
}

async fn each(mut scanner: Scanner, mut write: impl FnMut(&Cell) -> Outcome) -> Outcome<u64> {
    let mut cells = 0;
    while let Some(cell) = scanner.next().await {
        write(&cell?)?;
        cells += 1;
    }
    Ok(cells)
}
