//! Writes that wait for the log together share a sync, and one fate.

use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use minicluster::hbase::{self, Increment, TableDescriptor};
use minicluster::{
    Breakpoint, Call, Condition, DiskOp, ErrorKind, FileKind, MiniCluster, Mutation, ReadLevel,
    Result, Table, Trap,
};
use tokio::time::Instant;

use crate::fixture::*;

fn syncs(cluster: &MiniCluster) -> Trap {
    cluster.disk(FileKind::Log).only([DiskOp::Sync]).always().observe()
}

/// Holds a put just after its sync until the other `writes` have queued up behind it. `meanwhile` runs then.
async fn behind_a_put<T, M>(
    cluster: &MiniCluster,
    table: &Table,
    writes: impl Future<Output = T>,
    meanwhile: impl FnOnce() -> M,
) -> Result<(T, M)> {
    let held = cluster.at(Breakpoint::AfterLogSync).table(table.id()).hold();
    let queue = async {
        held.reached().await?;
        let release = async {
            idle().await;
            let result = meanwhile();
            drop(held);
            result
        };
        Result::Ok(tokio::join!(biased; writes, release))
    };
    Ok(tokio::try_join!(biased; table.put("first", "f", "q", ""), queue)?.1)
}

#[tokio::test(start_paused = true)]
async fn increments_of_one_counter_see_each_other_and_share_a_sync() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let increments = try_join_all((0..20).map(|_| users.increment("hot", "f", "n", 1)));
    let (counts, syncs) = behind_a_put(&cluster, &users, increments, || syncs(&cluster)).await?;
    assert_eq!((counts?, syncs.hits()), ((1..=20).collect(), 1));
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn the_tablets_of_a_server_share_a_sync() -> Result<()> {
    let cluster = builder(1).start().await?;
    let table = spread(&cluster).await?;
    let tablets = table.tablets().await?;
    let stalled = cluster.disk(FileKind::Log).only([DiskOp::Sync]).stall();
    let puts = tablets.iter().map(|tablet| table.put(tablet.extent.rows().start(), "f", "q", ""));
    let release = async {
        stalled.reached().await?;
        idle().await;
        drop(stalled);
        Ok(syncs(&cluster))
    };
    let (written, syncs) = tokio::try_join!(biased; try_join_all(puts), release)?;
    assert!(written.len() > 2);
    assert_eq!(syncs.hits(), 1);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_batch_of_increments_syncs_once() -> hbase::Result<()> {
    let cluster = builder(1).start().await.unwrap();
    let client = cluster.hbase_client();
    client.admin().create_table(&TableDescriptor::new("pages").family("n")).await?;
    let syncs = syncs(&cluster);
    let increments = (0..1000).map(|n| Increment::new(row(n % 100)).column("n", "views", 1));
    let rows = client.table("pages").batch(increments).await;
    for (position, row) in (0..).zip(rows) {
        assert_eq!(row?.counter("n", "views"), Some(1 + position / 100));
    }
    assert_eq!(syncs.hits(), 1);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_condition_is_not_rejected_for_a_staged_write_that_then_fails() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let take = |owner| {
        let put = Mutation::new("lock").put("f", "owner", owner);
        users.mutate_if([Condition::absent("f", "owner")], put)
    };
    let full = || cluster.disk(FileKind::Log).only([DiskOp::Append]).full();
    let (taken, full) =
        behind_a_put(&cluster, &users, try_join_all(["a", "b"].map(take)), full).await?;
    let winners = ["a", "b"].into_iter().zip(taken?).filter(|(_, has_won)| *has_won);
    let owner = users.get("lock", "f", "owner").await?.unwrap();
    assert_eq!(winners.map(|(name, _)| name).collect::<Vec<_>>(), [owner]);
    assert_eq!(full.hits(), 1);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_group_in_doubt_that_a_verified_read_has_missed_never_returns() -> Result<()> {
    for outlasts_its_replacement in [false, true] {
        let cluster = builder(1).log_size(100_000).start().await?;
        let client = cluster.client();
        let (users, other) =
            (client.create_table("users").await?, client.create_table("other").await?);
        // This keeps the log in which the group will fail.
        fill(&other, 0..1).await?;
        let increments = join_all(["a", "b", "c"].map(|row| users.increment(row, "f", "n", 1)));
        let fail = || cluster.disk(FileKind::Log).only([DiskOp::Sync]).fail();
        for outcome in behind_a_put(&cluster, &users, increments, fail).await?.0 {
            assert_fails(outcome, ErrorKind::UnknownOutcome, "could not log");
        }
        // It fills a log of its own, which the flush then releases.
        users.put("second", "f", "q", [0; 100_000]).await?;
        if outlasts_its_replacement {
            users.flush().await?;
            idle().await;
        }
        let verified = users.with_read_level(ReadLevel::Verified);
        let seen = dump(&verified, ..).await?;
        assert_eq!(seen.len(), 2);
        cluster.tablet_servers()[0].restart().await?;
        assert!(dump(&verified, ..).await? == seen);
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_hold_on_one_write_does_not_hold_the_one_before_it() -> Result<()> {
    for point in [Breakpoint::BeforeLogAppend, Breakpoint::AfterLogSync] {
        let (cluster, users, _) = users_on(builder(2)).await?;
        let (held, is_held) = tokio::sync::oneshot::channel();
        let first = async {
            users.put("a", "f", "q", "").await?;
            let second: Trap = is_held.await.unwrap();
            second.reached().await.map(drop)
        };
        let writes = async { tokio::try_join!(biased; first, users.put("b", "f", "q", "")) };
        let hold = || held.send(cluster.at(point).table(users.id()).skip(1).hold()).unwrap();
        let started = Instant::now();
        behind_a_put(&cluster, &users, writes, hold).await?.0?;
        assert!(started.elapsed() < Duration::from_secs(5), "an attempt has timed out");
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_write_that_is_too_late_does_not_fail_the_next_one() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let held = cluster.at(Breakpoint::BeforeLogAppend).table(users.id()).hold();
    let release = async {
        held.reached().await?;
        // By then the held attempt has timed out, and the next one waits behind it.
        tokio::time::sleep(Duration::from_secs(15)).await;
        drop(held);
        Ok(cluster.intercept(Call::Write).always().observe())
    };
    let ((), further_attempts) = tokio::try_join!(biased; users.put("a", "f", "q", ""), release)?;
    assert_eq!(further_attempts.hits(), 0);
    cluster.shutdown().await
}
