//! What a flush or a compaction writes.
//!
//! One that reads only some of a tablet's data keeps all tombstones and versions: what it leaves out
//! could hold what a tombstone hides, or a tombstone for the version that made an older one surplus.
//! Iterators are not shown a put that a tombstone anywhere in the tablet hides, or a combiner would lift
//! it above that tombstone.

use std::sync::Arc;

use minicluster_storage::RowRange;
use minicluster_storage::internal::{Entry, EntryRef, Query};

use super::pipeline::keep_newest;
use super::rows::Rows;
use super::{Rules, View};
use crate::error::Result;
use crate::iterators::{IteratorContext, Stack, is_combined};
use crate::node::Node;
use crate::schema::{Cell, IteratorScope, TableId};

pub(crate) struct Rewrite {
    pub(super) table: TableId,
    rows: Rows,
    rules: Arc<Rules>,
    /// With a view of the whole tablet. Absent if entries go through as they are.
    iterators: Option<(Stack, View)>,
    is_full: bool,
    /// What the iterators have made of a row, and how much of that has been handed out.
    row: Vec<Entry>,
    position: usize,
}

impl Rewrite {
    /// Every entry, unchanged.
    pub(crate) fn copy(view: View) -> Self {
        Self::with(view, None, false, 0)
    }

    /// With the table's iterators for `scope`. A `view` that `is_full` has all the `tablet`'s files.
    pub(crate) fn new(
        node: &Node,
        view: View,
        tablet: View,
        scope: IteratorScope,
        is_full: bool,
    ) -> Result<Self> {
        let context = IteratorContext { scope, now: node.world().data_time().millis };
        let iterators = node.config().iterators.stack(&view.rules.settings.iterators, &context)?;
        // Even one that runs only on reads bears on which versions a full compaction keeps.
        let by_row = !iterators.is_empty() || is_full && !view.rules.settings.iterators.is_empty();
        Ok(Self::with(view, by_row.then_some((iterators, tablet)), is_full, context.now))
    }

    fn with(view: View, iterators: Option<(Stack, View)>, is_full: bool, now: u64) -> Self {
        let query = Query::new(view.extent.rows.clone());
        let query = match (iterators.is_some(), is_full) {
            (false, false) => query.raw(),
            (false, true) => query.versions(u32::MAX),
            (true, false) => query.uncapped().with_tombstones(),
            (true, true) => query.uncapped(),
        };
        let (table, rules) = (view.extent.table, view.rules.clone());
        let rows = Rows::new(view, vec![query], now);
        Self { table, rows, rules, iterators, is_full, row: Vec::new(), position: 0 }
    }

    pub(super) async fn next(&mut self) -> Result<Option<EntryRef<'_>>> {
        let Some((iterators, tablet)) = &mut self.iterators else {
            return self.rows.next_entry().await;
        };
        while self.position >= self.row.len()
            && let Some(row) = self.rows.peek().await?
        {
            let (mut entries, puts): (Vec<_>, Vec<_>) =
                self.rows.next().await?.into_iter().partition(|entry| entry.key().is_tombstone());
            let query = Query::new(RowRange::row(row)).with_tombstones();
            let mut deletes = Rows::new(tablet.clone(), vec![query], 0).next().await?;
            deletes.retain(|entry| entry.key().is_tombstone());

            let live = puts
                .iter()
                .map(Entry::lend)
                .filter(|put| !deletes.iter().any(|delete| delete.deletes(*put)));
            let mut cells = live.map(Cell::stored).collect();
            iterators.run(&mut cells)?;
            if self.is_full {
                // Reads need every version that a combiner has yet to take in.
                let Rules { settings, policy } = &*self.rules;
                let is_spared = |cell: &Cell| is_combined(&settings.iterators, cell);
                keep_newest(&mut cells, |cell| {
                    if is_spared(cell) { u32::MAX } else { policy.of(&cell.family).max_versions }
                });
            }
            entries.extend(cells.iter().map(Cell::to_entry));
            entries.sort_by(|a, b| a.key().cmp(&b.key()));
            (self.row, self.position) = (entries, 0);
        }
        self.position += 1;
        Ok(self.row.get(self.position - 1).map(Entry::lend))
    }
}
