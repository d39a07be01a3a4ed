//! You are porting log recovery to a blob store. Can a half-dead server still append to a log that has
//! been recovered?
//!
//! Run with `cargo run --example lease_semantics`.

use std::time::Duration;

use minicluster::fs::{
    AcquireLease, HoldLease, LeaseFileSystem, Leases, LeaveOpen, LogCloser, RecoverLease,
    check_fencing,
};
use minicluster::{MiniCluster, Result};

/// Twice a blob lease.
const QUIET: Duration = Duration::from_secs(120);

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<()> {
    println!(
        "A zombie stays quiet for two minutes, and then takes a write. Does the write survive?"
    );
    assert!(survives(Leases::Hdfs, RecoverLease::default()).await?);
    assert!(!survives(Leases::Blob, AcquireLease::default()).await?);
    assert!(survives(Leases::Blob, HoldLease::default()).await?);
    assert!(!survives(Leases::Plain, LeaveOpen).await?);

    println!(
        "\nSo holding the lease is enough? The fencing check tries more, on any filesystem and closer:"
    );
    let blobs = LeaseFileSystem::memory().with_leases(Leases::Blob);
    let report = check_fencing(&blobs, &HoldLease::default(), QUIET).await?;
    print!("{report}");
    assert_eq!(report.losses().len(), 1);
    Ok(())
}

async fn survives(leases: Leases, closer: impl LogCloser + Copy) -> Result<bool> {
    let cluster =
        MiniCluster::builder().tablet_servers(2).leases(leases).log_closer(closer).start().await?;
    let users = cluster.client().create_table("users").await?;
    users.put("ada", "info", "city", "London").await?;
    let zombie = cluster.server_for("users", "ada").await?;
    zombie.suppress_halt();
    zombie.delete_lock().await?;
    tokio::time::sleep(QUIET).await;
    users.put("ada", "info", "city", "Paris").await?;
    let city = cluster.new_client().table("users").await?.get("ada", "info", "city").await?;

    let survives = city.is_some_and(|city| city == "Paris");
    println!("  {:<4} {leases:?} with {closer:?}", if survives { "yes" } else { "NO" });
    cluster.shutdown().await.map(|()| survives)
}
