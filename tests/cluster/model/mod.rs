//! A cluster under seeded faults holds just what a map would.
//!
//! For a longer run: `MODEL_SEEDS=2000 cargo test --release --test cluster model`.

mod faults;
mod reads;
mod writes;

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use minicluster::{Builder, Error, ErrorKind, Event, MiniCluster, NodeId, Result, Table, Trap};

use self::reads::SlowScan;
use crate::fixture::*;

const STEPS: usize = 120;

#[test]
fn a_cluster_under_faults_matches_a_map() {
    let seeds = std::env::var("MODEL_SEEDS").map_or(5, |count| count.parse().unwrap());
    for seed in 0..seeds {
        run_paused(seed, builder(1));
    }
}

/// Runs one seed on a runtime of its own, and returns the event log.
pub fn run_paused(seed: u64, builder: Builder) -> Vec<Event> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().start_paused(true).build().unwrap();
    runtime.block_on(run(seed, builder)).unwrap_or_else(|error| panic!("seed {seed}: {error:?}"))
}

async fn run(seed: u64, builder: Builder) -> Result<Vec<Event>> {
    let builder = builder.seed(seed).managers(2).tablet_servers(3).scan_servers(1);
    let builder = builder.scan_server_cache(Duration::ZERO).scanner_lease(Duration::from_secs(25));
    let builder = builder.memtable_size(1500).memtable_budget(4000);
    let builder = builder.log_size(600).max_logs(3).compaction_threshold(3);
    let builder = builder.split_size(900).log_grace_period(Duration::ZERO);
    let cluster = builder.maintenance_period(Duration::from_secs(15)).start().await?;
    let table = spread(&cluster).await?;
    let mut run = Run {
        seed,
        rng: Rng::with_seed(seed),
        cluster,
        table,
        cells: BTreeMap::new(),
        slow_scan: None,
        trap: None,
        zombie: None,
    };
    for _ in 0..STEPS {
        match run.rng.u8(..20) {
            0..6 => run.write().await?,
            6 => run.write_if().await?,
            7 => run.append().await?,
            8 => run.import().await?,
            9..11 => run.check().await?,
            11 => run.check_all().await?,
            12..16 => run.reshape().await?,
            _ => run.fault().await?,
        }
        run.scan_slowly().await?;
    }
    run.heal().await?;
    run.check_all().await?;
    let events = run.cluster.event_log();
    run.cluster.shutdown().await?;
    Ok(events)
}

/// Passes over the failures of an operation that a fault or a move got in the way of.
fn unless_overtaken(error: Error) -> Result<()> {
    if matches!(error.kind(), ErrorKind::InvalidState | ErrorKind::Injected) {
        Ok(())
    } else {
        Err(error)
    }
}

/// Values by row, family, qualifier and visibility.
type Cells = BTreeMap<(String, &'static str, &'static str, &'static str), String>;

struct Run {
    seed: u64,
    rng: Rng,
    cluster: MiniCluster,
    /// Its client goes on using locations that may by now be zombies'.
    table: Table,
    cells: Cells,
    slow_scan: Option<SlowScan>,
    trap: Option<Trap>,
    zombie: Option<NodeId>,
}

impl Run {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn row(&mut self) -> String {
        row(self.rng.usize(..10) * 4)
    }

    fn column(&mut self) -> (&'static str, &'static str) {
        (self.pick(&["a", "b"]), self.pick(&["x", "y"]))
    }
}
