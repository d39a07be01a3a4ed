//! Read levels, scan servers, their pins, and the cleaner of their entries.

use std::time::Duration;

use minicluster::ReadLevel::{Eventual, Verified};
use minicluster::zk::OpKind;
use minicluster::{
    Breakpoint, Call, ErrorKind, MiniCluster, NodeHandle, NodeState, Result, Scan, Table,
};
use tokio::time::sleep;

use crate::fixture::*;

const CACHE: Duration = Duration::from_secs(300);

/// A handle for eventual reads of `users`, which has rows 0 to 3 in a file and row 4 in memory.
async fn partly_flushed(scan_servers: usize) -> Result<(MiniCluster, Table, NodeHandle)> {
    let (cluster, users, server) = users_on(builder(2).scan_servers(scan_servers)).await?;
    fill(&users, 0..4).await?;
    users.flush().await?;
    fill(&users, [4]).await?;
    Ok((cluster, users.with_read_level(Eventual), server))
}

async fn entries(cluster: &MiniCluster, path: &str) -> Result<Vec<String>> {
    let mut names =
        cluster.connect_zookeeper().get_children(&format!("/minicluster/{path}")).await?;
    names.sort();
    Ok(names)
}

#[tokio::test(start_paused = true)]
async fn a_zombie_answers_an_immediate_read_but_no_verified_one() -> Result<()> {
    let (cluster, users, zombie) = users_on(builder(2)).await?;
    fill(&users, 0..2).await?;
    let mut begun = users.scan(Scan::new(..).batch_rows(1).level(Verified)).await?;
    zombie.suppress_halt();
    zombie.delete_lock().await?;
    cluster.settle().await?;
    fill(&cluster.new_client().table("users").await?, [2]).await?;
    assert_filled(&users, 0..2).await?;

    let there =
        cluster.client().pinned_to(zombie.id()).table("users").await?.with_read_level(Verified);
    assert_fails(there.get_row(row(0)).await, ErrorKind::NotServing, "no longer held");
    assert_fails(there.scan(..).await, ErrorKind::NotServing, "no longer held");
    begun.next().await;
    assert_eq!(begun.into_vec().await?.len(), 2);
    assert_filled(&users.with_read_level(Verified), 0..3).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_eventual_read_sees_flushed_writes_once_the_cache_has_expired() -> Result<()> {
    let (cluster, users, _) = partly_flushed(1).await?;
    assert_filled(&users, 0..4).await?;
    assert_eq!(users.get(row(4), "f", "q").await?, None);
    users.flush().await?;
    users.split([row(2)]).await?;
    sleep(CACHE - Duration::from_secs(1)).await;
    assert_filled(&users, 0..4).await?;
    sleep(Duration::from_secs(1)).await;
    assert_filled(&users, 0..5).await?;
    assert_eq!(dump(&users, Scan::new(..).reverse().batch_rows(2)).await?.len(), 5);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_scan_server_needs_no_tablet_server_and_takes_no_write() -> Result<()> {
    let (cluster, users, server) = partly_flushed(1).await?;
    server.pause();
    let start = tokio::time::Instant::now();
    assert_filled(&users, 0..4).await?;
    assert_eq!(start.elapsed(), Duration::ZERO);

    let there = cluster.client().pinned_to(cluster.scan_servers()[0].id()).table("users").await?;
    assert_filled(&there, 0..4).await?;
    assert_fails(fill(&there, [9]).await, ErrorKind::Unsupported, "sserver-0 does not serve Write");
    assert_fails(
        there.scan(Scan::new(..).level(Verified)).await,
        ErrorKind::NotServing,
        "scan server",
    );
    cluster.shutdown().await
}

on_every_runtime!(a_scan_falls_back_to_another_scan_server_and_then_to_the_tablet_server);

async fn a_scan_falls_back_to_another_scan_server_and_then_to_the_tablet_server() -> Result<()> {
    let (cluster, users, server) = partly_flushed(2).await?;
    let mut scanner = users.scan(Scan::new(..).batch_rows(1)).await?;
    for number in 0..2 {
        assert_eq!(scanner.next().await.unwrap()?.row, row(number));
        let servers = cluster.scan_servers();
        servers.iter().find(|server| server.open_scanners() == 1).unwrap().kill_silently();
    }
    assert_eq!(scanner.next().await.unwrap()?.row, row(2));
    assert_eq!(server.open_scanners(), 1);
    assert_eq!(scanner.into_vec().await?.len(), 2);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn tablets_are_spread_over_the_scan_servers_of_the_chosen_group() -> Result<()> {
    let (cluster, users, _) = partly_flushed(2).await?;
    let analytics = cluster.add_scan_server("analytics").await?;
    users.split((1..12).map(row)).await?;
    fill(&users, [5]).await?;
    for server in cluster.scan_servers() {
        let asked = cluster.intercept(Call::Scan).to(server.id()).lose_request();
        assert_filled(&users, 0..5).await?;
        assert_eq!(asked.hits(), usize::from(server.id() != analytics.id()));
    }
    let scan = |group| users.scan(Scan::ranges([0, 5].map(|n| row(n)..row(n + 1))).group(group));
    analytics.restart().await?;
    assert_eq!(scan("analytics").await?.into_vec().await?.len(), 1);
    assert_eq!(scan("empty").await?.into_vec().await?.len(), 2);
    assert_fails(scan("a/b").await, ErrorKind::InvalidInput, "group name");
    assert_fails(cluster.add_scan_server("").await, ErrorKind::InvalidInput, "group name");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_pinned_file_stays_until_its_view_expires_or_its_server_dies() -> Result<()> {
    for dies in [false, true] {
        let (cluster, users, _) = partly_flushed(1).await?;
        let pinned = files(&cluster, "/tables/1").await?.remove(0);
        assert_filled(&users, 0..4).await?;
        users.compact().await?;
        sleep(2 * MAINTENANCE).await;
        assert!(files(&cluster, "/tables/1").await?.contains(&pinned));
        assert_filled(&users, 0..4).await?;

        match dies {
            true => cluster.scan_servers()[0].kill_silently(),
            false => sleep(CACHE).await,
        }
        sleep(2 * MAINTENANCE).await;
        assert_eq!(files(&cluster, "/tables/1").await?, users.tablets().await?[0].files);
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_file_that_is_replaced_before_it_is_pinned_is_not_used() -> Result<()> {
    for is_deleted_first in [false, true] {
        let builder = builder(2).scan_servers(1).maintenance_period(Duration::from_millis(40));
        let (cluster, users, _) = users_on(builder).await?;
        fill(&users, 0..4).await?;
        users.flush().await?;
        let (pinning, deleting) = (
            cluster.at(Breakpoint::BeforePin).hold(),
            cluster.at(Breakpoint::BeforeCollect).hold(),
        );
        let there =
            cluster.client().pinned_to(cluster.scan_servers()[0].id()).table("users").await?;
        let read = background(&there, |there| async move { assert_filled(&there, 0..4).await });
        pinning.reached().await?;
        users.compact().await?;
        deleting.reached().await?;

        for trap in if is_deleted_first { [deleting, pinning] } else { [pinning, deleting] } {
            trap.release();
            idle().await;
        }
        read.await?;
        assert_eq!(count!(cluster, FileCollected { .. }), 1);
        assert_filled(&there, 0..4).await?;
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn an_eventual_read_of_a_disabled_or_deleted_table_fails_as_others_do() -> Result<()> {
    let (cluster, users, _) = partly_flushed(1).await?;
    users.disable().await?;
    assert_fails(users.scan(..).await, ErrorKind::TableDisabled, "users");
    users.enable().await?;
    assert_filled(&users, 0..5).await?;
    cluster.client().delete_table("users").await?;
    assert_fails(users.scan(..).await, ErrorKind::TableNotFound, "users");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn fifty_restarts_leave_only_the_live_entry() -> Result<()> {
    let (cluster, users, server) = partly_flushed(1).await?;
    cluster.add_scan_server("gone").await?.kill();
    sleep(Duration::from_secs(20)).await;
    for _ in 0..50 {
        cluster.node("sserver-0")?.restart().await?;
    }
    server.restart().await?;
    sleep(Duration::from_secs(20)).await;
    assert_eq!(entries(&cluster, "sservers/default").await?.len(), 50, "young entries are spared");

    sleep(MAINTENANCE).await;
    assert_eq!(entries(&cluster, "sservers").await?, ["default"]);
    assert_eq!(entries(&cluster, "sservers/default").await?, ["sserver-0:9051"]);
    assert_eq!(entries(&cluster, "tservers").await?, ["tserver-0.1", "tserver-1.2"]);
    assert_filled(&users, 0..5).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn the_cleaner_neither_removes_a_server_that_registers_under_it_nor_stops_one() -> Result<()>
{
    for (name, directory) in [("sserver-0", "sservers/default"), ("tserver-1", "tservers")] {
        // Who goes first, once both have seen an entry without a lock.
        for winner in ["server", "cleaner", "cleaner, as the lock is on its way"] {
            let (cluster, ..) = partly_flushed(1).await?;
            let server = cluster.node(name)?;
            server.kill();
            sleep(2 * MAINTENANCE).await;
            let (before, removed) = (
                entries(&cluster, directory).await.unwrap_or_default(),
                count!(cluster, EntryRemoved { .. }),
            );
            let locking = match winner {
                "server" | "cleaner" => cluster.at(Breakpoint::BeforeLock).hold(),
                _ => cluster
                    .intercept(Call::ZooKeeper(OpKind::GetChildren))
                    .from(server.id())
                    .hold_reply(),
            };
            let deleting = cluster.at(Breakpoint::BeforeEntryDelete).hold();
            let race = async {
                deleting.reached().await?;
                for trap in
                    if winner == "server" { [locking, deleting] } else { [deleting, locking] }
                {
                    trap.release();
                    idle().await;
                }
                Ok(())
            };
            tokio::try_join!(biased; server.restart(), race)?;
            assert_eq!(count!(cluster, EntryRemoved { .. }) > removed, winner != "server");

            sleep(2 * MAINTENANCE).await;
            assert_eq!(server.state(), NodeState::Running);
            assert_eq!(entries(&cluster, directory).await?.len(), before.len() + 1);
            cluster.shutdown().await?;
        }
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_server_starts_even_if_its_group_is_swept_away_as_it_creates_its_entry() -> Result<()> {
    let (cluster, ..) = partly_flushed(0).await?;
    let creating = cluster
        .intercept(Call::ZooKeeper(OpKind::Create))
        .path_prefix("/minicluster/sservers/new/");
    let creating = creating.skip(1).hold_request();
    let sweep = async { (sleep(2 * MAINTENANCE).await, creating.release()) };
    tokio::join!(biased; cluster.add_scan_server("new"), sweep).0?;
    assert_eq!(count!(cluster, EntryRemoved { .. }), 1);
    assert_eq!(entries(&cluster, "sservers/new").await?, ["sserver-0:9001"]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn the_cleaner_carries_on_when_entries_vanish_under_it() -> Result<()> {
    let (cluster, ..) = partly_flushed(4).await?;
    cluster.scan_servers()[..3].iter().for_each(NodeHandle::kill);
    let deleting = cluster.at(Breakpoint::BeforeEntryDelete).hold();
    deleting.reached().await?;
    for name in ["sserver-0:9001", "sserver-1:9001"] {
        cluster
            .connect_zookeeper()
            .delete(&format!("/minicluster/sservers/default/{name}"), None)
            .await?;
    }
    deleting.release();
    idle().await;
    assert_eq!(entries(&cluster, "sservers/default").await?, ["sserver-3:9001"]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_silent_scan_server_leaves_time_to_fall_back() -> Result<()> {
    let (cluster, ..) = partly_flushed(2).await?;
    cluster.scan_servers().iter().for_each(|server| _ = server.pause());
    let users = cluster.client().with_timeout(Duration::from_secs(2)).table("users").await?;
    assert_filled(&users.with_read_level(Eventual), 0..5).await?;
    cluster.shutdown().await
}
