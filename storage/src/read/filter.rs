//! Decides which stored entries are visible, and where the next one can be.
//!
//! In order: puts outside the [`Window`] are dropped; of several with one timestamp only the last written
//! counts, unless the policy keeps ties; expired puts and those under a tombstone are dropped; of the rest, the
//! newest few are kept.

use std::sync::Arc;

use super::tombstones::{Hides, Tombstones};
use super::{KeepDeleted, Policy, Retention, Window};
use crate::model::key;
use crate::{EntryRef, Key};

/// Is shown each row's entries in key order.
#[derive(Debug)]
pub(super) struct Filter {
    policy: Arc<Policy>,
    window: Option<Arc<Window>>,
    /// Absent if no limit applies, not even the policy's.
    versions: Option<u32>,
    now: u64,
    /// The tombstones around the current position, by scope: at most a row's, a family's and a column's.
    scopes: Vec<(Vec<u8>, Tombstones)>,
    /// The encoded column of the last put.
    column_scope: Vec<u8>,
    column: CurrentColumn,
}

#[derive(Debug, Default)]
struct CurrentColumn {
    retention: Retention,
    /// The window's first timestamp and its end.
    since: u64,
    until: Option<u64>,
    /// See [`Window::named_families`].
    takes_first_expired: bool,
    last_timestamp: Option<u64>,
    /// How many versions have been visible.
    versions: u32,
    /// Whether no older version can be visible.
    is_done: bool,
}

impl Filter {
    pub(super) fn new(
        policy: Arc<Policy>,
        window: Option<Arc<Window>>,
        versions: Option<u32>,
        now: u64,
    ) -> Self {
        let (scopes, column_scope, column) = Default::default();
        Self { policy, window, versions, now, scopes, column_scope, column }
    }

    pub(super) fn admits(&mut self, entry: EntryRef<'_>) -> bool {
        let key = entry.key;
        self.scopes.retain(|(scope, _)| key.scope().starts_with(scope));
        if let Some(hidden) = entry.hides() {
            if self.scopes.last().is_none_or(|(scope, _)| scope != key.scope()) {
                self.scopes.push((key.scope().to_vec(), Tombstones::default()));
            }
            let (_, tombstones) = self.scopes.last_mut().expect("the key's scope is there");
            tombstones.add(hidden);
            return false;
        }
        if self.column_scope != key.scope() {
            self.enter_column(key);
        }
        !self.column.is_done && self.admits_put(entry)
    }

    fn enter_column(&mut self, key: Key<&[u8]>) {
        key.scope().clone_into(&mut self.column_scope);
        let mut retention = self.policy.retention(key);
        retention.max_versions =
            self.versions.map_or(u32::MAX, |asked| asked.min(retention.max_versions));
        let is_done = retention.max_versions == 0;
        self.column = CurrentColumn { retention, is_done, ..CurrentColumn::default() };
        if let Some(window) = &self.window {
            let times = window.times(key);
            (self.column.since, self.column.until) = (times.start, Some(times.end));
            self.column.takes_first_expired =
                retention.min_versions > 0 && window.named_families.contains(&*key.family());
        }
    }

    fn admits_put(&mut self, put: EntryRef<'_>) -> bool {
        let (column, timestamp) = (&mut self.column, put.key.timestamp());
        let has_expired = |ttl| self.now.saturating_sub(timestamp) >= ttl;
        let has_own_expired = put.ttl().is_some_and(has_expired);
        if column.until.is_some_and(|until| timestamp >= until)
            || has_own_expired && self.policy.expiry_uncovers
        {
            return false;
        }
        let always_counts =
            self.policy.keeps_ties || self.versions.is_none() && put.key.sequence() == 0;
        if column.last_timestamp.replace(timestamp) == Some(timestamp) && !always_counts {
            return false;
        }

        let Retention { max_versions, ttl, min_versions, keep_deleted } = column.retention;
        let horizon = column.until.filter(|_| keep_deleted != KeepDeleted::No);
        let hidden = self.scopes.iter().filter_map(|(_, it)| it.hide(timestamp, horizon)).max();
        let is_old = ttl.is_some_and(has_expired);
        let is_spared = column.versions < min_versions || column.takes_first_expired;
        column.is_done = timestamp < column.since
            || hidden == Some(Hides::AlsoOlderVersions)
            || is_old && !is_spared;
        if column.is_done || hidden.is_some() || has_own_expired {
            return false;
        }
        column.versions += 1;
        column.is_done =
            column.versions == max_versions || is_old && column.versions >= min_versions;
        true
    }

    /// Where to go on after `entry`, the last that it was shown, if the entries up to there make no difference.
    pub(super) fn skip_target(&self, entry: EntryRef<'_>) -> Option<Vec<u8>> {
        let (scope, timestamp) = (entry.key.scope(), entry.key.timestamp());
        if let Some(hidden) = entry.hides() {
            let counts = self.window.as_ref().is_none_or(|it| timestamp < it.earliest_end());
            return (counts && *hidden.start() == 0).then(|| key::after_tombstones(scope));
        }
        match self.column {
            CurrentColumn { is_done: true, .. } | CurrentColumn { until: Some(0), .. } => {
                Some(key::after(scope))
            }
            CurrentColumn { until: Some(until), .. } if timestamp >= until => {
                Some(key::before_version(scope, until - 1))
            }
            _ => None,
        }
    }
}
