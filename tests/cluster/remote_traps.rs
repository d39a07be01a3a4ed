//! Traps that commands arm, and that go by an id.

use std::time::Duration;

use minicluster::control::{Command, Reply, TrapAction, TrapSpec, TrapStatus};
use minicluster::zk::OpKind;
use minicluster::{
    Breakpoint, Call, DiskOp, ErrorKind, FileKind, MiniCluster, NodeState, RemoteCluster, Result,
    limits,
};
use serde_json::json;

use crate::fixture::*;

async fn about_trap(cluster: &MiniCluster, command: Command) -> Result<TrapStatus> {
    let Reply::Trap(status) = cluster.execute(command).await? else { panic!() };
    Ok(status)
}

async fn arm(cluster: &MiniCluster, spec: TrapSpec) -> Result<u64> {
    Ok(about_trap(cluster, Command::ArmTrap(spec)).await?.trap)
}

async fn wait(cluster: &MiniCluster, trap: u64, hits: usize) -> Result<TrapStatus> {
    about_trap(cluster, Command::AwaitTrap { trap, hits: Some(hits), timeout: None }).await
}

async fn ids(cluster: &MiniCluster) -> Result<Vec<u64>> {
    let Reply::Traps { traps, .. } = cluster.execute(Command::ListTraps).await? else { panic!() };
    Ok(traps.iter().map(|status| status.trap).collect())
}

