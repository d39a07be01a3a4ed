//! The identity of a tablet.

use std::fmt;

use bytes::Bytes;
use minicluster_storage::RowRange;
use serde::{Deserialize, Serialize};

use super::{Spot, TableId, record};

/// A tablet: a range of rows of one table.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Extent {
    pub(crate) table: TableId,
    #[serde(with = "record::rows")]
    pub(crate) rows: RowRange,
}

impl Extent {
    /// The metadata table's only tablet.
    pub(crate) fn metadata() -> Self {
        Self::whole(TableId::METADATA)
    }

    pub(crate) fn whole(table: TableId) -> Self {
        Self { table, rows: RowRange::all() }
    }

    /// The tablets that `splits`, which are sorted and inside this one, divide it into.
    pub(crate) fn divide(&self, splits: &[Bytes]) -> Vec<Self> {
        let starts = [self.rows.start()].into_iter().chain(splits);
        let ends = splits.iter().map(Some).chain([self.rows.end()]);
        let rows = starts.zip(ends).map(|(start, end)| RowRange::new(start.clone(), end.cloned()));
        rows.map(|rows| Self { table: self.table, rows }).collect()
    }

    pub(crate) fn contains(&self, table: TableId, spot: Spot<'_>) -> bool {
        self.table == table && spot.is_in(&self.rows)
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.table == other.table && !self.rows.intersect(&other.rows).is_empty()
    }

    /// The table.
    pub fn table(&self) -> TableId {
        self.table
    }

    /// The rows.
    pub fn rows(&self) -> &RowRange {
        &self.rows
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.table {
            TableId::METADATA => write!(f, "metadata{}", self.rows),
            table => write!(f, "#{table}{}", self.rows),
        }
    }
}

impl fmt::Debug for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
