//! Waking a task only if it is asleep.
//!
//! tokio takes a task that is woken while it runs to be yielding, and rouses another thread to take it over.
//! A node's tasks wake each other several times in each call, and each time would cost a system call.

use std::sync::Arc;
use std::task::{Wake, Waker};

use parking_lot::Mutex;

#[derive(Default)]
pub(super) struct Bell(Mutex<Listener>);

#[derive(Default)]
enum Listener {
    #[default]
    Busy,
    Wanted,
    Asleep(Waker),
}

impl Bell {
    pub(super) fn ring(&self) {
        let mut listener = self.0.lock();
        if let Listener::Asleep(waker) = std::mem::replace(&mut *listener, Listener::Wanted) {
            *listener = Listener::Busy;
            drop(listener);
            waker.wake();
        }
    }

    /// Has the next ring wake `waker`. Returns false instead if one has come while the task was busy.
    pub(super) fn may_sleep(&self, waker: &Waker) -> bool {
        let mut listener = self.0.lock();
        let is_wanted = matches!(*listener, Listener::Wanted);
        *listener = if is_wanted { Listener::Busy } else { Listener::Asleep(waker.clone()) };
        !is_wanted
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.ring();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.ring();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ring_wakes_a_sleeper_once_and_keeps_a_busy_task_from_sleeping() {
        let (bell, task) = (Bell::default(), Arc::<Bell>::default());
        let (waker, was_woken) = (task.clone().into(), || !task.may_sleep(Waker::noop()));
        assert!(bell.may_sleep(&waker));
        bell.ring();
        assert!(was_woken());
        bell.ring();
        assert!(!was_woken());
        assert_eq!([(); 2].map(|()| bell.may_sleep(&waker)), [false, true]);
    }
}
