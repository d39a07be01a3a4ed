//! How long a test waits for its cluster.

use std::time::Instant;

use minicluster::{Builder, MiniCluster};

use crate::cells::{self, Order};
use crate::report::{self, at_most, medians, time};
use crate::{Result, block_on};

/// A cluster of two servers that has answered a read of what it was given.
pub async fn start(builder: Builder) -> Result<MiniCluster> {
    let cluster = builder.tablet_servers(2).start().await?;
    let table = cluster.client().create_table("users").await?;
    cells::write(&table, 1, Order::Sorted).await?;
    cells::get(&table, Order::Sorted.row(0)).await?;
    Ok(cluster)
}

pub async fn live(builder: Builder) -> Result {
    Ok(start(builder).await?.shutdown().await?)
}

pub fn report() -> Result {
    let [files, memory, sled] = medians(101, || {
        let life = |builder| block_on(report::timed(live(builder)));
        let (files, memory) =
            (life(MiniCluster::builder())?, life(MiniCluster::builder().in_memory())?);
        let (started, directory) = (Instant::now(), tempfile::tempdir()?);
        drop((sled::open(directory.path())?, directory));
        Ok([files, memory, started.elapsed()])
    })?;
    let (build, target) = if cfg!(debug_assertions) { ("debug", 50.0) } else { ("release", 10.0) };
    report::table(
        &format!("Start, create a table, write, read, shut down: {build}"),
        &["", "Time", "Target"],
    );
    for (storage, life) in [("In a temporary directory", files), ("In memory", memory)] {
        report::row(&[&storage, &time(life), &at_most(life.as_secs_f64() * 1e3, target, " ms")]);
    }
    report::row(&[&"sled's open and close alone", &time(sled), &""]);
    if !cfg!(debug_assertions) {
        let ratio = files.div_duration_f64(sled);
        report::row(&[&"The first over that", &format!("{ratio:.2}"), &at_most(ratio, 0.6, "")]);
    }
    Ok(())
}
