//! HBase's rules for raw scans, flushes and compactions, applied to one family of one row.
//!
//! HBase walks each column from the newest timestamp to the oldest, with its puts and tombstones mixed, and
//! leaves the column at the first entry that shows the rest to be of no use. Which tombstones it keeps depends
//! on that order: a flush that leaves a column also drops the older tombstones in it.

use std::cmp::Reverse;
use std::ops::Range;

use bytes::Bytes;

use super::tombstones::{Hides, Tombstones};
use super::{KeepDeleted, Policy, Retention};
use crate::{Entry, EntryKind, Scope};

/// Everything that is stored for one family in one row.
#[derive(Debug)]
pub struct FamilyCells {
    /// The family.
    pub name: Bytes,
    /// The family's tombstones, and then each column's entries. Each group is newest first.
    entries: Vec<Entry>,
    retention: Retention,
    now: u64,
}

/// What a flush or a compaction knows of the tablet.
#[derive(Clone, Copy, Debug)]
#[allow(clippy::exhaustive_structs, reason = "only minicluster uses it")]
pub struct Pruning {
    /// Writes after this sequence displace nothing, since a scanner that does not see them is still open.
    pub read_point: u64,
    /// Present if it rewrites all the tablet's files: the least timestamp of the family's puts in them.
    pub earliest_put: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Keep,
    Skip,
    LeaveColumn,
}

/// The state of a walk.
struct Walk {
    retention: Retention,
    now: u64,
    family_deletes: Tombstones,
    column_deletes: Tombstones,
    /// How many of the column's puts have been counted.
    versions: u32,
    /// The timestamp and kind of the last entry that was kept in the column.
    last: Option<(u64, EntryKind)>,
}

impl FamilyCells {
    /// Divides a row's entries, which are in key order. HBase has no tombstone for a whole row, so each family
    /// gets one of its own in place of that.
    pub fn of_row(mut row: Vec<Entry>, policy: &Policy, now: u64) -> Vec<Self> {
        let count = row.iter().take_while(|entry| entry.kind() == EntryKind::DeleteRow).count();
        let (row_deletes, mut families) = (Vec::from_iter(row.drain(..count)), Vec::new());
        while let Some(last) = row.last() {
            let name = Bytes::from(last.key.family().into_owned());
            let start = row.partition_point(|entry| *entry.key.family() < *name);
            let mut entries =
                if start == 0 { std::mem::take(&mut row) } else { row.split_off(start) };
            entries.extend(row_deletes.iter().filter_map(|delete| {
                let (key, scope) = (&delete.key, Scope::Family(&name));
                Some(Entry::delete(&key.row(), scope, delete.hides()?, key.sequence()))
            }));
            if entries.iter().any(|entry| entry.key.is_tombstone()) {
                let newest_first = |it: &Entry| Reverse((it.key.timestamp(), it.kind()));
                entries.sort_by(|a, b| {
                    (a.key.scope(), newest_first(a)).cmp(&(b.key.scope(), newest_first(b)))
                });
            }
            families.push(Self { retention: policy.of(&name), name, entries, now });
        }
        families.reverse();
        families
    }

    /// The entries that a raw scan gets, in HBase's order: tombstones, what they hide, and up to so many
    /// `versions`, even if they are too many or too old for the family.
    pub fn read_raw(mut self, times: &Range<u64>, versions: u32) -> Vec<Entry> {
        self.retention.ttl = None;
        self.walk(|walk, entry| match entry.key.timestamp() {
            timestamp if timestamp >= times.end => Verdict::Skip,
            timestamp if timestamp < times.start => Verdict::LeaveColumn,
            _ => walk.count(entry, versions),
        })
    }

