//! The network between the emulator and its clients.

use async_trait::async_trait;

use crate::OpKind;
use crate::protocol::Request;

/// Sees each of a client's requests and replies, and may delay it (by waiting) or lose it.
///
/// Implement it with [`async_trait`](https://docs.rs/async-trait).
#[async_trait]
pub trait Link: Send + Sync + 'static {
    /// Called before the emulator sees a request. A lost request has no effect.
    async fn request(&self, _message: Message<'_>) -> Delivery {
        Delivery::Deliver
    }

    /// Called after the emulator has applied a request, before the client sees the reply.
    async fn reply(&self, _message: Message<'_>) -> Delivery {
        Delivery::Deliver
    }

    /// Called when a watch has fired, before its owner hears of that. An event is never lost.
    async fn watch_event(&self) {}
}

/// What a [`Link`] does with a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delivery {
    /// It arrives.
    Deliver,
    /// It does not, and the caller gets [`ConnectionLoss`](crate::ErrorKind::ConnectionLoss).
    Lose,
}

/// The request that a [`Link`] carries, or whose reply it carries.
#[derive(Clone, Copy, Debug)]
pub struct Message<'a>(pub(crate) &'a Request);

impl Message<'_> {
    /// The kind of request.
    pub fn kind(&self) -> OpKind {
        self.0.kind()
    }

    /// The paths that it names: one for each operation of a multi, none for a ping.
    pub fn paths(&self) -> Vec<&str> {
        self.0.paths()
    }
}

/// The network between a port and all the clients that connect to it.
#[async_trait]
pub trait Route: Send + Sync + 'static {
    /// Resolves while the clients cannot reach the port. Their connections are then closed.
    async fn cut(&self) {
        std::future::pending().await
    }

    /// Waits for as long as bytes take to reach the port.
    async fn inbound(&self) {}

    /// Waits for as long as bytes take to reach a client.
    async fn outbound(&self) {}
}

/// A network that delivers everything at once.
pub(crate) struct Direct;

impl Link for Direct {}

impl Route for Direct {}
