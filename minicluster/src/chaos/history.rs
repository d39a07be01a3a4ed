//! What clients did to each register and counter, and what they were told. The checker gets nothing else.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

/// What a register holds. A delete writes `None`.
pub(super) type Value = Option<u64>;

/// A point in the order in which clients saw things happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    pub(super) order: u64,
    pub(super) time: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Operation<A = Action> {
    pub(super) start: Moment,
    pub(super) end: Moment,
    pub(super) action: A,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Write(Value, Answer),
    /// With whether it applied, if the client was told.
    CompareAndSet {
        expected: Value,
        new: u64,
        applied: Option<bool>,
    },
    /// A compare-and-set that was not answered, and that may yet apply at any time.
    PendingSwap {
        expected: Value,
        new: u64,
    },
    /// A read that no zombie can have answered.
    Read(Value),
    /// A read that may be of any age.
    StaleRead(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    /// Acknowledged at its first attempt.
    Once,
    /// Acknowledged, and each attempt before may have applied too.
    AtLeastOnce,
    /// Acknowledged, and an attempt before may yet apply at any time.
    Lingering,
    /// Not acknowledged. Any attempt may have applied, but none will once the client has given up.
    Unknown,
    /// Not acknowledged, and it may yet apply at any time.
    Pending,
}

/// What a client did to a counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tally {
    /// An acknowledged addition, with the new total.
    Add {
        amount: i64,
        total: i64,
    },
    /// An addition that was not answered, and that may yet apply once, at any time.
    PendingAdd(i64),
    Read(i64),
}

/// The operations on each register and each counter, by its name.
#[derive(Default)]
pub(super) struct History {
    pub(super) registers: BTreeMap<String, Vec<Operation>>,
    pub(super) counters: BTreeMap<String, Vec<Operation<Tally>>>,
    moments: u64,
}

impl History {
    /// A moment that comes after all before it.
    pub(super) fn moment(&mut self, time: Duration) -> Moment {
        self.moments += 1;
        Moment { order: self.moments, time }
    }
}

impl Operation {
    /// The value that it may have written.
    pub(super) fn attempted(&self) -> Option<Value> {
        match self.action {
            Action::Write(value, _) => Some(value),
            Action::CompareAndSet { new, applied: Some(true) | None, .. }
            | Action::PendingSwap { new, .. } => Some(Some(new)),
            _ => None,
        }
    }

    pub(super) fn is_acknowledged_write(&self) -> bool {
        use Answer::{AtLeastOnce, Lingering, Once};
        matches!(
            self.action,
            Action::Write(_, Once | AtLeastOnce | Lingering)
                | Action::CompareAndSet { applied: Some(true), .. }
        )
    }

    /// The value that it showed the register to hold.
    pub(super) fn observed(&self) -> Option<Value> {
        match self.action {
            Action::Read(value)
            | Action::CompareAndSet { expected: value, applied: Some(true), .. } => Some(value),
            _ => None,
        }
    }

    /// Whether it can have had no effect after `moment`.
    pub(super) fn is_over_by(&self, moment: Moment) -> bool {
        self.end < moment
            && !matches!(
                self.action,
                Action::Write(_, Answer::Pending | Answer::Lingering) | Action::PendingSwap { .. }
            )
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |value: Value| value.map_or("nothing".into(), |value| value.to_string());
        match self.action {
            Action::Write(None, _) => write!(f, "the delete"),
            Action::Write(value, _) => write!(f, "the write of {}", show(value)),
            Action::CompareAndSet { expected, new, .. } | Action::PendingSwap { expected, new } => {
                write!(f, "the swap of {} for {new}", show(expected))
            }
            Action::Read(value) | Action::StaleRead(value) => {
                write!(f, "the read of {}", show(value))
            }
        }?;
        write!(f, " at {}", self.period())
    }
}

impl<A> Operation<A> {
    pub(super) fn period(&self) -> String {
        format!("{:.3}-{:.3}s", self.start.time.as_secs_f64(), self.end.time.as_secs_f64())
    }
}
