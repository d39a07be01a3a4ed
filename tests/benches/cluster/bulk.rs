//! Many cells: written, scanned and recovered.

use std::time::{Duration, Instant};

use minicluster::MiniCluster;

use crate::cells::{self, FAMILY, Order, QUALIFIER, VALUE};
use crate::report::{self, medians, timed};
use crate::{Result, block_on};

const CELLS: u64 = 1_000_000;
const UNFLUSHED: u64 = 10_000;

pub fn report() -> Result {
    report::table("A million cells", &["", "Time", "Bare sled", "Ratio", "Target"]);
    for (order, name) in [(Order::Sorted, "in order"), (Order::Random, "at random")] {
        let [write, scan, sled_write, sled_scan] = medians(3, || {
            let ([write, scan], [sled_write, sled_scan]) =
                (block_on(write_and_scan(CELLS, order))?, sled(order)?);
            Ok([write, scan, sled_write, sled_scan])
        })?;
        report::compare(&format!("Write, {name}"), write, sled_write, 1.0);
        report::compare(&format!("Scan what was written {name}"), scan, sled_scan, 1.0);
    }
    Ok(())
}

/// The writes count until the flushes and compactions that they have caused are done.
pub async fn write_and_scan(count: u64, order: Order) -> Result<[Duration; 2]> {
    let cluster = MiniCluster::builder().start().await?;
    let table = cluster.client().create_table("cells").await?;
    let write = timed(cells::write(&table, count, order)).await? + timed(cluster.settle()).await?;
    Ok([write, timed(cells::scan(&table, count)).await?])
}

/// With its default settings, and without waiting for a flush. Its batches are slower than its inserts.
fn sled(order: Order) -> Result<[Duration; 2]> {
    let directory = tempfile::tempdir()?;
    let (tree, started) = (sled::open(directory.path())?, Instant::now());
    for n in 0..CELLS {
        tree.insert([&order.row(n), FAMILY.as_bytes(), QUALIFIER.as_bytes()].concat(), &VALUE[..])?;
    }
    let (written, mut bytes) = (Instant::now(), 0);
    for pair in tree.iter() {
        bytes += pair?.1.len();
    }
    assert_eq!(bytes, CELLS as usize * VALUE.len());
    Ok([written - started, written.elapsed()])
}

pub fn report_recovery() -> Result {
    let [write, recover] = medians(21, || {
        block_on(async {
            let cluster = MiniCluster::builder().tablet_servers(2).start().await?;
            let table = cluster.client().create_table("cells").await?;
            let host = cluster.server_for("cells", "").await?;
            let write = timed(cells::write(&table, UNFLUSHED, Order::Random)).await?;
            let recover = timed(async {
                host.kill();
                cells::get(&table, Order::Random.row(UNFLUSHED - 1)).await
            });
            Ok([write, recover.await?])
        })
    })?;
    report::table("Recovery", &["", "Time", "Writing them", "Ratio", "Target"]);
    report::compare("From a kill until 10,000 unflushed cells are readable", recover, write, 3.0);
    Ok(())
}
