//! Logs roll, are released, and fail, and writes keep their meaning through it.

use std::time::Duration;

use minicluster::zk::OpKind;
use minicluster::{Breakpoint, Call, Condition, ErrorKind, EventKind, Mutation, Result, Scan};
use minicluster::{FamilyOptions, TableOptions};
use tokio::time::sleep;

use crate::fixture::*;

#[tokio::test(start_paused = true)]
async fn a_full_memtable_is_flushed_unasked() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2).memtable_size(1000)).await?;
    let mut events = cluster.events();
    fill(&users, 0..10).await?;
    events.wait_for(|event| matches!(event.kind, EventKind::Flushed { .. })).await?;
    assert_eq!(users.tablets().await?[0].files.len(), 1);
    assert_filled(&users, 0..10).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_idle_tablet_cannot_keep_logs_piling_up() -> Result<()> {
    let cluster = builder(1).log_size(200).max_logs(3).start().await?;
    let table = spread(&cluster).await?;
    fill(&table, (0..1).chain(30..130)).await?;
    sleep(Duration::from_secs(1)).await;

    assert!(events_where(&cluster, |kind| matches!(kind, EventKind::LogOpened { .. })).len() > 20);
    assert!(files(&cluster, "/logs").await?.len() <= 3);
    cluster.tablet_servers()[0].restart().await?;
    assert_filled(&table, (0..1).chain(30..130)).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_rolled_log_is_replayed_if_its_flush_never_committed() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2).log_size(1)).await?;
    fill(&users, 0..3).await?;
    let commit = cluster.at(Breakpoint::BeforeFlushCommit).table(users.id()).hold();
    let die = async {
        commit.reached().await?;
        fill(&users, 3..5).await?;
        server.kill();
        Ok(())
    };
    tokio::try_join!(biased; users.flush(), die)?;
    assert_filled(&users, 0..5).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_idle_tablet_recovers_from_logs_that_hold_nothing_for_it() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, 0..3).await?;
    users.flush().await?;

    server.kill();
    assert_filled(&users, 0..3).await?;
    assert_eq!(users.tablets().await?[0].files.len(), 1);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn recovery_finds_a_log_whose_marker_was_stored_without_a_reply() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    let multi =
        || cluster.intercept(Call::ZooKeeper(OpKind::Multi)).path_prefix("/minicluster/logs");
    let lost_reply = multi().from(server.id()).lose_reply();
    let _never_withdrawn = multi().from(server.id()).skip(1).hold_request();

    let pinned = cluster.client().pinned_to(server.id()).table("users").await?;
    assert_fails(
        fill(&pinned, [0]).await,
        ErrorKind::NotServing,
        "connection to ZooKeeper was lost",
    );
    fill(&users, [1]).await?;
    assert_eq!(lost_reply.hits(), 1);

    server.kill();
    assert_filled(&users, [1]).await?;
    assert_eq!(events_where(&cluster, |kind| matches!(kind, EventKind::LogClosed { .. })).len(), 2);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_failed_log_is_replaced_and_a_failed_flush_is_repeated() -> Result<()> {
    use Breakpoint::*;
    let writing = [BeforeLogMarker, BeforeLogAppend, BeforeLogSync, AfterLogSync];
    for step in writing.into_iter().chain([BeforeFlushWrite, BeforeFlushCommit, AfterFlushCommit]) {
        let (cluster, users, server) = users_on(builder(2).memtable_size(500)).await?;
        let fault = cluster.at(step).on(server.id()).times(3).fail();
        fill(&users, 0..10).await?;
        sleep(Duration::from_secs(1)).await;
        assert_eq!(fault.hits(), 3, "{step:?}");
        assert_ne!(users.tablets().await?[0].files.len(), 0, "{step:?}");
        assert_filled(&users, 0..10).await?;

        server.kill();
        assert_filled(&users, 0..10).await?;
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_write_that_a_rejection_has_ruled_out_is_not_recovered() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    let set = |value| Mutation::new("r").put("f", "q", value);
    let _sync_fails = cluster.at(Breakpoint::BeforeLogSync).on(server.id()).fail();
    let appended = users.mutate_if([Condition::absent("f", "q")], set("ghost")).await;
    assert_fails(appended, ErrorKind::UnknownOutcome, "could not log");

    assert!(!users.mutate_if([Condition::equals("f", "q", "ghost")], set("seen")).await?);
    server.kill();
    assert_eq!(users.get("r", "f", "q").await?, None);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_abandoned_attempt_never_lands_after_its_retry() -> Result<()> {
    for is_inside_server in [false, true] {
        let (cluster, users, server) = users_on(builder(2)).await?;
        let late = match is_inside_server {
            true => cluster.at(Breakpoint::BeforeLogAppend).on(server.id()).hold(),
            false => cluster.intercept(Call::Write).hold_request(),
        };
        let impatient =
            cluster.client().with_timeout(Duration::from_secs(5)).table("users").await?;
        assert_fails(
            impatient.put("r", "f", "q", "late").await,
            ErrorKind::TimedOut,
            "did not answer",
        );

        late.release();
        sleep(Duration::from_secs(1)).await;
        assert_eq!(users.get("r", "f", "q").await?, None);
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_put_whose_reply_is_lost_applies_twice() -> Result<()> {
    let cluster = builder(1).start().await?;
    let options = TableOptions::new().default_family(FamilyOptions::new().max_versions(5));
    let table = cluster.client().create_table_with("t", options).await?;
    let _lost = cluster.intercept(Call::Write).lose_reply();
    table.put("r", "f", "q", "v").await?;
    assert_eq!(dump(&table, Scan::new(..).versions(5)).await?, ["r/f/q=v", "r/f/q=v"]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_put_after_a_delete_stays_visible_across_recovery_and_moves() -> Result<()> {
    let (cluster, users, server) = users_on(builder(3)).await?;
    for _ in 0..50 {
        users.delete_row(row(0)).await?;
    }
    server.kill();
    cluster.settle().await?;
    fill(&users, [0]).await?;
    assert_filled(&users, [0]).await?;

    users.move_tablet("", cluster.metadata_server().await?.id()).await?;
    users.delete_row(row(0)).await?;
    assert_filled(&users, []).await?;
    cluster.shutdown().await
}
