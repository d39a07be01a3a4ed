//! A node that has lost its lock and keeps running can change nothing that lasts.

use std::time::Duration;

use minicluster::{
    Breakpoint, Condition, ErrorKind, EventKind, LossDetection, MiniCluster, Mutation, NodeHandle,
    NodeState, Result, Step, Table, TableId,
};

use crate::fixture::*;

on_every_runtime!(
    a_zombie_cannot_lose_my_write,
    a_zombie_refuses_writes_on_its_old_log_and_on_a_new_one,
    a_zombie_with_the_metadata_tablet_refuses_updates_and_misleads_nobody,
);

async fn make_zombie(cluster: &MiniCluster, node: &NodeHandle) -> Result<()> {
    node.suppress_halt();
    node.delete_lock().await?;
    cluster.settle().await
}

async fn pinned(cluster: &MiniCluster, server: &NodeHandle) -> Result<Table> {
    cluster.client().pinned_to(server.id()).table("users").await
}

async fn a_zombie_cannot_lose_my_write() -> Result<()> {
    let cluster = MiniCluster::builder().tablet_servers(2).start().await?;
    let users = cluster.client().create_table("users").await?;
    users.put("ada", "info", "city", "London").await?;

    let zombie = cluster.server_for("users", "ada").await?;
    make_zombie(&cluster, &zombie).await?;
    users.put("ada", "info", "city", "Paris").await?;

    let refusals = events_where(&cluster, |kind| matches!(kind, EventKind::WriteRefused { .. }));
    assert_eq!(refusals.iter().map(|event| event.node).collect::<Vec<_>>(), [zombie.id()]);
    assert_ne!(cluster.server_for("users", "ada").await?.id(), zombie.id());
    assert_eq!(users.get("ada", "info", "city").await?.unwrap(), "Paris");
    assert_eq!(zombie.state(), NodeState::Running);
    cluster.shutdown().await
}

async fn a_zombie_refuses_writes_on_its_old_log_and_on_a_new_one() -> Result<()> {
    let (cluster, users, zombie) = users_on(builder(2)).await?;
    fill(&users, [0]).await?;
    make_zombie(&cluster, &zombie).await?;
    let (on_zombie, logs) = (pinned(&cluster, &zombie).await?, files(&cluster, "/logs").await?);

    assert_fails(fill(&on_zombie, [1]).await, ErrorKind::NotServing, "the lease was recovered");
    let new_log = cluster.at(Breakpoint::BeforeLogMarker).on(zombie.id()).pause();
    let resume = async { new_log.reached().await.and_then(|_| zombie.resume().check()) };
    let (written, resumed) = tokio::join!(biased; fill(&on_zombie, [2]), resume);
    resumed?;
    assert_fails(written, ErrorKind::NotServing, "is no longer held");

    assert_eq!(files(&cluster, "/logs").await?, logs);
    assert_filled(&on_zombie, [0]).await?;
    assert_filled(&cluster.new_client().table("users").await?, [0]).await?;
    cluster.shutdown().await
}

