//! Scanners: stable views, leases, renewal, and that none is ever left behind.

use std::time::Duration;

use futures_util::FutureExt;
use minicluster::{
    Breakpoint, Call, ErrorKind, MiniCluster, Mutation, NodeHandle, Result, Scan, Scanner, Table,
};
use tokio::time::sleep;

use crate::fixture::*;

const LEASE: Duration = Duration::from_secs(60);

/// The table `users`, with ten rows.
async fn ten_rows() -> Result<(MiniCluster, Table, NodeHandle)> {
    let (cluster, users, server) = users_on(builder(2).balancing(false)).await?;
    fill(&users, 0..10).await?;
    Ok((cluster, users, server))
}

fn in_threes() -> Scan {
    Scan::new(..).batch_rows(3)
}

/// The numbers of up to `count` more rows.
async fn take(scanner: &mut Scanner, count: usize) -> Result<Vec<usize>> {
    let mut numbers = Vec::new();
    while numbers.len() < count
        && let Some(cell) = scanner.next().await
    {
        numbers.push(str::from_utf8(&cell?.row[3..]).unwrap().parse().unwrap());
    }
    Ok(numbers)
}

/// The client's renewal tasks, and the servers' open scanners.
fn gauges(cluster: &MiniCluster) -> (usize, usize) {
    let open = cluster.tablet_servers().iter().map(NodeHandle::open_scanners).sum();
    (cluster.client().stats().renewal_tasks, open)
}

