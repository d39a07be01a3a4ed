//! Writing a request's envelope, and checking it on arrival.

use std::sync::OnceLock;
use std::time::Duration;

use tokio::time::Instant;

use super::proto::RequestEnvelope;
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

    pub(super) fn admit(node: &Node, envelope: RequestEnvelope) -> Result<Self> {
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
