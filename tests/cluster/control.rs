//! Commands other than those for traps, the clock and ZooKeeper.

use std::time::Duration;

use minicluster::control::{Command, EventQuery, Reply};
use minicluster::status::EventRecord;
use minicluster::{ErrorKind, EventKind, MiniCluster, NodeState, Result, Scan, TableOptions};
use tokio::time::{Instant, sleep, timeout};

use crate::fixture::*;

async fn events(cluster: &MiniCluster, query: EventQuery) -> Result<(Vec<EventRecord>, u64, u64)> {
    match cluster.execute(Command::Events(query)).await? {
        Reply::Events { events, next, missed, .. } => Ok((events, next, missed)),
        other => panic!("{other:?}"),
    }
}

#[tokio::test(start_paused = true)]
async fn an_event_is_awaited_from_a_cursor_and_has_typed_fields() -> Result<()> {
    let cluster = builder(2).start().await?;
    let options = TableOptions::new().splits([b"\xff"]);
    cluster.client().create_table_with("users", options).await?.put("ada", "f", "q", "").await?;
    let (none, cursor, _) = events(&cluster, EventQuery::default()).await?;
    assert_eq!(none, []);

    let server = cluster.server_for("users", "ada").await?;
    server.kill_silently();
    let loaded = EventQuery::since(cursor).kind("TabletLoaded").table("users");
    assert_eq!(events(&cluster, loaded.clone().wait(Duration::from_secs(5))).await?.0, []);
    let (found, next, _) = events(&cluster, loaded.wait(Duration::from_secs(60))).await?;
    let [loaded] = &found[..] else { panic!("{found:?}") };
    let json = serde_json::to_value(loaded).unwrap();
    let tablet = serde_json::json!({"table": "users", "table_id": 1, "start": "", "end": {"base64": "/w=="}});
    assert_eq!((&json["tablet"], &json["replayed"], next), (&tablet, &1.into(), loaded.index + 1));
    assert_eq!(&serde_json::from_value::<EventRecord>(json).unwrap(), loaded);

    let (own, ..) = events(&cluster, EventQuery::since(cursor).node(server.id())).await?;
    assert_eq!(Vec::from_iter(own.iter().map(|it| it.fields.state)), [Some(NodeState::Killed)]);
    let stranger = events(&cluster, EventQuery::default().node("tserver-2".parse()?)).await;
    assert_fails(stranger, ErrorKind::InvalidInput, "tserver-0, tserver-1");
    let misspelled = events(&cluster, EventQuery::default().kind("Loaded")).await;
    assert_fails(misspelled, ErrorKind::InvalidInput, "TabletLoaded, LoadFailed");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_cursor_that_has_fallen_behind_is_told_how_far() -> Result<()> {
    let cluster = builder(2).event_capacity(5).start().await?;
    let (found, next, missed) = events(&cluster, EventQuery::since(1)).await?;
    assert_eq!((found.len(), missed), (5, next - 6));
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_misspelled_node_is_told_the_valid_ones() -> Result<()> {
    let cluster = builder(2).start().await?;
    for name in ["tserver-2", "tserver0"] {
        let valid = "has manager-0, tserver-0, tserver-1";
        assert_fails(cluster.node(name), ErrorKind::InvalidInput, valid);
        assert_fails(cluster.partition(name, "everyone"), ErrorKind::InvalidInput, valid);
    }
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_tablet_is_forgotten_or_disowned_by_its_row() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    fill(&users, 0..3).await?;
    let (table, row) = (|| "users".into(), || "".into());
    let commands = [
        Command::ForgetTablet { table: table(), row: row() },
        Command::DisownTablet { table: table(), row: row() },
    ];
    for (done, command) in commands.into_iter().enumerate() {
        let host = cluster.server_for("users", "").await?.id();
        assert!(
            matches!(cluster.execute(command).await?, Reply::Node { node, .. } if node == host)
        );
        sleep(MAINTENANCE).await;
        cluster.settle().await?;
        assert_eq!(count!(cluster, TabletRepaired { .. }), done + 1);
        assert_filled(&users, 0..3).await?;
    }
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn scanners_expire_on_command_and_say_so() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, 0..9).await?;
    let mut scanner = users.scan(Scan::new(..).batch_rows(1)).await?;
    let other = cluster.metadata_server().await?.id();
    for (node, expected) in [(Some(other), 0), (Some(server.id()), 1), (None, 0)] {
        let reply = cluster.execute(Command::ExpireScanners { node }).await?;
        assert!(matches!(reply, Reply::Count { count, .. } if count == expected), "{reply:?}");
    }
    scanner.next().await.unwrap()?;
    assert_fails(
        scanner.next().await.unwrap(),
        ErrorKind::ScannerExpired,
        "a hook expired its lease",
    );
    assert_eq!((server.open_scanners(), count!(cluster, ScannerExpired { .. })), (0, 1));
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn recovery_starts_when_the_session_of_a_paused_metadata_server_expires() -> Result<()> {
    for rpc_timeout in [7, 10, 25].map(Duration::from_secs) {
        let cluster = builder(3).rpc_timeout(rpc_timeout).start().await?;
        fill(&spread(&cluster).await?, (0..40).step_by(10)).await?;
        let mut events = cluster.events();
        cluster.metadata_server().await?.pause();
        let lost = events.wait_for(|it| matches!(it.kind, EventKind::ServerLost { .. })).await?;
        cluster.settle().await?;
        let loads = events
            .drain()?
            .into_iter()
            .filter(|it| matches!(it.kind, EventKind::TabletLoaded { .. }));
        let delays: Vec<_> = loads.map(|load| load.at - lost.at).collect();
        assert!(delays.len() > 1 && delays.iter().all(|it| it.as_millis() < 500), "{delays:?}");
        cluster.shutdown().await?;
    }
    Ok(())
}

fn faults(cluster: &MiniCluster) -> Vec<String> {
    let injected = events_where(cluster, |kind| matches!(kind, EventKind::FaultInjected { .. }));
    injected.iter().map(ToString::to_string).collect()
}

async fn assert_healed(cluster: &MiniCluster) {
    let status = cluster.status().await;
    assert!(status.nodes.iter().all(|node| node.condition() == "running"), "{status:?}");
    assert_eq!((status.links, status.problems), (vec![], vec![]));
}

#[tokio::test(start_paused = true)]
async fn a_nemesis_follows_its_seed_and_heals_at_the_end() -> Result<()> {
    let mut runs = Vec::new();
    for seed in [1, 1, 2] {
        let short = builder(3).managers(2).session_timeout(Duration::from_millis(1500));
        let (cluster, users, _) = users_on(short.rpc_timeout(Duration::from_secs(1))).await?;
        let writes = background(&users, async |users| {
            for number in 0..100 {
                fill(&users, [number]).await?;
                idle().await;
            }
            Result::<()>::Ok(())
        });
        cluster.execute(Command::Nemesis { seed, duration: Duration::from_secs(20) }).await?;
        assert_healed(&cluster).await;
        writes.await?;
        assert_filled(&users, 0..100).await?;
        runs.push(faults(&cluster));
        cluster.shutdown().await?;
    }
    assert!(runs[0].len() > 10 && runs[0] == runs[1] && runs[0] != runs[2], "{runs:#?}");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_nemesis_ends_when_its_caller_goes_or_the_cluster_is_healed() -> Result<()> {
    let cluster = builder(3).start().await?;
    let nemesis =
        || cluster.execute(Command::Nemesis { seed: 3, duration: Duration::from_secs(9000) });
    assert!(timeout(10 * MAINTENANCE, nemesis()).await.is_err());
    sleep(2 * MAINTENANCE).await;
    assert_healed(&cluster).await;

    let (started, before) = (Instant::now(), faults(&cluster).len());
    let heal = async {
        sleep(10 * MAINTENANCE).await;
        assert_fails(nemesis().await, ErrorKind::InvalidState, "a nemesis is running");
        cluster.heal_all().await
    };
    tokio::try_join!(nemesis(), heal)?;
    let after = faults(&cluster).len();
    sleep(10 * MAINTENANCE).await;
    assert!(0 < before && before < after && after == faults(&cluster).len());
    assert!(started.elapsed() < 30 * MAINTENANCE);
    assert_healed(&cluster).await;
    cluster.shutdown().await
}
