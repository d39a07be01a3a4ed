//! The clusters and the data that most tests start from.

use std::fmt::Debug;

use minicluster::{
    Builder, Error, ErrorKind, Event, EventKind, MiniCluster, NodeHandle, Result, Table,
    TableOptions,
};

pub fn builder(servers: usize) -> Builder {
    MiniCluster::builder().tablet_servers(servers).seed(1).in_memory()
}

/// A cluster with the table `users`, whose one tablet is not on the metadata's server.
pub async fn users_on(builder: Builder) -> Result<(MiniCluster, Table, NodeHandle)> {
    let cluster = builder.start().await?;
    let users = cluster.client().create_table("users").await?;
    let server = cluster.server_for("users", "").await?;
    assert_ne!(server.id(), cluster.metadata_server().await?.id());
    Ok((cluster, users, server))
}

/// The table `spread`, with four tablets that share the [numbered](row) rows up to 40.
pub async fn spread(cluster: &MiniCluster) -> Result<Table> {
    let options = TableOptions::new().splits([10, 20, 30].map(row));
    cluster.client().create_table_with("spread", options).await
}

pub fn row(number: usize) -> String {
    format!("row{number:04}")
}

/// Writes each row with its own key as the value.
pub async fn fill(table: &Table, numbers: impl IntoIterator<Item = usize>) -> Result<()> {
    for row in numbers.into_iter().map(row) {
        table.put(&row, "f", "q", &row).await?;
    }
    Ok(())
}

/// Asserts that the table holds what [`fill`] writes for these numbers, and nothing else.
pub async fn assert_filled(table: &Table, numbers: impl IntoIterator<Item = usize>) -> Result<()> {
    let expected: Vec<_> = numbers.into_iter().map(|n| format!("{0}/f/q={0}", row(n))).collect();
    assert_eq!(dump(table, ..).await?, expected);
    Ok(())
}

/// Each cell as `row/family/qualifier=value`.
pub async fn dump(table: &Table, scan: impl Into<minicluster::Scan>) -> Result<Vec<String>> {
    let cells = table.scan(scan).await?.into_vec().await?;
    let show = |cell: minicluster::Cell| {
        let [r, f, q, v] =
            [&cell.row, &cell.family, &cell.qualifier, &cell.value].map(|b| b.escape_ascii());
        format!("{r}/{f}/{q}={v}")
    };
    Ok(cells.into_iter().map(show).collect())
}

pub async fn files(cluster: &MiniCluster, directory: &str) -> Result<Vec<String>> {
    Ok(cluster.filesystem().list(directory).await?.into_iter().map(|file| file.path).collect())
}

pub fn events_where(cluster: &MiniCluster, matches: impl Fn(&EventKind) -> bool) -> Vec<Event> {
    cluster.event_log().into_iter().filter(|event| matches(&event.kind)).collect()
}

/// Asserts that `result` is an error of this kind whose message includes `words`.
#[track_caller]
pub fn assert_fails(result: Result<impl Debug>, kind: ErrorKind, words: &str) -> Error {
    let error = result.expect_err(words);
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
    error
}

/// Runs each of these async functions as a test on a paused, a current-thread and a multi-thread runtime.
macro_rules! on_every_runtime {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[tokio::test(start_paused = true)]
            async fn paused() -> minicluster::Result<()> {
                super::$test().await
            }

            #[tokio::test]
            async fn current_thread() -> minicluster::Result<()> {
                super::$test().await
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 4)]
            async fn multi_thread() -> minicluster::Result<()> {
                super::$test().await
            }
        }
    )+};
}
pub(crate) use on_every_runtime;
