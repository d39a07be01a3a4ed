//! `minicluster import`. The whole file is read, checked and sorted before the table is touched, and then goes
//! in as one bulk import: all of it or none.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use encoding_rs::Encoding;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use minicluster::{Import, Result, Table};

use super::layout::Layout;
use super::record::Record;
use super::report::Report;
use super::rows::Rows;
use super::runs::Runs;
use super::splitter::Dialect;
use super::text::{Text, is_line_end};
use super::{Format, at_line, delimited, in_file, invalid, io_failure, json_lines};
use crate::argument::Argument;
use crate::command::Context;
use crate::output::{Failure, Outcome};

/// The name that HBase's own guide gives a family in its examples.
const DEFAULT_FAMILY: &str = "cf";

const EXAMPLES: &str = "\
Each line is a row: its key, and then its columns, which the header names as in \"city\" or \"info:city\". If the \
header has row, family, qualifier and value, each line is a cell instead, and can have a visibility and a \
timestamp. Without timestamps, the cells get the time of the import. If any line is bad, nothing is imported.

Examples:
  minicluster import users users.csv
  minicluster import users users.jsonl --row-key email --family info
  minicluster import users edited.csv --ignore timestamp
  minicluster import users old.tsv --encoding windows-1252
  minicluster scan users --json | minicluster import copy -";

/// Loads a file of CSV, TSV or JSON Lines into a table, through bulk import
#[derive(Clone, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ImportArgs {
    /// The table, which has to exist
    table: String,
    /// The file, in any order, or - for standard input
    file: PathBuf,
    /// The file's format [default: by its extension, or else jsonl if it starts with {, or else csv]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// What each line holds [default: cells if the columns are those of a cell, or else rows]
    #[arg(long)]
    layout: Option<Layout>,
    /// The column that holds each row's key [default: the first]. Implies --layout rows
    #[arg(long, value_name = "COLUMN")]
    row_key: Option<String>,
    /// The family of columns whose names give none [default: the table's only declared family, or else cf].
    /// Implies --layout rows
    #[arg(long)]
    family: Option<Argument>,
    /// The encoding of a file without a byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// Leaves out this column; can be repeated
    #[arg(long, value_name = "COLUMN")]
    ignore: Vec<String>,
    /// The timestamp of cells that have none, in milliseconds since 1970
    #[arg(long, value_name = "MS")]
    default_timestamp: Option<u64>,
    #[command(flatten)]
    dialect: Dialect,
    /// How many mebibytes of cells to sort at a time
    #[arg(long, value_name = "MIB", default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..))]
    sort_memory: u16,
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("expected a name such as utf-8, utf-16le, windows-1252, macintosh or shift_jis")
}

pub(super) async fn import(mut args: ImportArgs, context: &Context<'_>) -> Outcome<Report> {
    let is_about_rows = args.row_key.is_some() || args.family.is_some();
    if is_about_rows && *args.layout.get_or_insert(Layout::Rows) == Layout::Cells {
        return Err(Failure::usage("--row-key and --family do not go with --layout cells"));
    }
    let (table, fs) = (context.table(&args.table).await?, context.cluster.filesystem());
    let options = table.options().await?;
    let declared: Vec<_> = options.families().collect();
    let family = match (&args.family, &declared[..]) {
        (Some(family), _) => context.family(family)?,
        (None, [only]) => only.to_vec(),
        (None, _) => DEFAULT_FAMILY.into(),
    };
    let mut rows = Rows::new(args.row_key.as_deref(), family.into(), &args.ignore);
    let mut runs = Runs::new(&*fs, usize::from(args.sort_memory).saturating_mul(1 << 20));
    let outcome = args.load(&table, &mut rows, &mut runs).await;
    // Files that stay behind only take room, which is no reason to misreport the import.
    if let Err(error) = runs.delete().await {
        tracing::warn!("cannot delete an import's temporary files: {error}");
    }
    let (cells, layout) = outcome?;
    let rows = (layout == Layout::Rows).then(|| rows.finish());
    let mut families = rows.iter().flat_map(|rows| &rows.families);
    let undeclared =
        families.find(|it| !declared.is_empty() && !declared.contains(&&it[..])).cloned();
    Ok(Report { verb: "imported", cells, rows, undeclared })
}

impl ImportArgs {
    fn reads_standard_input(&self) -> bool {
        self.file == Path::new("-")
    }

