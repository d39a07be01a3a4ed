//! Reads CSV and TSV: a header, and under it lines that have to fit it.

use minicluster::{Bytes, Result};

use super::header::{Header, is_padded};
use super::layout::Layout;
use super::record::{Column, Record, bare, is_among, same_name};
use super::rows::{self, Role, Rows};
use super::splitter::{Dialect, Spaces, Splitter};
use super::text::{Text, is_line_end};
use super::{at_line, excerpt, invalid, percent};

pub(super) struct Reader {
    splitter: Splitter,
    header: Header,
    meaning: Meaning,
    /// Which field says how the others are spelled.
    encoding: Option<usize>,
    /// Which fields have to be empty, since they are under no name. So do those beyond the header's.
    unnamed: Vec<usize>,
}

/// What each field is.
enum Meaning {
    Cells(Vec<Option<Column>>),
    Rows(Vec<Role>),
}

impl Reader {
    pub(super) fn new(
        mut text: Text,
        dialect: Dialect,
        layout: Option<Layout>,
        ignored: &[String],
        rows: &mut Rows,
    ) -> Result<Self> {
        let mut header = text.preview(|text| Header::find(text, layout))?;
        let line = header.line;
        text.skip_to_line(line)?;
        let mut splitter = Splitter::new(text, header.delimiter, dialect);
        let (meaning, encoding) = match header.layout {
            Layout::Cells => {
                splitter.text.next_line().and_then(|_| Meaning::of_cells(&header, ignored))
            }
            Layout::Rows => splitter.names().and_then(|names| {
                header.names = names;
                Meaning::of_rows(&header, rows)
            }),
        }
        .map_err(|error| at_line(line, error))?;
        if splitter
            .text
            .preview(Text::next_line)?
            .is_some_and(|(_, first)| header.is_padded_like(&first))
        {
            splitter.dialect.spaces.get_or_insert(Spaces::Trim);
        }
        let ignores_unnamed = is_among("", ignored);
        let is_unnamed = |&at: &usize| bare(&header.names[at]).is_empty() && !meaning.is_key(at);
        let unnamed =
            (0..header.names.len()).filter(|at| !ignores_unnamed && is_unnamed(at)).collect();
        Ok(Self { splitter, header, meaning, encoding, unnamed })
    }

    pub(super) fn layout(&self) -> Layout {
        self.header.layout
    }

    /// The cells of the next line.
    pub(super) fn next(&mut self, rows: &mut Rows) -> Result<Option<Vec<Record>>> {
        if self.splitter.text.skip_while(is_line_end)?.is_none() {
            return Ok(None);
        }
        let line = self.splitter.text.line();
        let records = self.splitter.fields().and_then(|fields| self.records(line, fields, rows));
        records.map(Some).map_err(|error| at_line(line, error))
    }

    fn records(&self, line: u64, fields: Vec<String>, rows: &mut Rows) -> Result<Vec<Record>> {
        if fields.iter().all(|field| bare(field).is_empty())
            || self.header.is_repeated_by(&fields)?
        {
            return Ok(Vec::new());
        }
        self.check_padding(&fields)?;
        self.check_width(&fields)?;
        let is_encoded = self.is_encoded(&fields)?;
        let bytes = |field: String| match is_encoded {
            true => percent::decode(&field).map(Bytes::from),
            false => Ok(field.into()),
        };
        match &self.meaning {
            Meaning::Cells(columns) => {
                let mut record = Record { line, ..Record::default() };
                for (column, field) in columns.iter().zip(fields) {
                    if let Some(column) = *column {
                        record.set(column, bytes(field)?)?;
                    }
                }
                Ok(vec![record])
            }
            Meaning::Rows(roles) => {
                let fields = roles.iter().zip(fields).map(|(role, field)| match role {
                    Role::Ignored => Ok(Bytes::new()),
                    _ => bytes(field),
                });
                rows.records(line, roles, fields.collect::<Result<_>>()?)
            }
        }
    }

    /// Padding that starts in the middle of a file may be data.
    fn check_padding(&self, fields: &[String]) -> Result<()> {
        let is_undecided = self.splitter.dialect.spaces.is_none();
        if is_undecided && self.header.is_padded && is_padded(fields) {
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
        let is_filled = |&at: &usize| !bare(&fields[at]).is_empty();
        if let Some(at) = self.unnamed.iter().copied().find(is_filled) {
            return Err(invalid(format_args!(
                "{} is in column {}, which has no name; name it, or leave it out with --ignore \"\"",
                excerpt(&fields[at]),
                at + 1
            )));
        }
        match (wanted..found).find(is_filled) {
            Some(_) => Err(invalid(format_args!(
                "{}; put quotes around a field that contains {delimiter:?}",
                mismatch()
            ))),
            None => Ok(()),
        }
    }

    fn is_encoded(&self, fields: &[String]) -> Result<bool> {
        match self.encoding.map_or("", |at| bare(&fields[at])) {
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

impl Meaning {
    /// Also returns where the encoding is.
    fn of_cells(header: &Header, ignored: &[String]) -> Result<(Self, Option<usize>)> {
        let unused = [ignored, &[String::new()]].concat();
        let columns = Column::resolve(header.names.iter().map(String::as_str), &unused)?;
        let encoding = columns.iter().position(|column| *column == Some(Column::Encoding));
        Ok((Self::Cells(columns), encoding))
    }

    fn of_rows(header: &Header, rows: &mut Rows) -> Result<(Self, Option<usize>)> {
        let names: Vec<_> = header.names.iter().map(|name| bare(name)).collect();
        if names.len() < 2 {
            return Err(invalid(format_args!(
                "the header {} needs a column for the key and one to store; if it is a title, remove it",
                excerpt(&names.concat())
            )));
        }
        Ok((Self::Rows(rows.roles(&names)?), names.iter().position(|name| *name == rows::ENCODING)))
    }

    fn is_key(&self, at: usize) -> bool {
        matches!(self, Self::Rows(roles) if matches!(roles[at], Role::Key))
    }
}
