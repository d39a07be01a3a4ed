//! Operations go on through moves, splits and the deaths of servers.

use std::cell::Cell;
use std::time::Duration;

use futures_util::future::try_join;
use minicluster::hbase::*;

use crate::target::Disturbance::{Kill, Move, Split};
use crate::target::*;

tests!(a_scan_misses_and_repeats_no_row, acknowledged_writes_outlive_their_server);

async fn a_scan_misses_and_repeats_no_row(target: &Target) -> Outcome {
    let table = target.filled_table().await?;
    let (forward, reverse) =
        ([(2, Move), (13, Kill), (24, Split)], [(27, Move), (16, Split), (6, Kill)]);
    for (scan, expected, plan) in
        [(Scan::all(), rows(0..30), forward), (Scan::all().reverse(), rows((0..30).rev()), reverse)]
    {
        let (mut scanner, mut found) = (table.scan(scan.batch_rows(1).renew()), Vec::new());
        let retries = target.client.stats().retries;
        while let Some(next) = scanner.next_row().await? {
            found.push(key(&next));
            if let Some((_, disturbance)) = plan.iter().find(|(at, _)| row(*at) == key(&next)) {
                target.disturb(*disturbance, &key(&next)).await?;
            }
        }
        assert_eq!(found, expected);
        assert!(target.client.stats().retries > retries, "the scan was never interrupted");
    }
    Ok(())
}

async fn acknowledged_writes_outlive_their_server(target: &Target) -> Outcome {
    let (table, is_over) = (target.filled_table().await?, Cell::new(false));
    let work = async {
        let mut rounds = 0;
        // The last round begins after the last death.
        loop {
            let is_last = is_over.get();
            rounds += 1;
            let puts = [5, 15, 25]
                .map(|number| Put::new(row(number)).column("g", i64::to_be_bytes(rounds), ""));
            table.batch(puts).await.into_iter().try_for_each(|outcome| outcome.map(drop))?;
            table.increment(Increment::new(row(15)).column("f", "rounds", 1)).await?;
            if is_last {
                return Outcome::Ok(rounds);
            }
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    let kill = async {
        for number in [15, 5] {
            tokio::time::sleep(Duration::from_millis(50)).await;
            target.disturb(Kill, &row(number)).await?;
        }
        is_over.set(true);
        Ok(())
    };
    let (rounds, ()) = try_join(work, kill).await?;
    for number in [5, 15, 25] {
        assert_eq!(
            table.get(Get::new(row(number)).family("g")).await?.cells().len() as i64,
            rounds
        );
    }
    assert_eq!(table.get(Get::new(row(15))).await?.counter("f", "rounds"), Some(rounds));
    assert!(target.client.stats().retries > 0, "no write was interrupted");
    Ok(())
}
