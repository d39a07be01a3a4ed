//! The limit on all of a server's memtables together.
//!
//! The largest are flushed once they take half of it, and writes wait while they take all of it. Sizes are
//! not kept in a running total, which every way of losing a tablet would have to remember. They are added up
//! afresh whenever writes have used a small allowance.
//!
//! The metadata tablet stands outside the budget: a flush has to write to it before it frees anything.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::TabletServer;
use super::tablet::Tablet;
use crate::node::Watched;
use crate::schema::TableId;

/// How many allowances make up the budget.
const ALLOWANCES: usize = 16;

/// How many bytes memtables may grow by before they are added up again.
#[derive(Default)]
pub(super) struct Allowance(Watched<usize>);

impl Allowance {
    pub(super) fn spend(&self, bytes: usize) {
        self.0.update(|left| *left = left.saturating_sub(bytes));
    }

    /// Has the writes that are waiting look again, since a memtable has gone or a flush has ended.
    pub(super) fn reconsider(&self) {
        self.spend(0);
    }
}

impl Tablet {
    fn is_budgeted(&self) -> bool {
        self.extent.table != TableId::METADATA
    }
}

impl TabletServer {
    pub(super) fn has_budget_for(self: &Arc<Self>, tablet: &Tablet) -> bool {
        !tablet.is_budgeted() || self.allowance.0.quietly(|left| self.renew(left))
    }

    pub(super) async fn budget_for(self: &Arc<Self>, tablet: &Tablet) {
        if tablet.is_budgeted() {
            self.allowance.0.wait_for(|left| self.renew(left).then_some(())).await;
        }
    }

    /// If nothing is `left`, starts the flushes that are due and grants more. Returns whether there is any.
    fn renew(self: &Arc<Self>, left: &mut usize) -> bool {
        if *left == 0 {
            let (budget, mut tablets) = (self.node.config().memtable_budget(), self.tablets.all());
            tablets.retain(|tablet| tablet.is_budgeted());
            let used: usize = tablets.iter().map(|tablet| tablet.unflushed_size()).sum();
            *left = budget.saturating_sub(used).min(budget.div_ceil(ALLOWANCES));

            tablets.retain(|tablet| !tablet.is_flush_scheduled.load(Ordering::SeqCst));
            let sizes: Vec<_> = tablets.iter().map(|it| (it, it.unflushed_size())).collect();
            let scheduled = used.saturating_sub(sizes.iter().map(|(_, size)| size).sum());
            // Those flushes may be stuck. The other tablets must then make do with the rest.
            let rest = budget.checked_sub(scheduled + 1).unwrap_or(budget);
            choose(sizes, rest.min(budget / 2)).for_each(|tablet| self.schedule_flush(tablet));
        }
        *left > 0
    }
}

/// Given some tablets and their sizes: the fewest to flush, so that the others come to at most `limit`.
fn choose<T>(mut sizes: Vec<(T, usize)>, limit: usize) -> impl Iterator<Item = T> {
    let mut total: usize = sizes.iter().map(|(_, size)| size).sum();
    sizes.sort_by_key(|(_, size)| Reverse(*size));
    sizes.into_iter().map_while(move |(tablet, size)| {
        let is_over = total > limit;
        total -= size;
        is_over.then_some(tablet)
    })
}

#[cfg(test)]
mod tests {
    use super::choose;

    #[test]
    fn the_largest_are_flushed_until_the_others_fit() {
        let flushed = |limit| -> String {
            choose(vec![('a', 10), ('b', 50), ('c', 0), ('d', 30)], limit).collect()
        };
        assert_eq!([90, 89, 40, 39, 0].map(flushed), ["", "b", "b", "bd", "bda"]);
    }
}
