//! A cluster under seeded faults holds just what a map would.
//!
//! For a longer run: `MODEL_SEEDS=2000 cargo test --release --test cluster model`.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use minicluster::{
    Breakpoint, Builder, Call, Condition, Error, ErrorKind, Event, Import, MiniCluster, Mutation,
    NodeId, NodeState, Result, Scan, SortedFileWriter, Table, Trap,
};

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
    let builder = builder.seed(seed).managers(2).tablet_servers(3);
    let builder = builder.memtable_size(1500).log_size(600).max_logs(3).compaction_threshold(3);
    let builder = builder.split_size(900).log_grace_period(Duration::ZERO);
    let cluster = builder.maintenance_period(Duration::from_secs(15)).start().await?;
    let table = spread(&cluster).await?;
    let mut run = Run {
        seed,
        rng: Rng::with_seed(seed),
        cluster,
        table,
        cells: BTreeMap::new(),
        trap: None,
        zombie: None,
    };
    for _ in 0..STEPS {
        match run.rng.u8(..20) {
            0..7 => run.write().await?,
            7..9 => run.write_if().await?,
            9 => run.import().await?,
            10..12 => run.check().await?,
            12..16 => run.reshape().await?,
            _ => run.fault().await?,
        }
    }
    run.heal().await?;
    run.check().await?;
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

type Cells = BTreeMap<(String, &'static str, &'static str), String>;

struct Run {
    seed: u64,
    rng: Rng,
    cluster: MiniCluster,
    /// Its client goes on using locations that may by now be zombies'.
    table: Table,
    cells: Cells,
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

    /// A mutation of `row`, and the cells after it.
    fn mutation(&mut self, row: &str) -> (Mutation, Cells) {
        let (mut mutation, mut cells) = (Mutation::new(row), self.cells.clone());
        for _ in 0..self.rng.usize(1..4) {
            let ((family, qualifier), value) = (self.column(), self.rng.u32(..).to_string());
            mutation = match self.rng.u8(..10) {
                0 => {
                    cells.retain(|(r, ..), _| r != row);
                    mutation.delete_row()
                }
                1 => {
                    cells.retain(|(r, f, _), _| (&**r, *f) != (row, family));
                    mutation.delete_family(family)
                }
                2 => {
                    cells.remove(&(row.into(), family, qualifier));
                    mutation.delete(family, qualifier)
                }
                _ => {
                    cells.insert((row.into(), family, qualifier), value.clone());
                    mutation.put(family, qualifier, value)
                }
            };
        }
        (mutation, cells)
    }

    async fn write(&mut self) -> Result<()> {
        let mut writer = self.table.batch_writer();
        for _ in 0..self.rng.usize(1..4) {
            let row = self.row();
            let mutation;
            (mutation, self.cells) = self.mutation(&row);
            writer.write(mutation).await?;
        }
        writer.flush().await
    }

    async fn write_if(&mut self) -> Result<()> {
        let (row, (family, qualifier)) = (self.row(), self.column());
        let holds = self.rng.bool();
        let condition = match self.cells.get(&(row.clone(), family, qualifier)) {
            Some(value) if holds => Condition::equals(family, qualifier, value),
            None if !holds => Condition::equals(family, qualifier, "never written"),
            _ => Condition::absent(family, qualifier),
        };
        let (mutation, after) = self.mutation(&row);
        match self.table.mutate_if([condition], mutation.clone()).await {
            Ok(applied) => assert_eq!(applied, holds, "seed {}", self.seed),
            // Applying it again, unconditionally, leads to one state whatever the outcome was.
            Err(error) if error.kind() == ErrorKind::UnknownOutcome && holds => {
                self.table.mutate(mutation).await?;
            }
            Err(error) if error.kind() == ErrorKind::UnknownOutcome => {}
            Err(error) => return Err(error),
        }
        if holds {
            self.cells = after;
        }
        Ok(())
    }

    /// Reads through a new client, which knows no zombie.
    async fn check(&mut self) -> Result<()> {
        let table = self.cluster.new_client().table("spread").await?;
        let scan = Scan::new(..).batch_rows(self.rng.u32(1..5));
        let cells: Vec<_> =
            self.cells.iter().map(|((r, f, q), v)| format!("{r}/{f}/{q}={v}")).collect();
        assert_eq!(dump(&table, scan).await?, cells, "seed {}", self.seed);
        Ok(())
    }

