//! Which region has a row, and which server has that region.
//!
//! A locator remembers a region until a call to it fails in a way that suggests a move. It is never sure to be right,
//! and need not be: a server refuses a call for a region that it does not have.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout_at};

use crate::client::Client;
use crate::error::{Error, Result};
use crate::meta;
use crate::transport::Address;
use crate::wire::pb::{RegionInfo, RegionSpecifier};

/// How long a lookup waits for those before it, whose callers may not even be polling them.
const LONGEST_QUEUE: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(crate) struct Region {
    pub(crate) name: RegionSpecifier,
    pub(crate) start: Bytes,
    /// The first row after it, unless it is the table's last region.
    pub(crate) end: Option<Bytes>,
    pub(crate) server: Address,
}

/// A place in a table, which exactly one region has.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Spot<'a> {
    At(&'a [u8]),
    /// Just before a row that is not empty.
    Before(&'a [u8]),
    End,
}

impl Region {
    pub(crate) fn new(info: &RegionInfo, server: Address) -> Self {
        // A copy, so that a region does not keep the whole reply that it came in.
        let [start, end] = [&info.start, &info.end].map(|key| Bytes::copy_from_slice(key));
        Self { name: info.specifier(), start, end: Some(end).filter(|end| !end.is_empty()), server }
    }

    pub(crate) fn has(&self, spot: Spot<'_>) -> bool {
        let (start, end) = (&self.start[..], self.end.as_deref());
        match spot {
            Spot::At(row) => start <= row && end.is_none_or(|end| row < end),
            Spot::Before(row) => start < row && end.is_none_or(|end| row <= end),
            Spot::End => end.is_none(),
        }
    }
}

/// What a client knows of one table's regions.
pub(crate) struct Locator {
    pub(crate) table: String,
    /// By their first rows. They do not overlap.
    regions: Mutex<BTreeMap<Bytes, Arc<Region>>>,
    /// Held during a lookup, so that a thousand calls which have lost one region do not each ask for it.
    lookups: tokio::sync::Mutex<()>,
}

impl Locator {
    pub(crate) fn new(table: &str) -> Self {
        Self { table: table.into(), regions: Mutex::default(), lookups: Default::default() }
    }

    pub(crate) fn cached(&self, spot: Spot<'_>) -> Option<Arc<Region>> {
        let last = match spot {
            Spot::At(row) => Bound::Included(row),
            Spot::Before(row) => Bound::Excluded(row),
            Spot::End => Bound::Unbounded,
        };
        let regions = self.regions.lock();
        let (_, region) = regions.range::<[u8], _>((Bound::Unbounded, last)).next_back()?;
        region.has(spot).then(|| region.clone())
    }

    pub(crate) async fn locate(
        &self,
        client: &Client,
        spot: Spot<'_>,
        deadline: Instant,
    ) -> Result<Arc<Region>> {
        if let Some(region) = self.cached(spot) {
            return Ok(region);
        }
        let _turn =
            timeout_at(deadline.min(Instant::now() + LONGEST_QUEUE), self.lookups.lock()).await;
        if let Some(region) = self.cached(spot) {
            return Ok(region);
        }
        let region = Arc::new(Box::pin(meta::look_up(client, &self.table, spot, deadline)).await?);
        self.insert(region.clone());
        Ok(region)
    }

    /// Forgets where `region` is, if a call to it has failed in a way that suggests a move.
    pub(crate) fn note_failure(&self, region: &Arc<Region>, error: &Error) {
        let mut regions = self.regions.lock();
        let is_cached = regions.get(&region.start).is_some_and(|it| Arc::ptr_eq(it, region));
        match error.exception() {
            _ if !is_cached || !error.is_location_stale() => {}
            Some(_) => _ = regions.remove(&region.start),
            // The server has not answered. Each of its other regions would take a timeout to find that out.
            None => regions.retain(|_, other| other.server != region.server),
        }
    }

    fn insert(&self, region: Arc<Region>) {
        let mut regions = self.regions.lock();
        let before_end =
            (Bound::Unbounded, region.end.as_deref().map_or(Bound::Unbounded, Bound::Excluded));
        while let Some((start, other)) = regions.range::<[u8], _>(before_end).next_back()
            && other.end.as_ref().is_none_or(|end| *end > region.start)
        {
            let start = start.clone();
            regions.remove(&start);
        }
        regions.insert(region.start.clone(), region);
    }
}
