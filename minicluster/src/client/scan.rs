//! What a scan asks for.

use std::ops::{Bound, RangeBounds};
use std::time::Duration;

use bytes::Bytes;
use minicluster_storage::RowRange;

use crate::config::{LONGEST_WAIT, require_some};
use crate::error::{Result, error};
use crate::rpc::proto::{ColumnChoice, Selection};
use crate::schema::{Alphabet, IteratorOptions, copy};

/// How fresh a read must be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReadLevel {
    /// From the tablet's server. It sees every acknowledged write, unless that server is a zombie.
    #[default]
    Immediate,
    /// From a scan server, which sees only flushed writes, and those after a
    /// [delay](crate::Builder::scan_server_cache). If none can answer, from the tablet's server.
    Eventual,
    /// From the tablet's server, which confirms its lock after reading, so a zombie cannot answer.
    Verified,
}

/// What to [scan](crate::Table::scan). Any range of rows converts to one.
///
/// ```
/// use minicluster::{CellPart, IteratorOptions, Scan};
///
/// let latest_errors = Scan::prefix("log/")
///     .column("entry", "text")
///     .iterator(IteratorOptions::regex(CellPart::Value, "^ERROR"))
///     .reverse()
///     .limit(10);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Scan {
    pub(super) ranges: Vec<RowRange>,
    pub(super) is_reverse: bool,
    pub(super) selection: Selection,
    pub(super) limit: Option<u64>,
    pub(super) batch_rows: u32,
    pub(super) level: Option<ReadLevel>,
    pub(super) group: Option<String>,
    pub(super) renewal: Renewal,
    pub(super) resumes: bool,
    /// The key that `resume_at` gave, which is applied once the direction is known.
    pub(super) resume_key: Option<Bytes>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Renewal {
    Off,
    AtHalfTheLease,
    Every(Duration),
}

impl Scan {
    /// The newest version of each column in `rows`.
    pub fn new(rows: impl Into<RowRange>) -> Self {
        Self::ranges([rows])
    }

    /// The rows that start with `prefix`.
    pub fn prefix(prefix: impl AsRef<[u8]>) -> Self {
        Self::new(RowRange::prefix(prefix))
    }

    /// The rows in any of `ranges`, each once and in order, however the ranges lie.
    pub fn ranges(ranges: impl IntoIterator<Item = impl Into<RowRange>>) -> Self {
        Self {
            ranges: ranges.into_iter().map(Into::into).collect(),
            is_reverse: false,
            selection: Selection::newest(None, &[]),
            limit: None,
            batch_rows: 1000,
            level: None,
            group: None,
            renewal: Renewal::Off,
            resumes: false,
            resume_key: None,
        }
    }

    /// From the last row to the first. The ranges mean the same, and a row's cells keep their order.
    pub fn reverse(self) -> Self {
        Self { is_reverse: true, ..self }
    }

    /// Includes this family. Once any is chosen, other columns are left out.
    pub fn family(mut self, family: impl AsRef<[u8]>) -> Self {
        self.selection.columns.push(ColumnChoice { family: copy(family), qualifier: None });
        self
    }

    /// Like [`family`](Self::family), for one column.
    pub fn column(mut self, family: impl AsRef<[u8]>, qualifier: impl AsRef<[u8]>) -> Self {
        let choice = ColumnChoice { family: copy(family), qualifier: Some(copy(qualifier)) };
        self.selection.columns.push(choice);
        self
    }

    /// Only those of the versions that a family keeps whose timestamps are in this range.
    pub fn time_range(mut self, timestamps: impl RangeBounds<u64>) -> Self {
        (self.selection.since, self.selection.until) = match timestamps.start_bound() {
            Bound::Excluded(&u64::MAX) => (u64::MAX, Some(u64::MAX)),
            Bound::Excluded(before) => (before + 1, first_after(timestamps.end_bound())),
            Bound::Included(first) => (*first, first_after(timestamps.end_bound())),
            Bound::Unbounded => (0, first_after(timestamps.end_bound())),
        };
        self
    }

    /// Up to this many versions of each column, newest first, as far as its family keeps them.
    pub fn versions(mut self, versions: u32) -> Self {
        self.selection.versions = versions;
        self
    }

    /// Ends after this many rows.
    pub fn limit(self, rows: u64) -> Self {
        Self { limit: Some(rows), ..self }
    }

