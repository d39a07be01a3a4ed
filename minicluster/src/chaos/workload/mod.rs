//! The built-in workload: several clients on a few rows, while the table is reshaped under them.
//!
//! Each row is a register. Its two columns are always written together, so a read that finds them
//! different has seen a torn row.

mod admin;
mod audit;
mod snapshots;
mod worker;

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::time::Duration;

use futures_util::future::{join, join_all};

use self::worker::Worker;
use super::history::{Action, History, Moment, Operation};
use super::{Trial, checker};
use crate::client::TableOptions;
use crate::cluster::{Builder, MiniCluster};
use crate::error::{ErrorKind, Result};

const TABLE: &str = "chaos";
const ROWS: u64 = 16;
const FAMILY: &str = "f";
const COLUMNS: [&str; 2] = ["left", "right"];
const BUSY_WORKERS: usize = 4;
/// These sleep for minutes, and so are the ones that still take a zombie for a tablet's host.
const SLEEPY_WORKERS: usize = 3;

/// Two managers, three tablet servers and a scan server, with sizes so small that logs roll and tablets
/// flush, compact and split all the time.
pub fn standard_cluster() -> Builder {
    let nodes = MiniCluster::builder()
        .managers(2)
        .tablet_servers(3)
        .scan_servers(1)
        .lease_recovery_polls(2);
    let sizes = nodes
        .memtable_size(5000)
        .memtable_budget(8000)
        .log_size(5000)
        .max_logs(3)
        .compaction_threshold(4)
        .split_size(4000);
    sizes.scan_server_cache(Duration::from_secs(20)).scanner_lease(Duration::from_secs(30))
}

/// Puts, deletes, compare-and-sets, reads and scans at every level, beside imports, splits, merges, moves,
/// compactions and snapshots. From what its clients saw, it reports these violations:
///
/// | Kind | Means |
/// |---|---|
/// | `lost-write` | a verified read, a scan or a snapshot missed an acknowledged write |
/// | `deleted-data-back` | one returned what an acknowledged delete had removed |
/// | `invented-value` | a read returned what nobody had written to that row |
/// | `not-linearizable` | in some other way, no order explains a row's writes, swaps and verified reads |
/// | `bad-read` | a scan was out of order, out of range or missed a row that never changes, or a row was torn |
/// | `bad-import` | an import was loaded in part, or twice |
/// | `unexpected-error` | an operation failed in a way that no fault explains |
/// | `unsettled` | the healed cluster did not settle, or could not be read |
/// | `inconsistent` | its metadata and its files disagree |
pub async fn standard_workload(trial: Trial) -> Result<()> {
    let options = TableOptions::new().splits([4, 8, 12].map(row));
    trial.cluster().client().create_table_with(TABLE, options).await?;
    let shared = Shared { trial, history: RefCell::default(), counter: Cell::new(0) };
    let mut workers = Vec::new();
    for _ in 0..=BUSY_WORKERS + SLEEPY_WORKERS {
        workers.push(Worker::new(&shared).await?);
    }
    let admin = workers.remove(0);
    admin.write_anchors().await?;

    shared.trial.start_faults();
    let workers =
        workers.into_iter().enumerate().map(|(index, worker)| worker.run(index >= BUSY_WORKERS));
    let (made, _) = join(admin.administer(), join_all(workers)).await;

    if let Err(error) = shared.audit(&made).await {
        shared.trial.violation("unsettled", error);
    }
    for (row, history) in shared.history.borrow().iter() {
        if let Some((kind, evidence)) = checker::check(history) {
            shared.trial.violation(kind, format_args!("row {row}: {evidence}"));
        }
    }
    Ok(())
}

fn row(number: u64) -> String {
    format!("row{number:02}")
}

/// Rows that are flushed before the faults and never change, so that even a stale scan must find them.
fn anchors() -> impl Iterator<Item = String> {
    (0..ROWS).step_by(3).map(|number| row(number) + "/anchor")
}

struct Shared {
    trial: Trial,
    history: RefCell<History>,
    counter: Cell<u64>,
}

impl Shared {
    /// A number that is greater than all before.
    fn next(&self) -> u64 {
        self.counter.replace(self.counter.get() + 1)
    }

    fn now(&self) -> Moment {
        Moment { order: self.next(), time: self.trial.cluster().world().clock.elapsed() }
    }

    /// Notes what an operation that has just ended did to `row`.
    fn note(&self, row: &str, start: Moment, action: Action) {
        self.note_during(row, start..self.now(), action);
    }

    fn note_during(&self, row: &str, Range { start, end }: Range<Moment>, action: Action) {
        let operation = Operation { start, end, action };
        self.history.borrow_mut().entry(row.into()).or_default().push(operation);
    }

    /// Records an operation's outcome, and returns it if it succeeded.
    fn outcome<T: std::fmt::Debug>(
        &self,
        what: impl std::fmt::Display,
        result: Result<T>,
    ) -> Option<T> {
        use ErrorKind::*;
        self.trial.record(format_args!("{what}: {result:?}"));
        let is_explained = |kind| {
            matches!(
                kind,
                TimedOut
                    | UnknownOutcome
                    | ScannerExpired
                    | Storage
                    | Corrupt
                    | Injected
                    | InvalidState
            )
        };
        if let Some(error) = result.as_ref().err().filter(|error| !is_explained(error.kind())) {
            self.trial.violation("unexpected-error", format_args!("{what}: {error:?}"));
        }
        result.ok()
    }
}
