//! Which filesystems and log closers keep a zombie out: by the public check, and in a whole cluster.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use minicluster::fs::Scenario::*;
use minicluster::fs::{self, *};
use minicluster::{ErrorKind, Result};
use tokio::time::{Instant, sleep};

use crate::fixture::*;

/// Longer than a blob lease, and shorter than the grace period of logs.
const QUIET: Duration = Duration::from_secs(150);
const ZOMBIES: [Scenario; 3] = [PromptZombie, QuietZombie, QuietZombieAfterCloserDies];

/// Whether a cluster loses a write in `scenario`.
async fn cluster_loses(leases: Leases, closer: impl LogCloser, scenario: Scenario) -> Result<bool> {
    let builder = builder(2).managers(2).balancing(false).leases(leases).log_closer(closer);
    let (cluster, users, server) = users_on(builder).await?;
    fill(&users, [0]).await?;
    if scenario == CleanDeath {
        server.kill();
    } else {
        server.suppress_halt();
        server.delete_lock().await?;
    }
    cluster.settle().await?;
    if scenario == QuietZombieAfterCloserDies {
        cluster.active_manager().await?.kill();
    }
    if matches!(scenario, QuietZombie | QuietZombieAfterCloserDies) {
        sleep(QUIET).await;
    }
    fill(&users, [1]).await?;
    let found = dump(&cluster.new_client().table("users").await?, ..).await?;
    assert_eq!(found[0], "row0000/f/q=row0000");
    cluster.shutdown().await.map(|()| found.len() < 2)
}

