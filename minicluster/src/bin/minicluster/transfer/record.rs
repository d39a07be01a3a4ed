//! A cell as a file gives it, and the columns that it is made of, whatever the format.

use minicluster::{Bytes, Result};

use super::{excerpt, invalid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Column {
    Row,
    Family,
    Qualifier,
    Value,
    Visibility,
    Timestamp,
    /// How the other fields of a line of CSV or TSV are [spelled](super::percent).
    Encoding,
}

impl Column {
    pub(super) const REQUIRED: [Self; 4] = [Self::Row, Self::Family, Self::Qualifier, Self::Value];
    pub(super) const ALL: [Self; 7] = {
        use Column::*;
        [Row, Family, Qualifier, Value, Visibility, Timestamp, Encoding]
    };

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Row => "row",
            Self::Family => "family",
            Self::Qualifier => "qualifier",
            Self::Value => "value",
            Self::Visibility => "visibility",
            Self::Timestamp => "timestamp",
            Self::Encoding => "encoding",
        }
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|column| same_name(column.name(), name))
    }

    /// What each of `names` stands for: a column, or nothing if it is `ignored`.
    ///
    /// An unknown name is refused, or a misspelled `visibility` would show its cells to everyone.
    pub(super) fn resolve<'a>(
        names: impl IntoIterator<Item = &'a str>,
        ignored: &[String],
    ) -> Result<Vec<Option<Self>>> {
        let mut columns = Vec::new();
        for name in names {
            columns.push(match Self::named(name) {
                _ if is_among(name, ignored) => None,
                Some(column) if columns.contains(&Some(column)) => {
                    return Err(invalid(format_args!("\"{}\" is there twice", column.name())));
                }
                Some(column) => Some(column),
                None => return Err(unknown(name)),
            });
        }
        match Self::REQUIRED.into_iter().find(|column| !columns.contains(&Some(*column))) {
            Some(column) => Err(invalid(format_args!("\"{}\" is missing", column.name()))),
            None => Ok(columns),
        }
    }
}

fn unknown(name: &str) -> minicluster::Error {
    let name = excerpt(bare(name));
    invalid(format_args!(
        "the column {name} is not row, family, qualifier, value, visibility or timestamp; rename it, \
         or leave it out with --ignore {name}"
    ))
}

pub(super) fn is_among(name: &str, names: &[impl AsRef<str>]) -> bool {
    names.iter().any(|other| same_name(other.as_ref(), name))
}

pub(super) fn same_name(a: &str, b: &str) -> bool {
    bare(a).eq_ignore_ascii_case(bare(b))
}

/// Files that were joined end to end have byte-order marks in the middle.
pub(super) fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

#[derive(Debug, Default)]
pub(super) struct Record {
    /// Where it starts in the file.
    pub(super) line: u64,
    pub(super) row: Bytes,
    pub(super) family: Bytes,
    pub(super) qualifier: Bytes,
    pub(super) visibility: Bytes,
    pub(super) timestamp: Option<u64>,
    pub(super) value: Bytes,
}

impl Record {
    pub(super) fn set(&mut self, column: Column, bytes: Bytes) -> Result<()> {
        match column {
            Column::Row => self.row = bytes,
            Column::Family => self.family = bytes,
            Column::Qualifier => self.qualifier = bytes,
            Column::Value => self.value = bytes,
            Column::Visibility => self.visibility = bytes,
            Column::Timestamp => self.timestamp = timestamp(&String::from_utf8_lossy(&bytes))?,
            Column::Encoding => {}
        }
        Ok(())
    }

    /// About how much memory it takes.
    pub(super) fn size(&self) -> usize {
        let parts = [&self.row, &self.family, &self.qualifier, &self.visibility, &self.value];
        size_of::<Self>() + parts.iter().map(|part| part.len()).sum::<usize>()
    }
}

fn timestamp(text: &str) -> Result<Option<u64>> {
    let refuse = |_| {
        invalid(format_args!(
            "the timestamp {} is not a whole number of milliseconds, from 0 to {}; write it in plain \
             digits, or use the time of the import with --ignore timestamp",
            excerpt(text),
            u64::MAX
        ))
    };
    let digits = Some(text.trim()).filter(|digits| !digits.is_empty());
    digits.map(|digits| digits.parse().map_err(refuse)).transpose()
}
