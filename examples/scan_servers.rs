//! Scan servers read from files, so they lag. They also come and go. What does a reader see?
//!
//! Run with `cargo run --example scan_servers`.

use std::time::Duration;

use minicluster::{MiniCluster, ReadLevel, Result, Table};
use tokio::time::sleep;

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<()> {
    let builder = MiniCluster::builder().scan_servers(1).scan_server_cache(Duration::from_secs(60));
    let cluster = builder.seed(1).start().await?;
    let users = cluster.client().create_table("users").await?;
    users.put("ada", "info", "city", "London").await?;
    users.flush().await?;

    println!("ada = London is in a file, and ada = Paris only in the tablet server's memory:");
    users.put("ada", "info", "city", "Paris").await?;
    assert_eq!(read(&users).await?, ["Paris", "London"]);

    println!(
        "\nA compaction replaces that file. The scan server has pinned it, and goes on reading it:"
    );
    users.compact().await?;
    sleep(Duration::from_secs(45)).await;
    assert_eq!(read(&users).await?, ["Paris", "London"]);

    println!("\nAfter a minute its cache expires:");
    sleep(Duration::from_secs(15)).await;
    assert_eq!(read(&users).await?, ["Paris", "Paris"]);

    println!("\nWith no scan server alive, an eventual read falls back to the tablet server:");
    users.put("ada", "info", "city", "Rome").await?;
    let server = cluster.node("sserver-0")?;
    server.kill();
    assert_eq!(read(&users).await?, ["Rome", "Rome"]);

    println!("\nEach restart registers a new address in ZooKeeper:");
    for _ in 0..3 {
        server.restart().await?;
    }
    let zookeeper = cluster.connect_zookeeper();
    let entries = || zookeeper.get_children("/minicluster/sservers/default");
    println!("  {:?}", entries().await?);
    println!("The manager removes those without a lock, once they are a period old:");
    sleep(Duration::from_secs(61)).await;
    println!("  {:?}", entries().await?);
    assert_eq!(entries().await?, ["sserver-0:9004"]);
    cluster.shutdown().await
}

/// Reads ada's city at both levels.
async fn read(users: &Table) -> Result<Vec<String>> {
    let mut cities = Vec::new();
    for level in [ReadLevel::Immediate, ReadLevel::Eventual] {
        let city =
            users.with_read_level(level).get("ada", "info", "city").await?.unwrap_or_default();
        println!("  {level:?}: {}", city.escape_ascii());
        cities.push(city.escape_ascii().to_string());
    }
    Ok(cities)
}
