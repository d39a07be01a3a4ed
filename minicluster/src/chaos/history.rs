//! What clients did to each row, and what they were told. The checker gets nothing else.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

/// What a row holds. Every write has a number of its own, and a delete writes `None`.
pub(super) type Value = Option<u64>;

/// A point in the order in which clients saw things happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    pub(super) order: u64,
    pub(super) time: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Operation {
    pub(super) start: Moment,
    pub(super) end: Moment,
    pub(super) action: Action,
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
    /// Not acknowledged. Any attempt may have applied, but none will once the client has given up.
    Unknown,
    /// Not acknowledged, and a transaction may go on with it at any time.
    Pending,
}

pub(super) type History = BTreeMap<String, Vec<Operation>>;

impl Operation {
    /// The value that it may have written.
    pub(super) fn attempted(&self) -> Option<Value> {
        match self.action {
            Action::Write(value, _) => Some(value),
            Action::CompareAndSet { new, applied: Some(true) | None, .. } => Some(Some(new)),
            _ => None,
        }
    }

    pub(super) fn is_acknowledged_write(&self) -> bool {
        use Answer::{AtLeastOnce, Once};
        matches!(
            self.action,
            Action::Write(_, Once | AtLeastOnce)
                | Action::CompareAndSet { applied: Some(true), .. }
        )
    }

    /// The value that it showed the row to hold.
    pub(super) fn observed(&self) -> Option<Value> {
        match self.action {
            Action::Read(value)
            | Action::CompareAndSet { expected: value, applied: Some(true), .. } => Some(value),
            _ => None,
        }
    }

    /// Whether it can have had no effect after `moment`.
    pub(super) fn is_over_by(&self, moment: Moment) -> bool {
        self.end < moment && !matches!(self.action, Action::Write(_, Answer::Pending))
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |value: Value| value.map_or("nothing".into(), |value| value.to_string());
        match self.action {
            Action::Write(None, _) => write!(f, "the delete"),
            Action::Write(value, _) => write!(f, "the write of {}", show(value)),
            Action::CompareAndSet { expected, new, .. } => {
                write!(f, "the swap of {} for {new}", show(expected))
            }
            Action::Read(value) | Action::StaleRead(value) => {
                write!(f, "the read of {}", show(value))
            }
        }?;
        write!(f, " at {:.3}-{:.3}s", self.start.time.as_secs_f64(), self.end.time.as_secs_f64())
    }
}
