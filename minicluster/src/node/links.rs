//! The state of the network between any two parties: cut, slow or sound.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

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

    pub(crate) fn is_cut(&self, from: Party, to: Party) -> bool {
        self.fault(from, to) == Some(LinkFault::Cut)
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
    /// Waits for as long as a message takes. Returns whether it arrives.
    pub(crate) async fn carry(&self, from: Party, to: Party) -> bool {
        let delay = match self.links.fault(from, to) {
            Some(LinkFault::Cut) => return false,
            _ if is_observed(from, to) => return true,
            Some(LinkFault::Slow(delay)) => delay + self.random_delay(),
            None => self.random_delay(),
        };
        if !delay.is_zero() {
            Box::pin(tokio::time::sleep(delay)).await;
        }
        true
    }

    /// Like [`carry`](Self::carry), for a message that is sent again until it arrives.
    pub(crate) async fn deliver(&self, from: Party, to: Party) {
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
