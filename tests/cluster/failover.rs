//! Every acknowledged write is read back, whoever dies and whenever.

use std::time::Duration;

use minicluster::zk::OpKind;
use minicluster::{
    Breakpoint, Call, DiskOp, ErrorKind, EventKind, FileKind, MiniCluster, NodeState, Result,
    TableId,
};
use tokio::time::{Instant, sleep};

use crate::fixture::*;

on_every_runtime!(
    writes_survive_a_data_server,
    writes_survive_the_metadata_server,
    writes_survive_the_manager,
    writes_survive_all_nodes_at_once,
    writes_survive_a_death_at_each_step_of_a_flush,
    writes_survive_a_death_at_each_step_of_recovery,
    writes_in_flight_survive_restarts,
);

async fn writes_survive_a_data_server() -> Result<()> {
    let (cluster, users, server) = users_on(MiniCluster::builder().tablet_servers(2)).await?;
    fill(&users, 0..5).await?;
    users.flush().await?;
    fill(&users, 5..10).await?;
    users.delete_row(row(0)).await?;

    let mut events = cluster.events();
    server.kill();
    assert_filled(&users, 1..10).await?;
    let loaded = events.wait_for(|e| matches!(e.kind, EventKind::TabletLoaded { .. })).await?;
    assert!(matches!(loaded.kind, EventKind::TabletLoaded { replayed: 6, .. }), "{loaded}");
    cluster.shutdown().await
}

async fn writes_survive_the_metadata_server() -> Result<()> {
    let cluster = builder(3).start().await?;
    let table = spread(&cluster).await?;
    fill(&table, 0..20).await?;
    table.flush().await?;
    fill(&table, 20..40).await?;

    for _ in 0..2 {
        cluster.metadata_server().await?.kill();
        assert_filled(&cluster.new_client().table("spread").await?, 0..40).await?;
    }
    cluster.shutdown().await
}

async fn writes_survive_the_manager() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2).managers(2)).await?;
    fill(&users, 0..5).await?;
    assert_eq!(cluster.active_manager().await?.id().to_string(), "manager-0");

    cluster.active_manager().await?.kill();
    server.kill();
    assert_filled(&users, 0..5).await?;
    assert_eq!(cluster.active_manager().await?.id().to_string(), "manager-1");
    cluster.shutdown().await
}

async fn writes_survive_all_nodes_at_once() -> Result<()> {
    let cluster = builder(3).start().await?;
    let table = spread(&cluster).await?;
    for round in 1..=2 {
        fill(&table, (0..40).step_by(3 - round)).await?;
        let nodes = [cluster.tablet_servers(), cluster.managers()].concat();
        nodes.iter().for_each(|node| node.kill());
        for node in &nodes {
            node.restart().await?;
        }
        assert_filled(&table, (0..40).step_by(3 - round)).await?;
    }
    cluster.shutdown().await
}

async fn writes_survive_a_death_at_each_step_of_a_flush() -> Result<()> {
    use Breakpoint::*;
    for step in [BeforeFlushWrite, BeforeFlushCommit, BeforeMetadataUpdate, AfterFlushCommit] {
        for flushes_metadata in [false, true] {
            let (cluster, users, _) = users_on(builder(3)).await?;
            fill(&users, 0..5).await?;
            let flushed =
                if flushes_metadata { cluster.client().metadata_table() } else { users.clone() };

            let death = cluster.at(step).table(flushed.id()).kill();
            flushed.flush().await?;
            assert_eq!(death.hits(), 1, "{step:?}");
            assert_filled(&cluster.new_client().table("users").await?, 0..5).await?;
            assert_eq!(flushed.tablets().await?[0].files.len(), 1, "{step:?} wrote the data twice");
            cluster.shutdown().await?;
        }
    }
    Ok(())
}

