//! What HBase's clients have set up outlives the cluster, and this release.

use std::path::Path;

use super::*;
use crate::client::FamilyOptions;
use crate::error::Result;
use crate::front_end::fixtures;

const FORMAT: u8 = 2;

fn pair(key: &'static str, value: &'static str) -> pb::Pair {
    pb::Pair { key: key.into(), value: value.into() }
}

fn users() -> pb::CreateTableRequest {
    let mut request = create("shop:users", &["info", "visits"], 0);
    request.schema.attributes.push(pair("owner", "ada"));
    request.schema.families[1].attributes = vec![pair("TTL", "1"), pair("MIN_VERSIONS", "1")];
    request
}

/// HBase gives each attribute that a family was not created with its default.
fn as_hbase_describes(mut schema: pb::TableSchema) -> pb::TableSchema {
    let defaults = "BLOCKCACHE=true BLOCKSIZE=65536 BLOOMFILTER=ROW COMPRESSION=NONE \
        DATA_BLOCK_ENCODING=NONE INDEX_BLOCK_ENCODING=NONE IN_MEMORY=false KEEP_DELETED_CELLS=FALSE \
        MIN_VERSIONS=0 REPLICATION_SCOPE=0 TTL=2147483647 VERSIONS=1";
    for family in &mut schema.families {
        for (key, value) in defaults.split(' ').filter_map(|it| it.split_once('=')) {
            if family.attributes.iter().all(|given| given.key != key) {
                family.attributes.push(pair(key, value));
            }
        }
    }
    schema
}

fn sorted(mut schema: pb::TableSchema) -> pb::TableSchema {
    schema
        .families
        .iter_mut()
        .for_each(|family| family.attributes.sort_by_key(|it| it.key.clone()));
    schema
}

fn count(region: &RegionSpecifier, nonce: u64) -> pb::MutateRequest {
    let mut request = mutate(region, Kind::Increment, ONE, nonce);
    request.mutation.row = "counter".into();
    request
}

async fn write(directory: &Path) -> Result<()> {
    let cluster = builder().directory(directory).start().await?;
    let (_, mut master) = cluster.master(None).await;
    assert_throws(master.run("CreateTable", &users()).await, "NamespaceNotFoundException", "shop");
    for name in ["shop", "empty"] {
        let namespace = pb::Namespace { name: name.into(), ..Default::default() };
        let request = pb::NamespaceRequest { namespace, ..Default::default() };
        master.run("CreateNamespace", &request).await.unwrap();
    }
    master.run("CreateTable", &users()).await.unwrap();
    master.run("SetBalancerRunning", &pb::Flag { value: false }).await.unwrap();

    let users = cluster.client().table("shop:users").await?;
    users
        .alter(users.options().await?.family("info", FamilyOptions::new().max_versions(4)))
        .await?;
    users.split(["m"]).await?;
    users
        .mutate(crate::client::Mutation::new("ada").put_at("visits", "n", 1, "spared").put(
            "undeclared",
            "n",
            "hidden",
        ))
        .await?;
    cluster.client().create_table("implied:t").await?;

    // One nonce ends up in a file, and one in a log.
    for nonce in [1, 2] {
        users.flush().await?;
        let (region, _, mut connection) = cluster.region("shop:users").await;
        connection.increment(&count(&region, nonce)).await.unwrap();
    }
    cluster.shutdown().await
}

async fn check(directory: &Path, format: u8) -> Result<()> {
    let cluster = builder().directory(directory).start().await?;
    let ((_, mut master), nothing) = (cluster.master(None).await, pb::Empty {});
    let namespaces: pb::NamespaceNames = master.call("ListNamespaces", &nothing).await.unwrap();
    assert_eq!(namespaces.names, ["default", "empty", "hbase", "implied", "shop"]);
    let schemas: pb::TableSchemas = master.call("GetTableDescriptors", &nothing).await.unwrap();
    let mut expected = users().schema;
    expected.families[0].attributes.push(pair("VERSIONS", "4"));
    if format > 1 {
        expected.attributes.push(pair("hbase.store.file-tracker.impl", "DEFAULT"));
    }
    assert_eq!(sorted(schemas.schemas[1].clone()), sorted(as_hbase_describes(expected)));
    assert_eq!(master.call("IsBalancerEnabled", &nothing).await, Ok(pb::Flag { value: false }));

    let (region, _, mut connection) = cluster.region("shop:users").await;
    assert!(region.value.starts_with(b"shop:users,,4294967298."), "{region}");
    assert_eq!(connection.get(&region).await.unwrap(), ["spared"]);
    // The nonce in the file may have expired by now.
    let repeated = connection.increment(&count(&region, 2)).await;
    assert_eq!(repeated, Ok(if format > 1 { 2 } else { 1 }));
    cluster.shutdown().await
}

#[tokio::test]
async fn namespaces_descriptors_and_the_balancers_switch_outlive_a_restart() -> Result<()> {
    let directory = tempfile::tempdir().unwrap();
    write(directory.path()).await?;
    check(directory.path(), FORMAT).await
}

fn fixture(format: u8) -> String {
    format!("format-{format}-hbase")
}

#[tokio::test]
async fn the_fixture_of_each_format_opens() -> Result<()> {
    for format in 1..=FORMAT {
        check(fixtures::copy_of(&fixture(format)).path(), format).await?;
    }
    Ok(())
}

#[tokio::test]
#[ignore = "writes the newest format's directory in tests/fixtures, which must not exist"]
async fn write_the_fixture() -> Result<()> {
    let directory = fixtures::path(&fixture(FORMAT));
    assert!(!directory.exists());
    write(&directory).await
}
