//! The points on which Accumulo's data model departs from HBase's. A table follows one or the other on each.
//!
//! They decide what stored cells mean, so they are fixed when the table is created.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::record;

/// The default is HBase's model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Conventions {
    /// Puts with one key and timestamp all survive, and the last written comes first.
    #[serde(skip_serializing_if = "record::is_default")]
    pub(crate) keeps_ties: bool,
    /// Timestamps are ordered as signed numbers.
    #[serde(skip_serializing_if = "record::is_default")]
    pub(crate) signed_timestamps: bool,
    /// A tablet's timestamps count its mutations, and owe nothing to the clock.
    #[serde(skip_serializing_if = "record::is_default")]
    pub(crate) logical_time: bool,
    /// A delete is a cell like any other, which iterators see in a flush or a compaction. It has to be for one
    /// column, and hides every version up to its own.
    #[serde(skip_serializing_if = "record::is_default")]
    pub(crate) shows_deletes: bool,
    /// A split point is the last row of the lower tablet, and not the first of the upper one.
    #[serde(skip_serializing_if = "record::is_default")]
    pub(crate) inclusive_splits: bool,
}

impl Conventions {
    pub(crate) fn accumulo(logical_time: bool) -> Self {
        Self {
            keeps_ties: true,
            signed_timestamps: true,
            logical_time,
            shows_deletes: true,
            inclusive_splits: true,
        }
    }

    /// Turns a timestamp into the number that is stored for it, or that number back into the timestamp. Storage
    /// orders unsigned numbers, so a signed one has its top bit flipped.
    pub(crate) fn flip(self, timestamp: u64) -> u64 {
        timestamp ^ u64::from(self.signed_timestamps) << 63
    }

    /// The row at which a tablet starts if its table is split at `point`. With inclusive splits that is the
    /// successor of `point`, unless `point` is itself a successor, which ends in a zero byte.
    pub(crate) fn boundary(self, point: Bytes) -> Bytes {
        match self.inclusive_splits && !point.ends_with(&[0]) {
            true => successor(&point),
            false => point,
        }
    }
}

/// The least row that comes after `row`.
pub(crate) fn successor(row: &[u8]) -> Bytes {
    [row, &[0]].concat().into()
}
