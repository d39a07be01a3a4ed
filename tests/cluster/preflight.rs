//! A named directory that cannot be recovered is refused at once, and left as it was.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use minicluster::{ErrorKind, Result, SortedFileWriter};
use tempfile::{TempDir, tempdir};
use tokio::time::Instant;

use crate::fixture::*;

fn contents(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match path.is_dir() {
        true => contents(&path).into_iter().chain([(path, Vec::new())]).collect(),
        false => vec![(path.clone(), fs::read(path).unwrap())],
    };
    paths.flat_map(read).collect()
}

/// The oldest real file that holds `text`, and where.
fn file_with(home: &Path, text: &str) -> (PathBuf, usize) {
    let find = |(path, bytes): (PathBuf, Vec<u8>)| {
        Some((path, bytes.windows(text.len()).position(|part| part == text.as_bytes())?))
    };
    let found = contents(&home.join("files")).into_iter().filter_map(find);
    found.min_by_key(|(path, _)| (path.as_os_str().len(), path.clone())).unwrap()
}

fn flip(path: &Path, at: usize) {
    let mut bytes = fs::read(path).unwrap();
    bytes[at] ^= 1;
    fs::write(path, bytes).unwrap();
}

/// Has `sorted` only in a sorted file, `logged` only in a log, and an upload that a start would delete.
async fn used() -> Result<TempDir> {
    let home = tempdir().unwrap();
    let (cluster, users, _) = users_on(builder(2).directory(home.path())).await?;
    let mut file = SortedFileWriter::create(&*cluster.filesystem(), "/tmp/in/file").await?;
    file.put("a", "f", "q", 1, "sorted").await?;
    file.finish().await?;
    users.import("/tmp/in").await?;
    cluster.filesystem().delete("/tmp/in/file").await?;
    users.put("logged", "f", "q", "").await?;
    cluster.filesystem().create("/tmp/upload").await?;
    cluster.shutdown().await.map(|()| home)
}

#[tokio::test(start_paused = true)]
async fn damage_to_what_a_tablet_needs_fails_the_start_and_changes_no_byte() -> Result<()> {
    type Damage = fn(&Path);
    fn flip_in(home: &Path, text: &str) {
        let (path, at) = file_with(home, text);
        flip(&path, at);
    }
    let damages: [(Damage, _, _); 6] = [
        (|home| flip_in(home, "logged"), ErrorKind::Corrupt, ".log: corrupt: the record at byte"),
        (|home| flip_in(home, "epoch"), ErrorKind::Corrupt, ".log: corrupt: the record at byte"),
        (
            |home| fs::remove_dir_all(home.join("files")).unwrap(),
            ErrorKind::Corrupt,
            "files/ is missing",
        ),
        (
            |home| fs::remove_file(file_with(home, "logged").0).unwrap(),
            ErrorKind::Storage,
            "/files/",
        ),
        (
            |home| fs::remove_file(file_with(home, "sorted").0).unwrap(),
            ErrorKind::Storage,
            ".sst: ",
        ),
        (
            |home| fs::write(file_with(home, "sorted").0, "short").unwrap(),
            ErrorKind::Corrupt,
            ".sst: corrupt",
        ),
    ];
    let sound = used().await?;
    for (damage, kind, words) in damages {
        let home = copy_of(sound.path());
        damage(home.path());
        let (before, started) = (contents(home.path()), Instant::now());
        assert_fails(builder(2).directory(home.path()).start().await, kind, words);
        assert!(Instant::now() == started && contents(home.path()) == before, "{words}");
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn damage_to_a_log_that_has_been_replayed_is_no_obstacle() -> Result<()> {
    let home = used().await?;
    let (log, at) = file_with(home.path(), "logged");
    builder(2).directory(home.path()).start().await?.shutdown().await?;
    flip(&log, at);
    let cluster = builder(2).directory(home.path()).start().await?;
    assert_eq!(dump(&cluster.client().table("users").await?, ..).await?.len(), 2);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_start_outlasts_writes_that_miss_their_deadlines() -> Result<()> {
    let (sound, mut refused) = (used().await?, 0);
    for seed in 1..=4 {
        let home = copy_of(sound.path());
        let slow = builder(2).seed(seed).random_delays(Duration::from_millis(80));
        let cluster =
            slow.rpc_timeout(Duration::from_millis(150)).directory(home.path()).start().await?;
        refused += count!(cluster, WriteRefused { .. });
        cluster.shutdown().await?;
    }
    assert!(refused > 0);
    Ok(())
}
