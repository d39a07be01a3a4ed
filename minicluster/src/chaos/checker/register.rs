//! Decides whether a history could have come from a single register.
//!
//! The search wants each operation to take effect once, and
//! a put that is retried may take effect any number of times. So the register's state is the set of
//! values that it may hold, and such a put is *open* from its start to its end: while it is, its value
//! is always among them. A compare-and-set that may apply at any time is open for good, which
//! lets it apply again if the register comes back to what it expects.

use std::collections::BTreeSet;

use todc_utils::specifications::Specification;

use super::{Finding, has_order};
use crate::chaos::history::{Action, Answer, Operation, Value};

pub(super) fn check(history: &[Operation]) -> Option<Finding> {
    if let Some(read) = history.iter().find(|read| is_invented(read, history)) {
        return Some(("invented-value", format!("nobody had written what {read} found")));
    }
    if is_linearizable(history) {
        return None;
    }
    Some(match history.iter().find_map(|read| Some((missed_write(read, history)?, read))) {
        Some((write, read)) if write.attempted() == Some(None) => {
            ("deleted-data-back", format!("{write} was acknowledged, and then came {read}"))
        }
        Some((write, read)) => {
            ("lost-write", format!("{write} was acknowledged, and then came {read}"))
        }
        None => ("not-linearizable", format!("no order explains its {} operations", history.len())),
    })
}

fn sources(
    value: Value,
    read: &Operation,
    history: &[Operation],
) -> impl Iterator<Item = Operation> {
    history
        .iter()
        .copied()
        .filter(move |write| write.attempted() == Some(value) && write.start < read.end)
}

fn is_invented(read: &Operation, history: &[Operation]) -> bool {
    match read.action {
        Action::Read(value @ Some(_)) | Action::StaleRead(value @ Some(_)) => {
            sources(value, read, history).next().is_none()
        }
        _ => false,
    }
}

/// An acknowledged write that came wholly before `read`, and wholly after all that could explain it.
fn missed_write<'a>(read: &Operation, history: &'a [Operation]) -> Option<&'a Operation> {
    let value = read.observed()?;
    let mut earlier =
        history.iter().filter(|write| write.is_acknowledged_write() && write.end < read.start);
    earlier
        .rfind(|write| sources(value, read, history).all(|source| source.is_over_by(write.start)))
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Open(Value),
    Close(Value),
    Do(Action),
}

