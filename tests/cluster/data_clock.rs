//! Freezing and advancing the clock that timestamps and times to live go by.

use std::time::Duration;

use minicluster::control::{Command, Reply};
use minicluster::{ErrorKind, MiniCluster, Mutation, NodeState, Result, Table};
use tokio::time::sleep;

use crate::fixture::*;

const DAY: Duration = Duration::from_secs(86_400);

async fn set(cluster: &MiniCluster, command: Command) -> Result<u64> {
    let Reply::Clock { now_ms, .. } = cluster.execute(command).await? else { panic!() };
    Ok(now_ms)
}

async fn advance(cluster: &MiniCluster, by: Duration) -> Result<u64> {
    set(cluster, Command::AdvanceClock { by }).await
}

async fn put_for_a_day(table: &Table) -> Result<()> {
    table.mutate(Mutation::new("a").put("f", "q", "v").ttl(DAY)).await
}

#[tokio::test(start_paused = true)]
async fn a_frozen_clock_moves_only_when_it_is_advanced_and_runs_on_from_there() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    let frozen = set(&cluster, Command::FreezeClock).await?;
    sleep(MAINTENANCE).await;
    put_for_a_day(&users).await?;
    assert_eq!(users.scan(..).await?.into_vec().await?[0].timestamp, frozen);
    assert_eq!(cluster.status().await.clock_frozen_at_ms, Some(frozen));

    advance(&cluster, DAY - Duration::from_millis(1)).await?;
    assert_eq!(dump(&users, ..).await?, ["a/f/q=v"]);
    let later = advance(&cluster, Duration::from_millis(2)).await?;
    assert_eq!(dump(&users, ..).await?, [""; 0]);
    users.compact().await?;
    assert_eq!(users.tablets().await?[0].files.len(), 0);

    assert_eq!(set(&cluster, Command::RunClock).await?, later);
    sleep(Duration::from_secs(5)).await;
    assert_eq!(advance(&cluster, Duration::ZERO).await?, later + 5000);
    // No session has aged by a day.
    assert_eq!((server.state(), count!(cluster, ServerLost { .. })), (NodeState::Running, 0));
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn the_native_client_still_sees_its_last_write_on_a_frozen_clock() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    set(&cluster, Command::FreezeClock).await?;
    for _ in 0..2 {
        users.delete_row(row(0)).await?;
        fill(&users, [0]).await?;
        server.restart().await?;
        assert_filled(&users, [0]).await?;
    }
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn the_clock_is_not_advanced_out_of_range() -> Result<()> {
    let cluster = builder(1).start().await?;
    let before = set(&cluster, Command::FreezeClock).await?;
    for by in [Duration::MAX, 500 * 365 * DAY] {
        assert_fails(advance(&cluster, by).await, ErrorKind::InvalidInput, "beyond the year 2499");
    }
    assert_eq!(advance(&cluster, Duration::ZERO).await?, before);
    cluster.shutdown().await
}

#[tokio::test]
async fn an_expired_cell_does_not_come_back_at_the_next_start() -> Result<()> {
    let home = tempfile::tempdir().unwrap();
    let lasting = MiniCluster::builder().directory(home.path());
    let cluster = lasting.clone().start().await?;
    put_for_a_day(&cluster.client().create_table("t").await?).await?;
    let advanced = advance(&cluster, 2 * DAY).await?;
    // It is what a kill would leave.
    let copy = copy_of(home.path());
    cluster.shutdown().await?;

    for builder in [lasting.clone(), lasting.directory(copy.path())] {
        let cluster = builder.start().await?;
        assert_eq!(dump(&cluster.client().table("t").await?, ..).await?, [""; 0]);
        assert!(advance(&cluster, Duration::ZERO).await? >= advanced);
        cluster.shutdown().await?;
    }
    Ok(())
}
