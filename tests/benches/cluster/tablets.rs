//! Operations on a table of many tablets, and on many tables in turn.

use std::time::Duration;

use minicluster::hbase::Get;
use minicluster::{MiniCluster, TableOptions};

use crate::cells::{self, Order};
use crate::process::{fresh, memory};
use crate::report::{self, at_most, medians, timed};
use crate::{Result, block_on};

const OPERATIONS: [&str; 5] =
    ["Locate each in `hbase:meta`, and get a row", "Compact", "Balance", "Merge", "Delete"];
const TABLES: [u32; 4] = [100, 2500, 5000, 10_000];

pub fn report() -> Result {
    report::table("From 1,000 to 10,000 tablets", &["", "Large", "Small", "Ratio", "Target"]);
    let times = medians::<10>(3, || {
        let both = [fresh::<5>("operations 1000")?, fresh("operations 10000")?];
        Ok(std::array::from_fn(|index| Duration::from_secs_f64(both.as_flattened()[index])))
    })?;
    for (index, operation) in OPERATIONS.into_iter().enumerate() {
        report::compare(operation, times[index + OPERATIONS.len()], times[index], 13.0);
    }
    Ok(())
}

pub fn report_tables() -> Result {
    report::table("Create, write and delete a table", &["Times", "Memory", "Target"]);
    for (count, memory) in TABLES.iter().zip(fresh::<4>("tables")?) {
        report::row(&[count, &format!("{memory:.1} MiB"), &at_most(memory, 64.0, " MiB")]);
    }
    Ok(())
}

pub fn run(job: &str) -> Option<Result<Vec<f64>>> {
    Some(match job {
        "tables" => block_on(tables()),
        _ => block_on(operations(job.strip_prefix("operations ")?.parse().ok()?)),
    })
}

/// Each tablet has a cell. The balancer moves a third of them to a new server.
async fn operations(tablets: u64) -> Result<Vec<f64>> {
    let builder = MiniCluster::builder().tablet_servers(2).balancing(false);
    let cluster = builder.start().await?;
    let (client, hbase) = (cluster.client(), cluster.hbase_client().table("merged"));
    let options = TableOptions::new().splits((1..tablets).map(|n| Order::Sorted.row(n)));
    let table = client.create_table_with("merged", options.clone()).await?;
    cells::write(&table, tablets, Order::Sorted).await?;

    let locate = timed(async {
        for n in 0..tablets {
            assert!(!hbase.get(Get::new(Order::Sorted.row(n))).await?.is_empty());
        }
        Result::Ok(())
    });
    let (locate, compact) = (locate.await?, timed(table.compact()).await?);
    cluster.add_tablet_server().await?;
    let (balance, merge) = (timed(client.balance()).await?, timed(table.merge(..)).await?);
    client.delete_table("merged").await?;

    let table = client.create_table_with("deleted", options).await?;
    cells::write(&table, tablets, Order::Sorted).await?;
    let delete = timed(client.delete_table("deleted")).await?;
    cluster.shutdown().await?;
    Ok([locate, compact, balance, merge, delete].map(|time| time.as_secs_f64()).into())
}

async fn tables() -> Result<Vec<f64>> {
    let (cluster, mut figures) = (MiniCluster::builder().start().await?, Vec::new());
    let client = cluster.client();
    for count in 1..=TABLES[TABLES.len() - 1] {
        let name = format!("table{count}");
        cells::write(&client.create_table(&name).await?, 1, Order::Sorted).await?;
        client.delete_table(&name).await?;
        if TABLES.contains(&count) {
            figures.push(memory("VmRSS")?);
        }
    }
    cluster.shutdown().await?;
    Ok(figures)
}
