//! Half-open ranges of rows.

use std::fmt;
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use bytes::Bytes;

/// The rows from a start up to, but not including, an optional end, in byte order.
///
/// Any Rust range of strings or bytes converts to one.
///
/// ```
/// use minicluster_storage::RowRange;
///
/// let range = RowRange::from("a"..="m");
/// assert!(range.contains(b"m") && !range.contains(b"ma"));
/// assert_eq!(RowRange::from("m"..).to_string(), "[m..]");
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowRange {
    start: Bytes,
    end: Option<Bytes>,
}

/// An empty row that points at real memory. `Bytes::new()` does not, and glibc's vectorized `memcmp` is then
/// slow enough to take a tenth of a get.
pub(crate) const FIRST_ROW: &[u8] = b"\0".split_at(0).0;

impl Default for RowRange {
    fn default() -> Self {
        Self::new(Bytes::new(), None)
    }
}

impl RowRange {
    /// The rows from `start` up to `end`, or without end.
    pub fn new(start: Bytes, end: Option<Bytes>) -> Self {
        Self { start: if start.is_empty() { Bytes::from_static(FIRST_ROW) } else { start }, end }
    }

    /// Every row.
    pub fn all() -> Self {
        Self::default()
    }

    /// No row.
    pub fn empty() -> Self {
        Self::new(Bytes::new(), Some(Bytes::new()))
    }

    /// One row.
    pub fn row(row: impl AsRef<[u8]>) -> Self {
        let end = successor(row);
        Self { start: end.slice(..end.len() - 1), end: Some(end) }
    }

    /// The rows that start with `prefix`.
    pub fn prefix(prefix: impl AsRef<[u8]>) -> Self {
        let prefix = prefix.as_ref();
        let last = prefix.iter().rposition(|byte| *byte < u8::MAX);
        Self::new(copy(prefix), last.map(|at| [&prefix[..at], &[prefix[at] + 1]].concat().into()))
    }

    /// The first row. The empty row is the least of all.
    pub fn start(&self) -> &Bytes {
        &self.start
    }

    /// The first row past the range, if there is one.
    pub fn end(&self) -> Option<&Bytes> {
        self.end.as_ref()
    }

    /// Whether `row` is in the range.
    pub fn contains(&self, row: impl AsRef<[u8]>) -> bool {
        let row = row.as_ref();
        self.start <= *row && self.end.as_ref().is_none_or(|end| *row < *end)
    }

    /// Whether no row is in the range.
    pub fn is_empty(&self) -> bool {
        self.end.as_ref().is_some_and(|end| *end <= self.start)
    }

    /// The rows that are in both ranges.
    pub fn intersect(&self, other: &Self) -> Self {
        let end = self.end.iter().chain(&other.end).min().cloned();
        Self { start: (&self.start).max(&other.start).clone(), end }
    }

    /// Whether every row of `other` is in this range.
    pub fn covers(&self, other: &Self) -> bool {
        other.is_empty() || self.intersect(other) == *other
    }

    /// The least range that covers both.
    #[doc(hidden)]
    pub fn span(&self, other: &Self) -> Self {
        let end = self.end.as_ref().zip(other.end.as_ref()).map(|(a, b)| a.max(b).clone());
        Self { start: (&self.start).min(&other.start).clone(), end }
    }

    /// The rows of all `ranges`, as ranges that are in order, apart and not empty.
    #[doc(hidden)]
    pub fn union(mut ranges: Vec<Self>) -> Vec<Self> {
        ranges.retain(|rows| !rows.is_empty());
        ranges.sort();
        ranges.dedup_by(|next, last| {
            let touch = last.end.as_ref().is_none_or(|end| next.start <= *end);
            if touch {
                *last = last.span(next);
            }
            touch
        });
        ranges
    }

    /// What is left without the rows of `other`: up to two ranges, in order, and no empty one.
    #[doc(hidden)]
    pub fn subtract(&self, other: &Self) -> Vec<Self> {
        let before = Self::new(Bytes::new(), Some(other.start.clone()));
        let after = other.end.clone().map(|end| Self::new(end, None));
        let outside =
            if other.is_empty() { [Some(Self::all()), None] } else { [Some(before), after] };
        let parts = outside.into_iter().flatten().map(|side| self.intersect(&side));
        parts.filter(|part| !part.is_empty()).collect()
    }

