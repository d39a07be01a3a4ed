//! A value that tasks can wait on. Unlike `tokio::sync::watch`, it wakes them in a fixed order.

use parking_lot::Mutex;
use tokio::sync::Notify;

#[derive(Debug, Default)]
pub(crate) struct Watched<T> {
    value: Mutex<T>,
    changed: Notify,
}

impl<T> Watched<T> {
    pub(crate) fn read<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        read(&self.value.lock())
    }

    pub(crate) fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut self.value.lock());
        self.changed.notify_waiters();
        result
    }

    /// Makes a change that nobody is waiting for.
    pub(crate) fn quietly<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        change(&mut self.value.lock())
    }

    /// Resolves at the first update after this call, whenever it is first polled.
    pub(crate) fn changed(&self) -> impl Future<Output = ()> {
        self.changed.notified()
    }

    /// Waits until `check` returns something. A change that `check` makes wakes nobody.
    pub(crate) async fn wait_for<R>(&self, mut check: impl FnMut(&mut T) -> Option<R>) -> R {
        loop {
            let changed = self.changed();
            if let Some(result) = check(&mut self.value.lock()) {
                return result;
            }
            changed.await;
        }
    }
}
