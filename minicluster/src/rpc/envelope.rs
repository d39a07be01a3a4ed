//! Writing a request's envelope, and checking it on arrival.

use std::pin::pin;
use std::sync::OnceLock;
use std::time::Duration;

use tokio::time::Instant;
use tonic::{Request, Response, Status};
use tracing::Instrument;

use super::Method;
use super::proto::{Location, RequestEnvelope};
use crate::error::{Result, error};
use crate::node::{Attempt, Node};
use crate::schema::{Instance, LockId};

pub(crate) const PROTOCOL_VERSION: u32 = 1;

pub(super) fn request(
    caller: &Node,
    target: Instance,
    attempt: Attempt,
    lock: &Option<LockId>,
) -> RequestEnvelope {
    RequestEnvelope {
        protocol_version: PROTOCOL_VERSION,
        target: target.node.to_string(),
        incarnation: target.incarnation,
        request_id: caller.serial(),
        deadline: caller.world().clock.to_wall(attempt.deadline),
        trace_id: attempt.trace_id,
        lock: lock.as_ref().map(LockId::to_string),
        assumed: Vec::new(),
    }
}

/// What a handler knows of its caller.
#[derive(Clone, Debug)]
pub(crate) struct Caller {
    pub(crate) deadline: Instant,
    /// The lock that the caller says it holds.
    pub(crate) lock: Option<LockId>,
    soft_deadline: OnceLock<Instant>,
}

impl Caller {
    pub(crate) fn new(deadline: Instant, lock: Option<LockId>) -> Self {
        Self { deadline, lock, soft_deadline: OnceLock::new() }
    }

    fn admit(node: &Node, envelope: RequestEnvelope) -> Result<Self> {
        let RequestEnvelope { protocol_version: version, target, incarnation, .. } = envelope;
        if version != PROTOCOL_VERSION {
            return Err(error!(
                Unsupported,
                "the request has protocol version {version}, and {} speaks {PROTOCOL_VERSION}",
                node.id()
            ));
        }
        let me = node.instance();
        if target.parse() != Ok(me.node) || ![0, me.incarnation].contains(&incarnation) {
            return Err(error!(NotServing, "this is {me}, not {target}.{incarnation}"));
        }
        let deadline = node.world().clock.to_instant(envelope.deadline);
        let caller = Self::new(deadline, envelope.lock.map(|path| LockId(path.into())));
        caller.check_deadline()?;
        Ok(caller)
    }

    /// When to stop waiting and answer, so that the caller hears why and does not time out. All of a
    /// request's waits share it, however many tablets the request has.
    pub(crate) fn soft_deadline(&self) -> Instant {
        *self.soft_deadline.get_or_init(|| {
            let now = Instant::now();
            let left = self.deadline.saturating_duration_since(now);
            now + (left / 2).saturating_sub(Duration::from_millis(2))
        })
    }

    /// Fails once the caller may have given up on this attempt and made another.
    pub(crate) fn check_deadline(&self) -> Result<()> {
        check_deadline(self.deadline)
    }
}

pub(crate) fn check_deadline(deadline: Instant) -> Result<()> {
    if Instant::now() >= deadline {
        return Err(error!(Unavailable, "the request's deadline has passed"));
    }
    Ok(())
}

/// Runs `handler` if the envelope is in order, and puts any error in the reply's envelope.
pub(crate) async fn serve<M: Method, F: Future<Output = Result<M::Reply>>>(
    node: &Node,
    request: Request<M>,
    handler: impl FnOnce(Caller, M) -> F,
) -> Result<Response<M::Reply>, Status> {
    let mut request = request.into_inner();
    let envelope = request.envelope().take().unwrap_or_default();
    let span = tracing::debug_span!(
        "serve",
        node = %node.id(),
        call = ?M::CALL,
        trace_id = envelope.trace_id,
        request_id = envelope.request_id,
    );
    let result = match Caller::admit(node, envelope) {
        Ok(caller) => pin!(handler(caller, request)).instrument(span).await,
        Err(error) => Err(error),
    };
    Ok(Response::new(result.unwrap_or_else(|error| {
        let mut reply = M::Reply::default();
        M::reply_envelope(&mut reply).get_or_insert_default().failure = Some(error.into());
        reply
    })))
}

/// Like [`serve`]. Whatever the outcome, the reply has `correct`ions to the locations that were assumed.
pub(crate) async fn serve_rows<M: Method, F: Future<Output = Result<M::Reply>>>(
    node: &Node,
    mut request: Request<M>,
    handler: impl FnOnce(Caller, M) -> F,
    correct: impl FnOnce(Vec<Location>) -> Vec<Location>,
) -> Result<Response<M::Reply>, Status> {
    let envelope = request.get_mut().envelope().as_mut();
    let assumed = envelope.map(|envelope| std::mem::take(&mut envelope.assumed));
    let mut reply = serve(node, request, handler).await?;
    let locations = correct(assumed.unwrap_or_default());
    if !locations.is_empty() {
        M::reply_envelope(reply.get_mut()).get_or_insert_default().locations = locations;
    }
    Ok(reply)
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use prost::encoding::{bytes, string};

    use super::*;
    use crate::config::Config;
    use crate::error::{Error, ErrorKind};
    use crate::node::{Retry, World};
    use crate::rpc::proto::{GetReply, GetRequest};
    use crate::schema::NodeKind;

    /// Serves a request whose envelope a later release might have written. Returns the failure.
    async fn serve_with(protocol_version: u32) -> Option<Error> {
        let world = World::new(Config::default(), Some(1), tokio::runtime::Handle::current());
        let node = world.start_node(world.next_id(NodeKind::TabletServer));
        let known = request(&node, node.instance(), Retry::forever(&node, &"").attempt(), &None);
        let mut envelope = RequestEnvelope { protocol_version, ..known }.encode_to_vec();
        string::encode(999, &"a field from the future".to_owned(), &mut envelope);
        let mut encoded = Vec::new();
        bytes::encode(1, &envelope, &mut encoded);

        let request = Request::new(GetRequest::decode(&encoded[..]).unwrap());
        let reply = serve(&node, request, |_, _| async { Ok(GetReply::default()) }).await;
        world.stop();
        Some(reply.unwrap().into_inner().envelope?.failure?.into())
    }

    #[tokio::test]
    async fn an_unknown_field_is_ignored_and_an_unknown_version_is_refused() {
        assert_eq!(serve_with(PROTOCOL_VERSION).await, None);
        let message = "the request has protocol version 2, and tserver-0 speaks 1";
        assert_eq!(serve_with(2).await, Some(Error::new(ErrorKind::Unsupported, message)));
    }
}
