//! CSV and TSV, quoted as RFC 4180 and spreadsheets do it. A backslash is an ordinary character.
//!
//! A CSV parser makes something of any input: a quote that is never closed swallows the rest of the file. So
//! each field is compared with the text that it came from, and refused if anything went missing.

use std::io::{self, Write};

use clap::ValueEnum;
use csv_core::ReadFieldResult;
use minicluster::{Cell, Result};

use super::header::{Header, MAX_FIELDS, is_padded};
use super::record::{Column, Record, bare, same_name};
use super::text::{self, Text, is_line_end};
use super::{at_line, excerpt, invalid, percent};

/// What a file cannot say about itself.
#[derive(Clone, Copy, clap::Args)]
pub(super) struct Dialect {
    /// CSV and TSV: what to do with spaces around fields [default: trim if one follows each delimiter of
    /// the header and of the first cell, or else keep]
    #[arg(long, value_name = "HOW")]
    spaces: Option<Spaces>,
    /// CSV and TSV: take " for an ordinary character, even at the start of a field
    #[arg(long)]
    no_quoting: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Spaces {
    /// They are data
    Keep,
    /// They are padding, unless they are within quotes
    Trim,
}

pub(super) struct Reader {
    splitter: Splitter,
    header: Header,
    /// What each field is. Those beyond the header's, or under no name, have to be empty.
    columns: Vec<Option<Column>>,
    ignores_unnamed: bool,
}

impl Reader {
    pub(super) fn new(mut text: Text, mut dialect: Dialect, ignored: &[String]) -> Result<Self> {
        let header = Header::find(&mut text)?;
        let ignores_unnamed = ignored.iter().any(|name| bare(name).is_empty());
        let unused = [ignored, &[String::new()]].concat();
        let columns = Column::resolve(header.names.iter().map(String::as_str), &unused)
            .map_err(|error| at_line(header.line, error))?;
        if let Some((number, first)) = text.next_line()? {
            if header.is_padded_like(&first) {
                dialect.spaces.get_or_insert(Spaces::Trim);
            }
            text = text.unread(number, first);
        }
        let splitter = Splitter::new(text, header.delimiter, dialect);
        Ok(Self { splitter, header, columns, ignores_unnamed })
    }

