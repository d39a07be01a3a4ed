//! The calls that a node serves.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use prost::{DecodeError, Message};
use tracing::Instrument;

use super::network::{Packet, Unanswered};
use super::proto::{Location, ReplyEnvelope, RequestEnvelope};
use super::{Caller, MAX_REQUEST_BYTES, Method};
use crate::error::Result;
use crate::node::{Call, Node};

type Started = Result<BoxFuture<'static, Result<Bytes>>, DecodeError>;
type Handler = Box<dyn Fn(Caller, Bytes) -> Started + Send + Sync>;
type Corrector = Box<dyn Fn(Vec<Location>) -> Vec<Location> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Services {
    handlers: Vec<(Call, Handler)>,
    corrector: Option<Corrector>,
}

impl Services {
    /// Has `server` answer the requests of one type.
    pub(crate) fn on<S, M, F>(
        mut self,
        server: &Arc<S>,
        handler: fn(Arc<S>, Caller, M) -> F,
    ) -> Self
    where
        S: Send + Sync + 'static,
        M: Method,
        F: Future<Output = Result<M::Reply>> + Send + 'static,
    {
        let server = server.clone();
        let start = move |caller, body| -> Started {
            let (server, request) = (server.clone(), M::decode(body)?);
            Ok(Box::pin(async move {
                Ok(handler(server, caller, request).await?.encode_to_vec().into())
            }))
        };
        self.handlers.push((M::CALL, Box::new(start)));
        self
    }

    /// Whatever its outcome, each reply gets these newer locations than those that its request has assumed.
    pub(crate) fn correcting(
        self,
        corrector: impl Fn(Vec<Location>) -> Vec<Location> + Send + Sync + 'static,
    ) -> Self {
        Self { corrector: Some(Box::new(corrector)), ..self }
    }

    /// Runs the handler of `call` if the envelope is in order, and puts any error in the reply's envelope.
    pub(super) async fn serve(
        &self,
        node: &Node,
        call: Call,
        Packet { mut envelope, body }: Packet<RequestEnvelope>,
    ) -> Result<Packet<ReplyEnvelope>, Unanswered> {
        let handler = self.handlers.iter().find(|(served, _)| *served == call);
        let (_, handler) = handler.ok_or(Unanswered::Unimplemented)?;
        if body.len() > MAX_REQUEST_BYTES {
            let cause =
                format!("the request has {} bytes; the limit is {MAX_REQUEST_BYTES}", body.len());
            return Err(Unanswered::Malformed(cause));
        }
        let span = tracing::debug_span!(
            "serve",
            node = %node.id(),
            ?call,
            trace_id = envelope.trace_id,
            request_id = envelope.request_id,
        );
        let assumed = std::mem::take(&mut envelope.assumed);
        let served = match Caller::admit(node, envelope) {
            Ok(caller) => handler(caller, body)?.instrument(span).await,
            Err(error) => Err(error),
        };
        let locations = self.corrector.as_ref().map_or_else(Vec::new, |correct| correct(assumed));
        let (body, failure) =
            served.map_or_else(|error| (Bytes::new(), Some(error.into())), |body| (body, None));
        Ok(Packet { envelope: ReplyEnvelope { failure, locations }, body })
    }
}

#[cfg(test)]
mod tests {
    use prost::encoding::string;

    use super::*;
    use crate::config::Config;
    use crate::error::{Error, ErrorKind};
    use crate::node::{Retry, World};
    use crate::rpc::proto::{GetReply, GetRequest};
    use crate::rpc::{PROTOCOL_VERSION, envelope};
    use crate::schema::NodeKind;

    /// Serves a request that a later release might have written. Returns the failure.
    async fn serve_with(protocol_version: u32) -> Option<Error> {
        let world = World::new(Config::default(), Some(1), tokio::runtime::Handle::current());
        let node = world.start_node(world.next_id(NodeKind::TabletServer));
        let attempt = Retry::forever(&node, &"").attempt();
        let known = envelope::request(&node, node.instance(), attempt, &None);
        let [mut envelope, mut body] =
            [RequestEnvelope { protocol_version, ..known }.encode_to_vec(), Vec::new()];
        for message in [&mut envelope, &mut body] {
            string::encode(999, &"a field from the future".to_owned(), message);
        }
        let request =
            Packet { envelope: RequestEnvelope::decode(&envelope[..]).unwrap(), body: body.into() };

        let get = |_, _, _: GetRequest| async { Ok(GetReply::default()) };
        let reply =
            Services::default().on(&Arc::new(()), get).serve(&node, Call::Get, request).await;
        world.stop();
        reply.unwrap().envelope.failure.map(Error::from)
    }

    #[tokio::test]
    async fn an_unknown_field_is_ignored_and_an_unknown_version_is_refused() {
        assert_eq!(serve_with(PROTOCOL_VERSION).await, None);
        let message = "the request has protocol version 2, and tserver-0 speaks 1";
        assert_eq!(serve_with(2).await, Some(Error::new(ErrorKind::Unsupported, message)));
    }
}
