//! What Accumulo's clients have set up outlives the cluster, and this release.

use std::path::Path;

use super::*;
use crate::front_end::fixtures;

const FIXTURE: &str = "format-2-accumulo";
const VERSIONING: &str = "30,org.apache.accumulo.core.iterators.user.VersioningIterator";
/// `TablePermission` in Accumulo.
const READ: i8 = 2;

/// Some of the cells are flushed, and the others are only in a log.
async fn write(directory: &Path) {
    let fixture =
        Fixture::start(MiniCluster::builder().directory(directory).tablet_servers(1)).await;
    let mut manager = fixture.manager().await;
    manager
        .expect(
            "fate:executeFateOperation",
            fixture.operation(CREATE_NAMESPACE, &["shop"], Properties::new()),
        )
        .await;
    let inherited = fixture
        .as_root(2)
        .with(3, "shop".to_owned())
        .with(4, "table.iterator.scan.vers".to_owned());
    manager.expect("mgr:setNamespaceProperty", inherited.with(5, VERSIONING.to_owned())).await;
    let own = [("table.iterator.scan.vers.opt.maxVersions".into(), "3".into())].into();
    let tablet = fixture.create("shop.orders", "LOGICAL", own).await;

    let mut server = fixture.server_of("shop.orders").await;
    let ada = fixture.as_root(6).with(2, "ada".to_owned());
    server.expect("client:createLocalUser", ada.clone().with(3, "analytical".to_owned())).await;
    server
        .expect("client:grantTablePermission", ada.with(3, "shop.orders".to_owned()).with(4, READ))
        .await;
    server
        .expect(
            "client:changeAuthorizations",
            fixture.as_root(5).with(2, "ada".to_owned()).with(3, texts(&["A"])),
        )
        .await;
    for value in ["first", "second"] {
        for (row, timestamp) in [("a", Some(-1)), ("a", Some(2)), ("b", None)] {
            server
                .expect("tablet:update", fixture.update(&tablet, put(row, timestamp, value)))
                .await;
        }
        if value == "first" {
            fixture.cluster.client().table("shop.orders").await.unwrap().flush().await.unwrap();
        }
    }
    fixture.cluster.tablet_servers()[0].kill();
    fixture.cluster.shutdown().await.unwrap();
}

async fn check(directory: &Path) {
    let fixture = Fixture::start(MiniCluster::builder().directory(directory)).await;
    let (tablet, mut server) =
        (fixture.whole("shop.orders").await, fixture.server_of("shop.orders").await);
    server.expect("tablet:update", fixture.update(&tablet, put("c", None, "third"))).await;
    let by_ada = fixture
        .scan(&tablet)
        .with(1, fixture.credentials("ada", "analytical"))
        .with(8, texts(&["A"]));
    let expected =
        ["a@2=second", "a@2=first", "a@-1=second", "b@6=second", "b@3=first", "c@7=third"];
    assert_eq!(server.entries(by_ada).await, expected);
    fixture.cluster.shutdown().await.unwrap();
}

#[tokio::test]
async fn cells_logical_time_properties_and_users_outlive_a_restart() {
    let directory = tempfile::tempdir().unwrap();
    write(directory.path()).await;
    check(directory.path()).await;
}

#[tokio::test]
async fn the_fixture_opens() {
    check(fixtures::copy_of(FIXTURE).path()).await;
}

#[tokio::test]
#[ignore = "writes a directory in tests/fixtures, which must not exist"]
async fn write_the_fixture() {
    assert!(!fixtures::path(FIXTURE).exists());
    write(&fixtures::path(FIXTURE)).await;
}
