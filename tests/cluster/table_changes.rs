//! Renaming, disabling, enabling and altering tables.

use std::time::Duration;

use minicluster::{Breakpoint, ErrorKind, FamilyOptions, Result, Scan, Step, TableOptions};

use crate::fixture::*;

#[tokio::test(start_paused = true)]
async fn a_renamed_table_keeps_its_data_and_its_handles() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let client = cluster.client();
    fill(&users, 0..2).await?;
    client.rename_table("users", "people").await?;
    fill(&users, 2..4).await?;
    assert_filled(&client.table("people").await?, 0..4).await?;
    assert_filled(&client.create_table("users").await?, []).await?;

    assert_fails(client.rename_table("people", "users").await, ErrorKind::TableExists, "users");
    assert_fails(client.rename_table("nobody", "x").await, ErrorKind::TableNotFound, "nobody");
    assert_fails(client.rename_table("people", "a/b").await, ErrorKind::InvalidInput, "a/b");
    assert_eq!(client.list_tables().await?, ["people", "users"]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_step_that_runs_again_does_not_undo_a_later_operation() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2).managers(2)).await?;
    let held = cluster.at(Breakpoint::AfterStep(Step::UpdateTable)).times(2).hold();
    let client = cluster.client();
    let rename = tokio::spawn(async move { client.rename_table("users", "b").await });
    let disable = background(&users, |users| async move { users.disable().await });
    idle().await;
    cluster.client().rename_table("b", "c").await?;
    users.enable().await?;

    cluster.active_manager().await?.kill();
    held.release();
    rename.await.unwrap()?;
    disable.await?;
    assert_eq!(cluster.client().list_tables().await?, ["c"]);
    fill(&users, 0..1).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_disabled_table_has_no_server_and_can_still_be_reshaped() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, 0..4).await?;
    users.disable().await?;
    users.disable().await?;
    cluster.settle().await?;
    assert_eq!(cluster.client().list_tables().await?, ["users"]);

    let refused = [
        fill(&users, [9]).await,
        users.get_row("a").await.map(drop),
        users.compact().await,
        users.move_tablet("a", server.id()).await,
        cluster.server_for("users", "a").await.map(drop),
    ];
    refused
        .into_iter()
        .for_each(|result| _ = assert_fails(result, ErrorKind::TableDisabled, "disabled"));
    users.split([row(2)]).await?;
    users.delete_rows(..row(1)).await?;
    assert!(users.tablets().await?.iter().all(|tablet| tablet.server.is_none()));

    users.enable().await?;
    assert_stored_once(&users, 1..4).await?;
    users.disable().await?;
    cluster.client().delete_table("users").await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_tablet_that_is_assigned_as_its_table_is_disabled_is_not_loaded() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    users.disable().await?;
    let assigning = cluster.at(Breakpoint::BeforeMetadataUpdate).hold();
    let enable = background(&users, |users| async move { users.enable().await });
    assigning.reached().await?;
    users.disable().await?;

    let loads = count!(cluster, TabletLoaded { .. });
    assigning.release();
    enable.await?;
    idle().await;
    cluster.settle().await?;
    assert_eq!(count!(cluster, TabletLoaded { .. }), loads);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_alteration_applies_as_soon_as_it_returns_without_a_reload() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    users.put("a", "f", "q", "1").await?;
    users.put("a", "brief", "q", "x").await?;
    let options = TableOptions::new()
        .family("f", FamilyOptions::new().max_versions(2))
        .family("brief", FamilyOptions::new().ttl(Duration::from_millis(50)));
    users.alter(options.clone()).await?;
    users.put("a", "f", "q", "2").await?;
    idle().await;

    assert_eq!(dump(&users, Scan::new(..).versions(9)).await?, ["a/f/q=2", "a/f/q=1"]);
    assert_eq!((users.options().await?, count!(cluster, TabletUnloaded { .. })), (options, 0));
    let none = TableOptions::new().default_family(FamilyOptions::new().max_versions(0));
    assert_fails(users.alter(none).await, ErrorKind::InvalidInput, "max_versions");
    assert_fails(
        users.alter(TableOptions::new().splits(["m"])).await,
        ErrorKind::InvalidInput,
        "split",
    );
    cluster.shutdown().await
}
