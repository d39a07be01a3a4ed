//! The memory that a server's open scanners hold between requests.
//!
//! Besides bytes of its own, a scanner keeps the memtables of its view, even once they have been flushed. Many
//! scanners can share a memtable, which then counts once.

use std::collections::BTreeMap;
use std::sync::Arc;

use minicluster_storage::internal::Memtable;
use parking_lot::Mutex;

/// What one scanner holds.
#[derive(Clone, Default)]
pub(crate) struct Footprint {
    pub(crate) bytes: usize,
    pub(super) memtables: Vec<Arc<Memtable>>,
}

impl Footprint {
    pub(crate) fn plus(self, bytes: usize) -> Self {
        Self { bytes: self.bytes + bytes, ..self }
    }
}

pub(super) struct Budget {
    limit: usize,
    usage: Arc<Mutex<Usage>>,
}

#[derive(Default)]
struct Usage {
    bytes: usize,
    /// By address, each with the number of scanners that hold it.
    memtables: BTreeMap<usize, (Arc<Memtable>, usize)>,
}

/// A footprint, which counts against the budget until this is dropped.
pub(super) struct Charge {
    usage: Arc<Mutex<Usage>>,
    footprint: Footprint,
}

impl Budget {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, usage: Arc::default() }
    }

    pub(super) fn limit(&self) -> usize {
        self.limit
    }

    pub(super) fn charge(&self, footprint: Footprint) -> Charge {
        let mut usage = self.usage.lock();
        usage.bytes += footprint.bytes;
        for memtable in &footprint.memtables {
            usage.memtables.entry(address(memtable)).or_insert_with(|| (memtable.clone(), 0)).1 +=
                1;
        }
        Charge { usage: self.usage.clone(), footprint }
    }

    /// A memtable that still takes writes grows, so each is measured afresh.
    pub(super) fn is_exceeded(&self) -> bool {
        let usage = self.usage.lock();
        let memtables: usize = usage.memtables.values().map(|(memtable, _)| memtable.size()).sum();
        usage.bytes + memtables > self.limit
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        let mut usage = self.usage.lock();
        usage.bytes -= self.footprint.bytes;
        for key in self.footprint.memtables.iter().map(address) {
            match usage.memtables.get_mut(&key) {
                Some((_, holders @ 2..)) => *holders -= 1,
                _ => _ = usage.memtables.remove(&key),
            }
        }
    }
}

fn address(memtable: &Arc<Memtable>) -> usize {
    Arc::as_ptr(memtable).addr()
}
