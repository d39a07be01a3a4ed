//! The hooks themselves: traps, events, handles and shutdown.

use std::time::Duration;

use minicluster::zk::OpKind;
use minicluster::{
    Breakpoint, Call, ErrorKind, EventKind, FileKind, NodeState, Result, ServiceLock,
};

use crate::fixture::*;

on_every_runtime!(shutdown_succeeds_with_paused_held_and_zombie_nodes);

async fn shutdown_succeeds_with_paused_held_and_zombie_nodes() -> Result<()> {
    let (cluster, users, zombie) = users_on(builder(3).managers(2)).await?;
    zombie.suppress_halt();
    zombie.delete_lock().await?;
    cluster.settle().await?;
    let held = cluster.at(Breakpoint::BeforeLogSync).hold();
    let write = tokio::spawn(async move { fill(&users, [0]).await });
    held.reached().await?;
    cluster.active_manager().await?.pause();
    cluster.metadata_server().await?.pause();

    cluster.shutdown().await?;
    assert_fails(write.await.unwrap(), ErrorKind::Stopped, "shut down");
    assert_eq!(zombie.state(), NodeState::Killed);
    assert_fails(zombie.restart().await, ErrorKind::Stopped, "shut down");
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_hold_stops_one_task_and_a_pause_the_whole_node() -> Result<()> {
    for pauses in [false, true] {
        let (cluster, users, server) = users_on(builder(2)).await?;
        let impatient =
            cluster.client().with_timeout(Duration::from_secs(1)).table("users").await?;
        let trap = cluster.at(Breakpoint::AfterLogSync).on(server.id());
        let trap = if pauses { trap.pause() } else { trap.hold() };
        let look = async {
            assert_eq!(trap.reached().await?.table, Some(users.id()));
            let read = impatient.get_row(row(0)).await;
            assert_eq!(
                read.map_err(|e| e.kind()),
                if pauses { Err(ErrorKind::TimedOut) } else { Ok(vec![]) }
            );
            trap.release();
            server.resume().check()
        };
        tokio::try_join!(biased; fill(&users, [0]), look)?;
        assert_filled(&users, [0]).await?;
        cluster.shutdown().await?;
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_trap_takes_only_the_passes_that_it_was_set_for() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    let other = cluster.new_client().pinned_to(server.id());
    let pinned = other.table("users").await?;
    let trap = cluster.intercept(Call::Write).from(other.id()).to(server.id()).skip(1).times(2);
    let trap = trap.lose_request();

    let mut outcomes = Vec::new();
    for number in 0..4 {
        fill(&users, [10 + number]).await?;
        outcomes.push(fill(&pinned, [number]).await.is_ok());
    }
    assert_eq!((outcomes, trap.hits()), (vec![true, false, false, true], 2));
    assert_filled(&users, [0, 3, 10, 11, 12, 13]).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_server_whose_lock_request_goes_unanswered_queues_only_once() -> Result<()> {
    let cluster = builder(1).start().await?;
    let entry = "/minicluster/tservers/tserver-1.1";
    let create = cluster.intercept(Call::ZooKeeper(OpKind::Create));
    let lost = create.path_prefix(format!("{entry}/lock")).lose_reply();
    cluster.add_tablet_server().await?;

    let session = cluster.connect_zookeeper();
    assert_eq!((lost.hits(), session.get_children(entry).await?.len()), (1, 1));
    assert_eq!(ServiceLock::holder(&session, entry).await?.unwrap().1, "tserver-1.1");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_server_whose_pings_are_lost_loses_its_lock_and_halts() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, [0]).await?;
    let cut =
        |kind| cluster.intercept(Call::ZooKeeper(kind)).from(server.id()).always().lose_request();
    let _partition = [OpKind::Ping, OpKind::Exists].map(cut);

    let mut events = cluster.events();
    events
        .wait_for(|e| matches!(e.kind, EventKind::Stopped { state: NodeState::Halted, .. }))
        .await?;
    assert_filled(&users, [0]).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_cursor_misses_no_event_or_says_that_it_has() -> Result<()> {
    let (cluster, _, server) = users_on(builder(2).event_capacity(4)).await?;
    let mut events = cluster.events();
    let mut forgotten = events.clone();
    for _ in 0..3 {
        server.pause();
        server.resume();
        events.wait_for(|event| matches!(event.kind, EventKind::Paused { .. })).await?;
    }
    assert_fails(forgotten.drain(), ErrorKind::InvalidState, "2 events left the log unread");

    let never = events.wait_for(|event| matches!(event.kind, EventKind::Paused { .. })).await;
    assert_fails(never, ErrorKind::TimedOut, "hooks.rs");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn misuse_is_an_error() -> Result<()> {
    let (cluster, _, server) = users_on(builder(2).managers(2)).await?;
    assert_fails(cluster.node("tserver-7"), ErrorKind::InvalidInput, "tserver-7");
    assert_fails(cluster.node("bob"), ErrorKind::InvalidInput, "\"bob\" is not a node's name");
    assert_fails(
        cluster.node("manager-1")?.delete_lock().await,
        ErrorKind::InvalidState,
        "no lock",
    );

    server.kill();
    assert_fails(server.resume().check(), ErrorKind::InvalidState, "was killed; restart it");
    assert_fails(server.delete_lock().await, ErrorKind::InvalidState, "no lock");
    let unreached = cluster.at(Breakpoint::BeforeFlushWrite).hold();
    assert_fails(unreached.reached().await, ErrorKind::TimedOut, "BeforeFlushWrite");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_zombie_halts_when_it_is_allowed_to() -> Result<()> {
    let (cluster, _, zombie) = users_on(builder(2)).await?;
    zombie.suppress_halt().check()?;
    zombie.expire_session().check()?;
    cluster.settle().await?;
    assert!(cluster.timeline(0).contains("tserver-1 is running as a zombie"));
    zombie.allow_halt().check()?;
    cluster.settle().await?;
    assert_eq!(zombie.state(), NodeState::Halted);
    for ack in [zombie.allow_halt(), zombie.suppress_halt(), zombie.expire_session()] {
        assert_fails(ack.check(), ErrorKind::InvalidState, "tserver-1");
    }
    cluster.shutdown().await
}

on_every_runtime!(heal_all_ends_every_kind_of_fault_at_once);

async fn heal_all_ends_every_kind_of_fault_at_once() -> Result<()> {
    let cluster = builder(3).managers(2).scan_servers(1).start().await?;
    let table = spread(&cluster).await?;
    fill(&table, 0..40).await?;
    let _traps = [
        cluster.disk(FileKind::Any).always().stall(),
        cluster.at(Breakpoint::BeforeLoadCommit).always().hold(),
    ];
    cluster.node("tserver-0")?.kill_silently();
    cluster.node("tserver-1")?.pause();
    cluster.node("sserver-0")?.kill();
    for zombie in [cluster.node("tserver-2")?, cluster.active_manager().await?] {
        zombie.suppress_halt();
        zombie.delete_lock().await?;
    }
    cluster.partition("everyone", "everyone")?;

    cluster.heal_all().await?;
    let nodes = [cluster.managers(), cluster.tablet_servers(), cluster.scan_servers()].concat();
    assert!(nodes.iter().all(|node| node.state() == NodeState::Running), "{nodes:?}");
    assert_filled(&table, 0..40).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_recovery_can_be_inspected_even_if_the_client_is_cut_off() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, [0]).await?;
    users.flush().await?;
    fill(&users, [1]).await?;
    assert!(
        server.client_stats().rpcs > 0 && cluster.logs().await?.iter().all(|log| log.is_leased)
    );
    let replaying = cluster.at(Breakpoint::BeforeReplay).hold();
    server.kill();
    replaying.reached().await?;
    cluster.partition(cluster.client().id(), "everyone")?;

    let [_, tablet] = <[_; 2]>::try_from(cluster.tablets().await?).unwrap();
    let closed = cluster.logs().await?.into_iter().filter(|log| !log.is_leased).map(|log| log.path);
    assert_eq!((tablet.server, tablet.logs), (None, closed.collect()));
    assert_eq!(tablet.files, [cluster.files().await?.remove(0).path]);
    let timeline = cluster.timeline(2);
    assert!(
        timeline.contains("BeforeReplay") && timeline.contains("tserver-1 was killed"),
        "{timeline}"
    );
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_trap_can_match_a_row_and_one_that_observes_leaves_the_pass_to_others() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let appends = cluster.at(Breakpoint::BeforeLogAppend).row(row(1)).always().observe();
    let writes = cluster.intercept(Call::Write).table(users.id()).always().observe();
    let lost = cluster.intercept(Call::Write).row(row(1)).lose_reply();
    let gets = cluster.intercept(Call::Get).row(row(2)).always().observe();
    fill(&users, 0..3).await?;
    for number in 0..3 {
        users.get_row(row(number)).await?;
    }
    assert_eq!([&appends, &writes, &lost, &gets].map(|trap| trap.hits()), [2, 4, 1, 1]);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn one_wait_can_outlast_the_operation_timeout() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    let mut writer = users.batch_writer();
    writer.write(minicluster::Mutation::new("ada").put("f", "q", "v")).await?;
    writer.close().await?;
    let mut events = cluster.events();
    server.kill();
    assert_eq!(users.get("ada", "f", "q").await?.unwrap(), "v");
    users.flush().await?;

    let is_collection =
        |event: &minicluster::Event| matches!(event.kind, EventKind::LogCollected { .. });
    let early = assert_fails(events.wait_for(is_collection).await, ErrorKind::TimedOut, "hooks.rs");
    assert!(
        early.is_retryable() && !cluster.client().table("none").await.unwrap_err().is_retryable()
    );
    events.wait_for_within(Duration::MAX, is_collection).await?;
    cluster.shutdown().await
}
