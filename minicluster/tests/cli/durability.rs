//! `up --dir`, on the real binary: killed at any moment, or short of space.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use fastrand::Rng;
use minicluster::{Client, ErrorKind, RemoteCluster, Result, Scan, SortedFileWriter, Table};
use tempfile::tempdir;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use crate::fixture::{Up, command, run};

/// The rows of one import. Their first letters spread them over the tablets.
const IMPORTED: [char; 3] = ['a', 'm', 'z'];

fn up(directory: &Path, servers: usize) -> Command {
    let mut command = command(&format!("up {} --json --servers {servers}", Up::FREE_PORTS));
    command.arg("--dir").arg(directory);
    command
}

/// An `up` that need not be ready. Dropping it is `kill -9`.
struct Process(Child);

impl Process {
    fn spawn(mut command: Command) -> Self {
        Self(command.stdout(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap())
    }

    async fn connect(&mut self) -> Result<RemoteCluster> {
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let ready: serde_json::Value = serde_json::from_str(&line).expect("`up` starts");
        RemoteCluster::connect(ready["grpc"].as_str().unwrap()).await
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Something that an operation makes true or false.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fact {
    Row(String),
    Import(String),
    Split(String),
    Table(String),
}

/// What the cluster has acknowledged.
#[derive(Default)]
struct Model {
    holds: RefCell<BTreeSet<Fact>>,
    /// What operations that have not been answered are about.
    in_doubt: RefCell<BTreeSet<Fact>>,
    last_name: Cell<u64>,
    acknowledged: Cell<usize>,
    progress: Notify,
}

impl Model {
    fn name(&self, rng: &mut Rng) -> String {
        self.last_name.set(self.last_name.get() + 1);
        format!("{}{}", rng.lowercase(), self.last_name.get())
    }

    fn all(&self, pick: fn(&Fact) -> Option<&String>) -> Vec<String> {
        self.holds.borrow().iter().filter_map(pick).cloned().collect()
    }

    async fn change<T>(
        &self,
        gained: impl IntoIterator<Item = Fact>,
        lost: impl IntoIterator<Item = Fact>,
        operation: impl Future<Output = Result<T>>,
    ) -> Result<()> {
        let (gained, lost) = (BTreeSet::from_iter(gained), BTreeSet::from_iter(lost));
        self.in_doubt.borrow_mut().extend(gained.union(&lost).cloned());
        operation.await?;
        self.in_doubt.borrow_mut().retain(|fact| !gained.contains(fact) && !lost.contains(fact));
        lost.iter().for_each(|fact| _ = self.holds.borrow_mut().remove(fact));
        self.holds.borrow_mut().extend(gained);
        self.acknowledged.set(self.acknowledged.get() + 1);
        self.progress.notify_one();
        Ok(())
    }

    /// Compares the cluster with the model, and settles the doubts for good.
    async fn check(&self, client: &Client, table: &Table) -> Result<()> {
        let mut found =
            BTreeSet::from_iter(client.list_tables().await?.into_iter().map(Fact::Table));
        found.remove(&Fact::Table("data".into()));
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
        for tablet in table.tablets().await? {
            found.extend(tablet.extent.rows().end().map(|row| Fact::Split(text(row))));
        }
        let mut imports = BTreeMap::<String, usize>::new();
        for cell in table.scan(Scan::new(..).versions(9)).await?.into_vec().await? {
            if cell.family == "imported" {
                *imports.entry(text(&cell.value)).or_default() += 1;
            } else {
                assert_eq!(cell.value, cell.row.repeat(40));
                found.insert(Fact::Row(text(&cell.row)));
            }
        }
        for (name, cells) in imports {
            assert_eq!(cells, IMPORTED.len(), "the import {name} is there in part");
            found.insert(Fact::Import(name));
        }
        let (expected, in_doubt) = (self.holds.replace(found.clone()), self.in_doubt.take());
        let wrong = |a: &BTreeSet<Fact>, b| &(a - b) - &in_doubt;
        assert_eq!(wrong(&expected, &found), BTreeSet::new(), "lost");
        assert_eq!(wrong(&found, &expected), BTreeSet::new(), "back, or never written");
        Ok(())
    }

    async fn write(&self, table: &Table, mut rng: Rng) -> Result<()> {
        loop {
            let row = self.name(&mut rng);
            let put = table.put(&row, "f", "q", row.repeat(40));
            self.change([Fact::Row(row.clone())], [], put).await?;
        }
    }

    async fn delete(&self, table: &Table, mut rng: Rng) -> Result<()> {
        loop {
            let rows = self.all(|fact| if let Fact::Row(row) = fact { Some(row) } else { None });
            let row = rng.choice(rows).unwrap_or("none".into());
            self.change([], [Fact::Row(row.clone())], table.delete_row(&row)).await?;
        }
    }

    async fn import(&self, cluster: &RemoteCluster, table: &Table, mut rng: Rng) -> Result<()> {
        loop {
            let name = self.name(&mut rng);
            let path = format!("/tmp/{name}/cells");
            let mut file = SortedFileWriter::create(&*cluster.filesystem(), &path).await?;
            for letter in IMPORTED {
                file.put(format!("{letter}-{name}"), "imported", "q", 1, &name).await?;
            }
            file.finish().await?;
            let import = table.import(format!("/tmp/{name}"));
            self.change([Fact::Import(name)], [], import).await?;
        }
    }

    async fn reshape(&self, table: &Table, mut rng: Rng) -> Result<()> {
        loop {
            let splits = self.all(|fact| if let Fact::Split(at) = fact { Some(at) } else { None });
            let at = self.name(&mut rng);
            match rng.u8(..4) {
                0 => table.flush().await?,
                1 => table.compact().await?,
                _ if splits.len() > 3 => {
                    self.change([], splits.into_iter().map(Fact::Split), table.merge(..)).await?;
                }
                _ => self.change([Fact::Split(at.clone())], [], table.split([&at])).await?,
            }
        }
    }

    async fn manage(&self, client: &Client, mut rng: Rng) -> Result<()> {
        loop {
            let tables = self.all(|fact| if let Fact::Table(t) = fact { Some(t) } else { None });
            let new = self.name(&mut rng);
            let gained = [Fact::Table(new.clone())];
            match rng.choice(&tables).filter(|_| tables.len() > 2) {
                None => self.change(gained, [], client.create_table(&new)).await?,
                Some(old) => {
                    let lost = [Fact::Table(old.clone())];
                    match rng.bool() {
                        true => self.change(gained, lost, client.rename_table(old, &new)).await?,
                        false => self.change([], lost, client.delete_table(old)).await?,
                    }
                }
            }
        }
    }

    async fn await_acknowledgements(&self, count: usize) {
        let goal = self.acknowledged.get() + count;
        while self.acknowledged.get() < goal {
            self.progress.notified().await;
        }
    }
}

async fn data_table(client: &Client) -> Result<Table> {
    match client.table("data").await {
        Err(error) if error.kind() == ErrorKind::TableNotFound => client.create_table("data").await,
        table => table,
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

/// The delays only choose where a kill lands. No outcome depends on them.
#[tokio::test]
async fn what_was_acknowledged_survives_kill_9_at_any_moment() -> Result<()> {
    let (rounds, mut rng) = (setting("KILL_ROUNDS", 3), Rng::with_seed(setting("KILL_SEED", 1)));
    let (home, model) = (tempdir().unwrap(), Model::default());
    for round in 0..=rounds {
        let servers = rng.usize(1..=3);
        let started = Instant::now();
        let mut process = Process::spawn(up(home.path(), servers));
        let cluster = process.connect().await?;
        let start_up = started.elapsed();
        let (client, table) = (cluster.client(), data_table(&cluster.client()).await?);
        model.check(&client, &table).await?;
        if round == rounds {
            break;
        }

        let (count, delay) = (rng.usize(1..300), Duration::from_millis(rng.u64(..5)));
        let load = async {
            tokio::try_join!(
                model.write(&table, rng.fork()),
                model.write(&table, rng.fork()),
                model.delete(&table, rng.fork()),
                model.import(&cluster, &table, rng.fork()),
                model.reshape(&table, rng.fork()),
                model.manage(&client, rng.fork()),
            )
        };
        let kill = async {
            model.await_acknowledgements(count).await;
            sleep(delay).await;
            drop(process);
        };
        tokio::select! {
            biased;
            () = kill => {}
            failed = load => return failed.map(drop),
        }

        // And once more, while it recovers.
        let _doomed = Process::spawn(up(home.path(), servers));
        sleep(start_up.mul_f64(rng.f64())).await;
    }
    let imports = model.all(|fact| if let Fact::Import(name) = fact { Some(name) } else { None });
    println!("{} operations acknowledged, {} imports", model.acknowledged.get(), imports.len());
    Ok(())
}

#[tokio::test]
async fn kill_9_during_the_first_start_leaves_a_usable_directory() -> Result<()> {
    let mut rng = Rng::with_seed(setting("KILL_SEED", 1));
    let mut start_up = Duration::from_millis(20);
    for _ in 0..setting("KILL_ROUNDS", 3) {
        let home = tempdir().unwrap();
        let doomed = Process::spawn(up(home.path(), 1));
        // Most often early, when the directory is being set up.
        sleep(start_up.mul_f64(rng.f64().powi(2))).await;
        drop(doomed);

        let started = Instant::now();
        let mut process = Process::spawn(up(home.path(), 1));
        let cluster = process.connect().await?;
        start_up = started.elapsed();
        let table = cluster.client().create_table("t").await?;
        table.put("r", "f", "q", "v").await?;
        assert_eq!(table.get("r", "f", "q").await?.unwrap(), "v");
    }
    Ok(())
}

#[tokio::test]
async fn a_second_process_is_refused() -> Result<()> {
    let home = tempdir().unwrap();
    let mut first = Process::spawn(up(home.path(), 1));
    let cluster = first.connect().await?;
    let (code, _, message) = run(up(home.path(), 1), b"");
    assert!(code == 1 && message.contains("is in use by another cluster"), "{message}");
    cluster.client().create_table("t").await.map(drop)
}

/// A limit on the size of files fails real writes halfway, the logs' and sled's, as a full disk does.
#[cfg(unix)]
#[tokio::test]
async fn writes_that_find_no_space_fail_and_lose_nothing() -> Result<()> {
    let (home, model, mut rng) = (tempdir().unwrap(), Model::default(), Rng::with_seed(1));
    let (mut limited, unlimited) = (Command::new("sh"), up(home.path(), 2));
    limited.args(["-c", r#"trap "" XFSZ; ulimit -f 128; exec "$0" "$@""#]);
    limited.arg(unlimited.get_program()).args(unlimited.get_args());
    let mut process = Process::spawn(limited);
    let cluster = process.connect().await?;
    let (client, fs) = (cluster.client(), cluster.filesystem());
    let table = data_table(&client).await?;

    let mut file = fs.create("/large").await?;
    let error = file.append(vec![0; 200_000].into()).await.unwrap_err();
    assert!(error.to_string().contains("the disk is full"), "{error}");
    assert_eq!(fs.open("/large").await?.size(), 0);

    // These fill several logs and then the catalog, which must all be replaced.
    for _ in 0..100 {
        let row = format!("{:-<100}", model.name(&mut rng));
        let put = table.put(&row, "f", "q", row.repeat(40));
        model.change([Fact::Row(row.clone())], [], put).await?;
    }
    assert!(fs.list("/logs").await?.len() > 3);
    let generation = || std::fs::read(home.path().join("catalog/current")).unwrap();
    let first = generation();
    for _ in 0..200 {
        let name = model.name(&mut rng);
        model.change([Fact::Table(name.clone())], [], client.create_table(&name)).await?;
        if generation() != first {
            break;
        }
    }
    assert_ne!(generation(), first);
    drop(process);

    let mut process = Process::spawn(up(home.path(), 2));
    let client = process.connect().await?.client();
    model.check(&client, &client.table("data").await?).await
}

#[cfg(unix)]
#[test]
fn a_start_without_room_to_recover_fails_and_the_next_one_has_everything() {
    let home = tempdir().unwrap();
    let flags = format!("--dir {}", home.path().display());
    let first = Up::start(&flags);
    first.run("create-table t");
    for row in 0..30 {
        first.run(&format!("put t {row} f q {}", "x".repeat(100_000)));
    }
    drop(first);
    let names = || {
        BTreeSet::from_iter(
            home.path().join("files").read_dir().unwrap().map(|it| it.unwrap().path()),
        )
    };
    let before = (names(), std::fs::read(home.path().join("catalog/current")).unwrap());

    for blocks in [0, 16, 2048] {
        let (mut limited, unlimited) = (Command::new("sh"), up(home.path(), 2));
        limited.args(["-c", &format!(r#"ulimit -f {blocks}; exec "$0" "$@""#)]);
        let output =
            limited.arg(unlimited.get_program()).args(unlimited.get_args()).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && message.contains("the disk is full"),
            "{message}"
        );
        assert_eq!((names(), std::fs::read(home.path().join("catalog/current")).unwrap()), before);
    }
    assert_eq!(Up::start(&flags).run("scan t").lines().count(), 30);
}
