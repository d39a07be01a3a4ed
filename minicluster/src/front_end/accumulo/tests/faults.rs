//! What the protocol promises a client whose server or manager is in trouble.

use super::*;
use crate::node::Breakpoint;

#[tokio::test]
async fn a_zombie_acknowledges_no_write() {
    let (fixture, tablet) = Fixture::with_table().await;
    let (zombie, mut stale) =
        (fixture.cluster.server_for("t", "").await.unwrap(), fixture.server_of("t").await);
    stale.expect("tablet:update", fixture.update(&tablet, put("a", Some(1), "before"))).await;
    zombie.suppress_halt();
    zombie.delete_lock().await.unwrap();
    fixture.cluster.settle().await.unwrap();

    let mut reply = stale
        .call("tablet:update", fixture.update(&tablet, put("b", Some(1), "after")))
        .await
        .unwrap();
    let not_serving = reply.body.take::<Struct>(2).and_then(|mut it| it.take(1));
    assert_eq!(not_serving, Some(tablet.clone()));
    assert_eq!(fixture.server_of("t").await.entries(fixture.scan(&tablet)).await, ["a@1=before"]);
}

#[tokio::test]
async fn an_update_cannot_be_cancelled_while_it_commits_nor_commit_once_cancelled() {
    let (fixture, tablet) = Fixture::with_table().await;
    let (mut writer, mut other) = (fixture.server_of("t").await, fixture.server_of("t").await);
    let start = async |writer: &mut Connection, row| {
        let id: i64 =
            writer.expect("tablet:startUpdate", fixture.as_root(1)).await.take(0).unwrap();
        let mutations = Struct::default()
            .with(2, id)
            .with(3, tablet.clone())
            .with(4, vec![put(row, Some(1), "v")]);
        writer.send("tablet:applyUpdates", Kind::Oneway, mutations).await;
        writer.expect("client:ping", Struct::default()).await;
        (Struct::default().with(1, id), Struct::default().with(2, id))
    };

    let (close, cancel) = start(&mut writer, "committed").await;
    let syncing = fixture.cluster.at(Breakpoint::BeforeLogSync).hold();
    writer.send("tablet:closeUpdate", Kind::Call, close).await;
    syncing.reached().await.unwrap();
    assert_eq!(other.expect("tablet:cancelUpdate", cancel).await.take(0), Some(false));
    syncing.release();
    assert!(writer.receive().await.unwrap().body.take::<Struct>(0).is_some());

    let (close, cancel) = start(&mut writer, "cancelled").await;
    assert_eq!(other.expect("tablet:cancelUpdate", cancel).await.take(0), Some(true));
    let no_such_session =
        writer.call("tablet:closeUpdate", close).await.unwrap().body.take::<Struct>(1);
    assert!(no_such_session.is_some());
    assert_eq!(other.entries(fixture.scan(&tablet)).await, ["committed@1=v"]);
}

#[tokio::test]
async fn an_operation_that_is_sent_again_to_the_next_manager_happens_once() {
    let (fixture, _) = Fixture::with_table().await;
    let operations = [
        fixture.operation(CREATE_NAMESPACE, &["shop"], Properties::new()),
        fixture.operation(
            CREATE_TABLE,
            &["shop.users", "MILLIS", "ONLINE", "0"],
            Properties::new(),
        ),
    ];
    let (deposed, mut stale) =
        (fixture.cluster.active_manager().await.unwrap(), fixture.manager().await);
    for operation in &operations {
        stale.expect("fate:executeFateOperation", operation.clone()).await;
    }
    deposed.suppress_halt();
    deposed.delete_lock().await.unwrap();
    fixture.cluster.settle().await.unwrap();

    for operation in operations {
        fixture.manager().await.expect("fate:executeFateOperation", operation).await;
    }
    let late = fixture.operation(CREATE_NAMESPACE, &["late"], Properties::new());
    assert_eq!(stale.call("fate:executeFateOperation", late).await, None);
}

#[tokio::test]
async fn a_scan_whose_client_stops_calling_holds_up_no_write() {
    let (fixture, tablet) = Fixture::with_table().await;
    let (mut writer, mut reader) = (fixture.server_of("t").await, fixture.server_of("t").await);
    let syncing = fixture.cluster.at(Breakpoint::BeforeLogSync).hold();
    writer.send("tablet:update", Kind::Call, fixture.update(&tablet, put("a", Some(1), "v"))).await;
    syncing.reached().await.unwrap();
    // It waits for that write, so all it gets is a heartbeat.
    assert_eq!(reader.entries(fixture.scan(&tablet).with(9, true)).await, [""; 0]);
    syncing.release();
    writer.receive().await.unwrap();
    let later = writer.expect("tablet:update", fixture.update(&tablet, put("b", Some(1), "v")));
    timeout(PATIENCE / 2, later).await.unwrap();
}
