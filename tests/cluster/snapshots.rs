//! Snapshots, and the files that they share with tables. `every_step.rs` breaks their transactions.

use minicluster::{
    Breakpoint, ErrorKind, FamilyOptions, MiniCluster, Result, Scan, SortedFileWriter, Step,
    TableOptions,
};
use tokio::time::sleep;

use crate::fixture::*;

async fn sorted_files(cluster: &MiniCluster) -> Result<Vec<String>> {
    let mut paths = files(cluster, "/tables").await?;
    paths.retain(|path| !path.starts_with("/tables/0/") && !path.ends_with(".manifest"));
    Ok(paths)
}

#[tokio::test(start_paused = true)]
async fn no_file_is_copied_and_each_stays_until_its_last_user_has_gone() -> Result<()> {
    let cluster = builder(2).start().await?;
    let (client, table) = (cluster.client(), spread(&cluster).await?);
    fill(&table, 0..40).await?;
    table.flush().await?;
    let shared = sorted_files(&cluster).await?;
    table.snapshot("s").await?;
    client.restore_snapshot("s").await?;
    client.delete_table("spread").await?;
    sleep(MAINTENANCE).await;

    let clone = client.clone_snapshot("s", "clone").await?;
    client.delete_snapshot("s").await?;
    sleep(MAINTENANCE).await;
    assert_eq!(sorted_files(&cluster).await?, shared);
    assert_stored_once(&clone, 0..40).await?;

    client.delete_table("clone").await?;
    sleep(MAINTENANCE).await;
    let left = files(&cluster, "/tables").await?;
    assert!(left.iter().all(|path| path.starts_with("/tables/0/")), "{left:?}");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn deleting_a_clone_spares_the_files_that_its_own_snapshot_shares() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let client = cluster.client();
    fill(&users, 0..2).await?;
    users.snapshot("first").await?;
    let clone = client.clone_snapshot("first", "clone").await?;
    fill(&clone, 2..4).await?;
    clone.snapshot("second").await?;
    client.delete_snapshot("first").await?;
    client.delete_table("clone").await?;
    assert_filled(&users, 0..2).await?;
    users.truncate().await?;
    sleep(MAINTENANCE).await;

    assert_stored_once(&client.restore_snapshot("second").await?, 0..4).await?;
    assert_eq!(client.list_tables().await?, ["clone", "users"]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_file_stays_while_a_transaction_carries_its_only_reference() -> Result<()> {
    use Step::{PublishSnapshot, RestoreFiles, WriteTablets};
    for step in [PublishSnapshot, WriteTablets, RestoreFiles] {
        let (cluster, users, _) = users_on(builder(2)).await?;
        let client = cluster.client();
        fill(&users, 0..4).await?;
        let held = cluster.at(Breakpoint::BeforeStep(step)).hold();
        let work = background(&users, |users| async move {
            users.snapshot("s").await?;
            match step {
                RestoreFiles => client.restore_snapshot("s").await,
                _ => client.clone_snapshot("s", "clone").await,
            }
        });
        held.reached().await?;
        match step {
            // This takes the files of the manifest out of the table.
            PublishSnapshot => {
                let _compacting = background(&users, |users| async move { users.compact().await });
            }
            _ => cluster.client().delete_snapshot("s").await?,
        }
        sleep(MAINTENANCE).await;
        held.release();
        let table = work.await?;
        sleep(MAINTENANCE).await;
        assert_stored_once(&table, 0..4).await?;
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_restore_brings_back_cells_tablets_and_options_and_later_writes_win() -> Result<()> {
    let cluster = builder(2).start().await?;
    let (client, table) = (cluster.client(), spread(&cluster).await?);
    fill(&table, 0..40).await?;
    let before = (layout(&table).await?, table.options().await?);
    table.snapshot("s").await?;
    table.merge(..).await?;
    table.delete_rows(..row(15)).await?;
    fill(&table, 40..50).await?;
    table.alter(TableOptions::new().default_family(FamilyOptions::new().max_versions(3))).await?;

    table.disable().await?;
    client.restore_snapshot("s").await?;
    assert_fails(dump(&table, ..).await, ErrorKind::TableDisabled, "spread");
    table.enable().await?;
    assert_eq!((layout(&table).await?, table.options().await?), before);
    assert_stored_once(&table, 0..40).await?;

    for table in [table, client.clone_snapshot("s", "clone").await?] {
        table.put(row(0), "f", "q", "later").await?;
        assert_eq!(dump(&table, Scan::new(..row(1))).await?, ["row0000/f/q=later"]);
    }
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_snapshot_has_what_only_a_dead_servers_log_held() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, 0..4).await?;
    server.kill();
    users.snapshot("s").await?;
    assert_stored_once(&cluster.client().clone_snapshot("s", "clone").await?, 0..4).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_mistake_is_named_and_changes_nothing() -> Result<()> {
    use ErrorKind::*;
    let (cluster, users, _) = users_on(builder(2)).await?;
    let client = cluster.client();
    fill(&users, 0..2).await?;
    users.snapshot("s").await?;
    assert_fails(users.snapshot("s").await, SnapshotExists, "snapshot s");
    assert_fails(users.snapshot("a/b").await, InvalidInput, "snapshot name");
    assert_fails(client.metadata_table().snapshot("m").await, InvalidInput, "metadata");
    assert_fails(client.clone_snapshot("s", "users").await, TableExists, "users");
    for name in ["none", "a/b", ""] {
        assert!(client.clone_snapshot(name, "clone").await.is_err());
        assert!(client.restore_snapshot(name).await.is_err());
        assert!(client.delete_snapshot(name).await.is_err());
    }
    assert_fails(client.delete_snapshot("none").await, SnapshotNotFound, "none");

    let listed = client.list_snapshots().await?;
    assert_eq!(Vec::from_iter(listed.iter().map(|it| (&*it.name, &*it.table))), [("s", "users")]);
    assert_eq!(client.list_tables().await?, ["users"]);
    assert_filled(&users, 0..2).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_damaged_manifest_restores_nothing_and_can_be_deleted() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    fill(&users, 0..2).await?;
    users.snapshot("s").await?;
    let paths = files(&cluster, "/tables/1").await?;
    let manifest = paths.iter().find(|path| path.ends_with(".manifest")).unwrap();
    edit_file(&cluster, manifest, |bytes| bytes[20] ^= 1).await?;

    assert_fails(cluster.client().restore_snapshot("s").await, ErrorKind::Corrupt, manifest);
    cluster.client().delete_snapshot("s").await?;
    assert_filled(&users, 0..2).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_import_that_is_undone_spares_the_file_that_a_snapshot_has() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2).managers(2)).await?;
    write_file(&cluster, "/in/a", 0..4).await?;
    let loaded = cluster.at(Breakpoint::AfterStep(Step::LoadFiles)).hold();
    let import = background(&users, |users| async move { users.import("/in").await });
    let manager = cluster.node(loaded.reached().await?.node)?;
    users.snapshot("s").await?;
    cluster.client().delete_table("users").await?;
    manager.kill();
    assert_fails(import.await, ErrorKind::TableNotFound, "");

    assert_stored_once(&cluster.client().restore_snapshot("s").await?, 0..4).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn files_are_collected_while_a_clone_waits_for_its_tablets() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    users.snapshot("s").await?;
    let (client, waiting) =
        (cluster.client(), cluster.at(Breakpoint::BeforeStep(Step::AwaitHosted)).hold());
    let _clone = tokio::spawn(async move { client.clone_snapshot("s", "clone").await });
    waiting.reached().await?;
    fill(&users, 0..2).await?;
    users.compact().await?;
    sleep(MAINTENANCE).await;
    assert_eq!(count!(cluster, FileCollected { .. }), 1);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
#[ignore = "handles 18 MB of keys, which takes minutes in a debug build"]
async fn a_restore_that_could_not_merge_the_tablets_is_refused_before_it_empties_them() -> Result<()>
{
    let (cluster, users, _) = users_on(builder(2)).await?;
    users.snapshot("s").await?;
    let keys = Vec::from_iter((0..150).map(|number| row(number) + &"x".repeat(60_000)));
    users.split(&keys).await?;
    let mut file = SortedFileWriter::create(&*cluster.filesystem(), "/in/a").await?;
    for key in &keys {
        file.put(key, "f", "q", 1, "").await?;
    }
    file.finish().await?;
    let loaded = cluster.at(Breakpoint::BeforeStep(Step::RemoveMarkers)).hold();
    let import = background(&users, |users| async move { users.import("/in").await });
    loaded.reached().await?;

    assert_fails(cluster.client().restore_snapshot("s").await, ErrorKind::InvalidState, "import");
    loaded.release();
    import.await?;
    assert_eq!(users.scan(..).await?.into_vec().await?.len(), keys.len());
    cluster.shutdown().await
}
