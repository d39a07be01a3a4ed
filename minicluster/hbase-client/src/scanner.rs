//! A scan as a stream of rows. A task reads the next batch while the caller is busy with the last one.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::{fmt, future, vec};

use futures_util::{Stream, TryStreamExt};
use tokio::sync::mpsc;
use tokio::time::sleep;

use crate::error::{Result, error};
use crate::query::Scan;
use crate::row::Row;
use crate::scan::Cursor;
use crate::table::Table;

/// An empty batch ends the scan, and so does an error.
type Batch = Result<Vec<Row>>;

/// The rows of a [`Scan`], as a [`Stream`].
///
/// It follows regions through moves, splits and their servers' deaths, and returns each row whole and once. It ends
/// after its first error. Dropping it closes the server's scanner.
#[must_use = "a scanner reads nothing until it is polled"]
pub struct Scanner {
    /// Until the first poll.
    unstarted: Option<(Table, Scan)>,
    /// From the first poll until the end.
    batches: Option<mpsc::Receiver<Batch>>,
    rows: vec::IntoIter<Row>,
}

impl Table {
    /// Reads a range of rows. Each row is read at one moment, and the scan as a whole is not.
    pub fn scan(&self, scan: Scan) -> Scanner {
        Scanner { unstarted: Some((self.clone(), scan)), batches: None, rows: Default::default() }
    }
}

impl Scanner {
    /// The next row, or `None` after the last. Dropping the future loses no row.
    pub async fn next_row(&mut self) -> Result<Option<Row>> {
        self.try_next().await
    }

    /// All the rows that are left.
    pub async fn into_vec(self) -> Result<Vec<Row>> {
        self.try_collect().await
    }
}

impl Stream for Scanner {
    type Item = Result<Row>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Row>>> {
        if let Some((table, scan)) = self.unstarted.take() {
            let (sender, receiver) = mpsc::channel(1);
            table
                .client
                .transport()
                .spawn(Box::pin(read(Cursor::new(table.clone(), scan), sender)));
            self.batches = Some(receiver);
        }
        if let Some(row) = self.rows.next() {
            return Poll::Ready(Some(Ok(row)));
        }
        let Some(batches) = &mut self.batches else { return Poll::Ready(None) };
        let batch = ready!(batches.poll_recv(cx));
        let batch = batch
            .unwrap_or_else(|| Err(error!(Unavailable, "the task that read the scan has ended")));
        let first = batch.map(|rows| {
            self.rows = rows.into_iter();
            self.rows.next()
        });
        if !matches!(first, Ok(Some(_))) {
            self.batches = None;
        }
        Poll::Ready(first.transpose())
    }
}

impl fmt::Debug for Scanner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scanner").finish_non_exhaustive()
    }
}

async fn read(mut cursor: Cursor, batches: mpsc::Sender<Batch>) {
    let read_all = async {
        while let Some(room) = await_room(&mut cursor, &batches).await {
            let batch = cursor.next_batch().await;
            let is_last = batch.as_ref().is_ok_and(Vec::is_empty) || batch.is_err();
            room.send(batch);
            if is_last {
                break;
            }
        }
    };
    tokio::select! {
        biased;
        () = batches.closed() => {}
        () = read_all => {}
    }
    cursor.close();
}

/// Waits until the caller has taken the last batch, and keeps the lease meanwhile if the scan asks for that.
async fn await_room<'a>(
    cursor: &mut Cursor,
    batches: &'a mpsc::Sender<Batch>,
) -> Option<mpsc::Permit<'a, Batch>> {
    loop {
        let period = cursor.renewal_period();
        let is_due = async {
            match period {
                Some(period) => sleep(period).await,
                None => future::pending().await,
            }
        };
        tokio::select! {
            biased;
            room = batches.reserve() => return room.ok(),
            () = is_due => cursor.renew().await,
        }
    }
}