#[tokio::test(start_paused = true)]
async fn a_scan_costs_one_rpc_for_each_batch_and_none_to_close() -> Result<()> {
    let (cluster, users, _) = ten_rows().await?;
    let rpcs = || cluster.client().stats().rpcs;
    for (scan, batches) in
        [(Scan::new(..), 1), (Scan::new(..).batch_rows(5), 2), (in_threes().limit(6), 2)]
    {
        let before = rpcs();
        let mut scanner = users.scan(scan).await?;
        idle().await;
        assert_eq!(rpcs() - before, 1, "nothing is read ahead");
        take(&mut scanner, 99).await?;
        assert_eq!(gauges(&cluster), (0, 0));
        drop(scanner);
        idle().await;
        assert_eq!(rpcs() - before, batches);
    }
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_scanner_keeps_its_view_through_writes_compaction_collection_and_a_lost_reply()
-> Result<()> {
    let (cluster, users, _) = ten_rows().await?;
    users.flush().await?;
    fill(&users, [10]).await?;
    let mut scanner = users.scan(in_threes()).await?;
    users.delete_row(row(7)).await?;
    fill(&users, [11]).await?;
    users.compact().await?;
    users.split([row(5)]).await?;
    sleep(MAINTENANCE).await;

    let lost = cluster.intercept(Call::NextBatch).lose_reply();
    assert_eq!(take(&mut scanner, 99).await?, Vec::from_iter(0..11));
    assert_eq!((lost.hits(), count!(cluster, FileCollected { .. })), (1, 1));
    sleep(MAINTENANCE).await;
    assert_eq!(count!(cluster, FileCollected { .. }), 2);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn whichever_request_or_reply_is_lost_no_row_is_skipped_or_repeated() -> Result<()> {
    let (cluster, users, _) = ten_rows().await?;
    for (call, skip) in [(Call::Scan, 0), (Call::NextBatch, 0), (Call::NextBatch, 2)] {
        for (times, is_reply) in [(1, false), (1, true), (2, true)] {
            let lost = cluster.intercept(call).table(users.id()).skip(skip).times(times);
            let lost = if is_reply { lost.lose_reply() } else { lost.lose_request() };
            assert_eq!(take(&mut users.scan(in_threes()).await?, 99).await?, Vec::from_iter(0..10));
            idle().await;
            assert_eq!((lost.hits(), gauges(&cluster)), (times, (0, 0)), "{call:?} {skip}");
        }
    }
    cluster.shutdown().await
}

on_every_runtime!(a_scan_goes_on_whatever_becomes_of_its_tablets);

async fn a_scan_goes_on_whatever_becomes_of_its_tablets() -> Result<()> {
    for is_reverse in [false, true] {
        let cluster = builder(3).start().await?;
        let table = spread(&cluster).await?;
        fill(&table, 0..40).await?;
        let mut scanner =
            table.scan(if is_reverse { in_threes().reverse() } else { in_threes() }).await?;
        let mut seen = Vec::new();
        for round in 0..8 {
            seen.extend(take(&mut scanner, 5).await?);
            let here = row(*seen.last().unwrap());
            match round % 4 {
                0 => table.split([3, 17, 18, 36].map(row)).await?,
                1 => cluster.server_for("spread", here).await?.restart().await?,
                2 => table.merge(row(5)..row(35)).await?,
                _ => table.move_tablet(here, "tserver-2".parse()?).await?,
            }
        }
        assert_eq!(take(&mut scanner, 1).await?, [0; 0]);
        if is_reverse {
            seen.reverse();
        }
        assert_eq!(seen, Vec::from_iter(0..40));
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_row_is_never_torn_by_a_new_view() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    let both = |row, value: &str| {
        Mutation::new(row).put("f", "x", value.repeat(600_000)).put("f", "y", value.repeat(600_000))
    };
    users.mutate(both("a", "1")).await?;
    users.mutate(both("b", "1")).await?;
    let mut scanner = users.scan(..).await?;
    let first = scanner.next().await.unwrap()?;
    users.mutate(both("a", "2")).await?;
    users.mutate(both("b", "2")).await?;
    server.kill();
    let values = [first].into_iter().chain(scanner.into_vec().await?).map(|cell| cell.value[0]);
    assert_eq!(Vec::from_iter(values), b"1122");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_consumer_that_stalls_for_ten_leases_gets_the_key_to_resume_from() -> Result<()> {
    let (cluster, users, _) = ten_rows().await?;
    for (scan, rest) in [
        (in_threes(), vec![3, 4, 5, 6, 7, 8, 9]),
        (in_threes().reverse(), vec![6, 5, 4, 3, 2, 1, 0]),
    ] {
        let mut scanner = users.scan(scan.clone()).await?;
        sleep(LEASE - Duration::from_secs(1)).await;
        assert_eq!(gauges(&cluster), (0, 1));
        sleep(9 * LEASE).await;
        assert_eq!(gauges(&cluster), (0, 0));

        assert_eq!(take(&mut scanner, 3).await?.len(), 3);
        let error =
            assert_fails(take(&mut scanner, 1).await, ErrorKind::ScannerExpired, "Scan::renew");
        assert_eq!(take(&mut scanner, 1).await?, [0; 0]);
        let mut resumed = users.scan(scan.resume_at(error.resume_key().unwrap())).await?;
        assert_eq!(take(&mut resumed, 99).await?, rest);
    }
    assert_eq!(count!(cluster, ScannerExpired { .. }), 2);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_stalled_scan_can_resume_by_itself_with_a_new_view() -> Result<()> {
    let (cluster, users, _) = ten_rows().await?;
    let mut scanner = users.scan(in_threes().resume_if_expired().limit(6)).await?;
    users.delete_row(row(4)).await?;
    sleep(10 * LEASE).await;
    assert_eq!(take(&mut scanner, 99).await?, [0, 1, 2, 3, 5, 6]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn renewal_carries_a_consumer_through_ten_leases_and_fetches_nothing() -> Result<()> {
    for (scan, renewals) in [(in_threes().renew(), 20), (in_threes().renew_every(LEASE / 4), 40)] {
        let (cluster, users, _) = ten_rows().await?;
        let mut scanner = users.scan(scan).await?;
        users.delete_row(row(4)).await?;
        let (before, reads) =
            (cluster.client().stats().rpcs, cluster.intercept(Call::NextBatch).lose_request());
        sleep(10 * LEASE + Duration::from_secs(1)).await;
        assert_eq!((cluster.client().stats().rpcs - before, reads.hits()), (renewals, 0));
        assert_eq!(gauges(&cluster), (1, 1));

        reads.release();
        assert_eq!(take(&mut scanner, 99).await?, Vec::from_iter(0..10));
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_steady_consumer_needs_no_renewal_and_a_lost_renewal_is_repeated() -> Result<()> {
    let (cluster, users, _) = ten_rows().await?;
    let lost = cluster.intercept(Call::RenewScanner).times(2).lose_request();
    let mut scanner = users.scan(Scan::new(..).batch_rows(1).renew()).await?;
    for _ in 0..5 {
        take(&mut scanner, 1).await?;
        sleep(LEASE / 3).await;
    }
    assert_eq!(lost.hits(), 0);
    sleep(2 * LEASE).await;
    assert_eq!((lost.hits(), take(&mut scanner, 99).await?), (2, vec![5, 6, 7, 8, 9]));
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn both_gauges_return_to_zero_on_every_way_out() -> Result<()> {
    let (cluster, users, server) = ten_rows().await?;
    let open = || async {
        let scanner = users.scan(in_threes().renew()).await;
        assert_eq!(gauges(&cluster), (1, 1));
        scanner
    };
    let assert_freed = |way: &'static str| {
        assert_eq!(gauges(&cluster).0, 0, "{way}: renewal stops at once");
        let cluster = &cluster;
        idle().map(move |()| assert_eq!(gauges(cluster), (0, 0), "{way}"))
    };

    drop(open().await?);
    assert_freed("dropped").await;

    let mut scanner = open().await?;
    take(&mut scanner, 10).await?;
    assert_freed("exhausted, and not yet dropped").await;

    let mut scanner = open().await?;
    let _fault = cluster.at(Breakpoint::BeforeScanRead).table(users.id()).fail();
    assert_fails(take(&mut scanner, 10).await, ErrorKind::Injected, "BeforeScanRead");
    assert_freed("failed, and not yet dropped").await;

    let scanner = open().await?;
    let held = cluster.at(Breakpoint::BeforeScanRead).table(users.id()).hold();
    let consumer = tokio::spawn(scanner.into_vec());
    held.reached().await?;
    consumer.abort();
    assert!(consumer.await.unwrap_err().is_cancelled());
    held.release();
    assert_freed("cancelled in the middle of a batch").await;

    for stage in 0..3 {
        let held = match stage {
            0 => cluster.intercept(Call::Scan).table(users.id()).hold_request(),
            1 => cluster.at(Breakpoint::BeforeScanRead).table(users.id()).hold(),
            _ => cluster.intercept(Call::Scan).table(users.id()).hold_reply(),
        };
        tokio::select! { biased; _ = open() => unreachable!(), hit = held.reached() => hit? };
        idle().await;
        held.release();
        assert_freed("cancelled while opening").await;
    }

    let _scanner = open().await?;
    server.kill();
    sleep(2 * LEASE).await;
    assert_freed("its server died").await;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_scanner_is_closed_even_if_it_was_the_last_of_its_client() -> Result<()> {
    let (cluster, _, server) = ten_rows().await?;
    let scanner = cluster.new_client().table("users").await?.scan(in_threes().renew()).await?;
    assert_eq!(server.open_scanners(), 1);
    drop(scanner);
    idle().await;
    assert_eq!(server.open_scanners(), 0);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_node_that_is_paused_or_killed_neither_renews_nor_closes() -> Result<()> {
    for stop in [|app: &NodeHandle| app.kill(), |app: &NodeHandle| _ = app.pause()] {
        let (cluster, _, server) = ten_rows().await?;
        let app = cluster.spawn_node(|node| async move {
            let _scanner = node.client().table("users").await?.scan(in_threes().renew()).await?;
            std::future::pending().await
        });
        sleep(2 * LEASE).await;
        stop(&app);
        idle().await;
        assert_eq!(server.open_scanners(), 1);
        sleep(LEASE).await;
        assert_eq!((server.open_scanners(), count!(cluster, ScannerExpired { .. })), (0, 1));
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_consumer_can_stall_just_after_asking_for_the_next_tablet() -> Result<()> {
    let cluster = builder(2).balancing(false).start().await?;
    let table = spread(&cluster).await?;
    fill(&table, 8..20).await?;
    let mut scanner = table.scan(in_threes().renew()).await?;
    assert_eq!(take(&mut scanner, 2).await?, [8, 9]);
    assert!(scanner.next().now_or_never().is_none());
    sleep(10 * LEASE).await;
    assert_eq!(take(&mut scanner, 99).await?, Vec::from_iter(10..20));
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn scanners_over_their_budget_are_freed_oldest_first_and_their_scans_go_on() -> Result<()> {
    const VALUE_BYTES: usize = 4 << 20;
    let (cluster, users, server) =
        users_on(builder(2).balancing(false).memtable_budget(32 << 20)).await?;
    for number in 0..3 {
        users.put(row(number), "f", "q", vec![0; VALUE_BYTES]).await?;
    }
    users.flush().await?;
    // Each is left holding its last batch and its next cell, so 160 MiB have room for fewer than 20.
    let mut scanners = Vec::new();
    for _ in 0..22 {
        let mut scanner = users.scan(..).await?;
        for _ in 0..2 {
            scanner.next().await.unwrap()?;
        }
        scanners.push(scanner);
        idle().await;
    }
    assert_eq!(server.open_scanners(), 19);
    for (position, left_open) in [(0, 19), (21, 18)] {
        assert_eq!(scanners[position].next().await.unwrap()?.row, row(2));
        assert!(scanners[position].next().await.is_none());
        assert_eq!(server.open_scanners(), left_open);
    }
    cluster.shutdown().await
}
