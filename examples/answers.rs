//! The answers to the tutorials' exercises. That of the first tutorial is in `first_test.rs`.
//!
//! Run with `cargo test --test answers`.

use std::future::pending;
use std::time::Duration;

use minicluster::fs::{HoldLease, Leases};
use minicluster::{
    Breakpoint, Condition, EventKind, MiniCluster, Mutation, NodeState, Result, SortedFileWriter,
};

/// Follow a write from log to file.
#[tokio::test(start_paused = true)]
async fn a_server_that_dies_before_it_commits_a_flush_leaves_its_log_to_replay() -> Result<()> {
    let cluster = MiniCluster::builder().tablet_servers(2).start().await?;
    let users = cluster.client().create_table("users").await?;
    users.put("ada", "info", "city", "London").await?;

    let mut events = cluster.events();
    let _crash = cluster.at(Breakpoint::BeforeFlushCommit).table(users.id()).kill();
    users.flush().await?;

    let loaded = events.wait_for(|e| matches!(e.kind, EventKind::TabletLoaded { .. })).await?;
    assert!(matches!(loaded.kind, EventKind::TabletLoaded { replayed: 1, .. }));
    assert_eq!(users.get("ada", "info", "city").await?.unwrap(), "London");
    cluster.shutdown().await
}

/// A zombie and a lease.
#[tokio::test(start_paused = true)]
async fn a_held_lease_runs_out_when_its_manager_dies() -> Result<()> {
    let builder = MiniCluster::builder().managers(2).tablet_servers(2);
    let cluster = builder.leases(Leases::Blob).log_closer(HoldLease::default()).start().await?;
    let users = cluster.client().create_table("users").await?;
    users.put("ada", "info", "city", "London").await?;

    let zombie = cluster.server_for("users", "ada").await?;
    zombie.suppress_halt();
    zombie.delete_lock().await?;
    cluster.settle().await?;
    cluster.active_manager().await?.kill();
    tokio::time::sleep(Duration::from_secs(120)).await;
    users.put("ada", "info", "city", "Paris").await?;

    let city = cluster.new_client().table("users").await?.get("ada", "info", "city").await?;
    assert_eq!(city.unwrap(), "London");
    cluster.shutdown().await
}

/// Split, compact and import.
#[tokio::test(start_paused = true)]
async fn a_tombstone_hides_an_older_import_until_it_is_compacted_away() -> Result<()> {
    let cluster = MiniCluster::builder().start().await?;
    let cities = cluster.client().create_table("cities").await?;
    let import = async |directory: &str| {
        let path = format!("{directory}/part-0");
        let mut file = SortedFileWriter::create(&*cluster.filesystem(), &path).await?;
        file.put("lima", "info", "country", 0, "Peru").await?;
        file.finish().await?;
        cities.import(directory).await
    };

    cities.delete_row("lima").await?;
    import("/first").await?;
    assert_eq!(cities.get("lima", "info", "country").await?, None);

    cities.compact().await?;
    import("/second").await?;
    assert_eq!(cities.get("lima", "info", "country").await?.unwrap(), "Peru");
    cluster.shutdown().await
}

/// Test your own leader election.
#[tokio::test(start_paused = true)]
async fn a_leader_that_dies_in_silence_is_replaced_only_when_its_session_times_out() -> Result<()> {
    let cluster = MiniCluster::builder().start().await?;
    let contend = async |node: minicluster::NodeContext| {
        node.hold_lock("/leader").await?;
        pending().await
    };
    let mut events = cluster.events();
    let is_election =
        |event: &minicluster::Event| matches!(event.kind, EventKind::LockAcquired { .. });
    let first = cluster.spawn_node(contend);
    let elected = events.wait_for(is_election).await?;
    let second = cluster.spawn_node(contend);

    first.kill_silently();
    let replaced = events.wait_for(is_election).await?;

    assert_eq!((first.state(), replaced.node), (NodeState::Killed, second.id()));
    assert!(replaced.at - elected.at >= Duration::from_secs(30));
    cluster.shutdown().await
}

/// Catch a bug in your own code with a seed.
#[tokio::test(start_paused = true)]
async fn two_writers_that_take_a_failed_condition_for_success_lose_a_count() -> Result<()> {
    let cluster = MiniCluster::builder().start().await?;
    let table = cluster.client().create_table("counters").await?;
    table.put("visits", "n", "total", 0u64.to_be_bytes()).await?;
    let compare_and_set = async |from: u64| {
        let next = Mutation::new("visits").put("n", "total", (from + 1).to_be_bytes());
        table.mutate_if([Condition::equals("n", "total", from.to_be_bytes())], next).await.map(drop)
    };

    // Both have read zero, and both get `Ok`.
    tokio::try_join!(compare_and_set(0), compare_and_set(0))?;

    assert_eq!(table.get("visits", "n", "total").await?.unwrap()[..], 1u64.to_be_bytes());
    cluster.shutdown().await
}
