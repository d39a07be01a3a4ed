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
        let is_named =
            |column: &&Column| names.iter().any(|name| resembles(bare(name.as_ref()), **column));
        if Column::REQUIRED.iter().filter(is_named).count() >= 3 { Self::Cells } else { Self::Rows }
    }
}

/// Whether `name` is like `famliy`, `rowkey` or `column_qualifier`. One with a family, as in `info:value`, is not.
fn resembles(name: &str, column: Column) -> bool {
    if name.len() > 32 || name.contains(':') {
        return false;
    }
    let (name, wanted) = (name.to_lowercase(), column.name());
    let typos = if wanted.len() > 5 { 2 } else { 1 };
    let is_near =
        |word: &&str| word.starts_with(wanted) || strsim::osa_distance(word, wanted) <= typos;
    let words: Vec<_> = name.split([' ', '_', '-']).collect();
    words.len() <= 2 && words.iter().any(is_near)
}
