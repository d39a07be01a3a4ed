//! A torn log tail is dropped. Any other damage is an error that names the file, never wrong data.

use minicluster::{DiskOp, ErrorKind, FileKind, MiniCluster, Result};

use crate::fixture::*;

/// Replaces the one file in `directory` with a changed copy. Returns its path and its old bytes.
async fn rewrite(
    cluster: &MiniCluster,
    directory: &str,
    change: impl FnOnce(&mut Vec<u8>),
) -> Result<(String, Vec<u8>)> {
    let [path] = <[String; 1]>::try_from(files(cluster, directory).await?).unwrap();
    let old = edit_file(cluster, &path, change).await?;
    Ok((path, old))
}

#[tokio::test(start_paused = true)]
async fn a_torn_log_tail_is_dropped() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, 0..5).await?;
    rewrite(&cluster, "/logs/tserver-1.1", |log| log.truncate(log.len() - 3)).await?;
    server.kill();
    assert_filled(&users, 0..4).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_corrupt_log_keeps_its_tablet_offline_until_it_is_repaired() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, 0..5).await?;
    let (path, intact) = rewrite(&cluster, "/logs/tserver-1.1", |log| log[100] ^= 1).await?;
    server.kill();
    assert_fails(users.get_row(row(0)).await, ErrorKind::Corrupt, &path);
    assert_fails(cluster.settle().await, ErrorKind::TimedOut, &path);

    rewrite(&cluster, "/logs/tserver-1.1", |log| *log = intact).await?;
    cluster.settle().await?;
    assert_filled(&users, 0..5).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_corrupt_sorted_file_fails_reads_with_its_name() -> Result<()> {
    for in_footer in [false, true] {
        let (cluster, users, server) = users_on(builder(2)).await?;
        fill(&users, 0..5).await?;
        users.flush().await?;
        let flip = |file: &mut Vec<u8>| {
            let at = if in_footer { file.len() - 6 } else { 20 };
            file[at] ^= 1;
        };
        let (path, _) = rewrite(&cluster, &format!("/tables/{}", users.id()), flip).await?;
        server.kill();
        assert_fails(users.scan(..).await, ErrorKind::Corrupt, &path);

        cluster.client().delete_table("users").await?;
        cluster.settle().await?;
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_missing_log_blocks_recovery() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, 0..5).await?;
    let log = files(&cluster, "/logs/tserver-1.1").await?.remove(0);
    cluster.filesystem().delete(&log).await?;
    server.kill();
    assert_fails(cluster.settle().await, ErrorKind::TimedOut, &log);
    assert_fails(users.get_row(row(0)).await, ErrorKind::TimedOut, "tserver-1, which was killed");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_half_written_replay_is_never_taken_for_finished() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, 0..5).await?;
    let fault = cluster.disk(FileKind::Sorted).only([DiskOp::Append]).always().fail();
    server.kill();
    assert_fails(cluster.settle().await, ErrorKind::TimedOut, "a trap failed the disk");
    assert_eq!(users.tablets().await?[0].files.len(), 0);

    fault.release();
    assert_filled(&users, 0..5).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_log_with_a_torn_append_is_not_used_again() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    let pinned = cluster.client().pinned_to(server.id()).table("users").await?;
    fill(&pinned, [0]).await?;
    let fault = cluster.disk(FileKind::Log).only([DiskOp::Append]).fail();
    assert_fails(fill(&pinned, [1]).await, ErrorKind::UnknownOutcome, "a trap failed the disk");
    fault.release();
    fill(&pinned, [2]).await?;

    server.kill();
    assert_filled(&users, [0, 2]).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_operation_that_a_corrupt_log_blocks_gives_the_other_tablets_back() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    users.split([row(5)]).await?;
    fill(&users, 0..10).await?;
    users.move_tablet("", "tserver-0".parse()?).await?;
    let (path, _) = rewrite(&cluster, "/logs/tserver-1.1", |log| log[100] ^= 1).await?;
    server.kill();
    assert_fails(users.truncate().await, ErrorKind::Corrupt, &path);
    assert_eq!(dump(&users, ..row(5)).await?.len(), 5);
    cluster.client().delete_table("users").await?;
    cluster.shutdown().await
}
