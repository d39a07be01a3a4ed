//! Memtables keep to their limits, and writers wait when flushes fall behind.

use std::time::Duration;

use minicluster::{Breakpoint, ErrorKind, EventKind, Mutation, Result};
use tokio::time::Instant;

use crate::fixture::*;

fn big(number: usize) -> Mutation {
    Mutation::new(row(number)).put("f", "q", [0; 1000])
}

#[tokio::test(start_paused = true)]
async fn writers_wait_while_two_memtables_are_full() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2).memtable_size(1000)).await?;
    let stalled = cluster.at(Breakpoint::BeforeFlushWrite).table(users.id()).hold();
    users.mutate(big(0)).await?;
    users.mutate(big(1)).await?;

    let lookups = cluster.client().stats().lookups;
    assert_fails(users.mutate(big(2)).await, ErrorKind::TimedOut, "flushes have fallen behind");
    assert_fails(
        users.mutate_if([], big(2)).await,
        ErrorKind::TimedOut,
        "flushes have fallen behind",
    );
    assert_eq!(cluster.client().stats().lookups, lookups);
    assert_eq!(dump(&users, ..).await?.len(), 2);

    let waiting = background(&users, |users| async move { users.mutate(big(2)).await });
    idle().await;
    stalled.release();
    waiting.await?;
    assert_eq!(dump(&users, ..).await?.len(), 3);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_zombie_with_full_memtables_does_not_keep_its_writers_waiting() -> Result<()> {
    let (cluster, users, zombie) = users_on(builder(2).memtable_size(10)).await?;
    let _stalled = cluster.at(Breakpoint::BeforeFlushWrite).on(zombie.id()).hold();
    fill(&users, 0..2).await?;
    zombie.suppress_halt();
    zombie.delete_lock().await?;
    fill(&users, 2..4).await?;
    assert_stored_once(&users, 0..4).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_server_flushes_its_largest_memtable_at_half_its_budget() -> Result<()> {
    let cluster = builder(1).memtable_budget(10_000).start().await?;
    let table = spread(&cluster).await?;
    for (rows, files) in [(&[0, 10, 11, 12][..], [0; 4]), (&[20, 30], [0, 1, 0, 0])] {
        for number in rows {
            table.mutate(big(*number)).await?;
        }
        cluster.settle().await?;
        assert_eq!(
            table.tablets().await?.iter().map(|it| it.files.len()).collect::<Vec<_>>(),
            files
        );
    }
    cluster.shutdown().await
}

/// The one server also has the metadata tablet, which the flushes must be able to write to.
#[tokio::test(start_paused = true)]
async fn writers_to_any_tablet_wait_while_the_budget_is_used_up() -> Result<()> {
    let cluster = builder(1).memtable_budget(3000).start().await?;
    let table = spread(&cluster).await?;
    let stalled = cluster.at(Breakpoint::BeforeFlushWrite).table(table.id()).always().hold();
    for number in [0, 10, 20] {
        table.mutate(big(number)).await?;
    }
    assert_fails(table.mutate(big(30)).await, ErrorKind::TimedOut, "flushes have fallen behind");

    let (retries, waiting) = (
        cluster.client().stats().retries,
        background(&table, |table| async move { table.mutate(big(30)).await }),
    );
    idle().await;
    stalled.release();
    waiting.await?;
    assert_eq!(cluster.client().stats().retries, retries);
    assert_eq!(dump(&table, ..).await?.len(), 4);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_stuck_flush_leaves_other_tables_the_rest_of_the_budget() -> Result<()> {
    let cluster = builder(1).memtable_budget(10_000).start().await?;
    let stuck = cluster.client().create_table("stuck").await?;
    let _stalled = cluster.at(Breakpoint::BeforeFlushWrite).table(stuck.id()).always().hold();
    for number in 0..7 {
        stuck.mutate(big(number)).await?;
    }
    let healthy = spread(&cluster).await?;
    for number in 0..40 {
        healthy.mutate(big(number)).await?;
    }
    assert_eq!((dump(&healthy, ..).await?.len(), cluster.client().stats().retries), (40, 0));
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_batch_waits_for_room_once_however_many_tablets_it_has() -> Result<()> {
    let cluster = builder(1).memtable_budget(1).rpc_timeout(Duration::from_secs(8)).start().await?;
    let table = spread(&cluster).await?;
    let _stalled = cluster.at(Breakpoint::BeforeFlushWrite).table(table.id()).always().hold();
    let (mut events, mut writer, started) =
        (cluster.events(), table.batch_writer(), Instant::now());
    for number in [0, 10, 20, 30] {
        writer.write(big(number)).await?;
    }
    let _flushing = tokio::spawn(async move { writer.flush().await });
    for _ in 0..3 {
        events.wait_for(|event| matches!(event.kind, EventKind::WriteRefused { .. })).await?;
        assert_eq!(started.elapsed().as_secs_f64().round(), 4.0);
    }
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn the_smallest_budget_lets_every_write_through() -> Result<()> {
    let cluster = builder(1).memtable_budget(1).start().await?;
    let table = spread(&cluster).await?;
    fill(&table, 0..40).await?;
    assert_stored_once(&table, 0..40).await?;
    assert_eq!(cluster.client().stats().retries, 0);
    cluster.shutdown().await
}
