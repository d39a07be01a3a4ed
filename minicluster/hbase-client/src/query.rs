//! What to read: a [`Get`] of one row, or a [`Scan`] of many.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Bound, Range, RangeBounds};

use bytes::Bytes;

use crate::error::{Result, error};
use crate::filter::Filter;
use crate::mutation::{attribute, check_row, size_of_attributes};
use crate::wire::cells::LATEST;
use crate::wire::pb;

/// HBase takes counts as signed numbers.
pub(crate) const MAX_COUNT: u32 = i32::MAX as u32;

/// Which of a row's cells to return.
#[derive(Clone, Debug, Default)]
struct Selection {
    /// A family without qualifiers is wanted whole. With no family at all, the whole row is.
    families: BTreeMap<Bytes, BTreeSet<Bytes>>,
    versions: Option<u32>,
    times: Option<Range<u64>>,
    filter: Option<Filter>,
    attributes: Vec<pb::NamedBytes>,
}

impl Selection {
    fn check(&self) -> Result<()> {
        match (self.versions, &self.times) {
            (Some(0), _) => Err(error!(InvalidInput, "a read needs at least one version")),
            (_, Some(times)) if times.start > times.end => {
                Err(error!(InvalidInput, "the time range {times:?} is reversed"))
            }
            _ => Ok(()),
        }
    }

    /// As a get of no row.
    fn message(&self) -> pb::Get {
        let family = |(name, qualifiers): (&Bytes, &BTreeSet<_>)| pb::Family {
            name: name.clone(),
            qualifiers: qualifiers.iter().cloned().collect(),
        };
        let times = |times: &Range<u64>| pb::TimeRange {
            from: Some(times.start.min(LATEST)),
            to: Some(times.end.min(LATEST)),
        };
        pb::Get {
            families: self.families.iter().map(family).collect(),
            versions: self.versions.map(|count| count.min(MAX_COUNT)),
            time_range: self.times.as_ref().map(times),
            filter: self.filter.as_ref().map(Filter::encode),
            attributes: self.attributes.clone(),
            ..Default::default()
        }
    }
}

/// The choices that gets and scans both offer.
macro_rules! selection {
    () => {
        /// Returns this family. Unless a family or a column is named, all are returned.
        pub fn family(mut self, family: impl AsRef<[u8]>) -> Self {
            self.selection
                .families
                .insert(Bytes::copy_from_slice(family.as_ref()), BTreeSet::new());
            self
        }

        /// Returns this column.
        pub fn column(mut self, family: impl AsRef<[u8]>, qualifier: impl AsRef<[u8]>) -> Self {
            let [family, qualifier] =
                [family.as_ref(), qualifier.as_ref()].map(Bytes::copy_from_slice);
            if self.selection.families.get(&family).is_none_or(|named| !named.is_empty()) {
                self.selection.families.entry(family).or_default().insert(qualifier);
            }
            self
        }

        /// Returns up to this many versions of each column, and not just the newest.
        pub fn versions(mut self, count: u32) -> Self {
            self.selection.versions = Some(count);
            self
        }

        /// Returns only the versions whose timestamps are in this range.
        pub fn time_range(mut self, timestamps: Range<u64>) -> Self {
            self.selection.times = Some(timestamps);
            self
        }

        /// Returns only what this filter keeps. It replaces any earlier one; [`Filter::all`] combines several.
        pub fn filter(mut self, filter: Filter) -> Self {
            self.selection.filter = Some(filter);
            self
        }

        /// Attaches an attribute, such as one that a coprocessor reads.
        pub fn attribute(mut self, name: impl Into<String>, value: impl AsRef<[u8]>) -> Self {
            self.selection.attributes.push(attribute(name, value));
            self
        }
    };
}

/// A read of one row.
#[derive(Clone, Debug)]
#[must_use]
pub struct Get {
    pub(crate) row: Bytes,
    selection: Selection,
}

impl Get {
    /// Reads the newest version of each column of `row`.
    pub fn new(row: impl AsRef<[u8]>) -> Self {
        Self { row: Bytes::copy_from_slice(row.as_ref()), selection: Selection::default() }
    }

    selection!();

    pub(crate) fn check(&self) -> Result<()> {
        check_row(&self.row).and(self.selection.check())
    }

    /// Roughly the bytes that it adds to a request. A column counts for more than its name, since a server keeps an
    /// object for each.
    pub(crate) fn size(&self) -> usize {
        const COLUMN_BYTES: usize = 16;
        let Selection { families, filter, attributes, .. } = &self.selection;
        let columns = families.values().flatten().map(|qualifier| COLUMN_BYTES + qualifier.len());
        let filter = filter.iter().map(|filter| filter.0.body.len());
        self.row.len() + columns.chain(filter).sum::<usize>() + size_of_attributes(attributes)
    }