    /// Adds an iterator. It runs after the table's, and after those added before, on the chosen columns
    /// and timestamps. [`versions`](Self::versions) applies to what it leaves.
    pub fn iterator(mut self, iterator: IteratorOptions) -> Self {
        self.selection.iterators.push((&iterator).into());
        self
    }

    /// Adds to the [handle's authorizations](crate::Table::with_authorizations).
    pub fn authorizations(mut self, labels: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.selection.authorizations.extend(labels.into_iter().map(copy));
        self
    }

    /// Every cell that is stored, even if it is deleted, expired, a surplus version or a duplicate, and
    /// without the table's iterators. That shows what an import has added, or a compaction has dropped.
    pub fn raw(mut self) -> Self {
        self.selection.raw = true;
        self
    }

    /// Reads at this level, and not at the [handle's](crate::Table::with_read_level).
    pub fn level(self, level: ReadLevel) -> Self {
        Self { level: Some(level), ..self }
    }

    /// Has an [eventual](ReadLevel::Eventual) scan use the scan servers of this group, and not `default`.
    pub fn group(self, group: impl Into<String>) -> Self {
        Self { group: Some(group.into()), ..self }
    }

    /// Fetches at most this many rows at a time; 1,000 by default. A batch also ends with the row
    /// that takes it past 1 MiB.
    pub fn batch_rows(self, batch_rows: u32) -> Self {
        Self { batch_rows, ..self }
    }

    /// Keeps the scanner's [lease](crate::Builder::scanner_lease) alive however slow the consumer is: a
    /// task renews it whenever half has passed. It fetches no rows, and ends with the scanner.
    pub fn renew(self) -> Self {
        Self { renewal: Renewal::AtHalfTheLease, ..self }
    }

    /// Like [`renew`](Self::renew), whenever `interval` has passed.
    pub fn renew_every(self, interval: Duration) -> Self {
        Self { renewal: Renewal::Every(interval.min(LONGEST_WAIT)), ..self }
    }

    /// Goes on with a new view of the tablet when the lease has run out, instead of failing with
    /// [`ScannerExpired`](crate::ErrorKind::ScannerExpired).
    pub fn resume_if_expired(self) -> Self {
        Self { resumes: true, ..self }
    }

    /// Only what was left when the same scan expired with this [key](crate::Error::resume_key): the rows
    /// from it on, or in reverse those before it. A [`limit`](Self::limit) counts from there.
    pub fn resume_at(self, key: impl AsRef<[u8]>) -> Self {
        Self { resume_key: Some(copy(key)), ..self }
    }

    /// Checks the scan, and puts its ranges in order.
    pub(super) fn prepare(&mut self) -> Result<()> {
        self.selection.validate(&self.ranges)?;
        require_some("batch_rows", self.batch_rows.into())?;
        self.group.iter().try_for_each(|group| Alphabet::Ascii.check("group name", group))?;
        if matches!(self.renewal, Renewal::Every(interval) if interval < Duration::from_millis(1)) {
            return Err(error!(InvalidInput, "the interval of renewal must be at least 1ms"));
        }
        self.ranges = RowRange::union(std::mem::take(&mut self.ranges));
        if let Some(key) = self.resume_key.take() {
            self.skip_to(key);
        }
        Ok(())
    }

    /// Leaves out the rows that come before `key` in the scan's direction.
    pub(super) fn skip_to(&mut self, key: Bytes) {
        let rest = match self.is_reverse {
            true => RowRange::new(Bytes::new(), Some(key)),
            false => RowRange::new(key, None),
        };
        self.ranges = clip(&self.ranges, &rest);
    }
}

/// The parts of `ranges`, which are in order and apart, that lie in `to`.
pub(super) fn clip(ranges: &[RowRange], to: &RowRange) -> Vec<RowRange> {
    let before = ranges.partition_point(|rows| rows.end().is_some_and(|end| end <= to.start()));
    ranges[before..]
        .iter()
        .map(|rows| rows.intersect(to))
        .take_while(|rows| !rows.is_empty())
        .collect()
}

fn first_after(end: Bound<&u64>) -> Option<u64> {
    match end {
        Bound::Included(last) => last.checked_add(1),
        Bound::Excluded(end) => Some(*end),
        Bound::Unbounded => None,
    }
}

impl<R: Into<RowRange>> From<R> for Scan {
    fn from(rows: R) -> Self {
        Self::new(rows)
    }
}
