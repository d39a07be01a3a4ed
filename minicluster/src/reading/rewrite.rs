//! What a flush or a compaction writes.
//!
//! One that reads only some of a tablet's data keeps all tombstones and versions: what it leaves out
//! could hold what a tombstone hides, or a tombstone for the version that made an older one surplus.
//! Iterators are not shown a put that a tombstone anywhere in the tablet hides, or a combiner would lift
//! it above that tombstone.
//!
//! A [pruned](crate::schema::TableSettings::is_pruned) table does as HBase does instead, and drops what it can
//! judge from the entries at hand. One that shows deletes is left to a [rewriter](super::rewriter).

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::RowRange;
use minicluster_storage::internal::{Entry, EntryKind, EntryRef, FamilyCells, Pruning, Query};

use super::pipeline::keep_newest;
use super::rewriter::Rewritten;
use super::rows::Rows;
use super::{RewriteJob, Rewriter, Rules, View};
use crate::error::Result;
use crate::iterators::{IteratorContext, Stack, is_combined};
use crate::node::Node;
use crate::schema::{Cell, IteratorScope, TableId};

/// What a rewrite is for.
pub(crate) struct RewritePlan {
    pub(crate) scope: IteratorScope,
    /// Whether it reads all the tablet's files.
    pub(crate) is_full: bool,
    pub(crate) families: Families,
    /// The whole tablet, of which it may read only a part.
    pub(crate) tablet: View,
    /// The least write sequence at which a scanner is reading the tablet.
    pub(crate) read_point: u64,
    /// The last write sequence that can be among what it reads.
    pub(crate) sequence: u64,
    pub(crate) rewriter: Option<Arc<dyn Rewriter>>,
    /// See [`RewriteJob::instructions`].
    pub(crate) instructions: Option<Bytes>,
}

/// The families that a rewrite works on. It copies the others as they are.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) enum Families {
    #[default]
    All,
    /// This is for a table that is pruned. In any other it means all.
    Only(Bytes),
    /// Nothing of these is kept.
    Erased(Vec<Bytes>),
}

pub(crate) struct Rewrite {
    pub(super) table: TableId,
    input: Input,
    /// What has been made of a row or a column, and how much of that has been handed out.
    ready: Vec<Entry>,
    position: usize,
}

enum Input {
    /// Without a method, entries go through as they are.
    Rows(Box<Rows>, Option<Method>),
    Rewritten(Rewritten),
}

/// What is done to each row.
enum Method {
    Iterate(Iterate),
    Prune(Prune),
    Erase(Vec<Bytes>),
}

struct Iterate {
    iterators: Stack,
    tablet: View,
    is_full: bool,
}

struct Prune {
    rules: Arc<Rules>,
    now: u64,
    read_point: u64,
    only: Option<Bytes>,
    /// By family. Present if all the tablet's files are read.
    earliest_puts: Option<BTreeMap<Bytes, u64>>,
}

impl Rewrite {
    /// Every entry, unchanged.
    pub(crate) fn copy(view: View) -> Self {
        Self::with(view, None, Query::raw, 0)
    }

    pub(crate) async fn new(node: &Node, view: View, plan: RewritePlan) -> Result<Self> {
        let RewritePlan { scope, is_full, families, tablet, read_point, .. } = plan;
        let (rules, now) = (view.rules.clone(), node.world().data_time().millis);
        let only = match families {
            Families::All => None,
            Families::Only(family) => Some(family),
            Families::Erased(families) => {
                return Ok(Self::with(view, Some(Method::Erase(families)), Query::raw, now));
            }
        };
        if rules.settings.conventions.shows_deletes {
            let job = RewriteJob { view, scope, is_full, instructions: plan.instructions };
            let rewritten = Rewritten::start(plan.rewriter.as_deref(), job, plan.sequence).await?;
            return Ok(Self::of(tablet.extent.table, Input::Rewritten(rewritten)));
        } else if rules.settings.is_pruned() {
            let earliest_puts = if is_full { Some(earliest_puts(&view).await?) } else { None };
            let prune = Prune { rules, now, read_point, only, earliest_puts };
            return Ok(Self::with(view, Some(Method::Prune(prune)), Query::raw, now));
        }

        let context = IteratorContext { scope, now };
        let iterators = node.config().iterators.stack(&rules.settings.iterators, &context)?;
        // Even one that runs only on reads bears on which versions a full compaction keeps.
        let by_row = !iterators.is_empty() || is_full && !rules.settings.iterators.is_empty();
        let select = |query: Query| match (by_row, is_full) {
            (false, false) => query.raw(),
            (false, true) => query.versions(u32::MAX),
            (true, false) => query.uncapped().with_tombstones(),
            (true, true) => query.uncapped(),
        };
        let method = by_row.then_some(Method::Iterate(Iterate { iterators, tablet, is_full }));
        Ok(Self::with(view, method, select, now))
    }

