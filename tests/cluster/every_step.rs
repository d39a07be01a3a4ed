//! Each operation, broken at each of its steps and writes, ends just as it does when nothing breaks.

use minicluster::zk::OpKind;
use minicluster::{
    Breakpoint, Call, ErrorKind, EventKind, FamilyOptions, Import, MiniCluster, NodeState, Result,
    Scan, Step, Table, TableOptions, Trap,
};

use crate::fixture::*;

#[derive(Clone, Copy, Debug)]
enum Operation {
    Create,
    Delete,
    Rename,
    Disable,
    Enable,
    Alter,
    Split,
    Merge,
    DeleteRows,
    Import,
    Move,
    Balance,
    Stop,
    TakeSnapshot,
    CloneSnapshot,
    RestoreSnapshot,
    DeleteSnapshot,
}

const ROWS: [usize; 4] = [2, 6, 12, 16];

/// Two tablets, each with a row in a file and one in a log.
async fn prepare(operation: Operation) -> Result<(MiniCluster, Table)> {
    let cluster = builder(2).managers(2).balancing(false).start().await?;
    let table =
        cluster.client().create_table_with("t", TableOptions::new().splits([row(10)])).await?;
    fill(&table, [2, 12]).await?;
    table.flush().await?;
    fill(&table, [6, 16]).await?;
    match operation {
        Operation::Enable => table.disable().await?,
        Operation::Import => write_file(&cluster, "/in/a", [4, 14]).await?,
        Operation::Balance => _ = cluster.add_tablet_server().await?,
        Operation::CloneSnapshot | Operation::RestoreSnapshot | Operation::DeleteSnapshot => {
            table.snapshot("s").await?;
            table.split([row(15)]).await?;
            table.delete_rows(..row(5)).await?;
            fill(&table, [18]).await?;
        }
        _ => {}
    }
    cluster.settle().await?;
    Ok((cluster, table))
}

async fn perform(operation: Operation, cluster: &MiniCluster, table: &Table) -> Result<()> {
    let client = cluster.client();
    match operation {
        Operation::Create => {
            client.create_table_with("u", TableOptions::new().splits(["m"])).await.map(drop)
        }
        Operation::Delete => client.delete_table("t").await,
        Operation::Rename => client.rename_table("t", "u").await,
        Operation::Disable => table.disable().await,
        Operation::Enable => table.enable().await,
        Operation::Alter => {
            table
                .alter(TableOptions::new().default_family(FamilyOptions::new().max_versions(2)))
                .await
        }
        Operation::Split => table.split([3, 5].map(row)).await,
        Operation::Merge => table.merge(..).await,
        Operation::DeleteRows => table.delete_rows(row(5)..row(15)).await,
        Operation::Import => table.import(Import::new("/in").stamp_time()).await,
        Operation::Move => table.move_tablet("", "tserver-0".parse()?).await,
        Operation::Balance => client.balance().await,
        Operation::Stop => client.stop_server("tserver-1".parse()?).await,
        Operation::TakeSnapshot => table.snapshot("s").await,
        Operation::CloneSnapshot => client.clone_snapshot("s", "u").await.map(drop),
        Operation::RestoreSnapshot => client.restore_snapshot("s").await.map(drop),
        Operation::DeleteSnapshot => client.delete_snapshot("s").await,
    }
}

/// All that a client can see of the tables and snapshots, after checking that no transaction has left a trace.
async fn outcome(cluster: &MiniCluster) -> Result<Vec<String>> {
    cluster.settle().await?;
    let (client, mut seen, mut tablets) = (cluster.new_client(), Vec::new(), 0);
    for name in client.list_tables().await? {
        let table = client.table(&name).await?;
        let cells = dump(&table, Scan::new(..).raw()).await.map_err(|error| error.kind());
        seen.push(format!(
            "{name} {} {cells:?} {:?}",
            layout(&table).await?,
            table.options().await?
        ));
        tablets += table.tablets().await?.len();
    }
    for snapshot in client.list_snapshots().await? {
        let clone = client.clone_snapshot(&snapshot.name, "clone").await?;
        let (layout, cells) = (layout(&clone).await?, dump(&clone, Scan::new(..).raw()).await?);
        seen.push(format!("snapshot {} {layout} Ok({cells:?})", snapshot.name));
        client.delete_table("clone").await?;
    }
    let metadata = dump(&client.metadata_table(), ..).await?;
    assert_eq!(metadata.len(), 2 * tablets, "{metadata:#?}");
    assert!(
        !metadata.concat().contains("operation") && !metadata.concat().contains("markers"),
        "{metadata:#?}"
    );
    assert_eq!(files(cluster, "/fate").await?, [""; 0]);
    Ok(seen)
}

/// What else there is to check when only managers were hurt.
async fn placement(cluster: &MiniCluster, table: &Table) -> String {
    let servers = table.tablets().await.unwrap_or_default().into_iter().map(|tablet| tablet.server);
    let states: Vec<NodeState> =
        cluster.tablet_servers().iter().map(|server| server.state()).collect();
    format!("{:?} {states:?}", servers.collect::<Vec<_>>())
}

struct Trial {
    operation: Operation,
    steps: Vec<Step>,
    before: Vec<String>,
    after: Vec<String>,
    placement: String,
}

