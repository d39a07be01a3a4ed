//! Finds the header of a CSV or TSV file. It alone decides the delimiter, so no data can mislead that.

use minicluster::Result;

use super::record::{Column, bare, same_name};
use super::text::Text;
use super::{at_line, excerpt, invalid};

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many lines, blank ones aside, may stand above the header.
const MAX_TITLE_LINES: usize = 100;
/// As wide as a spreadsheet gets.
pub(super) const MAX_FIELDS: usize = 16_384;
/// How much of a line is looked at, to see if it is the header.
const MAX_HEADER_BYTES: usize = 256 << 10;

pub(super) struct Header {
    pub(super) line: u64,
    pub(super) delimiter: u8,
    /// As they are written, without the empty ones at the end.
    pub(super) names: Vec<String>,
}

impl Header {
    /// Reads up to the header's end. A title above it is passed over, but not a line that may be a cell.
    pub(super) fn find(text: &mut Text) -> Result<Self> {
        let mut above = Vec::new();
        while above.len() <= MAX_TITLE_LINES
            && let Some((number, line)) = text.next_line()?
        {
            let start = start_of(&line).to_vec();
            let readings = DELIMITERS.map(|delimiter| Self::read(number, &start, delimiter));
            if let Some(header) = readings.into_iter().find(|header| header.missing().is_empty()) {
                return header.below(&above);
            }
            above.push((number, start));
        }
        Err(not_found(&above))
    }

    fn read(line: u64, text: &[u8], delimiter: u8) -> Self {
        let mut reader =
            csv::ReaderBuilder::new().has_headers(false).delimiter(delimiter).from_reader(text);
        let fields = reader.byte_records().flatten().next().unwrap_or_default();
        // A quote after a space is no quote to the parser.
        let name = |field| String::from_utf8_lossy(field).replace('"', "");
        let mut names: Vec<_> = fields.iter().map(name).collect();
        while names.pop_if(|name| bare(name).is_empty()).is_some() {}
        Self { line, delimiter, names }
    }

    fn missing(&self) -> Vec<&'static str> {
        let is_missing = |column: &&str| !self.names.iter().any(|name| same_name(name, column));
        Column::REQUIRED.map(Column::name).into_iter().filter(is_missing).collect()
    }

    fn below(self, above: &[(u64, Vec<u8>)]) -> Result<Self> {
        for (line, text) in above {
            let fields = Self::read(*line, text, self.delimiter).names;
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

    /// Whether a space follows each delimiter, both here and in `line`.
    pub(super) fn is_padded_like(&self, line: &str) -> bool {
        is_padded(&self.names) && is_padded(&Self::read(0, start_of(line), self.delimiter).names)
    }

    /// Whether `fields` are this header again, as in files that were joined end to end.
    pub(super) fn is_repeated_by(&self, fields: &[String]) -> Result<bool> {
        let names_it = |column: Column| fields.iter().any(|field| same_name(field, column.name()));
        let is_data = |field: &String| field.starts_with(|c: char| c.is_ascii_digit());
        if !Column::REQUIRED.into_iter().all(names_it) || fields.iter().any(is_data) {
            return Ok(false);
        }
        let filled = fields.iter().rposition(|field| !bare(field).is_empty()).map_or(0, |i| i + 1);
        if filled == self.names.len() && self.names.iter().zip(fields).all(|(a, b)| same_name(a, b))
        {
            return Ok(true);
        }
        Err(invalid(format_args!(
            "this is a second header, unlike that on line {}; import each part by itself",
            self.line
        )))
    }
}

fn start_of(line: &str) -> &[u8] {
    &line.as_bytes()[..line.len().min(MAX_HEADER_BYTES)]
}

/// Whether a space follows each delimiter, as in `ada, info, city, London`.
pub(super) fn is_padded(fields: &[String]) -> bool {
    let mut filled = fields.iter().skip(1).filter(|field| !field.is_empty()).peekable();
    filled.peek().is_some() && filled.all(|field| field.starts_with(' '))
}

/// Blames the line that comes nearest to being a header.
fn not_found(lines: &[(u64, Vec<u8>)]) -> minicluster::Error {
    const WANTED: &str = "a header such as row,family,qualifier,value";
    let readings = lines.iter().flat_map(|(line, text)| {
        DELIMITERS.map(|delimiter| (*line, text, Header::read(*line, text, delimiter).missing()))
    });
    let Some((line, text, missing)) = readings.min_by_key(|(.., missing)| missing.len()) else {
        return invalid(format_args!("there is nothing in it, not even {WANTED}"));
    };
    let found = excerpt(&String::from_utf8_lossy(text));
    let cause = match missing.len() {
        1 | 2 => format!("the header {found} has no column \"{}\"", missing.join("\" or \"")),
        _ if text.contains(&0) => format!(
            "expected {WANTED}, but found NUL bytes; if the file is text, name its encoding, as in \
             --encoding utf-16le"
        ),
        _ => format!("expected {WANTED}, but found {found}"),
    };
    at_line(line, invalid(cause))
}