    pub(crate) fn message(&self) -> pb::Get {
        pb::Get { row: self.row.clone(), ..self.selection.message() }
    }
}

/// A read of a range of rows, in the order of their keys.
#[derive(Clone, Debug)]
#[must_use]
pub struct Scan {
    pub(crate) low: Bound<Bytes>,
    pub(crate) high: Bound<Bytes>,
    pub(crate) is_reversed: bool,
    pub(crate) limit: u64,
    pub(crate) batch_rows: u32,
    batch_cells: Option<u32>,
    pub(crate) renews: bool,
    selection: Selection,
}

impl Scan {
    /// Reads the whole table.
    pub fn all() -> Self {
        Self::range::<&[u8]>(..)
    }

    /// Reads the rows in a range, such as `"a".."m"` or `"m"..`.
    pub fn range<K: AsRef<[u8]>>(rows: impl RangeBounds<K>) -> Self {
        let [low, high] = [rows.start_bound(), rows.end_bound()]
            .map(|bound| bound.map(|row| Bytes::copy_from_slice(row.as_ref())));
        Self {
            low,
            high,
            is_reversed: false,
            limit: u64::MAX,
            batch_rows: MAX_COUNT,
            batch_cells: None,
            renews: false,
            selection: Selection::default(),
        }
    }

    /// Reads the rows whose keys start with `prefix`.
    pub fn prefix(prefix: impl AsRef<[u8]>) -> Self {
        let prefix = prefix.as_ref();
        let Some(last) = prefix.iter().rposition(|byte| *byte != u8::MAX) else {
            return Self::range(prefix..);
        };
        Self::range(prefix..&[&prefix[..last], &[prefix[last] + 1]].concat())
    }

    selection!();

    /// Returns the same rows, from the last to the first.
    pub fn reverse(self) -> Self {
        Self { is_reversed: true, ..self }
    }

    /// Ends after this many rows.
    pub fn limit(self, rows: u64) -> Self {
        Self { limit: rows, ..self }
    }

    /// Fetches at most this many rows at a time. In any case a batch ends at about 2 MiB.
    pub fn batch_rows(self, rows: u32) -> Self {
        Self { batch_rows: rows.clamp(1, MAX_COUNT), ..self }
    }

    /// Fetches a row in parts of at most this many cells, as Java's `setBatch` does. The row is still returned whole.
    /// HBase refuses that with a filter which has to see whole rows.
    pub fn batch_cells(self, cells: u32) -> Self {
        Self { batch_cells: Some(cells.clamp(1, MAX_COUNT)), ..self }
    }

    /// Renews the lease of the server's scanner while you are busy with a batch, so that the scan keeps its view of
    /// the region. Otherwise a scanner whose lease has ended is replaced by a new one, which sees later writes.
    pub fn renew(self) -> Self {
        Self { renews: true, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let rows = [&self.low, &self.high].into_iter().filter_map(row_of);
        rows.filter(|row| !row.is_empty()).try_for_each(|row| check_row(row))?;
        self.selection.check()
    }

    /// Whether it can return no row. To HBase an empty key means no bound, so such a scan must not be sent.
    pub(crate) fn is_empty(&self) -> bool {
        self.limit == 0
            || match (&self.low, &self.high) {
                (_, Bound::Included(high) | Bound::Excluded(high)) if high.is_empty() => true,
                (Bound::Included(low), Bound::Included(high)) => low > high,
                (low, high) => row_of(low).zip(row_of(high)).is_some_and(|(low, high)| low >= high),
            }
    }

    pub(crate) fn message(&self) -> pb::Scan {
        const BATCH_BYTES: u64 = 2 << 20;
        let pb::Get { families, versions, time_range, filter, attributes, .. } =
            self.selection.message();
        let (start, stop) =
            if self.is_reversed { (&self.high, &self.low) } else { (&self.low, &self.high) };
        pb::Scan {
            start: row_of(start).cloned().unwrap_or_default(),
            includes_start: Some(!matches!(start, Bound::Excluded(_))),
            stop: row_of(stop).cloned().unwrap_or_default(),
            includes_stop: Some(matches!(stop, Bound::Included(row) if !row.is_empty())),
            is_reversed: self.is_reversed,
            max_result_size: BATCH_BYTES,
            families,
            versions,
            time_range,
            filter,
            attributes,
            batch: self.batch_cells,
            ..Default::default()
        }
    }
}

pub(crate) fn row_of(bound: &Bound<Bytes>) -> Option<&Bytes> {
    match bound {
        Bound::Included(row) | Bound::Excluded(row) => Some(row),
        Bound::Unbounded => None,
    }
}