    async fn import(&mut self) -> Result<()> {
        let (directory, value) =
            (format!("/in/{}", self.rng.u64(..)), self.rng.u32(..).to_string());
        let mut file =
            SortedFileWriter::create(&*self.cluster.filesystem(), &format!("{directory}/a"))
                .await?;
        for row in (0..10).filter(|_| self.rng.bool()).map(|n| row(n * 4)) {
            file.put(&row, "a", "x", 0, &value).await?;
            self.cells.insert((row, "a", "x"), value.clone());
        }
        file.finish().await?;
        self.table.import(Import::new(directory).stamp_time()).await
    }

    async fn reshape(&mut self) -> Result<()> {
        let (row, other, server) =
            (self.row(), self.row(), self.pick(&self.cluster.tablet_servers()));
        let rows = row.clone().min(other.clone())..row.clone().max(other.clone());
        let (table, client) = (&self.table, self.cluster.client());
        let result = match self.rng.u8(..10) {
            0 => table.flush().await,
            1 => table.compact().await,
            2 => table.move_tablet(row, server.id()).await,
            3 => client.metadata_table().move_tablet("", server.id()).await,
            4 | 5 => table.split([row, other]).await,
            6 | 7 => table.merge(rows).await,
            8 => table.disable().await.and(table.enable().await),
            _ => {
                self.cells.retain(|(row, ..), _| !rows.contains(row));
                return table.delete_rows(rows).await;
            }
        };
        result.or_else(unless_overtaken)
    }

    /// Causes one fault, in a cluster that has recovered from the one before.
    async fn fault(&mut self) -> Result<()> {
        use Breakpoint::*;
        self.heal().await?;
        let manager = self.cluster.active_manager().await?;
        let node = self.pick(&[self.cluster.tablet_servers(), vec![manager.clone()]].concat());
        match self.rng.u8(..8) {
            0 => node.kill(),
            1 => node.kill_silently(),
            2 => node.pause().check()?,
            3 => {
                self.zombie = Some(node.id());
                node.suppress_halt();
                node.delete_lock().await?;
            }
            choice @ (4 | 5) => {
                let tablet = self.pick(&self.table.tablets().await?);
                let host = self.cluster.server_for("spread", tablet.extent.rows().start()).await?;
                // A read-only stray would serve this client stale cells, but `check` uses another.
                let misplaced = match choice {
                    4 => host.forget_tablet(&tablet.extent).await,
                    _ => host.disown_tablet(&tablet.extent).await,
                };
                misplaced.or_else(unless_overtaken)?;
            }
            _ => {}
        }
        let breakpoint = self.pick(&[
            BeforeLogMarker,
            BeforeLogAppend,
            BeforeLogSync,
            AfterLogSync,
            BeforeFlushWrite,
            BeforeFlushCommit,
            AfterFlushCommit,
            BeforeReplay,
            BeforeLoadCommit,
            AfterLoadCommit,
            BeforeUnloadCommit,
            BeforeCompactionCommit,
            AfterCompactionCommit,
            BeforeRefreshInstall,
        ]);
        let call = self.pick(&[
            Call::Write,
            Call::ConditionalWrite,
            Call::Scan,
            Call::Load,
            Call::Unload,
            Call::Refresh,
        ]);
        let (manager, passes) = (manager.id(), self.rng.usize(..12));
        self.trap = Some(match self.rng.u8(..5) {
            4 if node.id() != manager => {
                self.cluster.at(BeforeMetadataUpdate).on(manager).skip(passes).kill()
            }
            0 => self.cluster.at(breakpoint).kill(),
            1 => self.cluster.at(breakpoint).fail(),
            2 => self.cluster.intercept(call).drop_request(),
            _ => self.cluster.intercept(call).drop_reply(),
        });
        Ok(())
    }

    async fn heal(&mut self) -> Result<()> {
        self.trap = None;
        let zombie = self.zombie.take();
        for node in [self.cluster.tablet_servers(), self.cluster.managers()].concat() {
            if Some(node.id()) == zombie || node.state() != NodeState::Running {
                node.restart().await?;
            }
        }
        self.cluster.settle().await
    }
}
