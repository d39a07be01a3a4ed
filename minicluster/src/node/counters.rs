//! Counts of what a node has done, and of what it has open.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Debug, Default)]
pub(crate) struct Counters {
    pub(crate) rpcs: Counter,
    pub(crate) lookups: Counter,
    pub(crate) hints_followed: Counter,
    pub(crate) retries: Counter,
    pub(crate) renewal_tasks: Gauge,
    pub(crate) open_scanners: Gauge,
}

#[derive(Debug, Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub(crate) fn increment(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// Counts the things that exist, by a token that each holds. It cannot drift from the truth.
#[derive(Debug, Default)]
pub(crate) struct Gauge(Arc<()>);

pub(crate) type Counted = Arc<()>;

impl Gauge {
    pub(crate) fn count_one(&self) -> Counted {
        self.0.clone()
    }

    pub(crate) fn get(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }
}
