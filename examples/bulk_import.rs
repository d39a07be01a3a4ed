//! The manager dies in the middle of a bulk import. Is any cell lost, or loaded twice?
//!
//! Run with `cargo run --example bulk_import`.

use minicluster::{Breakpoint, EventKind, MiniCluster, Scan, SortedFileWriter, Step, TableOptions};

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> minicluster::Result<()> {
    let cluster = MiniCluster::builder().managers(2).tablet_servers(2).seed(1).start().await?;
    let client = cluster.client();
    let cities = client.create_table_with("cities", TableOptions::new().splits(["m"])).await?;

    let mut file = SortedFileWriter::create(&*cluster.filesystem(), "/census/part-0").await?;
    for (city, country) in
        [("cairo", "Egypt"), ("lima", "Peru"), ("oslo", "Norway"), ("rome", "Italy")]
    {
        file.put(city, "info", "country", 0, country).await?;
    }
    file.finish().await?;

    println!(
        "We import four cells into two tablets, and hold the manager after it has loaded them."
    );
    let loaded = cluster.at(Breakpoint::AfterStep(Step::LoadFiles)).hold();
    let table = cities.clone();
    let import = tokio::spawn(async move { table.import("/census").await });
    let manager = cluster.node(loaded.reached().await?.node)?;
    println!("  {}", client.transactions().await?[0]);
    for tablet in cities.tablets().await? {
        println!("  the metadata row of {} lists {:?}", tablet.extent.rows(), tablet.files);
    }

    println!("\nNo server has been told, so a read finds nothing yet.");
    assert_eq!(cities.get("oslo", "info", "country").await?, None);
    println!("A write and a flush make the first tablet read its row, and so it sees the import.");
    cities.put("bern", "info", "country", "Switzerland").await?;
    cities.flush().await?;
    assert_eq!(cities.get("lima", "info", "country").await?.unwrap(), "Peru");

    println!(
        "\nWe kill the manager. The next runs the step again, finds its markers, and goes on:"
    );
    let mut events = cluster.events();
    manager.kill();
    import.await.expect("the import does not panic")?;
    let events = events.drain()?;
    events.iter().for_each(|event| println!("  {event}"));
    let skipped = events.iter().filter(|e| matches!(e.kind, EventKind::RefreshSkipped { .. }));
    assert_eq!(skipped.count(), 1);

    let stored = cities.scan(Scan::new(..).raw()).await?.into_vec().await?;
    println!("\nThe first tablet's file counter showed that it needed no refresh.");
    println!("A raw scan, which would show duplicates, finds {} cells.", stored.len());
    assert_eq!(stored.len(), 5);
    cluster.shutdown().await
}
