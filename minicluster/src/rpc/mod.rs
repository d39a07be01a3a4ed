//! Remote procedure calls: protobuf messages over an in-process [`Network`].
//!
//! [`Rpc::call`] gives a request its envelope, and the target's [`Services`] check that. Between them the
//! request is really encoded, and its handler is a task of the target node: it waits while that node is
//! paused, dies with it, and outlives a caller that has given up.

mod cell_block;
mod convert;
mod envelope;
mod method;
mod network;
mod nonces;
mod service;
mod validate;

use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use prost::Message;
use tracing::Instrument;

pub(crate) use self::cell_block::{CellBlock, encode_cell};
pub(crate) use self::envelope::PROTOCOL_VERSION;
pub(crate) use self::envelope::{Caller, check_deadline};
pub(crate) use self::method::{Method, Peeked, has_effect, name_of, peek};
pub(crate) use self::network::{Answer, Network, Packet, Unanswered};
pub(crate) use self::nonces::{Answers, Nonce};
pub(crate) use self::service::Services;
pub(crate) use self::validate::{
    validate_authorizations, validate_row, validate_rows, validate_splits,
};
use crate::error::{Error, ErrorKind, Result, error};
use crate::node::{Attempt, Call, Node, NodeState, Party, Subject};
use crate::schema::{Instance, LockId, limits};

/// The largest request that a server decodes: a full batch and one more mutation, with room to spare.
pub(crate) const MAX_REQUEST_BYTES: usize = 4 * limits::MAX_MUTATION_BYTES;

#[allow(clippy::all, dead_code, missing_docs, reason = "generated")]
pub(crate) mod proto {
    include!("../../proto/generated/minicluster.v1.rs");
}

/// A node's access to the network.
#[derive(Clone)]
pub(crate) struct Rpc {
    node: Node,
    network: Arc<Network>,
    lock: Option<LockId>,
}

impl Rpc {
    pub(crate) fn new(node: Node, network: Arc<Network>) -> Self {
        Self { node, network, lock: None }
    }

    /// Names `lock` in every request, so that the callee can check it.
    pub(crate) fn holding(self, lock: LockId) -> Self {
        Self { lock: Some(lock), ..self }
    }

    pub(crate) fn node(&self) -> &Node {
        &self.node
    }

    pub(crate) fn network(&self) -> &Arc<Network> {
        &self.network
    }

    /// Makes one call. It returns only after a reply, the target's death or the attempt's deadline,
    /// so an attempt that is given up can no longer take effect.
    ///
    /// A transient error reads "tserver-1, which is paused"; [`Error::introduced`] completes it.
    pub(crate) async fn call<M: Method>(
        &self,
        target: Instance,
        attempt: Attempt,
        request: M,
    ) -> Result<M::Reply> {
        self.exchange(target, attempt, request, &mut Vec::new()).await
    }

    /// Like [`call`](Self::call). Sends `locations` as those that the caller assumes, and replaces
    /// them with the newer ones that the target answers with, whether or not it serves the request.
    pub(crate) async fn exchange<M: Method>(
        &self,
        target: Instance,
        attempt: Attempt,
        request: M,
        locations: &mut Vec<proto::Location>,
    ) -> Result<M::Reply> {
        let rows = if self.node.world().traps.is_empty() { Vec::new() } else { request.rows() };
        let about = (M::CALL, Subject { table: request.table(), rows });
        let body = request.encode_to_vec().into();
        drop(request);
        let reply = self.send(target, attempt, about, body, locations).await?;
        M::Reply::decode(reply)
            .map_err(|error| error!(Internal, "{} answered {error}", target.node))
    }

    /// What all methods share. It is boxed, so that the future of each caller need not contain it.
    fn send<'a>(
        &'a self,
        target: Instance,
        attempt: Attempt,
        (call, subject): (Call, Subject),
        body: Bytes,
        locations: &'a mut Vec<proto::Location>,
    ) -> BoxFuture<'a, Result<Bytes>> {
        Box::pin(async move {
            let shortened = self.network.allow_for_uplink(attempt);
            let mut envelope = envelope::request(&self.node, target, shortened, &self.lock);
            envelope.assumed = std::mem::take(locations);
            self.node.ensure_alive()?;
            self.node.counters().rpcs.increment();
            let span = tracing::debug_span!(
                "call",
                node = %self.node.id(),
                to = %target.node,
                ?call,
                trace_id = envelope.trace_id,
                request_id = envelope.request_id,
            );
            let answer = self.network.call(
                &self.node,
                target.node,
                (call, subject),
                Packet { envelope, body },
            );
            let answer = tokio::time::timeout_at(attempt.deadline, answer.instrument(span)).await;
            let Packet { envelope, body } = answer
                .unwrap_or(Err(Unanswered::Reset(None)))
                .map_err(|why| self.explain(target, call, why))?;
            *locations = envelope.locations;
            envelope.failure.map_or(Ok(body), |failure| Err(refusal(target, failure)))
        })
    }

    fn explain(&self, target: Instance, call: Call, why: Unanswered) -> Error {
        let node = target.node;
        let (kind, diagnosis) = match why {
            Unanswered::Reset(diagnosis) if has_effect(call) => {
                (ErrorKind::UnknownOutcome, diagnosis)
            }
            Unanswered::Reset(diagnosis) | Unanswered::Refused(diagnosis) => {
                (ErrorKind::Unavailable, diagnosis)
            }
            Unanswered::Unimplemented => {
                return error!(Unsupported, "{node} does not serve {call:?}");
            }
            Unanswered::Malformed(cause) => return error!(Internal, "{node} answered: {cause}"),
        };
        let diagnosis = diagnosis.unwrap_or_else(|| self.diagnose(target));
        Error::new(kind, format_args!("{node}, which {diagnosis}"))
    }

    /// Why `target` might not answer. For messages only: no node may act on this knowledge.
    pub(crate) fn diagnose(&self, target: Instance) -> String {
        let (world, [me, it]) = (self.node.world(), [self.node.id(), target.node].map(Party::Node));
        match world.node(target.node) {
            _ if world.links.is_cut(me, it) || world.links.is_cut(it, me) => {
                "is partitioned".into()
            }
            None if self.network.has_uplink() => "is behind a gateway that did not answer".into(),
            None => "does not exist".into(),
            Some(node) if ![0, node.instance().incarnation].contains(&target.incarnation) => {
                "has been restarted".into()
            }
            Some(node) if node.state() == NodeState::Running => "did not answer".into(),
            Some(node) => node.state().to_string(),
        }
    }
}

/// The error that `server` answered with, in the form that [`Rpc::call`] promises.
pub(crate) fn refusal(server: Instance, failure: proto::Failure) -> Error {
    match Error::from(failure) {
        error if error.is_transient() => {
            Error::new(error.kind(), format_args!("{}, which answered: {error}", server.node))
        }
        error => error,
    }
}

impl Error {
    /// Puts words such as "the tablet is on" before a transient error from [`Rpc::call`].
    pub(crate) fn introduced(self, words: impl std::fmt::Display) -> Self {
        if self.is_transient() {
            Self::new(self.kind(), format_args!("{words} {self}"))
        } else {
            self
        }
    }
}
