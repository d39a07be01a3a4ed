//! A read of a few columns reads a few blocks, however wide their row is.

use minicluster::hbase::{Filter, Get, Put, Result, TableDescriptor};
use minicluster::{DiskOp, FileKind};

use crate::fixture::*;

#[tokio::test(start_paused = true)]
async fn filters_and_chosen_columns_seek() -> Result<()> {
    let cluster = builder(1).start().await.unwrap();
    let client = cluster.hbase_client();
    client.admin().create_table(&TableDescriptor::new("wide").family("f").family("g")).await?;
    let (table, first) = (client.table("wide"), Put::new("row").column("g", "last", ""));
    table.put((0..5000).fold(first, |put, n| put.column("f", format!("{n:04}"), [0; 200]))).await?;
    cluster.client().table("wide").await.unwrap().flush().await.unwrap();

    let get = || Get::new("row");
    let gets = [
        (get().filter(Filter::first_key_only()), "0000"),
        (get().filter(Filter::column_page(2, 2)), "0002 0003"),
        (get().filter(Filter::column_prefix("3000")), "3000"),
        (get().filter(Filter::column_range("4000".."4002")), "4000 4001"),
        (get().column("f", "1000").column("f", "4000"), "1000 4000"),
        (get().family("g"), "last"),
    ];
    for (get, expected) in gets {
        let reads = cluster.disk(FileKind::Sorted).only([DiskOp::Read]).always().observe();
        let row = table.get(get).await?;
        let qualifiers: Vec<_> = row.cells().iter().map(|cell| cell.qualifier.clone()).collect();
        assert_eq!(qualifiers, Vec::from_iter(expected.split(' ')));
        assert!((1..=4).contains(&reads.hits()), "{expected} took {} blocks", reads.hits());
    }
    Ok(())
}
