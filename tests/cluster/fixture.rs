//! The clusters and the data that most tests start from.

use std::fmt::Debug;
use std::path::Path;
use std::time::Duration;

use minicluster::{
    Builder, Error, ErrorKind, Event, EventKind, MiniCluster, NodeHandle, Result, Scan,
    SortedFileWriter, Table, TableOptions,
};
use tempfile::TempDir;

/// Long enough for one round of every periodic chore.
pub const MAINTENANCE: Duration = Duration::from_secs(31);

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

/// Like [`assert_filled`], and that no cell is stored twice.
pub async fn assert_stored_once(
    table: &Table,
    numbers: impl IntoIterator<Item = usize>,
) -> Result<()> {
    assert_filled(table, numbers).await?;
    assert_eq!(dump(table, Scan::new(..).raw()).await?, dump(table, ..).await?);
    Ok(())
}

/// Writes what [`fill`] would to a sorted file.
pub async fn write_file(
    cluster: &MiniCluster,
    path: &str,
    numbers: impl IntoIterator<Item = usize>,
) -> Result<()> {
    let mut file = SortedFileWriter::create(&*cluster.filesystem(), path).await?;
    for row in numbers.into_iter().map(row) {
        file.put(&row, "f", "q", 1, &row).await?;
    }
    file.finish().await
}

/// The tablets, as `[..row0010][row0010..]`.
pub async fn layout(table: &Table) -> Result<String> {
    Ok(table.tablets().await?.iter().map(|tablet| tablet.extent.rows().to_string()).collect())
}

/// Runs `operation` beside the test.
pub fn background<T: Send + 'static, F>(
    table: &Table,
    operation: impl FnOnce(Table) -> F,
) -> impl Future<Output = T>
where
    F: Future<Output = T> + Send + 'static,
{
    let task = tokio::spawn(operation(table.clone()));
    async { task.await.unwrap() }
}

/// On a paused clock: lets everything happen that takes no time.
pub async fn idle() {
    tokio::time::sleep(Duration::from_millis(100)).await;
}

/// Replaces a file with a changed copy. Returns its old bytes.
pub async fn edit_file(
    cluster: &MiniCluster,
    path: &str,
    change: impl FnOnce(&mut Vec<u8>),
) -> Result<Vec<u8>> {
    let old = read_file(cluster, path).await?;
    let mut new = old.clone();
    change(&mut new);
    let fs = cluster.filesystem();
    fs.delete(path).await?;
    fs.create(path).await?.append(new.into()).await?;
    Ok(old)
}

pub async fn read_file(cluster: &MiniCluster, path: &str) -> Result<Vec<u8>> {
    Ok(cluster.filesystem().open(path).await?.read_at(0, usize::MAX).await?.to_vec())
}

/// Each cell as `row/family/qualifier=value`.
pub async fn dump(table: &Table, scan: impl Into<Scan>) -> Result<Vec<String>> {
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

/// How many events so far match a pattern of [`EventKind`].
macro_rules! count {
    ($cluster:expr, $($pattern:tt)+) => {
        crate::fixture::events_where(&$cluster, |kind| matches!(kind, minicluster::EventKind::$($pattern)+)).len()
    };
}
pub(crate) use count;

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

pub fn copy_of(directory: &Path) -> TempDir {
    fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
        if !from.is_dir() {
            return std::fs::write(to, std::fs::read(from)?);
        }
        std::fs::create_dir_all(to)?;
        let mut names = std::fs::read_dir(from)?.map(|entry| entry.map(|entry| entry.file_name()));
        names.try_for_each(|name| name.and_then(|name| copy(&from.join(&name), &to.join(name))))
    }
    let home = tempfile::tempdir().unwrap();
    copy(directory, home.path()).unwrap();
    home
}
