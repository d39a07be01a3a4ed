//! Tablets split, merge and lose rows, under traffic and against each other.

use std::time::Duration;

use minicluster::{Breakpoint, ErrorKind, Mutation, Result, Scan, Step};

use crate::fixture::*;

on_every_runtime!(no_write_is_lost_while_tablets_split_and_merge);

async fn no_write_is_lost_while_tablets_split_and_merge() -> Result<()> {
    let (cluster, users, _) =
        users_on(builder(2).memtable_size(1000).compaction_threshold(3)).await?;
    let writes =
        background(
            &users,
            |users| async move { fill(&users, (0..200).map(|n| n * 37 % 200)).await },
        );
    for round in 0..4 {
        users.split([40 + round, 90 + round, 150].map(row)).await?;
        users.merge(row(50)..row(160)).await?;
    }
    writes.await?;
    assert_eq!(users.tablets().await?.len(), 5);
    assert_filled(&users, 0..200).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn daughters_share_their_parents_files_and_server() -> Result<()> {
    let (cluster, users, server) = users_on(builder(3)).await?;
    fill(&users, 0..30).await?;
    users.split([20, 10, 20].map(row)).await?;
    users.split([row(10)]).await?;

    assert_eq!(layout(&users).await?, "[..row0010][row0010..row0020][row0020..]");
    for tablet in users.tablets().await? {
        assert_eq!(
            (tablet.server, tablet.files),
            (Some(server.id()), files(&cluster, "/tables/1").await?)
        );
    }
    assert_stored_once(&users, 0..30).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_table_splits_as_it_grows_but_never_inside_a_row() -> Result<()> {
    let (cluster, users, _) =
        users_on(builder(2).memtable_size(50_000).split_size(100_000)).await?;
    let value = [7; 1000];
    for n in 0..200 {
        users.put("wide", "f", row(n), value).await?;
    }
    cluster.settle().await?;
    assert_eq!(layout(&users).await?, "[..]");

    for n in 0..600 {
        users.put(row(n * 7 % 600), "f", "q", value).await?;
    }
    users.flush().await?;
    cluster.settle().await?;
    for tablet in users.tablets().await? {
        let cells = users.scan(tablet.extent.rows().clone()).await?.into_vec().await?;
        let is_wide = cells.iter().all(|cell| cell.row == "wide");
        assert!(
            is_wide || (10..150).contains(&cells.len()),
            "{} has {}",
            tablet.extent,
            cells.len()
        );
    }
    assert_eq!(dump(&users, Scan::new(..).raw()).await?.len(), 800);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_merge_does_not_bring_back_what_one_side_has_compacted_away() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2).compaction_threshold(2)).await?;
    fill(&users, 0..4).await?;
    users.split([row(2)]).await?;
    users.delete_row(row(1)).await?;
    users.flush().await?;
    cluster.settle().await?;
    let tablets = users.tablets().await?;
    assert_ne!(tablets[0].files, tablets[1].files, "only the first has compacted");

    users.merge(..).await?;
    assert_stored_once(&users, [0, 2, 3]).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_merged_tablet_goes_on_from_the_latest_time_and_sequence_of_its_parts() -> Result<()> {
    let cluster = builder(2).start().await?;
    let table = spread(&cluster).await?;
    for _ in 0..5 {
        table.mutate(Mutation::new("a").delete_row().put("f", "q", "old")).await?;
        table.mutate(Mutation::new("b").put_at("f", "q", 5, "old")).await?;
    }
    table.merge(..).await?;
    table.put("a", "f", "q", "new").await?;
    table.mutate(Mutation::new("b").put_at("f", "q", 5, "new")).await?;
    assert_eq!(dump(&table, ..).await?, ["a/f/q=new", "b/f/q=new"]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_merge_waits_for_a_tablet_that_was_assigned_just_before_it_was_reserved() -> Result<()> {
    let cluster = builder(2).start().await?;
    let table = spread(&cluster).await?;
    table.disable().await?;
    let reserving = cluster.at(Breakpoint::BeforeMetadataUpdate).hold();
    let merge = background(&table, |table| async move { table.merge(..).await });
    reserving.reached().await?;

    // The merge has read the first tablet as idle.
    table.enable().await?;
    fill(&table, 0..40).await?;
    let unloading = cluster.at(Breakpoint::BeforeFlushWrite).hold();
    reserving.release();
    idle().await;
    assert_eq!(cluster.client().transactions().await?[0].step, Step::AwaitUnloaded);

    unloading.release();
    merge.await?;
    assert_eq!(layout(&table).await?, "[..]");
    assert_stored_once(&table, 0..40).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_server_that_dies_with_a_reserved_tablet_is_recovered_first() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    fill(&users, 0..4).await?;
    let death = cluster.at(Breakpoint::BeforeFlushCommit).kill();
    users.split([row(2)]).await?;
    assert_eq!((death.hits(), count!(cluster, TabletLoaded { replayed: 4, .. })), (1, 1));
    assert_stored_once(&users, 0..4).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn deleted_rows_stay_deleted_and_can_be_written_again() -> Result<()> {
    let cluster = builder(2).start().await?;
    let table = spread(&cluster).await?;
    fill(&table, 0..40).await?;
    table.mutate(Mutation::new(row(15)).put_at("f", "future", u64::MAX, "x")).await?;
    table.delete_rows(row(5)..row(33)).await?;
    table.delete_rows(row(36)..=row(37)).await?;
    table.merge(row(15)..).await?;
    assert_stored_once(&table, (0..5).chain([33, 34, 35, 38, 39])).await?;

    table.truncate().await?;
    table.mutate(Mutation::new(row(3)).put_at("f", "q", 0, row(3))).await?;
    assert_eq!(layout(&table).await?, "[..row0010][row0010..]");
    assert_stored_once(&table, [3]).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn only_operations_on_the_same_tablets_wait_for_each_other() -> Result<()> {
    let cluster = builder(2).start().await?;
    let table = spread(&cluster).await?;
    fill(&table, 0..40).await?;
    let stuck = cluster.at(Breakpoint::BeforeStep(Step::MergeTablets)).hold();
    let merge = background(&table, |table| async move { table.merge(row(10)..row(30)).await });
    stuck.reached().await?;

    table.split([5, 35].map(row)).await?;
    let impatient = cluster.client().with_timeout(Duration::from_secs(20)).table("spread").await?;
    assert_fails(
        impatient.split([row(15)]).await,
        ErrorKind::TimedOut,
        "reserved by transaction 2",
    );

    stuck.release();
    merge.await?;
    cluster.settle().await?;
    let starts = [5, 10, 15, 30, 35].map(|n| format!("{0}][{0}..", row(n))).concat();
    assert_eq!(layout(&table).await?, format!("[..{starts}]"));
    assert_stored_once(&table, 0..40).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn many_overlapping_operations_at_once_all_end() -> Result<()> {
    let cluster = builder(3).start().await?;
    let table = spread(&cluster).await?;
    fill(&table, 0..40).await?;
    let operations = (0..12).map(|n| {
        let (table, at) = (&table, n * 7 % 30);
        async move {
            match n % 3 {
                0 => table.split([at + 1, at + 9].map(row)).await,
                1 => table.merge(row(at)..row(at + 15)).await,
                _ => table.delete_rows(row(40)..).await,
            }
        }
    });
    futures_util::future::try_join_all(operations).await?;
    cluster.settle().await?;
    assert_stored_once(&table, 0..40).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_table_can_be_deleted_at_any_step_of_a_split() -> Result<()> {
    use Step::*;
    for step in [ReserveTablets, AwaitUnloaded, SplitTablets, ReleaseTablets, AwaitHosted] {
        let (cluster, users, _) = users_on(builder(2)).await?;
        fill(&users, 0..4).await?;
        let held = cluster.at(Breakpoint::BeforeStep(step)).hold();
        let split = background(&users, |users| async move { users.split([row(2)]).await });
        held.reached().await?;
        let client = cluster.client();
        let release = async { (idle().await, held.release()) };
        tokio::join!(biased; client.delete_table("users"), release).0?;

        let is_undone = matches!(step, ReserveTablets | AwaitUnloaded);
        assert_eq!(
            split.await.err().map(|error| error.kind()),
            is_undone.then_some(ErrorKind::TableNotFound)
        );
        assert_eq!(dump(&client.metadata_table(), ..).await?, [""; 0]);
        assert_eq!(files(&cluster, "/tables/1").await?, [""; 0]);
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn bad_arguments_are_refused_and_empty_ones_change_nothing() -> Result<()> {
    let cluster = builder(2).start().await?;
    let (table, metadata) = (spread(&cluster).await?, cluster.client().metadata_table());
    fill(&table, 0..40).await?;
    assert_fails(table.split([""]).await, ErrorKind::InvalidInput, "empty");
    assert_fails(table.split([vec![0; 70_000]]).await, ErrorKind::TooLarge, "split point");
    assert_fails(table.merge("z".."a").await, ErrorKind::InvalidInput, "reversed");
    assert_fails(table.delete_rows("z".."a").await, ErrorKind::InvalidInput, "reversed");
    for result in [metadata.split(["m"]).await, metadata.truncate().await, metadata.disable().await]
    {
        assert_fails(result, ErrorKind::InvalidInput, "the metadata table");
    }
    table.split([""; 0]).await?;
    table.merge(row(11)..row(19)).await?;
    table.delete_rows(row(10)..row(10)).await?;
    assert_eq!(count!(cluster, TabletUnloaded { .. }), 0);
    assert_stored_once(&table, 0..40).await?;
    cluster.shutdown().await
}
