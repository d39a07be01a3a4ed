//! A consumer takes ten minutes over one row. What becomes of its scanner?
//!
//! Run with `cargo run --example scanner_renewal`. The clock is paused, so that takes no time.

use std::time::Duration;

use minicluster::{ErrorKind, MiniCluster, Scan};
use tokio::time::sleep;

const STALL: Duration = Duration::from_secs(600);

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> minicluster::Result<()> {
    let cluster = MiniCluster::builder().seed(1).start().await?;
    let (client, server) = (cluster.client(), cluster.node("tserver-0")?);
    let jobs = client.create_table("jobs").await?;
    for job in ["job-1", "job-2", "job-3"] {
        jobs.put(job, "job", "state", "waiting").await?;
    }
    let gauges = || {
        let (tasks, open) = (client.stats().renewal_tasks, server.open_scanners());
        println!("  renewal tasks: {tasks}, open scanners: {open}");
        (tasks, open)
    };
    let scan = Scan::new(..).batch_rows(1);

    println!("A scanner has a lease of a minute. We read a row, and stall for ten:");
    let mut scanner = jobs.scan(scan.clone()).await?;
    scanner.next().await.unwrap()?;
    sleep(STALL).await;
    assert_eq!(gauges(), (0, 0));
    let error = scanner.next().await.unwrap().unwrap_err();
    println!("  {error}");
    assert_eq!(error.kind(), ErrorKind::ScannerExpired);

    let key = error.resume_key().unwrap();
    let rest = jobs.scan(scan.clone().resume_at(key)).await?.into_vec().await?;
    println!("  Resuming at {} gets the other {} rows.", key.escape_ascii(), rest.len());
    assert_eq!(rest.len(), 2);

    println!("\nWith renewal, a task keeps the lease, and so the scanner's view, alive:");
    let mut scanner = jobs.scan(scan.renew()).await?;
    scanner.next().await.unwrap()?;
    jobs.put("job-2", "job", "state", "done").await?;
    let before = client.stats().rpcs;
    sleep(STALL).await;
    assert_eq!(gauges(), (1, 1));
    let cell = scanner.next().await.unwrap()?;
    println!(
        "  After {} requests job-2 still reads {}.",
        client.stats().rpcs - before,
        cell.value.escape_ascii()
    );
    assert_eq!(cell.value, "waiting");

    println!("\nDropping the scanner ends the task, and closes it in the background:");
    drop(scanner);
    cluster.settle().await?;
    assert_eq!(gauges(), (0, 0));
    cluster.shutdown().await
}