/// `losses` is `None` if the pair is to be refused.
async fn assert_row(
    leases: Leases,
    closer: impl LogCloser + Copy,
    losses: Option<&[Scenario]>,
) -> Result<()> {
    for fs in [LeaseFileSystem::memory(), LeaseFileSystem::temporary()?] {
        let fs = fs.with_leases(leases);
        let report = check_fencing(&fs, &closer, QUIET).await;
        let found = report.as_ref().map(FencingReport::losses).map_err(fs::Error::kind);
        assert_eq!(found, losses.ok_or(fs::ErrorKind::Unsupported), "{leases:?} {closer:?}");
        assert_eq!(fs.list("/").await?, []);
    }
    let Some(losses) = losses else {
        let started = builder(1).leases(leases).log_closer(closer).start().await;
        assert_fails(started, ErrorKind::InvalidInput, "does not suit the filesystem");
        return Ok(());
    };
    for scenario in [CleanDeath].into_iter().chain(ZOMBIES) {
        let loses = cluster_loses(leases, closer, scenario).await?;
        assert_eq!(loses, losses.contains(&scenario), "{leases:?} {closer:?} {scenario:?}");
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn hdfs_loses_nothing_if_leases_are_recovered() -> Result<()> {
    assert_row(Leases::Hdfs, RecoverLease::default(), Some(&[])).await?;
    assert_row(Leases::Hdfs, AcquireLease::default(), None).await?;
    assert_row(Leases::Hdfs, HoldLease::default(), None).await?;
    assert_row(Leases::Hdfs, LeaveOpen, Some(&ZOMBIES)).await
}

#[tokio::test(start_paused = true)]
async fn a_blob_lease_keeps_a_zombie_out_only_while_it_lasts() -> Result<()> {
    assert_row(Leases::Blob, RecoverLease::default(), None).await?;
    assert_row(Leases::Blob, AcquireLease::default(), Some(&ZOMBIES[1..])).await?;
    assert_row(Leases::Blob, HoldLease::default(), Some(&ZOMBIES[2..])).await?;
    assert_row(Leases::Blob, LeaveOpen, Some(&ZOMBIES)).await
}

#[tokio::test(start_paused = true)]
async fn a_plain_filesystem_is_safe_only_for_clean_deaths() -> Result<()> {
    assert_row(Leases::Plain, RecoverLease::default(), None).await?;
    assert_row(Leases::Plain, AcquireLease::default(), None).await?;
    assert_row(Leases::Plain, HoldLease::default(), None).await?;
    assert_row(Leases::Plain, LeaveOpen, Some(&ZOMBIES)).await
}

#[tokio::test(start_paused = true)]
async fn a_held_lease_is_renewed_until_its_log_is_collected() -> Result<()> {
    let (cluster, users, server) =
        users_on(builder(2).leases(Leases::Blob).log_closer(HoldLease::default())).await?;
    fill(&users, [0]).await?;
    server.kill();
    sleep(2 * QUIET).await;
    assert_eq!(cluster.logs().await?.iter().filter(|log| log.is_leased).count(), 1);
    sleep(QUIET).await;
    let renewals =
        cluster.disk(minicluster::FileKind::Log).only([minicluster::DiskOp::Lease]).fail();
    sleep(QUIET).await;
    assert_eq!((count!(cluster, LogCollected { .. }), renewals.hits()), (1, 0));
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn recovery_waits_for_a_slow_lease_and_keeps_what_the_zombie_wrote_meanwhile() -> Result<()> {
    let (cluster, users, zombie) = users_on(builder(2).lease_recovery_polls(4)).await?;
    fill(&users, [0]).await?;
    zombie.suppress_halt();
    zombie.delete_lock().await?;
    let start = Instant::now();
    idle().await;
    fill(&cluster.client().pinned_to(zombie.id()).table("users").await?, [1]).await?;
    cluster.settle().await?;
    assert_eq!(start.elapsed().as_secs(), 3);
    assert_filled(&cluster.new_client().table("users").await?, 0..2).await?;
    cluster.shutdown().await
}

/// Fails so many times, and then asks for the lease without waiting for the answer.
#[derive(Debug)]
struct Hasty(AtomicU32);

#[async_trait]
impl LogCloser for Hasty {
    async fn close(&self, fs: &dyn FileSystem, path: &str) -> fs::Result<Closing> {
        if self
            .0
            .fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1))
            .is_ok()
        {
            return Err(fs::Error::new(fs::ErrorKind::Io, path, "not now"));
        }
        fs.recover_lease(path).await.map(|_| Closing::Done)
    }
}

#[tokio::test(start_paused = true)]
async fn a_users_closer_is_retried_while_recovery_waits() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2).log_closer(Hasty(5.into()))).await?;
    fill(&users, [0]).await?;
    let mut events = cluster.events();
    server.kill();
    events
        .wait_for(|event| matches!(event.kind, minicluster::EventKind::TabletAssigned { .. }))
        .await?;
    assert_eq!((count!(cluster, LogCloseFailed { .. }), count!(cluster, LogClosed { .. })), (5, 1));
    assert_filled(&users, [0]).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn the_check_catches_a_closer_that_does_not_wait_for_a_slow_recovery() -> Result<()> {
    let slow = LeaseFileSystem::memory().with_lease_recovery_polls(2);
    assert_eq!(check_fencing(&slow, &Hasty(0.into()), QUIET).await?.losses(), ZOMBIES);
    assert_eq!(check_fencing(&slow, &RecoverLease::default(), QUIET).await?.losses(), []);
    assert!(check_fencing(&slow, &Hasty(1.into()), QUIET).await.is_err());
    assert_fails(
        builder(1).filesystem(slow).leases(Leases::Blob).start().await,
        ErrorKind::InvalidInput,
        "its own",
    );
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn the_check_catches_a_closer_that_renews_too_late() -> Result<()> {
    #[derive(Debug)]
    struct Tardy;

    #[async_trait]
    impl LogCloser for Tardy {
        async fn close(&self, fs: &dyn FileSystem, path: &str) -> fs::Result<Closing> {
            AcquireLease::default().close(fs, path).await?;
            Ok(Closing::Holding(Duration::from_secs(70)))
        }
    }
    let blobs = LeaseFileSystem::memory().with_leases(Leases::Blob);
    assert!(!check_fencing(&blobs, &Tardy, QUIET).await?.holds(QuietZombie));
    Ok(())
}
