//! Ten times the work, each size in a fresh process.

use std::time::Duration;

use minicluster::{MiniCluster, TableOptions};

use crate::cells::{self, Order};
use crate::process::{fresh, memory};
use crate::report::{self, medians, timed};
use crate::{Result, block_on, bulk};

pub fn report() -> Result {
    report::table("Ten times the size", &["", "Large", "Small", "Ratio", "Target"]);
    let mut peaks = [0.0; 2];
    for (work, small, rounds) in [("cells", 1_000_000, 3), ("tablets", 1000, 3), ("servers", 5, 9)]
    {
        let [small_time, large_time] = medians(rounds, || {
            let [small, large] =
                [fresh(&format!("{work} {small}"))?, fresh(&format!("{work} {}", 10 * small))?];
            if work == "cells" {
                peaks = [large, small].map(|[_, peak]| peak);
            }
            Ok([small, large].map(|[seconds, _]| Duration::from_secs_f64(seconds)))
        })?;
        report::compare(&format!("{small} to {} {work}", 10 * small), large_time, small_time, 13.0);
    }
    let [large, small] = peaks.map(|peak| format!("{peak:.0} MiB"));
    report::row(&[
        &"Peak memory for those cells",
        &large,
        &small,
        &format!("{:.2}", peaks[0] / peaks[1]),
        &"",
    ]);
    Ok(())
}

pub fn run(job: &str) -> Option<Result<Vec<f64>>> {
    let (work, size) = job.split_once(' ')?;
    let time = match (work, size.parse().ok()?) {
        ("cells", cells) => {
            block_on(bulk::write_and_scan(cells, Order::Random)).map(|[write, scan]| write + scan)
        }
        ("tablets", tablets) => block_on(timed(spread(2, tablets))),
        ("servers", servers) => block_on(timed(spread(servers as usize, servers))),
        _ => return None,
    };
    Some(time.and_then(|time| Ok(vec![time.as_secs_f64(), memory("VmHWM")?])))
}

/// Starts a cluster, writes a cell to each tablet of a new table, scans them, and shuts down.
async fn spread(servers: usize, tablets: u64) -> Result {
    let cluster = MiniCluster::builder().tablet_servers(servers).start().await?;
    let options = TableOptions::new().splits((1..tablets).map(|n| Order::Sorted.row(n)));
    let table = cluster.client().create_table_with("cells", options).await?;
    cells::write(&table, tablets, Order::Sorted).await?;
    cells::scan(&table, tablets).await?;
    Ok(cluster.shutdown().await?)
}
