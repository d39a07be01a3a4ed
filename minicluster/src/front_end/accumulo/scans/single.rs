//! A `Scanner`'s scan: one range of one tablet.
//!
//! As in Accumulo, each batch gets a new view and new iterators, which seek past the last key that was returned.
//! That is what catches an iterator which keeps state it should not. An isolated scan keeps both, and still seeks.

use std::sync::Arc;

use async_trait::async_trait;

use super::tablets::{OpenTablet, Query, Tablets};
use super::{Scan, encode};
use crate::error::{ErrorKind, Result, error};
use crate::front_end::accumulo::exception::{Answer, Exception, is_passing};
use crate::front_end::accumulo::key::{KeyRange, TabletId};
use crate::front_end::accumulo::reading::{Batch, End, Limits};
use crate::front_end::thrift_codec::Struct;
use crate::reading::Footprint;

pub(super) struct SingleScan {
    tablets: Arc<Tablets>,
    query: Query,
    tablet: TabletId,
    /// What is left to read.
    range: KeyRange,
    batch_size: usize,
    is_isolated: bool,
    kept: Option<OpenTablet>,
}

impl SingleScan {
    pub(super) fn new(
        tablets: Arc<Tablets>,
        query: Query,
        tablet: TabletId,
        range: KeyRange,
        batch_size: i32,
        is_isolated: bool,
    ) -> Self {
        Self {
            tablets,
            query,
            tablet,
            range,
            batch_size: batch_size.max(1) as usize,
            is_isolated,
            kept: None,
        }
    }

    async fn read(&mut self) -> Result<Batch> {
        let mut open = match self.kept.take() {
            Some(open) => open,
            None => self.tablets.open(&self.tablet, &self.range, &self.query).await?,
        };
        self.query.waits_for_writes = false;
        self.tablets.before_batch(&self.tablet).await?;
        let limits = Limits {
            entries: self.batch_size,
            memory: open.batch_memory,
            time: self.query.batch_time,
            may_yield: !self.is_isolated,
        };
        let batch = open.stack.seek(&self.range, &open.families, limits).await?;
        if batch.end != End::Exhausted && batch.rest_of(&self.range).is_none() {
            return Err(error!(
                InvalidInput,
                "as in Accumulo 2.1.4, a scan fails if a batch fills up at the very key that ends its range"
            ));
        }
        self.kept = self.is_isolated.then_some(open);
        Ok(batch)
    }
}

#[async_trait]
impl Scan for SingleScan {
    async fn advance(&mut self) -> Answer<(Struct, bool)> {
        let batch = match self.read().await {
            Ok(batch) => batch,
            Err(error) => {
                let error = self.tablets.explain(&self.tablet, error).await;
                // Accumulo has its client try again after an `IOException`, too.
                let is_retried = is_passing(&error)
                    || matches!(error.kind(), ErrorKind::Storage | ErrorKind::Injected);
                tracing::debug!(node = %self.tablets.catalog.node().id(), %error, "an Accumulo scan has failed");
                return Err(if is_retried {
                    Exception::NotServing(self.tablet.clone())
                } else {
                    Exception::refused(error)
                });
            }
        };
        let has_more = batch.rest_of(&self.range).map(|rest| self.range = rest).is_some();
        Ok((Struct::default().with(1, encode(batch.entries)).with(2, has_more), has_more))
    }

    fn heartbeat(&self) -> Struct {
        Struct::default().with(1, encode(Vec::new())).with(2, true)
    }

    fn footprint(&self) -> Footprint {
        self.kept.as_ref().map(|open| open.footprint.clone()).unwrap_or_default()
    }
}
