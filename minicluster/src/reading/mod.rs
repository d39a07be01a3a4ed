//! Reading a tablet's files and memtables: what tablet servers and scan servers have in common.
//!
//! A read takes a [`View`], which no later write, flush, compaction or move changes. [`rows`] groups its
//! entries, [`pipeline`] decides which cells a reader gets, and [`cursor`] cuts them into batches.
//! [`scanners`] keeps cursors between requests, under a lease and within a [`budget`]. [`rewrite`] is the same
//! for flushes and compactions. [`keys`] and [`rewriter`] take the place of rows and pipeline for Accumulo's iterators.

mod budget;
mod cursor;
mod files;
mod keys;
mod pipeline;
mod reader;
mod rewrite;
mod rewriter;
mod rows;
mod scanners;
mod service;

use std::sync::Arc;

use minicluster_storage::RowRange;
use minicluster_storage::internal::{Policy, Snapshot, Window};

pub(crate) use self::budget::Footprint;
pub(crate) use self::cursor::{Cursor, Limits, RowSource, Sink};
pub(crate) use self::files::{Files, NewFile, OpenFile, PinnedPath, add_files};
pub(crate) use self::keys::{KeyQuery, KeyWriter, Keys};
use self::pipeline::Pipeline;
use self::pipeline::keep_newest;
pub(crate) use self::reader::{Found, RowReader};
pub(crate) use self::rewrite::{Families, Rewrite, RewritePlan};
pub(crate) use self::rewriter::{CellSource, RewriteJob, Rewriter};
use self::rows::Rows;
pub(crate) use self::scanners::{Ending, OpenScanner, Scanners};
pub(crate) use self::service::{Host, scanner_services};
use crate::error::Result;
use crate::node::Node;
use crate::rpc::proto::Selection;
use crate::schema::{Cell, Extent, TableSettings};

/// A table's settings, in both the forms that a read needs.
#[derive(Default)]
pub(crate) struct Rules {
    pub(crate) settings: TableSettings,
    policy: Arc<Policy>,
}

impl Rules {
    pub(crate) fn new(settings: TableSettings) -> Arc<Self> {
        Arc::new(Self { policy: Arc::new(settings.policy()), settings })
    }

    /// Drops the versions that are beyond their family's limit.
    pub(crate) fn drop_surplus(&self, row: &mut Vec<Cell>) {
        keep_newest(row, |cell| self.policy.of(&cell.family).max_versions);
    }
}

/// A tablet at one moment. It pins the files that it reads.
#[derive(Clone)]
pub(crate) struct View {
    pub(crate) extent: Extent,
    pub(crate) snapshot: Snapshot,
    pub(crate) rules: Arc<Rules>,
}

impl View {
    /// Starts reading the tablet's part of `ranges`, which are in order and apart.
    pub(crate) fn read(
        self,
        node: &Node,
        ranges: &[RowRange],
        is_reverse: bool,
        selection: Selection,
        window: Option<Arc<Window>>,
    ) -> Result<RowReader> {
        let pipeline = Pipeline::new(node, self.rules.clone(), selection, window)?;
        let parts = ranges.iter().map(|rows| rows.intersect(&self.extent.rows));
        let queries = parts.filter(|rows| !rows.is_empty()).map(|rows| pipeline.query(rows));
        let queries = match is_reverse {
            true => queries.rev().map(|query| query.reverse()).collect(),
            false => queries.collect(),
        };
        Ok(RowReader::new(Rows::new(self, queries, pipeline.now()), pipeline))
    }
}