impl Trial {
    async fn without_faults(operation: Operation, expected: &str) -> Result<Self> {
        let (cluster, table) = prepare(operation).await?;
        let (before, mut events) = (outcome(&cluster).await?, cluster.events());
        perform(operation, &cluster, &table).await?;
        let steps = events.drain()?.into_iter().filter_map(|event| match event.kind {
            EventKind::StepDone { step, .. } => Some(step),
            _ => None,
        });
        let (after, placement) = (outcome(&cluster).await?, placement(&cluster, &table).await);
        let all = format!("{} tables: {after:?} {placement}", after.len());
        assert!(all.contains(expected), "{all}");
        cluster.shutdown().await?;
        Ok(Self { operation, steps: steps.collect(), before, after, placement })
    }

    /// Returns whether the trap took anything.
    async fn with(&self, fault: impl FnOnce(&MiniCluster) -> Trap) -> Result<bool> {
        let (cluster, table) = prepare(self.operation).await?;
        let trap = fault(&cluster);
        let result = perform(self.operation, &cluster, &table).await;
        let (hits, context) = (trap.hits(), format!("{:?} with {trap:?}", self.operation));
        trap.release();
        match result {
            Err(error) if error.kind() == ErrorKind::Injected => {
                assert_eq!(outcome(&cluster).await?, self.before, "{context}");
            }
            result => {
                assert_eq!(result, Ok(()), "{context}");
                assert_eq!(outcome(&cluster).await?, self.after, "{context}");
                if matches!(self.operation, Operation::Move | Operation::Balance | Operation::Stop)
                {
                    assert_eq!(placement(&cluster, &table).await, self.placement, "{context}");
                }
            }
        }
        cluster.shutdown().await.map(|()| hits > 0)
    }

    async fn with_server_death(&self, step: Step) -> Result<()> {
        let (cluster, table) = prepare(self.operation).await?;
        let (trap, server) =
            (cluster.at(Breakpoint::BeforeStep(step)).hold(), cluster.node("tserver-1")?);
        let kill = async { trap.reached().await.map(|_| (server.kill(), trap.release())) };
        tokio::try_join!(biased; perform(self.operation, &cluster, &table), kill)?;
        assert_eq!(
            outcome(&cluster).await?,
            self.after,
            "{:?} with a death at {step:?}",
            self.operation
        );
        cluster.shutdown().await
    }
}

async fn break_everywhere(operation: Operation, expected: &str) -> Result<()> {
    let (trial, manager) =
        (Trial::without_faults(operation, expected).await?, "manager-0".parse()?);
    for &step in &trial.steps {
        // The second has the next manager run the step again. The third has this one do that, or undo it.
        assert!(trial.with(|cluster| cluster.at(Breakpoint::BeforeStep(step)).kill()).await?);
        assert!(trial.with(|cluster| cluster.at(Breakpoint::AfterStep(step)).kill()).await?);
        assert!(trial.with(|cluster| cluster.at(Breakpoint::AfterStep(step)).fail()).await?);
        if !matches!(operation, Operation::Stop) {
            trial.with_server_death(step).await?;
        }
    }
    let mut passed = 0;
    while trial
        .with(|c| c.at(Breakpoint::BeforeMetadataUpdate).on(manager).skip(passed).kill())
        .await?
    {
        passed += 1;
    }
    for call in [Call::ConditionalWrite, Call::ZooKeeper(OpKind::Multi)] {
        let mut passed = 0;
        while trial.with(|c| c.intercept(call).from(manager).skip(passed).lose_reply()).await? {
            passed += 1;
        }
    }
    Ok(())
}

/// Each line names a test, its operation, and something that the outcome must contain.
macro_rules! operations {
    ($($test:ident: $operation:ident => $expected:expr,)+) => {$(
        #[tokio::test(start_paused = true)]
        async fn $test() -> Result<()> {
            break_everywhere(Operation::$operation, &$expected).await
        }
    )+};
}

fn cells(numbers: &[usize]) -> String {
    let cells: Vec<_> = numbers.iter().map(|n| format!("{0}/f/q={0}", row(*n))).collect();
    format!("Ok({cells:?})").replace('"', "\\\"")
}

operations! {
    create: Create => "u [..m][m..] Ok([])",
    delete: Delete => "0 tables",
    rename: Rename => format!("1 tables: [\"u [..row0010][row0010..] {}", cells(&ROWS)),
    disable: Disable => "Err(TableDisabled)",
    enable: Enable => cells(&ROWS),
    alter: Alter => "max_versions: 2",
    split: Split => format!("[..row0003][row0003..row0005][row0005..row0010][row0010..] {}", cells(&ROWS)),
    merge: Merge => format!("t [..] {}", cells(&ROWS)),
    delete_rows: DeleteRows => format!("[..row0010][row0010..] {}", cells(&[2, 16])),
    import: Import => cells(&[2, 4, 6, 12, 14, 16]),
    move_tablet: Move => "[Some(tserver-0), Some(tserver-0)]",
    balance: Balance => "Some(tserver-2)",
    stop_server: Stop => "[Some(tserver-0), Some(tserver-0)] [Running, Exited]",
    take_snapshot: TakeSnapshot => format!("snapshot s [..row0010][row0010..] {}", cells(&ROWS)),
    clone_snapshot: CloneSnapshot => format!("u [..row0010][row0010..] {}", cells(&ROWS)),
    restore_snapshot: RestoreSnapshot => format!("t [..row0010][row0010..] {}", cells(&ROWS)),
    delete_snapshot: DeleteSnapshot => "1 tables",
}