    fn with(view: View, method: Option<Method>, select: impl Fn(Query) -> Query, now: u64) -> Self {
        let (table, query) = (view.extent.table, select(Query::new(view.extent.rows.clone())));
        Self::of(table, Input::Rows(Rows::new(view, vec![query], now).into(), method))
    }

    fn of(table: TableId, input: Input) -> Self {
        Self { table, input, ready: Vec::new(), position: 0 }
    }

    pub(super) async fn next(&mut self) -> Result<Option<EntryRef<'_>>> {
        while self.position >= self.ready.len() {
            let more = match self.input {
                Input::Rows(ref mut rows, None) => return rows.next_entry().await,
                Input::Rows(ref mut rows, Some(ref mut method)) => method.next(rows).await?,
                Input::Rewritten(ref mut rewritten) => rewritten.next().await?,
            };
            let Some(more) = more else { return Ok(None) };
            (self.ready, self.position) = (more, 0);
        }
        self.position += 1;
        Ok(Some(self.ready[self.position - 1].lend()))
    }
}

impl Method {
    /// What becomes of the next row.
    async fn next(&mut self, rows: &mut Rows) -> Result<Option<Vec<Entry>>> {
        let Some(mut row) = rows.next_entries().await? else { return Ok(None) };
        Ok(Some(match self {
            Self::Iterate(iterate) => iterate.apply(row).await?,
            Self::Prune(prune) => prune.apply(row),
            Self::Erase(families) => {
                row.retain(|entry| !families.iter().any(|family| is_of(entry, family)));
                row
            }
        }))
    }
}

impl Iterate {
    async fn apply(&mut self, row: Vec<Entry>) -> Result<Vec<Entry>> {
        let Some(key) = row.first().map(|entry| entry.key().row()) else { return Ok(row) };
        let (mut entries, puts): (Vec<_>, Vec<_>) =
            row.into_iter().partition(|entry| entry.key().is_tombstone());
        let query = Query::new(RowRange::row(key)).with_tombstones();
        let stored = Rows::new(self.tablet.clone(), vec![query], 0).next_entries().await?;
        let mut deletes = stored.unwrap_or_default();
        deletes.retain(|entry| entry.key().is_tombstone());

        let is_live = |put: &EntryRef<'_>| !deletes.iter().any(|delete| delete.deletes(*put));
        let mut cells = puts.iter().map(Entry::lend).filter(is_live).map(Cell::stored).collect();
        self.iterators.run(&mut cells)?;
        if self.is_full {
            // Reads need every version that a combiner has yet to take in.
            let Rules { settings, policy } = &*self.tablet.rules;
            let is_spared = |cell: &Cell| is_combined(&settings.iterators, cell);
            keep_newest(&mut cells, |cell| {
                if is_spared(cell) { u32::MAX } else { policy.of(&cell.family).max_versions }
            });
        }
        entries.extend(cells.iter().map(Cell::to_entry));
        entries.sort_by(|a, b| a.key().cmp(&b.key()));
        Ok(entries)
    }
}

impl Prune {
    fn apply(&self, mut row: Vec<Entry>) -> Vec<Entry> {
        // A tombstone for the whole row stays for as long as any family that it covers may be left unpruned.
        let is_copied = |entry: &&Entry| match &self.only {
            Some(family) => !is_of(entry, family),
            None => self.earliest_puts.is_none() && entry.kind() == EntryKind::DeleteRow,
        };
        let mut kept: Vec<_> = row.iter().filter(is_copied).cloned().collect();
        if let Some(family) = &self.only {
            row.retain(|entry| is_of(entry, family) || entry.kind() == EntryKind::DeleteRow);
        }
        for family in FamilyCells::of_row(row, &self.rules.policy, self.now) {
            let earliest =
                |puts: &BTreeMap<_, u64>| puts.get(&family.name).map_or(u64::MAX, |it| *it);
            let earliest_put = self.earliest_puts.as_ref().map(earliest);
            kept.extend(family.prune(Pruning { read_point: self.read_point, earliest_put }));
        }
        kept.sort_by(|a, b| a.key().cmp(&b.key()));
        kept
    }
}

fn is_of(entry: &Entry, family: &[u8]) -> bool {
    entry.key().family() == family && entry.kind() != EntryKind::DeleteRow
}

/// The least timestamp of each family's puts. It matters only where deleted versions are kept.
async fn earliest_puts(view: &View) -> Result<BTreeMap<Bytes, u64>> {
    let mut earliest = BTreeMap::new();
    if view.rules.settings.keeps_deleted() {
        let mut rows = Rows::new(view.clone(), vec![Query::new(view.extent.rows.clone()).raw()], 0);
        while let Some(entry) = rows.next_entry().await? {
            let key = entry.key();
            if !key.is_tombstone()
                && earliest.get(&*key.family()).is_none_or(|it| key.timestamp() < *it)
            {
                earliest.insert(Bytes::from(key.family().into_owned()), key.timestamp());
            }
        }
    }
    Ok(earliest)
}
