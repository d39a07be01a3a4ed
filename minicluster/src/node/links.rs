//! The state of the network between any two parties: cut, slow or sound.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

use super::{Watched, World};
use crate::schema::{NodeId, NodeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Party {
    Node(NodeId),
    ZooKeeper,
    Everyone,
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Node(id) => write!(f, "{id}"),
            Self::ZooKeeper => f.write_str("zookeeper"),
            Self::Everyone => f.write_str("everyone"),
        }
    }
}

/// What is wrong in one direction. The worse of two faults is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LinkFault {
    Slow(Duration),
    Cut,
}

type Faults = BTreeMap<(Party, Party), LinkFault>;

#[derive(Default)]
pub(crate) struct Links {
    any: AtomicBool,
    faults: Watched<Faults>,
}

impl Links {
    pub(crate) fn change(&self, change: impl FnOnce(&mut Faults)) {
        self.faults.update(|faults| {
            change(faults);
            self.any.store(!faults.is_empty(), Ordering::Release);
        });
    }

    /// Each fault, with the parties that it lies between.
    pub(crate) fn all(&self) -> Faults {
        self.faults.read(Faults::clone)
    }

    pub(crate) fn is_cut(&self, from: Party, to: Party) -> bool {
        self.fault(from, to) == Some(LinkFault::Cut)
    }

    /// Resolves once messages between `a` and `b` are lost, in either direction.
    pub(crate) async fn severed(&self, a: Party, b: Party) {
        self.until(|| self.is_cut(a, b) || self.is_cut(b, a)).await;
    }

    async fn healed(&self, from: Party, to: Party) {
        self.until(|| self.fault(from, to).is_none()).await;
    }

    async fn until(&self, holds: impl Fn() -> bool) {
        loop {
            let changed = self.faults.changed();
            if holds() {
                return;
            }
            changed.await;
        }
    }

    fn fault(&self, from: Party, to: Party) -> Option<LinkFault> {
        if !self.any.load(Ordering::Acquire) || from == to || is_observed(from, to) {
            return None;
        }
        let all = Party::Everyone;
        let links = [(from, to), (from, all), (all, to), (all, all)];
        self.faults.read(|faults| links.iter().filter_map(|link| faults.get(link)).max().copied())
    }
}

fn is_observed(from: Party, to: Party) -> bool {
    [from, to].iter().any(|party| matches!(party, Party::Node(id) if id.kind == NodeKind::Observer))
}

impl World {
    /// Sends a message now. The future waits for as long as it takes, and says whether it arrives.
    pub(crate) fn carry(
        self: &Arc<Self>,
        from: Party,
        to: Party,
    ) -> impl Future<Output = bool> + use<> {
        let fault = self.links.fault(from, to);
        let jitter = if is_observed(from, to) { Duration::ZERO } else { self.random_delay() };
        let slow = match fault {
            Some(LinkFault::Slow(delay)) => Some((self.clone(), Instant::now() + delay)),
            _ => None,
        };
        async move {
            if let Some((world, arrival)) = slow {
                Box::pin(timeout_at(arrival, world.links.healed(from, to))).await.ok();
            }
            if !jitter.is_zero() {
                Box::pin(sleep(jitter)).await;
            }
            fault != Some(LinkFault::Cut)
        }
    }

    /// Like [`carry`](Self::carry), for a message that is sent again until it arrives.
    pub(crate) async fn deliver(self: &Arc<Self>, from: Party, to: Party) {
        loop {
            let changed = self.links.faults.changed();
            if self.carry(from, to).await {
                return;
            }
            changed.await;
        }
    }

    /// Half of all delays are nothing, and one in 256 is up to fifty times the usual limit.
    pub(super) fn random_delay(&self) -> Duration {
        let limit = self.config.random_delays;
        if limit.is_zero() {
            return limit;
        }
        let [choice, fraction, ..] = self.random().to_le_bytes();
        let limit = match choice {
            0 => 50 * limit,
            1..128 => limit,
            128.. => Duration::ZERO,
        };
        limit * u32::from(fraction) / 255
    }
}
