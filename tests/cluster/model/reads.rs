//! What reads must return.

use minicluster::{Cell, CellPart, IteratorOptions, ReadLevel, Result, Scan, Scanner};

use super::{Cells, Run, unless_overtaken};
use crate::fixture::*;

/// A row's key, and its cells as text.
type Row = (String, Vec<String>);

fn rows_of(cells: Vec<(String, String)>) -> Vec<Row> {
    let row = |cells: &[(String, String)]| {
        (cells[0].0.clone(), cells.iter().map(|c| c.1.clone()).collect())
    };
    cells.chunk_by(|a, b| a.0 == b.0).map(row).collect()
}

fn expected(cells: &Cells) -> Vec<Row> {
    rows_of(
        cells
            .iter()
            .map(|((r, f, q, v), value)| (r.clone(), format!("{f}/{q}/{v}/{value}")))
            .collect(),
    )
}

fn found(cells: Vec<Cell>) -> Vec<Row> {
    let show = |c: Cell| {
        let parts = [c.family, c.qualifier, c.visibility, c.value]
            .map(|part| part.escape_ascii().to_string());
        (c.row.escape_ascii().to_string(), parts.join("/"))
    };
    rows_of(cells.into_iter().map(show).collect())
}

/// A scan that stays open while the table changes.
pub(super) struct SlowScan {
    scanner: Scanner,
    is_reverse: bool,
    seen: Vec<Cell>,
    /// What the table has held at each of the scan's turns.
    states: Vec<Vec<Row>>,
}

impl Run {
    /// Runs a random query, at a level or through a client that no zombie can mislead.
    pub(super) async fn check(&mut self) -> Result<()> {
        let level = self.pick(&[ReadLevel::Immediate, ReadLevel::Verified, ReadLevel::Eventual]);
        let table = match level {
            ReadLevel::Verified => self.table.clone(),
            _ => self.cluster.new_client().table("spread").await?,
        };
        if level == ReadLevel::Eventual
            && let Err(error) = table.flush().await
        {
            return unless_overtaken(error);
        }
        let (scan, rows) = self.query();
        let cells = table.scan(scan.level(level)).await?.into_vec().await?;
        assert_eq!(found(cells), rows, "seed {} at {level:?}", self.seed);
        Ok(())
    }

    pub(super) async fn check_all(&mut self) -> Result<()> {
        let scan = Scan::new(..).authorizations(["secret"]).level(ReadLevel::Verified);
        let cells = self.table.scan(scan).await?.into_vec().await?;
        assert_eq!(found(cells), expected(&self.cells), "seed {}", self.seed);
        Ok(())
    }

    /// A scan, and its result.
    fn query(&mut self) -> (Scan, Vec<Row>) {
        let range = |start| row(start)..row(start + 14);
        let ranges = [(); 3].map(|()| range(self.rng.usize(..36)));
        let (mut scan, mut cells) =
            (Scan::ranges(ranges.clone()).batch_rows(self.rng.u32(1..5)), self.cells.clone());
        cells.retain(|(row, ..), _| ranges.iter().any(|range| range.contains(row)));
        match self.rng.bool() {
            true => scan = scan.authorizations(["secret"]),
            false => cells.retain(|(.., visibility), _| visibility.is_empty()),
        }
        let (family, qualifier) = self.column();
        match self.rng.u8(..5) {
            0 => {
                scan = scan.family(family);
                cells.retain(|(_, f, ..), _| *f == family);
            }
            1 => {
                scan = scan.column(family, qualifier);
                cells.retain(|(_, f, q, _), _| (*f, *q) == (family, qualifier));
            }
            2 => {
                scan = scan.iterator(IteratorOptions::regex(CellPart::Value, "7"));
                cells.retain(|_, value| value.contains('7'));
            }
            _ => {}
        }
        let mut rows = expected(&cells);
        if self.rng.bool() {
            scan = scan.reverse();
            rows.reverse();
        }
        let limit = self.rng.usize(1..12);
        rows.truncate(limit);
        (scan.limit(limit as u64), rows)
    }

    /// Reads a little more of the slow scan. At its end, each row must have been read whole, once and
    /// in order, as it was at some time during the scan; or else have been absent at some time.
    pub(super) async fn scan_slowly(&mut self) -> Result<()> {
        let mut slow = match self.slow_scan.take() {
            Some(slow) => slow,
            None => {
                let (scan, is_reverse) =
                    (Scan::new(..).batch_rows(1).resume_if_expired(), self.rng.bool());
                let scan = if is_reverse { scan.reverse() } else { scan.renew() };
                let scanner = self
                    .table
                    .scan(scan.authorizations(["secret"]).level(ReadLevel::Verified))
                    .await?;
                SlowScan { scanner, is_reverse, seen: Vec::new(), states: Vec::new() }
            }
        };
        slow.states.push(expected(&self.cells));
        if let Some(cell) = slow.scanner.next().await {
            slow.seen.push(cell?);
            self.slow_scan = Some(slow);
            return Ok(());
        }
        let rows = found(slow.seen);
        assert!(
            rows.is_sorted_by(|a, b| if slow.is_reverse { a.0 > b.0 } else { a.0 < b.0 }),
            "seed {}",
            self.seed
        );
        for key in (0..40).map(row) {
            let row_in = |rows: &[Row]| rows.iter().find(|(other, _)| *other == key).cloned();
            assert!(
                slow.states.iter().any(|state| row_in(state) == row_in(&rows)),
                "seed {}: {key}",
                self.seed
            );
        }
        Ok(())
    }
}