async fn a_zombie_with_the_metadata_tablet_refuses_updates_and_misleads_nobody() -> Result<()> {
    let (cluster, users, server) = users_on(builder(3)).await?;
    fill(&users, 0..5).await?;
    let zombie = cluster.metadata_server().await?;

    // The flush has read its row from the zombie-to-be, and will send its update there.
    let about_to_update = cluster.at(Breakpoint::BeforeMetadataUpdate).on(server.id()).hold();
    let haunt = async {
        about_to_update.reached().await?;
        make_zombie(&cluster, &zombie).await?;
        about_to_update.release();
        Ok(())
    };
    tokio::try_join!(biased; users.flush(), haunt)?;
    let refusals = events_where(
        &cluster,
        |kind| matches!(kind, EventKind::WriteRefused { tablet, .. } if tablet.table() == TableId::METADATA),
    );
    assert_eq!(refusals.iter().map(|event| event.node).collect::<Vec<_>>(), [zombie.id()]);
    assert_eq!(users.tablets().await?[0].files.len(), 1);

    // The client knows the zombie as the metadata's host, and its rows name a dead server.
    server.kill();
    fill(&users, 5..10).await?;
    assert_filled(&users, 0..10).await?;
    assert_eq!(zombie.state(), NodeState::Running);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_zombie_from_a_long_pause_cannot_write_through_its_new_session() -> Result<()> {
    let (cluster, users, zombie) = users_on(builder(2)).await?;
    zombie.suppress_halt();
    zombie.pause();
    cluster.settle().await?;
    zombie.resume();

    let refused = fill(&pinned(&cluster, &zombie).await?, [0]).await;
    assert_fails(refused, ErrorKind::NotServing, "is no longer held");
    assert_eq!(zombie.state(), NodeState::Running);
    assert_filled(&users, []).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_write_that_a_zombie_acknowledges_before_its_log_is_closed_is_recovered() -> Result<()> {
    let (cluster, users, zombie) = users_on(builder(2)).await?;
    fill(&users, [0]).await?;
    let closing = cluster.at(Breakpoint::BeforeLogClose).hold();
    zombie.suppress_halt();
    zombie.delete_lock().await?;
    closing.reached().await?;

    fill(&pinned(&cluster, &zombie).await?, [1]).await?;
    closing.release();
    cluster.settle().await?;
    assert_filled(&cluster.new_client().table("users").await?, [0, 1]).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_zombie_serves_stale_reads_but_neither_rejects_a_condition_nor_flushes() -> Result<()> {
    let (cluster, users, zombie) = users_on(builder(2)).await?;
    users.put("ada", "info", "city", "London").await?;
    make_zombie(&cluster, &zombie).await?;
    cluster.new_client().table("users").await?.put("ada", "info", "city", "Paris").await?;
    assert_eq!(users.get("ada", "info", "city").await?.unwrap(), "London");

    let on_zombie = pinned(&cluster, &zombie).await?;
    let in_paris = || [Condition::equals("info", "city", "Paris")];
    let visit = || Mutation::new("ada").put("info", "visited", "Louvre");
    assert_fails(on_zombie.mutate_if(in_paris(), visit()).await, ErrorKind::NotServing, "lock");
    assert_fails(on_zombie.flush().await, ErrorKind::NotServing, "lock");
    assert!(users.mutate_if(in_paris(), visit()).await?);
    assert_eq!(users.tablets().await?[0].files.len(), 1, "just the recovered one");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn after_a_log_error_a_server_checks_its_lock_and_halts() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, [0]).await?;
    let _stuck_watcher = cluster.at(Breakpoint::BeforeHalt).hold();
    server.delete_lock().await?;
    cluster.settle().await?;
    assert_eq!(server.state(), NodeState::Running);

    fill(&users, [1]).await?;
    assert_eq!(server.state(), NodeState::Halted);
    let by_check =
        |kind: &_| matches!(kind, EventKind::LockLost { detected_by: LossDetection::Check, .. });
    assert_eq!(events_where(&cluster, by_check).len(), 1);
    assert_filled(&users, [0, 1]).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_zombie_cannot_finish_a_load() -> Result<()> {
    let (cluster, users, server) = users_on(builder(3)).await?;
    fill(&users, 0..5).await?;
    let loading = cluster.at(Breakpoint::BeforeMetadataUpdate).on("tserver-2".parse()?).hold();
    server.kill();
    let zombie = cluster.node(loading.reached().await?.node)?;

    // With the manager away the row is unchanged, so only the zombie's lock stands in its way.
    let manager = cluster.active_manager().await?;
    manager.pause();
    zombie.suppress_halt();
    zombie.delete_lock().await?;
    let mut events = cluster.events();
    loading.release();
    let failed = events.wait_for(|e| matches!(e.kind, EventKind::LoadFailed { .. })).await?;
    assert!(failed.to_string().contains("LockLost"), "{failed}");

    manager.resume();
    assert_filled(&users, 0..5).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_zombie_manager_cannot_carry_on_with_its_transaction() -> Result<()> {
    let cluster = builder(2).managers(2).start().await?;
    let (client, zombie) = (cluster.client(), cluster.active_manager().await?);
    let step = cluster.at(Breakpoint::BeforeStep(Step::WriteTablets)).hold();
    let depose = async {
        step.reached().await?;
        make_zombie(&cluster, &zombie).await
    };
    tokio::try_join!(biased; client.create_table("brief"), depose)?;
    client.delete_table("brief").await?;

    let mut events = cluster.events();
    step.release();
    let failed = events.wait_for(|e| matches!(e.kind, EventKind::StepFailed { .. })).await?;
    assert!(failed.node == zombie.id() && failed.to_string().contains("LockLost"), "{failed}");
    assert_eq!(dump(&client.metadata_table(), ..).await?, [""; 0]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_zombie_manager_can_neither_assign_nor_command() -> Result<()> {
    for (step, victim) in
        [(Breakpoint::BeforeLogAttach, "tserver-0"), (Breakpoint::BeforeLoadRequest, "tserver-1")]
    {
        let (cluster, users, _) = users_on(builder(3)).await?;
        fill(&users, 0..5).await?;
        let (zombie, held) = (cluster.active_manager().await?, cluster.at(step).hold());
        cluster.node(victim)?.kill();
        held.reached().await?;
        zombie.suppress_halt();
        zombie.delete_lock().await?;

        let mut events = cluster.events();
        held.release();
        tokio::time::sleep(Duration::from_secs(60)).await;
        let is_effect = |kind: &_| {
            matches!(kind, EventKind::TabletAssigned { .. } | EventKind::TabletLoaded { .. })
        };
        assert!(!events.drain()?.iter().any(|event| is_effect(&event.kind)), "{step:?}");

        cluster.add_manager().await?;
        assert_filled(&cluster.new_client().table("users").await?, 0..5).await?;
        cluster.shutdown().await?;
    }
    Ok(())
}
