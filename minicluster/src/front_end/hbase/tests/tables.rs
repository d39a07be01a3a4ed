//! HBase's tables are the cluster's.

use super::*;
use crate::client::{FamilyOptions, Mutation};
use crate::error::{ErrorKind, Result};

#[tokio::test]
async fn a_dropped_family_is_empty_for_every_client_even_when_it_is_added_again() -> Result<()> {
    let cluster = builder().start().await?;
    let (_, mut master) = cluster.master(None).await;
    master.run("CreateTable", &create("users", &["info", "old"], 0)).await.unwrap();
    let (users, table) = (cluster.client().table("users").await?, TableName::new("users"));
    users
        .mutate(Mutation::new("ada").put("info", "n", "kept").put_at("old", "n", 1 << 62, "gone"))
        .await?;
    users.disable().await?;

    let delete = pb::DeleteFamilyRequest {
        table: table.clone(),
        family: "old".into(),
        ..Default::default()
    };
    master.run("DeleteColumn", &delete).await.unwrap();
    master
        .run("AddColumn", &pb::FamilyRequest { table, family: family("old"), ..Default::default() })
        .await
        .unwrap();
    assert_eq!(users.get_row("ada").await.unwrap_err().kind(), ErrorKind::TableDisabled);
    let table = TableName::new("users");
    master.run("EnableTable", &pb::TableRequest { table, ..Default::default() }).await.unwrap();
    users.put("ada", "old", "n", "new").await?;
    let values: Vec<_> = users.get_row("ada").await?.into_iter().map(|cell| cell.value).collect();
    assert_eq!(values, ["kept", "new"]);
    cluster.shutdown().await
}