async fn writes_survive_a_death_at_each_step_of_recovery() -> Result<()> {
    use Breakpoint::*;
    let on_manager = [BeforeLogClose, BeforeLogAttach, BeforeMetadataUpdate, BeforeLoadRequest];
    for step in on_manager.into_iter().chain([BeforeReplay, BeforeLoadCommit, AfterLoadCommit]) {
        for recovers_metadata in [false, true] {
            let (cluster, users, server) = users_on(builder(3).managers(2)).await?;
            fill(&users, 0..5).await?;
            let victim = if recovers_metadata { cluster.metadata_server().await? } else { server };

            let death = cluster.at(step).kill();
            victim.kill();
            death.reached().await?;
            assert_filled(&cluster.new_client().table("users").await?, 0..5).await?;
            cluster.settle().await?;
            cluster.shutdown().await?;
        }
    }
    Ok(())
}

async fn writes_in_flight_survive_restarts() -> Result<()> {
    let cluster = builder(3).memtable_size(500).log_size(300).max_logs(2).start().await?;
    let table = spread(&cluster).await?;
    let writer = |first| {
        let table = table.clone();
        tokio::spawn(async move { fill(&table, (first..120).step_by(4)).await })
    };
    let writers = [0, 1, 2, 3].map(writer);
    for server in cluster.tablet_servers().iter().cycle().take(9) {
        server.restart().await?;
        cluster.settle().await?;
    }
    for writer in writers {
        writer.await.unwrap()?;
    }
    assert_filled(&table, 0..120).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_kill_is_noticed_at_once_and_a_silent_one_after_the_session_timeout() -> Result<()> {
    let (cluster, users, server) = users_on(builder(4)).await?;
    fill(&users, 0..5).await?;

    let killed = Instant::now();
    for victim in [server, cluster.metadata_server().await?] {
        victim.kill();
        cluster.settle().await?;
    }
    assert!(killed.elapsed() < Duration::from_millis(10), "{:?}", killed.elapsed());

    cluster.server_for("users", "").await?.kill_silently();
    assert_filled(&users, 0..5).await?;
    assert!((30..35).contains(&killed.elapsed().as_secs()), "{:?}", killed.elapsed());
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_server_that_is_paused_past_its_session_is_replaced_and_halts_on_resume() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    fill(&users, 0..5).await?;

    server.pause();
    fill(&users, 5..10).await?;
    assert_ne!(cluster.server_for("users", "").await?.id(), server.id());
    assert_eq!(server.state(), NodeState::Paused);

    server.resume();
    cluster.settle().await?;
    assert_eq!(server.state(), NodeState::Halted);
    assert_filled(&users, 0..10).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_server_that_is_paused_for_less_carries_on() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    for round in 0..3 {
        server.pause();
        let resume = async {
            sleep(Duration::from_secs(19)).await;
            server.resume().check()
        };
        tokio::try_join!(biased; fill(&users, [round]), resume)?;
        sleep(Duration::from_secs(60)).await;
    }
    assert_eq!(cluster.server_for("users", "").await?.id(), server.id());
    assert_eq!(events_where(&cluster, |kind| matches!(kind, EventKind::ServerLost { .. })), []);
    assert_filled(&users, 0..3).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn advancing_the_clock_expires_nobody() -> Result<()> {
    let (cluster, _, server) = users_on(builder(2)).await?;
    tokio::time::advance(Duration::from_secs(3600)).await;
    cluster.settle().await?;
    assert_eq!(server.state(), NodeState::Running);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn tablets_wait_for_a_server_and_errors_say_so() -> Result<()> {
    let cluster = builder(1).start().await?;
    let table = spread(&cluster).await?;
    fill(&table, 0..40).await?;

    cluster.tablet_servers()[0].kill();
    assert_fails(cluster.settle().await, ErrorKind::TimedOut, "no tablet server is running");
    assert_fails(table.get_row("a").await, ErrorKind::TimedOut, "metadata tablet is not assigned");

    let added = cluster.add_tablet_server().await?;
    assert_filled(&table, 0..40).await?;
    assert_eq!(cluster.metadata_server().await?.id(), added.id());
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_timeout_names_the_tablet_the_server_and_its_state() -> Result<()> {
    let cluster = builder(2).operation_timeout(Duration::from_secs(15)).start().await?;
    let users = cluster
        .client()
        .create_table_with("users", minicluster::TableOptions::new().splits(["m"]))
        .await?;
    users.move_tablet("m", "tserver-1".parse()?).await?;
    cluster.node("tserver-1")?.pause();

    let why = "tablet users[m..] is on tserver-1, which is paused";
    let (read, settled) = tokio::join!(biased; users.get_row("zoe"), cluster.settle());
    assert_fails(read, ErrorKind::TimedOut, why);
    assert_fails(settled, ErrorKind::TimedOut, "is on tserver-1, which is paused");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_tablet_that_went_away_and_came_back_recovers_only_its_last_stay() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    let other = cluster.metadata_server().await?;
    fill(&users, 0..3).await?;
    users.move_tablet("", other.id()).await?;
    users.delete_row(row(0)).await?;
    users.move_tablet("", server.id()).await?;
    fill(&users, 3..6).await?;

    server.kill();
    assert_filled(&users, 1..6).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_unload_that_fails_leaves_the_tablet_serving_and_is_tried_again() -> Result<()> {
    let (cluster, users, server) = users_on(builder(3)).await?;
    let metadata = cluster.client().metadata_table();
    fill(&users, 0..3).await?;

    let fault = cluster.at(Breakpoint::BeforeUnloadCommit).table(TableId::METADATA).times(3).fail();
    metadata.move_tablet("", server.id()).await?;
    assert_eq!(fault.hits(), 3);
    assert_eq!(cluster.metadata_server().await?.id(), server.id());
    assert_filled(&cluster.new_client().table("users").await?, 0..3).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_standby_that_was_cut_off_for_long_does_not_queue_behind_itself() -> Result<()> {
    let cluster = builder(1).managers(2).start().await?;
    let listing = cluster.intercept(Call::ZooKeeper(OpKind::GetChildren));
    let cut = listing.from("manager-1".parse()?).always().lose_request();
    cluster.active_manager().await?.kill();
    sleep(Duration::from_secs(40)).await;
    cut.release();
    spread(&cluster).await?;
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn an_unload_that_outlives_its_move_is_followed_by_an_assignment() -> Result<()> {
    let (cluster, users, _) = users_on(builder(3)).await?;
    let destination = cluster.node("tserver-2")?;
    let unload = cluster.at(Breakpoint::BeforeUnloadCommit).hold();
    let kill = async { unload.reached().await.map(|_| destination.kill()) };
    let (moved, killed) = tokio::join!(biased; users.move_tablet("", destination.id()), kill);
    killed?;
    assert_fails(moved, ErrorKind::InvalidState, "tserver-2 died");

    sleep(Duration::from_millis(1500)).await;
    let released = Instant::now();
    unload.release();
    cluster.settle().await?;
    assert!(released.elapsed() < Duration::from_secs(1), "it took the periodic review");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_server_that_cannot_tell_whether_it_unloaded_a_tablet_keeps_it_closed() -> Result<()> {
    let (cluster, users, server) = users_on(builder(3)).await?;
    cluster.client().metadata_table().flush().await?;
    let lost = cluster.intercept(Call::ConditionalWrite).from(server.id()).lose_reply();
    let blind = async {
        lost.reached().await?;
        let fault = cluster
            .disk(FileKind::Sorted)
            .table(TableId::METADATA)
            .only([DiskOp::Read])
            .always()
            .fail();
        sleep(Duration::from_secs(15)).await;
        let pinned = cluster.client().pinned_to(server.id()).table("users").await?;
        assert_fails(fill(&pinned, [0]).await, ErrorKind::NotServing, "unloading");
        fault.release();
        Ok(())
    };
    tokio::try_join!(biased; users.move_tablet("", "tserver-2".parse()?), blind)?;
    cluster.shutdown().await
}
