//! A table is split, compacted and given a bulk import. What happens to its files?
//!
//! Run with `cargo run --example tablets`.

use minicluster::{MiniCluster, Result, Scan, SortedFileWriter, Table};

#[tokio::main(flavor = "current_thread", start_paused = true)]
pub(crate) async fn main() -> Result<()> {
    let cluster = MiniCluster::builder().seed(1).start().await?;
    let cities = cluster.client().create_table("cities").await?;
    for (city, country) in [("cairo", "Egypt"), ("lima", "Peru"), ("oslo", "Norway")] {
        cities.put(city, "info", "country", country).await?;
    }
    cities.flush().await?;
    assert_eq!(look("Flushed", &cities).await?, (vec![1], 3));

    cities.split(["m"]).await?;
    assert_eq!(look("Split", &cities).await?, (vec![1, 1], 3));

    cities.delete_row("lima").await?;
    cities.flush().await?;
    assert_eq!(cities.get("lima", "info", "country").await?, None);
    assert_eq!(look("Deleted", &cities).await?, (vec![2, 1], 3));

    cities.compact().await?;
    assert_eq!(look("Compacted", &cities).await?, (vec![1, 1], 2));

    let mut file = SortedFileWriter::create(&*cluster.filesystem(), "/census/part-0").await?;
    file.put("bern", "info", "country", 0, "Switzerland").await?;
    file.put("rome", "info", "country", 0, "Italy").await?;
    file.finish().await?;
    cities.import("/census").await?;
    assert_eq!(cities.get("rome", "info", "country").await?.unwrap(), "Italy");
    assert_eq!(look("Imported", &cities).await?, (vec![2, 2], 4));
    cluster.shutdown().await
}

/// Prints each tablet's files. Returns how many each has, and how many cells are stored.
async fn look(step: &str, table: &Table) -> Result<(Vec<usize>, usize)> {
    let stored = table.scan(Scan::new(..).raw()).await?.into_vec().await?.len();
    let tablets = table.tablets().await?;
    println!("{step}: {stored} cells are stored");
    for tablet in &tablets {
        println!("  {} {}", tablet.extent.rows(), tablet.files.join(" "));
    }
    Ok((tablets.iter().map(|tablet| tablet.files.len()).collect(), stored))
}
