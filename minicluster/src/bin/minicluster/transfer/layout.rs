//! Whether a line of a file is a cell or a row, and how the names of its columns tell.

use clap::ValueEnum;

use super::record::{Column, bare};

/// Ends an error about a file that was taken for one of cells by its columns alone.
pub(super) const OR_ROWS: &str = "if each line is a row, pass --layout rows";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Layout {
    /// A line for each cell, with the columns row, family, qualifier and value
    Cells,
    /// A line for each row, with its key and a field for each of its columns
    Rows,
}

impl Layout {
    /// A header with three of a cell's four columns, even misspelled, was meant to be one of cells. Taking it
    /// for one of rows would store columns called `family` and `value`, and report success.
    pub(super) fn of(names: &[impl AsRef<str>]) -> Self {
        let meant: Vec<_> =
            names.iter().filter_map(|name| resembled(bare(name.as_ref()))).collect();
        let found = Column::REQUIRED.iter().filter(|column| meant.contains(column)).count();
        if found >= 3 { Self::Cells } else { Self::Rows }
    }
}

/// The column that a name such as `famliy`, `rowKey`, `column_qualifier` or `cq` stands for. A name that has a
/// family, as in `info:value`, stands for none.
fn resembled(name: &str) -> Option<Column> {
    if name.len() > 32 || name.contains(':') {
        return None;
    }
    let name = name.to_lowercase().replace([' ', '_', '-'], "");
    let word = match &*name {
        "cf" | "colf" => "family",
        "cq" | "colq" => "qualifier",
        name => name.strip_prefix("column").or(name.strip_prefix("col")).unwrap_or(name),
    };
    Column::REQUIRED.into_iter().find(|column| {
        let wanted = column.name();
        let typos = if wanted.len() > 5 { 2 } else { 1 };
        let is_short_for_it = word.len() >= 3 && wanted.starts_with(word);
        is_short_for_it || word.starts_with(wanted) || strsim::osa_distance(word, wanted) <= typos
    })
}
