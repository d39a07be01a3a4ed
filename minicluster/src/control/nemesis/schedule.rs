//! Which faults a seed gives, and when.

use std::time::Duration;

use fastrand::Rng;
use strum::{IntoStaticStr, VariantArray};

use super::Aim;

pub(crate) const MAX_FAULTS: usize = 100_000;

/// A kind of fault that a sound cluster survives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum FaultKind {
    /// A node is killed, and stays down for a while.
    Kill,
    /// The same, and its session has to time out.
    SilentKill,
    /// A node loses power, if possible between an append and its sync.
    PowerLoss,
    /// A tablet server is stopped gracefully.
    Stop,
    /// A node is paused.
    Pause,
    /// A node's lock is deleted.
    LockDeletion,
    /// A node's session expires.
    SessionExpiry,
    /// A node gets no watch events.
    WithheldWatches,
    /// A node's lock is deleted, and it does not halt.
    Zombie,
    /// A node is paused until it has lost its lock, and then does not halt.
    SleepingZombie,
    /// A node is cut off from ZooKeeper, and does not halt.
    CutOffZombie,
    /// Two parties cannot reach each other.
    Partition,
    /// One party cannot reach another.
    OneWayPartition,
    /// Messages between two parties are slow.
    Delay,
    /// Some requests of one kind are lost.
    LostRequests,
    /// Some replies of one kind are lost.
    LostReplies,
    /// Some requests of one kind are refused.
    RefusedCalls,
    /// Some of a node's calls to the disk fail.
    DiskError,
    /// A node's disk is full.
    DiskFull,
    /// A node's disk stalls.
    DiskStall,
    /// Some of a node's reads return a flipped bit.
    DiskCorruption,
    /// The node that reaches a breakpoint is killed.
    KillAtBreakpoint,
    /// The node that reaches a breakpoint is paused there, and does not halt if it loses its lock.
    ZombieAtBreakpoint,
    /// The task that reaches a breakpoint is held there.
    HoldAtBreakpoint,
    /// The step at a breakpoint fails.
    FailAtBreakpoint,
}

impl FaultKind {
    fn is_at_breakpoint(self) -> bool {
        use FaultKind::*;
        matches!(self, KillAtBreakpoint | ZombieAtBreakpoint | HoldAtBreakpoint | FailAtBreakpoint)
    }
}

/// A fault that is still to find its victim.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Planned {
    pub(crate) index: usize,
    /// From the start of the faults.
    pub(super) at: Duration,
    /// With production's timeouts.
    pub(super) lasts: Duration,
    pub(super) kind: FaultKind,
    /// Seeds its choices, so that they do not depend on which other faults there are.
    pub(super) seed: u64,
}

/// `count` faults within `duration`, in order. Each seed uses only some of the `kinds`, since a bug that
/// needs two of them to meet is rare among all. With an `aim` at breakpoints, half of the faults are at breakpoints.
pub(crate) fn plan(
    seed: u64,
    kinds: &[FaultKind],
    aim: &Aim,
    count: usize,
    duration: Duration,
) -> Vec<Planned> {
    let (mut rng, mut kinds) = (Rng::with_seed(seed).fork(), kinds.to_vec());
    rng.shuffle(&mut kinds);
    let mut favoured = kinds.clone();
    favoured.retain(|kind| kind.is_at_breakpoint() && !aim.breakpoints.is_empty());
    kinds.truncate(rng.usize(3..=FaultKind::VARIANTS.len()));

    let millis = duration.as_millis() as u64;
    let mut times: Vec<_> = (0..count).map(|_| rng.u64(..=millis)).collect();
    times.sort();
    let fault = |(index, at)| {
        // Shorter than an RPC's timeout, shorter than a session's, or longer than both.
        let longest = rng.choice([2_000, 20_000, 60_000])?;
        let (at, lasts) = (Duration::from_millis(at), Duration::from_millis(rng.u64(100..longest)));
        let kinds = if !favoured.is_empty() && rng.bool() { &favoured } else { &kinds };
        Some(Planned { index, at, lasts, kind: *rng.choice(kinds)?, seed: rng.u64(..) })
    };
    times.into_iter().enumerate().filter_map(fault).collect()
}
