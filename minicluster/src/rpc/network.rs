//! The in-process network: which node listens where, and the channel that carries one call.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::error::Error as _;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;
use std::{fmt, future};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::Instant;
use tonic::body::Body;
use tonic::codegen::Service;
use tonic::codegen::http::{Request, Response};
use tonic::server::NamedService;

use crate::node::{Attempt, Call, InjectedFault, Node, Party, Point, Subject, World};
use crate::schema::{Instance, NodeId};

type Reply = BoxFuture<'static, Result<Response<Body>, Infallible>>;

#[derive(Clone)]
struct Port {
    node: Node,
    services: Arc<Services>,
}

type Handler = Box<dyn Fn(Request<Body>) -> Reply + Send + Sync>;

/// Generated tonic services, by name.
#[derive(Default)]
pub(crate) struct Services(Vec<(&'static str, Handler)>);

impl Services {
    pub(crate) fn with<S>(mut self, service: S) -> Self
    where
        S: Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future = Reply>,
        S: NamedService + Clone + Send + Sync + 'static,
    {
        self.0.push((S::NAME, Box::new(move |request| service.clone().call(request))));
        self
    }

    fn call(&self, request: Request<Body>) -> Reply {
        let name = request.uri().path().split('/').nth(1);
        match self.0.iter().find(|(known, _)| Some(*known) == name) {
            Some((_, service)) => service(request),
            None => Box::pin(future::ready(Ok(tonic::Status::unimplemented("").into_http()))),
        }
    }
}

#[derive(Default)]
pub(crate) struct Network {
    ports: Mutex<BTreeMap<NodeId, Port>>,
    /// In another process than the cluster's, where every call goes instead.
    uplink: Option<Arc<Handler>>,
}

impl Network {
    /// How long an answer may take to come back over an uplink.
    const UPLINK_MARGIN: Duration = Duration::from_millis(100);

    pub(crate) fn behind(uplink: impl Fn(Request<Body>) -> Reply + Send + Sync + 'static) -> Self {
        Self { uplink: Some(Arc::new(Box::new(uplink))), ..Self::default() }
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

/// Why a call got no reply.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Unreachable {
    /// Nobody listens: the request went nowhere.
    Refused,
    /// The target died while it had the request.
    Reset,
}

impl Unreachable {
    pub(super) fn from_status(status: &tonic::Status) -> Option<Self> {
        status.source()?.downcast_ref().copied()
    }
}

impl fmt::Display for Unreachable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refused => "connection refused",
            Self::Reset => "connection reset",
        })
    }
}

impl std::error::Error for Unreachable {}

/// The tower service under a generated client. It runs the target's service on the target's node.
pub(crate) struct Channel {
    port: Option<Port>,
    uplink: Option<Arc<Handler>>,
    world: Arc<World>,
    ends: [NodeId; 2],
    call: Call,
    subject: Subject,
}

impl Channel {
    pub(crate) fn new(
        network: &Network,
        from: &Node,
        to: Instance,
        call: Call,
        subject: Subject,
    ) -> Self {
        let port = network.ports.lock().get(&to.node).cloned();
        Self {
            port,
            uplink: network.uplink.clone(),
            world: from.world().clone(),
            ends: [from.id(), to.node],
            call,
            subject,
        }
    }
}

impl Service<Request<Body>> for Channel {
    type Response = Response<Body>;
    type Error = Unreachable;
    type Future = BoxFuture<'static, Result<Response<Body>, Unreachable>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Unreachable>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        if let Some(uplink) = &self.uplink {
            return Box::pin(uplink(request).map(|Ok(reply)| Ok(reply)));
        }
        let (call, subject, [from, to]) = (self.call, std::mem::take(&mut self.subject), self.ends);
        let [caller, callee] = self.ends.map(Party::Node);
        let ((mut sender, receiver), arrives) =
            (oneshot::channel(), self.world.carry(caller, callee));
        let is_accepted = self.port.take().is_some_and(|Port { node, services }| {
            node.clone().spawn(async move {
                let site = subject.site(from, to);
                let served = async {
                    arrives.await.then_some(()).ok_or(InjectedFault::Drop)?;
                    node.passes(Point::Request(call), site).await?;
                    let Ok(reply) = services.call(request).await;
                    node.passes(Point::Reply(call), site).await.map(|()| reply)
                };
                match served.await {
                    // Silence: only a timeout or this node's death ends the caller's wait.
                    Err(InjectedFault::Drop) => sender.closed().await,
                    served => _ = sender.send(served.map_err(|_| Unreachable::Refused)),
                }
            })
        });
        let (world, failure) = (
            self.world.clone(),
            if is_accepted { Unreachable::Reset } else { Unreachable::Refused },
        );
        Box::pin(async move {
            let reply = receiver.await.unwrap_or(Err(failure));
            // Even the news that a node is dead needs a way there and back.
            if reply.is_err() && world.links.is_cut(caller, callee)
                || !world.carry(callee, caller).await
            {
                return future::pending().await;
            }
            reply
        })
    }
}
