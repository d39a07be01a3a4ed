//! Decides whether histories are linearizable: whether each operation can be given a moment between its start and its
//! end, such that all the answers follow from that order.
//!
//! The search is `todc-utils`' Wing-Gong-Lowe checker. The modules here say what a register and a counter allow.

mod counter;
mod register;

use todc_utils::linearizability::WGLChecker;
use todc_utils::linearizability::history as wgl;
use todc_utils::specifications::Specification;

use super::history::{History, Operation};

/// The search's memory grows with the square of a history's length.
const MAX_OPERATIONS: usize = 10_000;

/// A kind of violation, and the evidence.
type Finding = (&'static str, String);

pub(super) fn check(history: &History) -> impl Iterator<Item = Finding> {
    let registers =
        history.registers.iter().filter_map(|(name, it)| check_one(name, it, register::check));
    registers
        .chain(history.counters.iter().filter_map(|(name, it)| check_one(name, it, counter::check)))
}

fn check_one<A>(
    name: &str,
    history: &[Operation<A>],
    check: fn(&[Operation<A>]) -> Option<Finding>,
) -> Option<Finding> {
    let (kind, evidence) = match history.len() {
        ..=MAX_OPERATIONS => check(history)?,
        count => ("unchecked", format!("it has {count} operations; the limit is {MAX_OPERATIONS}")),
    };
    Some((kind, format!("{name}: {evidence}")))
}

/// Whether `S` allows some order of the `steps`, each of which comes with its start and its end.
fn has_order<S: Specification<Operation: Copy>>(steps: Vec<(u64, u64, S::Operation)>) -> bool {
    let mut events = Vec::new();
    for (process, (start, end, step)) in steps.into_iter().enumerate() {
        events.extend([
            (start, process, wgl::Action::Call(step)),
            (end, process, wgl::Action::Response(step)),
        ]);
    }
    events.sort_by_key(|(order, ..)| *order);
    let events: Vec<_> = events.into_iter().map(|(_, process, action)| (process, action)).collect();
    events.is_empty() || WGLChecker::<S>::is_linearizable(wgl::History::from_actions(events))
}
