//! A reply's envelope tells a client where tablets have gone.

use minicluster::{Call, Client, Mutation, Result};

use crate::fixture::*;

/// What `operation` costs `client`: RPCs, lookups, hints followed and retries.
async fn cost<T>(client: &Client, operation: impl Future<Output = Result<T>>) -> Result<[u64; 4]> {
    let before = client.stats();
    operation.await?;
    let after = client.stats();
    Ok([
        after.rpcs - before.rpcs,
        after.lookups - before.lookups,
        after.hints_followed - before.hints_followed,
        after.retries - before.retries,
    ])
}

#[tokio::test(start_paused = true)]
async fn a_read_after_a_split_costs_one_rpc_and_replaces_the_parent() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let client = cluster.client();
    assert_eq!(cost(&client, fill(&users, 0..1)).await?, [2, 2, 0, 0]);
    users.split([3, 6].map(row)).await?;
    assert_eq!(cost(&client, users.get_row(row(4))).await?, [1, 0, 1, 0]);
    assert_eq!(cost(&client, fill(&users, [0, 4, 8])).await?, [3, 0, 0, 0]);

    users.merge(..).await?;
    assert_eq!(cost(&client, users.get_row(row(4))).await?, [1, 0, 1, 0]);
    assert_eq!(cost(&client, assert_filled(&users, [0, 4, 8])).await?, [1, 0, 0, 0]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_client_follows_a_tablet_from_server_to_server_without_a_lookup() -> Result<()> {
    let (cluster, users, _) = users_on(builder(3)).await?;
    fill(&users, 0..1).await?;
    users.move_tablet("", "tserver-2".parse()?).await?;
    users.move_tablet("", "tserver-0".parse()?).await?;
    assert_eq!(cost(&cluster.client(), assert_filled(&users, 0..1)).await?, [3, 0, 2, 2]);
    assert_eq!(cost(&cluster.client(), assert_filled(&users, 0..1)).await?, [1, 0, 0, 0]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_hint_that_leads_nowhere_ends_in_a_lookup() -> Result<()> {
    let (cluster, users, _) = users_on(builder(4)).await?;
    fill(&users, 0..1).await?;
    users.move_tablet("", "tserver-2".parse()?).await?;
    users.move_tablet("", "tserver-3".parse()?).await?;
    cluster.node("tserver-2")?.kill();
    assert_eq!(cost(&cluster.client(), users.get_row(row(0))).await?, [4, 1, 1, 2]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_batch_is_repeated_only_for_the_daughter_that_has_left() -> Result<()> {
    let (cluster, users, _) = users_on(builder(3)).await?;
    fill(&users, 0..1).await?;
    users.split([3, 6].map(row)).await?;
    users.move_tablet(row(4), "tserver-2".parse()?).await?;

    let mut writer = users.batch_writer();
    for row in (1..9).map(row) {
        writer.write(Mutation::new(&row).put("f", "q", &row)).await?;
    }
    assert_eq!(cost(&cluster.client(), writer.flush()).await?, [2, 0, 1, 1]);
    assert_stored_once(&users, 0..9).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_late_hint_does_not_replace_a_newer_location() -> Result<()> {
    let (cluster, users, _) = users_on(builder(3)).await?;
    fill(&users, 0..1).await?;
    users.move_tablet("", "tserver-2".parse()?).await?;
    let late = cluster.intercept(Call::Get).hold_reply();
    let slow = background(&users, |users| async move { users.get_row(row(0)).await });
    late.reached().await?;
    users.move_tablet("", "tserver-0".parse()?).await?;
    users.get_row(row(0)).await?;

    late.release();
    assert_eq!(cost(&cluster.client(), slow).await?, [1, 0, 0, 1]);
    cluster.shutdown().await
}