    /// The only row in the range, if it has just one.
    pub(crate) fn only_row(&self) -> Option<&[u8]> {
        self.end.as_ref()?.strip_suffix(&[0]).filter(|row| *row == self.start)
    }
}

fn copy(row: impl AsRef<[u8]>) -> Bytes {
    Bytes::copy_from_slice(row.as_ref())
}

/// The row that comes right after `row`.
fn successor(row: impl AsRef<[u8]>) -> Bytes {
    [row.as_ref(), &[0]].concat().into()
}

impl From<RangeFull> for RowRange {
    fn from(_: RangeFull) -> Self {
        Self::all()
    }
}

impl<R: AsRef<[u8]>> From<Range<R>> for RowRange {
    fn from(range: Range<R>) -> Self {
        Self::new(copy(range.start), Some(copy(range.end)))
    }
}

impl<R: AsRef<[u8]>> From<RangeInclusive<R>> for RowRange {
    fn from(range: RangeInclusive<R>) -> Self {
        Self::new(copy(range.start()), Some(successor(range.end())))
    }
}

impl<R: AsRef<[u8]>> From<RangeFrom<R>> for RowRange {
    fn from(range: RangeFrom<R>) -> Self {
        Self::new(copy(range.start), None)
    }
}

impl<R: AsRef<[u8]>> From<RangeTo<R>> for RowRange {
    fn from(range: RangeTo<R>) -> Self {
        Self::new(Bytes::new(), Some(copy(range.end)))
    }
}

impl<R: AsRef<[u8]>> From<RangeToInclusive<R>> for RowRange {
    fn from(range: RangeToInclusive<R>) -> Self {
        Self::new(Bytes::new(), Some(successor(range.end)))
    }
}

/// Shows `[start..end]`, with bytes outside printable ASCII escaped and long rows cut short.
impl fmt::Display for RowRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 48;
        let show = |row: &[u8]| match row.split_at_checked(SHOWN) {
            Some((shown, [_, ..])) => format!("{}…", shown.escape_ascii()),
            _ => row.escape_ascii().to_string(),
        };
        write!(f, "[{}..{}]", show(&self.start), show(self.end.as_deref().unwrap_or_default()))
    }
}

impl fmt::Debug for RowRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_range_holds_just_the_rows_with_that_prefix() {
        let rows: [&[u8]; 8] =
            [b"", b"a", b"a\0", b"a\xff", b"a\xff\xff", b"b", b"\xff", b"\xff\0"];
        for (prefix, row) in rows.iter().flat_map(|prefix| rows.map(|row| (prefix, row))) {
            assert_eq!(RowRange::prefix(prefix).contains(row), row.starts_with(prefix));
        }
    }

    #[test]
    fn operations_on_ranges_agree_with_their_rows() {
        let rows = ["", "a", "b", "c"].map(Bytes::from);
        let ends = || rows.iter().cloned().map(Some).chain([None]);
        let ranges: Vec<_> = rows
            .iter()
            .flat_map(|start| ends().map(|end| RowRange::new(start.clone(), end)))
            .collect();
        for (a, b) in ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b))) {
            let rest = a.subtract(b);
            assert!(rest.iter().all(|part| !part.is_empty()));
            for row in &rows {
                let count = rest.iter().filter(|part| part.contains(row)).count();
                let joined = RowRange::union(vec![a.clone(), b.clone()]);
                let holders = joined.iter().filter(|part| part.contains(row)).count();
                assert_eq!(holders, usize::from(a.contains(row) || b.contains(row)), "{a} + {b}");
                assert_eq!(count, usize::from(a.contains(row) && !b.contains(row)), "{a} - {b}");
            }
            assert_eq!(b.covers(a), rest.is_empty(), "{b} covers {a}");
            assert!(a.span(b).covers(a) && a.span(b).covers(b));
        }
    }
}
