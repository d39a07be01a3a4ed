//! The scans or compactions that are under way on a server, for a client that asks for a list.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

pub(super) struct Activities<T>(Arc<Mutex<BTreeMap<u64, T>>>);

/// Keeps an activity in its list until this is dropped.
pub(super) struct Listing<T> {
    list: Activities<T>,
    id: u64,
}

impl<T> Activities<T> {
    pub(super) fn new() -> Self {
        Self(Arc::default())
    }

    pub(super) fn add(&self, id: u64, activity: T) -> Listing<T> {
        self.0.lock().insert(id, activity);
        Listing { list: Self(self.0.clone()), id }
    }

    pub(super) fn get<D>(&self, id: u64, describe: impl Fn(&T) -> D) -> Option<D> {
        self.0.lock().get(&id).map(describe)
    }

    pub(super) fn describe<D>(&self, describe: impl Fn(&T) -> D) -> Vec<D> {
        self.0.lock().values().map(describe).collect()
    }
}

impl<T> Listing<T> {
    pub(super) fn update(&self, change: impl FnOnce(&mut T)) {
        self.list.0.lock().get_mut(&self.id).map(change);
    }
}

impl<T> Drop for Listing<T> {
    fn drop(&mut self) {
        self.list.0.lock().remove(&self.id);
    }
}