    pub(super) fn next(&mut self) -> Result<Option<Record>> {
        while self.splitter.text.skip_while(is_line_end)?.is_some() {
            let line = self.splitter.text.line();
            let record = self.splitter.fields().and_then(|fields| self.record(line, fields));
            if let Some(record) = record.map_err(|error| at_line(line, error))? {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    fn record(&self, line: u64, fields: Vec<String>) -> Result<Option<Record>> {
        if fields.iter().all(|field| bare(field).is_empty())
            || self.header.is_repeated_by(&fields)?
        {
            return Ok(None);
        }
        self.check_padding(&fields)?;
        self.check_width(&fields)?;
        let is_encoded = self.is_encoded(&fields)?;
        let mut record = Record { line, ..Record::default() };
        for (column, field) in self.columns.iter().zip(fields) {
            if let Some(column) = *column {
                record.set(
                    column,
                    if is_encoded { percent::decode(&field)? } else { field.into() },
                )?;
            }
        }
        Ok(Some(record))
    }

    /// Padding that starts in the middle of a file may be data.
    fn check_padding(&self, fields: &[String]) -> Result<()> {
        let is_undecided = self.splitter.dialect.spaces.is_none();
        if is_undecided && is_padded(&self.header.names) && is_padded(fields) {
            return Err(invalid(
                "a space follows each delimiter, as in the header but not in the first cell; drop such \
                 spaces with --spaces trim, or make them part of the cells with --spaces keep",
            ));
        }
        Ok(())
    }

    fn check_width(&self, fields: &[String]) -> Result<()> {
        let (names, delimiter) = (&self.header.names, char::from(self.header.delimiter));
        let (found, wanted) = (fields.len(), names.len());
        let mismatch = || {
            format!(
                "the header on line {} has {wanted} fields, and this has {found}",
                self.header.line
            )
        };
        if found < wanted {
            return Err(invalid(mismatch()));
        }
        let is_stray = |&at: &usize| {
            !bare(&fields[at]).is_empty() && names.get(at).is_none_or(|name| bare(name).is_empty())
        };
        match (0..found).find(is_stray) {
            Some(at) if at >= wanted => Err(invalid(format_args!(
                "{}; put quotes around a field that contains {delimiter:?}",
                mismatch()
            ))),
            Some(at) if !self.ignores_unnamed => Err(invalid(format_args!(
                "{} is in column {}, which has no name; name it, or leave it out with --ignore \"\"",
                excerpt(&fields[at]),
                at + 1
            ))),
            _ => Ok(()),
        }
    }

    fn is_encoded(&self, fields: &[String]) -> Result<bool> {
        let at = self.columns.iter().position(|column| *column == Some(Column::Encoding));
        match at.map_or("", |at| bare(&fields[at])) {
            "" => Ok(false),
            name if same_name(name, percent::NAME) => Ok(true),
            name => Err(invalid(format_args!(
                "the encoding {} is unknown; it can be empty, or \"{}\"",
                excerpt(name),
                percent::NAME
            ))),
        }
    }
}

/// Cuts text into fields.
struct Splitter {
    text: Text,
    parser: csv_core::Reader,
    delimiter: u8,
    dialect: Dialect,
    buffer: Vec<u8>,
}

impl Splitter {
    fn new(text: Text, delimiter: u8, dialect: Dialect) -> Self {
        let mut parser = csv_core::ReaderBuilder::new()
            .delimiter(delimiter)
            .quoting(!dialect.no_quoting)
            .build();
        // This is not the start of the file, where the parser would drop a U+FEFF.
        parser.read_field(b"\n", &mut [0]);
        Self { text, parser, delimiter, dialect, buffer: vec![0; 64 << 10] }
    }

    /// The fields of the record that starts here.
    fn fields(&mut self) -> Result<Vec<String>> {
        let (mut fields, mut length) = (Vec::new(), 0);
        while fields.len() < MAX_FIELDS {
            let (field, is_last) = self.field(fields.is_empty(), &mut length)?;
            fields.push(text::to_string(field)?);
            if is_last {
                return Ok(fields);
            }
        }
        Err(invalid(format_args!("there are more than {MAX_FIELDS} fields")))
    }

    /// The next field, and whether it ends its record, to whose `length` it adds.
    fn field(&mut self, is_first: bool, length: &mut usize) -> Result<(Vec<u8>, bool)> {
        let trims = self.dialect.spaces == Some(Spaces::Trim);
        if trims && self.text.skip_while(|byte| byte == b' ')?.is_none_or(is_line_end) && is_first {
            return Ok((Vec::new(), true));
        }
        let (mut source, mut field) = (Vec::new(), Vec::new());
        let is_last = loop {
            let (outcome, read, written) =
                self.parser.read_field(self.text.peek()?, &mut self.buffer);
            self.text.take(read, &mut source);
            field.extend_from_slice(&self.buffer[..written]);
            *length += read;
            text::check_length(*length)?;
            match outcome {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                ReadFieldResult::Field { record_end } => break record_end,
                ReadFieldResult::End => break true,
            }
        };
        source.pop_if(|last| *last == self.delimiter || is_line_end(*last));
        while trims && source.pop_if(|last| *last == b' ').is_some() {
            field.pop();
        }
        if !self.dialect.no_quoting && source.starts_with(b"\"") {
            check_quotes(&source)?;
        }
        Ok((field, is_last))
    }
}

/// A field that starts with a quote has to end with one, and those between have to come in pairs.
fn check_quotes(source: &[u8]) -> Result<()> {
    let mut rest = source[1..].iter();
    let cause = loop {
        if !rest.any(|byte| *byte == b'"') {
            break "its quote is never closed";
        }
        match rest.next() {
            None => return Ok(()),
            Some(b'"') => {}
            Some(_) => break "text follows its closing quote",
        }
    };
    Err(invalid(format_args!(
        "in the field {}, {cause}; write a quote within quotes as \"\", or take all quotes as they \
         are with --no-quoting",
        excerpt(&String::from_utf8_lossy(source))
    )))
}

pub(super) struct Writer<W: Write> {
    csv: csv::Writer<W>,
    /// The control characters that a field may hold as they are.
    allowed: &'static [char],
}

impl<W: Write> Writer<W> {
    pub(super) fn csv(out: W) -> io::Result<Self> {
        Self::start(out, b',', &['\t', '\n'])
    }

    /// Each cell is one line, and each tab a delimiter, as `cut` and `awk` expect.
    pub(super) fn tsv(out: W) -> io::Result<Self> {
        Self::start(out, b'\t', &[])
    }

    fn start(out: W, delimiter: u8, allowed: &'static [char]) -> io::Result<Self> {
        let csv = csv::WriterBuilder::new().delimiter(delimiter).from_writer(out);
        let mut writer = Self { csv, allowed };
        writer.line(Column::ALL.map(|column| column.name().as_bytes()))?;
        Ok(writer)
    }

    pub(super) fn write(&mut self, cell: &Cell) -> io::Result<()> {
        let parts = [&cell.row, &cell.family, &cell.qualifier, &cell.value, &cell.visibility];
        let (parts, timestamp) = (parts.map(|part| &part[..]), cell.timestamp.to_string());
        if parts.iter().any(|part| percent::is_needed(part, self.allowed)) {
            let encoded = parts.map(percent::encode);
            let fields = encoded.iter().map(String::as_str).chain([&timestamp, percent::NAME]);
            return self.line(fields.map(str::as_bytes));
        }
        self.line(parts.into_iter().chain([timestamp.as_bytes(), b""]))
    }

    fn line<'a>(&mut self, fields: impl IntoIterator<Item = &'a [u8]>) -> io::Result<()> {
        self.csv.write_record(fields).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.csv.flush()
    }
}
