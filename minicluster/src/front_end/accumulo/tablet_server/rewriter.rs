//! Running a table's iterators in its flushes and compactions.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::{Instant, timeout};

use crate::error::{ErrorKind, Result, error};
use crate::front_end::accumulo::activities::{Activities, Listing};
use crate::front_end::accumulo::catalog::Catalog;
use crate::front_end::accumulo::host::Hosts;
use crate::front_end::accumulo::key::{Entry, KeyRange, TableId, TabletId};
use crate::front_end::accumulo::manager::Instructions;
use crate::front_end::accumulo::properties::Iterators;
use crate::front_end::accumulo::reading::{
    Batch, End, Families, Limits, Plan, Purpose, Source, Stack,
};
use crate::front_end::thrift_codec::Struct;
use crate::reading::{CellSource, RewriteJob, Rewriter};
use crate::schema::{Cell, IteratorScope, record};

/// How often a compaction that is waiting for its iterators looks whether it has been cancelled.
const CANCELLATION_PERIOD: Duration = Duration::from_millis(200);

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
    purpose: Purpose,
    /// Those of a compaction that a client has asked for, and can cancel.
    instructions: Option<Instructions>,
    stack: Stack,
    /// Present until the first batch.
    range: Option<KeyRange>,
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
        Ok(Box::new(Output {
            stack: Stack::open(plan, &self.hosts, &self.catalog).await?,
            catalog: self.catalog.clone(),
            table: table.id,
            purpose,
            instructions,
            range: Some(range),
            entries: Vec::new().into_iter(),
            has_more: true,
            listing,
        }))
    }
}

#[async_trait]
impl CellSource for Output {
    async fn next(&mut self) -> Result<Option<Cell>> {
        while self.entries.len() == 0 && self.has_more {
            let is_flush = self.purpose == Purpose::Flush;
            let batch = self.next_batch().await.inspect_err(|error| {
                if is_flush && error.kind() == ErrorKind::IteratorFailed {
                    tracing::warn!(
                        "a flush goes on without its iterators: {}",
                        error.to_string().escape_debug()
                    );
                }
            })?;
            self.listing.update(|activity| activity.entries_written += batch.entries.len());
            (self.has_more, self.entries) = (batch.end == End::Full, batch.entries.into_iter());
        }
        Ok(self.entries.next().map(|Entry { key, value }| key.into_cell(value)))
    }
}

impl Output {
    /// Fails if the compaction has been cancelled by the end of the batch, however long an iterator takes over that.
    async fn next_batch(&mut self) -> Result<Batch> {
        let Self { catalog, table, instructions, stack, range, .. } = self;
        let mut batch = pin!(async {
            match range.take() {
                Some(range) => stack.seek(&range, &Families::default(), Limits::STREAM).await,
                None => stack.next(Limits::STREAM).await,
            }
        });
        let Some(instructions) = instructions else { return batch.await };
        loop {
            let outcome = timeout(CANCELLATION_PERIOD, &mut batch).await;
            let table = catalog.table(*table).await?;
            instructions.check_not_cancelled(
                &table.ok_or_else(|| error!(NotServing, "the table has been deleted"))?,
            )?;
            if let Ok(batch) = outcome {
                return batch;
            }
        }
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
