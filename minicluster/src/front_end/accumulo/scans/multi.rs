//! A `BatchScanner`'s scan: many ranges of the tablets that its client believes one server to have.

use std::collections::VecDeque;
use std::ops::Bound::Excluded;
use std::sync::Arc;

use async_trait::async_trait;
use minicluster_storage::RowRange;
use tokio::time::Instant;

use super::tablets::{Query, Tablets};
use super::{Scan, encode};
use crate::error::Result;
use crate::front_end::accumulo::exception::{Answer, Exception, is_passing};
use crate::front_end::accumulo::key::{Entry, KeyRange, TabletId};
use crate::front_end::accumulo::reading::{End, Limits};
use crate::front_end::thrift_codec::{Map, Struct};
use crate::reading::Footprint;

pub(super) struct MultiScan {
    tablets: Arc<Tablets>,
    query: Query,
    /// What is left to read. Each tablet's ranges are in order, and the client has merged those that overlap.
    left: VecDeque<(TabletId, VecDeque<KeyRange>)>,
}

/// A `MultiScanResult`.
#[derive(Default)]
struct Results {
    entries: Vec<Entry>,
    memory: usize,
    is_full: bool,
    /// The ranges that the client has to look up again.
    failures: Vec<(TabletId, Vec<KeyRange>)>,
    finished: Vec<TabletId>,
    /// The tablet in which the batch has ended, and the first of its ranges that is left.
    unfinished: Option<(TabletId, KeyRange)>,
}

impl MultiScan {
    pub(super) fn new(
        tablets: Arc<Tablets>,
        query: Query,
        mut batch: Vec<(TabletId, Vec<KeyRange>)>,
    ) -> Self {
        batch
            .iter_mut()
            .for_each(|(_, ranges)| ranges.sort_by(|a, b| a.start_key().cmp(&b.start_key())));
        Self {
            tablets,
            query,
            left: batch.into_iter().map(|(tablet, ranges)| (tablet, ranges.into())).collect(),
        }
    }

    /// Reads and removes `ranges` until the results are full. One view and one stack serve them all.
    async fn read(
        &self,
        tablet: &TabletId,
        ranges: &mut VecDeque<KeyRange>,
        results: &mut Results,
    ) -> Result<()> {
        let span = ranges
            .iter()
            .map(KeyRange::rows)
            .reduce(|a, b| a.span(&b))
            .unwrap_or_else(RowRange::empty);
        let mut open = self.tablets.open(tablet, &KeyRange::of_rows(&span), &self.query).await?;
        self.tablets.before_batch(tablet).await?;
        let started = Instant::now();
        while let Some(range) = ranges.front().filter(|_| !results.is_full) {
            let limits = Limits {
                entries: usize::MAX,
                memory: open.batch_memory.saturating_sub(results.memory),
                time: self.query.batch_time.map(|time| time.saturating_sub(started.elapsed())),
                may_yield: true,
            };
            let batch = open.stack.seek(range, &open.families, limits).await?;
            match batch.rest_of(range) {
                Some(rest) => ranges[0] = rest,
                None => drop(ranges.pop_front()),
            }
            results.is_full = batch.end != End::Exhausted;
            results.memory += batch.entries.iter().map(Entry::memory).sum::<usize>();
            results.entries.extend(batch.entries);
        }
        Ok(())
    }
}

#[async_trait]
impl Scan for MultiScan {
    async fn advance(&mut self) -> Answer<(Struct, bool)> {
        let mut results = Results::default();
        while !results.is_full
            && let Some((tablet, mut ranges)) = self.left.pop_front()
        {
            if let Err(error) = self.read(&tablet, &mut ranges, &mut results).await {
                let error = self.tablets.explain(&tablet, error).await;
                if !is_passing(&error) {
                    return Err(Exception::refused(error));
                }
                results.failures.push((tablet, ranges.into()));
            } else if let Some(next) = ranges.front() {
                results.unfinished = Some((tablet.clone(), next.clone()));
                self.left.push_front((tablet, ranges));
            } else {
                results.finished.push(tablet);
            }
        }
        Ok((results.into_fields(!self.left.is_empty()), !self.left.is_empty()))
    }

    fn heartbeat(&self) -> Struct {
        Results::default().into_fields(true)
    }

    fn footprint(&self) -> Footprint {
        let ranges: usize = self.left.iter().map(|(_, ranges)| ranges.len()).sum();
        Footprint::default().plus(ranges * size_of::<KeyRange>())
    }
}

impl Results {
    fn into_fields(self, has_more: bool) -> Struct {
        let (tablet, next) = self.unfinished.unzip();
        Struct::default()
            .with(1, encode(self.entries))
            .with(2, Map(self.failures))
            .with(3, self.finished)
            .with_optional(4, tablet)
            .with_optional(5, next.as_ref().and_then(KeyRange::start_key).cloned())
            .with(6, next.is_some_and(|range| !matches!(range.start, Excluded(_))))
            .with(7, has_more)
    }
}
