//! A server that is at odds with the metadata is noticed and repaired.

use minicluster::{Breakpoint, ErrorKind, Result};

use crate::fixture::*;

#[tokio::test(start_paused = true)]
async fn a_forgotten_tablet_comes_back_with_its_unflushed_writes() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2).log_size(100)).await?;
    fill(&users, 0..3).await?;
    users.flush().await?;
    fill(&users, 3..9).await?;
    let tablet = users.tablets().await?.remove(0).extent;
    server.forget_tablet(&tablet).await?;

    let there = cluster.client().pinned_to(server.id()).table("users").await?;
    assert_fails(there.get_row("a").await, ErrorKind::NotServing, "does not host");
    assert_fails(server.forget_tablet(&tablet).await, ErrorKind::InvalidState, "does not host");
    assert_eq!(users.tablets().await?[0].server, Some(server.id()));

    cluster.settle().await?;
    assert_eq!(count!(cluster, TabletRepaired { .. }), 1);
    fill(&there, [9]).await?;
    server.kill();
    assert_stored_once(&users, 0..10).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_forgotten_metadata_tablet_comes_back_too() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    fill(&users, 0..3).await?;
    let tablet = cluster.client().metadata_table().tablets().await?.remove(0).extent;
    cluster.metadata_server().await?.forget_tablet(&tablet).await?;
    assert_filled(&cluster.new_client().table("users").await?, 0..3).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_flush_that_outlives_its_forgotten_tablet_is_not_replayed_as_well() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, 0..3).await?;
    let flushing = cluster.at(Breakpoint::BeforeFlushCommit).table(users.id()).hold();
    let flush = background(&users, |users| async move { users.flush().await });
    flushing.reached().await?;
    let repairing = cluster.at(Breakpoint::BeforeLoadCommit).hold();
    server.forget_tablet(&users.tablets().await?[0].extent).await?;
    repairing.reached().await?;

    flushing.release();
    idle().await;
    repairing.release();
    flush.await?;
    assert_stored_once(&users, 0..3).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_operation_on_a_forgotten_tablet_repairs_it_on_the_way() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, 0..4).await?;
    server.forget_tablet(&users.tablets().await?[0].extent).await?;
    users.split([row(2)]).await?;
    assert_stored_once(&users, 0..4).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_disowned_tablet_is_served_stale_until_the_manager_notices() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2).balancing(false)).await?;
    users.put("ada", "info", "city", "London").await?;
    server.disown_tablet(&users.tablets().await?[0].extent).await?;
    users.move_tablet("", "tserver-0".parse()?).await?;
    users.put("ada", "info", "city", "Paris").await?;

    let there = cluster.client().pinned_to(server.id()).table("users").await?;
    assert_eq!(dump(&there, ..).await?, ["ada/info/city=London"]);
    cluster.settle().await?;
    assert_fails(dump(&there, ..).await, ErrorKind::NotServing, "does not host");
    assert_eq!(count!(cluster, TabletRepaired { .. }), 1);
    assert_eq!(dump(&users, ..).await?, ["ada/info/city=Paris"]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_disowned_tablet_can_be_assigned_to_the_same_server_again() -> Result<()> {
    let cluster = builder(1).start().await?;
    let users = cluster.client().create_table("users").await?;
    fill(&users, 0..2).await?;
    let tablet = users.tablets().await?.remove(0).extent;
    cluster.node("tserver-0")?.disown_tablet(&tablet).await?;
    fill(&users, 2..4).await?;
    assert_stored_once(&users, 0..4).await?;
    assert_fails(
        cluster.node("manager-0")?.disown_tablet(&tablet).await,
        ErrorKind::InvalidInput,
        "manager-0",
    );
    cluster.shutdown().await
}
