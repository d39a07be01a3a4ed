//! Running a table's iterators in its flushes and compactions.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::time::Instant;

use crate::error::{Result, error};
use crate::front_end::accumulo::activities::{Activities, Listing};
use crate::front_end::accumulo::catalog::Catalog;
use crate::front_end::accumulo::host::Hosts;
use crate::front_end::accumulo::key::{Entry, KeyRange, TableId, TabletId};
use crate::front_end::accumulo::manager::Instructions;
use crate::front_end::accumulo::properties::Iterators;
use crate::front_end::accumulo::reading::{End, Families, Limits, Plan, Purpose, Source, Stack};
use crate::front_end::thrift_codec::Struct;
use crate::reading::{CellSource, RewriteJob, Rewriter};
use crate::schema::{Cell, IteratorScope, record};

pub(super) struct Rewrites {
    catalog: Catalog,
    hosts: Arc<Hosts>,
    active: Activities<Activity>,
}

struct Activity {
    tablet: TabletId,
    purpose: Purpose,
    iterators: Iterators,
    started: Instant,
    entries_written: usize,
}

struct Output {
    catalog: Catalog,
    table: TableId,
    /// Those of a compaction that a client has asked for, and can cancel.
    instructions: Option<Instructions>,
    stack: Stack,
    entries: std::vec::IntoIter<Entry>,
    has_more: bool,
    listing: Listing<Activity>,
}

#[async_trait]
impl Rewriter for Rewrites {
    async fn rewrite(&self, job: RewriteJob) -> Result<Box<dyn CellSource>> {
        let (tablet, query) = (TabletId::from(&job.view.extent), job.query());
        let Some(table) = self.catalog.table(tablet.table).await? else {
            return Ok(Box::new(job.view.keys(query)));
        };
        let instructions = job
            .instructions
            .map(|it| record::decode::<Instructions>(&it, "a compaction's instructions"));
        let instructions = instructions.transpose()?;
        instructions.iter().try_for_each(|it| it.check_not_cancelled(&table))?;
        let purpose = match job.scope {
            IteratorScope::Flush => Purpose::Flush,
            _ => Purpose::Compaction { is_full: job.is_full, is_requested: instructions.is_some() },
        };
        let own = instructions.as_ref().map(|it| it.iterators.clone()).unwrap_or_default();
        let iterators = table.configuration().iterators(job.scope, &own)?;
        let (range, started) = (KeyRange::of_rows(&job.view.extent.rows), Instant::now());
        let activity =
            Activity { tablet, purpose, iterators: iterators.clone(), started, entries_written: 0 };
        let listing = self.active.add(self.catalog.node().serial(), activity);

        let plan = Plan {
            table: table.id,
            purpose,
            iterators,
            source: Source::for_rewrite(job.view, query.has_deletes),
        };
        let mut stack = Stack::open(plan, &self.hosts, &self.catalog).await?;
        let first = stack.seek(&range, &Families::default(), Limits::STREAM).await?;
        listing.update(|activity| activity.entries_written = first.entries.len());
        let (catalog, has_more, entries) =
            (self.catalog.clone(), first.end == End::Full, first.entries.into_iter());
        Ok(Box::new(Output {
            catalog,
            table: table.id,
            instructions,
            stack,
            entries,
            has_more,
            listing,
        }))
    }
}

#[async_trait]
impl CellSource for Output {
    async fn next(&mut self) -> Result<Option<Cell>> {
        while self.entries.len() == 0 && self.has_more {
            if let Some(instructions) = &self.instructions {
                let table = self.catalog.table(self.table).await?;
                instructions.check_not_cancelled(
                    &table.ok_or_else(|| error!(NotServing, "the table has been deleted"))?,
                )?;
            }
            let batch = self.stack.next(Limits::STREAM).await?;
            self.listing.update(|activity| activity.entries_written += batch.entries.len());
            (self.has_more, self.entries) = (batch.end == End::Full, batch.entries.into_iter());
        }
        Ok(self.entries.next().map(|Entry { key, value }| key.into_cell(value)))
    }
}

impl Rewrites {
    pub(super) fn new(catalog: Catalog, hosts: Arc<Hosts>) -> Self {
        Self { catalog, hosts, active: Activities::new() }
    }

    /// A list of `ActiveCompaction`, without the files and the count of entries read.
    pub(super) fn list(&self) -> Vec<Struct> {
        self.active.describe(|Activity { tablet, purpose, iterators, started, entries_written }| {
            // `TCompactionType` and `TCompactionReason`.
            let (kind, reason) = match *purpose {
                Purpose::Compaction { is_full, is_requested } => {
                    (2 + i32::from(is_full), i32::from(!is_requested))
                }
                _ => (0, 1),
            };
            let mut options = iterators.options.clone();
            iterators
                .settings
                .iter()
                .for_each(|setting| _ = options.entry(setting.name.clone()).or_default());
            Struct::default()
                .with(1, tablet.clone())
                .with(2, started.elapsed().as_millis() as i64)
                .with(3, Vec::<String>::new())
                .with(4, String::new())
                .with(5, kind)
                .with(6, reason)
                .with(7, String::new())
                .with(9, *entries_written as i64)
                .with(10, iterators.settings.clone())
                .with(11, options)
        })
    }
}
