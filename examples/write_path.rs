//! A write goes to a log, then to memory, then to a sorted file. Where is it at each step?
//!
//! Run with `cargo run --example write_path`.

use minicluster::{Breakpoint, EventKind, MiniCluster, Result, Table};

#[tokio::main(flavor = "current_thread", start_paused = true)]
pub(crate) async fn main() -> Result<()> {
    let cluster = MiniCluster::builder().tablet_servers(2).seed(1).start().await?;
    let users = cluster.client().create_table("users").await?;

    let synced = cluster.at(Breakpoint::AfterLogSync).table(users.id()).hold();
    let table = users.clone();
    let put = tokio::spawn(async move { table.put("ada", "info", "city", "London").await });
    synced.reached().await?;
    assert_eq!(look("Synced", &cluster, &users).await?, (1, 0, 0));
    assert_eq!(users.get("ada", "info", "city").await?, None);

    synced.release();
    put.await.expect("the put does not panic")?;
    assert_eq!(users.get("ada", "info", "city").await?.unwrap(), "London");

    let written = cluster.at(Breakpoint::BeforeFlushCommit).table(users.id()).hold();
    let table = users.clone();
    let flush = tokio::spawn(async move { table.flush().await });
    written.reached().await?;
    assert_eq!(look("Written", &cluster, &users).await?, (1, 1, 0));

    written.release();
    flush.await.expect("the flush does not panic")?;
    assert_eq!(look("Committed", &cluster, &users).await?, (1, 1, 1));

    let mut events = cluster.events();
    cluster.server_for("users", "ada").await?.kill();
    let loaded = events.wait_for(|e| matches!(e.kind, EventKind::TabletLoaded { .. })).await?;
    println!("{loaded}");
    assert!(matches!(loaded.kind, EventKind::TabletLoaded { replayed: 0, .. }));
    assert_eq!(users.get("ada", "info", "city").await?.unwrap(), "London");
    cluster.shutdown().await
}

/// Prints and counts the logs of ada's server, the table's files on disk, and those that its metadata
/// lists.
async fn look(step: &str, cluster: &MiniCluster, users: &Table) -> Result<(usize, usize, usize)> {
    let server = cluster.server_for("users", "ada").await?.id();
    let (mut logs, mut files) = (cluster.logs().await?, cluster.files().await?);
    logs.retain(|log| log.path.starts_with(&format!("/logs/{server}.")));
    files.retain(|file| file.path.starts_with(&format!("/tables/{}/", users.id())));
    let listed = users.tablets().await?.remove(0).files;

    println!("{step}:");
    for file in logs.iter().chain(&files) {
        println!("  on disk: {}, {} bytes", file.path, file.size);
    }
    println!("  in the metadata: {listed:?}");
    Ok((logs.len(), files.len(), listed.len()))
}
