//! Keeps a session alive.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use super::Client;
use crate::protocol::Request;

/// Pings three times per session timeout for as long as it is polled. It ends when the session
/// does, or when the last clone of its [`Client`] is dropped.
#[must_use = "the session expires unless its heartbeat is polled"]
pub struct Heartbeat(Pin<Box<dyn Future<Output = ()> + Send>>);

impl Heartbeat {
    pub(super) fn new(client: &Client) -> Self {
        let period = client.session_timeout() / 3;
        let session = Arc::downgrade(&client.0);
        let watchers = client.0.watchers.clone();
        Self(Box::pin(async move {
            while tokio::time::timeout(period, watchers.ended()).await.is_err() {
                let Some(session) = session.upgrade() else { return };
                // A lost ping is made up for by the next, and an expiry ends the loop.
                let _ = Client(session).call(Request::Ping).await;
            }
        }))
    }
}

impl Future for Heartbeat {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        self.0.as_mut().poll(cx)
    }
}

impl fmt::Debug for Heartbeat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Heartbeat").finish_non_exhaustive()
    }
}