#[tokio::test]
async fn a_fast_counter_does_not_outrun_a_delete_nor_a_delete_the_next_put() -> Result<()> {
    let cluster = builder().start().await?;
    let users = cluster.client().create_table("users").await?;
    let (region, _, mut connection) = cluster.region("users").await;
    let action = |kind, value: &[u8]| pb::multi_request::Action {
        mutation: Some(mutate(&region, kind, value, 0).mutation),
        ..Default::default()
    };
    let multi = |actions| pb::MultiRequest {
        batches: vec![pb::multi_request::Batch {
            region: region.clone(),
            actions,
            ..Default::default()
        }],
        ..Default::default()
    };
    connection
        .run("Multi", &multi(vec![action(Kind::Increment, &1_i64.to_be_bytes()); 2000]))
        .await
        .unwrap();
    assert_eq!(users.increment("ada", "info", "n", 0).await?, 2000);
    users.delete_row("ada").await?;
    assert_eq!(connection.get(&region).await, Ok(Vec::new()));

    let one = 1_i64.to_be_bytes();
    let delete_row =
        pb::Mutation { row: "ada".into(), kind: Kind::Delete.into(), ..Default::default() };
    let delete_row = pb::multi_request::Action { mutation: Some(delete_row), ..Default::default() };
    for _ in 0..20 {
        let mut actions = vec![delete_row.clone()];
        actions.extend(vec![action(Kind::Increment, &one); 10]);
        connection.run("Multi", &multi(actions)).await.unwrap();
        assert_eq!(connection.get(&region).await.unwrap(), [&10_i64.to_be_bytes()[..]]);
        connection.run("Multi", &multi(vec![action(Kind::Put, b"reset")])).await.unwrap();
        assert_eq!(connection.get(&region).await.unwrap(), ["reset"]);
    }
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn the_balancers_switch_overrides_the_builder() -> Result<()> {
    let cluster = MiniCluster::builder().in_memory().balancing(false).start().await?;
    let users = cluster
        .client()
        .create_table_with("users", crate::client::TableOptions::new().splits(["m"]))
        .await?;
    let newcomer = Some(cluster.add_tablet_server().await?.id());
    let has_moved = async || {
        tokio::time::sleep(2 * cluster.world().config.maintenance_period).await;
        users.tablets().await.unwrap().iter().any(|tablet| tablet.server == newcomer)
    };
    assert!(!has_moved().await);
    let (path, on) = ("/minicluster/balancing", crate::schema::record::encode(&true));
    cluster.connect_zookeeper().create(path, on, zk_emulator::CreateMode::Persistent).await?;
    assert!(has_moved().await);
    cluster.shutdown().await
}

#[tokio::test]
async fn each_call_makes_one_version_and_none_is_ahead_of_the_clock() -> Result<()> {
    let cluster = builder().start().await?;
    let options =
        crate::client::TableOptions::new().default_family(FamilyOptions::new().max_versions(1000));
    let users = cluster.client().create_table_with("users", options).await?;
    let (region, _, mut connection) = cluster.region("users").await;
    let put = mutate(&region, Kind::Put, b"", 0);
    for _ in 0..30 {
        connection.run("Mutate", &put).await.unwrap();
    }
    let actions =
        vec![pb::multi_request::Action { mutation: Some(put.mutation), ..Default::default() }; 900];
    let batches = vec![pb::multi_request::Batch { region, actions, ..Default::default() }];
    connection.run("Multi", &pb::MultiRequest { batches, ..Default::default() }).await.unwrap();

    let cells = users.scan(crate::client::Scan::new(..).versions(1000)).await?.into_vec().await?;
    assert_eq!(cells.len(), 31);
    assert!(cells[0].timestamp <= cluster.world().clock.millis());
    cluster.shutdown().await
}

#[tokio::test]
async fn a_table_of_the_rust_clients_keeps_its_undeclared_families_through_an_alteration()
-> Result<()> {
    let cluster = builder().start().await?;
    cluster.client().create_table("users").await?.put("ada", "info", "n", "kept").await?;
    let add = pb::FamilyRequest {
        table: TableName::new("users"),
        family: family("new"),
        ..Default::default()
    };
    cluster.master(None).await.1.run("AddColumn", &add).await.unwrap();
    let (region, _, mut connection) = cluster.region("users").await;
    assert_eq!(connection.get(&region).await.unwrap(), ["kept"]);
    cluster.shutdown().await
}

#[tokio::test]
async fn a_family_takes_no_writes_while_it_is_being_erased() -> Result<()> {
    let cluster = builder().start().await?;
    let (_, mut master) = cluster.master(None).await;
    master.run("CreateTable", &create("users", &["info", "other"], 0)).await.unwrap();
    let (region, _, mut connection) = cluster.region("users").await;
    let held = cluster.intercept(crate::node::Call::Compact).hold_reply();
    let delete = pb::DeleteFamilyRequest {
        table: TableName::new("users"),
        family: "info".into(),
        ..Default::default()
    };
    master.send("DeleteColumn", &delete).await;
    held.reached().await?;
    let put = connection.run("Mutate", &mutate(&region, Kind::Put, b"late", 0)).await;
    assert_throws(put, "NoSuchColumnFamilyException", "info");
    held.release();
    master.receive::<pb::Empty>().await.unwrap();
    cluster.shutdown().await
}

#[tokio::test]
async fn a_reverse_scan_of_meta_goes_on_beyond_the_regions_of_a_lookup() -> Result<()> {
    let cluster = builder().start().await?;
    let splits = (10..40).map(|row| row.to_string());
    let options = crate::client::TableOptions::new().splits(splits);
    cluster.client().create_table("before").await?;
    cluster.client().create_table_with("t", options).await?;
    let port = cluster.port_of(cluster.metadata_server().await?.id()).await;
    let mut connection = Connection::to(&port, "ClientService").await;
    let region =
        Some(RegionSpecifier { value: "hbase:meta,,1".into(), ..cluster.region("t").await.0 });
    let mut keys = async |scan| {
        let (region, scan) = (region.clone(), Some(scan));
        let request = pb::ScanRequest { region, scan, results: Some(100), ..Default::default() };
        let rows = connection.call::<pb::ScanResponse>("Scan", &request).await.unwrap().rows;
        Vec::from_iter(rows.into_iter().map(|row| row.cells[0].row.clone()))
    };
    // `before` and `hbase:namespace` have a row for their state and one for their region, and `t`
    // has a row for its state.
    let others = 5;
    for (row, regions) in [("t,355,99999999999999", 27), ("t,35,0", 26), ("t,,99999999999999", 1)] {
        let mut reversed =
            keys(pb::Scan { start: row.into(), is_reversed: true, ..Default::default() }).await;
        reversed.reverse();
        assert_eq!(reversed, keys(pb::Scan { stop: row.into(), ..Default::default() }).await);
        assert_eq!(reversed.len(), others + regions);
    }
    cluster.shutdown().await
}