fn is_linearizable(history: &[Operation]) -> bool {
    let mut steps = Vec::new();
    for &Operation { start, end, action } in history {
        // Doubled, to leave room between a call and its response.
        let (start, end) = (2 * start.order, 2 * end.order);
        match action {
            Action::StaleRead(_) => {}
            Action::PendingSwap { .. } => steps.push((start, start + 1, Step::Do(action))),
            Action::Write(value, answer) if answer != Answer::Once => {
                steps.push((start, start + 1, Step::Open(value)));
                if matches!(answer, Answer::AtLeastOnce | Answer::Lingering) {
                    steps.push((start, end, Step::Do(action)));
                }
                if matches!(answer, Answer::AtLeastOnce | Answer::Unknown) {
                    steps.push((end, end + 1, Step::Close(value)));
                }
            }
            _ => steps.push((start, end, Step::Do(action))),
        }
    }
    has_order::<Register>(steps)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Register {
    possible: BTreeSet<Value>,
    /// Sorted. Two deletes can be open at once.
    open: Vec<Value>,
    /// What each open compare-and-set expects, and writes.
    swaps: BTreeSet<(Value, u64)>,
}

impl Specification for Register {
    type State = Self;
    type Operation = Step;

    fn init() -> Self {
        Self { possible: [None].into(), open: Vec::new(), swaps: BTreeSet::new() }
    }

    fn apply(step: &Step, before: &Self) -> (bool, Self) {
        let Self { mut possible, mut open, mut swaps } = before.clone();
        match *step {
            Step::Open(value) => open.insert(open.partition_point(|other| *other < value), value),
            Step::Close(value) => {
                _ = open.iter().position(|other| *other == value).map(|at| open.remove(at))
            }
            Step::Do(Action::PendingSwap { expected, new }) => _ = swaps.insert((expected, new)),
            Step::Do(Action::Write(value, _)) => possible = [value].into(),
            Step::Do(Action::Read(value) | Action::StaleRead(value)) => {
                possible.retain(|v| *v == value)
            }
            Step::Do(Action::CompareAndSet { expected, new, applied }) => {
                let swapped = possible.contains(&expected).then_some(Some(new));
                match applied {
                    Some(true) => possible = swapped.into_iter().collect(),
                    Some(false) => _ = possible.remove(&expected),
                    None => possible.extend(swapped),
                }
            }
        }
        let is_valid = !possible.is_empty();
        possible.extend(&open);
        while let Some((_, new)) = swaps
            .iter()
            .find(|(expected, new)| possible.contains(expected) && !possible.contains(&Some(*new)))
        {
            possible.insert(Some(*new));
        }
        (is_valid, Self { possible, open, swaps })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::Action::*;
    use super::Answer::*;
    use super::*;
    use crate::chaos::history::Moment;

    fn verdict(history: &[(u64, u64, Action)]) -> Option<&'static str> {
        let moment = |order| Moment { order, time: Duration::ZERO };
        let operation =
            |&(start, end, action)| Operation { start: moment(start), end: moment(end), action };
        check(&history.iter().map(operation).collect::<Vec<_>>()).map(|(kind, _)| kind)
    }

    fn swap(expected: Value, new: u64, applied: Option<bool>) -> Action {
        CompareAndSet { expected, new, applied }
    }

    #[test]
    fn each_kind_of_violation_is_told_apart() {
        let first = (1, 2, Write(Some(1), Once));
        assert_eq!(verdict(&[first, (3, 4, Read(Some(1)))]), None);
        assert_eq!(verdict(&[first, (3, 4, Read(None))]), Some("lost-write"));
        assert_eq!(verdict(&[first, (3, 4, StaleRead(None))]), None);
        assert_eq!(verdict(&[first, (3, 4, StaleRead(Some(7)))]), Some("invented-value"));
        assert_eq!(
            verdict(&[first, (3, 4, Write(None, Once)), (5, 6, Read(Some(1)))]),
            Some("deleted-data-back")
        );
        assert_eq!(
            verdict(&[first, (3, 4, swap(Some(1), 2, Some(false)))]),
            Some("not-linearizable")
        );
        let both_win = [(1, 3, swap(None, 1, Some(true))), (2, 4, swap(None, 2, Some(true)))];
        assert_eq!(verdict(&both_win), Some("not-linearizable"));
    }

    #[test]
    fn only_a_retried_put_may_apply_twice() {
        let twice = |answer| {
            [
                (1, 10, Write(Some(1), answer)),
                (2, 3, Read(Some(1))),
                (4, 5, Write(Some(2), Once)),
                (11, 12, Read(Some(1))),
            ]
        };
        assert_eq!(verdict(&twice(Once)), Some("not-linearizable"));
        assert_eq!([AtLeastOnce, Unknown].map(|answer| verdict(&twice(answer))), [None; 2]);
    }

    #[test]
    fn an_unanswered_write_may_apply_or_not_but_not_after_its_client_gave_up() {
        for unanswered in [Write(Some(1), Unknown), swap(None, 1, None)] {
            assert_eq!(verdict(&[(1, 2, unanswered), (3, 4, Read(None))]), None);
            assert_eq!(verdict(&[(1, 2, unanswered), (3, 4, Read(Some(1)))]), None);
            assert!(
                verdict(&[(1, 2, unanswered), (3, 4, Read(None)), (5, 6, Read(Some(1)))]).is_some()
            );
        }
        assert_eq!(
            verdict(&[(1, 2, Write(Some(1), Pending)), (3, 4, Read(None)), (5, 6, Read(Some(1)))]),
            None
        );
    }

    #[test]
    fn a_pending_swap_may_apply_late_but_only_to_what_it_expects() {
        let pending = (1, 2, PendingSwap { expected: None, new: 1 });
        assert_eq!(verdict(&[pending, (3, 4, Read(None)), (5, 6, Read(Some(1)))]), None);
        let overtaken = [pending, (3, 4, swap(None, 2, Some(true))), (5, 6, Read(Some(1)))];
        assert_eq!(verdict(&overtaken), Some("not-linearizable"));
    }

    #[test]
    fn a_lingering_write_may_come_back_and_may_not_be_lost() {
        let first = (1, 2, Write(Some(1), Lingering));
        assert_eq!(verdict(&[first, (3, 4, Write(Some(2), Once)), (5, 6, Read(Some(1)))]), None);
        assert_eq!(verdict(&[first, (3, 4, Read(None))]), Some("lost-write"));
    }
}
