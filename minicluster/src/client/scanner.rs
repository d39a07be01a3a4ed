//! A scan's cells, as a stream.

use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::future::BoxFuture;
use futures_util::{Stream, TryStreamExt};
use tokio::sync::oneshot;

use super::cursor::Cursor;
use super::{Scan, Table};
use crate::error::{Result, error};
use crate::rpc::CellBlock;
use crate::schema::Cell;

/// Some whole rows, and the cursor unless they are the last.
type Batch = (CellBlock, Option<Cursor>);

impl Table {
    /// Starts reading rows in order, and fetches the first batch.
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
        let cursor = Cursor::new(self.clone(), scan.into()).await?;
        let mut scanner = Scanner { cells: Default::default(), next: None };
        scanner.accept(Box::pin(cursor.fetch()).await?);
        Ok(scanner)
    }
}

/// The cells of a [scan](Table::scan), as a [`Stream`] that ends after an error.
///
/// Each tablet is read as it was when the scan reached it. If its server dies, the scan goes on with a
/// newer view, and no row is missed, repeated or torn. A batch is fetched only when the one before is used
/// up; if that takes longer than the [lease](crate::Builder::scanner_lease), the scan fails with
/// [`ScannerExpired`](crate::ErrorKind::ScannerExpired). Dropping it frees the server's side.
#[must_use]
pub struct Scanner {
    cells: CellBlock,
    next: Option<BoxFuture<'static, Result<Batch>>>,
}

impl Scanner {
    /// The next cell. If this future is dropped, no cell is lost.
    #[inline]
    pub async fn next(&mut self) -> Option<Result<Cell>> {
        if self.cells.is_empty()
            && let Err(error) = poll_fn(|cx| self.poll_refill(cx)).await
        {
            return Some(Err(error));
        }
        self.cells.next()
    }

    /// All remaining cells.
    pub async fn into_vec(self) -> Result<Vec<Cell>> {
        self.try_collect().await
    }

    /// Fetches until there is a cell, or the scan has ended.
    fn poll_refill(&mut self, cx: &mut Context<'_>) -> Poll<Result<()>> {
        self.next.take_if(|_| self.cells.is_malformed());
        while self.cells.is_empty()
            && let Some(next) = &mut self.next
        {
            let batch = ready!(next.as_mut().poll(cx));
            self.next = None;
            self.accept(batch?);
        }
        Poll::Ready(Ok(()))
    }

    fn accept(&mut self, (cells, cursor): Batch) {
        self.cells = cells;
        self.next = cursor.map(|cursor| Box::pin(fetch_on_node(cursor)) as _);
    }
}

/// Once it is asked for, a batch is fetched whether or not the consumer goes on polling. Otherwise a
/// stall could run out a deadline, or catch a new scanner before its renewal has begun.
async fn fetch_on_node(cursor: Cursor) -> Result<Batch> {
    let (client, (sender, batch)) = (cursor.client().clone(), oneshot::channel());
    let _task = client.node().spawn_owned(async { _ = sender.send(cursor.fetch().await) });
    let stopped =
        || client.node().ensure_alive().and(Err(error!(Stopped, "the client has stopped")));
    batch.await.unwrap_or_else(|_| stopped())
}

impl Stream for Scanner {
    type Item = Result<Cell>;

    #[inline]
    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Cell>>> {
        if self.cells.is_empty() {
            ready!(self.poll_refill(cx))?;
        }
        Poll::Ready(self.cells.next())
    }
}

impl fmt::Debug for Scanner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scanner").finish_non_exhaustive()
    }
}
