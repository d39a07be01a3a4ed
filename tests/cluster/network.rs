//! Partitions, delays, refused calls, and what ZooKeeper does or does not tell a node.

use std::time::Duration;

use minicluster::{Call, ErrorKind, EventKind, LossDetection, NodeState, Result};
use tokio::time::{Instant, sleep};

use crate::fixture::*;

const SECOND: Duration = Duration::from_secs(1);

#[tokio::test(start_paused = true)]
async fn a_ping_says_why_a_server_does_not_answer() -> Result<()> {
    let (cluster, _, server) = users_on(builder(2)).await?;
    cluster.client().ping(server.id()).await?;
    server.pause().check()?;
    let answer = cluster.client().ping(server.id()).await;
    assert_fails(answer, ErrorKind::Unavailable, "no answer from tserver-1, which is paused");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_one_way_partition_decides_whether_a_write_applies() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    let client = cluster.new_client().with_timeout(15 * SECOND);
    let cut_off = client.table("users").await?;
    for (number, from, to) in [(0, client.id(), server.id()), (1, server.id(), client.id())] {
        cluster.partition_one_way(from, to)?;
        assert_fails(
            fill(&cut_off, [number]).await,
            ErrorKind::TimedOut,
            "tserver-1, which is partitioned",
        );
        cluster.heal(server.id(), client.id())?;
    }
    assert_filled(&users, [1]).await?;
    assert_filled(&cut_off, [1]).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_death_is_not_heard_through_a_partition() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, [0]).await?;
    cluster.partition(cluster.client().id(), server.id())?;
    server.kill();
    let start = Instant::now();
    assert_filled(&users, [0]).await?;
    assert_eq!(start.elapsed().as_secs(), 10, "one RPC timeout");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_server_that_cannot_reach_zookeeper_or_hear_from_it_halts_and_is_replaced() -> Result<()>
{
    for (from, to) in
        [("tserver-1", "zookeeper"), ("zookeeper", "tserver-1"), ("everyone", "tserver-1")]
    {
        let (cluster, users, server) = users_on(builder(2)).await?;
        fill(&users, [0]).await?;
        cluster.partition_one_way(from, to)?;
        sleep(20 * SECOND).await;
        assert_eq!(server.state(), NodeState::Running);
        sleep(30 * SECOND).await;
        assert_eq!(server.state(), NodeState::Halted, "{from} to {to}");
        assert_filled(&users, [0]).await?;
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_delay_applies_each_way_until_it_is_healed() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, [0]).await?;
    let time = || async {
        let start = Instant::now();
        users.get_row("r").await.map(|_| start.elapsed())
    };
    cluster.delay(cluster.client().id(), server.id(), SECOND)?;
    assert_eq!(time().await?, 2 * SECOND);
    cluster.heal(server.id(), "everyone")?;
    let _slow = cluster.intercept(Call::Get).delay(3 * SECOND);
    assert_eq!([time().await?, time().await?], [3 * SECOND, Duration::ZERO]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn the_next_calls_of_one_kind_can_be_refused() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let (refused, start) = (cluster.intercept(Call::Update).times(3).fail(), Instant::now());
    assert_eq!(users.increment("r", "f", "q", 1).await?, 1);
    assert_eq!((refused.hits(), cluster.client().stats().retries), (3, 3));
    assert!(start.elapsed() < SECOND);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_node_without_watch_events_finds_out_only_when_it_asks() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, [0]).await?;
    let _deaf =
        [&server, &cluster.active_manager().await?].map(|node| node.withhold_watch_events());
    let mut events = cluster.events();
    server.delete_lock().await?;
    sleep(9 * SECOND).await;
    assert_eq!((server.state(), count!(cluster, ServerLost { .. })), (NodeState::Running, 0));

    let lost = |event: &minicluster::Event| {
        matches!(event.kind, EventKind::LockLost { detected_by: LossDetection::Watch, .. })
    };
    assert_eq!(events.wait_for(lost).await?.at.as_secs(), 10);
    assert_filled(&users, [0]).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_watch_event_arrives_when_it_is_released_or_the_partition_heals() -> Result<()> {
    for is_partition in [false, true] {
        let (cluster, _, server) = users_on(builder(2)).await?;
        let deaf = (!is_partition).then(|| server.withhold_watch_events());
        if is_partition {
            cluster.partition_one_way("zookeeper", server.id())?;
        }
        server.expire_session().check()?;
        idle().await;
        assert_eq!(server.state(), NodeState::Running);
        drop(deaf);
        cluster.heal("zookeeper", server.id())?;
        idle().await;
        assert_eq!(server.state(), NodeState::Halted);
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn unknown_parties_are_errors() -> Result<()> {
    let cluster = builder(1).start().await?;
    for name in ["tserver-7", "observer-0", "zoo", ""] {
        assert_fails(
            cluster.partition(name, "zookeeper"),
            ErrorKind::InvalidInput,
            "neither a node",
        );
    }
    assert_fails(
        cluster.delay("tserver-0", "tserver-0", SECOND),
        ErrorKind::InvalidInput,
        "itself",
    );
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn healing_ends_the_delays_that_messages_and_tasks_are_in() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    cluster.delay(server.id(), "zookeeper", 3600 * SECOND)?;
    let slow = cluster.at(minicluster::Breakpoint::BeforeLogAppend).delay(3600 * SECOND);
    let write = background(&users, |users| async move { fill(&users, [0]).await });
    sleep(15 * SECOND).await;
    cluster.heal_all().await?;
    write.await?;
    sleep(60 * SECOND).await;
    assert_eq!((slow.hits(), count!(cluster, ServerLost { .. })), (1, 0));
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_message_is_lost_if_its_link_is_cut_when_it_is_sent() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, [0]).await?;
    server.pause();
    cluster.partition(cluster.client().id(), server.id())?;
    cluster.delay(cluster.client().id(), server.id(), SECOND)?;
    let append = background(&users, |users| async move { users.append("z", "f", "q", "x").await });
    idle().await;
    cluster.heal_all().await?;
    assert_fails(append.await, ErrorKind::UnknownOutcome, "did not answer");
    assert_filled(&users, [0]).await?;
    cluster.shutdown().await
}
