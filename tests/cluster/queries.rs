//! Choosing rows, columns and versions; increments and appends.

use std::time::Duration;

use minicluster::{
    Call, ErrorKind, FamilyOptions, Mutation, ReadLevel, Result, RowRange, Scan, Table,
    TableOptions, limits,
};

use crate::fixture::*;

async fn numbers(table: &Table, scan: Scan) -> Result<Vec<usize>> {
    let cells = dump(table, scan).await?;
    Ok(cells.iter().map(|cell| cell[3..7].parse().unwrap()).collect())
}

#[tokio::test(start_paused = true)]
async fn ranges_prefixes_and_limits_work_both_ways_across_tablets() -> Result<()> {
    let cluster = builder(2).scan_servers(1).start().await?;
    let table = spread(&cluster).await?;
    fill(&table, 0..40).await?;
    table.flush().await?;
    let scattered =
        [row(28)..row(31), row(9)..row(11), row(29)..row(30), row(15)..row(15), row(19)..row(20)];
    let cases = [
        (Scan::new(row(8)..row(20)), Vec::from_iter(8..20)),
        (Scan::new(row(10)..=row(20)), Vec::from_iter(10..=20)),
        (Scan::prefix("row003"), Vec::from_iter(30..40)),
        (Scan::prefix("nobody"), vec![]),
        (Scan::ranges(scattered), vec![9, 10, 19, 28, 29, 30]),
        (
            Scan::ranges((0..2500).step_by(2).map(row).map(RowRange::row)),
            Vec::from_iter((0..40).step_by(2)),
        ),
        (Scan::ranges([""..""; 0]), vec![]),
    ];
    for table in [table.with_read_level(ReadLevel::Eventual), table] {
        for (scan, mut expected) in cases.clone() {
            for scan in [scan.clone().batch_rows(4), scan.reverse().batch_rows(4)] {
                assert_eq!(numbers(&table, scan.clone()).await?, expected);
                assert_eq!(
                    numbers(&table, scan.limit(5)).await?,
                    expected[..expected.len().min(5)]
                );
                expected.reverse();
            }
        }
        assert_eq!(numbers(&table, Scan::new(..).limit(0)).await?, [0; 0]);
    }
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn columns_times_and_versions_are_chosen_among_what_the_family_keeps() -> Result<()> {
    let cluster = builder(1).start().await?;
    let options = TableOptions::new().default_family(FamilyOptions::new().max_versions(3));
    let table = cluster.client().create_table_with("t", options).await?;
    let versions = [1, 2, 3, u64::MAX].into_iter().zip(["1", "2", "3", "max"]);
    let mutation =
        versions.fold(Mutation::new("r"), |m, (time, value)| m.put_at("a", "x", time, value));
    table.mutate(mutation.put_at("a", "y", 2, "2").put_at("b", "x", 1, "1")).await?;

    let all = || Scan::new(..);
    let cases: [(Scan, &[&str]); 7] = [
        (all().family("b"), &["r/b/x=1"]),
        (all().column("a", "y").family("b").reverse(), &["r/a/y=2", "r/b/x=1"]),
        (all().column("a", "x").versions(9), &["r/a/x=max", "r/a/x=3", "r/a/x=2"]),
        (all().time_range(..3), &["r/a/x=2", "r/a/y=2", "r/b/x=1"]),
        (all().time_range(1..=1), &["r/b/x=1"]),
        (all().time_range(3..=u64::MAX).versions(2), &["r/a/x=max", "r/a/x=3"]),
        (all().family("none"), &[]),
    ];
    for (scan, expected) in cases {
        assert_eq!(dump(&table, scan).await?, expected);
    }
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_scan_that_finds_nothing_for_a_long_way_keeps_in_touch() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    write_file(&cluster, "/in/a", (0..10_000).chain([99_990])).await?;
    users.import("/in").await?;
    users.put("z", "rare", "q", "v").await?;
    users.get_row("z").await?;
    let before = cluster.client().stats().rpcs;
    assert_eq!(dump(&users, Scan::new(..).column("rare", "q").limit(1)).await?, ["z/rare/q=v"]);
    assert_eq!(cluster.client().stats().rpcs - before, 2);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_bad_scan_is_refused_when_it_is_submitted() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let (late, early) = (5, 2);
    let cases = [
        (Scan::ranges(["a".."b", "z".."y"]), ErrorKind::InvalidInput, "reversed"),
        (Scan::new(..).time_range(late..early), ErrorKind::InvalidInput, "5..2 is reversed"),
        (Scan::new(..).renew_every(Duration::ZERO), ErrorKind::InvalidInput, "renewal"),
        (Scan::new(..).authorizations([""]), ErrorKind::InvalidInput, "authorization"),
        (Scan::new(..).family([0; 2000]), ErrorKind::TooLarge, "family"),
    ];
    for (scan, kind, words) in cases {
        assert_fails(users.scan(scan).await, kind, words);
    }
    cluster.shutdown().await
}

on_every_runtime!(concurrent_increments_and_appends_lose_nothing);

async fn concurrent_increments_and_appends_lose_nothing() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    let work = |users: Table| async move {
        let mut counts = Vec::new();
        for _ in 0..10 {
            counts.push(users.increment("r", "f", "count", 2).await?);
            users.append("r", "f", "log", "x").await?;
        }
        Result::<_>::Ok(counts)
    };
    let mut counts = futures_util::future::try_join_all([0; 4].map(|_| background(&users, work)))
        .await?
        .concat();
    counts.sort();
    assert_eq!(counts, Vec::from_iter((2..=80).step_by(2)));

    server.kill();
    assert_eq!(users.increment("r", "f", "count", -81).await?, -1);
    assert_eq!(users.append("r", "f", "log", "!").await?, "x".repeat(40) + "!");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_increment_whose_reply_is_lost_is_not_repeated() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let _lost = cluster.intercept(Call::Update).lose_reply();
    assert_fails(
        users.increment("r", "f", "q", 1).await,
        ErrorKind::UnknownOutcome,
        "did not answer",
    );
    assert_eq!(users.get("r", "f", "q").await?.unwrap(), 1i64.to_be_bytes()[..]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_update_replaces_a_value_from_the_future_and_refuses_what_it_cannot_update() -> Result<()>
{
    let (cluster, users, _) = users_on(builder(2)).await?;
    users.mutate(Mutation::new("r").put_at("f", "q", u64::MAX, "abc")).await?;
    users.append("r", "f", "q", "d").await?;
    assert_fails(users.increment("r", "f", "q", 1).await, ErrorKind::InvalidState, "4 bytes");
    let huge = vec![0; limits::MAX_VALUE_BYTES];
    assert_fails(users.append("r", "f", "q", huge).await, ErrorKind::TooLarge, "value");
    assert_eq!(users.get("r", "f", "q").await?.unwrap(), "abcd");

    users.increment("r", "f", "n", i64::MAX).await?;
    assert_fails(users.increment("r", "f", "n", 1).await, ErrorKind::InvalidState, "overflows");
    let metadata = cluster.client().metadata_table();
    assert_fails(metadata.increment("r", "f", "q", 1).await, ErrorKind::InvalidInput, "metadata");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_zombie_can_neither_apply_an_increment_nor_refuse_one() -> Result<()> {
    let (cluster, users, zombie) = users_on(builder(2)).await?;
    users.put("r", "f", "q", "no counter").await?;
    zombie.suppress_halt();
    zombie.delete_lock().await?;
    cluster.settle().await?;
    cluster.new_client().table("users").await?.delete_row("r").await?;
    let there = cluster.client().pinned_to(zombie.id()).table("users").await?;
    assert_fails(
        there.increment("other", "f", "q", 1).await,
        ErrorKind::NotServing,
        "could not log",
    );
    assert_eq!(users.increment("r", "f", "q", 1).await?, 1);
    cluster.shutdown().await
}