    /// The entries that a flush or a compaction writes, in key order.
    pub fn prune(self, Pruning { read_point, earliest_put }: Pruning) -> Vec<Entry> {
        let Retention { max_versions, keep_deleted, .. } = self.retention;
        let mut kept = self.walk(|walk, entry| {
            let (timestamp, is_new) = (entry.key.timestamp(), entry.key.sequence() > read_point);
            if !entry.key.is_tombstone() {
                let count = |walk: &mut Walk| match is_new {
                    true => Verdict::Keep,
                    false => walk.count(entry, max_versions),
                };
                return walk.check_deleted(timestamp).unwrap_or_else(|| count(walk));
            } else if is_new {
                return Verdict::Keep;
            }
            let keeps_deleted = match keep_deleted {
                KeepDeleted::UntilExpiry => !walk.has_expired(timestamp),
                other => other == KeepDeleted::Yes,
            };
            if !keeps_deleted {
                walk.note_delete(entry);
            }
            match earliest_put {
                None => Verdict::Keep,
                Some(_) if !keeps_deleted => Verdict::Skip,
                Some(earliest) if timestamp < earliest => Verdict::LeaveColumn,
                Some(_) => walk.count(entry, max_versions),
            }
        });
        kept.sort_by(|a, b| a.key.cmp(&b.key));
        kept
    }

    /// Drops what has expired, and lets `judge` decide about the rest.
    fn walk(self, mut judge: impl FnMut(&mut Walk, &Entry) -> Verdict) -> Vec<Entry> {
        let Self { mut entries, retention, now, .. } = self;
        let [family_deletes, column_deletes] = [(); 2].map(|()| Tombstones::default());
        let mut walk =
            Walk { retention, now, family_deletes, column_deletes, versions: 0, last: None };
        let (mut column, mut has_left) = (Vec::new(), false);
        entries.retain(|entry| {
            if entry.key.scope() != column {
                entry.key.scope().clone_into(&mut column);
                walk.column_deletes.clear();
                (walk.versions, walk.last, has_left) = (0, None, false);
            }
            let timestamp = entry.key.timestamp();
            let verdict = if has_left || retention.min_versions == 0 && walk.has_expired(timestamp)
            {
                Verdict::LeaveColumn
            } else if entry.ttl().is_some_and(|ttl| now.saturating_sub(timestamp) >= ttl) {
                Verdict::Skip
            } else {
                judge(&mut walk, entry)
            };
            has_left = verdict == Verdict::LeaveColumn;
            verdict == Verdict::Keep
        });
        entries
    }
}

impl Walk {
    /// Whether the family's time to live has passed for this timestamp.
    fn has_expired(&self, timestamp: u64) -> bool {
        self.retention.ttl.is_some_and(|ttl| self.now.saturating_sub(timestamp) >= ttl)
    }

    fn note_delete(&mut self, tombstone: &Entry) {
        let deletes = match tombstone.kind() {
            EntryKind::DeleteVersion | EntryKind::DeleteColumn => &mut self.column_deletes,
            _ => &mut self.family_deletes,
        };
        deletes.add(tombstone.bound..=tombstone.key.timestamp());
    }

    /// The verdict on a put that is deleted. The column is left if the tombstone hides all older versions too.
    /// HBase goes by the family's tombstones first, even where one of the column's would hide more.
    fn check_deleted(&self, timestamp: u64) -> Option<Verdict> {
        let scopes = [&self.family_deletes, &self.column_deletes];
        Some(match scopes.into_iter().find_map(|deletes| deletes.hide(timestamp, None))? {
            Hides::Version => Verdict::Skip,
            Hides::AlsoOlderVersions => Verdict::LeaveColumn,
        })
    }

    /// Applies a `limit` on versions, and the time to live beyond the least number of versions.
    fn count(&mut self, entry: &Entry, limit: u32) -> Verdict {
        let (timestamp, kind) = (entry.key.timestamp(), entry.kind());
        if self.last.replace((timestamp, kind)) == Some((timestamp, kind)) {
            return Verdict::Skip;
        }
        self.versions += u32::from(kind == EntryKind::Put);
        let is_spared = self.versions <= self.retention.min_versions;
        match self.versions <= limit && (is_spared || !self.has_expired(timestamp)) {
            true => Verdict::Keep,
            false => Verdict::LeaveColumn,
        }
    }
}
