//! Which of a row's cells a reader gets. After storage has dropped what is deleted or expired:
//!
//! 1. cells that the reader's authorizations do not satisfy, so that no iterator sees them;
//! 2. the table's iterators, which see every version;
//! 3. the family's limit on versions;
//! 4. the columns and the time range that the reader chose;
//! 5. the reader's iterators;
//! 6. the reader's limit on versions.
//!
//! Steps 3, 4 and 6 come sooner, in storage, where that cannot change the result. A reader's [`Window`] is
//! always applied there, so it is no use with a table that has iterators.

use std::collections::BTreeSet;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::RowRange;
use minicluster_storage::internal::{ColumnSet, Query, Window};

use super::Rules;
use crate::error::{Result, error};
use crate::iterators::{IteratorContext, Stack};
use crate::node::Node;
use crate::rpc::proto::Selection;
use crate::schema::{Cell, CellRef, Columns, IteratorOptions, IteratorScope, visibility};

pub(super) struct Pipeline {
    authorizations: BTreeSet<Bytes>,
    pub(super) rules: Arc<Rules>,
    table_iterators: Stack,
    columns: Columns,
    /// The same, if storage may leave the others out.
    stored_columns: Option<Arc<ColumnSet>>,
    window: Option<Arc<Window>>,
    timestamps: (Bound<u64>, Bound<u64>),
    scan_iterators: Stack,
    /// Absent for a raw read, which also skips the table's iterators.
    versions: Option<u32>,
    is_latest_only: bool,
    /// Skips step 3.
    has_surplus: bool,
    now: u64,
}

impl Pipeline {
    pub(super) fn new(
        node: &Node,
        rules: Arc<Rules>,
        selection: Selection,
        window: Option<Arc<Window>>,
    ) -> Result<Self> {
        let Selection {
            authorizations,
            columns,
            since,
            until,
            iterators,
            versions,
            raw,
            latest_only,
            surplus,
        } = selection;
        let iterators: Vec<_> = iterators.into_iter().map(IteratorOptions::from).collect();
        IteratorOptions::validate_all(&iterators)?;
        if let Some(idle) = iterators.iter().find(|it| !it.scopes.contains(&IteratorScope::Scan)) {
            return Err(error!(
                InvalidInput,
                "the scan's iterator {:?} lacks the scan scope", idle.name
            ));
        }
        let (known, now) = (&node.config().iterators, node.world().data_time().millis);
        let context = IteratorContext { scope: IteratorScope::Scan, now };
        let since = if since == 0 { Bound::Unbounded } else { Bound::Included(since) };
        let table_iterators =
            known.stack(if raw { &[] } else { &rules.settings.iterators }, &context)?;
        let columns: Columns = columns.into_iter().collect();
        let stored_columns = (!columns.is_all() && table_iterators.keeps_columns_apart())
            .then(|| Arc::new(columns.for_storage()));
        Ok(Self {
            authorizations: authorizations.into_iter().collect(),
            table_iterators,
            rules,
            columns,
            stored_columns,
            window,
            timestamps: (since, until.map_or(Bound::Unbounded, Bound::Excluded)),
            scan_iterators: known.stack(&iterators, &context)?,
            versions: (!raw).then_some(versions),
            is_latest_only: latest_only,
            has_surplus: surplus,
            now,
        })
    }

    pub(super) fn now(&self) -> u64 {
        self.now
    }

    /// What to ask storage for.
    pub(super) fn query(&self, rows: RowRange) -> Query {
        let query = self.stored_columns.clone().into_iter().fold(Query::new(rows), Query::columns);
        let query = self.window.clone().into_iter().fold(query, Query::window);
        if !self.table_iterators.is_empty() || self.has_surplus {
            return query.uncapped();
        }
        match self.versions {
            Some(_) if self.may_skip_versions() => query.versions(u32::MAX),
            Some(versions) => query.versions(versions),
            None => query.raw(),
        }
    }

    /// Whether the newest versions might not be those that the reader gets.
    fn may_skip_versions(&self) -> bool {
        !self.scan_iterators.is_empty() || self.timestamps != (Bound::Unbounded, Bound::Unbounded)
    }

    /// Whether storage leaves nothing to do but to ask if the pipeline [selects](Self::selects) each cell.
    pub(super) fn is_plain(&self) -> bool {
        self.table_iterators.is_empty()
            && self.versions.is_some()
            && !(self.may_skip_versions() || self.has_surplus)
            && !self.rules.settings.conventions.signed_timestamps
            && (!self.is_latest_only || self.selects_one_cell())
    }

    /// Without authorizations, a reader sees a column under the empty visibility alone.
    fn selects_one_cell(&self) -> bool {
        self.authorizations.is_empty() && self.versions == Some(1) && self.columns.is_one_column()
    }

    #[inline]
    pub(super) fn selects(&self, cell: CellRef<'_>) -> bool {
        self.columns.includes(cell) && self.may_see(cell.visibility)
    }

    fn may_see(&self, expression: &[u8]) -> bool {
        let holds = |label: &[u8]| self.authorizations.contains(label);
        visibility::evaluate(expression, &holds).unwrap_or(false)
    }

    pub(super) fn process(&mut self, mut row: Vec<Cell>) -> Result<Vec<Cell>> {
        let conventions = self.rules.settings.conventions;
        row.retain(|cell| self.may_see(&cell.visibility));
        if !self.table_iterators.is_empty() || self.has_surplus {
            if self.table_iterators.keeps_columns_apart() {
                row.retain(|cell| self.columns.includes(cell.lend()));
            }
            self.table_iterators.run(&mut row)?;
            row.dedup_by(|cell, before| {
                !conventions.keeps_ties
                    && cell.shares_column(before)
                    && cell.timestamp == before.timestamp
            });
            if !self.has_surplus {
                self.rules.drop_surplus(&mut row);
            }
        }
        row.retain(|cell| {
            let timestamp = conventions.flip(cell.timestamp);
            self.columns.includes(cell.lend()) && self.timestamps.contains(&timestamp)
        });
        row.iter_mut().for_each(|cell| cell.timestamp = conventions.flip(cell.timestamp));
        self.scan_iterators.run(&mut row)?;
        if let Some(versions) = self.versions {
            keep_newest(&mut row, |_| versions);
        }
        if self.is_latest_only && row.len() > 1 {
            row = row
                .into_iter()
                .max_by_key(|cell| (conventions.flip(cell.timestamp), cell.sequence))
                .into_iter()
                .collect();
        }
        Ok(row)
    }
}

/// Keeps so many of each column's versions.
pub(super) fn keep_newest(row: &mut Vec<Cell>, versions: impl Fn(&Cell) -> u32) {
    let mut kept = 1;
    row.dedup_by(|cell, before| {
        kept = if cell.shares_column(before) { kept + 1 } else { 1 };
        kept > versions(cell)
    });
}
