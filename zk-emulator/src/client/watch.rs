//! Hands a session's notifications to the futures that wait for them.

use std::collections::BTreeMap;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};

use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};

use crate::protocol::WatchKind;
use crate::state::Sink;
use crate::{Error, ErrorKind, Link, Result, SessionId, WatchEvent};

/// Resolves to the first change after the read that set it, or to
/// [`SessionExpired`](ErrorKind::SessionExpired) if the session ends or its client is dropped.
pub struct Watch(Pin<Box<dyn Future<Output = Result<WatchEvent>> + Send>>);

impl Future for Watch {
    type Output = Result<WatchEvent>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.as_mut().poll(cx)
    }
}

impl fmt::Debug for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watch").finish_non_exhaustive()
    }
}

type Waiting = BTreeMap<(WatchKind, String), Vec<oneshot::Sender<WatchEvent>>>;

#[derive(Default)]
pub(super) struct Watchers {
    waiting: Mutex<Waiting>,
    has_ended: AtomicBool,
    ended: Notify,
}

impl Watchers {
    pub(super) fn add(
        &self,
        session: SessionId,
        link: Arc<dyn Link>,
        kind: WatchKind,
        path: &str,
    ) -> Watch {
        let (sender, event) = oneshot::channel();
        let mut waiting = self.waiting.lock();
        let senders = waiting.entry((kind, path.to_owned())).or_default();
        senders.retain(|sender| !sender.is_closed());
        senders.push(sender);
        Watch(Box::pin(async move {
            let event = event.await;
            link.watch_event().await;
            event.map_err(|_| Error::new(ErrorKind::SessionExpired, session))
        }))
    }

    pub(super) fn end(&self) {
        self.has_ended.store(true, Ordering::SeqCst);
        self.waiting.lock().clear();
        self.ended.notify_waiters();
    }

    pub(super) fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::SeqCst)
    }

    pub(super) async fn ended(&self) {
        let ended = self.ended.notified();
        if !self.has_ended() {
            ended.await;
        }
    }
}

impl Sink for Watchers {
    fn watch_fired(&self, event: &WatchEvent) {
        let mut waiting = self.waiting.lock();
        for kind in event.kind.triggers() {
            for sender in waiting.remove(&(*kind, event.path.clone())).unwrap_or_default() {
                let _ = sender.send(event.clone());
            }
        }
    }

    fn detached(&self) {
        self.end();
    }
}
