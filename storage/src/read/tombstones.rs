//! Which timestamps the tombstones of one row, family or column hide.

use std::ops::RangeInclusive;

/// Tombstones are added newest first.
#[derive(Debug, Default)]
pub(super) struct Tombstones(Vec<Tombstone>);

#[derive(Debug)]
struct Tombstone {
    newest: u64,
    oldest: u64,
    /// The oldest timestamp that it or a newer tombstone hides.
    reach: u64,
}

/// What tombstones do to a put. The greater hides more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hides {
    Version,
    AlsoOlderVersions,
}

impl Tombstones {
    pub(super) fn add(&mut self, hidden: RangeInclusive<u64>) {
        let (oldest, newest) = hidden.into_inner();
        let reach = self.0.last().map_or(oldest, |newer| newer.reach.min(oldest));
        self.0.push(Tombstone { newest, oldest, reach });
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Whether they hide a put with this `timestamp`. Those at or after a `horizon` do not count.
    pub(super) fn hide(&self, timestamp: u64, horizon: Option<u64>) -> Option<Hides> {
        let newer = &self.0[..self.0.partition_point(|it| it.newest >= timestamp)];
        let reach = match horizon {
            Some(horizon) if newer.first()?.newest >= horizon => {
                let counted = newer.iter().rev().take_while(|it| it.newest < horizon);
                counted.map(|it| it.oldest).min()?
            }
            _ => newer.last()?.reach,
        };
        match reach {
            0 => Some(Hides::AlsoOlderVersions),
            _ => (reach <= timestamp).then_some(Hides::Version),
        }
    }
}
