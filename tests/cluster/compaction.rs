//! Compaction, and back-pressure when flushes fall behind.

use std::time::Duration;

use minicluster::{Breakpoint, FamilyOptions, Mutation, Result, Scan, Table, TableOptions};

use crate::fixture::*;

async fn file_count(table: &Table) -> Result<usize> {
    Ok(table.tablets().await?.iter().map(|tablet| tablet.files.len()).sum())
}

#[tokio::test(start_paused = true)]
async fn a_full_compaction_drops_just_what_no_reader_can_see() -> Result<()> {
    let cluster = builder(2).start().await?;
    let options =
        TableOptions::new().splits(["b"]).default_family(FamilyOptions::new().max_versions(2));
    let table = cluster.client().create_table_with("t", options).await?;
    for version in ["1", "2", "3"] {
        table.put("a", "f", "q", version).await?;
        table.put("deleted", "f", "q", version).await?;
        table.flush().await?;
    }
    table.delete_row("deleted").await?;
    table.mutate(Mutation::new("expired").put("f", "q", "x").ttl(Duration::from_millis(1))).await?;
    idle().await;
    assert_eq!(dump(&table, Scan::new(..).raw()).await?.len(), 7);

    table.compact().await?;
    assert_eq!(dump(&table, Scan::new(..).raw()).await?, ["a/f/q=3", "a/f/q=2"]);
    assert_eq!(file_count(&table).await?, 1);
    cluster.client().metadata_table().compact().await?;
    assert_eq!(layout(&table).await?, "[..b][b..]");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_partial_compaction_keeps_the_tombstones_for_the_file_that_it_leaves_out() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2).compaction_threshold(3)).await?;
    fill(&users, 0..50).await?;
    users.flush().await?;
    for n in 0..2 {
        users.delete_row(row(n)).await?;
        users.flush().await?;
    }
    cluster.settle().await?;
    assert_eq!(count!(cluster, Compacted { files: 2, is_full: false, .. }), 1);
    assert_eq!(file_count(&users).await?, 2);
    assert_filled(&users, 2..50).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_compaction_that_dies_or_fails_anywhere_loses_and_repeats_nothing() -> Result<()> {
    use Breakpoint::*;
    for breakpoint in [BeforeCompactionWrite, BeforeCompactionCommit, AfterCompactionCommit] {
        for is_fatal in [true, false] {
            let (cluster, users, _) = users_on(builder(2).compaction_threshold(2)).await?;
            let trap = cluster.at(breakpoint).table(users.id());
            let trap = if is_fatal { trap.kill() } else { trap.fail() };
            for n in 0..2 {
                fill(&users, [n]).await?;
                users.flush().await?;
            }
            trap.reached().await?;
            assert_stored_once(&users, 0..2).await?;

            tokio::time::sleep(2 * MAINTENANCE).await;
            assert_eq!(files(&cluster, "/tables/1").await?.len(), 1, "{breakpoint:?}");
            assert_stored_once(&users, 0..2).await?;
            cluster.shutdown().await?;
        }
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_compaction_holds_up_neither_flushes_nor_a_split() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    fill(&users, 0..2).await?;
    let held = cluster.at(Breakpoint::BeforeCompactionCommit).hold();
    let compact = background(&users, |users| async move { users.compact().await });
    held.reached().await?;
    fill(&users, 2..4).await?;
    users.flush().await?;
    users.split([row(1)]).await?;

    held.release();
    compact.await?;
    assert_eq!((count!(cluster, CompactionFailed { .. }), file_count(&users).await?), (1, 2));
    assert_stored_once(&users, 0..4).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_compaction_that_outlasts_its_request_is_not_started_over() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    fill(&users, 0..2).await?;
    let held = cluster.at(Breakpoint::BeforeCompactionWrite).hold();
    let compact = background(&users, |users| async move { users.compact().await });
    tokio::time::sleep(Duration::from_secs(25)).await;
    held.release();
    compact.await?;
    assert_eq!(count!(cluster, Compacted { .. }), 1);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_split_that_waits_for_a_manager_does_not_stop_compaction() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2).split_size(1).compaction_threshold(3)).await?;
    cluster.active_manager().await?.kill();
    for n in 0..10 {
        fill(&users, [n]).await?;
        users.flush().await?;
    }
    idle().await;
    assert!(file_count(&users).await? < 3);
    cluster.shutdown().await
}
