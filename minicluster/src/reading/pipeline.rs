//! Which of a row's cells a reader gets. After storage has dropped what is deleted or expired:
//!
//! 1. cells that the reader's authorizations do not satisfy, so that no iterator sees them;
//! 2. the table's iterators, which see every version;
//! 3. the family's limit on versions;
//! 4. the columns and the time range that the reader chose;
//! 5. the reader's iterators;
//! 6. the reader's limit on versions.
//!
//! Steps 3, 4 and 6 come sooner, in storage, where that cannot change the result.

use std::collections::BTreeSet;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::RowRange;
use minicluster_storage::internal::{Entry, Query};

use super::Rules;
use crate::Result;
use crate::error::error;
use crate::iterators::{IteratorContext, Stack};
use crate::node::Node;
use crate::rpc::encode_cell;
use crate::rpc::proto::Selection;
use crate::schema::{Cell, Columns, IteratorOptions, IteratorScope, visibility};

pub(super) struct Pipeline {
    authorizations: BTreeSet<Bytes>,
    rules: Arc<Rules>,
    table_iterators: Stack,
    columns: Columns,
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
    pub(super) fn new(node: &Node, rules: Arc<Rules>, selection: Selection) -> Result<Self> {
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
        let (known, now) = (&node.config().iterators, node.world().clock.millis());
        let context = IteratorContext { scope: IteratorScope::Scan, now };
        let since = if since == 0 { Bound::Unbounded } else { Bound::Included(since) };
        Ok(Self {
            authorizations: authorizations.into_iter().collect(),
            table_iterators: known
                .stack(if raw { &[] } else { &rules.settings.iterators }, &context)?,
            rules,
            columns: columns.into_iter().collect(),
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
        let mut query = Query::new(rows);
        if let Some((family, qualifier)) = self.columns.only_column()
            && self.table_iterators.keeps_columns_apart()
        {
            query = query.column(family.clone(), qualifier.clone());
        }
        if !self.table_iterators.is_empty() || self.has_surplus {
            return query.uncapped();
        }
        let is_plain = self.scan_iterators.is_empty()
            && self.timestamps == (Bound::Unbounded, Bound::Unbounded);
        match self.versions {
            Some(versions) => query.versions(if is_plain { versions } else { u32::MAX }),
            None => query.raw(),
        }
    }

    /// Whether storage leaves nothing to do but step 1.
    pub(super) fn is_plain(&self) -> bool {
        self.table_iterators.is_empty()
            && self.scan_iterators.is_empty()
            && self.columns.is_all()
            && self.timestamps == (Bound::Unbounded, Bound::Unbounded)
            && self.versions.is_some()
            && !(self.is_latest_only || self.has_surplus)
    }

    /// Empties `stored`, and appends what [`process`](Self::process) would leave of it to a cell block.
    pub(super) fn encode(&mut self, stored: &mut Vec<Entry>, block: &mut Vec<u8>) -> Result<()> {
        if !self.is_plain() {
            for cell in self.process(std::mem::take(stored))? {
                let Cell { row, family, qualifier, visibility, value, timestamp, .. } = &cell;
                encode_cell(block, [row, family, qualifier, visibility, value], *timestamp);
            }
        }
        for entry in &*stored {
            let [row, family, qualifier, visibility] = &entry.key().borrowed_parts();
            if self.may_see(visibility) {
                encode_cell(
                    block,
                    [row, family, qualifier, visibility, entry.value()],
                    entry.key().timestamp(),
                );
            }
        }
        stored.clear();
        Ok(())
    }

    fn may_see(&self, expression: &[u8]) -> bool {
        let holds = |label: &[u8]| self.authorizations.contains(label);
        expression.is_empty() || visibility::evaluate(expression, &holds) == Ok(true)
    }

    pub(super) fn process(&mut self, stored: Vec<Entry>) -> Result<Vec<Cell>> {
        let mut row: Vec<_> =
            stored.iter().filter(|entry| !entry.key().is_tombstone()).map(Cell::stored).collect();
        row.retain(|cell| self.may_see(&cell.visibility));
        if self.is_plain() {
            return Ok(row);
        }
        if !self.table_iterators.is_empty() || self.has_surplus {
            if self.table_iterators.keeps_columns_apart() {
                row.retain(|cell| self.columns.includes(cell));
            }
            self.table_iterators.run(&mut row)?;
            row.dedup_by(|cell, before| {
                cell.shares_column(before) && cell.timestamp == before.timestamp
            });
            if !self.has_surplus {
                keep_newest(&mut row, |cell| self.rules.policy.of(&cell.family).max_versions);
            }
        }
        row.retain(|cell| self.columns.includes(cell) && self.timestamps.contains(&cell.timestamp));
        self.scan_iterators.run(&mut row)?;
        if let Some(versions) = self.versions {
            keep_newest(&mut row, |_| versions);
        }
        if self.is_latest_only && row.len() > 1 {
            row = row
                .into_iter()
                .max_by_key(|cell| (cell.timestamp, cell.sequence))
                .into_iter()
                .collect();
        }
        Ok(row)
    }
}

/// Keeps so many of each column's versions.
pub(crate) fn keep_newest(row: &mut Vec<Cell>, versions: impl Fn(&Cell) -> u32) {
    let mut kept = 1;
    row.dedup_by(|cell, before| {
        kept = if cell.shares_column(before) { kept + 1 } else { 1 };
        kept > versions(cell)
    });
}
