//! Decides which stored entries are visible.
//!
//! In order: of several puts with one timestamp only the last written counts; expired puts and
//! those under a tombstone are dropped; of the rest, the newest few are kept.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use bytes::Bytes;

use crate::{EntryRef, Key};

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
}

impl Policy {
    /// How much of its history `family` keeps.
    pub fn of(&self, family: &[u8]) -> Retention {
        self.families.get(family).copied().unwrap_or(self.default)
    }

    fn retention(&self, key: Key<&[u8]>) -> Retention {
        if self.families.is_empty() {
            return self.default;
        }
        self.of(&key.family())
    }
}

/// Is shown each row's entries in key order.
#[derive(Debug)]
pub(super) struct Filter {
    policy: Arc<Policy>,
    /// Absent if no limit applies, not even the policy's.
    versions: Option<u32>,
    now: u64,
    /// The tombstones around the current position: at most a row's, a family's and a column's.
    scopes: Vec<Hidden>,
    column: Option<CurrentColumn>,
}

#[derive(Debug)]
struct Hidden {
    scope: Vec<u8>,
    /// Disjoint, newest first.
    timestamps: Vec<RangeInclusive<u64>>,
}

impl Hidden {
    /// Tombstones come newest first, so a new one can overlap only the last.
    fn add(&mut self, timestamps: RangeInclusive<u64>) {
        match self.timestamps.last_mut() {
            Some(last) if timestamps.end() >= last.start() => {
                *last = *timestamps.start().min(last.start())..=*last.end();
            }
            _ => self.timestamps.push(timestamps),
        }
    }

    fn hides(&self, timestamp: u64) -> bool {
        let candidate = self.timestamps.partition_point(|range| *range.start() > timestamp);
        self.timestamps.get(candidate).is_some_and(|range| range.contains(&timestamp))
    }
}

#[derive(Debug)]
struct CurrentColumn {
    scope: Vec<u8>,
    last_timestamp: u64,
    retention: Retention,
    /// How many versions have been visible.
    versions: u32,
}

impl Filter {
    pub(super) fn new(policy: Arc<Policy>, versions: Option<u32>, now: u64) -> Self {
        Self { policy, versions, now, scopes: Vec::new(), column: None }
    }

    pub(super) fn admits(&mut self, entry: EntryRef<'_>) -> bool {
        let key = entry.key;
        self.scopes.retain(|hidden| key.scope().starts_with(&hidden.scope));
        if let Some(timestamps) = entry.hides() {
            self.add_tombstone(key, timestamps);
            return false;
        }

        let timestamp = key.timestamp();
        let has_expired = |ttl| self.now.saturating_sub(timestamp) >= ttl;
        if self.policy.expiry_uncovers && entry.ttl().is_some_and(has_expired) {
            return false;
        }
        let column = match &mut self.column {
            Some(column) if column.scope == key.scope() => {
                let always_counts = self.versions.is_none() && key.sequence() == 0;
                if column.last_timestamp == timestamp && !always_counts {
                    return false;
                }
                column.last_timestamp = timestamp;
                column
            }
            column => {
                let mut retention = self.policy.retention(key);
                retention.max_versions =
                    self.versions.map_or(u32::MAX, |asked| asked.min(retention.max_versions));
                let mut scope = column.take().map(|previous| previous.scope).unwrap_or_default();
                key.scope().clone_into(&mut scope);
                column.insert(CurrentColumn {
                    scope,
                    last_timestamp: timestamp,
                    retention,
                    versions: 0,
                })
            }
        };
        let Retention { max_versions, ttl, min_versions, .. } = column.retention;
        let ttl = ttl.filter(|_| column.versions >= min_versions);
        let is_visible = column.versions < max_versions
            && !ttl.into_iter().chain(entry.ttl()).any(has_expired)
            && !self.scopes.iter().any(|hidden| hidden.hides(timestamp));
        column.versions += u32::from(is_visible);
        is_visible
    }

    /// Whether the column of `key`, the last that it was shown, has had all the versions that it may.
    pub(super) fn is_done_with(&self, key: Key<&[u8]>) -> bool {
        self.column.as_ref().is_some_and(|column| {
            column.versions == column.retention.max_versions && column.scope == key.scope()
        })
    }

    fn add_tombstone(&mut self, key: Key<&[u8]>, timestamps: RangeInclusive<u64>) {
        match self.scopes.last_mut() {
            _ if timestamps.is_empty() => {}
            Some(hidden) if hidden.scope == key.scope() => hidden.add(timestamps),
            _ => self
                .scopes
                .push(Hidden { scope: key.scope().to_vec(), timestamps: vec![timestamps] }),
        }
    }
}