    /// Returns how many cells the file gave, and how they were laid out.
    async fn load(
        &self,
        table: &Table,
        rows: &mut Rows,
        runs: &mut Runs<'_>,
    ) -> Result<(u64, Layout)> {
        let name =
            if self.reads_standard_input() { Path::new("standard input") } else { &self.file };
        let (text, progress) = self.open().map_err(|error| in_file(name, io_failure(error)))?;
        let (tally, layout) =
            self.sort(text, rows, runs).await.map_err(|error| in_file(name, error))?;
        let directory = runs.finish().await.map_err(|error| in_file(name, error))?;
        if tally.cells > 0 {
            progress.set_style(style("{spinner} loading into the table, {elapsed}"));
            let import = Import::new(directory);
            table
                .import(if tally.untimed.is_some() { import.stamp_time() } else { import })
                .await?;
        }
        Ok((tally.cells, layout))
    }

    /// The bar follows the reading, if standard error is a terminal, and vanishes when it is dropped.
    fn open(&self) -> io::Result<(Text, ProgressBar)> {
        let spinner = || ProgressBar::new_spinner().with_style(style("{spinner} sorting {bytes}"));
        let (input, progress): (Box<dyn io::Read + Send>, _) = if self.reads_standard_input() {
            let is_typed = io::stdin().is_terminal();
            (Box::new(io::stdin()), if is_typed { ProgressBar::hidden() } else { spinner() })
        } else {
            let file = File::open(&self.file)?;
            let progress = match file.metadata()?.len() {
                0 => spinner(),
                size => ProgressBar::new(size)
                    .with_style(style("sorting {wide_bar} {bytes} of {total_bytes}, {eta} left")),
            };
            (Box::new(file), progress)
        };
        let progress = progress.with_finish(ProgressFinish::AndClear);
        if !progress.is_hidden() {
            progress.enable_steady_tick(Duration::from_millis(100));
        }
        Ok((Text::new(progress.wrap_read(input), self.encoding), progress))
    }

    async fn sort(
        &self,
        text: Text,
        rows: &mut Rows,
        runs: &mut Runs<'_>,
    ) -> Result<(Tally, Layout)> {
        let (mut reader, mut tally) = (self.reader(text, rows)?, Tally::default());
        while let Some(records) = reader.next(rows)? {
            for mut record in records {
                record.timestamp = record.timestamp.or(self.default_timestamp);
                tally.add(&record)?;
                runs.add(record).await?;
            }
        }
        if reader.layout() == Layout::Rows {
            rows.check_ignored()?;
        }
        Ok((tally, reader.layout()))
    }

    fn reader(&self, mut text: Text, rows: &mut Rows) -> Result<Reader> {
        let is_json = match self.format.or(Format::of(&self.file)) {
            Some(format) => format == Format::Jsonl,
            // The scan of an empty table is empty, which only JSON Lines can be.
            None => matches!(text.skip_while(|b| b == b' ' || is_line_end(b))?, Some(b'{') | None),
        };
        Ok(match is_json {
            true => Reader::JsonLines(json_lines::Reader::new(text, self.layout, &self.ignore)),
            false => Reader::Delimited(
                delimited::Reader::new(text, self.dialect, self.layout, &self.ignore, rows)?.into(),
            ),
        })
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are valid")
}

enum Reader {
    Delimited(Box<delimited::Reader>),
    JsonLines(json_lines::Reader),
}

impl Reader {
    fn next(&mut self, rows: &mut Rows) -> Result<Option<Vec<Record>>> {
        match self {
            Self::Delimited(reader) => reader.next(rows),
            Self::JsonLines(reader) => reader.next(rows),
        }
    }

    fn layout(&self) -> Layout {
        match self {
            Self::Delimited(reader) => reader.layout(),
            Self::JsonLines(reader) => reader.layout(),
        }
    }
}

/// What has been read. An import keeps all its timestamps or replaces them all, so a file cannot mix the two.
#[derive(Default)]
struct Tally {
    cells: u64,
    /// The first line with a timestamp, and the first without.
    timed: Option<u64>,
    untimed: Option<u64>,
}

impl Tally {
    fn add(&mut self, record: &Record) -> Result<()> {
        self.cells += 1;
        let first = if record.timestamp.is_some() { &mut self.timed } else { &mut self.untimed };
        first.get_or_insert(record.line);
        let Some((timed, untimed)) = self.timed.zip(self.untimed) else { return Ok(()) };
        let cause = format!(
            "there is no timestamp, but line {timed} has one; give all cells the time of the import \
             with --ignore timestamp, or fill the gaps with --default-timestamp MS"
        );
        Err(at_line(untimed, invalid(cause)))
    }
}
