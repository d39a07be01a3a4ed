//! A trap that can never fire says so, and one that has not fired changes nothing.

use minicluster::zk::OpKind;
use minicluster::{Breakpoint, Call, DiskOp, ErrorKind, FileKind, NodeId, Result, Step};
use tokio::time::Instant;

use crate::fixture::*;

#[tokio::test(start_paused = true)]
async fn waiting_for_a_trap_that_can_never_fire_fails_at_once() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2).scan_servers(1)).await?;
    let (table, server, client) = (users.id(), server.id(), cluster.client().id());
    let [manager, observer, scan_server] =
        ["manager-0", "observer-0", "sserver-0"].map(|name| name.parse::<NodeId>().unwrap());
    let (at, calls) = (|it| cluster.at(it), |it| cluster.intercept(it));
    let get_data = Call::ZooKeeper(OpKind::GetData);
    let traps = [
        (
            at(Breakpoint::BeforeLogClose).table(table).hold(),
            "before-log-close is not about a table",
        ),
        (at(Breakpoint::BeforeStep(Step::FindTable)).table(table).hold(), "not about a table"),
        (at(Breakpoint::AfterLogSync).on(manager).kill(), "manager-0 never passes after-log-sync"),
        (at(Breakpoint::BeforeLock).on(observer).kill(), "observer-0 never passes"),
        (at(Breakpoint::Custom("mine")).on(server).kill(), "never passes custom:mine"),
        (at(Breakpoint::BeforeUndo(Step::AwaitHosted)).hold(), "never undone"),
        (at(Breakpoint::AfterLogSync).times(0).hold(), "no passes"),
        (calls(Call::Write).path_prefix("/a").fail(), "write names no path"),
        (calls(Call::Write).to(scan_server).fail(), "sserver-0 never serves write"),
        (calls(Call::Get).from(server).fail(), "never calls get"),
        (calls(Call::Load).from(client).fail(), "client-0 never calls load"),
        (calls(Call::Admin).table(table).fail(), "admin is not about a table"),
        (calls(get_data).table(table).fail(), "not about a table"),
        (calls(get_data).to(server).fail(), "never serves zookeeper:get-data"),
        (calls(get_data).path_prefix("minicluster").fail(), "starts with /"),
        (calls(Call::ZooKeeper(OpKind::SetAcl)).fail(), "no node or client calls"),
        (cluster.disk(FileKind::Log).table(table).fail(), "all tablets share it"),
        (cluster.disk(FileKind::Any).on(client).fail(), "client-0 never uses the disk"),
        (cluster.disk(FileKind::Any).only([DiskOp::Sync]).corrupt(), "none of the chosen calls"),
    ];
    let started = Instant::now();
    for (trap, reason) in &traps {
        assert_fails(trap.reached().await, ErrorKind::InvalidInput, reason);
    }
    assert_eq!(Instant::now(), started);

    // They were right.
    fill(&users, 0..3).await?;
    cluster.node(server)?.restart().await?;
    users.split([row(1)]).await?;
    assert_filled(&users, 0..3).await?;
    assert!(traps.iter().all(|(trap, _)| trap.hits() == 0));
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_trap_on_a_node_that_is_added_later_fires() -> Result<()> {
    let cluster = builder(1).start().await?;
    let trap = cluster.at(Breakpoint::BeforeLock).on("tserver-1".parse()?).delay(MAINTENANCE);
    let (hit, added) = tokio::join!(trap.reached(), cluster.add_tablet_server());
    assert_eq!(hit?.node, added?.id());
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn waiting_for_a_trap_that_has_been_healed_fails_at_once() -> Result<()> {
    let cluster = builder(1).start().await?;
    let trap = cluster.at(Breakpoint::BeforeReplay).hold();
    cluster.heal_all().await?;
    assert_fails(trap.reached().await, ErrorKind::InvalidState, "was disarmed with 0 hits");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_trap_that_does_not_fire_leaves_the_run_as_it_was() -> Result<()> {
    let mut logs = Vec::new();
    for is_armed in [false, true] {
        let slow = builder(2).memtable_size(200).random_delays(std::time::Duration::from_millis(9));
        let (cluster, users, _) = users_on(slow).await?;
        let _traps = [Breakpoint::BeforePin, Breakpoint::BeforeHalt]
            .map(|at| is_armed.then(|| cluster.at(at).skip(100).hold()));
        for round in 0..20 {
            fill(&users, [round]).await?;
            cluster.settle().await?;
        }
        assert!(count!(cluster, Flushed { .. }) > 3);
        logs.push(cluster.event_log());
        cluster.shutdown().await?;
    }
    assert_eq!(logs[0], logs[1]);
    Ok(())
}
