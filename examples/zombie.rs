//! A server loses its lock, does not notice, and keeps running. Can it lose a write?
//!
//! Run with `cargo run --example zombie`.

use std::time::Duration;

use minicluster::fs::{AcquireLease, HoldLease, Leases, LogCloser};
use minicluster::{Bytes, ErrorKind, MiniCluster, Result};

#[tokio::main(flavor = "current_thread", start_paused = true)]
pub(crate) async fn main() -> Result<()> {
    let cluster = MiniCluster::builder().tablet_servers(2).seed(1).start().await?;
    let users = cluster.client().create_table("users").await?;
    users.put("ada", "info", "city", "London").await?;

    let zombie = cluster.server_for("users", "ada").await?;
    println!("{} has acknowledged ada = London, which is only in its log and memory.", zombie.id());

    println!("\nWe delete its lock and keep it from halting. The cluster takes it for dead:");
    let mut events = cluster.events();
    zombie.suppress_halt();
    zombie.delete_lock().await?;
    cluster.settle().await?;
    events.drain()?.iter().for_each(|event| println!("  {event}"));

    println!("\nThe client does not know yet, and sends ada = Paris to the zombie first:");
    users.put("ada", "info", "city", "Paris").await?;
    events.drain()?.iter().for_each(|event| println!("  {event}"));

    println!("\nIts old log is closed, so we ask it directly, and it tries a new one:");
    let on_zombie = cluster.client().pinned_to(zombie.id()).table("users").await?;
    let refusal = on_zombie.put("ada", "info", "city", "Atlantis").await.unwrap_err();
    println!("  {refusal}");
    assert_eq!(refusal.kind(), ErrorKind::NotServing);

    let stale = on_zombie.get("ada", "info", "city").await?.unwrap();
    let fresh = users.get("ada", "info", "city").await?.unwrap();
    println!("\nThe zombie still reads {}, as it would in production.", stale.escape_ascii());
    println!("The cluster reads {}: no acknowledged write was lost.", fresh.escape_ascii());
    assert_eq!((&*stale, &*fresh), (&b"London"[..], &b"Paris"[..]));
    cluster.shutdown().await?;

    println!("\nOn a blob store, a zombie that has been quiet for two minutes gets ada = Paris:");
    let city = write_to_a_quiet_zombie(AcquireLease::default()).await?;
    println!("With AcquireLease, the cluster reads {}.", city.escape_ascii());
    assert_eq!(city, "London");

    let city = write_to_a_quiet_zombie(HoldLease::default()).await?;
    println!("With HoldLease, the cluster reads {}.", city.escape_ascii());
    assert_eq!(city, "Paris");
    Ok(())
}

/// Returns what a new client reads, after the write of Paris has been acknowledged.
async fn write_to_a_quiet_zombie(closer: impl LogCloser) -> Result<Bytes> {
    let builder = MiniCluster::builder().tablet_servers(2).leases(Leases::Blob).log_closer(closer);
    let cluster = builder.start().await?;
    let users = cluster.client().create_table("users").await?;
    users.put("ada", "info", "city", "London").await?;

    let zombie = cluster.server_for("users", "ada").await?;
    zombie.suppress_halt();
    zombie.delete_lock().await?;
    tokio::time::sleep(Duration::from_secs(120)).await;
    users.put("ada", "info", "city", "Paris").await?;

    let city = cluster.new_client().table("users").await?.get("ada", "info", "city").await?;
    cluster.shutdown().await?;
    Ok(city.expect("ada has a city"))
}
