//! Files and logs are deleted when nothing needs them, and no sooner.

use std::time::Duration;

use minicluster::zk::OpKind;
use minicluster::{Breakpoint, Call, MiniCluster, Mutation, Result, Step};
use tokio::time::sleep;

use crate::fixture::*;

async fn disk_use(cluster: &MiniCluster) -> Result<u64> {
    Ok(cluster.filesystem().list("/").await?.iter().map(|file| file.size).sum())
}

#[tokio::test(start_paused = true)]
async fn disk_use_stays_bounded_under_steady_overwrites_unless_collection_is_off() -> Result<()> {
    const LIVE: u64 = 20 * 1000;
    for is_on in [true, false] {
        let builder =
            builder(2).memtable_size(10_000).log_size(10_000).max_logs(2).compaction_threshold(4);
        let (cluster, users, _) = users_on(builder.garbage_collection(is_on)).await?;
        let mut peak = 0;
        for n in 0..1000 {
            users.mutate(Mutation::new(row(n % 20)).put("f", "q", [n as u8; 1000])).await?;
            peak = peak.max(disk_use(&cluster).await?);
        }
        assert!(if is_on { peak < 12 * LIVE } else { peak > 50 * LIVE }, "{peak}");
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_shared_file_stays_until_its_last_tablet_has_let_go() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    fill(&users, 0..4).await?;
    users.split([row(2)]).await?;
    let shared = files(&cluster, "/tables/1").await?;
    users.delete_rows(..row(2)).await?;
    users.disable().await?;
    sleep(MAINTENANCE).await;
    assert_eq!(files(&cluster, "/tables/1").await?, shared);

    users.truncate().await?;
    sleep(MAINTENANCE).await;
    assert_eq!(files(&cluster, "/tables/1").await?, [""; 0]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_file_stays_while_a_scan_reads_it() -> Result<()> {
    let (cluster, users, _) =
        users_on(builder(2).maintenance_period(Duration::from_millis(40))).await?;
    fill(&users, 0..4).await?;
    users.flush().await?;
    let reading = cluster.at(Breakpoint::BeforeScanRead).table(users.id()).hold();
    let scan = background(&users, |users| async move { assert_filled(&users, 0..4).await });
    reading.reached().await?;
    users.compact().await?;
    idle().await;
    assert_eq!(files(&cluster, "/tables/1").await?.len(), 2);

    reading.release();
    scan.await?;
    idle().await;
    assert_eq!(files(&cluster, "/tables/1").await?.len(), 1);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_file_stays_while_it_is_on_its_way_into_the_metadata() -> Result<()> {
    use Breakpoint::*;
    let on_the_way = [BeforeFlushCommit, BeforeCompactionCommit, BeforeLoadCommit];
    for breakpoint in
        on_the_way.into_iter().chain([Step::LoadFiles, Step::ReserveTablets].map(BeforeStep))
    {
        let builder = builder(2).maintenance_period(Duration::from_millis(40));
        let (cluster, users, server) = users_on(builder).await?;
        write_file(&cluster, "/in/a", 4..6).await?;
        fill(&users, 0..2).await?;
        let held = cluster.at(breakpoint).hold();
        server.kill();
        let work = background(&users, |users| async move {
            fill(&users, 2..4).await?;
            users.compact().await?;
            users.import("/in").await?;
            users.split([row(3)]).await
        });
        held.reached().await?;
        idle().await;
        held.release();
        work.await?;
        assert_stored_once(&users, 0..6).await?;
        assert_eq!(count!(cluster, FlushFailed { .. }) + count!(cluster, StepFailed { .. }), 0);
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_deposed_managers_late_deletes_do_no_harm() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2).managers(2)).await?;
    fill(&users, 0..2).await?;
    users.compact().await?;
    let deleting = cluster.at(Breakpoint::BeforeCollect).hold();
    let zombie = cluster.node(deleting.reached().await?.node)?;
    zombie.suppress_halt();
    zombie.delete_lock().await?;
    fill(&users, 2..4).await?;
    users.split([row(2)]).await?;

    deleting.release();
    idle().await;
    assert_eq!(count!(cluster, FileCollected { .. }), 1);
    assert_stored_once(&users, 0..4).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_zombie_whose_files_are_gone_sends_its_readers_away() -> Result<()> {
    let (cluster, users, zombie) = users_on(builder(2)).await?;
    fill(&users, 0..2).await?;
    users.flush().await?;
    zombie.suppress_halt();
    zombie.delete_lock().await?;
    cluster.settle().await?;
    cluster.new_client().table("users").await?.compact().await?;
    sleep(MAINTENANCE).await;
    assert_eq!(count!(cluster, FileCollected { .. }), 1);
    assert_filled(&users, 0..2).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_dead_servers_logs_stay_for_the_grace_period_after_its_last_tablet_is_recovered()
-> Result<()> {
    for breakpoint in [Breakpoint::BeforeLogAttach, Breakpoint::BeforeReplay] {
        let (cluster, users, server) = users_on(builder(2).log_size(100)).await?;
        users.split([row(5)]).await?;
        fill(&users, 0..10).await?;
        let logs = files(&cluster, "/logs/tserver-1.1").await?;
        let straggler = cluster.at(breakpoint).skip(1).hold();
        server.kill();
        sleep(Duration::from_secs(400)).await;
        straggler.release();
        sleep(Duration::from_secs(290)).await;
        assert_eq!(files(&cluster, "/logs/tserver-1.1").await?, logs);

        sleep(2 * MAINTENANCE).await;
        assert_eq!(files(&cluster, "/logs/tserver-1.1").await?, [""; 0]);
        assert_eq!(
            cluster.connect_zookeeper().get_children("/minicluster/logs").await?,
            ["tserver-0.1"]
        );
        assert_stored_once(&users, 0..10).await?;
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_marker_that_goes_as_the_manager_lists_them_costs_no_other_log() -> Result<()> {
    for is_too_late in [false, true] {
        let (cluster, users, server) = users_on(builder(2).log_size(1)).await?;
        let other = cluster.client().create_table("other").await?;
        other.move_tablet("", server.id()).await?;
        fill(&other, 0..1).await?;
        fill(&users, 0..3).await?;

        let unmark = cluster.intercept(Call::ZooKeeper(OpKind::Multi)).from(server.id());
        let unmark = if is_too_late { unmark.hold_request() } else { unmark.hold_reply() };
        other.flush().await?;
        unmark.reached().await?;
        let listed = cluster.at(Breakpoint::BeforeLogClose).hold();
        server.suppress_halt();
        server.delete_lock().await?;
        listed.reached().await?;
        unmark.release();
        idle().await;
        listed.release();

        cluster.settle().await?;
        assert_eq!(count!(cluster, LogClosed { .. }), if is_too_late { 4 } else { 3 });
        assert_stored_once(&cluster.new_client().table("users").await?, 0..3).await?;
        cluster.shutdown().await?;
    }
    Ok(())
}
