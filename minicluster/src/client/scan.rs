//! Range scans.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::future::BoxFuture;
use futures_util::{Stream, StreamExt, TryStreamExt};
use minicluster_storage::RowRange;

use super::{Cell, Table};
use crate::Result;
use crate::config::require_some;
use crate::rpc::proto::{self, ScanRequest};
use crate::rpc::validate_rows;

/// What to [scan](Table::scan). Any range of rows converts to one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Scan {
    rows: RowRange,
    versions: u32,
    batch_rows: u32,
    is_raw: bool,
}

impl Scan {
    /// The newest version of each column in `rows`.
    pub fn new(rows: impl Into<RowRange>) -> Self {
        Self { rows: rows.into(), versions: 1, batch_rows: 1000, is_raw: false }
    }

    /// Up to this many versions of each column, newest first, as far as its family keeps them.
    pub fn versions(self, versions: u32) -> Self {
        Self { versions, ..self }
    }

    /// Fetches at most this many rows at a time; 1,000 by default. A batch also ends with the row
    /// that takes it past 1 MiB.
    pub fn batch_rows(self, batch_rows: u32) -> Self {
        Self { batch_rows, ..self }
    }

    /// Every cell that is stored, even if it is deleted, expired, a surplus version or a duplicate.
    /// That shows what an import has added, and what a compaction has dropped.
    pub fn raw(self) -> Self {
        Self { is_raw: true, ..self }
    }
}

impl<R: Into<RowRange>> From<R> for Scan {
    fn from(rows: R) -> Self {
        Self::new(rows)
    }
}

/// Some whole rows, and what is left to scan.
type Batch = (Vec<proto::Cell>, Option<Scan>);

impl Table {
    /// Starts reading a range of rows in order, and fetches the first batch.
    ///
    /// ```
    /// # use minicluster::MiniCluster;
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> minicluster::Result<()> {
    /// # let cluster = MiniCluster::builder().start().await?;
    /// # let users = cluster.client().create_table("users").await?;
    /// for name in ["ada", "alan", "grace"] {
    ///     users.put(name, "info", "job", "programmer").await?;
    /// }
    /// let mut scanner = users.scan("a".."b").await?;
    /// while let Some(cell) = scanner.next().await {
    ///     assert!(cell?.row.starts_with(b"a"));
    /// }
    /// assert_eq!(users.scan(..).await?.into_vec().await?.len(), 3);
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub async fn scan(&self, scan: impl Into<Scan>) -> Result<Scanner> {
        let scan = scan.into();
        validate_rows(&scan.rows)?;
        require_some("versions", scan.versions.into())?;
        require_some("batch_rows", scan.batch_rows.into())?;
        let mut scanner = Scanner { table: self.clone(), cells: Default::default(), next: None };
        scanner.accept(self.clone().fetch(scan).await?);
        Ok(scanner)
    }

    async fn fetch(self, scan: Scan) -> Result<Batch> {
        let request = ScanRequest {
            envelope: None,
            table: self.id().0,
            rows: Some((&scan.rows).into()),
            versions: scan.versions,
            max_rows: scan.batch_rows,
            verified: false,
            raw: scan.is_raw,
        };
        let reply = self.call("scan", scan.rows.start(), request).await?;
        let rest = reply.resume.map(|start| RowRange::new(start, scan.rows.end().cloned()));
        Ok((reply.cells, rest.map(|rows| Scan { rows, ..scan })))
    }
}

/// The cells of a [scan](Table::scan), as a [`Stream`] that ends after an error.
///
/// Each row is read at one moment, and no row is missed or repeated when a tablet changes hands.
/// The scan as a whole is no snapshot. A batch is fetched only when the one before is used up.
#[must_use]
pub struct Scanner {
    table: Table,
    cells: std::vec::IntoIter<proto::Cell>,
    next: Option<BoxFuture<'static, Result<Batch>>>,
}

impl Scanner {
    /// The next cell.
    pub async fn next(&mut self) -> Option<Result<Cell>> {
        StreamExt::next(self).await
    }

    /// All remaining cells.
    pub async fn into_vec(self) -> Result<Vec<Cell>> {
        self.try_collect().await
    }

    fn accept(&mut self, (cells, rest): Batch) {
        self.cells = cells.into_iter();
        self.next = rest.map(|scan| Box::pin(self.table.clone().fetch(scan)) as _);
    }
}

impl Stream for Scanner {
    type Item = Result<Cell>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Cell>>> {
        loop {
            if let Some(cell) = self.cells.next() {
                return Poll::Ready(Some(Ok(Cell::new(cell))));
            }
            let Some(next) = &mut self.next else { return Poll::Ready(None) };
            let batch = ready!(next.as_mut().poll(cx));
            self.next = None;
            self.accept(batch?);
        }
    }
}

impl fmt::Debug for Scanner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scanner").field("table", &self.table).finish_non_exhaustive()
    }
}
