//! Read points, by which a scanner that is reopened on another server sees the tablet as it did at first.
//!
//! A read point is a write sequence. Sequences are stored with the cells, so they outlast moves, splits and
//! recoveries. While a scanner holds one, flushes and compactions here keep the versions that it sees.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::TabletHandle;

/// How many of a token's bits hold the sequence. The tablet's generation is above them.
const SEQUENCE_BITS: u32 = 44;

/// It is held until its last clone is dropped.
#[derive(Clone)]
pub(crate) struct ReadPoint {
    pub(super) sequence: Arc<u64>,
    generation: u32,
}

impl ReadPoint {
    /// A positive number by which a client can ask for this read point again, if it fits in one.
    pub(crate) fn token(&self) -> Option<u64> {
        let (generation, position) = (u64::from(self.generation), *self.sequence + 1);
        (generation >> (63 - SEQUENCE_BITS) == 0 && position >> SEQUENCE_BITS == 0)
            .then_some(generation << SEQUENCE_BITS | position)
    }
}

/// The read points that are held on one tablet.
#[derive(Default)]
pub(super) struct ReadPoints(Mutex<Vec<Weak<u64>>>);

impl ReadPoints {
    pub(super) fn least(&self) -> u64 {
        self.0.lock().iter().filter_map(|held| Some(*held.upgrade()?)).min().unwrap_or(u64::MAX)
    }

    fn hold(&self, sequence: u64) -> Arc<u64> {
        let (mut held, sequence) = (self.0.lock(), Arc::new(sequence));
        if held.len() == held.capacity() {
            held.retain(|other| other.strong_count() > 0);
        }
        held.push(Arc::downgrade(&sequence));
        sequence
    }
}

impl TabletHandle {
    /// Holds the read point that has this `token`, or else the present one. A token from before a merge gives
    /// the present too, since the merged tablets numbered their writes separately.
    ///
    /// Only a pruned table has read points. In any other, a compaction would not respect them.
    pub(crate) fn hold_read_point(&self, token: u64) -> Option<ReadPoint> {
        let tablet = &self.tablet;
        let is_valid = token >> SEQUENCE_BITS >= u64::from(tablet.merged);
        let earlier = (token % (1 << SEQUENCE_BITS)).checked_sub(1).filter(|_| is_valid);
        let sequence = earlier.unwrap_or(u64::MAX).min(tablet.visible_sequence());
        let hold = || ReadPoint {
            sequence: tablet.read_points.hold(sequence),
            generation: tablet.generation,
        };
        self.rules().settings.is_pruned().then(hold)
    }
}
