//! Each hook acts on the HBase ports as on the rest of the node.

use futures_util::FutureExt;

use super::*;
use crate::error::Result;
use crate::node::Breakpoint;
use crate::schema::Step;

#[tokio::test]
async fn a_pause_or_a_partition_stalls_a_call_and_a_kill_closes_the_socket() -> Result<()> {
    let cluster = builder().start().await?;
    cluster.client().create_table("users").await?.put("ada", "info", "n", "1").await?;
    let (region, host, mut connection) = cluster.region("users").await;
    let (_, mut bystander) = cluster.master(None).await;

    for is_pause in [true, false] {
        if is_pause {
            host.pause().check()?
        } else {
            cluster.partition(host.id(), "client-1")?
        }
        connection.send("Get", &get(&region)).await;
        // Calls that were sent later have had time to come back.
        for _ in 0..5 {
            bystander.run("IsMasterRunning", &pb::Empty {}).await.unwrap();
        }
        assert!(connection.0.peek(&mut [0]).now_or_never().is_none());
        cluster.heal_all().await?;
        assert_eq!(connection.receive::<pb::GetResponse>().await.unwrap().row.cells[0].value, "1");
    }
    host.kill();
    assert!(connection.is_closed().await);
    cluster.shutdown().await
}

#[tokio::test]
async fn a_zombie_reads_stale_but_neither_writes_nor_rejects_a_condition() -> Result<()> {
    let cluster = builder().start().await?;
    let users = cluster.client().create_table("users").await?;
    users.put("ada", "info", "n", "old").await?;
    let (region, zombie, mut connection) = cluster.region("users").await;
    zombie.suppress_halt();
    zombie.delete_lock().await?;
    cluster.settle().await?;
    users.put("ada", "info", "n", "new").await?;

    assert_eq!(connection.get(&region).await.unwrap(), ["old"]);
    let put = mutate(&region, Kind::Put, b"lost", 0);
    let absent = pb::NamedBytes {
        name: "org.apache.hadoop.hbase.filter.BinaryComparator".into(),
        value: b"\x0a\0"[..].into(),
    };
    let condition = pb::Condition {
        row: "ada".into(),
        family: "info".into(),
        qualifier: "n".into(),
        comparator: Some(absent.encode_to_vec().into()),
        ..Default::default()
    };
    let conditional = pb::MutateRequest { condition: Some(condition), ..put.clone() };
    for request in [&put, &conditional, &mutate(&region, Kind::Increment, ONE, 0)] {
        assert_throws(connection.run("Mutate", request).await, "NotServingRegionException", "lock");
    }
    let (_, _, mut successor) = cluster.region("users").await;
    assert!(
        !successor.call::<pb::MutateResponse>("Mutate", &conditional).await.unwrap().is_applied
    );
    assert_eq!(successor.get(&region).await.unwrap(), ["new"]);
    cluster.shutdown().await
}

#[tokio::test]
async fn a_region_that_has_moved_split_or_been_renamed_is_not_served_under_its_old_name()
-> Result<()> {
    let cluster = builder().start().await?;
    let users = cluster.client().create_table("users").await?;
    let (whole, host, mut connection) = cluster.region("users").await;
    let other = cluster.tablet_servers().into_iter().find(|it| it.id() != host.id()).unwrap().id();
    users.move_tablet("", other).await?;
    let hint = format!("port={} ", cluster.port_of(other).await.port);
    assert_throws(connection.get(&whole).await, "RegionMovedException", &hint);

    users.split(["m"]).await?;
    let (half, _, mut connection) = cluster.region("users").await;
    assert_throws(connection.get(&whole).await, "NotServingRegionException", "is not on");
    assert_eq!(connection.get(&half).await, Ok(Vec::new()));

    cluster.client().rename_table("users", "people").await?;
    assert_throws(connection.get(&half).await, "NotServingRegionException", "is not on");
    assert_eq!(connection.get(&cluster.region("people").await.0).await, Ok(Vec::new()));
    cluster.shutdown().await
}

#[tokio::test]
async fn a_scanner_numbers_its_calls_and_leaves_nothing_open() -> Result<()> {
    let cluster = builder().start().await?;
    let users = cluster.client().create_table("users").await?;
    for row in ["a", "b", "c"] {
        users.put(row, "info", "n", "").await?;
    }
    let (region, host, mut connection) = cluster.region("users").await;
    let open = pb::ScanRequest {
        region: Some(region),
        scan: Some(pb::Scan::default()),
        ..Default::default()
    };
    let scanner = connection.call::<pb::ScanResponse>("Scan", &open).await.unwrap().scanner;
    let mut next = async |sequence, renew| {
        let request =
            pb::ScanRequest { scanner, sequence: Some(sequence), renew, ..Default::default() };
        let rows = connection.call::<pb::ScanResponse>("Scan", &request).await?.rows;
        Ok(rows.into_iter().map(|row| row.cells[0].row.clone()).collect::<Vec<_>>())
    };
    assert_eq!(next(0, false).await.unwrap(), ["b"]);
    assert_throws(next(0, false).await, "OutOfOrderScannerNextException", "expects call 1");
    assert_eq!((next(1, true).await, host.open_scanners()), (Ok(Vec::new()), 1));
    assert_eq!(next(2, false).await.unwrap(), ["c"]);
    // An empty success here would lose the last row of a client that never got it.
    assert_throws(next(2, false).await, "OutOfOrderScannerNextException", "expects call 3");
    assert_eq!((next(3, false).await, host.open_scanners()), (Ok(Vec::new()), 0));
    cluster.shutdown().await
}

#[tokio::test]
async fn the_next_master_finishes_a_creation_and_a_deposed_one_sends_clients_away() -> Result<()> {
    let cluster = builder().start().await?;
    let (name, mut old) = cluster.master(None).await;
    let (request, held) = (
        create("users", &["info"], 7),
        cluster.at(Breakpoint::AfterStep(Step::WriteTablets)).hold(),
    );
    old.send("CreateTable", &request).await;
    let manager = cluster.node(held.reached().await?.node)?;
    manager.suppress_halt();
    manager.delete_lock().await?;
    held.release();
    assert_throws(old.receive::<pb::Empty>().await, "ServerNotRunningYetException", "lock");
    assert_throws(
        old.run("IsMasterRunning", &pb::Empty {}).await,
        "ServerNotRunningYetException",
        "lock",
    );

    let (_, mut new) = cluster.master(Some(&name)).await;
    new.run("CreateTable", &request).await.unwrap();
    assert_throws(
        new.run("CreateTable", &create("users", &["info"], 8)).await,
        "TableExistsException",
        "users",
    );
    assert_eq!(cluster.client().list_tables().await?, ["users"]);
    cluster.shutdown().await
}
