//! The state that a server keeps between the calls of a writer.

use std::collections::BTreeMap;
use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard};
use tokio::time::Instant;

use crate::front_end::accumulo::exception::{Answer, Exception};
use crate::node::Node;

/// A session that has been idle for this long may be dropped. It is Accumulo's default.
pub(super) const LIFETIME: Duration = Duration::from_secs(60);
const MAX_SESSIONS: usize = 10_000;

pub(super) struct Sessions<S> {
    node: Node,
    open: Arc<Mutex<BTreeMap<i64, Open<S>>>>,
}

struct Open<S> {
    /// A call that is using it, or is waiting to, holds a clone.
    session: Arc<AsyncMutex<S>>,
    last_call: Instant,
    is_interrupted: bool,
}

impl<S> Open<S> {
    fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.session) > 1
    }
}

impl<S: Send + 'static> Sessions<S> {
    pub(super) fn start(node: &Node) -> Self {
        let sessions = Self { node: node.clone(), open: Arc::default() };
        let open = sessions.open.clone();
        node.maintain("drop idle sessions", move || {
            open.lock().retain(|_, open| open.is_in_use() || open.last_call.elapsed() < LIFETIME);
            ready(Ok(()))
        });
        sessions
    }

    /// The id is random, so that it means nothing to the next server on this port.
    pub(super) fn add(&self, session: S) -> Answer<i64> {
        let (id, mut open) = (self.node.world().random().cast_signed(), self.open.lock());
        if open.len() >= MAX_SESSIONS {
            return Err(Exception::HangUp(format!(
                "the server has {MAX_SESSIONS} writers' sessions open"
            )));
        }
        open.insert(
            id,
            Open {
                session: Arc::new(AsyncMutex::new(session)),
                last_call: Instant::now(),
                is_interrupted: false,
            },
        );
        Ok(id)
    }

    /// Waits until no other call is using the session. It may have been removed by then.
    pub(super) async fn reserve(&self, id: i64) -> Answer<OwnedMutexGuard<S>> {
        let renew = |open: &mut Open<S>| {
            open.last_call = Instant::now();
            open.session.clone()
        };
        let session = self.open.lock().get_mut(&id).map(renew).ok_or(Exception::NoSuchSession)?;
        let session = session.lock_owned().await;
        self.open.lock().contains_key(&id).then_some(session).ok_or(Exception::NoSuchSession)
    }

    /// Looks at a session that no call is using.
    pub(super) fn peek<T>(&self, id: i64, look: impl FnOnce(&S) -> T) -> Option<T> {
        Some(look(&*self.open.lock().get(&id)?.session.try_lock().ok()?))
    }

    /// Asks the call that is using the session to give up, if it still can.
    pub(super) fn interrupt(&self, id: i64) {
        self.open.lock().entry(id).and_modify(|open| open.is_interrupted = true);
    }

    pub(super) fn is_interrupted(&self, id: i64) -> bool {
        self.open.lock().get(&id).is_some_and(|open| open.is_interrupted)
    }

    pub(super) fn remove(&self, id: i64) {
        self.open.lock().remove(&id);
    }

    /// Returns whether the session is gone now.
    pub(super) fn remove_if_idle(&self, id: i64) -> bool {
        let is_in_use = self.open.lock().get(&id).is_some_and(Open::is_in_use);
        if !is_in_use {
            self.remove(id);
        }
        !is_in_use
    }
}
