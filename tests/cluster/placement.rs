//! Balancing, and stopping servers gracefully.

use minicluster::{ErrorKind, NodeState, Result, Table};
use tokio::time::sleep;

use crate::fixture::*;

/// How many of the table's tablets each of the first three servers has.
async fn shares(table: &Table) -> Result<[usize; 3]> {
    let tablets = table.tablets().await?;
    let on =
        |name: &str| tablets.iter().filter(|tablet| tablet.server == name.parse().ok()).count();
    Ok(["tserver-0", "tserver-1", "tserver-2"].map(on))
}

#[tokio::test(start_paused = true)]
async fn tablets_even_out_by_themselves_unless_that_is_switched_off() -> Result<()> {
    for is_on in [true, false] {
        let (cluster, users, _) = users_on(builder(2).balancing(is_on)).await?;
        fill(&users, 0..8).await?;
        users.split((1..8).map(row)).await?;
        cluster.add_tablet_server().await?;
        sleep(MAINTENANCE).await;
        assert_eq!(shares(&users).await?, if is_on { [2, 3, 3] } else { [0, 8, 0] });

        cluster.client().balance().await?;
        assert_eq!(shares(&users).await?, [2, 3, 3], "the first also has the metadata tablet");
        let unloads = count!(cluster, TabletUnloaded { .. });
        sleep(3 * MAINTENANCE).await;
        assert_eq!(count!(cluster, TabletUnloaded { .. }), unloads);
        assert_stored_once(&users, 0..8).await?;
        cluster.shutdown().await?;
    }
    Ok(())
}

on_every_runtime!(a_rolling_restart_under_traffic_replays_no_log);

async fn a_rolling_restart_under_traffic_replays_no_log() -> Result<()> {
    let cluster = builder(3).start().await?;
    let table = spread(&cluster).await?;
    let writes =
        background(
            &table,
            |table| async move { fill(&table, (0..120).map(|n| n * 7 % 120)).await },
        );
    for server in cluster.tablet_servers() {
        cluster.client().stop_server(server.id()).await?;
        assert_eq!(server.state(), NodeState::Exited);
        server.restart().await?;
    }
    writes.await?;
    assert_eq!(
        count!(cluster, TabletLoaded { replayed: 1.., .. }) + count!(cluster, LogClosed { .. }),
        0
    );
    assert_filled(&table, 0..120).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn the_last_server_is_never_stopped() -> Result<()> {
    let cluster = builder(2).start().await?;
    let (client, table) = (cluster.client(), spread(&cluster).await?);
    fill(&table, 0..40).await?;
    let [first, second] = ["tserver-0".parse()?, "tserver-1".parse()?];
    let (stopped, refused) =
        tokio::join!(biased; client.stop_server(first), client.stop_server(second));
    stopped?;
    assert_fails(refused, ErrorKind::InvalidState, "no other server");
    assert_fails(client.stop_server(first).await, ErrorKind::InvalidState, "holds no lock");
    assert_fails(
        client.stop_server("manager-0".parse()?).await,
        ErrorKind::InvalidInput,
        "manager-0",
    );

    assert_eq!(files(&cluster, "/logs/tserver-0.1").await?, [""; 0]);
    assert_stored_once(&table, 0..40).await?;
    cluster.shutdown().await
}
