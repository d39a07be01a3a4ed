//! How fast one task of the client goes on the HBase at `HBASE_NODE`, where it creates the table `rates`.
//!
//! It prints a line for each load, with its name and its rows per second. `tests/interop/bench` has the same program
//! for the Java client and for gohbase.

use std::error::Error;
use std::time::Duration;

use minicluster_hbase_client::{Client, Get, Put, Result, Row, Scan, TableDescriptor};
use tokio::time::Instant;

const ROWS: u32 = 50_000;
const BATCH: u32 = 1_000;
const VALUE: [u8; 100] = [b'v'; 100];
const WARM_UP: Duration = Duration::from_secs(8);
const ROUND: Duration = Duration::from_secs(1);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let Ok(node) = std::env::var("HBASE_NODE") else {
        eprintln!("skipped: HBASE_NODE does not name a server; see tests/interop/README.md");
        return Ok(());
    };
    let client = Client::connect([node]).await?;
    client.admin().create_table(&TableDescriptor::new("rates").family("f")).await?;
    let table = client.table("rates");
    for first in (0..ROWS).step_by(BATCH as usize) {
        table
            .batch((first..first + BATCH).map(put))
            .await
            .into_iter()
            .try_for_each(|it| it.map(drop))?;
    }

    let get = async || table.get(Get::new(fastrand::u32(..ROWS).to_be_bytes())).await.map(check);
    let scan = async || {
        let (mut scanner, mut rows) = (table.scan(Scan::all().family("f")), 0);
        while let Some(row) = scanner.next_row().await? {
            rows += check(row);
        }
        assert_eq!(rows, ROWS);
        Ok(rows)
    };
    println!("gets {}", median_rate(get).await?);
    println!("scans {}", median_rate(scan).await?);
    println!(
        "puts {}",
        median_rate(async || table.put(put(fastrand::u32(..ROWS))).await.map(|()| 1)).await?
    );
    Ok(())
}

fn put(number: u32) -> Put {
    Put::new(number.to_be_bytes()).column("f", "q", VALUE)
}

/// Returns the number of rows, which is one.
fn check(row: Row) -> u32 {
    assert_eq!(row.value("f", "q").map(|value| &value[..]), Some(&VALUE[..]));
    1
}

/// `load` makes one call, and returns how many rows that has read or written.
async fn median_rate(load: impl AsyncFn() -> Result<u32>) -> Result<f64> {
    let mut rates = Vec::new();
    for period in [WARM_UP, ROUND, ROUND, ROUND] {
        let (began, mut rows) = (Instant::now(), 0.0);
        while began.elapsed() < period {
            rows += f64::from(load().await?);
        }
        rates.push(rows / began.elapsed().as_secs_f64());
    }
    rates[1..].sort_by(f64::total_cmp);
    Ok(rates[2])
}
