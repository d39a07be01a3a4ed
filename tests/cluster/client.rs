//! What reads and writes mean, on a cluster where nothing goes wrong.

use std::time::Duration;

use futures_util::future::try_join_all;
use minicluster::{
    Call, Condition, ErrorKind, FamilyOptions, MiniCluster, Mutation, Result, Scan, TableOptions,
};
use tokio::time::{Instant, sleep};

use crate::fixture::*;

on_every_runtime!(concurrent_compare_and_set_loses_no_increment);

#[tokio::test(start_paused = true)]
async fn starting_and_using_a_cluster_waits_for_no_timer() -> Result<()> {
    let started = Instant::now();
    let cluster = MiniCluster::builder().managers(2).tablet_servers(3).start().await?;
    let table = spread(&cluster).await?;
    fill(&table, 0..40).await?;
    table.flush().await?;
    table.move_tablet(row(0), cluster.metadata_server().await?.id()).await?;
    assert_filled(&table, 0..40).await?;
    cluster.client().delete_table("spread").await?;
    cluster.shutdown().await?;
    assert_eq!(started.elapsed(), Duration::ZERO);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn tables_are_created_listed_and_deleted() -> Result<()> {
    let cluster = builder(2).start().await?;
    let client = cluster.client();
    let old = spread(&cluster).await?;
    client.create_table("metadata").await?;
    fill(&old, 0..40).await?;
    old.flush().await?;
    assert_eq!(client.list_tables().await?, ["metadata", "spread"]);

    client.delete_table("spread").await?;
    assert_eq!(client.list_tables().await?, ["metadata"]);
    assert_eq!(files(&cluster, &format!("/tables/{}", old.id())).await?, [""; 0]);
    assert_eq!(dump(&client.metadata_table(), ..).await?.len(), 2, "one row of two columns");

    let new = spread(&cluster).await?;
    assert_fails(old.put("a", "f", "q", "v").await, ErrorKind::TableNotFound, "spread");
    assert_filled(&new, []).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn split_points_are_sorted_and_tablets_spread_over_the_servers() -> Result<()> {
    let cluster = builder(4).start().await?;
    let options = TableOptions::new().splits(["p", "g", "p"]);
    let tablets = cluster.client().create_table_with("t", options).await?.tablets().await?;
    let show = |t: &minicluster::TabletInfo| format!("{} {}", t.extent.rows(), t.server.unwrap());
    let tablets: Vec<_> = tablets.iter().map(show).collect();
    assert_eq!(tablets, ["[..g] tserver-1", "[g..p] tserver-2", "[p..] tserver-3"]);
    assert_eq!(files(&cluster, "/fate").await?, [""; 0]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn changes_apply_in_order_even_within_one_tick() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let all = Mutation::new("ada").put("a", "1", "x").put("a", "2", "x").put("b", "1", "x");
    users.mutate(all.clone()).await?;
    users.delete("ada", "a", "1").await?;
    assert_eq!(dump(&users, ..).await?, ["ada/a/2=x", "ada/b/1=x"]);

    users
        .mutate(Mutation::new("ada").put("a", "3", "y").delete_family("a").put("a", "4", "z"))
        .await?;
    assert_eq!(dump(&users, ..).await?, ["ada/a/4=z", "ada/b/1=x"]);

    users.delete_row("ada").await?;
    assert_eq!(users.get_row("ada").await?, []);
    users.mutate(all).await?;
    assert_eq!(users.get_row("ada").await?.len(), 3);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn families_keep_their_own_history() -> Result<()> {
    let cluster = builder(1).start().await?;
    let options = TableOptions::new()
        .default_family(FamilyOptions::new().max_versions(2))
        .family("brief", FamilyOptions::new().ttl(Duration::from_secs(5)));
    let table = cluster.client().create_table_with("t", options).await?;
    for value in ["1", "2", "3"] {
        table.mutate(Mutation::new("r").put("brief", "q", value).put("kept", "q", value)).await?;
    }
    table.mutate(Mutation::new("s").put("kept", "q", "4").ttl(Duration::from_secs(9))).await?;
    let history = || dump(&table, Scan::new(..).versions(9));
    assert_eq!(history().await?, ["r/brief/q=3", "r/kept/q=3", "r/kept/q=2", "s/kept/q=4"]);

    sleep(Duration::from_secs(6)).await;
    assert_eq!(history().await?, ["r/kept/q=3", "r/kept/q=2", "s/kept/q=4"]);
    sleep(Duration::from_secs(6)).await;
    assert_eq!(history().await?, ["r/kept/q=3", "r/kept/q=2"]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_delete_hides_its_timestamps_whenever_they_are_written() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    users
        .mutate(Mutation::new("r").put_at("f", "q", 5, "five").delete_versions("f", "q", 10..=20))
        .await?;
    users.mutate(Mutation::new("r").put_at("f", "q", 15, "fifteen")).await?;
    let cells = users.get_row("r").await?;
    assert_eq!((cells[0].timestamp, &*cells[0].value), (5, &b"five"[..]));
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_scan_crosses_tablets_and_fetches_only_what_is_read() -> Result<()> {
    let cluster = builder(3).start().await?;
    let table = spread(&cluster).await?;
    fill(&table, (0..10).chain(30..40)).await?;
    assert_eq!(dump(&table, row(8)..row(31)).await?.len(), 3);
    assert_eq!(dump(&table, row(9)..=row(30)).await?.len(), 2);
    assert_eq!(dump(&table, row(5)..row(5)).await?.len(), 0);

    let second_batch = cluster.intercept(Call::NextBatch).table(table.id()).lose_request();
    let mut scanner = table.scan(Scan::new(..).batch_rows(2)).await?;
    for hits in [0, 0, 1] {
        scanner.next().await.unwrap()?;
        assert_eq!(second_batch.hits(), hits);
    }
    assert_eq!(scanner.into_vec().await?.len(), 17);
    cluster.shutdown().await
}

async fn concurrent_compare_and_set_loses_no_increment() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let start =
        || users.mutate_if([Condition::absent("f", "n")], Mutation::new("r").put("f", "n", [0]));
    assert_eq!((start().await?, start().await?), (true, false));

    let increment = |users: minicluster::Table| async move {
        loop {
            let old = users.get("r", "f", "n").await?.unwrap();
            let next = Mutation::new("r").put("f", "n", [old[0] + 1]);
            if users.mutate_if([Condition::equals("f", "n", old)], next).await? {
                return Result::<()>::Ok(());
            }
        }
    };
    let tasks = (0..20).map(|_| tokio::spawn(increment(users.clone())));
    try_join_all(tasks).await.unwrap().into_iter().collect::<Result<()>>()?;
    assert_eq!(users.get("r", "f", "n").await?.unwrap(), [20][..]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_batch_writer_stays_within_its_capacity_and_keeps_each_row_in_order() -> Result<()> {
    let cluster = builder(3).start().await?;
    let table = spread(&cluster).await?;
    let mut writer = table.batch_writer().capacity(1000);
    for number in (0..40).rev() {
        writer.write(Mutation::new(row(number)).put("f", "q", "early")).await?;
        writer.write(Mutation::new(row(number)).put("f", "q", row(number))).await?;
        assert!(writer.buffered_bytes() <= 1000);
        if number == 20 {
            cluster.server_for("spread", row(15)).await?.kill();
        }
    }
    writer.flush().await?;
    assert_eq!(writer.buffered_bytes(), 0);
    assert_filled(&table, 0..40).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_batch_writer_keeps_what_it_could_not_write() -> Result<()> {
    let cluster = builder(3).start().await?;
    spread(&cluster).await?;
    let table = cluster.client().with_timeout(Duration::from_secs(5)).table("spread").await?;
    let stuck = cluster.server_for("spread", row(15)).await?;
    let mutation = |number| Mutation::new(row(number)).put("f", "q", row(number));
    let mut writer = table.batch_writer();
    writer.write(mutation(5)).await?;
    writer.write(mutation(15)).await?;

    stuck.pause();
    assert_fails(writer.flush().await, ErrorKind::TimedOut, "which is paused");
    assert_eq!(writer.buffered_bytes(), mutation(15).size());
    stuck.resume();
    writer.flush().await?;
    assert_filled(&table, [5, 15]).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_client_looks_a_tablet_up_once_and_each_client_for_itself() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    fill(&users, [0]).await?;
    let (first, second) = (cluster.client().id(), cluster.new_client());
    let lookups =
        [first, second.id()].map(|id| cluster.intercept(Call::Scan).from(id).lose_reply());

    fill(&users, 1..5).await?;
    fill(&second.table("users").await?, 5..9).await?;
    assert_eq!(lookups.map(|trap| trap.hits()), [0, 1]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_flush_cannot_overtake_the_next() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let late = cluster.intercept(Call::Write).hold_request();
    let mut writer = users.batch_writer();
    writer.write(Mutation::new("r").put("f", "q", "deleted")).await?;
    tokio::time::timeout(Duration::from_secs(1), writer.flush()).await.unwrap_err();

    writer.write(Mutation::new("r").delete_row()).await?;
    writer.flush().await?;
    late.release();
    sleep(Duration::from_secs(1)).await;
    assert_filled(&users, []).await?;
    cluster.shutdown().await
}

#[tokio::test]
async fn a_loop_of_zookeeper_calls_starves_nobody() -> Result<()> {
    let cluster = builder(1).start().await?;
    let client = cluster.client();
    tokio::spawn(async move { client.create_table("late").await });
    let mut polls = 0..10_000;
    while cluster.client().list_tables().await?.is_empty() {
        polls.next().expect("the creation never got to run");
    }
    cluster.shutdown().await
}
