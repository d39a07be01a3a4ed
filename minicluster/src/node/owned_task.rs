//! A node's task that ends when its owner is dropped.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use super::Node;

/// Dropping this drops the task's future there and then, not at some later poll. It waits for a poll
/// that is running, so the task must not drop its own owner.
pub(crate) struct OwnedTask(Arc<Mutex<Slot>>);

struct Slot {
    future: Option<BoxFuture<'static, ()>>,
    waker: Waker,
}

impl Node {
    pub(crate) fn spawn_owned(&self, task: impl Future<Output = ()> + Send + 'static) -> OwnedTask {
        let slot = Slot { future: Some(Box::pin(task)), waker: Waker::noop().clone() };
        let owner = OwnedTask(Arc::new(Mutex::new(slot)));
        // The node is an owner too, so that the future also goes when it ends or the node dies.
        let for_node = OwnedTask(owner.0.clone());
        self.spawn(poll_fn(move |cx| {
            let Slot { future, waker } = &mut *for_node.0.lock();
            waker.clone_from(cx.waker());
            future.as_mut().map_or(Poll::Ready(()), |future| future.as_mut().poll(cx))
        }));
        owner
    }
}

impl Drop for OwnedTask {
    fn drop(&mut self) {
        let mut slot = self.0.lock();
        let future = slot.future.take();
        slot.waker.wake_by_ref();
        // The future may hold the last handle to its node, whose end drops the other owner.
        drop(slot);
        drop(future);
    }
}
