//! The client of HBase under minicluster's own hooks. `tests/hbase_client` has what a real HBase can show too.

use std::time::Duration;

use minicluster::hbase::{self, Condition, Get, Increment, Put, TableDescriptor};
use minicluster::{Breakpoint, Call, MiniCluster, NodeId, Result};

use crate::fixture::*;

async fn start() -> Result<(MiniCluster, hbase::Client, hbase::Table)> {
    let cluster = builder(2).managers(2).start().await?;
    let client = cluster.hbase_client();
    client.admin().create_table(&TableDescriptor::new("t").family("f")).await?;
    let table = client.table("t");
    table.get(Get::new("r")).await?;
    Ok((cluster, client, table))
}

fn put(row: &str) -> Put {
    Put::new(row).column("f", "q", "v")
}

on_every_runtime!(each_client_is_a_party_of_its_own);

async fn each_client_is_a_party_of_its_own() -> Result<()> {
    let (cluster, client, _) = start().await?;
    cluster.partition(client.user(), "everyone")?;
    let cut_off = client
        .with_timeout(Duration::from_millis(50))
        .table("t")
        .get(Get::new("r"))
        .await
        .unwrap_err();
    assert!(cut_off.is_retryable() && !cut_off.may_have_applied(), "{cut_off:?}");

    let from_first =
        cluster.intercept(Call::Write).from(client.user().parse::<NodeId>()?).observe();
    cluster.hbase_client().table("t").put(put("r")).await?;
    assert_eq!(from_first.hits(), 0);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_check_and_mutate_without_an_answer_is_not_repeated() -> Result<()> {
    let (cluster, _, table) = start().await?;
    let _lost =
        cluster.intercept(Call::Write).table(cluster.client().table("t").await?.id()).lose_reply();
    let error = table.check_and_mutate(Condition::absent("f", "q"), [put("r")]).await.unwrap_err();
    assert!(
        error.kind() == hbase::ErrorKind::UnknownOutcome && error.may_have_applied(),
        "{error:?}"
    );
    assert!(!table.get(Get::new("r")).await?.is_empty());
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_increment_counts_once_although_its_server_dies_before_it_answers() -> Result<()> {
    let (cluster, _, table) = start().await?;
    let death = cluster.at(Breakpoint::AfterLogSync).row("r").kill();
    let total = table.increment(Increment::new("r").column("f", "n", 1)).await?;
    assert_eq!((death.hits(), total.counter("f", "n")), (1, Some(1)));
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_table_is_created_once_although_the_answer_is_lost() -> Result<()> {
    let (cluster, client, _) = start().await?;
    let lost = cluster.intercept(Call::Admin).from(client.user().parse()?).lose_reply();
    client.admin().create_table(&TableDescriptor::new("u").family("f")).await?;
    assert_eq!(lost.hits(), 1);
    cluster.active_manager().await?.kill();
    assert_eq!(client.admin().list_tables().await?, ["t", "u"]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_nodes_client_calls_in_its_name_and_dies_with_it() -> Result<()> {
    let (cluster, _, table) = start().await?;
    let writes = cluster.intercept(Call::Write).row("r").always().observe();
    let node = cluster.spawn_app(|node| async move {
        let table = node.hbase_client().table("t");
        while table.put(put("r")).await.is_ok() {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        Err("a put has failed")
    });
    assert_eq!(writes.reached().await?.node, node.id());
    idle().await;
    node.kill();
    table.put(put("other")).await?;
    tokio::time::sleep(Duration::from_secs(60)).await;
    assert_eq!(writes.hits(), 1);
    cluster.shutdown().await
}
