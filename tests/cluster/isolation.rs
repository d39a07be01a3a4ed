//! Clusters share nothing, leave nothing behind, and replay from their seeds.

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;

use futures_util::FutureExt;
use futures_util::future::try_join_all;
use minicluster::fs::{FileSystem, LeaseFileSystem};
use minicluster::{MiniCluster, Result};
use tokio::runtime::Handle;

use crate::fixture::*;

/// Waits for aborted tasks and for sled's threads, which offer nothing to wait on.
async fn eventually(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..10_000 {
        if holds() {
            return;
        }
        tokio::time::sleep(std::time::Duration::from_millis(1)).await;
    }
    panic!("{what}");
}

/// What this process has open beneath `directories`. Only Linux tells.
fn open_files(directories: &[PathBuf]) -> usize {
    let descriptors = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let targets = descriptors.filter_map(|descriptor| std::fs::read_link(descriptor.path()).ok());
    targets
        .filter(|target| directories.iter().any(|directory| target.starts_with(directory)))
        .count()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_hundred_clusters_run_at_once_and_leave_nothing_behind() -> Result<()> {
    let start = |number| async move {
        // macOS lets a process have 256 files open, and a cluster in a directory has several.
        let builder = MiniCluster::builder().tablet_servers(2);
        let builder = if number % 9 == 0 { builder } else { builder.in_memory() };
        let (cluster, users, server) = users_on(builder).await?;
        fill(&users, [number]).await?;
        server.kill();
        Result::<_>::Ok((cluster, users))
    };
    let clusters = try_join_all((0..100).map(start)).await?;
    let directories: Vec<_> =
        clusters.iter().filter_map(|(c, _)| Some(c.directory()?.to_owned())).collect();
    assert_eq!(directories.len(), 12);
    assert!(!cfg!(target_os = "linux") || open_files(&directories) >= directories.len());

    // Handles that outlive their cluster must not keep it alive.
    let mut handles = Vec::new();
    for (number, (cluster, users)) in clusters.into_iter().enumerate() {
        assert_filled(&users, [number]).await?;
        handles.push((
            users,
            cluster.tablet_servers(),
            cluster.filesystem(),
            cluster.connect_zookeeper(),
        ));
        if number % 2 == 0 {
            cluster.shutdown().await?;
        }
    }
    assert!(!directories.iter().any(|directory| directory.exists()));
    eventually("tasks remain", || Handle::current().metrics().num_alive_tasks() == 0).await;
    eventually("descriptors remain", || open_files(&directories) == 0).await;
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_panicking_test_removes_its_directory() -> Result<()> {
    let cluster = MiniCluster::builder().start().await?;
    let directory = cluster.directory().unwrap().to_owned();
    let test = async move {
        cluster.client().create_table("users").await.unwrap();
        panic!("the test failed");
    };
    assert!(directory.exists());
    assert!(AssertUnwindSafe(test).catch_unwind().await.is_err());
    assert!(!directory.exists());
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_filesystem_that_the_user_gave_keeps_its_files_and_is_let_go() -> Result<()> {
    let parent = tempfile::tempdir().unwrap();
    let fs = LeaseFileSystem::temporary_in(parent.path())?;
    let (cluster, users, server) = users_on(builder(2).filesystem(fs.clone())).await?;
    fill(&users, 0..3).await?;
    users.flush().await?;
    drop((users, server));
    cluster.shutdown().await?;
    assert_eq!(fs.list("/tables/1").await?.len(), 1);

    // The directory goes with the last handle, so this shows that no cycle keeps the cluster alive.
    drop(fs);
    assert_eq!(std::fs::read_dir(parent.path()).unwrap().count(), 0);
    Ok(())
}

#[test]
fn one_seed_gives_one_event_log() {
    let run = |seed| crate::model::run_paused(seed, MiniCluster::builder());
    let first = run(0);
    assert_eq!(first, run(0));
    assert_ne!(first, run(1));
}
