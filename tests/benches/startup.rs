//! How long a test waits for its cluster: from nothing to the first read, and shutting down.
//!
//! `cargo bench --bench startup` measures a release build; add `--profile dev` for a debug one.

#![allow(missing_docs, reason = "criterion's macros generate public functions")]

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use minicluster::{Builder, MiniCluster, Result};
use tokio::time::Instant;

/// Starts a cluster, creates a table, writes and reads. Returns the time for that, and for shutdown.
async fn life(builder: Builder) -> Result<[Duration; 2]> {
    let started = Instant::now();
    let cluster = builder.tablet_servers(2).start().await?;
    let users = cluster.client().create_table("users").await?;
    users.put("ada", "info", "city", "London").await?;
    assert_eq!(users.get("ada", "info", "city").await?.unwrap(), "London");
    let read = Instant::now();
    cluster.shutdown().await?;
    Ok([read - started, read.elapsed()])
}

fn startup(criterion: &mut Criterion) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let files = ("temporary_files", MiniCluster::builder());
    for (storage, builder) in [files, ("memory", MiniCluster::builder().in_memory())] {
        for (index, phase) in ["start_to_first_read", "shutdown"].into_iter().enumerate() {
            let once = |_| runtime.block_on(life(builder.clone())).unwrap()[index];
            criterion.bench_function(&format!("{phase}/{storage}"), |bencher| {
                bencher.iter_custom(|runs| (0..runs).map(once).sum());
            });
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_secs(1)).sample_size(20);
    targets = startup
}
criterion_main!(benches);
