//! Scanners. They belong to the gateway and not to a connection, so any connection can go on with one.

use std::collections::VecDeque;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::Arc;

use bytes::Bytes;
use minicluster_hbase_client::{Cell, Cursor, Filter, Scan, Table};
use tokio::sync::Mutex;

use super::arguments::{Arguments, Attributes, Columns, Timestamp};
use super::budget;
use super::exception::{Answer, Exception};
use super::reads::{cost_of, row_result};
use super::service::{Gateway, Has};
use crate::front_end::thrift_codec::Struct;
use crate::reading::{Ending, Footprint, OpenScanner};

/// Where a scan ends that a call has given by its first row.
pub(super) enum End {
    OfTable,
    AtStopRow,
    /// The first row is also a prefix.
    OfPrefix,
}

struct Scanner {
    cursor: Cursor,
    /// Whether its start row lies beyond its stop row, so that it returns nothing. See [`between`].
    is_inverted: bool,
    /// A row with more cells is returned as several results.
    cells_per_result: usize,
    has_sorted_columns: bool,
    /// Those that have been read and not returned, each with its cost. A call that fails leaves them for the next.
    results: VecDeque<(Struct, usize)>,
}

impl Gateway {
    pub(super) fn open_at_row(&self, mut args: Arguments, has: Has, end: End) -> Answer<i32> {
        let (table, start) = (self.table(&mut args)?, args.required("the first row")?);
        let (scan, is_inverted) = match end {
            End::OfTable => between(start, Bytes::new(), false),
            End::AtStopRow => between(start, args.required("the stop row")?, false),
            End::OfPrefix => (Scan::prefix(start), false),
        };
        let scan = narrowed(scan, &args.columns(), has.timestamp(&mut args), &args.attributes())?;
        self.open(Scanner::new(table, scan, is_inverted))
    }

    pub(super) fn open_with_scan(&self, mut args: Arguments) -> Answer<i32> {
        let table = self.table(&mut args)?;
        let mut fields = Arguments::from(args.required::<Struct>("the scan")?);
        let positive = |count: i32| u32::try_from(count).ok().filter(|count| *count > 0);

        let (start, stop) = (fields.or_default(), fields.or_default());
        let (before, columns) =
            (fields.optional().map_or(Timestamp::LATEST, Timestamp), fields.columns());
        let (caching, filter) = (positive(fields.or_default()), fields.optional::<Bytes>());
        let (batch, has_sorted_columns, is_reversed) =
            (positive(fields.or_default()), fields.or_default(), fields.or_default());

        let (scan, is_inverted) = between(start, stop, is_reversed);
        let scan = narrowed(scan, &columns, before, &args.attributes())?;
        let scan = filter.map(Filter::parse).transpose()?.into_iter().fold(scan, Scan::filter);
        let scan = caching.into_iter().fold(scan, Scan::batch_rows);
        let scan = batch.into_iter().fold(scan, Scan::batch_cells);
        let cells_per_result = batch.map_or(usize::MAX, |cells| cells as usize);
        let mut scanner = Scanner::new(table, scan, is_inverted);
        (scanner.cells_per_result, scanner.has_sorted_columns) =
            (cells_per_result, has_sorted_columns);
        self.open(scanner)
    }

    /// No server is called yet, so it is the first read that finds out whether the table exists.
    fn open(&self, scanner: Scanner) -> Answer<i32> {
        let id = self.node.serial() & i32::MAX as u64;
        let opened = self.scanners.open(id, None, scanner);
        opened
            .map(|()| id as i32)
            .map_err(|error| Exception::io(format_args!("{} is busy: {error}", self.node.id())))
    }

    /// Returns `count` results, or as many as the next argument says. Fewer mean that the scan is over.
    pub(super) async fn next_rows(
        &self,
        mut args: Arguments,
        count: Option<i32>,
    ) -> Answer<Vec<Struct>> {
        let (id, scanner) = self.scanner(&mut args)?;
        let count = count.unwrap_or_else(|| args.or_default());
        let count = usize::try_from(count)
            .map_err(|_| Exception::invalid(format_args!("it cannot return {count} rows")))?;
        let mut scanner = scanner.lock().await;
        let results = scanner.take(count).await;
        self.scanners.park(id, &mut *scanner);
        results
    }

    pub(super) fn close_scanner(&self, mut args: Arguments) -> Answer<()> {
        self.scanner(&mut args).map(|(id, _)| self.scanners.close(id, Ending::Closed))
    }

    /// Renews the lease of the scanner that the next argument names.
    fn scanner(&self, args: &mut Arguments) -> Answer<(u64, Arc<Mutex<Scanner>>)> {
        let id = args.or_default::<i32>() as u64;
        let scanner = self.scanners.renew(id).map_err(|ending| {
            Exception::IllegalArgument(format!(
                "scanner ID is invalid: {}",
                self.scanners.explain(ending)
            ))
        });
        Ok((id, scanner?))
    }
}

impl Scanner {
    fn new(table: Table, scan: Scan, is_inverted: bool) -> Self {
        Self {
            cursor: Cursor::new(table, scan),
            is_inverted,
            cells_per_result: usize::MAX,
            has_sorted_columns: false,
            results: VecDeque::new(),
        }
    }

    async fn take(&mut self, count: usize) -> Answer<Vec<Struct>> {
        let (mut taken, mut bytes) = (0, 0);
        while taken < count && (taken < self.results.len() || self.read_more().await?) {
            (taken, bytes) = (taken + 1, bytes + self.results[taken].1);
            budget::check(bytes)?;
        }
        Ok(self.results.drain(..taken).map(|(result, _)| result).collect())
    }

    /// Returns whether there was more.
    async fn read_more(&mut self) -> Answer<bool> {
        let mut rows = self.cursor.next_batch().await?;
        rows.retain(|_| !self.is_inverted);
        for row in &rows {
            let result = |cells: &[Cell]| {
                (row_result(row.key(), cells, self.has_sorted_columns), cost_of(row.key(), cells))
            };
            self.results.extend(row.cells().chunks(self.cells_per_result).map(result));
        }
        Ok(!rows.is_empty())
    }
}

impl OpenScanner for Scanner {
    fn shrink(&mut self) -> Footprint {
        Footprint::default().plus(self.results.iter().map(|(_, cost)| cost).sum())
    }
}

impl Drop for Scanner {
    fn drop(&mut self) {
        self.cursor.close();
    }
}

/// An empty key is no bound. The stop row is left out, unless it is also the first.
///
/// Also returns whether the two are in the wrong order. Such a scan has no rows, but fails if its table or a family is
/// missing. To find that out, it reads its first row.
fn between(start: Bytes, stop: Bytes, is_reversed: bool) -> (Scan, bool) {
    let is_inverted =
        !start.is_empty() && !stop.is_empty() && start != stop && (start > stop) != is_reversed;
    let stop = match stop {
        _ if stop.is_empty() => Unbounded,
        _ if stop == start || is_inverted => Included(start.clone()),
        _ => Excluded(stop),
    };
    let start = if start.is_empty() { Unbounded } else { Included(start) };
    match is_reversed {
        false => (Scan::range::<Bytes>((start, stop)), is_inverted),
        true => (Scan::range::<Bytes>((stop, start)).reverse(), is_inverted),
    }
}

fn narrowed(
    scan: Scan,
    columns: &Columns,
    before: Timestamp,
    attributes: &Attributes,
) -> Answer<Scan> {
    let scan = attributes.add_to(columns.add_to(scan, Scan::family, Scan::column), Scan::attribute);
    Ok(before.checked()?.into_iter().fold(scan, |scan, end| scan.time_range(0..end)))
}
