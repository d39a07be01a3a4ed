//! Faults of the disk, and losses of power.

use std::time::Duration;

use minicluster::fs::PowerLoss;
use minicluster::{
    Breakpoint, DiskOp, DiskTrap, ErrorKind, FileKind, MiniCluster, ReadLevel, Result,
};

use crate::fixture::*;

#[tokio::test(start_paused = true)]
async fn a_loss_of_power_takes_the_unsynced_write_that_a_kill_leaves() -> Result<()> {
    for loss in [None, Some(PowerLoss::Drop), Some(PowerLoss::Tear)] {
        for builder in [builder(2), MiniCluster::builder().tablet_servers(2)] {
            let (cluster, users, server) = users_on(builder).await?;
            fill(&users, [0]).await?;
            let size = || async { cluster.logs().await.map(|logs| logs[1].size) };
            let (synced, unsynced) = (size().await?, cluster.at(Breakpoint::BeforeLogSync).hold());
            let write =
                background(&users, |users| async move { users.append("z", "f", "q", "x").await });
            unsynced.reached().await?;
            let appended = size().await? - synced;
            match loss {
                Some(loss) => server.lose_power(loss).await?,
                None => server.kill(),
            }
            assert_fails(write.await, ErrorKind::UnknownOutcome, "was killed");
            let left = match loss {
                None => appended,
                Some(PowerLoss::Tear) => appended / 2,
                Some(_) => 0,
            };
            assert_eq!(size().await?, synced + left);
            assert_eq!(dump(&users, ..).await?.len(), 1 + usize::from(loss.is_none()));
            cluster.shutdown().await?;
        }
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_full_disk_refuses_one_nodes_writes_and_loses_nothing() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, [0]).await?;
    let full = cluster.disk(FileKind::Any).on(server.id()).always().full();
    assert_fails(users.append("z", "f", "q", "x").await, ErrorKind::TimedOut, "the disk is full");
    assert_filled(&users, [0]).await?;
    cluster.client().metadata_table().flush().await?;

    full.release();
    fill(&users, [1]).await?;
    server.kill();
    assert_filled(&users, 0..2).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_stalled_log_holds_writes_and_not_reads_or_flushes_of_others() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, [0]).await?;
    let stall = cluster.disk(FileKind::Log).on(server.id()).only([DiskOp::Sync]).stall();
    let write = background(&users, |users| async move { fill(&users, [1]).await });
    stall.reached().await?;
    assert_filled(&users, [0]).await?;
    cluster.client().metadata_table().flush().await?;
    stall.release();
    write.await?;
    assert_filled(&users, 0..2).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_flipped_bit_is_an_error_that_lasts_only_if_it_was_written() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    fill(&users, 0..3).await?;
    users.flush().await?;
    let path = users.tablets().await?[0].files[0].clone();
    let every_read = cluster.disk(FileKind::Sorted).table(users.id()).always().corrupt();
    assert_fails(dump(&users, ..).await, ErrorKind::Corrupt, &path);
    drop(every_read);
    assert_filled(&users, 0..3).await?;

    users.put("z", "f", "q", [0; 5000]).await?;
    let _for_good = cluster.disk(FileKind::Sorted).only([DiskOp::Append]).corrupt();
    users.flush().await?;
    for _ in 0..2 {
        assert_fails(users.get_row("z").await, ErrorKind::Corrupt, "/tables/1/");
    }
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_users_node_is_under_the_same_faults() -> Result<()> {
    let cluster = builder(1).start().await?;
    let written = cluster.at(Breakpoint::Custom("written")).hold();
    let app = cluster.spawn_node(|node| async move {
        let mut file = node.filesystem().create("/mine").await?;
        file.append("kept".into()).await?;
        file.sync().await?;
        file.append("lost".into()).await?;
        node.breakpoint("written").await
    });
    written.reached().await?;
    app.lose_power(PowerLoss::Drop).await?;
    assert_eq!(read_file(&cluster, "/mine").await?, b"kept");
    assert_fails(app.lose_power(PowerLoss::Drop).await, ErrorKind::InvalidState, "was killed");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_bad_read_of_a_sound_file_is_repeated() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    let reads = || cluster.disk(FileKind::Sorted).on(server.id()).times(3);
    for (number, arm) in [DiskTrap::fail, DiskTrap::corrupt].into_iter().enumerate() {
        fill(&users, [number]).await?;
        users.flush().await?;
        let trap = arm(reads());
        assert_eq!(users.get(row(number), "f", "q").await?.unwrap(), row(number));
        assert_eq!(trap.hits(), 3);
    }

    fill(&users, [2]).await?;
    let replay = cluster.disk(FileKind::Log).times(3).corrupt();
    server.kill();
    assert_filled(&users, 0..3).await?;
    assert_eq!((replay.hits(), count!(cluster, LoadFailed { .. })), (3, 0));
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_dropped_write_lands_late_only_if_its_append_has_begun_and_then_before_the_next()
-> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, [0]).await?;
    let stall = cluster.disk(FileKind::Log).on(server.id()).stall();
    for row in ["begun", "queued"] {
        assert!(
            tokio::time::timeout(Duration::from_secs(1), users.put(row, "f", "q", "late"))
                .await
                .is_err()
        );
    }
    tokio::time::sleep(Duration::from_secs(600)).await;
    assert_eq!(users.get("begun", "f", "q").await?, None);

    let verified = users.with_read_level(ReadLevel::Verified);
    let read = background(&verified, async |table| table.get("begun", "f", "q").await);
    let append = background(&users, async |table| table.append("begun", "f", "q", "r").await);
    idle().await;
    drop(stall);
    assert!(read.await?.is_some());
    assert_eq!(append.await?, "later");
    assert_eq!(users.get("queued", "f", "q").await?, None);
    cluster.shutdown().await
}
