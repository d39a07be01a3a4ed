//! Decides whether a history could have come from a single counter.
//!
//! To try every subset of the unanswered additions would take for ever. So they are pooled, the positive and the
//! negative apart, and a total is explained if some part of each pool makes it up. What has been drawn from a pool
//! stays drawn. That is exact if each of them adds 1 or -1, and otherwise may pass a wrong total.

use todc_utils::specifications::Specification;

use super::{Finding, has_order};
use crate::chaos::history::{Operation, Tally};

pub(super) fn check(history: &[Operation<Tally>]) -> Option<Finding> {
    let step = |&Operation { start, end, action }| {
        // Doubled, to leave room between a call and its response.
        let end = if matches!(action, Tally::PendingAdd(_)) {
            2 * start.order + 1
        } else {
            2 * end.order
        };
        (2 * start.order, end, action)
    };
    if has_order::<Counter>(history.iter().map(step).collect()) {
        return None;
    }
    Some(match history.iter().find_map(|seen| miscount(seen, history)) {
        Some(evidence) => ("miscount", evidence),
        None => ("not-linearizable", format!("no order explains its {} operations", history.len())),
    })
}

/// Describes the total that `seen` has reported, if no choice among the other additions comes to it.
fn miscount(seen: &Operation<Tally>, history: &[Operation<Tally>]) -> Option<String> {
    let (Tally::Read(total) | Tally::Add { total, .. }) = seen.action else {
        return None;
    };
    let (mut least, mut most) = (0, 0);
    for other in history.iter().filter(|other| other.start < seen.end) {
        let (amount, is_certain) = match other.action {
            Tally::Add { amount, .. } => {
                (i128::from(amount), other.end < seen.start || other == seen)
            }
            Tally::PendingAdd(amount) => (amount.into(), false),
            Tally::Read(_) => continue,
        };
        least += if is_certain { amount } else { amount.min(0) };
        most += if is_certain { amount } else { amount.max(0) };
    }
    let is_explained = (least..=most).contains(&total.into());
    (!is_explained).then(|| {
        format!("it was {total} at {}, and could only be from {least} to {most}", seen.period())
    })
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Counter {
    /// The acknowledged additions, and what has been drawn from the pools.
    total: i128,
    /// What is left in the pool of positive additions.
    may_rise: i128,
    /// What is left in the pool of negative ones, as a positive number.
    may_fall: i128,
}

impl Specification for Counter {
    type State = Self;
    type Operation = Tally;

    fn init() -> Self {
        Self::default()
    }

    fn apply(step: &Tally, before: &Self) -> (bool, Self) {
        let Self { mut total, mut may_rise, mut may_fall } = *before;
        let seen = match *step {
            Tally::Read(seen) => Some(seen),
            Tally::Add { amount, total: seen } => {
                total += i128::from(amount);
                Some(seen)
            }
            Tally::PendingAdd(amount) => {
                *(if amount > 0 { &mut may_rise } else { &mut may_fall }) +=
                    i128::from(amount).abs();
                None
            }
        };
        let drawn = seen.map_or(0, |seen| i128::from(seen) - total);
        *(if drawn > 0 { &mut may_rise } else { &mut may_fall }) -= drawn.abs();
        (may_rise >= 0 && may_fall >= 0, Self { total: total + drawn, may_rise, may_fall })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::Tally::*;
    use super::*;
    use crate::chaos::history::Moment;

    fn verdict(history: &[(u64, u64, Tally)]) -> Option<&'static str> {
        let moment = |order| Moment { order, time: Duration::ZERO };
        let operation =
            |&(start, end, action)| Operation { start: moment(start), end: moment(end), action };
        check(&history.iter().map(operation).collect::<Vec<_>>()).map(|(kind, _)| kind)
    }

    fn add(amount: i64, total: i64) -> Tally {
        Add { amount, total }
    }

    #[test]
    fn an_acknowledged_addition_counts_exactly_once() {
        assert_eq!(verdict(&[(1, 4, add(2, 5)), (2, 3, add(3, 3)), (5, 6, Read(5))]), None);
        assert_eq!(verdict(&[(1, 2, add(1, 1)), (3, 4, Read(0))]), Some("miscount"));
        assert_eq!(verdict(&[(1, 2, add(1, 2))]), Some("miscount"));
        assert_eq!(verdict(&[(1, 3, add(1, 1)), (2, 4, add(1, 1))]), Some("not-linearizable"));
    }

    #[test]
    fn an_unanswered_addition_may_apply_late_and_is_not_taken_back() {
        let pending = (1, 2, PendingAdd(1));
        assert_eq!(verdict(&[pending, (3, 4, Read(0)), (5, 6, Read(1))]), None);
        assert_eq!(verdict(&[pending, (3, 4, Read(2))]), Some("miscount"));
        assert_eq!(verdict(&[pending, (3, 4, Read(1)), (5, 6, Read(0))]), Some("not-linearizable"));
        assert_eq!(
            verdict(&[pending, (3, 4, PendingAdd(-1)), (5, 6, Read(1)), (7, 8, Read(0))]),
            None
        );
    }
}
