//! Cuts CSV and TSV into fields, quoted as RFC 4180 and spreadsheets do it. A backslash is an ordinary character.
//!
//! A CSV parser makes something of any input: a quote that is never closed swallows the rest of the file. So
//! each field is compared with the text that it came from, and refused if anything went missing.

use clap::ValueEnum;
use csv_core::ReadFieldResult;
use minicluster::Result;

use super::header::{MAX_FIELDS, without_blank_end};
use super::text::{self, Text, is_line_end};
use super::{excerpt, invalid};

/// What a file cannot say about itself.
#[derive(Clone, Copy, clap::Args)]
pub(super) struct Dialect {
    /// CSV and TSV: what to do with spaces around fields [default: trim if one follows each delimiter of
    /// the header and of the first cell, or else keep]
    #[arg(long, value_name = "HOW")]
    pub(super) spaces: Option<Spaces>,
    /// CSV and TSV: take " for an ordinary character, even at the start of a field
    #[arg(long)]
    no_quoting: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Spaces {
    /// They are data
    Keep,
    /// They are padding, unless they are within quotes
    Trim,
}

pub(super) struct Splitter {
    pub(super) text: Text,
    parser: csv_core::Reader,
    delimiter: u8,
    pub(super) dialect: Dialect,
    buffer: Vec<u8>,
}

impl Splitter {
    pub(super) fn new(text: Text, delimiter: u8, dialect: Dialect) -> Self {
        let mut parser = csv_core::ReaderBuilder::new()
            .delimiter(delimiter)
            .quoting(!dialect.no_quoting)
            .build();
        // This is not the start of the file, where the parser would drop a U+FEFF.
        parser.read_field(b"\n", &mut [0]);
        Self { text, parser, delimiter, dialect, buffer: vec![0; 64 << 10] }
    }

    /// The record that starts here, as the names of columns. Spaces around a name are never part of it.
    pub(super) fn names(&mut self) -> Result<Vec<String>> {
        let spaces = self.dialect.spaces.replace(Spaces::Trim);
        let names = self.fields();
        self.dialect.spaces = spaces;
        names.map(without_blank_end)
    }

    /// The fields of the record that starts here.
    pub(super) fn fields(&mut self) -> Result<Vec<String>> {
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
