//! The in-process network: which node listens where, and the way of one call there and back.

use std::collections::BTreeMap;
use std::future;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::Services;
use super::proto::{ReplyEnvelope, RequestEnvelope};
use crate::node::{Attempt, Call, InjectedFault, Node, Party, Point, Subject};
use crate::schema::{Instance, NodeId};

/// A request or a reply on its way. The body is an encoded message, whose own envelope is ignored.
#[derive(Debug)]
pub(crate) struct Packet<E> {
    pub(crate) envelope: E,
    pub(crate) body: Bytes,
}

/// Why a call got no reply. A gateway adds its diagnosis, which completes "tserver-0, which …".
#[derive(Debug)]
pub(crate) enum Unanswered {
    /// Nobody listens: the request went nowhere.
    Refused(Option<String>),
    /// The target had the request, and it can have no further effect.
    Reset(Option<String>),
    /// The target is not of a kind that serves the call.
    Unimplemented,
    Malformed(String),
}

impl From<prost::DecodeError> for Unanswered {
    fn from(error: prost::DecodeError) -> Self {
        Self::Malformed(error.to_string())
    }
}

pub(crate) type Answer = Result<Packet<ReplyEnvelope>, Unanswered>;
type Uplink = dyn Fn(Call, Packet<RequestEnvelope>) -> BoxFuture<'static, Answer> + Send + Sync;

#[derive(Clone)]
struct Port {
    node: Node,
    services: Arc<Services>,
}

#[derive(Default)]
pub(crate) struct Network {
    ports: Mutex<BTreeMap<NodeId, Port>>,
    /// In another process than the cluster's, where every call goes instead.
    uplink: Option<Box<Uplink>>,
}

impl Network {
    /// How long an answer may take to come back over an uplink.
    const UPLINK_MARGIN: Duration = Duration::from_millis(100);

    pub(crate) fn behind(uplink: Box<Uplink>) -> Self {
        Self { uplink: Some(uplink), ..Self::default() }
    }

    pub(super) fn has_uplink(&self) -> bool {
        self.uplink.is_some()
    }

    /// Has the gateway give up a little before the caller does, so that it can say why.
    pub(super) fn allow_for_uplink(&self, attempt: Attempt) -> Attempt {
        if !self.has_uplink() {
            return attempt;
        }
        let left = attempt.deadline.saturating_duration_since(Instant::now());
        Attempt { deadline: attempt.deadline - Self::UPLINK_MARGIN.min(left / 2), ..attempt }
    }

    /// Serves requests to `node` until it dies.
    pub(crate) fn listen(self: &Arc<Self>, node: &Node, services: Services) {
        self.ports
            .lock()
            .insert(node.id(), Port { node: node.clone(), services: Arc::new(services) });
        let listener = Listener { network: self.clone(), instance: node.instance() };
        node.spawn(async move {
            let _listener = listener;
            future::pending().await
        });
        // A node announces its lock before it listens, so a wait may have found it silent and gone to sleep.
        node.world().events.nudge();
    }

    /// Has the node `to` serve a request, as a task of its own. It may never answer.
    pub(crate) async fn call(
        &self,
        from: &Node,
        to: NodeId,
        (call, subject): (Call, Subject),
        request: Packet<RequestEnvelope>,
    ) -> Answer {
        if let Some(uplink) = &self.uplink {
            return uplink(call, request).await;
        }
        let (world, from, port) = (from.world(), from.id(), self.ports.lock().get(&to).cloned());
        let [caller, callee] = [from, to].map(Party::Node);
        let ((mut sender, receiver), arrives) = (oneshot::channel(), world.carry(caller, callee));
        let is_accepted = port.is_some_and(|Port { node, services }| {
            node.clone().spawn(async move {
                let site = subject.site(from, to);
                let served = async {
                    arrives.await.then_some(()).ok_or(InjectedFault::Drop)?;
                    node.passes(Point::Request(call), site).await?;
                    let answer = services.serve(&node, call, request).await;
                    node.passes(Point::Reply(call), site).await.map(|()| answer)
                };
                match served.await {
                    // Silence: only a timeout or this node's death ends the caller's wait.
                    Err(InjectedFault::Drop) => sender.closed().await,
                    served => _ = sender.send(served.unwrap_or(Err(Unanswered::Refused(None)))),
                }
            })
        });
        let failure = if is_accepted { Unanswered::Reset(None) } else { Unanswered::Refused(None) };
        let answer = receiver.await.unwrap_or(Err(failure));
        // Even the news that a node is dead needs a way there and back.
        if answer.is_err() && world.links.is_cut(caller, callee)
            || !world.carry(callee, caller).await
        {
            return future::pending().await;
        }
        answer
    }
}

/// Closes a port when its node's tasks are dropped, as the kernel does for a dead process.
struct Listener {
    network: Arc<Network>,
    instance: Instance,
}

impl Drop for Listener {
    fn drop(&mut self) {
        let mut ports = self.network.ports.lock();
        let id = self.instance.node;
        let is_mine = ports.get(&id).is_some_and(|port| port.node.instance() == self.instance);
        let closed = is_mine.then(|| ports.remove(&id));
        drop(ports);
        drop(closed);
    }
}
