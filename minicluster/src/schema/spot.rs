//! The place in a table that a request starts at.

use minicluster_storage::RowRange;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Spot<'a> {
    At(&'a [u8]),
    /// Just before a row, or at the table's end: where a reverse scan starts. No row names that.
    Before(Option<&'a [u8]>),
}

impl<'a> Spot<'a> {
    /// Where a scan of `ranges`, which are in order, starts.
    pub(crate) fn start_of(ranges: &'a [RowRange], is_reverse: bool) -> Option<Self> {
        match is_reverse {
            true => ranges.last().map(|last| Self::Before(last.end().map(|end| &end[..]))),
            false => ranges.first().map(|first| Self::At(first.start())),
        }
    }

    pub(crate) fn is_in(self, rows: &RowRange) -> bool {
        match self {
            Self::At(row) => rows.contains(row),
            Self::Before(None) => rows.end().is_none(),
            Self::Before(Some(row)) => {
                **rows.start() < *row && rows.end().is_none_or(|end| *row <= **end)
            }
        }
    }

    /// The row that it is at or before. Empty at the table's end.
    pub(crate) fn key(self) -> &'a [u8] {
        match self {
            Self::At(row) => row,
            Self::Before(row) => row.unwrap_or_default(),
        }
    }
}
