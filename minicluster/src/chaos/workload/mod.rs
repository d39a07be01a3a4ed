//! The built-in workload: several clients on a few rows, while the table is reshaped under them.
//!
//! Each row is a register. Its two columns are always written together, so a read that finds them
//! different has seen a torn row.

mod admin;
mod audit;
mod ledger;
mod reads;
mod snapshots;
mod worker;

use std::cell::Cell;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use futures_util::future::{join_all, join3};
use tokio::time::sleep;

use self::ledger::Ledger;
pub(super) use self::reads::Found;
use self::worker::Worker;
use super::Trial;
use super::history::{Action, Moment, Operation};
use crate::client::TableOptions;
use crate::cluster::{Builder, MiniCluster};
use crate::error::{ErrorKind, Result};

pub(super) const TABLE: &str = "chaos";
pub(super) const ROWS: u64 = 16;
pub(super) const FAMILY: &str = "f";
pub(super) const COLUMNS: [&str; 2] = ["left", "right"];
pub(super) const SPLITS: [u64; 3] = [4, 8, 12];
/// Long enough to outlast a session, so that most operations get through a failover.
pub(super) const TIMEOUT: Duration = Duration::from_secs(45);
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
/// compactions and snapshots. A second table has Accumulo's data model. From what its clients saw, it reports these violations:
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
    let options = TableOptions::new().splits(SPLITS.map(row));
    trial.cluster().client().create_table_with(TABLE, options).await?;
    let shared = Shared::new(trial);
    shared.run(async || Worker::new(&shared).await).await
}

/// One of a workload's clients, which does one thing at a time.
pub(super) trait Actor {
    /// Does an operation that `rng` chooses.
    async fn act(&mut self, rng: &mut Rng, only_writes: bool);
}

pub(super) fn row(number: u64) -> String {
    format!("row{number:02}")
}

pub(super) fn any_row(rng: &mut Rng) -> String {
    row(rng.u64(..ROWS))
}

pub(super) fn any_rows(rng: &mut Rng) -> Range<String> {
    let (a, b) = (rng.u64(..=ROWS), rng.u64(..=ROWS));
    row(a.min(b))..row(a.max(b))
}

/// Rows that are flushed before the faults and never change, so that even a stale scan must find them.
fn anchors() -> impl Iterator<Item = String> {
    (0..ROWS).step_by(3).map(|number| row(number) + "/anchor")
}

pub(super) struct Shared {
    pub(super) trial: Trial,
    counter: Cell<u64>,
}

impl Shared {
    pub(super) fn new(trial: Trial) -> Self {
        Self { trial, counter: Cell::new(0) }
    }

    /// Runs the clients that `connect` makes beside an administrator and the ledger, through the faults, and audits.
    pub(super) async fn run<A: Actor>(&self, connect: impl AsyncFn() -> Result<A>) -> Result<()> {
        let admin = Worker::new(self).await?;
        admin.write_anchors().await?;
        let (ledger, mut clients) = (Ledger::create(self).await?, Vec::new());
        for index in 0..BUSY_WORKERS + SLEEPY_WORKERS {
            clients.push(self.work(connect().await?, index >= BUSY_WORKERS));
        }

        self.trial.start_faults();
        let (made, ledger, _) =
            join3(admin.administer(self.rng()), ledger.keep(self.rng()), join_all(clients)).await;
        if let Err(error) = self.audit(&made, &ledger).await {
            self.trial.violation("unsettled", error);
        }
        Ok(())
    }

    /// Works in bursts, so that clients race each other, and yet the run lasts through its faults.
    async fn work(&self, mut client: impl Actor, is_sleepy: bool) {
        let mut rng = self.rng();
        while self.trial.has_faults_to_come() {
            for _ in 0..rng.u8(1..9) {
                client.act(&mut rng, is_sleepy).await;
            }
            let pause = if is_sleepy { rng.u64(40..140) } else { rng.u64(1..10) };
            // All wake on whole seconds.
            let past = self.trial.now().time.subsec_nanos();
            sleep(Duration::from_secs(pause) - Duration::from_nanos(past.into())).await;
        }
    }

    fn rng(&self) -> Rng {
        Rng::with_seed(self.trial.random(u64::MAX))
    }

    /// A number that is greater than all before.
    pub(super) fn next(&self) -> u64 {
        self.counter.replace(self.counter.get() + 1)
    }

    /// Notes what an operation that has just ended did to `row`.
    pub(super) fn note(&self, row: &str, start: Moment, action: Action) {
        self.note_during(row, start..self.trial.now(), action);
    }

    fn note_during(&self, row: &str, Range { start, end }: Range<Moment>, action: Action) {
        let operation = Operation { start, end, action };
        self.trial.history().registers.entry(row.into()).or_default().push(operation);
    }

    /// Records an operation's outcome, and returns it if it succeeded.
    pub(super) fn outcome<T: std::fmt::Debug>(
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