#[tokio::test(start_paused = true)]
async fn a_release_lets_one_pass_go_and_leaves_the_trap_armed_for_the_next() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    let hold = TrapSpec::at(Breakpoint::AfterLogSync, TrapAction::Hold).table("users");
    let trap = arm(&cluster, hold.skip(1).times(2)).await?;
    let writes = background(&users, async |users| fill(&users, 0..4).await);
    for hits in 1..=2 {
        let status = wait(&cluster, trap, hits).await?;
        idle().await;
        assert_eq!((status.hits, status.node, status.is_used_up), (hits, Some(server.id()), false));
        assert_filled(&users, 0..hits).await?;
        cluster.execute(Command::ReleaseTrap { trap }).await?;
    }
    writes.await?;
    let status = wait(&cluster, trap, 0).await?;
    assert_eq!((status.hits, status.is_used_up), (2, true));
    assert_eq!(status.description, "at after-log-sync hold --table users --skip 1 --times 2");
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn removing_or_healing_ends_a_trap_and_its_waits() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let stall = TrapSpec::disk(FileKind::Log, TrapAction::Stall).only([DiskOp::Sync]).always();
    for is_healed in [false, true] {
        let trap = arm(&cluster, stall.clone()).await?;
        let write = background(&users, async |users| fill(&users, 0..2).await);
        wait(&cluster, trap, 1).await?;
        let end = if is_healed { Command::HealAll } else { Command::RemoveTrap { trap } };
        let (more, ended) = tokio::join!(biased; wait(&cluster, trap, 2), cluster.execute(end));
        assert_fails(more, ErrorKind::InvalidState, "was disarmed with 1 hits");
        ended.and(write.await)?;
        assert_eq!((trap, ids(&cluster).await?), (1 + u64::from(is_healed), vec![]));
    }
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn every_listed_name_can_be_armed() -> Result<()> {
    let cluster = builder(1).start().await?;
    let breakpoints = Breakpoint::all().map(|at| TrapSpec::at(at, TrapAction::Fail));
    let specs: Vec<_> =
        breakpoints.chain(Call::all().map(|it| TrapSpec::call(it, TrapAction::Fail))).collect();
    for spec in &specs {
        arm(&cluster, spec.clone().skip(1000)).await?;
    }
    let names: Vec<_> = specs.iter().map(TrapSpec::to_string).collect();
    for name in [
        "at before-undo:reserve-name",
        "at after-step:stop-server",
        "call zookeeper:get-data",
        "call next-batch",
    ] {
        assert!(names.contains(&format!("{name} fail")), "{name}");
    }
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn calls_watches_and_a_users_own_breakpoints_are_trapped() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    let lose = TrapSpec::call(Call::Update, TrapAction::LoseReply);
    arm(&cluster, lose.on(server.id()).from(cluster.client().id())).await?;
    assert_fails(users.increment("a", "f", "n", 1).await, ErrorKind::UnknownOutcome, "");
    assert_eq!(users.increment("a", "f", "n", 0).await?, 1);

    let trap = arm(&cluster, TrapSpec::at(Breakpoint::Custom("second"), TrapAction::Kill)).await?;
    let app = cluster.spawn_node(async |node| {
        node.breakpoint("first").await?;
        node.client().create_table("reached").await?;
        node.breakpoint("second").await
    });
    wait(&cluster, trap, 1).await?;
    assert_eq!(app.state(), NodeState::Killed);
    cluster.client().table("reached").await?;

    let withheld = about_trap(&cluster, Command::WithholdWatchEvents { node: server.id() }).await?;
    server.delete_lock().await?;
    wait(&cluster, withheld.trap, 1).await?;
    assert_eq!(server.state(), NodeState::Running);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn a_bad_trap_is_refused_with_the_valid_choices() -> Result<()> {
    let (cluster, _, _) = users_on(builder(2)).await?;
    let cases = [
        (json!({"at": "after-log-synk", "action": "hold"}), "after-log-sync, before-flush-write"),
        (json!({"at": "nothing", "action": "hold"}), "before-step:…, after-step:…"),
        (json!({"at": "before-step:find", "action": "hold"}), "before-step:find-table, "),
        (json!({"call": "put", "action": "fail"}), "write, conditional-write"),
        (json!({"call": "write", "action": "kill"}), "there are lose-request, lose-reply"),
        (json!({"call": "write", "action": "fail", "on": "tserver-2"}), "tserver-0, tserver-1"),
        (json!({"call": "write", "action": "fail", "path_prefix": "/"}), "can never fire"),
        (json!({"at": "before-log-close", "action": "hold", "table": "users"}), "can never fire"),
        (json!({"disk": "log", "action": "fail", "from": "client-0"}), "only a trap for a call"),
        (json!({"disk": "log", "at": "before-lock", "action": "fail"}), "exactly one"),
        (json!({"at": "before-lock", "action": "delay"}), "needs a duration"),
    ];
    for (spec, words) in cases {
        let refusal = arm(&cluster, serde_json::from_value(spec).unwrap()).await;
        assert_fails(refusal, ErrorKind::InvalidInput, words);
    }
    let at_lock = TrapSpec::at(Breakpoint::BeforeReplay, TrapAction::Hold);
    assert_fails(arm(&cluster, at_lock.clone().table("no")).await, ErrorKind::TableNotFound, "no");
    assert_eq!(arm(&cluster, at_lock).await?, 1);
    assert_fails(
        wait(&cluster, 7, 1).await,
        ErrorKind::InvalidInput,
        "no trap 7; the cluster has 1",
    );
    assert_fails(wait(&cluster, 1, 2).await, ErrorKind::InvalidInput, "never has 2 hits");

    let briefly = Command::AwaitTrap { trap: 1, hits: None, timeout: Some(Duration::from_secs(3)) };
    let late = "timed out after 3s waiting for trap 1 (at before-replay hold)";
    assert_fails(cluster.execute(briefly).await, ErrorKind::TimedOut, late);
    cluster.shutdown().await
}

#[tokio::test(start_paused = true)]
async fn at_the_limit_only_a_trap_that_is_used_up_makes_room() -> Result<()> {
    let (cluster, users, _) = users_on(builder(2)).await?;
    let idle = TrapSpec::call(Call::ZooKeeper(OpKind::Close), TrapAction::Fail);
    for _ in 1..limits::MAX_TRAPS {
        arm(&cluster, idle.clone()).await?;
    }
    let last = arm(&cluster, TrapSpec::call(Call::Write, TrapAction::Fail)).await?;
    assert_fails(arm(&cluster, idle.clone()).await, ErrorKind::TooLarge, "1000 traps are armed");
    fill(&users, [0]).await?;
    arm(&cluster, idle).await?;
    assert_eq!(ids(&cluster).await?, Vec::from_iter((1..last).chain([last + 1])));
    cluster.shutdown().await
}

#[tokio::test]
async fn a_trap_outlasts_the_connection_that_armed_it() -> Result<()> {
    let (cluster, users, server) = users_on(builder(2)).await?;
    let address = cluster.serve_gateway(([127, 0, 0, 1], 0))?;
    let kill = TrapSpec::at(Breakpoint::AfterLogSync, TrapAction::Kill).on(server.id());
    RemoteCluster::connect(address).await?.execute(Command::ArmTrap(kill)).await?;
    fill(&users, [0]).await?;
    let wait = Command::AwaitTrap { trap: 1, hits: None, timeout: None };
    let reply = RemoteCluster::connect(address).await?.execute(wait).await?;
    assert!(matches!(reply, Reply::Trap(status) if status.node == Some(server.id())));
    assert_eq!(server.state(), NodeState::Killed);
    cluster.shutdown().await
}
