//! The settings that decide which versions a reader sees.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bytes::Bytes;

use crate::Key;

/// How much of a cell's history stays visible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Retention {
    /// How many versions.
    pub max_versions: u32,
    /// For how many milliseconds after its timestamp each does.
    pub ttl: Option<u64>,
    /// How many of the newest versions outlive that time.
    pub min_versions: u32,
    /// What [pruning](super::FamilyCells::prune) does with deleted versions.
    pub keep_deleted: KeepDeleted,
}

/// Whether deleted versions stay stored, for reads of a time before their deletion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(clippy::exhaustive_enums, reason = "only minicluster uses it")]
pub enum KeepDeleted {
    /// They go.
    No,
    /// They stay like any others.
    Yes,
    /// They stay until their tombstone has outlived the family's time to live.
    UntilExpiry,
}

impl Retention {
    /// A retention with these limits.
    pub fn new(max_versions: u32, ttl: Option<u64>) -> Self {
        Self { max_versions, ttl, min_versions: 0, keep_deleted: KeepDeleted::No }
    }

    /// Spares this many of the newest versions from the time to live.
    pub fn min_versions(self, min_versions: u32) -> Self {
        Self { min_versions, ..self }
    }
}

/// One version, for ever.
impl Default for Retention {
    fn default() -> Self {
        Self::new(1, None)
    }
}

/// The [`Retention`] of each family of a table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Policy {
    /// For families that are not listed.
    pub default: Retention,
    /// For particular families.
    pub families: BTreeMap<Bytes, Retention>,
    /// Whether a put whose own time to live has passed uncovers an earlier put with the same timestamp.
    pub expiry_uncovers: bool,
    /// Whether puts with one key and timestamp are all versions, the last written first.
    pub keeps_ties: bool,
}

impl Policy {
    /// How much of its history `family` keeps.
    pub fn of(&self, family: &[u8]) -> Retention {
        self.families.get(family).copied().unwrap_or(self.default)
    }

    pub(super) fn retention(&self, key: Key<&[u8]>) -> Retention {
        if self.families.is_empty() {
            return self.default;
        }
        self.of(&key.family())
    }
}

/// The timestamps that a reader wants, by HBase's rules. A version outside them does not count towards its
/// family's limit, so a window reaches versions that are otherwise surplus. Where deleted versions are kept,
/// the reader sees a row as it was at the window's end.
#[derive(Clone, Debug)]
#[allow(clippy::exhaustive_structs, reason = "only minicluster uses it")]
pub struct Window {
    /// For families that are not listed.
    pub times: Range<u64>,
    /// For particular families.
    pub family_times: BTreeMap<Bytes, Range<u64>>,
    /// The families in which the reader has named columns. There HBase takes a version before it looks at its
    /// age, so a family with a least number of versions also gives the first expired version beyond that.
    pub named_families: BTreeSet<Bytes>,
}

impl Window {
    /// The timestamps that are wanted of `family`.
    pub fn of(&self, family: &[u8]) -> &Range<u64> {
        self.family_times.get(family).unwrap_or(&self.times)
    }

    pub(super) fn times(&self, key: Key<&[u8]>) -> &Range<u64> {
        if self.family_times.is_empty() { &self.times } else { self.of(&key.family()) }
    }

    pub(super) fn earliest_end(&self) -> u64 {
        self.family_times.values().map(|times| times.end).fold(self.times.end, u64::min)
    }
}
