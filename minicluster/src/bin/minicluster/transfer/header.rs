//! Finds the header of a CSV or TSV file. It alone decides the delimiter, so no data can mislead that.

use minicluster::{Error, Result};

use super::layout::{Layout, OR_ROWS};
use super::record::{Column, bare, is_among, same_name};
use super::text::Text;
use super::{at_line, excerpt, invalid, rows};

pub(super) const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
const NUL_BYTES: &str =
    "has NUL bytes; if the file is text, name its encoding, as in --encoding utf-16le";
/// How many lines, blank ones aside, may stand above the header.
const MAX_TITLE_LINES: usize = 100;
/// As wide as a spreadsheet gets.
pub(super) const MAX_FIELDS: usize = 16_384;
/// How much of a line is looked at, to see if it is the header.
const MAX_HEADER_BYTES: usize = 256 << 10;
/// How much text is searched for a header of cells. It stays in memory until it is read again.
const MAX_TITLE_BYTES: usize = 16 << 20;

pub(super) struct Header {
    pub(super) layout: Layout,
    pub(super) line: u64,
    pub(super) delimiter: u8,
    /// As they are written, without the empty ones at the end.
    pub(super) names: Vec<String>,
    /// Whether a space follows each delimiter.
    pub(super) is_padded: bool,
}

impl Header {
    /// A header of cells is known by its names, so a title above it is passed over, though not a line that
    /// may be a cell. A header of rows can have any names, so it has to be the first line.
    pub(super) fn find(text: &mut Text, layout: Option<Layout>) -> Result<Self> {
        let (mut above, mut size, mut is_in_quotes) = (Vec::new(), 0, false);
        while above.len() <= MAX_TITLE_LINES
            && size < MAX_TITLE_BYTES
            && let Some((number, line)) = text.next_line()?
        {
            size += line.len();
            let start = start_of(&line);
            let continues_a_field = is_in_quotes;
            is_in_quotes = ends_in_quotes(line.as_bytes(), is_in_quotes);
            if continues_a_field
                || start.iter().all(|byte| DELIMITERS.contains(byte) || *byte == b' ')
            {
                continue;
            }
            let is_export = || {
                above.is_empty() && Self::readings(number, start).any(|it| it.is_exported_rows())
            };
            if layout.map_or_else(is_export, |layout| layout == Layout::Rows) {
                return Self::of_rows(number, start);
            }
            if let Some(header) =
                Self::readings(number, start).find(|header| header.missing().is_empty())
            {
                return header.below(&above);
            }
            above.push((number, start.to_vec()));
        }
        match (Self::misspelled(&above, layout.is_some()), above.first()) {
            (Some(error), _) => Err(error),
            (None, Some((line, text))) => Self::of_rows(*line, text),
            (None, None) => Err(invalid("there is nothing in it, not even a header")),
        }
    }

    /// Returns an error about the line that is most like a header of cells. Unless such a header `is_expected`,
    /// a line counts only if its names resemble a cell's columns. It must also be the first line, or have more
    /// fields than the first, which is then a title. Any other line is data, whatever words it has.
    fn misspelled(lines: &[(u64, Vec<u8>)], is_expected: bool) -> Option<Error> {
        let (first_line, first) = lines.first()?;
        let widths = DELIMITERS.map(|delimiter| first.split(|byte| *byte == delimiter).count());
        let candidates = lines.iter().flat_map(|(line, text)| {
            let seems_meant = move |(header, width): &(Self, usize)| {
                (line == first_line || header.names.len() > *width)
                    && Layout::of(&header.names) == Layout::Cells
            };
            let readings = Self::readings(*line, text).zip(widths);
            readings
                .filter(move |it| is_expected || seems_meant(it))
                .map(move |(header, _)| (header, text))
        });
        let (header, text) = candidates.min_by_key(|(header, _)| header.missing().len())?;
        Some(header.blame(text))
    }

    /// Whether it is as `export --layout rows` writes it. Nothing further down can then be the header.
    fn is_exported_rows(&self) -> bool {
        let is_column = |name: &String| name.contains(':') || name == rows::ENCODING;
        matches!(&self.names[..], [key, columns @ ..] if key == "row" && !columns.is_empty() && columns.iter().all(is_column))
    }

    /// The delimiter is the one that the line has outside quotes. A tab is never part of a name.
    fn of_rows(line: u64, text: &[u8]) -> Result<Self> {
        let unquoted = || text.split(|byte| *byte == b'"').step_by(2);
        let found: Vec<_> =
            DELIMITERS.into_iter().filter(|it| unquoted().any(|part| part.contains(it))).collect();
        let is_control = |byte: &u8| byte.is_ascii_control() && *byte != b'\t';
        let cause = match found[..] {
            _ if text.contains(&0) => NUL_BYTES.into(),
            _ if text.starts_with(b"{\"") => "looks like JSON; pass --format jsonl".into(),
            _ if text.iter().any(is_control) => "has a control character".into(),
            _ if found.contains(&b'\t') => return Ok(Self::read(line, text, b'\t', Layout::Rows)),
            [] => return Ok(Self::read(line, text, b',', Layout::Rows)),
            [delimiter] => return Ok(Self::read(line, text, delimiter, Layout::Rows)),
            [a, b, ..] => format!(
                "has both {:?} and {:?}; put quotes around the names that contain one",
                char::from(a),
                char::from(b)
            ),
        };
        Err(about(line, text, &cause))
    }

