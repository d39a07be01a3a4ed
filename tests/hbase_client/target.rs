//! The cluster under test, and the data that most tests start from.

use std::env;
use std::fmt::Debug;
use std::net::SocketAddr;

use minicluster::MiniCluster;
use minicluster::hbase::{Client, Error, ErrorKind, Put, Row, Scan, Table, TableDescriptor};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Runs each of these async functions as a test. It is given a [`Target`] whose table has the test's name.
macro_rules! tests {
    ($($test:ident),+ $(,)?) => {
        mod run {$(
            #[test]
            fn $test() -> crate::target::Outcome {
                crate::target::run(stringify!($test), super::$test)
            }
        )+}
    };
}
pub(crate) use tests;

pub fn run(name: &'static str, test: impl AsyncFnOnce(&Target) -> Outcome) -> Outcome {
    let node = env::var("HBASE_NODE").ok();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .start_paused(node.is_none())
        .build()?;
    runtime.block_on(async {
        let (client, cluster) = match node {
            Some(node) => (
                Client::connect([node]).await?,
                Cluster::Apache(env::var("HBASE_CONTROL")?.parse()?),
            ),
            None => {
                let cluster = MiniCluster::builder()
                    .tablet_servers(3)
                    .scanner_lease(LEASE)
                    .in_memory()
                    .seed(1);
                let cluster = cluster.start().await?;
                (cluster.hbase_client(), Cluster::Mini(cluster))
            }
        };
        let target = Target { client, name, cluster };
        test(&target).await?;
        if let Cluster::Mini(cluster) = target.cluster {
            cluster.shutdown().await?;
        }
        Ok(())
    })
}

/// How long both clusters keep an idle scanner.
pub const LEASE: std::time::Duration = std::time::Duration::from_secs(2);

pub struct Target {
    pub client: Client,
    /// For the test's table.
    pub name: &'static str,
    cluster: Cluster,
}

enum Cluster {
    Mini(MiniCluster),
    /// With the address at which it takes orders to break.
    Apache(SocketAddr),
}

#[derive(Clone, Copy, Debug)]
pub enum Disturbance {
    /// The server of the row dies.
    Kill,
    /// The row's region moves to another server.
    Move,
    /// The row's region splits there.
    Split,
}

impl Target {
    /// Creates the test's table, with the families `f` and `g`, and three regions that share the [rows](row) up to 30.
    pub async fn table(&self) -> Outcome<Table> {
        let descriptor = TableDescriptor::new(self.name).family("f").family("g");
        self.client.admin().create_table_with_splits(&descriptor, [10, 20].map(row)).await?;
        Ok(self.client.table(self.name))
    }

    /// A [table](Self::table) in which each of 30 rows has its own key as the value of `f:q`.
    pub async fn filled_table(&self) -> Outcome<Table> {
        let table = self.table().await?;
        let puts = (0..30).map(row).map(|row| Put::new(&row).column("f", "q", &row));
        table.batch(puts).await.into_iter().try_for_each(|outcome| outcome.map(drop))?;
        Ok(table)
    }

    pub async fn disturb(&self, disturbance: Disturbance, row: &str) -> Outcome {
        let cluster = match &self.cluster {
            Cluster::Mini(cluster) => cluster,
            Cluster::Apache(control) => {
                let (mut control, mut answer) = (TcpStream::connect(control).await?, String::new());
                control
                    .write_all(format!("{disturbance:?} {} {row}\n", self.name).as_bytes())
                    .await?;
                control.read_to_string(&mut answer).await?;
                assert_eq!(answer, "done");
                return Ok(());
            }
        };
        let (table, server) =
            (cluster.client().table(self.name).await?, cluster.server_for(self.name, row).await?);
        match disturbance {
            Disturbance::Kill => server.restart().await?,
            Disturbance::Move => {
                let other =
                    cluster.tablet_servers().into_iter().find(|other| other.id() != server.id());
                table.move_tablet(row, other.expect("there are three servers").id()).await?;
            }
            Disturbance::Split => table.split([row]).await?,
        }
        Ok(())
    }
}

pub fn row(number: usize) -> String {
    format!("row{number:02}")
}

pub fn rows(numbers: impl IntoIterator<Item = usize>) -> Vec<String> {
    numbers.into_iter().map(row).collect()
}

pub fn key(row: &Row) -> String {
    row.key().escape_ascii().to_string()
}

/// The keys of the rows that `scan` returns.
pub async fn keys(table: &Table, scan: Scan) -> Outcome<Vec<String>> {
    Ok(table.scan(scan).into_vec().await?.iter().map(key).collect())
}

/// Each cell as `family:qualifier=value`, with spaces between them.
pub fn cells(row: &Row) -> String {
    let cells = row.cells().iter().map(|cell| {
        let [family, qualifier, value] =
            [&cell.family, &cell.qualifier, &cell.value].map(|it| it.escape_ascii());
        format!("{family}:{qualifier}={value}")
    });
    cells.collect::<Vec<_>>().join(" ")
}

/// Asserts that `result` is an error of this kind which includes `words`, has not applied, and is not worth a retry.
#[track_caller]
pub fn assert_refused(result: Result<impl Debug, Error>, kind: ErrorKind, words: &str) {
    let error = result.expect_err(words);
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
    assert!(!error.may_have_applied() && !error.is_retryable(), "{error:?}");
}
