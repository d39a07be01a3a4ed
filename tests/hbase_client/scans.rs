//! Scans of a cluster that nothing disturbs.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use futures_util::{StreamExt, TryStreamExt};
use minicluster::hbase::*;
use tokio::time::sleep;

use crate::target::*;

tests!(
    every_range_is_read_in_both_directions,
    a_limit_holds_across_regions,
    a_row_that_takes_several_replies_comes_whole,
    only_a_renewed_scanner_keeps_its_view,
);

async fn every_range_is_read_in_both_directions(target: &Target) -> Outcome {
    let table = target.filled_table().await?;
    let places = ["", "a", "row00", "row09", "row10", "row15", "row20", "z"].map(String::from);
    let bounds: Vec<Bound<_>> = places
        .into_iter()
        .flat_map(|key| [Included(key.clone()), Excluded(key)])
        .chain([Unbounded])
        .collect();
    for range in bounds.iter().flat_map(|low| bounds.iter().map(|high| (low.clone(), high.clone())))
    {
        let mut expected: Vec<_> =
            rows(0..30).into_iter().filter(|row| range.contains(row)).collect();
        let scan = Scan::range(range.clone()).batch_rows(7);
        assert_eq!(keys(&table, scan.clone()).await?, expected, "{range:?}");
        expected.reverse();
        assert_eq!(keys(&table, scan.reverse()).await?, expected, "{range:?} in reverse");
    }
    assert_eq!(keys(&table, Scan::prefix("row1").reverse()).await?, rows((10..20).rev()));
    Ok(())
}

async fn a_limit_holds_across_regions(target: &Target) -> Outcome {
    let table = target.filled_table().await?;
    for limit in [0, 1, 10, 13, 31] {
        let scan = Scan::all().limit(limit as u64).batch_rows(4);
        assert_eq!(keys(&table, scan.clone()).await?, rows((0..30).take(limit)));
        assert_eq!(keys(&table, scan.reverse()).await?, rows((0..30).rev().take(limit)));
    }
    let first: Vec<_> =
        table.scan(Scan::all()).take(2).map_ok(|row| key(&row)).try_collect().await?;
    assert_eq!(first, rows(0..2));
    Ok(())
}

async fn a_row_that_takes_several_replies_comes_whole(target: &Target) -> Outcome {
    let table = target.table().await?;
    for (row, column) in
        [0, 1, 10].into_iter().flat_map(|number| (0..5).map(move |column| (row(number), column)))
    {
        table.put(Put::new(row).column("f", [column], vec![column; 1 << 20])).await?;
    }
    for (scan, count) in [(Scan::all(), 3), (Scan::all().reverse(), 3), (Scan::all().limit(2), 2)] {
        let found = table.scan(scan).into_vec().await?;
        assert_eq!(Vec::from_iter(found.iter().map(|row| row.cells().len())), vec![5; count]);
    }
    Ok(())
}

async fn only_a_renewed_scanner_keeps_its_view(target: &Target) -> Outcome {
    let table = target.filled_table().await?;
    let scan = Scan::range(..row(10)).batch_rows(1);
    let [mut renewed, mut lapsed] = [scan.clone().renew(), scan].map(|scan| table.scan(scan));
    for scanner in [&mut renewed, &mut lapsed] {
        assert_eq!(key(&scanner.next_row().await?.unwrap()), row(0));
    }
    table.delete(Delete::new(row(9))).await?;
    sleep(2 * LEASE).await;
    assert_eq!(Vec::from_iter(renewed.into_vec().await?.iter().map(key)), rows(1..10));
    assert_eq!(Vec::from_iter(lapsed.into_vec().await?.iter().map(key)), rows(1..9));
    Ok(())
}