    /// The line as a header of cells, with each delimiter in turn.
    fn readings(line: u64, text: &[u8]) -> impl Iterator<Item = Self> {
        DELIMITERS
            .into_iter()
            .map(move |delimiter| Self::read(line, text, delimiter, Layout::Cells))
    }

    fn read(line: u64, text: &[u8], delimiter: u8, layout: Layout) -> Self {
        let names = split(text, delimiter);
        Self { layout, line, delimiter, is_padded: is_padded(&names), names }
    }

    fn missing(&self) -> Vec<&'static str> {
        let is_missing = |column: &&str| !is_among(column, &self.names);
        Column::REQUIRED.map(Column::name).into_iter().filter(is_missing).collect()
    }

    fn below(self, above: &[(u64, Vec<u8>)]) -> Result<Self> {
        for (line, text) in above {
            let fields = split(text, self.delimiter);
            let filled = fields.iter().filter(|field| !bare(field).is_empty()).count();
            if filled >= Column::REQUIRED.len() && !text.starts_with(b"#") {
                let cause = format!(
                    "this looks like a cell, but the header is on line {}; move it below the header, \
                     or start it with # if it is a title",
                    self.line
                );
                return Err(at_line(*line, invalid(cause)));
            }
        }
        Ok(self)
    }

    /// Says why this line, which is `text`, is no header of cells.
    fn blame(&self, text: &[u8]) -> Error {
        let cause = match text.contains(&0) {
            true => NUL_BYTES.into(),
            false => format!("has no column \"{}\"; {OR_ROWS}", self.missing().join("\" or \"")),
        };
        about(self.line, text, &cause)
    }

    /// Whether a space follows each delimiter, both here and in `line`.
    pub(super) fn is_padded_like(&self, line: &str) -> bool {
        self.is_padded && is_padded(&split(start_of(line), self.delimiter))
    }

    /// Whether `fields` are this header again, as in files that were joined end to end.
    pub(super) fn is_repeated_by(&self, fields: &[String]) -> Result<bool> {
        let filled = fields.iter().rposition(|field| !bare(field).is_empty()).map_or(0, |i| i + 1);
        let is_same = |(a, b): (&String, &String)| match self.layout {
            Layout::Cells => same_name(a, b),
            Layout::Rows => bare(a) == bare(b),
        };
        if filled == self.names.len() && self.names.iter().zip(fields).all(is_same) {
            return Ok(true);
        }
        let names_it = |column: Column| is_among(column.name(), fields);
        let is_data = |field: &String| field.starts_with(|c: char| c.is_ascii_digit());
        if self.layout == Layout::Rows
            || !Column::REQUIRED.into_iter().all(names_it)
            || fields.iter().any(is_data)
        {
            return Ok(false);
        }
        Err(invalid(format_args!(
            "this is a second header, unlike that on line {}; import each part by itself",
            self.line
        )))
    }
}

/// Whether a quoted field goes on in the next line. A stray quote in a title does not open one.
fn ends_in_quotes(line: &[u8], starts_in_quotes: bool) -> bool {
    let is_odd = line.iter().filter(|byte| **byte == b'"').count() % 2 == 1;
    let opens_a_field =
        || line.windows(2).any(|pair| DELIMITERS.contains(&pair[0]) && pair[1] == b'"');
    if starts_in_quotes { !is_odd } else { is_odd && opens_a_field() }
}

fn start_of(line: &str) -> &[u8] {
    &line.as_bytes()[..line.len().min(MAX_HEADER_BYTES)]
}

/// Whether a space follows each delimiter, as in `ada, info, city, London`.
pub(super) fn is_padded(fields: &[String]) -> bool {
    let mut filled = fields.iter().skip(1).filter(|field| !field.is_empty()).peekable();
    filled.peek().is_some() && filled.all(|field| field.starts_with(' '))
}

fn split(text: &[u8], delimiter: u8) -> Vec<String> {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).delimiter(delimiter).from_reader(text);
    let fields = reader.byte_records().flatten().next().unwrap_or_default();
    // A quote after a space is no quote to the parser.
    without_blank_end(
        fields.iter().map(|field| String::from_utf8_lossy(field).replace('"', "")).collect(),
    )
}

pub(super) fn without_blank_end(mut names: Vec<String>) -> Vec<String> {
    while names.pop_if(|name| bare(name).is_empty()).is_some() {}
    names
}

fn about(line: u64, header: &[u8], cause: &str) -> Error {
    let header = excerpt(&String::from_utf8_lossy(header));
    at_line(line, invalid(format_args!("the header {header} {cause}")))
}
